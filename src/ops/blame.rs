//! Which conversations changed a file, and why.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::agents::tools::{Call, Edit};
use crate::error::Result;
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::tool;
use crate::model::{
    ChangeKind, Filter, Kind, Message, MessageKey, Session, SessionId, Timestamp, Transcript,
};
use crate::store::{Db, Depth};

/// All that one prompt did to the file.
pub struct Cause {
    pub session: Session,
    /// The prompt's number, or where there was none, the change's.
    pub message: u32,
    pub prompt: String,
    pub time: Timestamp,
    pub path: String,
    pub change: ChangeKind,
    pub edits: Vec<Edit>,
}

/// How to look for a path that the user gave: as the file that it names here if any session
/// changed that, else as the end of a path.
pub fn locate(db: &Db, environment: &Environment, given: &Path) -> Result<PathBuf> {
    let here = environment.resolve(given);
    let is_known = !db.editors(&here)?.is_empty();
    if is_known || given.starts_with("..") || given.starts_with("~") {
        Ok(here)
    } else {
        Ok(given.into())
    }
}

/// The causes of a file's changes, newest first.
pub fn blame(
    db: &Db,
    environment: &Environment,
    given: &Path,
    filter: &Filter,
) -> Result<Vec<Cause>> {
    let allowed = db.sessions(filter, Depth::WithSubagents, None)?;
    let editors = editors(db, environment, given, &allowed)?;
    let allowed_ids: HashSet<_> = allowed.iter().map(Session::id).collect();
    let editor_ids: HashSet<_> = editors.iter().map(|(id, _)| *id).collect();

    let mut causes = Vec::new();
    for (id, path) in &editors {
        if allowed_ids.contains(id) {
            causes.extend(causes_in(db, &db.outline(*id)?, path, &editor_ids)?);
        }
    }
    causes.sort_by_key(|cause| Reverse((cause.time, cause.message)));
    Ok(causes)
}

/// The sessions that changed the file, each with the path by which it knew it.
fn editors(
    db: &Db,
    environment: &Environment,
    given: &Path,
    allowed: &[Session],
) -> Result<Vec<(SessionId, String)>> {
    let here = environment.resolve(given);
    let project = Project::of(&here, environment.user_home().as_deref());
    let below = match here.strip_prefix(&project.root) {
        Ok(below) if project.remote.is_some() && here.is_file() => below,
        _ => return db.editors(&locate(db, environment, given)?),
    };
    // A file in a repository has its history in every clone of it, and none in other projects.
    let in_clones: HashSet<_> = allowed
        .iter()
        .filter(|session| session.header.remote == project.remote)
        .map(Session::id)
        .collect();
    let mut editors = db.editors(below)?;
    editors.retain(|(id, path)| Path::new(path) == here || in_clones.contains(id));
    Ok(editors)
}

/// One cause for each prompt of a session after which `path` changed.
fn causes_in(
    db: &Db,
    outline: &Transcript,
    path: &str,
    editors: &HashSet<SessionId>,
) -> Result<Vec<Cause>> {
    let session = &outline.session;
    let by_key: HashMap<_, _> = outline
        .messages
        .iter()
        .map(|message| (message.key, message))
        .collect();
    // A fork answers for inherited changes only once their author is gone.
    let parent = session.header.parent;
    let parent_answers = parent.is_some_and(|link| editors.contains(&link.id));

    let mut causes: Vec<Cause> = Vec::new();
    for message in &outline.messages {
        if message.inherited && parent_answers {
            continue;
        }
        let Some(change) = message.changes.iter().find(|change| change.path == path) else {
            continue;
        };
        let call = ancestors(&by_key, message)
            .find(|call| call.kind == Kind::ToolCall && call.call_id == message.call_id);
        let edits = match call {
            Some(call) => edits_of(db, session, call, path)?,
            None => Vec::new(),
        };
        let prompt = ancestors(&by_key, message)
            .find(|prompt| prompt.kind == Kind::Prompt)
            .unwrap_or(message);
        let same_prompt = |cause: &&mut Cause| cause.message == prompt.number;
        if let Some(cause) = causes.iter_mut().find(same_prompt) {
            cause.edits.extend(edits);
            continue;
        }
        let filled = db.fill(session.id(), &[prompt])?.pop();
        causes.push(Cause {
            session: session.clone(),
            message: prompt.number,
            prompt: filled.map(|prompt| prompt.text).unwrap_or_default(),
            time: message.time,
            path: path.into(),
            change: change.change,
            edits,
        });
    }
    Ok(causes)
}

/// A message and those above it. The walk ends even where damaged links form a loop.
fn ancestors<'a>(
    by_key: &HashMap<MessageKey, &'a Message>,
    message: &'a Message,
) -> impl Iterator<Item = &'a Message> {
    std::iter::successors(Some(message), |child| by_key.get(&child.parent?).copied())
        .take(by_key.len())
}

/// What a tool call did to `path`.
fn edits_of(db: &Db, session: &Session, call: &Message, path: &str) -> Result<Vec<Edit>> {
    let Some(call) = db.fill(session.id(), &[call])?.pop() else {
        return Ok(Vec::new());
    };
    let cwd = session.header.cwd.as_deref();
    let mut edits = Call::of(&call).edits();
    edits.retain(|edit| tool::absolute(&edit.path, cwd) == path);
    Ok(edits)
}
