//! Turns the bubbles of one conversation into messages.

use std::collections::BTreeMap;

use super::keys::{Keys, Positions};
use super::stored::{Bubble, Stored, model_named};
use super::tool::{self, Step};
use crate::agents::support::conversation::{Conversation, adopt_subagents};
use crate::agents::support::database::Tables;
use crate::agents::support::json::Lenient;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Kind, Label, Message, MessageKey, Timestamp, Tokens};

/// The types of bubble.
const USER: u64 = 1;
const ASSISTANT: u64 = 2;

pub fn read(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (tables, passed) = Tables::read(files, name)?;
    let Some(stored) = Stored::of(&tables) else {
        return Ok(());
    };
    let held = sink.held(stored.header.id)?;
    let held = held.map(|held| held.messages).unwrap_or_default();
    let mut reading = Reading {
        conversation: Conversation::new(stored.header.clone()),
        stored: &stored,
        held: &held,
        keys: Keys::new(&held),
        positions: Some(Positions::default()),
        model: stored.header.model.clone(),
        tips: BTreeMap::new(),
        sink,
    };
    reading.active_branch()?;
    reading.abandoned_branches()?;

    let mut conversation = reading.conversation;
    conversation.note_passed(sink, files, name, passed);
    conversation.finish(sink)?;
    let subagents = stored.composer["subagentComposerIds"].items().iter();
    adopt_subagents(sink, &stored.header, subagents.filter_map(|id| id.as_str()))
}

struct Reading<'a> {
    stored: &'a Stored<'a>,
    conversation: Conversation,
    held: &'a [Message],
    keys: Keys<'a>,
    /// `None` off the active branch, which is all that a transcript holds.
    positions: Option<Positions>,
    model: Option<String>,
    /// The last message that was written at each time.
    tips: BTreeMap<Timestamp, Option<MessageKey>>,
    sink: &'a mut dyn Sink,
}

