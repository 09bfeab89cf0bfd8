//! Turns the steps of one conversation into messages.

use std::collections::VecDeque;

use serde_json::Value;

use super::step::{self, Step};
use super::{AGENT, HISTORY, conversation_of};
use crate::agents::support::conversation::{Conversation, adopt_subagents};
use crate::agents::support::decisions::up_to;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Label, Message, MessageKey};

/// How the checkpoint of a real compaction opens. Others are written in any conversation, and
/// take nothing out of it.
const COMPACTION: &str = "# Resuming from a compaction";
/// Where commands run that belong to no project.
const SCRATCH: &str = "antigravity-cli";

pub fn session(files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
    let Some(name) = files.transcripts().into_iter().next() else {
        return Ok(());
    };
    let (steps, passed_over) = step::load(files)?;
    let header = header_of(files, &name, &steps);
    let mut reading = Reading {
        conversation: Conversation::new(header.clone()),
        waiting: VecDeque::new(),
        sink,
    };
    reading.conversation.clock = files.modified(&name);
    for step in &steps {
        reading.step(step)?;
    }
    let mut conversation = reading.conversation;
    for (name, passed) in passed_over {
        conversation.note_passed(sink, files, &name, passed);
    }
    conversation.finish(sink)?;
    adopt_subagents(sink, &header, steps.iter().flat_map(subagents))
}

fn header_of(files: &dyn Files, name: &str, steps: &[Step]) -> Header {
    // A loose copy does not say whose it is.
    let id = conversation_of(name).map(String::from).unwrap_or_else(|| {
        let first = steps.first().map(|step| step.key.join(step.content()));
        first.unwrap_or_default().to_string()
    });
    let mut header = Header::new(AGENT, &id);
    if files.side_files().iter().any(|name| name == HISTORY) {
        let entry = lines::whole(files, HISTORY).unwrap_or_default();
        let entry: Value = serde_json::from_str(&entry).unwrap_or_default();
        header.cwd = entry["workspace"].filled();
    }
    if header.cwd.is_none() {
        let calls = steps.iter().flat_map(Step::calls);
        let mut folders = calls.filter_map(|(_, arguments)| arguments["Cwd"].filled());
        header.cwd = folders.find(|folder| !folder.contains(SCRATCH));
    }
    let mut checkpoints = steps.iter().filter(|step| step.kind() == "CHECKPOINT");
    header.title.value = checkpoints
        .find_map(|step| between(step.content(), "# USER Objective:\n", &["\n"]))
        .map(Into::into);
    header
}

/// What follows `start`, up to the first of `ends`, unless that is blank.
fn between<'a>(text: &'a str, start: &str, ends: &[&str]) -> Option<&'a str> {
    Some(up_to(text.split_once(start)?.1, ends).trim()).filter(|found| !found.is_empty())
}

/// The ids of the conversations that a step has started.
fn subagents(step: &Step) -> Vec<&str> {
    if step.kind() != "INVOKE_SUBAGENT" {
        return Vec::new();
    }
    let entries = step.content().split("\"conversationId\":").skip(1);
    entries
        .filter_map(|entry| between(entry, "\"", &["\""]))
        .collect()
}

struct Reading<'a> {
    conversation: Conversation,
    /// The tools and ids of the calls without a result. Results name no call, and come in order.
    waiting: VecDeque<(String, String)>,
    sink: &'a mut dyn Sink,
}

impl Reading<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let time = self.conversation.time(step.fields["created_at"].time());
        let source = step.fields["source"].text();
        let content = step.content();
        let message = match step.kind() {
            "USER_INPUT" => return self.user_input(step),
            "PLANNER_RESPONSE" => return self.response(step),
            "CHECKPOINT" if content.starts_with(COMPACTION) => {
                Message::new(Kind::Summary, time, content)
            }
            kind if (source == "MODEL" || kind == "ERROR_MESSAGE") && !self.waiting.is_empty() => {
                // A command that goes on in the background may leave no result.
                let is_its_tool = |(tool, _): &(String, String)| tool.eq_ignore_ascii_case(kind);
                let index = self.waiting.iter().position(is_its_tool).unwrap_or(0);
                let (_, id) = self.waiting.remove(index).unwrap_or_default();
                step.result(time, &id)
            }
            "ERROR_MESSAGE" => Message::labelled(Label::Error, time, content),
            _ if source == "SYSTEM" => Message::new(Kind::Context, time, content),
            kind => {
                self.conversation.header.skipped.note_unknown(kind);
                return Ok(());
            }
        };
        self.push(step, step.key, message)
    }

    fn user_input(&mut self, step: &Step) -> Result<()> {
        self.waiting.clear();
        let time = self.conversation.clock;
        let content = step.content();
        let request = content.trim_start().strip_prefix("<USER_REQUEST>");
        let request = request.unwrap_or(content);
        let (typed, added) = request
            .rsplit_once("</USER_REQUEST>")
            .unwrap_or((request, ""));
        if let Some(change) = between(added, "`Model Selection` from ", &[". ", ".\n", "\n"])
            && let Some((_, model)) = change.rsplit_once(" to ")
        {
            self.conversation.header.model = Some(model.into());
        }
        self.push(
            step,
            step.key,
            Message::new(Kind::Prompt, time, typed.trim()),
        )?;
        let added = Message::new(Kind::Context, time, added.trim());
        self.push(step, step.key.join("added"), added)
    }

    fn response(&mut self, step: &Step) -> Result<()> {
        self.waiting.clear();
        let time = self.conversation.clock;
        let thinking = Message::new(Kind::Thinking, time, step.fields["thinking"].text());
        self.push(step, step.key.join("thinking"), thinking)?;
        self.push(
            step,
            step.key,
            Message::new(Kind::Reply, time, step.content()),
        )?;
        for (index, (tool, arguments)) in step.calls().enumerate() {
            let key = step.key.join("call").nth(index);
            let id = format!("call_{key}");
            self.push(
                step,
                key,
                Message::call(time, tool, &id, arguments.to_string()),
            )?;
            self.waiting.push_back((tool.into(), id));
        }
        Ok(())
    }

    fn push(&mut self, step: &Step, key: MessageKey, mut message: Message) -> Result<()> {
        message.partial = step.is_partial();
        if matches!(message.kind, Kind::Thinking | Kind::Reply | Kind::ToolCall) {
            message.model.clone_from(&self.conversation.header.model);
        }
        self.conversation.push(self.sink, key, message)
    }
}
