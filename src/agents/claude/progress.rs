//! Sub-agents whose lines stand inside their parent's `progress` lines.
//!
//! The client repeats a sub-agent's prompt, calls and results there, under the uuids that they have
//! in the sub-agent's own file, but not its other lines. So they give the same session as that file
//! does, and are partial: where the file is read too, its tree and its token counts hold.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::header;
use super::record::Line;
use super::thread::Thread;
use crate::agents::support::json::Lenient;
use crate::agents::support::recent::Forgotten;
use crate::agents::tools::Call;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey};

/// The tools that start a sub-agent.
const LAUNCHERS: [&str; 2] = ["Task", "Agent"];
/// How many sub-agents a saved state keeps. Each is merged again at every turn.
const MOST_SAVED: usize = if cfg!(test) { 1 } else { 6 };

/// What a `progress` line says of a sub-agent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    agent_id: String,
    #[serde(borrow)]
    message: &'a RawValue,
    /// Before version 2.1.17, all of the sub-agent's lines so far.
    #[serde(default)]
    normalized_messages: Vec<&'a RawValue>,
}

impl<'a> Report<'a> {
    pub fn of(line: &Line<'a>) -> Option<Self> {
        let data = line.data?.get();
        // Most progress is a command's output, which is not worth parsing a second time.
        if !data.contains("\"agentId\"") {
            return None;
        }
        serde_json::from_str(data).ok()
    }
}

#[derive(Serialize, Deserialize)]
struct Subagent {
    thread: Thread,
    seen: HashSet<MessageKey>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Subagents {
    by_id: BTreeMap<String, Subagent>,
    forgotten: Forgotten,
    /// What the parent called each task, by the id of its call.
    descriptions: HashMap<String, String>,
}

impl Subagents {
    /// Sees each of the parent's messages.
    pub fn note_launch(&mut self, message: &Message) {
        if message.kind == Kind::ToolCall
            && LAUNCHERS.contains(&message.tool_name())
            && let Some(call_id) = &message.call_id
            && let Some(description) = Call::of(message).arguments["description"].filled()
        {
            self.descriptions.insert(call_id.clone(), description);
        }
    }

    /// Reads the report in `outer`, which is a line of the session `owner`.
    pub fn read(
        &mut self,
        report: Report,
        outer: &Line,
        owner: &Header,
        transcript: (&dyn Files, &str),
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let subagent = self.by_id.entry(report.agent_id).or_insert_with_key(|id| {
            self.forgotten.note_request(MessageKey::of(id));
            // A sub-agent's file lies with the top-level session, whoever started it.
            let stated = outer.session_id.as_ref();
            let top = stated.filter(|_| owner.supervisor().is_some());
            let mut header = header::subagent(owner.agent, top.unwrap_or(&owner.native_id), id);
            let call_id = outer.parent_tool_use_id.as_ref();
            header.title.value = call_id.and_then(|id| self.descriptions.remove(id));
            header::update(&mut header, outer);
            Subagent {
                thread: Thread::new(header),
                seen: HashSet::default(),
            }
        });
        if subagent.thread.conversation.header.id == owner.id {
            return Ok(());
        }
        subagent.thread.conversation.time(outer.timestamp.time());
        for text in report.normalized_messages.iter().chain([&report.message]) {
            if let Ok(line) = serde_json::from_str(text.get()) {
                subagent.read(line, transcript, sink)?;
            }
        }
        Ok(())
    }

    pub fn reopen(&mut self, sink: &mut dyn Sink) -> Result<()> {
        for subagent in self.by_id.values_mut() {
            subagent.thread.conversation.reopen(sink)?;
        }
        Ok(())
    }

    /// Takes out the sub-agents that a saved state is not to keep, for the caller to finish.
    pub fn split_off_old(&mut self) -> Self {
        let clock = |subagent: &Subagent| subagent.thread.conversation.clock;
        let mut latest: Vec<_> = self
            .by_id
            .iter()
            .map(|(id, each)| (clock(each), id.clone()))
            .collect();
        latest.sort();
        let latest = latest.split_off(latest.len().saturating_sub(MOST_SAVED));
        let is_old = |id: &String, subagent: &mut Subagent| {
            let conversation = &subagent.thread.conversation;
            // What a sub-agent has skipped counts for the source at every reading.
            let is_needed = latest.iter().any(|(_, kept)| kept == id)
                || !conversation.header.skipped.is_empty();
            !is_needed || !conversation.can_be_saved()
        };
        let by_id: BTreeMap<_, _> = self.by_id.extract_if(.., is_old).collect();
        self.forgotten
            .extend(by_id.keys().map(|id| MessageKey::of(id)));
        Self {
            by_id,
            ..Self::default()
        }
    }

    pub fn has_missed(&self) -> bool {
        self.forgotten.has_missed()
    }

    pub fn finish(self, sink: &mut dyn Sink) -> Result<()> {
        for subagent in self.by_id.into_values() {
            let conversation = subagent.thread.conversation;
            if conversation.tip.is_some() {
                conversation.finish(sink)?;
            }
        }
        Ok(())
    }
}

impl Subagent {
    fn read(
        &mut self,
        mut line: Line,
        transcript: (&dyn Files, &str),
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let Some(key) = line.uuid.as_deref().map(MessageKey::of) else {
            return Ok(());
        };
        if line.message.is_none() || !self.seen.insert(key) {
            return Ok(());
        }
        header::update(&mut self.thread.conversation.header, &line);
        let mut messages = self.thread.messages_of(&mut line, key, transcript, sink);
        for message in &mut messages {
            message.partial = true;
        }
        self.thread.push(&line, key, messages, sink)
    }
}
