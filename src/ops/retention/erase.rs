//! Names the copies of a session that a permanent removal cannot reach.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::model::{Relation, Session};
use crate::store::{Db, Original};

/// In the name of an original that holds rows, this follows the name of the agent's database.
const ROWS_OF_DATABASE: &str = ".rows/";

/// The files and the other sessions that repeat some of a session, in words.
pub fn copies_of(db: &Db, session: &Session) -> Result<Vec<String>> {
    let mut copies = Vec::new();
    let product = session.agent().product();
    for path in agent_files(db, session)? {
        copies.push(format!("{product}'s own file: {}", path.display()));
    }
    for child in db.children(session.id())? {
        if child.header.supervisor().is_none() {
            copies.push(format!("its fork {}, which repeats part of it", child.id()));
        }
    }
    if let Some(parent) = session.header.parent
        && parent.relation == Relation::Fork
        && db.find_session(parent.id)?.is_some()
    {
        copies.push(format!("its parent {}", parent.id));
    }
    let counterpart = session.id().with_foreign(!session.is_foreign());
    if db.find_session(counterpart)?.is_some() {
        copies.push(format!("its imported copy {counterpart}"));
    }
    Ok(copies)
}

/// The transcripts and databases that the session was read from, where they still exist.
fn agent_files(db: &Db, session: &Session) -> Result<Vec<PathBuf>> {
    let mut originals = db.originals(session.id())?;
    originals.retain(|original| original.is_transcript && original.generation == 1);
    let paths = originals
        .iter()
        .filter_map(|original| agent_file(session, original));
    Ok(paths.collect())
}

/// The file or the database that an original was read from, if it still exists.
pub fn agent_file(session: &Session, original: &Original) -> Option<PathBuf> {
    let name = match original.path.split_once(ROWS_OF_DATABASE) {
        Some((database, _)) => database,
        None => &original.path,
    };
    let path = Path::new(session.header.root.as_ref()?).join(name);
    path.exists().then_some(path)
}
