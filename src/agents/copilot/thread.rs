//! Turns the events of one agent, be it the main one or a sub-agent, into messages.

use serde_json::Value;

use super::content::{self, Assets};
use super::usage;
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::Outcome;
use crate::error::Result;
use crate::model::{Compaction, Header, Kind, Label, Message, MessageKey, Request, Timestamp};

/// The starts of the types of events that say nothing of the conversation, or repeat it.
const BOOKKEEPING: &[&str] = &[
    "assistant.turn_",
    "external_tool.",
    "hook.",
    "model.",
    "permission.",
    "session.auto_mode_resolved",
    "session.autopilot_objective_changed",
    "session.canvas.",
    "session.context_",
    "session.handoff",
    "session.info",
    "session.mode_changed",
    "session.model_change",
    "session.permissions_changed",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.resume",
    "session.schedule_",
    "session.session_limits_changed",
    "session.start",
    "session.task_complete",
    "session.truncation",
    "session.usage_",
    "session.warning",
    "session.workspace_file_changed",
    "subagent.",
    "tool.execution_start",
    "tool_search.",
];

pub struct Event<'a> {
    pub kind: &'a str,
    pub data: &'a Value,
    pub key: MessageKey,
    pub time: Timestamp,
}

pub struct Thread {
    pub conversation: Conversation,
    /// A request is logged before its reply, and waits here for that.
    pub unbilled: Vec<Request>,
    /// The client logs these two again, so only a change is a message.
    system_prompt: String,
    thinking: String,
    /// The first message since a compaction began. The agent works on meanwhile, and the summary
    /// does not cover that.
    after_compaction_start: Option<MessageKey>,
    is_compacting: bool,
}

impl Thread {
    pub fn new(header: Header) -> Self {
        Self {
            conversation: Conversation::new(header),
            unbilled: Vec::new(),
            system_prompt: String::new(),
            thinking: String::new(),
            after_compaction_start: None,
            is_compacting: false,
        }
    }

    pub fn read(&mut self, event: &Event, assets: &Assets, sink: &mut dyn Sink) -> Result<Outcome> {
        let Event {
            kind,
            data,
            key,
            time,
        } = *event;
        let context = |text: &Value| Message::new(Kind::Context, time, text.text());
        match kind {
            "user.message" => {
                let is_subagent = self.conversation.header.supervisor().is_some();
                self.push(sink, key, content::said(data, time, is_subagent))?;
                self.push(sink, key.join("context"), content::injected(data, time))?;
                self.attach(event, &data["attachments"], assets, sink)?;
            }
            "assistant.message" => self.read_reply(event, sink)?,
            "assistant.reasoning" => self.think(event, data["content"].text(), sink)?,
            "tool.execution_complete" => {
                self.push(sink, key, content::result(data, time))?;
                self.attach(event, &data["result"]["binaryResultsForLlm"], assets, sink)?;
            }
            "tool.user_requested" => {
                let command = data["arguments"]["command"].text();
                self.push(sink, key, Message::labelled(Label::Shell, time, command))?;
            }
            "system.message" => {
                if data["content"].text() != self.system_prompt {
                    self.system_prompt = data["content"].text().into();
                    self.push(sink, key, context(&data["content"]))?;
                }
            }
            "system.notification" | "skill.invoked" => {
                self.push(sink, key, context(&data["content"]))?;
            }
            // What other hooks add is logged with the prompt or the result that it was added to.
            "hook.end" if data["hookType"] == "sessionStart" => {
                self.push(sink, key, context(&data["output"]["additionalContext"]))?;
            }
            "abort" => {
                let notice = Message::labelled(Label::Interrupted, time, data["reason"].text());
                self.push(sink, key, notice)?;
            }
            "session.error" => {
                let notice = Message::labelled(Label::Error, time, data["message"].text());
                self.push(sink, key, notice)?;
            }
            "session.compaction_start" => {
                self.is_compacting = true;
                self.after_compaction_start = None;
            }
            "session.compaction_complete" => self.read_summary(event, sink)?,
            "session.shutdown" => self.bill(),
            _ if BOOKKEEPING.iter().any(|start| kind.starts_with(start)) => {}
            _ => return Ok(Outcome::Unknown(kind.into())),
        }
        Ok(Outcome::Read)
    }

    fn push(&mut self, sink: &mut dyn Sink, key: MessageKey, message: Message) -> Result<()> {
        self.conversation.push(sink, key, message)?;
        let was_kept = self.conversation.tip == Some(key);
        if was_kept && self.is_compacting {
            self.after_compaction_start.get_or_insert(key);
        }
        Ok(())
    }

    fn attach(
        &mut self,
        event: &Event,
        list: &Value,
        assets: &Assets,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        for (index, entry) in list.items().iter().enumerate() {
            let message = assets.attachment(entry, event.time, sink.evidence().is_some());
            self.push(sink, event.key.join("attachment").nth(index), message)?;
        }
        Ok(())
    }

    fn think(&mut self, event: &Event, text: &str, sink: &mut dyn Sink) -> Result<()> {
        let is_repeated =
            self.conversation.last().is_some_and(|last| {
                matches!(last.kind, Kind::Thinking | Kind::Reply | Kind::ToolCall)
            }) && text == self.thinking;
        if is_repeated {
            return Ok(());
        }
        self.thinking = text.into();
        let message = Message::new(Kind::Thinking, event.time, text);
        self.push(sink, event.key.join("thinking"), message)
    }

    fn read_reply(&mut self, event: &Event, sink: &mut dyn Sink) -> Result<()> {
        let data = event.data;
        self.think(event, data["reasoningText"].text(), sink)?;
        let model = data["model"].filled();
        let reply = Message::new(Kind::Reply, event.time, data["content"].text());
        let calls = data["toolRequests"].items().iter();
        let calls = calls.map(|request| content::call(request, event.time));
        for (index, mut message) in std::iter::once(reply).chain(calls).enumerate() {
            message.model.clone_from(&model);
            self.push(sink, event.key.nth(index), message)?;
        }
        if model.is_some() {
            self.conversation.header.model = model;
        }
        self.bill();
        Ok(())
    }

    fn read_summary(&mut self, event: &Event, sink: &mut dyn Sink) -> Result<()> {
        let data = event.data;
        self.is_compacting = false;
        let until = self.after_compaction_start.take();
        if data["success"] != false {
            let mut summary =
                Message::new(Kind::Summary, event.time, data["summaryContent"].text());
            summary.compaction = Some(Compaction {
                until,
                ..Compaction::default()
            });
            self.push(sink, event.key, summary)?;
        }
        let counts = &data["compactionTokensUsed"];
        if let Some(mut request) = usage::request(counts, event.key, event.time) {
            let usual_model = &self.conversation.header.model;
            request.model = request.model.or_else(|| usual_model.clone());
            self.conversation.bill_request(request);
        }
        Ok(())
    }

    fn bill(&mut self) {
        for request in self.unbilled.drain(..) {
            self.conversation.bill_request(request);
        }
    }
}
