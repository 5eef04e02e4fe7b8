//! A conversation owns its mode, model, agent, draft, queue and waiting card, also across a reload.

mod keeping;
mod models;
mod modes;

use crate::kit::*;

impl Editor {
    /// Closes the window, and opens `id` in a new one.
    #[track_caller]
    fn reload(mut self, project: &Project, server: &Server, id: &str) -> Self {
        self.process.finish("").exits(0);
        let mut reloaded = project.serve(server, json!({}));
        reloaded.open(Some(id));
        reloaded
    }

    /// Begins another conversation, and returns the id of the one that was open.
    #[track_caller]
    fn begin_another(&mut self) -> String {
        let left = self.view.id.clone();
        self.open(None);
        left
    }

    #[track_caller]
    fn set_mode(&mut self, mode: &str) {
        self.call_here("permissions/setMode", json!({"mode": mode}));
    }

    #[track_caller]
    fn mode(&mut self) -> Value {
        self.call_here("permissions/describe", json!({}))["mode"].take()
    }
}
