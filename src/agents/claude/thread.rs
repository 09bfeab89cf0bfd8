//! Adds the messages of one line to a conversation, and bills them.

use serde::{Deserialize, Serialize};

use super::content::{LineContent, decode};
use super::history;
use super::record::Line;
use super::usage::Billing;
use super::user_text::{self, Author};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey};

/// The conversation of a session or of one of its sub-agents.
#[derive(Serialize, Deserialize)]
pub struct Thread {
    pub conversation: Conversation,
    billing: Billing,
}

impl Thread {
    pub fn new(header: Header) -> Self {
        Self {
            conversation: Conversation::new(header),
            billing: Billing::default(),
        }
    }

    pub fn forget_old(&mut self) {
        self.billing.billed.forget_old();
    }

    pub fn has_missed(&self) -> bool {
        self.billing.billed.has_missed()
    }

    /// The messages of a line of the transcript `name`, with their keys.
    pub fn messages_of(
        &mut self,
        line: &mut Line,
        key: MessageKey,
        (files, name): (&dyn Files, &str),
        sink: &mut dyn Sink,
    ) -> Vec<Message> {
        let time = self.conversation.time(line.timestamp.time());
        if line.is_compact_boundary() {
            return Vec::new();
        }
        let mut content = LineContent {
            files,
            name,
            time,
            with_data: sink.evidence().is_some(),
            skipped: &mut self.conversation.header.skipped,
        };
        let mut blocks = content.messages(line);
        blocks.retain(|block| block.kind == Kind::ToolResult || !block.text.trim().is_empty());

        let mut messages = Vec::with_capacity(blocks.len());
        for (index, mut message) in blocks.into_iter().enumerate() {
            // The prompt keeps the line's key, by which the client's backups name it.
            if line.author() == Author::Person
                && let Some(mut notes) = user_text::split_off_notes(&mut message)
            {
                notes.key = key.nth(index).join("notes");
                messages.push(notes);
            }
            message.key = key.nth(index);
            if index == 0 {
                message.model = line.reply().and_then(|reply| reply.model.clone());
            }
            messages.push(message);
        }
        messages
    }

    /// Adds a line's messages below the tip.
    pub fn push(
        &mut self,
        line: &Line,
        key: MessageKey,
        messages: Vec<Message>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        self.conversation.inheriting = !line.forked_from.is_null();
        for message in messages {
            if message.kind == Kind::ToolResult
                && let Some(call_id) = &message.call_id
                && let Some(evidence) = sink.evidence()
            {
                history::note_original(evidence, call_id, &decode(line.tool_use_result));
            }
            self.conversation.push(sink, message.key, message)?;
        }
        let time = self.conversation.clock;
        for request in self.billing.take_unbilled(line, key, time) {
            self.conversation.bill_request(request);
        }
        Ok(())
    }
}
