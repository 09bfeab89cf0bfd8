//! A whole session as it is read, with all its text filtered.

use super::block::{Block, Detail};
use super::builder::Builder;
use crate::archive::export::{ExportSource, Images};
use crate::error::Result;
use crate::model::{Message, MessageRange, Part, Session, Timestamp};
use crate::text::{Redactor, one_line};

/// What becomes of attached images.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pictures {
    Described,
    Embedded,
}

pub struct Page {
    pub session: Session,
    /// A range stands on its own: its page has no events, abandoned turns or sub-agents.
    pub range: Option<MessageRange>,
    /// The active branch, or the range.
    pub blocks: Vec<Block>,
    pub events: Vec<LoggedEvent>,
    /// Turns that were rewound.
    pub abandoned: Vec<Vec<Block>>,
    pub subagents: Vec<Page>,
}

pub struct LoggedEvent {
    pub time: Timestamp,
    pub kind: String,
    pub text: String,
}

impl Page {
    pub fn load(
        source: &ExportSource,
        part: &Part,
        detail: Detail,
        pictures: Pictures,
        redactor: &Redactor,
    ) -> Result<Self> {
        let load =
            |part: &Part| Self::load_without_subagents(source, part, detail, pictures, redactor);
        let mut page = load(part)?;
        if detail > Detail::Dialogue && part.range.is_none() {
            for subagent in source.subagents(part.session.id())? {
                page.subagents.push(load(&Part::whole(subagent))?);
            }
        }
        Ok(page)
    }

    fn load_without_subagents(
        source: &ExportSource,
        part: &Part,
        detail: Detail,
        pictures: Pictures,
        redactor: &Redactor,
    ) -> Result<Self> {
        let transcript = source.transcript(part.session.id())?;
        let builder = Builder {
            detail,
            redactor,
            cwd: transcript.session.folder(),
            images: match pictures {
                Pictures::Embedded => source.images(&transcript)?,
                Pictures::Described => Images::default(),
            },
        };
        let (messages, events) = match part.range {
            Some(range) => (range.select(&transcript)?, Vec::new()),
            None => (transcript.branch(), transcript.events()),
        };
        let mut abandoned = Vec::new();
        if detail > Detail::Dialogue && part.range.is_none() {
            abandoned.extend(transcript.abandoned().iter().map(|run| builder.blocks(run)));
            abandoned.retain(|blocks| !blocks.is_empty());
        }
        let logged = |event: &Message| LoggedEvent {
            time: event.time,
            kind: one_line(event.tool_name()),
            text: one_line(&redactor.filter(&event.text)),
        };
        Ok(Self {
            session: redactor.session(&transcript.session),
            range: part.range,
            blocks: builder.blocks(&messages),
            events: events.into_iter().map(logged).collect(),
            abandoned,
            subagents: Vec::new(),
        })
    }

    /// Some of a session's messages, as they are given.
    pub fn excerpt(
        session: &Session,
        messages: &[&Message],
        detail: Detail,
        redactor: &Redactor,
    ) -> Vec<Block> {
        let builder = Builder {
            detail,
            redactor,
            cwd: session.folder(),
            images: Images::default(),
        };
        builder.blocks(messages)
    }

    /// The name and value of each thing that is known about the session.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let session = &self.session;
        let facts = [
            ("agent", Some(session.agent().to_string())),
            ("project", session.header.project.clone()),
            ("branch", session.header.branch.clone()),
            ("model", session.header.model.clone()),
            ("started", Some(session.started().on_screen())),
            ("last active", Some(session.last_active().on_screen())),
            ("range", self.range.map(|range| range.to_string())),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}
