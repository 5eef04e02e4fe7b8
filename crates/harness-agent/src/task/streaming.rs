//! Asks the model for its next reply, and shows the reply as it arrives.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use harness_model::{Block, Message, ModelError, ModelRequest, Progress, Reply, Stop};
use harness_protocol::{ItemBody, Notice, Phase, Usage};
use tokio::sync::Notify;

use super::budget::Budget;
use super::{Task, limits, text_calls};
use crate::catalog::card;
use crate::error::Result;
use crate::log::{CallRef, Record, Size, reasoning_id};
use crate::runtime::{lock, ms_since};

const CALL_PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// Deltas that come closer together than this go out as one event.
const DELTA_INTERVAL: Duration = Duration::from_millis(4);

/// Records the reply and returns it with its entry's id, or `None` if the user stopped it. The inner error is the
/// endpoint's, which the caller may be able to mend.
pub(super) async fn next_reply(task: &Task, budget: &Budget) -> Result<Result<Option<(u64, Arc<Reply>)>, ModelError>> {
    let (messages, reasoning_from, estimate) = {
        let log = task.conversation.log();
        let history = log.history();
        (history.active.clone(), history.reasoning_from, budget.estimate(history.size))
    };
    let (prefix, connection) = (task.prefix(), task.connection());
    let model = connection.model();
    let request = ModelRequest {
        model,
        system: &prefix.system,
        tools: &prefix.tools,
        messages: &messages,
        max_output_tokens: budget.output,
        reasoning_from,
        cache_key: &task.conversation.id,
    };
    let has_gathered = Notify::new();
    let live = Mutex::new(LiveReply::new(task, &has_gathered));
    let mut show = |progress: Progress<'_>| lock(&live).show(progress);
    let mut completed = tokio::select! {
        biased;
        completed = task.cancel.run_until_cancelled(connection.client.complete(&request, &mut show)) => completed,
        never = keep_showing(&live, &has_gathered) => match never {},
    };
    if let Some(Ok(reply)) = completed.as_mut().filter(|_| !prefix.tools.is_empty()) {
        text_calls::recover(reply, &prefix.system, &messages);
    }
    drop(messages);
    let mut live = lock(&live);
    live.show_gathered();
    match completed {
        Some(Ok(mut reply)) => {
            connection.calibrate(estimate, reply.usage.input_tokens);
            let output = || Size::of([&Message::Assistant(Arc::new(reply.clone()))]).total();
            reply.usage = limits::account(task, model, reply.usage, || (estimate, output()));
            live.record(reply).map(|recorded| Ok(Some(recorded)))
        }
        Some(Err(error)) => {
            live.discard();
            Ok(Err(error))
        }
        None => live.keep_what_was_said().map(|()| Ok(None)),
    }
}

async fn keep_showing(live: &Mutex<LiveReply<'_>>, has_gathered: &Notify) -> Infallible {
    loop {
        has_gathered.notified().await;
        lock(live).show_gathered();
        tokio::time::sleep(DELTA_INTERVAL).await;
    }
}

/// The items of a reply that is not in the log yet. They have the ids that its entry will give them.
struct LiveReply<'a> {
    task: &'a Task,
    id: u64,
    answer: String,
    /// The answer's text from a reply that was cut off.
    earlier: String,
    reasoning: String,
    phase: Phase,
    reasoning_since: Option<Instant>,
    reasoning_ms: u64,
    calls: usize,
    call_shown_at: Instant,
    /// More text for the item of this phase. `None` until that item is shown.
    gathered: Option<String>,
    has_gathered: &'a Notify,
}

impl<'a> LiveReply<'a> {
    fn new(task: &'a Task, has_gathered: &'a Notify) -> Self {
        task.conversation.set_activity(Phase::Waiting, "Waiting for the model");
        let id = task.conversation.log().reserve_id();
        let (answer, earlier) = task.conversation.log().transcript.answer_item(id);
        Self {
            task,
            id,
            answer,
            earlier,
            reasoning: reasoning_id(id),
            phase: Phase::Waiting,
            reasoning_since: None,
            reasoning_ms: 0,
            calls: 0,
            call_shown_at: Instant::now(),
            gathered: None,
            has_gathered,
        }
    }

    fn show(&mut self, progress: Progress<'_>) {
        if let (Progress::Text(text), Phase::Answering) | (Progress::Reasoning(text), Phase::Thinking) =
            (&progress, self.phase)
            && let Some(gathered) = &mut self.gathered
        {
            if gathered.is_empty() {
                self.has_gathered.notify_one();
            }
            return gathered.push_str(text);
        }
        self.show_gathered();
        self.gathered = None;
        match progress {
            Progress::Text(text) => {
                self.enter(Phase::Answering, "Answering");
                self.append(text, |text| ItemBody::Answer { text, streaming: true });
            }
            Progress::Reasoning(text) => {
                self.enter(Phase::Thinking, "Thinking");
                self.append(text, |text| ItemBody::Reasoning { text, duration_ms: None });
            }
            Progress::Call { index, name, argument_bytes } => self.show_call(index, name, argument_bytes),
            Progress::Retry { attempt, wait, cause } => {
                self.discard();
                let text = match wait.as_secs_f64().ceil() {
                    0.0 => format!("{}. Trying again.", cause.trim_end_matches('.')),
                    seconds => format!("{}. Retry {attempt} in {seconds} s.", cause.trim_end_matches('.')),
                };
                // A failure to save resurfaces with the reply's own record.
                let _ = self.task.notify(Notice::warning(text));
            }
            Progress::Discard => self.discard(),
            Progress::ReasoningStripped => drop(self.task.record(Record::ReasoningStripped)),
        }
    }

