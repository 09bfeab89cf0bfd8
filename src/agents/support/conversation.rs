//! Builds a session for a sink, and does what is the same for every agent.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::decisions::Decisions;
use super::lines::Passed;
use super::redacted::Redacted;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey, Relation, Request, Timestamp, Tokens};

/// How many messages may wait for the session's folder to be known, which decides whether it is
/// excluded.
const MOST_WAITING: usize = 64;

/// A saved state holds the last message, and is written again at every turn.
const LONGEST_SAVED_TEXT: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub struct Conversation {
    pub header: Header,
    /// The parent of the next message, and in the end the head.
    pub tip: Option<MessageKey>,
    /// The time for a record that has none.
    pub clock: Timestamp,
    /// Marks the next messages as copies of a parent's.
    pub inheriting: bool,
    calls: Calls,
    decisions: Decisions,
    /// The decision that was split off each result, which whatever follows that result goes below.
    decision_after: HashMap<MessageKey, MessageKey>,
    occurrences: HashMap<MessageKey, usize>,
    /// The last message always waits, because its token counts may come after it.
    #[serde(with = "crate::model::message_form::many")]
    waiting: Vec<Message>,
    is_open: bool,
    #[serde(skip)]
    redacted: Option<Redacted>,
}

impl Conversation {
    pub fn new(header: Header) -> Self {
        let clock = header.started.unwrap_or_default();
        Self {
            decisions: Decisions::of(header.agent),
            decision_after: HashMap::default(),
            header,
            tip: None,
            clock,
            inheriting: false,
            calls: Calls::default(),
            occurrences: HashMap::default(),
            waiting: Vec::new(),
            is_open: false,
            redacted: None,
        }
    }

    /// For a reader whose keys derive from content, which a redaction changes. A message that the
    /// archive holds then keeps its key, so the tip may differ from the key that was pushed.
    pub fn keep_keys_through_redaction(&mut self, held: &[Message]) {
        self.redacted = Redacted::of(held);
    }

    /// A record's time, else that of the record before it.
    pub fn time(&mut self, time: Option<Timestamp>) -> Timestamp {
        self.clock = time.unwrap_or(self.clock);
        self.clock
    }

    /// A key for a message without an id: what it says, and how many times that has been said.
    pub fn mint_key(&mut self, message: &Message) -> MessageKey {
        let signature = message.signature();
        let seen = self.occurrences.entry(signature).or_default();
        *seen += 1;
        signature.nth(*seen - 1)
    }

    /// Adds a message below the tip. Blank ones are dropped, unless their being there is the news.
    /// The person's words in a tool's result follow it as a prompt.
    pub fn push(
        &mut self,
        sink: &mut dyn Sink,
        key: MessageKey,
        mut message: Message,
    ) -> Result<()> {
        let may_be_blank = matches!(
            message.kind,
            Kind::ToolCall | Kind::ToolResult | Kind::Summary
        );
        let is_blank = message.text.trim().is_empty() && !may_be_blank;
        if is_blank || self.decisions.is_repeated_by(&message) {
            self.bill(message.usage);
            return Ok(());
        }
        if message.text.contains('\0') {
            message.text = message.text.replace('\0', "\u{fffd}");
        }
        message.key = key;
        message.inherited |= self.inheriting;
        if message.kind.is_in_tree() {
            message.parent = self.end_of_branch();
            if let Some(redacted) = &mut self.redacted {
                redacted.recognise(&mut message);
            }
            self.tip = Some(message.key);
        }
        let key = message.key;
        self.calls
            .annotate(&mut message, self.header.cwd.as_deref());
        self.header.span(message.time);
        if self.is_open || self.header.cwd.is_some() || self.waiting.len() >= MOST_WAITING {
            self.drain(sink)?;
        }
        let decision = self.decisions.follow(&message).map(|decision| Message {
            key: key.join("decision"),
            parent: Some(key),
            inherited: message.inherited,
            ..decision
        });
        self.waiting.push(message);
        if let Some(decision) = decision {
            self.decision_after.insert(key, decision.key);
            self.waiting.push(decision);
        }
        Ok(())
    }

    /// Readers move the tip among the keys that they gave, and know nothing of decisions.
    fn end_of_branch(&self) -> Option<MessageKey> {
        let tip = self.tip?;
        Some(self.decision_after.get(&tip).copied().unwrap_or(tip))
    }

    /// Adds token counts to the last message.
    pub fn bill(&mut self, usage: Tokens) {
        if let Some(last) = self.last() {
            last.usage = last.usage.plus(usage);
        }
    }

    /// Bills a request with the last message. The request keeps its own id, model and time.
    pub fn bill_request(&mut self, request: Request) {
        if let Some(last) = self.last() {
            last.requests = last.billed_requests();
            last.usage = last.usage.plus(request.tokens);
            last.requests.push(request);
        }
    }

    /// The last message that the reader gave.
    pub fn last(&mut self) -> Option<&mut Message> {
        self.waiting.iter_mut().rfind(|last| !last.is_decision())
    }

    /// Opens the session now, so that it comes before any other that the same file holds.
    pub fn open(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if self.is_open {
            return Ok(());
        }
        self.is_open = true;
        sink.open(&self.header)
    }

    /// False until it is known whether the session is excluded.
    pub fn can_be_saved(&self) -> bool {
        let is_short = |message: &Message| message.text.len() <= LONGEST_SAVED_TEXT;
        self.is_open && self.waiting.iter().all(is_short)
    }

    /// Comes first for a conversation that was saved.
    pub fn reopen(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.header.is_first_hand = true;
        sink.reopen(&self.header, &self.waiting)
    }

    fn drain(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.open(sink)?;
        self.waiting
            .drain(..)
            .try_for_each(|message| sink.message(self.header.id, message))
    }

    pub fn note_passed(
        &mut self,
        sink: &mut dyn Sink,
        files: &dyn Files,
        name: &str,
        passed: Passed,
    ) {
        self.header.skipped.add(&passed.skipped);
        if let Some(reason) = passed.refusal {
            sink.refuse(files.path(name), reason);
        }
    }

    pub fn finish(mut self, sink: &mut dyn Sink) -> Result<()> {
        self.drain(sink)?;
        self.header.head.value = self.end_of_branch();
        sink.close(self.header)
    }
}

/// For an agent whose sub-agents do not name their parent: links them from the parent's side,
/// whether they are read before it or after.
pub fn adopt_subagents<'a>(
    sink: &mut dyn Sink,
    parent: &Header,
    native_ids: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    for native_id in native_ids {
        let mut child = Header::new(parent.agent, native_id);
        child.link(Relation::Subagent, &parent.native_id);
        child.cwd.clone_from(&parent.cwd);
        sink.open(&child)?;
        sink.close(child)?;
    }
    Ok(())
}
