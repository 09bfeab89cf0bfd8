//! The messages that one line of a transcript holds.

use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{Block, Content, Line};
use crate::agents::Files;
use crate::agents::support::json::{Lenient, attachment, data_url, text_of};
use crate::agents::support::lines::LONGEST_LINE;
use crate::agents::support::source::split_name;
use crate::model::{Kind, Label, Message, Skipped, Timestamp};

/// Text that the client wraps around, or puts beside, what the person typed.
const INJECTED: &[&str] = &[
    "<system-reminder>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<ide_diagnostics>",
    "<local-command-",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
];

pub struct Unpacker<'a> {
    pub files: &'a dyn Files,
    /// The transcript's name.
    pub name: &'a str,
    pub time: Timestamp,
    pub with_data: bool,
    pub skipped: &'a mut Skipped,
}

pub fn decode(raw: Option<&RawValue>) -> Value {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default()
}

impl Unpacker<'_> {
    pub fn messages(&mut self, line: &mut Line) -> Vec<Message> {
        let content = line
            .message
            .as_mut()
            .map(|body| std::mem::take(&mut body.content))
            .unwrap_or_default();
        let time = self.time;
        match (line.kind.as_str(), &line.attachment) {
            ("assistant", _) => {
                let is_made_up = line
                    .message
                    .as_ref()
                    .is_some_and(|body| body.model.as_deref() == Some("<synthetic>"));
                self.blocks(content, |text| match line.is_api_error_message {
                    Some(true) => Message::labelled(Label::Error, time, text),
                    _ => Message::new(
                        if is_made_up {
                            Kind::Context
                        } else {
                            Kind::Reply
                        },
                        time,
                        text,
                    ),
                })
            }
            ("user", _) if line.is_compact_summary == Some(true) => {
                vec![Message::new(Kind::Summary, time, join_texts(content.0))]
            }
            ("user", _) => {
                let is_injected =
                    line.is_meta == Some(true) || line.prompt_source.as_deref() == Some("system");
                self.blocks(content, |text| user_text(time, text, is_injected))
            }
            ("system", _) => vec![user_text(time, decode(line.content).verbatim(), true)],
            (_, Some(queued)) if queued.kind == "queued_command" => {
                let content = queued
                    .prompt
                    .and_then(|raw| serde_json::from_str(raw.get()).ok())
                    .unwrap_or_default();
                let is_injected = queued
                    .command_mode
                    .as_deref()
                    .is_some_and(|mode| mode != "prompt");
                self.blocks(content, |text| user_text(time, text, is_injected))
            }
            (_, Some(hook)) if hook.kind.starts_with("hook_") => {
                vec![Message::new(
                    Kind::Context,
                    time,
                    text_of(&decode(hook.content)),
                )]
            }
            _ => Vec::new(),
        }
    }

    fn blocks(
        &mut self,
        content: Content,
        text_message: impl Fn(String) -> Message,
    ) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for block in content.0 {
            let id = block.id.as_deref().unwrap_or_default();
            match block.kind.as_str() {
                "text" => match (
                    text_message(block.text.unwrap_or_default()),
                    messages.last_mut(),
                ) {
                    (more, Some(prompt))
                        if (more.kind, prompt.kind) == (Kind::Prompt, Kind::Prompt) =>
                    {
                        prompt.text.extend(["\n\n", &more.text]);
                    }
                    (message, _) => messages.push(message),
                },
                "thinking" | "redacted_thinking" => {
                    messages.push(Message::new(
                        Kind::Thinking,
                        self.time,
                        block.text.unwrap_or_default(),
                    ));
                }
                "image" | "document" => messages.push(self.media(&block)),
                kind if kind.ends_with("tool_use") => {
                    let arguments = block.input.map_or("{}", RawValue::get);
                    messages.push(Message::call(
                        self.time,
                        block.name.as_deref().unwrap_or("tool"),
                        id,
                        arguments,
                    ));
                }
                kind if kind.ends_with("tool_result") => {
                    let is_media =
                        |part: &Block| matches!(part.kind.as_str(), "image" | "document");
                    let (media, texts): (Vec<_>, _) =
                        block.content.0.into_iter().partition(is_media);
                    let mut result = Message::result(
                        self.time,
                        id,
                        join_texts(texts),
                        block.is_error == Some(true),
                    );
                    self.unspill(&mut result);
                    messages.push(result);
                    messages.extend(media.iter().map(|part| self.media(part)));
                }
                kind => self.skipped.note_unknown(&format!("block:{kind}")),
            }
        }
        messages
    }

    fn media(&self, block: &Block) -> Message {
        let source = &block.source;
        let url = source["url"]
            .filled()
            .unwrap_or_else(|| data_url(source["media_type"].text(), source["data"].text()));
        attachment(self.time, &url, self.with_data)
    }

    /// Replaces the preview of a large output with the file that holds all of it.
    fn unspill(&self, result: &mut Message) {
        if !result.text.starts_with("<persisted-output>") {
            return;
        }
        // Only the last three parts of the recorded path are used, below this transcript's own project folder.
        let path = result
            .text
            .lines()
            .nth(1)
            .unwrap_or_default()
            .replace('\\', "/");
        let project = split_name(self.name.split("/subagents/").next().unwrap_or_default()).0;
        let whole = match path.trim().rsplitn(4, '/').collect::<Vec<_>>()[..] {
            [file, "tool-results", session, _] => self
                .files
                .open(&format!("{project}{session}/tool-results/{file}"))
                .ok(),
            _ => None,
        };
        match whole
            .and_then(|file| crate::files::text_of(std::io::Read::take(file, LONGEST_LINE)).ok())
        {
            Some(text) => result.text = text,
            None => result.partial = true,
        }
    }
}

fn join_texts(blocks: Vec<Block>) -> String {
    let texts = blocks
        .into_iter()
        .filter_map(|block| block.text.or(block.tool_name));
    texts
        .reduce(|joined, text| joined + "\n" + &text)
        .unwrap_or_default()
}

/// Tells what was typed from what the client wrote in the user's name.
fn user_text(time: Timestamp, text: String, is_injected: bool) -> Message {
    let inside = |tag: &str| {
        let rest = text
            .split_once(&format!("<{tag}>"))
            .map_or("", |(_, rest)| rest);
        rest.split_once(&format!("</{tag}>"))
            .map_or(rest, |(inside, _)| inside)
    };
    let opens_with = |marks: &[&str]| marks.iter().any(|mark| text.trim_start().starts_with(mark));
    if opens_with(&["<command-name>", "<command-message>"]) {
        Message::labelled(
            Label::Command,
            time,
            format!("{} {}", inside("command-name"), inside("command-args")).trim(),
        )
    } else if opens_with(&["<bash-input>"]) {
        Message::labelled(Label::Shell, time, inside("bash-input"))
    } else if opens_with(&["<bash-stdout>", "<bash-stderr>"]) {
        Message::labelled(
            Label::ShellOutput,
            time,
            format!("{}\n{}", inside("bash-stdout"), inside("bash-stderr")).trim(),
        )
    } else if opens_with(&["[Request interrupted"]) {
        Message::labelled(Label::Interrupted, time, text)
    } else {
        Message::new(
            if is_injected || opens_with(INJECTED) {
                Kind::Context
            } else {
                Kind::Prompt
            },
            time,
            text,
        )
    }
}
