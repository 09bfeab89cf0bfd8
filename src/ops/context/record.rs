//! Sessions that are recorded here.

use std::path::PathBuf;

use crate::agents::Calls;
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Session, SessionId, Timestamp};
use crate::store::{Store, Writer};

/// The longest text, the same as the longest line of a transcript.
const LONGEST_TEXT: usize = 256 << 20;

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
    pub(crate) fn here(environment: &crate::home::Environment) -> Self {
        Self {
            cwd: Some(environment.cwd.clone()),
            user_home: environment.user_home(),
            ..Self::default()
        }
    }
}

pub fn header(new: &NewSession) -> Header {
    let (mut header, now) = (
        Header::new(Agent::Sessions, &uuid::Uuid::new_v4().to_string()),
        Timestamp::now(),
    );
    header.span(now);
    header.name.set(
        new.name
            .as_deref()
            .map(crate::text::one_line)
            .filter(|name| !name.is_empty()),
        now,
    );
    header.model.clone_from(&new.model);
    if let Some(cwd) = &new.cwd {
        let project = Project::of(cwd, new.user_home.as_deref());
        (header.cwd, header.project) = (
            Some(cwd.to_string_lossy().into()),
            Some(project.root.to_string_lossy().into()),
        );
        (header.remote, header.branch) = (project.remote, project.branch);
    }
    header
}

pub fn create(store: &Store, new: &NewSession) -> Result<Session> {
    let header = header(new);
    store.write(|writer| {
        writer.merge(header.clone(), [])?;
        writer.session(header.id)
    })
}

pub fn is_recorded(session: &Session) -> bool {
    session.agent() == Agent::Sessions && !session.is_foreign()
}

/// Adds messages below the head, all or none, and returns their numbers. One whose key is held is not added again.
pub fn append(store: &Store, id: SessionId, messages: Vec<Message>) -> Result<Vec<u32>> {
    store.write(|writer| {
        let session = writer.session(id)?;
        if !is_recorded(&session) {
            let problem = format!("{id} was not recorded here, so nothing can be appended to it");
            return Err(Error::conflict(
                problem,
                "continue it with `sessions resume`, or start one with `sessions new`",
            ));
        }
        let (mut header, mut calls, mut keys, mut new) = (
            session.header,
            Calls::default(),
            Vec::new(),
            Vec::<Message>::new(),
        );
        for mut message in messages {
            if message.text.len() > LONGEST_TEXT || !message.kind.is_in_tree() {
                return Err(Error::invalid(
                    "a message must be part of the conversation, and within the limit of 256 MB",
                    "",
                ));
            }
            // A message that was read from the archive carries its place there, which is not its place here.
            if message.key == MessageKey::default() || message.number != 0 {
                message.key = MessageKey::random();
            }
            keys.push(message.key);
            if writer.message_by_key(id, message.key)?.is_some()
                || new.iter().any(|earlier| earlier.key == message.key)
            {
                continue;
            }
            annotate(writer, &header, &mut calls, &mut message)?;
            (message.parent, message.inherited) = (header.head.value, false);
            header.head.set(Some(message.key), Timestamp::now());
            header.ended.set(false, Timestamp::now());
            header.model = message.model.clone().or(header.model);
            new.push(message);
        }
        writer.merge(header, new)?;
        keys.into_iter()
            .map(|key| {
                Ok(writer
                    .message_by_key(id, key)?
                    .map_or(0, |message| message.number))
            })
            .collect()
    })
}

/// Joins a result to its call, which an earlier append may have brought.
fn annotate(
    writer: &Writer,
    header: &Header,
    calls: &mut Calls,
    message: &mut Message,
) -> Result<()> {
    if let Some(call_id) = message
        .call_id
        .as_deref()
        .filter(|id| message.kind == Kind::ToolResult && !calls.awaits(id))
        && let Some(call) = writer.recent_call(header.id, call_id)?
    {
        writer
            .fill(header.id, &[&call])?
            .iter_mut()
            .for_each(|call| calls.annotate(call, header.cwd.as_deref()));
    }
    calls.annotate(message, header.cwd.as_deref());
    Ok(())
}

pub fn set_ended(store: &Store, id: SessionId, ended: bool) -> Result<()> {
    store.write(|writer| {
        writer
            .edit(id, |header| header.ended.set(ended, Timestamp::now()))
            .map(drop)
    })
}

/// Adds a message that leaves the head where it is: a summary, an event or a snapshot.
pub fn add_aside(writer: &mut Writer, id: SessionId, mut message: Message) -> Result<Message> {
    message.key = MessageKey::random();
    let header = writer.session(id)?.header;
    writer.merge(header, [message.clone()])?;
    message.number = writer
        .message_by_key(id, message.key)?
        .map_or(0, |stored| stored.number);
    Ok(message)
}
