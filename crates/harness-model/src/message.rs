//! The provider-neutral form of a conversation. The conversation log stores these types, so their JSON is a format.

use std::sync::Arc;

use harness_protocol::Usage;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// One entry of the history. Cloning is cheap, and an entry never changes once it has been sent.
#[derive(Debug, Clone)]
pub enum Message {
    User(Arc<Content>),
    Assistant(Arc<Reply>),
    ToolResult(Arc<ToolResult>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Content {
    pub text: Box<str>,
    pub images: Vec<Image>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    pub media_type: &'static str,
    pub base64: Arc<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    pub call_id: String,
    pub content: Content,
    pub is_error: bool,
}

/// What the model said, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub author: Author,
    pub blocks: Vec<Block>,
    pub stop: Stop,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Chat,
    Messages,
    Responses,
    Planner,
}

/// Who wrote a reply. Its opaque data is sent back only to the same author.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub api: Api,
    pub origin: String,
    pub model: String,
}

/// `opaque` is whatever the author's API wants back with the block: a signature, encrypted content, a field name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    Reasoning {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    Call(ToolCall),
    /// Something that the provider did by itself, such as a web search.
    Hosted {
        opaque: Value,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique in the conversation.
    pub id: String,
    pub name: String,
    /// Always the text of one JSON object: `{}` when `fault` is set.
    pub arguments: String,
    /// Why the arguments that the model wrote are unusable, in words for the model. Such a call must not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished, with or without calls.
    Finished,
    /// The output limit cut the reply off.
    Length,
    /// The provider paused a long turn, and wants the same history again with this reply at its end.
    Paused,
    /// The model or a content filter declined.
    Refused,
    /// The user stopped the reply part-way.
    Cancelled,
}

#[derive(Debug, Clone)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON schema of the arguments.
    pub parameters: Box<RawValue>,
    /// The Lark grammar of `input`, its one argument. Where the API allows, the model writes that as plain text.
    pub grammar: Option<&'static str>,
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(Arc::new(Content { text: text.into().into_boxed_str(), images: Vec::new() }))
    }
}

impl Reply {
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.blocks.iter().filter_map(|block| if let Block::Call(call) = block { Some(call) } else { None })
    }

    pub fn text(&self) -> String {
        let texts =
            self.blocks.iter().map(|block| if let Block::Text { text, .. } = block { text.as_str() } else { "" });
        texts.collect()
    }

    pub fn reasoning(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Reasoning { text, .. } if !text.is_empty() => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}
