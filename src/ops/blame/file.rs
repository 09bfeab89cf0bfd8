//! Which conversations changed a file, and why.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::cause::Cause;
use super::tree::Tree;
use crate::agents::tools::{Call, Edit};
use crate::error::Result;
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::tool;
use crate::model::{Filter, Message, Session, SessionId};
use crate::search;
use crate::store::{Db, Depth, SessionRow};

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
pub fn of_file(
    db: &Db,
    environment: &Environment,
    given: &Path,
    filter: &Filter,
) -> Result<Vec<Cause>> {
    let allowed = db.session_rows(filter, Depth::WithSubagents)?;
    let allowed: HashSet<_> = allowed.into_iter().collect();
    let editors = editors(db, environment, given, &allowed)?;
    let editor_ids: HashSet<_> = editors.iter().map(|(id, _)| *id).collect();

    let mut causes = Vec::new();
    // The end of a path may stand for many files of one session, which is read once for them all.
    for paths in editors.chunk_by(|(a, _), (b, _)| a == b) {
        let (id, _) = paths[0];
        if !allowed.contains(&db.row_of(id)?) {
            continue;
        }
        let outline = db.outline(id)?;
        let mut tree = Tree::of(&outline);
        for (_, path) in paths {
            causes.extend(causes_in(db, &mut tree, path, &editor_ids)?);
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
    allowed: &HashSet<SessionRow>,
) -> Result<Vec<(SessionId, String)>> {
    let here = environment.resolve(given);
    let user_home = environment.user_home();
    let top = Project::work_tree(&here, user_home.as_deref());
    let project = Project::of(&here, user_home.as_deref());
    let below = match here.strip_prefix(&top) {
        Ok(below) if top != here && here.is_file() => below,
        _ => return db.editors(&locate(db, environment, given)?),
    };
    // A file in a repository has its history in every clone of it, and none in other projects.
    let filter = search::project::filter(db, &project)?;
    let of_project = db.session_rows(&filter, Depth::WithSubagents)?;
    let of_project: HashSet<_> = of_project.into_iter().collect();
    let name = below.to_string_lossy().replace('\\', "/");
    let mut editors = Vec::new();
    for (id, path) in db.editors(below)? {
        let row = db.row_of(id)?;
        if Path::new(&path) == here
            || (allowed.contains(&row)
                && of_project.contains(&row)
                && db
                    .session(id)?
                    .header
                    .names_in_repository(&path)
                    .contains(&name))
        {
            editors.push((id, path));
        }
    }
    if editors.is_empty() && project.remote.is_none() {
        return db.editors(&locate(db, environment, given)?);
    }
    Ok(editors)
}

/// One cause for each prompt of a session after which `path` changed.
fn causes_in(
    db: &Db,
    tree: &mut Tree,
    path: &str,
    editors: &HashSet<SessionId>,
) -> Result<Vec<Cause>> {
    let session = tree.session;
    // A fork answers for inherited changes only once their author is gone.
    let parent = session.header.parent;
    let parent_answers = parent.is_some_and(|link| editors.contains(&link.id));

    let mut causes: Vec<Cause> = Vec::new();
    let mut index_by_prompt: HashMap<u32, usize> = HashMap::default();
    for (message, change) in tree.changes.remove(path).unwrap_or_default() {
        if message.inherited && parent_answers {
            continue;
        }
        let edits = match tree.call_of(message) {
            Some(call) => edits_of(db, session, call, path)?,
            None => Vec::new(),
        };
        let prompt = tree.prompt_of(message).unwrap_or(message);
        if let Some(&index) = index_by_prompt.get(&prompt.number) {
            causes[index].edits.extend(edits);
            continue;
        }
        index_by_prompt.insert(prompt.number, causes.len());
        let filled = db.fill(session.id(), &[prompt])?.pop();
        causes.push(Cause {
            session: session.clone(),
            message: prompt.number,
            prompt: filled.map(|prompt| prompt.text).unwrap_or_default(),
            time: message.time,
            path: path.into(),
            change,
            edits,
            grounds: None,
        });
    }
    Ok(causes)
}

/// What a tool call did to `path`.
fn edits_of(db: &Db, session: &Session, call: &Message, path: &str) -> Result<Vec<Edit>> {
    let Some(call) = db.fill(session.id(), &[call])?.pop() else {
        return Ok(Vec::new());
    };
    let cwd = session.header.cwd.as_deref();
    let mut edits = Call::of(&call).edits();
    edits.retain(|edit| tool::leads_to(&edit.path, cwd, path));
    Ok(edits)
}
