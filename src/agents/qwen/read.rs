//! Turns the lines of a transcript into a tree of messages.

use foldhash::HashMap;
use serde_json::Value;

use super::user_text::UserText;
use super::{content, header, usage};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::parents::Parents;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Kind, Label, Message, MessageKey, Timestamp};

/// The subtypes of `system` line that give no message.
const BOOKKEEPING: &[&str] = &[
    "agent_bootstrap",
    "agent_launch_prompt",
    "agent_retry",
    "agent_session_ready",
    "at_command",
    "attribution_snapshot",
    "background_task_completed",
    "branch_checkpoint",
    "custom_title",
    "file_history_snapshot",
    "goal_state",
    "goal_turn_end",
    "omni_recall",
    "parent_session",
    "rewind",
    "session_artifact_event",
    "session_artifact_snapshot",
    "session_model",
    "session_source",
    "session_sources_snapshot",
    "turn_result",
    "ui_telemetry",
    "user_text_elements",
];
/// The built-in command that sends a request of its own.
const INIT: &str = "/init";

pub fn transcript(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = None;
    let passed = lines::each_record(files, name, |text| {
        let Ok(line) = serde_json::from_str(text) else {
            return Ok(Outcome::Invalid);
        };
        reader
            .get_or_insert_with(|| Reader::new(files, name, &line))
            .read_line(&line, sink)
    })?;
    let mut reader = reader.unwrap_or_else(|| Reader::new(files, name, &Value::Null));
    reader.conversation.note_passed(sink, files, name, passed);
    reader.conversation.finish(sink)
}

struct Reader {
    conversation: Conversation,
    parents: Parents,
    /// How many lines have had each uuid. The client joins those into one message.
    fragments: HashMap<MessageKey, usize>,
    /// True from a command until the text that it stands for is sent.
    awaits_expansion: bool,
    last_summary: Option<String>,
}

impl Reader {
    fn new(files: &dyn Files, name: &str, first_line: &Value) -> Self {
        let mut conversation = Conversation::new(header::of_transcript(files, name, first_line));
        conversation.clock = files.modified(name);
        Self {
            conversation,
            parents: Parents::default(),
            fragments: HashMap::default(),
            awaits_expansion: false,
            last_summary: None,
        }
    }

    fn read_line(&mut self, line: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        header::update(&mut self.conversation.header, line);
        let time = self.conversation.time(line["timestamp"].time());
        let uuid = MessageKey::of(line["uuid"].text());
        let seen = self.fragments.entry(uuid).or_default();
        let is_fragment = *seen > 0;
        let line_key = uuid.nth(*seen);
        *seen += 1;

        let parent = line.get(if is_fragment { "uuid" } else { "parentUuid" });
        let tip_before = self.conversation.tip;
        self.conversation.tip = self.parents.tip_below(parent, tip_before);
        let (parts, outcome) = match self.parts_of(line, time, sink) {
            Some(parts) => (parts, Outcome::Read),
            None => (Vec::new(), Outcome::Unknown(type_of(line))),
        };
        // Bookkeeping may hang on an earlier line without leaving the branch.
        let moves_head = !parts.is_empty() || line["subtype"] == "rewind";
        for (index, part) in parts.into_iter().enumerate() {
            let key = line_key.join(index.to_string());
            self.conversation.push(sink, key, part)?;
        }
        if let Some(request) = usage::request(line, time, &self.conversation.header) {
            self.conversation.bill_request(request);
        }
        self.parents.note(&line["uuid"], self.conversation.tip);
        if !moves_head {
            self.conversation.tip = tip_before;
        }
        Ok(outcome)
    }

    /// `None` for a type of line that we do not know. A part's key comes from its index, so blank
    /// parts hold their places.
    fn parts_of(
        &mut self,
        line: &Value,
        time: Timestamp,
        sink: &mut dyn Sink,
    ) -> Option<Vec<Message>> {
        let payload = &line["systemPayload"];
        let mut parts = match (line["type"].text(), line["subtype"].text()) {
            ("user", _) => {
                let is_expansion = std::mem::take(&mut self.awaits_expansion);
                let UserText { typed, injected } = UserText::of(line, is_expansion);
                vec![
                    Message::new(Kind::Prompt, time, typed),
                    Message::new(Kind::Context, time, injected),
                ]
            }
            ("assistant", _) => {
                self.awaits_expansion = false;
                content::answer(line, time, self.conversation.header.model.as_deref())
            }
            ("tool_result", _) => content::results(line, time, sink),
            ("system", "slash_command") => Vec::from_iter(self.command(payload, time)),
            ("system", "chat_compression") => Vec::from_iter(self.summary(payload, time)),
            ("system", known) if BOOKKEEPING.contains(&known) => Vec::new(),
            _ => return None,
        };
        parts.extend(content::attachments(line, time, sink.evidence().is_some()));
        Some(parts)
    }

    /// A skill or a custom command is a prompt, and a built-in one is not.
    fn command(&mut self, payload: &Value, time: Timestamp) -> Option<Message> {
        if payload["phase"] != "invocation" {
            return None;
        }
        let typed = payload["rawCommand"].text();
        self.awaits_expansion = payload["sentToModel"] == true;
        Some(if self.awaits_expansion && typed != INIT {
            Message::new(Kind::Prompt, time, typed)
        } else {
            Message::labelled(Label::Command, time, typed)
        })
    }

    /// A compression that only drops old tool output repeats the summary before it, if any.
    fn summary(&mut self, payload: &Value, time: Timestamp) -> Option<Message> {
        let text = content::summary_in(payload["compressedHistory"].items())?;
        if self.last_summary.as_ref() == Some(&text) {
            return None;
        }
        self.last_summary = Some(text.clone());
        Some(Message::new(Kind::Summary, time, text))
    }
}

fn type_of(line: &Value) -> String {
    match line["subtype"].as_str() {
        Some(subtype) => format!("{}/{subtype}", line["type"].text()),
        None => line["type"].text().into(),
    }
}
