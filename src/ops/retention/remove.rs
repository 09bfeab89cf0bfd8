//! Takes sessions out of the archive. The agents' own files are never touched. Callers hold the turn.

use std::path::PathBuf;

use super::trash::{self, Operation, OperationKind};
use crate::bundle::Record;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Home;
use crate::model::{Relation, Session, SessionId};
use crate::store::{Db, Removal};

/// Others wait to write while a batch is removed.
const SESSIONS_PER_COMMIT: usize = 20;

#[derive(Default)]
pub struct Removed {
    pub sessions: usize,
    pub bytes_freed: u64,
    /// What undoes it.
    pub operation: Option<Operation>,
    /// After a permanent removal: the copies that we do not control.
    pub survivors: Vec<String>,
}

/// A pinned sub-agent keeps its whole family.
pub fn is_pinned(db: &Db, session: &Session) -> Result<bool> {
    Ok(db
        .family(session.id())?
        .iter()
        .any(|member| member.header.pinned.value))
}

/// A prune passes over a session that has changed since it was planned.
pub fn remove(
    home: &Home,
    sessions: &[Session],
    removal: Removal,
    is_permanent: bool,
) -> Result<Removed> {
    trash::sweep(home)?;
    let kind = if removal == Removal::Prune {
        OperationKind::Prune
    } else {
        OperationKind::Delete
    };
    let (before, mut removed, mut gone) = (home.store.bytes()?, Removed::default(), Vec::new());
    let operation = (!is_permanent)
        .then(|| Operation::begin(home, kind))
        .transpose()?;
    for batch in sessions.chunks(SESSIONS_PER_COMMIT) {
        // The trash is written under the write lock, so no append can fall between the copy and the removal.
        home.store.write(|writer| {
            for planned in batch {
                let Some(session) = writer.find_session(planned.id())? else {
                    continue;
                };
                let is_as_planned = (session.last_active(), session.messages)
                    == (planned.last_active(), planned.messages);
                if removal == Removal::Prune && (!is_as_planned || is_pinned(writer, &session)?) {
                    continue;
                }
                match &operation {
                    Some(operation) => operation.keep(writer, session.id())?,
                    None => removed.survivors.extend(survivors(writer, &session)?),
                }
                gone.extend(writer.family(session.id())?.iter().map(Session::id));
                writer.remove(session.id(), removal)?;
                removed.sessions += 1;
            }
            Ok(())
        })?;
    }
    if is_permanent {
        removed.survivors.extend(erase(home, &gone)?);
    } else {
        home.store.shrink()?;
    }
    removed.operation = operation.filter(|_| removed.sessions > 0);
    Ok(Removed {
        bytes_freed: before.saturating_sub(home.store.bytes()?),
        ..removed
    })
}

/// The sessions in the trash that go by this id, prefix or name.
pub fn find_in_trash(home: &Home, wanted: &str) -> Result<Vec<SessionId>> {
    let mut found = Vec::new();
    for operation in trash::all(home)?
        .iter()
        .filter(|operation| operation.kind != OperationKind::Rewind && !wanted.is_empty())
    {
        for (id, path) in operation.sessions()? {
            // The first header is all that is needed, and an error is the way to stop.
            let _ = trash::read(&path, &mut |record| {
                let Record::Session(header) = record else {
                    return Ok(());
                };
                let is_named = header
                    .name
                    .value
                    .as_ref()
                    .or(header.title.value.as_ref())
                    .is_some_and(|name| name == wanted);
                found.extend(
                    (is_named
                        || id.to_string().starts_with(wanted)
                        || header.native_id.starts_with(wanted))
                    .then_some(id),
                );
                Err(Error::NotFound(String::new()))
            });
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// Erases sessions that are in the trash only, and keeps them from ever returning.
pub fn erase_from_trash(home: &Home, ids: &[SessionId]) -> Result<Vec<String>> {
    home.store
        .write(|writer| ids.iter().try_for_each(|id| writer.mark_deleted(*id)))?;
    erase(home, ids)
}

/// Leaves no byte of removed sessions in the home. Returns what it could not reach.
fn erase(home: &Home, ids: &[SessionId]) -> Result<Vec<String>> {
    for operation in trash::all(home)? {
        for (_, path) in operation
            .sessions()?
            .iter()
            .filter(|(id, _)| ids.contains(id))
        {
            files::remove(path)?;
        }
    }
    trash::sweep(home)?;
    files::remove(&crate::home::beside(home.store.path(), crate::home::PAGES))?;
    // These are copies of the whole archive, made in case a migration failed. None did, or we would not be running.
    home.store
        .migration_copies()?
        .iter()
        .try_for_each(|copy| files::remove(copy))?;
    if files::name_of(home.store.path()) == crate::home::DATABASE {
        files::remove_unfinished(home.folder())?;
    }
    let damaged = super::check::kept_aside(home.store.path())?;
    let mut survivors: Vec<_> = damaged
        .iter()
        .map(|path| {
            format!(
                "the damaged database that was kept aside: {}",
                path.display()
            )
        })
        .collect();
    if !home.store.scrub()? {
        survivors
            .push("the database's WAL, until another process that is reading it has ended".into());
    }
    Ok(survivors)
}

fn survivors(db: &Db, session: &Session) -> Result<Vec<String>> {
    let mut found = Vec::new();
    if let Some(root) = &session.header.root {
        let originals = db
            .originals(session.id())?
            .into_iter()
            .filter(|original| original.is_transcript && original.generation == 1);
        let file =
            |name: &str| PathBuf::from(root).join(name.split(".rows/").next().unwrap_or(name));
        let existing = originals
            .map(|original| file(&original.path))
            .filter(|path| path.exists());
        found.extend(existing.map(|path| {
            format!(
                "{}'s own file: {}",
                session.agent().product(),
                path.display()
            )
        }));
    }
    let forks = db
        .children(session.id())?
        .into_iter()
        .filter(|child| child.header.supervisor().is_none());
    found.extend(forks.map(|fork| format!("its fork {}, which repeats part of it", fork.id())));
    let parent = session
        .header
        .parent
        .filter(|link| link.relation == Relation::Fork)
        .map(|link| (link.id, "its parent"));
    for (id, what) in parent.into_iter().chain([(
        session.id().with_foreign(!session.is_foreign()),
        "its imported copy",
    )]) {
        found.extend(db.find_session(id)?.map(|_| format!("{what} {id}")));
    }
    Ok(found)
}
