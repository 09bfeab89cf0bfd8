//! Takes a conversation back to just before a prompt, or summarizes one side of it.

use super::fork::Forker;
use crate::error::{Error, Result};
use crate::model::{Compaction, Kind, Message, MessageKey, Session, Timestamp, Transcript};
use crate::ops::context::summarizer::SummaryWriter;
use crate::ops::context::{compact, record};

/// A prompt, and the branch that it is on.
pub struct Point<'a> {
    pub branch: Vec<&'a Message>,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    #[default]
    Conversation,
    Code,
    Both,
    Summarize,
    #[value(alias = "summarize_up_to")]
    SummarizeUpTo,
}

impl<'a> Point<'a> {
    pub fn at(transcript: &'a Transcript, number: u32) -> Result<Self> {
        let prompt = transcript.numbered(number)?;
        let branch = transcript.branch_through(prompt);
        let index = branch
            .iter()
            .position(|message| message.key == prompt.key)
            .filter(|_| prompt.kind == Kind::Prompt);
        let hint = format!(
            "`sessions rewind {}` lists the prompts",
            transcript.session.id().short()
        );
        Ok(Self {
            index: index
                .ok_or_else(|| Error::invalid(format!("message {number} is not a prompt"), hint))?,
            branch,
        })
    }

    pub fn prompt(&self) -> &'a Message {
        self.branch[self.index]
    }

    /// Without the injected context that came with the prompt.
    fn before(&self) -> &[&'a Message] {
        let end = self.branch[..self.index]
            .iter()
            .rposition(|message| message.kind != Kind::Context);
        &self.branch[..end.map_or(self.index, |last| last + 1)]
    }

    pub fn has_conversation_before(&self) -> bool {
        self.before()
            .iter()
            .any(|message| message.kind.is_dialogue())
    }
}

/// Returns the session to go on with: a fork, or for one that was recorded here, itself with its head moved.
pub fn conversation(forker: &Forker, point: &Point) -> Result<Session> {
    if !record::is_recorded(forker.parent) {
        return forker.fork(point.before());
    }
    forker.home.store.write(|writer| {
        writer.edit(forker.parent.id(), |header| {
            header.head.set(point.prompt().parent, Timestamp::now())
        })?;
        writer.session(forker.parent.id())
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The prompt and all after it.
    From,
    /// All before it.
    UpTo,
}

pub fn summarize(
    forker: &Forker,
    summary_writer: &SummaryWriter,
    point: &Point,
    side: Side,
) -> Result<Session> {
    let (key, author) = (
        Some(point.prompt().key),
        Some(summary_writer.author.clone()),
    );
    let (covered, compaction) = match side {
        Side::From => {
            let later = point.branch[point.index..]
                .iter()
                .filter(|message| message.kind != Kind::Summary);
            (
                later.copied().collect(),
                Compaction {
                    from: key,
                    until: None,
                    author,
                },
            )
        }
        Side::UpTo if point.has_conversation_before() => (
            Transcript::compacted(point.before()),
            Compaction {
                from: None,
                until: key,
                author,
            },
        ),
        Side::UpTo => {
            return Err(Error::invalid(
                "nothing comes before that prompt",
                "choose a later one",
            ));
        }
    };
    let text = summary_writer.summary(
        &covered.into_iter().cloned().collect::<Vec<_>>(),
        compact::summary_budget(forker.home),
    )?;
    let (home, id) = (forker.home, forker.parent.id());
    if record::is_recorded(forker.parent) {
        let tip = point
            .branch
            .iter()
            .rfind(|message| message.kind != Kind::Summary)
            .map(|message| message.key);
        compact::store_summary(home, id, tip, text, compaction)?;
        return home.store.write(|writer| {
            writer.edit(id, |header| header.head.set(tip, Timestamp::now()))?;
            writer.session(id)
        });
    }
    let text = if side == Side::From {
        format!("Summary of the rest of this conversation:\n\n{text}")
    } else {
        text
    };
    let summary = Message {
        key: MessageKey::random(),
        compaction: Some(compaction),
        ..Message::new(Kind::Summary, Timestamp::now(), text)
    };
    forker.fork(
        &point
            .branch
            .iter()
            .copied()
            .chain([&summary])
            .collect::<Vec<_>>(),
    )
}
