//! The rows of the server's tables. They travel as JSON, so each field is named as its column.

use serde::{Deserialize, Serialize};

use crate::model::{
    ChangeKind, Digest, Header, Kind, Message, MessageForm, MessageKey, ReaderVersion, Session,
    SessionId, Timestamp, Tokens,
};

/// A session as its author sent it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub header: Header,
    pub opening: Option<String>,
    pub compactions: u64,
    pub events: u64,
    pub usage: Tokens,
    pub owner: Option<SessionId>,
}

impl Summary {
    pub fn of(session: &Session) -> Self {
        Self {
            header: session.header.clone(),
            opening: session.opening.clone(),
            compactions: session.compactions,
            events: session.events,
            usage: session.usage,
            owner: session.owner,
        }
    }

    pub fn into_session(self, messages: u64) -> Session {
        let last_active = self.header.last_active;
        Session {
            credible_activity: last_active.filter(|time| !time.is_in_future()),
            header: self.header,
            opening: self.opening,
            messages,
            compactions: self.compactions,
            events: self.events,
            snapshots: 0,
            usage: self.usage.clamped(),
            cost: Default::default(),
            owner: self.owner,
        }
    }
}

/// A session with what the server vouches for: its author, and the ids that follow from that.
#[derive(Deserialize)]
pub(super) struct SessionRecord {
    pub key: String,
    author: String,
    id: SessionId,
    parent: Option<SessionId>,
    owner: Option<SessionId>,
    messages: u64,
    summary: Summary,
}

impl SessionRecord {
    /// Selects one from `session_rows s`.
    pub(super) const COLUMNS: &str = "s.author || ':' || s.id AS key, s.author,
        sessions.team_id(s.author, s.id) AS id,
        sessions.team_id(s.author, s.parent) AS parent, sessions.team_id(s.author, s.owner) AS owner,
        s.messages, s.summary";

    /// It is foreign, whatever its summary says.
    pub fn into_session(self) -> Session {
        let mut session = self.summary.into_session(self.messages);
        session.owner = self.owner;
        let header = &mut session.header;
        header.id = self.id;
        header.author = Some(crate::text::one_line(&self.author));
        header.root = None;
        let link = header.parent.zip(self.parent);
        header.parent = link.map(|(link, id)| crate::model::Link { id, ..link });
        session
    }
}

#[derive(Serialize)]
pub struct MessageRow {
    pub number: u32,
    pub key: MessageKey,
    pub kind: Kind,
    pub time: Timestamp,
    pub tool: Option<String>,
    pub call: Option<u32>,
    pub is_of_git: bool,
    pub text: String,
    #[serde(with = "MessageForm")]
    pub rest: Message,
    pub digest: Digest,
    pub markers: usize,
    pub reader: ReaderVersion,
    pub partial: bool,
}

/// A message as it is read back.
#[derive(Deserialize)]
pub(super) struct MessageRecord {
    pub session: SessionId,
    number: u32,
    text: String,
    #[serde(with = "MessageForm")]
    rest: Message,
}

impl MessageRecord {
    pub fn into_message(self) -> Message {
        Message {
            number: self.number,
            text: self.text,
            ..self.rest
        }
    }
}

#[derive(Serialize)]
pub struct TermRow {
    pub number: u32,
    pub piece: usize,
    pub kind: Kind,
    pub length: u8,
    pub millis: i64,
    pub tool: Option<String>,
    pub prompt: Option<u32>,
    pub terms: String,
}

#[derive(Serialize)]
pub struct ChangeRow {
    pub number: u32,
    pub path: String,
    pub name: String,
    pub change: ChangeKind,
    pub time: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct RequestRow {
    pub key: MessageKey,
    pub time: Timestamp,
    pub model: Option<String>,
    #[serde(flatten)]
    pub tokens: Tokens,
    pub cache_write_long: u64,
    pub reported_cost: Option<u64>,
    pub cost: Option<f64>,
    pub is_total: bool,
}
