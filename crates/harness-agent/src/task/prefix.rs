//! The system message and the tools, with which every request of a task begins.

use std::sync::Arc;

use harness_model::ToolSpec;
use harness_workspace::checkpoint::Hash;

use super::context;
use super::setup::Task;
use crate::config::skills;
use crate::error::Result;
use crate::log::{Record, Setup};
use crate::runtime::lock;
use crate::tools::{BUILT_IN, Tool, Toolset};

#[derive(Default)]
pub(crate) struct Offer {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub(super) facts: String,
}

impl Task {
    pub fn offer(&self) -> Arc<Offer> {
        lock(&self.offer).clone()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.offer().tools.iter().any(|spec| spec.name == tool)
    }

    pub(super) fn make_offer(&self, kept_facts: Option<String>) {
        let offered = BUILT_IN.iter().filter(|tool| self.offered_tools.permits(tool) && (tool.available)(self));
        let mut tools: Vec<_> = offered.map(Tool::spec).chain(self.mcp().specs.iter().cloned()).collect();
        let facts = kept_facts.unwrap_or_else(|| self.gather_facts());
        let mut system = facts.clone();
        if self.settings().context_tools && !tools.is_empty() {
            system += &context::tool_catalogue(&tools);
        }
        if tools.iter().any(|tool| tool.name == "load_skill") {
            system += &skills::render(&self.skills);
        }
        system += &lock(&self.instructions).render();
        system += &self.profile.render();
        let masker = self.masker();
        masker.mask_in_place(&mut system);
        tools.iter_mut().for_each(|tool| masker.mask_in_place(&mut tool.description));
        *lock(&self.offer) = Arc::new(Offer { system, tools, facts });
    }

    fn gather_facts(&self) -> String {
        let (facts, notes) = (context::facts(&self.workspace, self.settings()), self.conversation.notes().names());
        if notes.is_empty() { facts } else { format!("{facts}# Memory\nNotes: {}\n", notes.join(", ")) }
    }

    /// A compaction has broken the cached prefix anyway, so the facts and the tools are brought up to date.
    pub fn renew_offer(&self) -> Result<()> {
        self.make_offer(None);
        self.record_offer()
    }

    pub(super) fn record_offer(&self) -> Result<()> {
        let offer = self.offer();
        let tools = offer.tools.iter().flat_map(|tool| [tool.name.as_str(), &tool.description, tool.parameters.get()]);
        let prefix = Hash::of(std::iter::once(offer.system.as_str()).chain(tools).collect::<String>().as_bytes());
        let setup = Setup {
            facts: offer.facts.clone(),
            facts_key: context::facts_key(&self.workspace, self.settings()),
            prefix,
        };
        let mut state = self.conversation.state();
        if state.history.setup.as_ref() == Some(&setup) { Ok(()) } else { state.record(Record::Setup(setup)) }
    }

    /// Adds the MCP tools to the offer. It is apart from setting up because it may wait, and start servers.
    pub async fn offer_mcp_tools(&self) {
        self.add_to_offer(self.gather_mcp_tools(&self.offered_tools).await);
    }

    pub async fn offer_connected_mcp_tools(&self) {
        self.add_to_offer(self.connected_mcp_tools(&self.offered_tools).await);
    }

    fn add_to_offer(&self, toolset: Toolset) {
        if !toolset.specs.is_empty() && self.mcp.set(toolset).is_ok() {
            self.make_offer(Some(self.offer().facts.clone()));
        }
    }

    pub fn mcp(&self) -> &Toolset {
        static NONE: Toolset = Toolset::EMPTY;
        self.mcp.get().unwrap_or(&NONE)
    }
}
