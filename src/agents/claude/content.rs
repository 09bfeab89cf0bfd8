//! The messages that one line of a transcript holds.

use std::io::Read;

use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{Attachment, Block, Content, Line};
use super::user_text::{self, Author};
use crate::agents::Files;
use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::agents::support::lines::LONGEST_LINE;
use crate::agents::support::source::split_name;
use crate::model::{Kind, Label, Message, Skipped, Timestamp};

/// What is needed to turn a line's content into messages.
pub struct LineContent<'a> {
    pub files: &'a dyn Files,
    /// The transcript's name.
    pub name: &'a str,
    pub time: Timestamp,
    /// Attachments hold their data, and not only its description.
    pub with_data: bool,
    pub skipped: &'a mut Skipped,
}

/// The value of a field that was left undecoded, or null.
pub fn decode(raw: Option<&RawValue>) -> Value {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}

impl LineContent<'_> {
    /// Takes the content out of the line, so that long texts are moved and not copied.
    pub fn messages(&mut self, line: &mut Line) -> Vec<Message> {
        let content = match &mut line.message {
            Some(body) => std::mem::take(&mut body.content),
            None => Content::default(),
        };
        match line.kind.as_str() {
            "assistant" => self.assistant_messages(line, content),
            "user" if line.is_compact_summary == Some(true) => {
                let summary = join_texts(content.0);
                vec![Message::new(Kind::Summary, self.time, summary)]
            }
            "user" => self.user_messages(content, line.author()),
            "system" => {
                let text = decode(line.content).verbatim();
                vec![user_text::classify(self.time, text, Author::Client)]
            }
            _ => match &line.attachment {
                Some(attachment) => self.attachment_messages(attachment, line.author()),
                None => Vec::new(),
            },
        }
    }

    fn assistant_messages(&mut self, line: &Line, content: Content) -> Vec<Message> {
        let time = self.time;
        self.block_messages(content, |text| {
            if line.is_api_error_message == Some(true) {
                Message::labelled(Label::Error, time, text)
            } else if line.model() == Some("<synthetic>") {
                Message::new(Kind::Context, time, text)
            } else {
                Message::new(Kind::Reply, time, text)
            }
        })
    }

    fn user_messages(&mut self, content: Content, author: Author) -> Vec<Message> {
        let time = self.time;
        self.block_messages(content, |text| user_text::classify(time, text, author))
    }

    /// Of all that the client attaches, only queued prompts and hooks' output are conversation.
    fn attachment_messages(&mut self, attachment: &Attachment, author: Author) -> Vec<Message> {
        if attachment.kind == "queued_command" {
            let content = attachment
                .prompt
                .and_then(|raw| serde_json::from_str(raw.get()).ok())
                .unwrap_or_default();
            self.user_messages(content, author)
        } else if attachment.kind.starts_with("hook_") {
            let text = text_of(&decode(attachment.content));
            vec![Message::new(Kind::Context, self.time, text)]
        } else {
            Vec::new()
        }
    }

    /// `text_message` makes the message for a block of text, whose kind depends on the line.
    fn block_messages(
        &mut self,
        content: Content,
        text_message: impl Fn(String) -> Message,
    ) -> Vec<Message> {
        let mut messages = Vec::new();
        for block in content.0 {
            match block.kind.as_str() {
                "text" => {
                    let message = text_message(block.text.unwrap_or_default());
                    push_joining_prompts(&mut messages, message);
                }
                "thinking" | "redacted_thinking" => {
                    let text = block.text.unwrap_or_default();
                    messages.push(Message::new(Kind::Thinking, self.time, text));
                }
                _ if block.is_media() => messages.push(self.media(&block)),
                kind if kind.ends_with("tool_use") => messages.push(self.tool_call(&block)),
                kind if kind.ends_with("tool_result") => self.push_result(&mut messages, block),
                kind => self.skipped.note_unknown(&format!("block:{kind}")),
            }
        }
        messages
    }

    fn tool_call(&self, block: &Block) -> Message {
        let tool = block.name.as_deref().unwrap_or("tool");
        let call_id = block.id.as_deref().unwrap_or_default();
        let arguments = block.input.map_or("{}", RawValue::get);
        Message::call(self.time, tool, call_id, arguments)
    }

    /// Adds a tool's result, and after it any images or documents that it returned.
    fn push_result(&self, messages: &mut Vec<Message>, block: Block) {
        let call_id = block.id.as_deref().unwrap_or_default();
        let failed = block.is_error == Some(true);
        let (media, texts): (Vec<_>, Vec<_>) =
            block.content.0.into_iter().partition(Block::is_media);
        let mut result = Message::result(self.time, call_id, join_texts(texts), failed);
        if result.text.starts_with("<persisted-output>") {
            match self.persisted_output(&result.text) {
                Some(output) => result.text = output,
                None => result.partial = true,
            }
        }
        messages.push(result);
        messages.extend(media.iter().map(|part| self.media(part)));
    }

    fn media(&self, block: &Block) -> Message {
        let source = &block.source;
        let url = source["url"]
            .filled()
            .unwrap_or_else(|| data_url(source["media_type"].text(), source["data"].text()));
        attachment(self.time, &url, self.with_data)
    }

    /// All of a large output, from the file that the second line of its preview names.
    ///
    /// A transcript must not lead us to any file that it likes, so only the last three parts of
    /// the path are used, below this transcript's own project folder.
    fn persisted_output(&self, preview: &str) -> Option<String> {
        let path = preview.lines().nth(1)?.replace('\\', "/");
        let parts_from_end: Vec<_> = path.trim().rsplitn(4, '/').collect();
        let [file, "tool-results", session, _] = parts_from_end[..] else {
            return None;
        };
        let session_name = self.name.split("/subagents/").next()?;
        let (project, _) = split_name(session_name);
        let name = format!("{project}{session}/tool-results/{file}");
        let output = self.files.open(&name).ok()?;
        crate::files::text_of(output.take(LONGEST_LINE)).ok()
    }
}

/// Neighbouring blocks of typed text are one prompt.
fn push_joining_prompts(messages: &mut Vec<Message>, message: Message) {
    match messages.last_mut() {
        Some(last) if last.kind == Kind::Prompt && message.kind == Kind::Prompt => {
            last.text.push_str("\n\n");
            last.text.push_str(&message.text);
        }
        _ => messages.push(message),
    }
}

fn join_texts(blocks: Vec<Block>) -> String {
    blocks
        .into_iter()
        .filter_map(|block| block.text.or(block.tool_name))
        .reduce(|joined, text| joined + "\n" + &text)
        .unwrap_or_default()
}
