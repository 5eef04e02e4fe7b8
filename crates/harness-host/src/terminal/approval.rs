//! Shows what a call proposes, and reads the answer.

use std::sync::Arc;

use harness_agent::Session;
use harness_protocol::{Approval, ChangeKind, Decision, Diff, FileSummary, Proposal, ToolCard};

use super::keyboard::Keyboard;
use super::style::{Colour, Style};
use super::{answers, decision};

pub struct Approver {
    session: Session,
    pub keyboard: Arc<Keyboard>,
}

impl Approver {
    pub fn new(session: Session, keyboard: Arc<Keyboard>) -> Self {
        Self { session, keyboard }
    }

    /// Reads on a thread of its own, so that Ctrl+C works at the prompt.
    pub fn await_answer(&self, approval: &Approval) {
        let (session, id) = (self.session.clone(), approval.id.clone());
        let (options, proposal, keyboard) = (approval.always.len(), approval.proposal.clone(), self.keyboard.clone());
        let decide = move || {
            let decision = match proposal {
                Proposal::Question { options, .. } => read_answer(&keyboard.answer(), &options),
                _ => read_decision(|| keyboard.answer(), options),
            };
            keyboard.end_question();
            decision
        };
        // The answer is refused only if the task was stopped meanwhile.
        std::thread::spawn(move || drop(session.answer(&id, decide())));
    }
}

pub fn describe(card: &ToolCard, approval: &Approval, style: Style) -> String {
    let (shown, question) = match &approval.proposal {
        Proposal::Question { options, .. } => {
            let options: String =
                options.iter().zip(1..).map(|(option, number)| format!("  {number}: {option}\n")).collect();
            return format!("{options}{} ", style.paint(Colour::Bold, "Your answer:"));
        }
        Proposal::Plan { .. } => (String::new(), "Carry out this plan?"),
        Proposal::Edit { file, diff } => (describe_edit(file, diff, style), "Apply?"),
        Proposal::Edits { edits } => {
            (edits.iter().map(|edit| describe_edit(&edit.file, &edit.diff, style)).collect(), "Apply all of them?")
        }
        Proposal::Command { command, cwd, outside_sandbox } => {
            let heading = if cwd == "." { "Run".to_owned() } else { format!("Run in {cwd}") };
            let question = if *outside_sandbox { "Run it outside the sandbox?" } else { "Run it?" };
            (format!("{}\n$ {command}\n", style.paint(Colour::Bold, &heading)), question)
        }
        Proposal::Read { path } => (style.paint(Colour::Bold, &format!("Read {path}")) + "\n", "Send it to the model?"),
        Proposal::Fetch { url, host, is_redirect } => {
            let heading = format!("{} {host}", if *is_redirect { "Follow a redirect to" } else { "Fetch from" });
            (format!("{}\n{url}\n", style.paint(Colour::Bold, &heading)), "Fetch it?")
        }
        Proposal::Save { path } => (style.paint(Colour::Bold, &format!("Save {path}")) + "\n", "Save it first?"),
        Proposal::Call { tool, arguments } => {
            (format!("{}\n{arguments}\n", style.paint(Colour::Bold, tool)), "Call it?")
        }
    };
    let remarks =
        approval.reason.iter().chain(&card.irreversible).map(|remark| style.paint(Colour::Yellow, remark) + "\n");
    let options =
        approval.always.iter().zip(1..).map(|(option, number)| {
            style.paint(Colour::Dim, &format!("  {number}: always allow {}", option.label)) + "\n"
        });
    let numbers: String = (1..=approval.always.len()).map(|number| format!("/{number}")).collect();
    let question = style.paint(Colour::Bold, &format!("{question} [y/N{numbers}]"));
    format!("\n{shown}{}{question} ", remarks.chain(options).collect::<String>())
}

fn describe_edit(file: &FileSummary, diff: &Diff, style: Style) -> String {
    let verb = match file.kind {
        ChangeKind::Create => "Create",
        ChangeKind::Modify => "Edit",
        ChangeKind::Delete => "Delete",
    };
    let heading = style.paint(Colour::Bold, &format!("{verb} {}", file.path));
    format!("{heading} {}\n{}", style.counts(file), style.diff(diff))
}

/// A number stands for that option.
fn read_answer(line: &str, options: &[String]) -> Decision {
    let chosen = line.trim().parse::<usize>().ok().and_then(|number| options.get(number.checked_sub(1)?));
    let answer = chosen.map_or(line.trim(), String::as_str);
    answers::echo(line, answer);
    Decision::Reject { note: Some(answer.to_owned()) }
}

pub fn confirm(question: &str) -> bool {
    answers::ask(&format!("{question} [y/N] "));
    read_decision(answers::read_line, 0) == Decision::Approve
}

/// A person is asked again until the answer is clear. From a pipe an unclear answer is a no, as is the end of input.
fn read_decision(next_line: impl Fn() -> String, options: usize) -> Decision {
    loop {
        let line = next_line();
        if let Some(decision) = decision::parse(&line, options) {
            answers::echo(&line, if matches!(decision, Decision::Reject { .. }) { "n" } else { "y" });
            return decision;
        }
        if !answers::are_typed() {
            answers::echo(&line, &format!("n, because `{}` is not a plain yes", line.trim()));
            return Decision::Reject { note: Some(line.trim().to_owned()) };
        }
        answers::ask("That is neither a plain yes nor a no. Type y, or n and what to do instead: ");
    }
}
