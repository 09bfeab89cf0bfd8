//! Applies each line of a rollout to the conversation.
//!
//! `response_item` lines are the conversation. Events mostly repeat it, and are used for token
//! counts, exit codes, changed files and rollbacks. Keys come from content, so they survive Codex's
//! own migrations.

use serde_json::Value;

use super::tool::{self, CallReport};
use super::usage::Billing;
use super::{content, typed};
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::Outcome;
use crate::error::Result;
use crate::model::{Kind, Label, Message, MessageKey};

/// Types of line and of item that hold no conversation.
const BOOKKEEPING: &[&str] = &[
    "session_meta",
    "world_state",
    "inter_agent_communication_metadata",
    "additional_tools",
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
];

pub struct RecordReader {
    pub conversation: Conversation,
    /// The tip before each prompt of the current branch, which a rollback returns to.
    turn_starts: Vec<Option<MessageKey>>,
    billing: Billing,
    /// What events have said about the call whose output comes next.
    report: CallReport,
}

impl RecordReader {
    pub fn new(conversation: Conversation) -> Self {
        Self {
            conversation,
            turn_starts: Vec::new(),
            billing: Billing::default(),
            report: CallReport::default(),
        }
    }

    /// Each segment keeps a running total of its own.
    pub fn start_segment(&mut self) {
        self.billing = Billing::default();
    }

    pub fn read(&mut self, line: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let time = self.conversation.time(line["timestamp"].time());
        let payload = &line["payload"];
        match line["type"].text() {
            // The `compacted` line has the same summary.
            "response_item" if line["metadata"]["compaction_output"] == true => {}
            "response_item" => return self.read_item(payload, sink),
            "event_msg" => self.read_event(payload),
            "turn_context" => {
                self.billing.note_turn(payload);
                self.note_model(payload);
            }
            "token_usage_record" => self.billing.note_record(payload, time),
            "compacted" => self.push(sink, content::summary(payload, time))?,
            // The oldest format has a header and state records without a type, and bare items.
            "" if line["record_type"].is_string() || line["id"].is_string() => {}
            _ => return self.read_item(line, sink),
        }
        Ok(Outcome::Read)
    }

    fn read_item(&mut self, item: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let time = self.conversation.clock;
        let messages = match item["type"].text() {
            "message" => {
                let with_data = sink.evidence().is_some();
                let content = content::message(item, time, with_data);
                if self.conversation.header.cwd.is_none() {
                    self.conversation.header.cwd = content.cwd;
                }
                content.messages
            }
            "agent_message" => {
                let key = self
                    .conversation
                    .mint_key(&content::agent_message(item, time));
                self.push_as(sink, key, content::legible_agent_message(item, time))?;
                Vec::new()
            }
            "reasoning" => vec![content::reasoning(item, time)],
            kind if kind.ends_with("_output") => {
                let report = std::mem::take(&mut self.report);
                vec![tool::result(item, time, report)]
            }
            kind if kind.ends_with("_call") => {
                self.report = CallReport::default();
                vec![tool::call(item, time)]
            }
            kind if BOOKKEEPING.contains(&kind) => Vec::new(),
            kind => return Ok(Outcome::Unknown(kind.into())),
        };
        for message in messages {
            self.push(sink, message)?;
        }
        Ok(Outcome::Read)
    }

    /// A prompt's key comes from all that was sent, whichever part of that proves to be typed.
    fn push(&mut self, sink: &mut dyn Sink, message: Message) -> Result<()> {
        let key = self.conversation.mint_key(&message);
        if message.kind != Kind::Prompt {
            return self.push_as(sink, key, message);
        }
        let separated = typed::separate(message);
        self.push_as(sink, key, separated.main)?;
        self.push_as(sink, key.join("added"), separated.added)
    }

    fn push_as(
        &mut self,
        sink: &mut dyn Sink,
        key: MessageKey,
        mut message: Message,
    ) -> Result<()> {
        if message.kind == Kind::Prompt || message.label() == Some(Label::Command) {
            self.turn_starts.push(self.conversation.tip);
        }
        if matches!(message.kind, Kind::Reply | Kind::Thinking | Kind::ToolCall) {
            message.model.clone_from(&self.conversation.header.model);
        }
        self.conversation.push(sink, key, message)
    }

    fn note_model(&mut self, settings: &Value) {
        if let Some(model) = settings["model"].filled() {
            self.conversation.header.model = Some(model);
        }
    }

    /// Requests are billed at a fixed line, and never at the end of the file. So they stay with the
    /// same message when the file has grown.
    fn bill_requests(&mut self) {
        for mut request in self.billing.take_unbilled() {
            if request.model.is_none() {
                request.model.clone_from(&self.conversation.header.model);
            }
            if let Some(last) = self.conversation.last()
                && last.model.is_none()
            {
                last.model.clone_from(&request.model);
            }
            self.conversation.bill_request(request);
        }
    }

    fn read_event(&mut self, payload: &Value) {
        let event = if payload["type"] == "item_completed" {
            &payload["item"]
        } else {
            payload
        };
        match event["type"].text() {
            "token_count" if event["info"].is_object() => {
                self.billing
                    .note_total(&event["info"], self.conversation.clock);
                self.bill_requests();
            }
            "task_complete" | "turn_aborted" => self.bill_requests(),
            "thread_settings_applied" => self.note_model(&event["thread_settings"]),
            "CommandExecution" | "exec_command_end" => self.report.note_command(event),
            "FileChange" | "patch_apply_end" => self.report.note_patch(event),
            "thread_rolled_back" => self.roll_back(event["num_turns"].count() as usize),
            _ => {}
        }
    }

    /// The turns that are taken back stay, as a side branch.
    fn roll_back(&mut self, turns: usize) {
        let kept = self.turn_starts.len().saturating_sub(turns);
        if let Some(&tip) = self.turn_starts.get(kept) {
            self.conversation.tip = tip;
        }
        self.turn_starts.truncate(kept);
    }
}
