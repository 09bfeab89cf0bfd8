//! Sessions that are recorded here, by a program or a script, and not read from an agent's files.

use std::path::PathBuf;

use super::label::checked_name;
use crate::agents::Calls;
use crate::error::{Error, Result};
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Session, SessionId, Timestamp};
use crate::store::{Store, Writer};
use crate::text::one_line;

/// The same as the longest line of a transcript.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// Describes a session to be recorded. Start from `NewSession::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewSession {
    /// A name to find it by.
    pub name: Option<String>,
    /// The folder that it works in, which decides its project and so its memories.
    pub cwd: Option<PathBuf>,
    /// The model that it talks to.
    pub model: Option<String>,
    pub(crate) user_home: Option<PathBuf>,
}

impl NewSession {
    /// A session in the folder that the process runs in.
    pub(crate) fn here(environment: &Environment) -> Self {
        Self {
            cwd: Some(environment.cwd.clone()),
            user_home: environment.user_home(),
            ..Self::default()
        }
    }

    /// With a name that the user typed, which must pass the rules for names. It may be blank.
    pub(crate) fn with_checked_name(mut self, name: &str) -> Result<Self> {
        self.name = checked_name(name)?;
        Ok(self)
    }
}

/// The header of a session that begins now, with a new id.
pub fn header(new: &NewSession) -> Header {
    let now = Timestamp::now();
    let name = new.name.as_deref().map(one_line);
    let mut header = Header::new(Agent::Sessions, &uuid::Uuid::new_v4().to_string());
    header.span(now);
    header.name.set(name.filter(|name| !name.is_empty()), now);
    header.model.clone_from(&new.model);
    if let Some(cwd) = &new.cwd {
        let project = Project::of(cwd, new.user_home.as_deref());
        header.cwd = Some(cwd.to_string_lossy().into());
        header.project = Some(project.root.to_string_lossy().into());
        header.remote = project.remote;
        header.branch = project.branch;
    }
    header
}

pub fn create(store: &Store, new: &NewSession) -> Result<Session> {
    let header = header(new);
    let id = header.id;
    store.write(|writer| {
        writer.merge(header, [])?;
        writer.session(id)
    })
}

pub fn is_recorded(session: &Session) -> bool {
    session.agent() == Agent::Sessions && !session.is_foreign()
}

/// Adds messages below the head, all or none, and returns their numbers. A message whose key is
/// stored already is not added again, so that a caller may retry.
pub fn append(store: &Store, id: SessionId, messages: Vec<Message>) -> Result<Vec<u32>> {
    store.write(|writer| {
        let mut header = appendable_header(writer, id)?;
        let mut calls = Calls::default();
        let mut keys = Vec::new();
        let mut added = Vec::new();
        for mut message in messages {
            check_appendable(&message)?;
            // A message that was read from the archive carries its place there, which is not its
            // place here.
            if message.key == MessageKey::default() || message.number != 0 {
                message.key = MessageKey::random();
            }
            let is_known =
                keys.contains(&message.key) || writer.message_by_key(id, message.key)?.is_some();
            keys.push(message.key);
            if is_known {
                continue;
            }
            annotate(writer, &header, &mut calls, &mut message)?;
            make_head(&mut header, &mut message);
            added.push(message);
        }
        writer.merge(header, added)?;
        keys.iter().map(|key| number_of(writer, id, *key)).collect()
    })
}

fn appendable_header(writer: &Writer, id: SessionId) -> Result<Header> {
    let session = writer.session(id)?;
    if !is_recorded(&session) {
        return Err(Error::conflict(
            format!("{id} was not recorded here, so nothing can be appended to it"),
            "continue it with `sessions resume`, or start one with `sessions new`",
        ));
    }
    Ok(session.header)
}

fn check_appendable(message: &Message) -> Result<()> {
    if message.text.len() > MAX_TEXT_BYTES || !message.kind.is_in_tree() {
        return Err(Error::invalid(
            "a message must be part of the conversation, and within the limit of 256 MB",
            "",
        ));
    }
    Ok(())
}

/// Joins a result to its call, which an earlier append may have brought.
fn annotate(
    writer: &Writer,
    header: &Header,
    calls: &mut Calls,
    message: &mut Message,
) -> Result<()> {
    let cwd = header.cwd.as_deref();
    if message.kind == Kind::ToolResult
        && let Some(call_id) = &message.call_id
        && !calls.awaits(call_id)
        && let Some(stored) = writer.recent_call(header.id, call_id)?
    {
        for mut call in writer.fill(header.id, &[&stored])? {
            calls.annotate(&mut call, cwd);
        }
    }
    calls.annotate(message, cwd);
    Ok(())
}

/// Hangs the message below the head and moves the head to it, which opens an ended session again.
fn make_head(header: &mut Header, message: &mut Message) {
    message.parent = header.head.value;
    message.inherited = false;
    header.head.set(Some(message.key), Timestamp::now());
    header.ended.set(false, Timestamp::now());
    if message.model.is_some() {
        header.model.clone_from(&message.model);
    }
}

fn number_of(writer: &Writer, id: SessionId, key: MessageKey) -> Result<u32> {
    let stored = writer.message_by_key(id, key)?;
    Ok(stored.map_or(0, |message| message.number))
}

pub fn set_ended(store: &Store, id: SessionId, ended: bool) -> Result<()> {
    store.write(|writer| {
        writer.edit(id, |header| header.ended.set(ended, Timestamp::now()))?;
        Ok(())
    })
}

/// Adds a message that leaves the head where it is: a summary, an event or a snapshot.
pub fn add_aside(writer: &mut Writer, id: SessionId, mut message: Message) -> Result<Message> {
    message.key = MessageKey::random();
    let header = writer.session(id)?.header;
    writer.merge(header, [message.clone()])?;
    message.number = number_of(writer, id, message.key)?;
    Ok(message)
}
