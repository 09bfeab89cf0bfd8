//! Builds a session for a sink, and does what is the same for every agent.

use foldhash::HashMap;

use super::calls::Calls;
use super::lines::Passed;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey, Request, Timestamp, Tokens};

/// How many messages may wait for the session's folder to be known, which decides whether it is
/// excluded.
const MOST_WAITING: usize = 64;

pub struct Conversation {
    pub header: Header,
    /// The parent of the next message, and in the end the head.
    pub tip: Option<MessageKey>,
    /// The time for a record that has none.
    pub clock: Timestamp,
    /// Marks the next messages as copies of a parent's.
    pub inheriting: bool,
    calls: Calls,
    occurrences: HashMap<MessageKey, usize>,
    /// The last message always waits, because its token counts may come after it.
    waiting: Vec<Message>,
    is_open: bool,
}

impl Conversation {
    pub fn new(header: Header) -> Self {
        let clock = header.started.unwrap_or_default();
        Self {
            header,
            tip: None,
            clock,
            inheriting: false,
            calls: Calls::default(),
            occurrences: HashMap::default(),
            waiting: Vec::new(),
            is_open: false,
        }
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
        if message.text.trim().is_empty() && !may_be_blank {
            self.bill(message.usage);
            return Ok(());
        }
        if message.text.contains('\0') {
            message.text = message.text.replace('\0', "\u{fffd}");
        }
        message.key = key;
        message.inherited |= self.inheriting;
        if message.kind.is_in_tree() {
            message.parent = self.tip.replace(key);
        }
        self.calls
            .annotate(&mut message, self.header.cwd.as_deref());
        self.header.span(message.time);
        if self.is_open || self.header.cwd.is_some() || self.waiting.len() >= MOST_WAITING {
            self.drain(sink)?;
        }
        self.waiting.push(message);
        Ok(())
    }

    /// Adds token counts to the last message.
    pub fn bill(&mut self, usage: Tokens) {
        if let Some(last) = self.waiting.last_mut() {
            last.usage = last.usage.plus(usage);
        }
    }

    /// Bills a request with the last message. The request keeps its own id, model and time.
    pub fn bill_request(&mut self, request: Request) {
        if let Some(last) = self.waiting.last_mut() {
            last.requests = last.billed_requests();
            last.usage = last.usage.plus(request.tokens);
            last.requests.push(request);
        }
    }

    pub fn last(&mut self) -> Option<&mut Message> {
        self.waiting.last_mut()
    }

    /// Opens the session now, so that it comes before any other that the same file holds.
    pub fn open(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if self.is_open {
            return Ok(());
        }
        self.is_open = true;
        sink.open(&self.header)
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
        self.header.head.value = self.tip;
        sink.close(self.header)
    }
}
