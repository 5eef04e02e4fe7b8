//! The one place where a stored history is made valid for an endpoint.
//!
//! A turn's form depends only on the messages up to the end of its own tool round. The request therefore grows only
//! at its end, which prompt caches and signed reasoning both rely on.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::OutgoingRequest;
use crate::draft::ids::nine_characters;
use crate::endpoint::quirks::Quirk;
use crate::message::{Author, Block, Content, Image, Message, Reply, Stop, ToolCall, ToolResult};

/// OpenAI's Chat Completions has the shortest limit on a call's id.
const MAX_ID_BYTES: usize = 40;
const MAX_NAME_BYTES: usize = 64;

/// What an API requires of a history, where that differs between APIs.
pub(crate) struct HistoryRules {
    /// Calls and results are refused in a request that defines no tools, so they are sent as plain text.
    pub calls_need_tools: bool,
    /// The API may pause a long turn, and the next request must then end with that turn.
    pub pauses_turns: bool,
    /// Reasoning is a field of the reply, so it is kept even when no text or call follows it.
    pub reasoning_is_a_field: bool,
    /// Some models, such as Kimi, read meaning into their own oddly shaped ids.
    pub takes_any_own_id: bool,
    /// Without this, a result's images are sent in a user message after it.
    pub takes_images_in_results: bool,
    pub signs_for_all_its_models: bool,
}

impl HistoryRules {
    pub const USUAL: Self = Self {
        calls_need_tools: false,
        pauses_turns: false,
        reasoning_is_a_field: false,
        takes_any_own_id: false,
        takes_images_in_results: false,
        signs_for_all_its_models: false,
    };
}

pub(crate) enum AdaptedMessage<'a> {
    User(InputContent<'a>),
    Assistant(Vec<ReplyPart<'a>>),
    /// One result for each call of the turn before, in the calls' order.
    Results(Vec<AdaptedResult<'a>>),
}

/// The text is blank only when there are images.
pub(crate) struct InputContent<'a> {
    pub text: Cow<'a, str>,
    pub images: Vec<&'a Image>,
}

pub(crate) struct AdaptedResult<'a> {
    pub id: Cow<'a, str>,
    pub input: InputContent<'a>,
    pub is_error: bool,
}

/// A block that may be sent. `signed` data is present only when this endpoint can still read it.
pub(crate) enum ReplyPart<'a> {
    /// `own` is the opaque data that this endpoint gave, even if its signatures are no longer valid.
    Text {
        text: Cow<'a, str>,
        signed: Option<&'a Value>,
        own: Option<&'a Value>,
    },
    /// This endpoint's own reasoning. Unless `is_current`, whatever is signed in it must be left out.
    Reasoning {
        text: &'a str,
        opaque: &'a Value,
        is_current: bool,
    },
    Call {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        arguments: &'a str,
        signed: Option<&'a Value>,
    },
    Hosted(&'a Value),
}

pub(crate) fn adapt<'a>(outgoing: &OutgoingRequest<'a>, rules: HistoryRules) -> Vec<AdaptedMessage<'a>> {
    let request = &outgoing.request;
    let mut adapter = Adapter {
        outgoing,
        rules,
        target: outgoing.author(),
        turns: Vec::new(),
        ids: HashSet::new(),
        is_paused: false,
    };
    if outgoing.quirks.has(Quirk::NoSystemRole) {
        adapter.user(InputContent::text(request.system));
    }
    for (index, message) in request.messages.iter().enumerate() {
        match message {
            Message::User(content) => adapter.user(adapter.input(content)),
            Message::Assistant(reply) => {
                let results = request.messages[index + 1..].iter().map_while(|message| match message {
                    Message::ToolResult(result) => Some(&**result),
                    _ => None,
                });
                adapter.round(reply, index >= request.reasoning_from, &results.collect::<Vec<_>>());
            }
            // A result goes with its reply, and one without a call is dropped.
            Message::ToolResult(_) => {}
        }
    }
    adapter.prompt_for_reply();
    adapter.turns
}

struct Adapter<'a, 'b> {
    outgoing: &'b OutgoingRequest<'a>,
    rules: HistoryRules,
    target: Author,
    turns: Vec<AdaptedMessage<'a>>,
    ids: HashSet<Cow<'a, str>>,
    /// The provider paused the last turn, so nothing may be added after it.
    is_paused: bool,
}

impl<'a> ReplyPart<'a> {
    fn words(text: Cow<'a, str>) -> Self {
        Self::Text { text, signed: None, own: None }
    }
}

impl<'a> InputContent<'a> {
    fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }

    pub fn has_text(&self) -> bool {
        !self.text.trim_start().is_empty()
    }
}

