//! Takes sessions out of the archive. The agents' own files are never touched.

use std::collections::BTreeSet;

use super::erase::copies_of;
use super::trash::{self, Operation, OperationKind};
use super::{scrub, trash_contents};
use crate::error::Result;
use crate::home::LockedHome;
use crate::model::{Header, Session, SessionId};
use crate::store::{Db, Reach, Removal, Writer};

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
    scrub::clear_files(home)?;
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
                    None => {
                        removed.survivors.extend(copies_of(writer, &session)?);
                        let family = writer.family(session.id())?;
                        let ids: Vec<_> = family.iter().map(Session::id).collect();
                        writer.owe_scrub(&ids)?;
                    }
                }
                writer.remove(session.id(), removal)?;
                removed.sessions += 1;
            }
            Ok(())
        })?;
    }
    match disposal {
        Disposal::Trash => home.store.shrink()?,
        Disposal::Erase => removed.survivors.extend(scrub::finish(home)?),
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

/// Erases sessions with their sub-agents, whether they are in the archive, in the trash or already
/// gone, and keeps them from ever returning by themselves.
pub fn erase(home: &LockedHome, ids: &[SessionId], reach: Reach) -> Result<Removed> {
    let bytes_before = home.store.bytes()?;
    let in_trash = trash_contents::headers(home)?;
    let mut removed = Removed::default();
    for batch in ids.chunks(SESSIONS_PER_COMMIT) {
        home.store.write(|writer| {
            let mut erased = Vec::new();
            for &id in batch {
                if let Some(session) = writer.find_session(id)? {
                    removed.survivors.extend(copies_of(writer, &session)?);
                }
                erased.extend(erase_family(writer, id, &in_trash, reach)?);
            }
            writer.owe_scrub(&erased)
        })?;
    }
    removed.sessions = ids.len();
    removed.survivors.extend(scrub::finish(home)?);
    removed.bytes_freed = bytes_before.saturating_sub(home.store.bytes()?);
    Ok(removed)
}

/// Returns the ids of the session and of all that are known to have worked for it.
fn erase_family(
    writer: &mut Writer,
    id: SessionId,
    in_trash: &[Header],
    reach: Reach,
) -> Result<BTreeSet<SessionId>> {
    let mut family = BTreeSet::from([id]);
    family.extend(writer.removed_with(id)?);
    // A sub-agent in the archive may have worked for one in the trash, and the other way round.
    loop {
        let count_before = family.len();
        trash_contents::add_sub_agents(&mut family, in_trash);
        for member in family.clone() {
            family.extend(writer.family(member)?.iter().map(Session::id));
        }
        if family.len() == count_before {
            break;
        }
    }
    for &member in &family {
        writer.remove(member, Removal::Delete)?;
    }
    for &member in &family {
        writer.mark_deleted(member, id)?;
        writer.mark_erased(member, reach)?;
    }
    Ok(family)
}