impl Reading<'_> {
    fn active_branch(&mut self) -> Result<()> {
        let mut summaries = self.stored.summaries();
        for bubble in &self.stored.listed {
            self.bubble(bubble)?;
            let summary = summaries
                .remove(&bubble.id)
                .or_else(|| summaries.remove(bubble.fields["serverBubbleId"].text()));
            if let Some(text) = summary {
                self.push(bubble, Message::new(Kind::Summary, self.time(), text))?;
            }
        }
        Ok(())
    }

    /// A bubble does not name its parent, so it follows whatever was last written before it.
    fn abandoned_branches(&mut self) -> Result<()> {
        let head = self.conversation.tip;
        self.positions = None;
        for bubble in &self.stored.abandoned {
            let time = self.conversation.time(bubble.fields["createdAt"].time());
            let before = self.tips.range(..=time).next_back();
            self.conversation.tip = before.and_then(|(_, tip)| *tip);
            self.bubble(bubble)?;
        }
        self.conversation.tip = head.or(self.conversation.tip);
        Ok(())
    }

    fn time(&self) -> Timestamp {
        self.conversation.clock
    }

    fn bubble(&mut self, bubble: &Bubble) -> Result<()> {
        let fields = &bubble.fields;
        self.conversation.time(fields["createdAt"].time());
        if fields["modelInfo"]["modelName"].is_string() {
            self.model = model_named(&fields["modelInfo"]);
        }
        match fields["type"].as_u64() {
            Some(USER) => self.user(bubble)?,
            Some(ASSISTANT) => self.assistant(bubble)?,
            _ => {
                let kind = format!("bubble {}", fields["type"]);
                self.conversation.header.skipped.note_unknown(&kind);
            }
        }
        self.tips.insert(self.time(), self.conversation.tip);
        Ok(())
    }

    fn user(&mut self, bubble: &Bubble) -> Result<()> {
        let fields = &bubble.fields;
        let time = self.time();
        // The editor writes some messages in the user's name, as when a plan is to be built.
        let kind = if fields["isSimulatedMsg"] == true {
            Kind::Context
        } else {
            Kind::Prompt
        };
        self.push(bubble, Message::new(kind, time, fields["text"].text()))?;
        let selected = fields["context"]["selectedImages"].items();
        for index in 0..selected.len().max(fields["images"].items().len()) {
            let path = selected.get(index).and_then(|image| image["path"].as_str());
            let image = Message::new(Kind::Attachment, time, path.unwrap_or("image"));
            let key = own_key(bubble, &image).nth(index);
            self.conversation.push(self.sink, key, image)?;
        }
        Ok(())
    }

    fn assistant(&mut self, bubble: &Bubble) -> Result<()> {
        let fields = &bubble.fields;
        let time = self.time();
        let thinking = fields["thinking"]["text"].text();
        self.push(bubble, Message::new(Kind::Thinking, time, thinking))?;
        self.push(
            bubble,
            Message::new(Kind::Reply, time, fields["text"].text()),
        )?;
        let stored = self.stored;
        if let Some(step) = Step::of(fields, |key| stored.values.get(key).copied()) {
            self.step(bubble, &step)?;
        }
        let error = fields["errorDetails"]["message"].text();
        self.push(bubble, Message::labelled(Label::Error, time, error))?;

        let count = &fields["tokenCount"];
        let input = count["inputTokens"].count();
        let tokens = Tokens::new(input, count["outputTokens"].count(), 0, 0);
        self.conversation.bill(tokens);
        Ok(())
    }

    fn step(&mut self, bubble: &Bubble, step: &Step) -> Result<()> {
        let call = step.call(self.time(), &bubble.id);
        let mut result = step.result(&call);
        if let Some(result) = result.as_mut().filter(|result| !result.failed) {
            let is_creation = self.stored.is_creation(bubble);
            let cwd = self.stored.header.cwd.as_deref();
            result.changes = Vec::from_iter(tool::change_of(&call, is_creation, cwd));
            if let Some(evidence) = self.sink.evidence()
                && let Some(before) = step.before
                && let Some(id) = call.call_id.clone()
            {
                let content = (!is_creation).then(|| before.into());
                evidence.before_call.insert(id, content);
            }
        }
        self.push(bubble, call)?;
        match (result, self.conversation.tip) {
            (Some(result), Some(call)) => {
                self.conversation
                    .push(self.sink, call.join("result"), result)
            }
            _ => Ok(()),
        }
    }

    fn push(&mut self, bubble: &Bubble, mut message: Message) -> Result<()> {
        if message.text.trim().is_empty() {
            return Ok(());
        }
        if matches!(message.kind, Kind::Thinking | Kind::Reply | Kind::ToolCall) {
            message.model.clone_from(&self.model);
        }
        // The archive holds it so, and the two are compared.
        message.text = message.text.replace('\0', "\u{fffd}");
        let mut key = own_key(bubble, &message);
        if matches!(message.kind, Kind::Prompt | Kind::Reply | Kind::ToolCall) {
            let positions = self.positions.as_mut();
            let position = positions.and_then(|positions| positions.advance(&message));
            // A bubble without a time could not be found again. It is older than any transcript.
            let has_time = bubble.fields["createdAt"].time().is_some();
            key = self.keys.of(&message, key, position.filter(|_| has_time));
        }
        if self.conversation.tip.is_none() {
            self.keep_roots_apart(key)?;
        }
        self.conversation.push(self.sink, key, message)
    }

    /// The archive takes a source that begins with something new for one that has lost its
    /// beginning. Here it means that the first prompt was edited, so the old one is given before it.
    fn keep_roots_apart(&mut self, key: MessageKey) -> Result<()> {
        let is_root = |held: &&Message| held.kind.is_in_tree() && held.parent.is_none();
        if self.held.iter().all(|held| held.key != key)
            && let Some(root) = self.held.iter().find(is_root)
        {
            self.conversation.open(self.sink)?;
            self.sink.message(self.stored.header.id, root.clone())?;
        }
        Ok(())
    }
}

fn own_key(bubble: &Bubble, message: &Message) -> MessageKey {
    MessageKey::of(&bubble.id).join(<&str>::from(message.kind))
}