impl<'a> Adapter<'a, '_> {
    fn input(&self, content: &'a Content) -> InputContent<'a> {
        if self.outgoing.quirks.has(Quirk::NoImages) && !content.images.is_empty() {
            return InputContent::text(format!(
                "{}\n[An image was left out, because this endpoint refused it.]",
                content.text
            ));
        }
        InputContent { text: Cow::Borrowed(&content.text), images: content.images.iter().collect() }
    }

    /// Adjacent user messages stay apart, because merging would change one that was already sent.
    fn user(&mut self, input: InputContent<'a>) {
        if !input.has_text() && input.images.is_empty() {
            return;
        }
        let follows_input = matches!(self.turns.last(), Some(AdaptedMessage::User(_) | AdaptedMessage::Results(_)));
        if follows_input && self.outgoing.quirks.has(Quirk::AlternatingRoles) {
            self.turns.push(AdaptedMessage::Assistant(vec![ReplyPart::words("OK.".into())]));
        }
        self.turns.push(AdaptedMessage::User(input));
    }

    /// Endpoints refuse a history that starts or ends with the assistant, or has it speak twice in a row.
    fn prompt_for_reply(&mut self) {
        if !self.is_paused && matches!(self.turns.last(), None | Some(AdaptedMessage::Assistant(_))) {
            self.turns.push(AdaptedMessage::User(InputContent::text("Continue.")));
        }
    }

    fn round(&mut self, reply: &'a Reply, is_current: bool, results: &[&'a ToolResult]) {
        // The user has read a stopped reply's text and may refer to it. Whatever else it holds is unfinished.
        let is_whole = reply.stop != Stop::Cancelled;
        let in_words = self.rules.calls_need_tools && self.outgoing.request.tools.is_empty();
        let is_own = self.is_own(&reply.author) && !in_words && is_whole;
        let is_current = is_own && is_current;
        let signed = |opaque: &'a Option<Value>| opaque.as_ref().filter(|_| is_current);
        let (mut parts, mut answers) = (Vec::new(), Vec::new());
        for block in &reply.blocks {
            match block {
                Block::Text { text, opaque } if !text.trim_start().is_empty() => {
                    let own = opaque.as_ref().filter(|_| is_own);
                    parts.push(ReplyPart::Text { text: text.into(), signed: signed(opaque), own });
                }
                Block::Reasoning { text, opaque: Some(opaque) } if is_own => {
                    parts.push(ReplyPart::Reasoning { text, opaque, is_current });
                }
                Block::Hosted { opaque } if is_current => parts.push(ReplyPart::Hosted(opaque)),
                Block::Call(call) if is_whole => {
                    let answer = self.answer(call, is_own, results);
                    let (name, arguments) = (legal_name(&call.name), call.arguments.as_str());
                    parts.push(if in_words {
                        ReplyPart::words(format!("[Called {name} with {arguments}]").into())
                    } else {
                        ReplyPart::Call { id: answer.id.clone(), name, arguments, signed: signed(&call.opaque) }
                    });
                    answers.push(answer);
                }
                Block::Text { .. } | Block::Reasoning { .. } | Block::Hosted { .. } | Block::Call(_) => {}
            }
        }
        let Some(last) = parts.iter().rposition(|part| !matches!(part, ReplyPart::Reasoning { .. })) else { return };
        // Endpoints refuse reasoning that no text or call follows.
        if !self.rules.reasoning_is_a_field {
            parts.truncate(last + 1);
        }
        self.prompt_for_reply();
        self.turns.push(AdaptedMessage::Assistant(parts));
        self.is_paused = reply.stop == Stop::Paused && is_current && self.rules.pauses_turns;
        if in_words {
            for AdaptedResult { input: InputContent { text, images }, .. } in answers {
                self.user(InputContent { images, ..InputContent::text(format!("[Result]\n{text}")) });
            }
        } else if !answers.is_empty() {
            self.results(answers);
        }
    }

    fn results(&mut self, mut answers: Vec<AdaptedResult<'a>>) {
        let mut images = Vec::new();
        if !self.rules.takes_images_in_results {
            answers.iter_mut().for_each(|answer| images.append(&mut answer.input.images));
        }
        self.turns.push(AdaptedMessage::Results(answers));
        if !images.is_empty() {
            self.user(InputContent { images, ..InputContent::text("These images belong to the tool results above.") });
        }
    }

    fn is_own(&self, author: &Author) -> bool {
        let target = &self.target;
        author.api == target.api
            && author.origin == target.origin
            && (author.model == target.model || self.rules.signs_for_all_its_models)
    }

    fn answer(&mut self, call: &'a ToolCall, is_own: bool, results: &[&'a ToolResult]) -> AdaptedResult<'a> {
        let result = results.iter().find(|result| result.call_id == call.id);
        let mut input = match result {
            Some(result) => self.input(&result.content),
            None => InputContent::text("The call was interrupted, and its result is unknown."),
        };
        if !input.has_text() {
            input.text = "(no text)".into();
        }
        AdaptedResult {
            id: self.legal_id(&call.id, is_own),
            input,
            is_error: result.is_none_or(|result| result.is_error),
        }
    }

    fn legal_id(&mut self, id: &'a str, is_own: bool) -> Cow<'a, str> {
        let is_legal = if self.outgoing.quirks.has(Quirk::NineCharacterIds) {
            id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        } else {
            is_plain(id, MAX_ID_BYTES) || is_own && self.rules.takes_any_own_id
        };
        let mut id = if is_legal { Cow::Borrowed(id) } else { nine_characters(fingerprint(id, 0)).into() };
        while !self.ids.insert(id.clone()) {
            id = nine_characters(fingerprint(&id, self.ids.len() as u64)).into();
        }
        id
    }
}

fn is_plain_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn is_plain(text: &str, max_bytes: usize) -> bool {
    (1..=max_bytes).contains(&text.len()) && text.chars().all(is_plain_character)
}

/// A model may have called a tool by any name at all.
fn legal_name(name: &str) -> Cow<'_, str> {
    match name {
        "" => "unnamed".into(),
        _ if is_plain(name, MAX_NAME_BYTES) => name.into(),
        _ => name.chars().take(MAX_NAME_BYTES).map(|c| if is_plain_character(c) { c } else { '_' }).collect(),
    }
}

/// FNV-1a. Unlike the standard library's hash, it is the same in every release, so a resumed request is too.
fn fingerprint(text: &str, salt: u64) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325 ^ salt, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
