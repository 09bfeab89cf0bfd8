//! Takes sessions out of the archive. The agents' own files are never touched.

use super::erase::{copies_of, erase_traces};
use super::trash::{self, Operation, OperationKind};
use crate::error::Result;
use crate::home::LockedHome;
use crate::model::{Session, SessionId};
use crate::store::{Db, Removal, Writer};

/// Others wait to write while a batch is removed.
const SESSIONS_PER_COMMIT: usize = 20;

/// Where removed sessions go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposal {
    Trash,
    /// Nowhere: no byte of them is left in the home.
    Erase,
}

/// What a prune or a deletion did.
#[derive(Default)]
pub struct Removed {
    pub sessions: usize,
    pub bytes_freed: u64,
    /// What undoes it.
    pub operation: Option<Operation>,
    /// After erasing: the copies that we do not control, in words.
    pub survivors: Vec<String>,
}

/// A pinned sub-agent keeps its whole family.
pub fn is_pinned(db: &Db, session: &Session) -> Result<bool> {
    let family = db.family(session.id())?;
    Ok(family.iter().any(|member| member.header.pinned.value))
}

/// Removes sessions with their sub-agents. A prune spares one that has changed since its plan.
pub fn remove(
    home: &LockedHome,
    sessions: &[Session],
    removal: Removal,
    disposal: Disposal,
) -> Result<Removed> {
    trash::sweep(home)?;
    let bytes_before = home.store.bytes()?;
    let kind = match removal {
        Removal::Prune => OperationKind::Prune,
        Removal::Delete => OperationKind::Delete,
    };
    let operation = match disposal {
        Disposal::Trash => Some(Operation::begin(home, kind)?),
        Disposal::Erase => None,
    };
    let mut removed = Removed::default();
    let mut removed_ids = Vec::new();
    for batch in sessions.chunks(SESSIONS_PER_COMMIT) {
        // The trash is written inside the transaction, so that no append can fall between the copy
        // and the removal.
        home.store.write(|writer| {
            for planned in batch {
                let Some(session) = still_to_remove(writer, planned, removal)? else {
                    continue;
                };
                match &operation {
                    Some(operation) => operation.keep(writer, session.id())?,
                    None => removed.survivors.extend(copies_of(writer, &session)?),
                }
                removed_ids.extend(writer.family(session.id())?.iter().map(Session::id));
                writer.remove(session.id(), removal)?;
                removed.sessions += 1;
            }
            Ok(())
        })?;
    }
    match disposal {
        Disposal::Trash => home.store.shrink()?,
        Disposal::Erase => removed.survivors.extend(erase_traces(home, &removed_ids)?),
    }
    if removed.sessions > 0 {
        removed.operation = operation;
    }
    removed.bytes_freed = bytes_before.saturating_sub(home.store.bytes()?);
    Ok(removed)
}

/// The session as it is now, unless it is gone or to be spared.
fn still_to_remove(
    writer: &Writer,
    planned: &Session,
    removal: Removal,
) -> Result<Option<Session>> {
    let Some(session) = writer.find_session(planned.id())? else {
        return Ok(None);
    };
    let has_changed =
        session.last_active() != planned.last_active() || session.messages != planned.messages;
    if removal == Removal::Prune && (has_changed || is_pinned(writer, &session)?) {
        return Ok(None);
    }
    Ok(Some(session))
}

/// Erases sessions that are in the trash only, and keeps them from ever returning. Returns the
/// copies that it could not reach.
pub fn erase_from_trash(home: &LockedHome, ids: &[SessionId]) -> Result<Vec<String>> {
    home.store
        .write(|writer| ids.iter().try_for_each(|id| writer.mark_deleted(*id)))?;
    erase_traces(home, ids)
}
