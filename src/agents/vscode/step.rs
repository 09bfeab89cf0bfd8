//! What the two records of an answer are both turned into.

use serde_json::Value;

pub enum Step {
    Thinking(String),
    Reply(String),
    Tool(ToolUse),
    /// The end of the request to the model that has this id. A summary names one.
    EndOfRound(String),
}

pub struct ToolUse {
    pub name: String,
    pub arguments: String,
    /// `None` for a call that never ended.
    pub output: Option<String>,
    pub failed: bool,
}

/// A text that the editor stores as a string, as a list of pieces, or as Markdown with its options.
pub fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(pieces) => pieces.iter().map(text_in).collect(),
        Value::Object(_) => text_in(&value["value"]),
        _ => String::new(),
    }
}
