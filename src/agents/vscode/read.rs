//! Turns a chat into a tree of messages.
//!
//! A message's key is its turn's id with its place in the turn, such as the second reply. The two
//! records of an answer share no ids, and a turn may be seen first by one and then by the other.

use foldhash::HashMap;
use serde_json::Value;

use super::log::{Chat, Log, Turn};
use super::step::{Step, ToolUse};
use super::{AGENT, parts, request, rounds, workspace};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome, Passed};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Compaction, Header, Kind, Label, Message, MessageKey, Request, Tokens};

pub fn chat(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let mut log = Log::new();
    let passed = replay(files, name, &mut log)?;
    let chat = log.finish();

    let mut conversation = Conversation::new(header(files, name, &chat));
    conversation.clock = conversation.header.started.unwrap_or(files.modified(name));
    conversation.note_passed(sink, files, name, passed);
    let mut reader = Reader {
        conversation,
        sink,
        turn: MessageKey::default(),
        counts: HashMap::default(),
        parents: HashMap::default(),
        round_ends: HashMap::default(),
    };
    let mut turn_ends = HashMap::default();
    for turn in &chat.turns {
        reader.conversation.tip = turn_ends.get(&turn.parent.as_ref()).copied().flatten();
        reader.read_turn(turn)?;
        turn_ends.insert(Some(&turn.id), reader.conversation.tip);
    }
    reader.conversation.tip = turn_ends.get(&chat.last_turn.as_ref()).copied().flatten();
    reader.conversation.finish(reader.sink)
}

fn replay(files: &dyn Files, name: &str, log: &mut Log) -> Result<Passed> {
    if name.ends_with(".jsonl") {
        return lines::each_record(files, name, |line| {
            Ok(serde_json::from_str(line).map_or(Outcome::Invalid, |change| log.apply(change)))
        });
    }
    let state = serde_json::from_str(&lines::whole(files, name)?).unwrap_or_default();
    let mut passed = Passed::default();
    if let Outcome::Invalid = log.replace(state) {
        passed.skipped.invalid += 1;
    }
    Ok(passed)
}

fn header(files: &dyn Files, name: &str, chat: &Chat) -> Header {
    let facts = &chat.facts;
    let (folder, file) = split_name(name);
    let stem = file.split('.').next().unwrap_or(file);
    // The editor names its files by id. An export has any name, and only its turns have ids.
    let fallback = match chat.turns.first() {
        Some(first) if folder.is_empty() => &first.id,
        _ => stem,
    };
    let mut header = Header::new(AGENT, facts["sessionId"].as_str().unwrap_or(fallback));
    let title = facts["customTitle"].filled();
    header.title.value = title.or_else(|| facts["computedTitle"].filled());
    header.started = facts["creationDate"].time();
    header.cwd = workspace::folder(files, name, &chat.turns);
    header.branch = facts["repoData"]["localBranch"].filled();
    header
}

struct Reader<'a> {
    conversation: Conversation,
    sink: &'a mut dyn Sink,
    turn: MessageKey,
    /// How many messages the turn has had in each role.
    counts: HashMap<&'static str, usize>,
    parents: HashMap<MessageKey, Option<MessageKey>>,
    /// The last message of each round, by the round's id.
    round_ends: HashMap<String, Option<MessageKey>>,
}

impl Reader<'_> {
    /// Roles become part of keys, so their names are stored format.
    fn next_key(&self, role: &'static str) -> MessageKey {
        let count = self.counts.get(role).copied().unwrap_or(0);
        self.turn.join(role).nth(count)
    }

    fn push(&mut self, role: &'static str, message: Message) -> Result<()> {
        let key = self.next_key(role);
        let parent = self.conversation.tip;
        self.conversation.push(self.sink, key, message)?;
        let was_kept = self.conversation.tip == Some(key);
        if was_kept {
            *self.counts.entry(role).or_default() += 1;
            self.parents.insert(key, parent);
        }
        Ok(())
    }

    fn read_turn(&mut self, turn: &Turn) -> Result<()> {
        let request = &turn.request;
        self.turn = MessageKey::of(&turn.id);
        self.counts.clear();
        let time = self.conversation.time(request["timestamp"].time());
        let model = request::model(request);
        let before_turn = self.conversation.tip;

        self.push("said", request::said(request, time))?;
        for image in request::images(request, time, self.sink.evidence().is_some()) {
            self.push("image", image)?;
        }
        let mut steps = rounds::steps(request);
        if steps.is_empty() {
            let skipped = &mut self.conversation.header.skipped;
            steps = parts::steps(request["response"].items(), skipped);
        }
        if !request::is_finished(request) {
            return self.push_preview(&steps);
        }
        self.push("context", request::injected(request, time))?;
        for step in steps {
            self.push_step(step, model.as_deref())?;
        }
        let error = request["result"]["errorDetails"]["message"].text();
        self.push("error", Message::labelled(Label::Error, time, error))?;

        let tokens = request::tokens(request);
        if tokens != Tokens::default() {
            self.conversation.bill_request(Request {
                id: Some(self.turn),
                time,
                model: model.clone(),
                tokens,
                ..Request::default()
            });
        }
        if model.is_some() {
            self.conversation.header.model = model;
        }
        let mut summaries = request::summaries(request).iter();
        summaries.try_for_each(|summary| self.push_summary(summary, before_turn))
    }

    /// The words of an answer that is being written. Its first reply will take their place, and
    /// only then are its calls known.
    fn push_preview(&mut self, steps: &[Step]) -> Result<()> {
        let replies = steps.iter().filter_map(|step| match step {
            Step::Reply(text) => Some(text.trim()),
            _ => None,
        });
        let text = Vec::from_iter(replies).join("\n\n");
        let mut preview = Message::new(Kind::Reply, self.conversation.clock, text);
        preview.partial = true;
        self.push("reply", preview)
    }

    fn push_step(&mut self, step: Step, model: Option<&str>) -> Result<()> {
        let time = self.conversation.clock;
        let written = |kind, text: &str| Message {
            model: model.map(Into::into),
            ..Message::new(kind, time, text.trim())
        };
        match step {
            Step::Thinking(text) => self.push("thinking", written(Kind::Thinking, &text)),
            Step::Reply(text) => self.push("reply", written(Kind::Reply, &text)),
            Step::Tool(tool) => self.push_tool(tool),
            Step::EndOfRound(id) => {
                self.round_ends.insert(id, self.conversation.tip);
                Ok(())
            }
        }
    }

    fn push_tool(&mut self, tool: ToolUse) -> Result<()> {
        let time = self.conversation.clock;
        let id = format!("call_{}", self.next_key("call"));
        self.push("call", Message::call(time, &tool.name, &id, tool.arguments))?;
        match tool.output {
            Some(output) => self.push("result", Message::result(time, &id, output, tool.failed)),
            None => Ok(()),
        }
    }

    /// It covers the branch up to the end of the round that it names, or else the earlier turns.
    fn push_summary(&mut self, summary: &Value, before_turn: Option<MessageKey>) -> Result<()> {
        let round_end = self.round_ends.get(summary["toolCallRoundId"].text());
        let last_covered = round_end.copied().unwrap_or(before_turn);
        let parent_of = |key: &MessageKey| self.parents.get(key).copied().flatten();
        let first_kept = std::iter::successors(self.conversation.tip, parent_of)
            .take_while(|key| Some(*key) != last_covered)
            .last();
        let time = self.conversation.clock;
        let mut message = Message::new(Kind::Summary, time, summary["text"].text());
        message.compaction = Some(Compaction {
            until: first_kept,
            ..Compaction::default()
        });
        self.push("summary", message)
    }
}