    fn growing_item(&self) -> &str {
        if self.phase == Phase::Thinking { &self.reasoning } else { &self.answer }
    }

    fn show_gathered(&mut self) {
        if let Some(text) = self.gathered.as_mut().filter(|text| !text.is_empty()).map(std::mem::take) {
            self.task.conversation.log().transcript.append(self.growing_item(), &text);
        }
    }

    fn append(&mut self, text: &str, begin: impl FnOnce(String) -> ItemBody) {
        let (id, transcript) = (self.growing_item(), &mut self.task.conversation.log().transcript);
        if transcript.body(id).is_some() {
            transcript.append(id, text);
        } else if !text.trim().is_empty() {
            transcript.put(id.to_owned(), begin(text.to_owned()));
        }
        self.gathered = transcript.body(id).map(|_| String::new());
    }

    fn show_call(&mut self, index: usize, name: &str, argument_bytes: usize) {
        self.enter(Phase::Tool, "Writing a tool call");
        if index < self.calls && self.call_shown_at.elapsed() < CALL_PROGRESS_INTERVAL {
            return;
        }
        (self.calls, self.call_shown_at) = (self.calls.max(index + 1), Instant::now());
        let mut card = card(name, "");
        if argument_bytes >= 1000 {
            card.subject = format!("{:.1} kB so far", argument_bytes as f64 / 1000.0);
        }
        self.task.conversation.log().transcript.put(CallRef::item_id(self.id, index), ItemBody::Tool(Box::new(card)));
    }

    fn enter(&mut self, phase: Phase, label: &str) {
        if self.phase != phase {
            self.stop_reasoning_clock();
            self.reasoning_since = (phase == Phase::Thinking).then(Instant::now);
            self.phase = phase;
            self.task.conversation.set_activity(phase, label);
        }
    }

    fn stop_reasoning_clock(&mut self) {
        let Some(since) = self.reasoning_since.take() else { return };
        self.reasoning_ms += ms_since(since);
        if let Some(text) = self.text_of(&self.reasoning) {
            let body = ItemBody::Reasoning { text, duration_ms: Some(self.reasoning_ms) };
            self.task.conversation.log().transcript.put(self.reasoning.clone(), body);
        }
    }

    fn text_of(&self, id: &str) -> Option<String> {
        match self.task.conversation.log().transcript.body(id)? {
            ItemBody::Answer { text, .. } | ItemBody::Reasoning { text, .. } => Some(text.clone()),
            _ => None,
        }
    }

    fn remove_calls_from(&mut self, first: usize) {
        let transcript = &mut self.task.conversation.log().transcript;
        (first..self.calls).rev().for_each(|index| transcript.remove(&CallRef::item_id(self.id, index)));
        self.calls = first;
    }

    fn discard(&mut self) {
        self.remove_calls_from(0);
        self.enter(Phase::Waiting, "Waiting for the model");
        self.reasoning_ms = 0;
        let transcript = &mut self.task.conversation.log().transcript;
        let earlier = ItemBody::Answer { text: self.earlier.clone(), streaming: false };
        transcript.put_or_remove(self.answer.clone(), (!self.earlier.trim().is_empty()).then_some(earlier));
        transcript.remove(&self.reasoning);
    }

    fn record(&mut self, reply: Reply) -> Result<(u64, Arc<Reply>)> {
        self.stop_reasoning_clock();
        self.remove_calls_from(reply.calls().count());
        let reply = Arc::new(reply);
        let record = Record::Reply { reply: reply.clone(), reasoning_ms: self.reasoning_ms };
        self.task.conversation.log().record_as(self.id, record)?;
        Ok((self.id, reply))
    }

    /// The user has read the partial text and may refer to it. A half-written call is dropped.
    fn keep_what_was_said(&mut self) -> Result<()> {
        let reasoning = self.text_of(&self.reasoning).map(|text| Block::Reasoning { text, opaque: None });
        let answer =
            self.text_of(&self.answer).map(|text| text.strip_prefix(&self.earlier).unwrap_or(&text).to_owned());
        let answer = answer.filter(|text| !text.is_empty()).map(|text| Block::Text { text, opaque: None });
        let blocks: Vec<_> = reasoning.into_iter().chain(answer).collect();
        if blocks.is_empty() {
            self.discard();
            return Ok(());
        }
        let author = self.task.connection().endpoint.author();
        self.record(Reply { author, blocks, stop: Stop::Cancelled, usage: Usage::default() }).map(drop)
    }
}
