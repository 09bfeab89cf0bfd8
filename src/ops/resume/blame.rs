//! Which conversations changed a file, and why.

use std::path::{Path, PathBuf};

use crate::agents::tools::{Call, Edit};
use crate::error::Result;
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::tool;
use crate::model::{ChangeKind, Filter, Kind, Session, Timestamp};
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

/// How to look for a path that the user gave: as the file that it names here if any session changed that, else as the
/// end of a path.
pub fn locate(db: &Db, environment: &Environment, given: &Path) -> Result<PathBuf> {
    let here = environment.resolve(given);
    let is_known = !db.editors(&here)?.is_empty();
    Ok(
        if is_known || given.starts_with("..") || given.starts_with("~") {
            here
        } else {
            given.into()
        },
    )
}

/// Newest first.
pub fn blame(
    db: &Db,
    environment: &Environment,
    given: &Path,
    filter: &Filter,
) -> Result<Vec<Cause>> {
    let (here, allowed) = (
        environment.resolve(given),
        db.sessions(filter, Depth::WithSubagents, None)?,
    );
    let mut editors = db.editors(&locate(db, environment, given)?)?;
    let project = Project::of(&here, environment.user_home().as_deref());
    if let Some(below) = here
        .strip_prefix(&project.root)
        .ok()
        .filter(|_| project.remote.is_some() && here.is_file())
    {
        // A file in a repository has its history in every clone of it, and none in other projects.
        let is_in_clone = |id| {
            allowed
                .iter()
                .any(|session| session.id() == id && session.header.remote == project.remote)
        };
        editors = db.editors(below)?;
        editors.retain(|(id, path)| Path::new(path) == here || is_in_clone(*id));
    }
    let mut causes = Vec::new();
    for (id, path) in editors
        .iter()
        .filter(|(id, _)| allowed.iter().any(|session| session.id() == *id))
    {
        let (outline, first) = (db.outline(*id)?, causes.len());
        let (session, cwd) = (&outline.session, outline.session.header.cwd.as_deref());
        let by_key: foldhash::HashMap<_, _> = outline
            .messages
            .iter()
            .map(|message| (message.key, message))
            .collect();
        // A fork answers for inherited changes only once their author is gone.
        let has_parent = session
            .header
            .parent
            .is_some_and(|link| editors.iter().any(|(id, _)| *id == link.id));
        for message in outline
            .messages
            .iter()
            .filter(|message| !(message.inherited && has_parent))
        {
            let Some(change) = message.changes.iter().find(|change| change.path == *path) else {
                continue;
            };
            let above = || {
                std::iter::successors(Some(message), |below| by_key.get(&below.parent?).copied())
                    .take(by_key.len())
            };
            let call =
                above().find(|call| call.kind == Kind::ToolCall && call.call_id == message.call_id);
            let mut edits = db
                .fill(*id, call.as_slice())?
                .first()
                .map(|call| Call::of(call).edits())
                .unwrap_or_default();
            edits.retain(|edit| tool::absolute(&edit.path, cwd) == *path);
            let prompt = above()
                .find(|prompt| prompt.kind == Kind::Prompt)
                .unwrap_or(message);
            match causes[first..]
                .iter_mut()
                .find(|cause: &&mut Cause| cause.message == prompt.number)
            {
                Some(cause) => cause.edits.extend(edits),
                None => {
                    let text = db
                        .fill(*id, &[prompt])?
                        .pop()
                        .map(|prompt| prompt.text)
                        .unwrap_or_default();
                    let (session, path, time) = (session.clone(), path.clone(), message.time);
                    causes.push(Cause {
                        session,
                        message: prompt.number,
                        prompt: text,
                        time,
                        path,
                        change: change.change,
                        edits,
                    });
                }
            }
        }
    }
    causes.sort_by_key(|cause| std::cmp::Reverse((cause.time, cause.message)));
    Ok(causes)
}
