//! Takes a conversation back to just before a prompt, or summarizes one side of it.
//!
//! A session that was recorded here is changed in place. One that belongs to an agent goes on in a
//! fork, since its own file is never changed.

use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{
    Compaction, Kind, Message, MessageKey, Session, SessionId, Timestamp, Transcript,
};
use crate::ops::context::compact;
use crate::ops::context::summarizer::SummaryWriter;

/// A prompt, and the branch that it is on.
pub struct Point<'a> {
    pub branch: Vec<&'a Message>,
    pub index: usize,
}

impl<'a> Point<'a> {
    pub fn at(transcript: &'a Transcript, number: u32) -> Result<Self> {
        let prompt = transcript.numbered(number)?;
        let branch = transcript.branch_through(prompt);
        match branch.iter().position(|message| message.key == prompt.key) {
            Some(index) if prompt.starts_turn() => Ok(Self { branch, index }),
            _ => {
                let id = transcript.session.id().short();
                let fault = if prompt.is_decision() {
                    "was said in the middle of a turn"
                } else {
                    "is not a prompt"
                };
                Err(Error::invalid(
                    format!("message {number} {fault}"),
                    format!("`sessions rewind {id}` lists the prompts"),
                ))
            }
        }
    }

    pub fn prompt(&self) -> &'a Message {
        self.branch[self.index]
    }

    /// The messages before the prompt, without the injected context that came with it.
    pub fn before(&self) -> &[&'a Message] {
        let earlier = &self.branch[..self.index];
        let is_said = |message: &&Message| message.kind != Kind::Context;
        match earlier.iter().rposition(is_said) {
            Some(last) => &earlier[..=last],
            None => earlier,
        }
    }

    pub fn has_conversation_before(&self) -> bool {
        self.before()
            .iter()
            .any(|message| message.kind.is_dialogue())
    }
}

/// Makes `head` the last message of a recorded session. Those after it stay, as another branch.
pub fn move_head(home: &Home, id: SessionId, head: Option<MessageKey>) -> Result<Session> {
    home.store.write(|writer| {
        writer.edit(id, |header| header.head.set(head, Timestamp::now()))?;
        writer.session(id)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The prompt and all after it.
    From,
    /// All before it.
    UpTo,
}

/// A summary of one side of a prompt, which is not stored yet.
pub struct Summary {
    side: Side,
    text: String,
    compaction: Compaction,
}

impl Summary {
    pub fn write(home: &Home, writer: &SummaryWriter, point: &Point, side: Side) -> Result<Self> {
        let mut compaction = Compaction {
            from: None,
            until: None,
            author: Some(writer.author.clone()),
        };
        let covered = match side {
            Side::From => {
                compaction.from = Some(point.prompt().key);
                let mut later = point.branch[point.index..].to_vec();
                later.retain(|message| message.kind != Kind::Summary);
                later
            }
            Side::UpTo if point.has_conversation_before() => {
                compaction.until = Some(point.prompt().key);
                Transcript::compacted(point.before())
            }
            Side::UpTo => {
                let problem = "nothing comes before that prompt";
                return Err(Error::invalid(problem, "choose a later one"));
            }
        };
        let covered: Vec<_> = covered.into_iter().cloned().collect();
        Ok(Self {
            side,
            text: writer.summary(&covered, compact::summary_budget(home))?,
            compaction,
        })
    }

    /// Adds it to a recorded session, which then goes on from the prompt's branch.
    pub fn store(self, home: &Home, id: SessionId, point: &Point) -> Result<Session> {
        let tip = point
            .branch
            .iter()
            .rfind(|message| message.kind != Kind::Summary)
            .map(|message| message.key);
        compact::store_summary(home, id, tip, self.text, self.compaction)?;
        move_head(home, id, tip)
    }

    /// As the last message of a fork.
    pub fn into_message(self) -> Message {
        let text = match self.side {
            Side::From => format!("Summary of the rest of this conversation:\n\n{}", self.text),
            Side::UpTo => self.text,
        };
        Message {
            key: MessageKey::random(),
            compaction: Some(self.compaction),
            ..Message::new(Kind::Summary, Timestamp::now(), text)
        }
    }
}
