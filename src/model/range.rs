//! A stretch of a session: the `A-B` of `SESSION:A-B`.

use std::fmt;

use super::{Message, Session, Transcript};
use crate::error::{Error, Result};

/// From one message to another, both included, along the branch that leads to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MessageRange {
    pub first: u32,
    /// `None` goes on to the end.
    pub last: Option<u32>,
}

impl MessageRange {
    /// Reads `A-B`, `A-`, `-B` or a single number.
    pub fn parse(text: &str) -> Option<Self> {
        let (first, last) = match text.split_once('-').unwrap_or((text, text)) {
            ("", "") => return None,
            ("", last) => (1, Some(last.parse().ok()?)),
            (first, "") => (first.parse().ok()?, None),
            (first, last) => (first.parse().ok()?, Some(last.parse().ok()?)),
        };
        Some(Self { first, last })
    }

    /// Its message, if it names only one.
    pub fn single(self) -> Option<u32> {
        self.last.filter(|last| *last == self.first)
    }

    /// Its messages, oldest first. Numbers are no guide to order, so this goes by the tree. An end
    /// that is not on the branch, such as an event's number, moves inwards to one that is.
    pub fn select(self, transcript: &Transcript) -> Result<Vec<&Message>> {
        let first = transcript.numbered(self.first.max(1))?;
        if self.single().is_some() {
            return Ok(vec![first]);
        }
        let mut branch = match self.last_in(transcript) {
            Some(last) => Transcript::path(&transcript.messages, Some(last.key)),
            None if first.kind.is_in_tree() => transcript.branch_through(first),
            None => transcript.branch(),
        };
        let numbers = self.first..=self.last.unwrap_or(u32::MAX);
        let is_within = |message: &&Message| numbers.contains(&message.number);
        let start = branch.iter().position(|message| message.key == first.key);
        match start.or_else(|| branch.iter().position(is_within)) {
            Some(start) if self.last != Some(0) => Ok(branch.split_off(start)),
            _ => Err(Error::invalid(
                format!(
                    "{}:{self} holds no message",
                    transcript.session.id().short()
                ),
                "give the earlier message first",
            )),
        }
    }

    /// `None` where the range reaches past the session's end.
    fn last_in(self, transcript: &Transcript) -> Option<&Message> {
        let last = transcript.numbered(self.last?).ok()?.number;
        let candidates = transcript.messages.iter();
        candidates
            .filter(|message| message.kind.is_in_tree() && message.number <= last)
            .max_by_key(|message| message.number)
    }
}

impl fmt::Display for MessageRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) if last == self.first => write!(out, "{last}"),
            Some(last) => write!(out, "{}-{last}", self.first),
            None => write!(out, "{}-", self.first),
        }
    }
}

/// A session, or a range of it.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub session: Session,
    pub range: Option<MessageRange>,
}

impl Part {
    pub fn whole(session: Session) -> Self {
        Self {
            session,
            range: None,
        }
    }
}
