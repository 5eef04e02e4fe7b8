//! A reply while it arrives. Every API's decoder writes into one, which reports the progress.

pub(crate) mod arguments;
pub(crate) mod ids;

use std::collections::HashSet;

use harness_protocol::Usage;
use serde_json::Value;

use self::ids::nine_characters;
use crate::error::ModelError;
use crate::message::{Author, Block, Message, Reply, Stop, ToolCall};
use crate::request::{Listener, Progress};

const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_BLOCKS: usize = 4096;

pub(crate) struct Draft<'a> {
    /// Until `finish`, a call holds its id and arguments as they were sent.
    blocks: Vec<Block>,
    /// The positions of the calls among the blocks.
    calls: Vec<usize>,
    bytes: usize,
    pub stop: Option<Stop>,
    pub usage: Usage,
    on: &'a mut Listener<'a>,
}

impl<'a> Draft<'a> {
    pub fn new(on: &'a mut Listener<'a>) -> Self {
        Self { blocks: Vec::new(), calls: Vec::new(), bytes: 0, stop: None, usage: Usage::default(), on }
    }

    fn open(&mut self, block: Block) -> usize {
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    pub fn open_text(&mut self) -> usize {
        self.open(Block::Text { text: String::new(), opaque: None })
    }

    pub fn open_reasoning(&mut self) -> usize {
        self.open(Block::Reasoning { text: String::new(), opaque: None })
    }

    pub fn open_hosted(&mut self, opaque: Value) -> usize {
        self.open(Block::Hosted { opaque })
    }

    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        self.calls.push(self.blocks.len());
        let (id, name) = (id.to_owned(), name.to_owned());
        self.open(Block::Call(ToolCall { id, name, arguments: String::new(), fault: None, opaque: None }))
    }

    /// Adds to a block's text, or to a call's arguments.
    pub fn append(&mut self, position: usize, piece: &str) {
        self.bytes += piece.len();
        match &mut self.blocks[position] {
            Block::Call(call) => {
                call.arguments.push_str(piece);
                let index = self.calls.partition_point(|&earlier| earlier < position);
                (self.on)(Progress::Call { index, name: &call.name, argument_bytes: call.arguments.len() });
            }
            Block::Text { text, .. } if !piece.is_empty() => {
                text.push_str(piece);
                (self.on)(Progress::Text(piece));
            }
            Block::Reasoning { text, .. } if !piece.is_empty() => {
                text.push_str(piece);
                (self.on)(Progress::Reasoning(piece));
            }
            _ => {}
        }
    }

    /// A block's text, or a call's arguments, so far.
    pub fn written(&self, position: usize) -> &str {
        match &self.blocks[position] {
            Block::Text { text, .. } | Block::Reasoning { text, .. } => text,
            Block::Call(call) => &call.arguments,
            Block::Hosted { .. } => "",
        }
    }

    pub fn call_mut(&mut self, position: usize) -> Option<&mut ToolCall> {
        if let Block::Call(call) = &mut self.blocks[position] { Some(call) } else { None }
    }

    /// What the API wants back with a block. It starts as null.
    pub fn opaque_mut(&mut self, position: usize) -> &mut Value {
        match &mut self.blocks[position] {
            Block::Text { opaque, .. } | Block::Reasoning { opaque, .. } | Block::Call(ToolCall { opaque, .. }) => {
                opaque.get_or_insert_default()
            }
            Block::Hosted { opaque } => opaque,
        }
    }

    /// Counts data that is kept outside the blocks' text against the reply's limit.
    pub fn charge(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// Empties a text block that turned out to be something else, and has the listener start over without it.
    pub fn retract(&mut self, position: usize) {
        if let Block::Text { text, .. } = &mut self.blocks[position] {
            text.clear();
        }
        (self.on)(Progress::Discard);
        for position in self.calls.clone() {
            self.append(position, "");
        }
    }

    pub fn check_size(&self) -> Result<(), ModelError> {
        if self.bytes > MAX_REPLY_BYTES {
            Err(ModelError::TooLarge { limit: "64 MiB" })
        } else if self.blocks.len() > MAX_BLOCKS {
            Err(ModelError::TooLarge { limit: "4,096 calls and other parts" })
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self, author: Author, history: &[Message]) -> Reply {
        let stop = self.stop.unwrap_or(Stop::Finished);
        self.blocks.retain(|block| match block {
            Block::Text { text, .. } => !text.is_empty(),
            Block::Reasoning { text, opaque } => !text.is_empty() || opaque.is_some(),
            Block::Hosted { opaque } => !opaque.is_null(),
            Block::Call(_) => true,
        });
        let last_call = self.blocks.iter().rposition(|block| matches!(block, Block::Call(_)));
        let mut ids = HashSet::new();
        for (position, block) in self.blocks.iter_mut().enumerate() {
            let Block::Call(call) = block else { continue };
            if call.id.is_empty() || is_used(&call.id, history) || !ids.insert(call.id.clone()) {
                call.id = nine_characters(fastrand::u64(..));
            }
            let written = std::mem::take(&mut call.arguments);
            // Some servers close the braces of a call that was cut off, so valid JSON proves nothing then.
            let checked = match stop {
                Stop::Length if Some(position) == last_call => Err(arguments::CUT_OFF.to_owned()),
                Stop::Refused => Err("The provider stopped this reply, so the call did not run.".to_owned()),
                _ => arguments::repair(written),
            };
            (call.arguments, call.fault) = arguments_or_fault(checked);
        }
        Reply { author, blocks: self.blocks, stop, usage: self.usage }
    }
}

impl ToolCall {
    /// A call that came outside the API's form. It gets a new id, and its arguments get the usual repairs.
    pub fn written(name: &str, arguments: String) -> Self {
        let (arguments, fault) = arguments_or_fault(arguments::repair(arguments));
        Self { id: nine_characters(fastrand::u64(..)), name: name.to_owned(), arguments, fault, opaque: None }
    }
}

fn arguments_or_fault(checked: Result<String, String>) -> (String, Option<String>) {
    checked.map_or_else(|fault| ("{}".to_owned(), Some(fault)), |arguments| (arguments, None))
}

fn is_used(id: &str, history: &[Message]) -> bool {
    history
        .iter()
        .any(|message| matches!(message, Message::Assistant(reply) if reply.calls().any(|call| call.id == id)))
}
