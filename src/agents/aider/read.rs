//! Turns one launch into messages, all of which have the time of its start.

use chrono::Local;

use super::entries::{Launch, Speaker};
use super::{AGENT, edits};
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::error::Result;
use crate::model::{Header, Kind, Label, Message, MessageKey, Request, Timestamp, Tokens};
use crate::text::marker;

const SHELL_COMMANDS: [&str; 3] = ["!", "/run ", "/test "];

pub fn launch(launch: &Launch, id: &str, cwd: Option<String>, sink: &mut dyn Sink) -> Result<()> {
    let in_zone = launch.started.and_local_timezone(Local).earliest();
    let started = in_zone.map_or(launch.started.and_utc(), |time| time.to_utc());
    let mut header = Header::new(AGENT, id);
    header.cwd = cwd;
    header.started = Some(Timestamp::from_millis(started.timestamp_millis()));
    let mut reading = Reading {
        conversation: Conversation::new(header),
        notices: Vec::new(),
        last_reply: String::new(),
    };
    if marker::is_in(launch.text.as_bytes())
        && let Some(held) = sink.held(reading.conversation.header.id)?
    {
        reading
            .conversation
            .keep_keys_through_redaction(&held.messages);
    }
    for entry in launch.without_torn_line().entries() {
        let text = entry.text();
        match entry.speaker {
            _ if text.is_empty() => {}
            Speaker::Person => reading.typed(&text, sink)?,
            Speaker::Model => reading.reply(&text, sink)?,
            Speaker::Aider => reading.notice(text, sink)?,
        }
    }
    reading.flush_notices(sink)?;
    reading.conversation.finish(sink)
}

struct Reading {
    conversation: Conversation,
    /// What Aider has said since the last message. Together they become one.
    notices: Vec<String>,
    last_reply: String,
}

impl Reading {
    fn push(&mut self, message: Message, sink: &mut dyn Sink) -> Result<()> {
        self.flush_notices(sink)?;
        let key = self.conversation.mint_key(&message);
        self.conversation.push(sink, key, message)
    }

    fn flush_notices(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let notices = std::mem::take(&mut self.notices);
        let Some(first) = notices.first() else {
            return Ok(());
        };
        // More may follow in a later reading, so the key comes from the first alone.
        let mut message = Message::new(Kind::Context, self.conversation.clock, first);
        let key = self.conversation.mint_key(&message);
        message.text = notices.join("\n");
        self.conversation.push(sink, key, message)
    }

    /// A command that carries a prompt, such as `/ask`, is followed by that prompt alone.
    fn typed(&mut self, text: &str, sink: &mut dyn Sink) -> Result<()> {
        let time = self.conversation.clock;
        let mut starts = SHELL_COMMANDS.iter();
        let message = match starts.find_map(|start| text.strip_prefix(start)) {
            Some(command) => Message::labelled(Label::Shell, time, command.trim()),
            None if text.starts_with('/') => Message::labelled(Label::Command, time, text),
            None if text == "<blank>" => return Ok(()),
            None => Message::new(Kind::Prompt, time, text),
        };
        self.push(message, sink)
    }

    fn reply(&mut self, text: &str, sink: &mut dyn Sink) -> Result<()> {
        let (thinking, reply) = split_thinking(text).unwrap_or(("", text));
        self.last_reply = reply.into();
        self.flush_notices(sink)?;
        for (kind, text) in [(Kind::Thinking, thinking), (Kind::Reply, reply)] {
            let mut message = Message::new(kind, self.conversation.clock, text.trim());
            message.model.clone_from(&self.conversation.header.model);
            // By its place and not its words, so that the whole of it completes what was cut.
            let place = self.conversation.tip.unwrap_or_default();
            let key = place.join(<&str>::from(kind));
            self.conversation.push(sink, key, message)?;
        }
        Ok(())
    }

    fn notice(&mut self, text: String, sink: &mut dyn Sink) -> Result<()> {
        if let Some(report) = text.strip_prefix("Tokens: ") {
            self.conversation.bill_request(Request {
                time: self.conversation.clock,
                model: self.conversation.header.model.clone(),
                tokens: tokens(report),
                ..Request::default()
            });
        } else if let Some(path) = text.strip_prefix("Applied edit to ") {
            self.edit(path, &text, sink)?;
        } else {
            if let Some(model) = model_in(&text) {
                self.conversation.header.model = Some(model.into());
            }
            self.notices.push(text);
        }
        Ok(())
    }

    fn edit(&mut self, path: &str, confirmation: &str, sink: &mut dyn Sink) -> Result<()> {
        let time = self.conversation.clock;
        let (tool, arguments) = edits::call_for(&self.last_reply, path);
        let mut call = Message::call(time, tool, "", arguments.to_string());
        let MessageKey(number) = self.conversation.mint_key(&call);
        let id = format!("edit_{number:016x}");
        call.call_id = Some(id.clone());
        self.push(call, sink)?;
        self.push(Message::result(time, &id, confirmation, false), sink)
    }
}

/// The reasoning and the answer, in a reply that opens with `<thinking-content-HEX>`.
fn split_thinking(reply: &str) -> Option<(&str, &str)> {
    let (_, rest) = reply.strip_prefix("<thinking-content-")?.split_once('>')?;
    let Some((thinking, rest)) = rest.split_once("</thinking-content-") else {
        return Some((rest, ""));
    };
    Some((thinking, rest.split_once('>')?.1))
}

fn model_in(notice: &str) -> Option<&str> {
    let mut labels = ["Model: ", "Main model: ", "Models: "].iter();
    let rest = labels.find_map(|label| notice.strip_prefix(label))?;
    Some(rest.split_once(" with ")?.0)
}

/// Reads `12k sent, 3.1k cache write, 8.0k cache hit, 80 received.` What was sent includes the cache.
fn tokens(report: &str) -> Tokens {
    let count = |label: &str| {
        let (before, _) = report.split_once(label)?;
        let number = before.rsplit(' ').next()?.replace(',', "");
        match number.strip_suffix('k') {
            Some(thousands) => Some((thousands.parse::<f64>().ok()? * 1000.0).round() as u64),
            None => number.parse().ok(),
        }
    };
    let cache_read = count(" cache hit").unwrap_or(0);
    let cache_write = count(" cache write").unwrap_or(0);
    let sent = count(" sent").unwrap_or(0);
    let input = sent.saturating_sub(cache_read.saturating_add(cache_write));
    let output = count(" received").unwrap_or(0);
    Tokens::new(input, output, cache_read, cache_write)
}
