//! Prints a task's events: the answer to stdout and the rest to stderr, or each event as a line of JSON.

use std::collections::HashMap;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use harness_protocol::{
    Activity, Event, Item, ItemBody, Outcome, Phase, QueuedMessage, Status, TaskEnd, Todo, TodoStatus, ToolCard,
    ToolCategory, ToolStatus, Update,
};

use super::answers;
use super::approval::{self, Approver};
use super::screen::{self, Screen};
use super::style::{Colour, Style};

const PATIENCE: Duration = Duration::from_secs(3);
const MAX_LISTED_FILES: usize = 20;

pub struct Printer {
    json: bool,
    show_thinking: bool,
    revert_hint: String,
    /// A revert takes the last task, so the hint waits until no other can follow.
    last_task_changed_files: bool,
    approver: Approver,
    style: Style,
    stdout: Screen<BufWriter<Stdout>>,
    /// The items whose text is printed as it grows, with how many bytes have been.
    growing: HashMap<String, (Lane, usize)>,
    /// The lane whose last line has no ending yet.
    open_line: Option<Lane>,
    last_approval: String,
    /// The item whose question is on the screen.
    asking: Option<String>,
    /// The lines of the calls that ended meanwhile. They would land where the answer is typed.
    held_lines: String,
    todos: Vec<Todo>,
    queued: Vec<QueuedMessage>,
    /// What the task is doing, until that has been printed.
    activity: Option<Activity>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Answer,
    Thinking,
    CommandOutput,
    Activity,
}

impl Printer {
    pub fn new(json: bool, show_thinking: bool, revert_hint: String, approver: Approver) -> Self {
        Self {
            json,
            show_thinking,
            revert_hint,
            last_task_changed_files: false,
            approver,
            style: Style::for_stderr(),
            stdout: screen::buffered_stdout(),
            growing: HashMap::new(),
            open_line: None,
            last_approval: String::new(),
            asking: None,
            held_lines: String::new(),
            todos: Vec::new(),
            queued: Vec::new(),
            activity: None,
        }
    }

