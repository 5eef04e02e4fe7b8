//! Shows what a call proposes, and reads `y` or `n` from stdin.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use harness_agent::Agent;
use harness_protocol::{Approval, ChangeKind, Decision, Proposal};

use super::style::{Colour, Style, visible};

pub struct Approver {
    agent: Arc<Agent>,
    conversation: String,
}

impl Approver {
    pub fn new(agent: Arc<Agent>, conversation: &str) -> Self {
        Self { agent, conversation: conversation.to_owned() }
    }

    /// Reads on a thread of its own, so that Ctrl+C works at the prompt.
    pub fn await_answer(&self, approval: &Approval) {
        let (agent, conversation, approval) = (self.agent.clone(), self.conversation.clone(), approval.id.clone());
        // The answer is refused only if the task was stopped meanwhile.
        std::thread::spawn(move || drop(agent.answer(&conversation, &approval, read_decision())));
    }
}

pub fn describe(approval: &Approval, style: Style) -> String {
    let (shown, question) = match &approval.proposal {
        Proposal::Edit { file, diff } => {
            let verb = match file.kind {
                ChangeKind::Create => "Create",
                ChangeKind::Modify => "Edit",
                ChangeKind::Delete => "Delete",
            };
            let heading = style.paint(Colour::Bold, &format!("{verb} {}", file.path));
            (format!("{heading} {}\n{}", style.counts(file), style.diff(diff)), "Apply?")
        }
        Proposal::Command { command, cwd } => {
            let heading = if cwd == "." { "Run".to_owned() } else { format!("Run in {cwd}") };
            (format!("{}\n$ {}\n", style.paint(Colour::Bold, &heading), visible(command)), "Run it?")
        }
        Proposal::Read { path } => (style.paint(Colour::Bold, &format!("Read {path}")) + "\n", "Send it to the model?"),
    };
    let reason = approval.reason.as_ref().map(|reason| style.paint(Colour::Yellow, reason) + "\n").unwrap_or_default();
    format!("\n{shown}{reason}{} ", style.paint(Colour::Bold, &format!("{question} [y/N]")))
}

/// Anything but a yes is a no, and so is the end of input. Words after `n` go to the model.
fn read_decision() -> Decision {
    let mut line = String::new();
    let _ = std::io::stdin().read_line(&mut line);
    let (word, rest) = line.trim().split_once([' ', ',', ':']).unwrap_or((line.trim(), ""));
    let decision = match (word.to_lowercase().as_str(), rest.trim()) {
        ("y" | "yes", "") => Decision::Approve,
        ("" | "n" | "no", note) => Decision::Reject { note: Some(note.to_owned()) },
        _ => Decision::Reject { note: Some(line.trim().to_owned()) },
    };
    if !(std::io::stdin().is_terminal() && line.ends_with('\n')) {
        let _ = writeln!(std::io::stderr(), "{}", if decision == Decision::Approve { "y" } else { "n" });
    }
    decision
}
