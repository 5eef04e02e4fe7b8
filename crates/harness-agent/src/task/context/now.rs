//! What is true just now: the time, git, the mode, the open files and their problems.

use std::path::Path;

use harness_protocol::{EditorState, Selection, Severity};
use harness_workspace::git::Repository;
use harness_workspace::text::{counted, shorten};

use crate::task::tool_context::tool_context;
use crate::task::{Task, masking, planning};
use crate::tools::diagnostics;

const MAX_LISTED_FILES: usize = 20;

/// The lines that go before the user's message.
pub(crate) async fn describe_now(task: &Task, editor: &EditorState) -> String {
    let settings = task.settings();
    let (environment, problems) = tokio::join!(
        async { if settings.context_environment { environment(task).await } else { String::new() } },
        async { if settings.context_diagnostics { problems(task).await } else { String::new() } },
    );
    let files = if settings.context_files { files(task, editor) } else { String::new() };
    [environment, files, problems].concat()
}

async fn environment(task: &Task) -> String {
    let mut text = format!("Time: {}\n", jiff::Zoned::now().strftime("%a %Y-%m-%d %H:%M %:z"));
    text.extend(task.front_end().editor.as_ref().map(|editor| format!("Editor: {editor}\n")));
    text += &format!("Permissions: {}\n", planning::describe_permissions(task));
    let root = &task.workspace().roots()[0];
    if let Some(repository) = Repository::around(root) {
        text += &format!("Git branch: {}\n", repository.branch().as_deref().unwrap_or("(detached)"));
        match repository.changes(root, task.result_budget().min(16_000) / 16).await.as_deref() {
            Some("") => text += "Git changes: none\n",
            Some(changes) => text += &format!("Git changes:\n{}\n", changes.trim_end()),
            None => {}
        }
    }
    text
}

/// Files outside the workspace are the user's own business, and a withheld file gives only its name.
fn files(task: &Task, editor: &EditorState) -> String {
    let inside = |path: &&String| task.workspace().roots().iter().any(|root| Path::new(path).starts_with(root));
    let list = |label: &str, paths: &[String]| {
        let shown: Vec<_> = paths
            .iter()
            .filter(inside)
            .take(MAX_LISTED_FILES)
            .map(|path| task.workspace().display(Path::new(path)))
            .collect();
        if shown.is_empty() { String::new() } else { format!("{label}: {}\n", shown.join(", ")) }
    };
    let mut text = list("Active file", editor.active_file.as_slice());
    let readable =
        editor.active_file.iter().filter(inside).any(|path| !task.decider().withholds_from_message(Path::new(path)));
    if let Some(Selection { start_line, end_line, text: selected }) = editor.selection.as_ref().filter(|_| readable) {
        let selected = shorten(&task.masker().mask(selected), task.result_budget() / 4);
        text += &format!("Selection, lines {start_line}-{end_line}:\n{selected}\n");
    }
    text + &list("Open files", &editor.open_files) + &list("Unsaved", &editor.unsaved_files)
}

async fn problems(task: &Task) -> String {
    let mut found = diagnostics::fetch(tool_context(task), None).await.unwrap_or_default();
    found.retain(|diagnostic| !task.decider().withholds_from_message(Path::new(&diagnostic.path)));
    let errors = found.iter().take_while(|diagnostic| diagnostic.severity == Severity::Error).count();
    if found.is_empty() {
        return String::new();
    }
    if errors > 0 {
        masking::look_for_secrets(task, &[]).await;
    }
    let listed = diagnostics::describe(tool_context(task), &found[..errors], task.result_budget().min(32_000) / 16);
    let counts = [counted(errors, "error", "errors"), counted(found.len() - errors, "warning", "warnings")];
    format!("Diagnostics: {}\n{listed}", counts.join(", ")).trim_end().to_owned() + "\n"
}