    /// Runs until it gets `None`. It flushes only when the queue is empty, so a burst of deltas costs one write.
    pub fn print_all(mut self, events: &Receiver<Option<Event>>) -> io::Result<()> {
        while let Some(first) = self.next_event(events)? {
            for event in std::iter::once(first).chain(events.try_iter()) {
                let Some(event) = event else { return self.finish() };
                self.print(&event)?;
            }
            self.stdout.flush()?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.end_question()?;
        if self.last_task_changed_files {
            self.write(Lane::Activity, &(self.style.paint(Colour::Dim, &self.revert_hint) + "\n"))?;
        }
        for message in std::mem::take(&mut self.queued) {
            self.write(Lane::Activity, &format!("Not sent: {}\n", message.text))?;
        }
        self.stdout.flush()
    }

    /// Says what the task is waiting for when nothing has happened for a while, as with a slow local model.
    fn next_event(&mut self, events: &Receiver<Option<Event>>) -> io::Result<Option<Option<Event>>> {
        if let Ok(event) = events.recv_timeout(PATIENCE) {
            return Ok(Some(event));
        }
        if let Some(activity) = self.activity.take().filter(|it| matches!(it.phase, Phase::Waiting | Phase::Compacting))
        {
            self.write(
                Lane::Activity,
                &self.style.paint(Colour::Dim, &format!("{}… (Ctrl+C stops)\n", activity.label)),
            )?;
        }
        Ok(events.recv().ok())
    }

    fn print(&mut self, event: &Event) -> io::Result<()> {
        if self.json {
            self.stdout.write_all((serde_json::to_string(event)? + "\n").as_bytes())?;
        } else {
            match &event.update {
                Update::Item { item } => self.item(item)?,
                Update::Delta { id, text } => self.grow(id, text)?,
                Update::Remove { id } if self.growing.remove(id).is_some() => self.end_line()?,
                Update::Remove { .. } => {}
                Update::Status { status } => self.status(status)?,
            }
        }
        if let Update::Item { item: Item { id, body: ItemBody::Tool(card) } } = &event.update
            && let Some(approval) = card.approval.as_ref().filter(|approval| approval.id != self.last_approval)
        {
            self.end_question()?;
            self.asking = Some(id.clone());
            self.last_approval.clone_from(&approval.id);
            self.approver.keyboard.begin_question();
            if !self.json || answers::are_typed() {
                self.end_line()?;
                self.stdout.flush()?;
                answers::ask(&approval::describe(card, approval, self.style));
            }
            self.approver.await_answer(approval);
        }
        Ok(())
    }

    fn end_question(&mut self) -> io::Result<()> {
        self.asking = None;
        let lines = std::mem::take(&mut self.held_lines);
        if lines.is_empty() { Ok(()) } else { self.write(Lane::Activity, &lines) }
    }

    fn status(&mut self, status: &Status) -> io::Result<()> {
        self.activity.clone_from(&status.activity);
        let is_asking = status.activity.as_ref().is_some_and(|activity| activity.phase == Phase::Approval);
        if status.queued.len() > self.queued.len() && !is_asking {
            self.write(Lane::Activity, &self.style.paint(Colour::Dim, "Queued for the next step.\n"))?;
        }
        self.queued.clone_from(&status.queued);
        let Some(progress) = status.todos.as_ref().filter(|progress| progress.todos != self.todos) else {
            return Ok(());
        };
        self.todos.clone_from(&progress.todos);
        let lines = progress.todos.iter().map(|todo| {
            let mark = match todo.status {
                TodoStatus::Pending => ' ',
                TodoStatus::InProgress => '>',
                TodoStatus::Done => 'x',
            };
            format!("  [{mark}] {}\n", todo.text)
        });
        self.write(Lane::Activity, &lines.collect::<String>())
    }

    fn item(&mut self, Item { id, body }: &Item) -> io::Result<()> {
        match body {
            ItemBody::Answer { text, .. } => self.catch_up(id, Lane::Answer, text),
            ItemBody::Reasoning { text, .. } if self.show_thinking => self.catch_up(id, Lane::Thinking, text),
            ItemBody::Tool(card) => self.card(id, card),
            ItemBody::Notice(notice) => self.write(Lane::Activity, &self.style.notice(notice)),
            ItemBody::Compaction { tokens_before, tokens_after, .. } => {
                let text = format!("Compacted from about {tokens_before} tokens to {tokens_after}.\n");
                self.write(Lane::Activity, &self.style.paint(Colour::Dim, &text))
            }
            ItemBody::TaskEnd(end) => {
                self.last_task_changed_files = !end.changes.is_empty();
                self.write(Lane::Activity, &summary(end, self.style))
            }
            ItemBody::User { .. } | ItemBody::Undo(_) | ItemBody::Reasoning { .. } => Ok(()),
        }
    }

    /// Prints the part of an item's text that its deltas have not.
    fn catch_up(&mut self, id: &str, lane: Lane, text: &str) -> io::Result<()> {
        if self.open_line == Some(lane) && !self.growing.contains_key(id) {
            self.end_line()?;
        }
        let printed = self.growing.entry(id.to_owned()).or_insert((lane, 0)).1;
        // White space ahead of the first word is never streamed.
        let text = text.trim_start();
        self.grow(id, text.get(printed..).unwrap_or_default())
    }

    fn grow(&mut self, id: &str, text: &str) -> io::Result<()> {
        let Some((lane, printed)) = self.growing.get_mut(id).filter(|_| !text.is_empty()) else { return Ok(()) };
        *printed += text.len();
        match *lane {
            Lane::Answer => self.write(Lane::Answer, text),
            lane => {
                self.write(lane, &self.style.paint(Colour::Dim, text))?;
                self.open_line = self.open_line.filter(|_| !text.ends_with('\n'));
                Ok(())
            }
        }
    }

    fn card(&mut self, id: &str, card: &ToolCard) -> io::Result<()> {
        if self.asking.as_deref() == Some(id) && card.status != ToolStatus::AwaitingApproval {
            self.end_question()?;
        }
        // A question or a plan is the model's own word, so it goes with the answer.
        if let Some(prose) = card.prose.as_ref().filter(|_| !self.growing.contains_key(id)) {
            self.end_line()?;
            self.catch_up(id, Lane::Answer, prose)?;
        }
        let style = self.style;
        let heading = format!("{} {}", card.title, card.subject);
        let line = match card.status {
            ToolStatus::Pending | ToolStatus::AwaitingApproval => return Ok(()),
            ToolStatus::Running if card.category == ToolCategory::Subagent && card.output.is_empty() => {
                style.paint(Colour::Dim, &format!("… {heading}"))
            }
            ToolStatus::Running if card.category != ToolCategory::Execute || self.growing.contains_key(id) => {
                return Ok(());
            }
            ToolStatus::Running => {
                self.growing.insert(id.to_owned(), (Lane::CommandOutput, 0));
                format!("{} {}", style.paint(Colour::Cyan, "$"), card.subject)
            }
            ToolStatus::Done => {
                let has_counts = card.category == ToolCategory::Edit && !card.changes.is_empty();
                let counts = has_counts.then(|| style.total_counts(&card.changes));
                format!("{} {} {}", style.paint(Colour::Green, "✓"), heading.trim_end(), counts.unwrap_or_default())
            }
            ToolStatus::Failed | ToolStatus::Refused | ToolStatus::Cancelled => {
                // A command's output is already on the screen, and its verdict is the last line in brackets.
                let mut lines = card.output.lines();
                let cause = if self.growing.contains_key(id) {
                    lines.rfind(|line| line.starts_with('[')).map(|verdict| verdict.trim_matches(['[', ']']))
                } else {
                    None
                };
                let cause = cause.or_else(|| card.output.lines().next());
                format!("{} {heading}: {}", style.paint(Colour::Red, "✗"), cause.unwrap_or_default())
            }
        };
        let never_ran = card.status == ToolStatus::Refused && !self.growing.contains_key(id);
        let irreversible = card.irreversible.iter().filter(|_| !never_ran);
        let remarks = card
            .allowed_by
            .iter()
            .chain(irreversible)
            .chain(&card.masked)
            .filter(|_| card.status != ToolStatus::Running);
        let remarks: String = remarks.map(|remark| format!("  {}\n", style.paint(Colour::Dim, remark))).collect();
        let lines = format!("{}\n{remarks}", line.trim_end());
        if self.asking.is_some() {
            self.held_lines += &lines;
            return Ok(());
        }
        self.write(Lane::Activity, &lines)
    }

    fn write(&mut self, lane: Lane, text: &str) -> io::Result<()> {
        if self.open_line != Some(lane) {
            self.end_line()?;
        }
        self.open_line = (!text.ends_with('\n')).then_some(lane);
        if lane == Lane::Answer {
            return self.stdout.write_all(text.as_bytes());
        }
        self.stdout.flush()?;
        screen::stderr().write_all(text.as_bytes())
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.open_line.map_or(Ok(()), |lane| self.write(lane, "\n"))
    }
}

fn summary(end: &TaskEnd, style: Style) -> String {
    let mut parts = vec![
        match end.outcome {
            Outcome::Done => "Done",
            Outcome::Waiting => "Waiting for you: answer with `run --continue`",
            Outcome::Failed => "Failed",
            Outcome::StoppedShort => "Stopped short",
            Outcome::Cancelled => "Cancelled",
            Outcome::Interrupted => "The previous task was interrupted",
        }
        .to_owned(),
    ];
    parts.extend(end.todos.as_ref().map(|progress| {
        let done = progress.todos.iter().filter(|todo| todo.status == TodoStatus::Done).count();
        match progress.round {
            0 => format!("todos {done}/{} done", progress.todos.len()),
            round => format!("todos {done}/{} done, round {round}/{}", progress.todos.len(), progress.max_rounds),
        }
    }));
    parts.push(format!("{:.1} s", end.duration_ms as f64 / 1000.0));
    if end.usage.total_tokens() > 0 {
        let cached =
            Some(end.usage.cache_read_tokens).filter(|&n| n > 0).map(|n| format!(" ({n} cached)")).unwrap_or_default();
        parts.push(format!("{} tokens in{cached}, {} out", end.usage.input_tokens, end.usage.output_tokens));
    }
    parts.extend(end.usage.cost_usd.map(|cost| format!("${cost:.4}")));
    let mut text = style.paint(Colour::Dim, &parts.join(" · ")) + "\n";
    for file in end.changes.iter().take(MAX_LISTED_FILES) {
        text += &format!("  {} {}\n", file.path, style.counts(file));
    }
    if end.changes.len() > MAX_LISTED_FILES {
        text += &format!("  and {} more files\n", end.changes.len() - MAX_LISTED_FILES);
    }
    text
}
