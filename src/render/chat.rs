//! Messages as the OpenAI and Anthropic APIs take them.

use serde::Serialize;
use serde_json::Value;

use super::chat_rules::sendable;
use crate::agents::tools::Call;
use crate::model::{Kind, Message, Session};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum OpenAiMessage {
    System {
        content: String,
    },
    User {
        content: String,
    },
    Assistant {
        content: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<OpenAiCall>,
    },
    Tool {
        tool_call_id: Option<String>,
        content: String,
    },
}

#[derive(Serialize)]
pub struct OpenAiCall {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: &'static str,
    function: OpenAiFunction,
}

#[derive(Serialize)]
struct OpenAiFunction {
    name: String,
    /// A JSON object, as text.
    arguments: String,
}

#[derive(Serialize)]
pub struct AnthropicMessage {
    role: Role,
    content: Vec<AnthropicBlock>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum AnthropicBlock {
    Text {
        text: String,
    },
    ToolUse {
        id: Option<String>,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: Option<String>,
        content: String,
        is_error: bool,
    },
}

/// The text of a message, which says what it is where its role cannot.
fn text_of(message: &Message) -> String {
    match message.kind {
        Kind::Summary => format!("Summary of the earlier conversation:\n\n{}", message.text),
        Kind::Attachment => format!("[Attachment: {}]", message.text),
        _ => message.text.clone(),
    }
}

pub fn openai(session: &Session, messages: &[Message]) -> Vec<OpenAiMessage> {
    let mut list = Vec::new();
    for message in &sendable(session, messages) {
        if message.kind == Kind::ToolCall
            && let Some(OpenAiMessage::Assistant { tool_calls, .. }) = list.last_mut()
        {
            tool_calls.push(openai_call(message));
        } else {
            list.push(openai_message(message));
        }
    }
    list
}

fn openai_message(message: &Message) -> OpenAiMessage {
    let content = text_of(message);
    match message.kind {
        Kind::ToolCall => OpenAiMessage::Assistant {
            content: None,
            tool_calls: vec![openai_call(message)],
        },
        Kind::ToolResult => OpenAiMessage::Tool {
            tool_call_id: message.call_id.clone(),
            content,
        },
        Kind::Reply => OpenAiMessage::Assistant {
            content: Some(content),
            tool_calls: Vec::new(),
        },
        Kind::Context => OpenAiMessage::System { content },
        _ => OpenAiMessage::User { content },
    }
}

fn openai_call(message: &Message) -> OpenAiCall {
    OpenAiCall {
        id: message.call_id.clone(),
        kind: "function",
        function: OpenAiFunction {
            name: message.tool_name().into(),
            arguments: Call::of(message).into_object().to_string(),
        },
    }
}

/// This API has no system role in its list. It wants the two others to alternate, the user first.
pub fn anthropic(session: &Session, messages: &[Message]) -> Vec<AnthropicMessage> {
    let mut list: Vec<AnthropicMessage> = Vec::new();
    for message in &sendable(session, messages) {
        let role = match message.kind {
            Kind::Reply | Kind::ToolCall => Role::Assistant,
            _ => Role::User,
        };
        if list.is_empty() && role == Role::Assistant {
            let text = "(Earlier messages are left out.)".into();
            list.push(AnthropicMessage {
                role: Role::User,
                content: vec![AnthropicBlock::Text { text }],
            });
        }
        let block = anthropic_block(message);
        match list.last_mut() {
            Some(last) if last.role == role => last.content.push(block),
            _ => list.push(AnthropicMessage {
                role,
                content: vec![block],
            }),
        }
    }
    list
}

fn anthropic_block(message: &Message) -> AnthropicBlock {
    match message.kind {
        Kind::ToolCall => AnthropicBlock::ToolUse {
            id: message.call_id.clone(),
            name: message.tool_name().into(),
            input: Call::of(message).into_object(),
        },
        Kind::ToolResult => AnthropicBlock::ToolResult {
            tool_use_id: message.call_id.clone(),
            content: message.result_text().into(),
            is_error: message.failed,
        },
        _ => AnthropicBlock::Text {
            text: text_of(message),
        },
    }
}
