//! Messages whose content is a list of blocks as in Anthropic's API, which many agents store.

use serde_json::Value;

use super::json::{Lenient, attachment, data_url, text_of};
use super::lines;
use crate::agents::Files;
use crate::error::{Error, Result};
use crate::model::{Kind, Message, Skipped, Timestamp};

/// The blocks of a message's content, which may also be one plain string.
pub fn blocks_in(content: &Value) -> &[Value] {
    match content {
        Value::Array(blocks) => blocks,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

/// What the blocks of one message have in common.
#[derive(Clone, Copy)]
pub struct Blocks {
    /// The kind of plain text in it.
    pub speaker: Kind,
    pub time: Timestamp,
    /// Whether attachments are to hold their data.
    pub with_data: bool,
}

impl Blocks {
    pub fn of_role(role: &Value, time: Timestamp, with_data: bool) -> Self {
        let speaker = match role.text() {
            "user" => Kind::Prompt,
            "assistant" => Kind::Reply,
            _ => Kind::Context,
        };
        Self {
            speaker,
            time,
            with_data,
        }
    }

    /// `None` for a block of an unknown type, which is counted.
    pub fn read(self, block: &Value, skipped: &mut Skipped) -> Option<Message> {
        let time = self.time;
        if let Some(text) = block.as_str() {
            return Some(Message::new(self.speaker, time, text));
        }
        let message = match block["type"].text() {
            "text" => Message::new(self.speaker, time, block["text"].text()),
            "thinking" | "redacted_thinking" | "reasoning" => {
                let text = block["thinking"].as_str().unwrap_or(block["text"].text());
                Message::new(Kind::Thinking, time, text)
            }
            "tool_use" => {
                let arguments = block["input"].verbatim();
                Message::call(time, block["name"].text(), block["id"].text(), arguments)
            }
            "tool_result" => Message::result(
                time,
                block["tool_use_id"].text(),
                text_of(&block["content"]),
                block["is_error"] == true,
            ),
            "image" | "document" => self.attachment(block),
            unknown => {
                skipped.note_unknown(unknown);
                return None;
            }
        };
        Some(message)
    }

    /// The images that a tool returned.
    pub fn images_in(self, result: &Value) -> impl Iterator<Item = Message> {
        let parts = result["content"].items().iter();
        parts
            .filter(|part| part["type"] == "image")
            .map(move |image| self.attachment(image))
    }

    fn attachment(self, block: &Value) -> Message {
        let source = block.get("source").unwrap_or(block);
        let media_type = source.get("media_type").unwrap_or(&source["mediaType"]);
        let inline = || data_url(media_type.text(), source["data"].text());
        let url = source["url"].filled().unwrap_or_else(inline);
        attachment(self.time, &url, self.with_data)
    }
}

/// A transcript that is one JSON value. An empty file, as an agent leaves it for a moment while it
/// writes, is null.
pub fn document(files: &dyn Files, name: &str) -> Result<Value> {
    let text = lines::whole(files, name)?;
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&text).map_err(|cause| {
        let path = files.path(name);
        Error::invalid(
            format!("{}: it is not valid JSON ({cause})", path.display()),
            "it is read again when it changes",
        )
    })
}

/// The side file whose name ends like this, or null where there is none to be read.
pub fn side_document(files: &dyn Files, ending: &str) -> Value {
    let names = files.side_files();
    let name = names.iter().find(|name| name.ends_with(ending));
    name.and_then(|name| document(files, name).ok())
        .unwrap_or_default()
}
