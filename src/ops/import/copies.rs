//! Merges what an archive wrote: exports, files of the trash, and backups.

use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::{Progress, Report};
use crate::agents::{self, Source, Walk};
use crate::bundle::{self, Merger, Trust};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{self, LockedHome};
use crate::model::{Agent, Filter, Header, SessionId};
use crate::store::{Db, Depth, Store, Texts, Tombstone, Writer};
use crate::text::Redactions;

/// Whose the sessions at a named path are taken to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// The user says that they are theirs.
    Mine,
    /// Theirs if they lie in their agents' folders, or in a backup of this archive.
    Inferred,
    /// Someone else's, or only being looked at.
    Foreign,
}

pub fn import_bundle(
    home: &LockedHome,
    path: &Path,
    ownership: Ownership,
    report: &mut Report,
) -> Result<()> {
    let trust = match ownership {
        Ownership::Mine => Trust::Own,
        Ownership::Inferred if path.starts_with(files::real_path(&home.trash())) => Trust::AsStored,
        Ownership::Inferred | Ownership::Foreign => Trust::Foreign,
    };
    // Opened as a transcript is, since it may be compressed like one.
    let source = Source::single(Agent::Sessions, path, &[])
        .ok_or(io::ErrorKind::NotFound)
        .at(path)?;
    let input = agents::open_transcript(&source, source.name())?;
    let mut merger = Merger::new(&home.store, trust)?;
    let read = bundle::read_from(input, path, &mut |record| merger.take(record));
    // What could be read of a damaged file is kept.
    if !matches!(read, Err(Error::Database(_))) {
        merger.finish()?;
        report.add(&mut merger.writer.tally);
    }
    read?;
    merger.verify(path)
}

/// `path` is the backup's database, which is only read.
pub fn import_backup(
    home: &LockedHome,
    path: &Path,
    ownership: Ownership,
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    if files::real_path(home.store.path()) == path {
        return Err(Error::invalid(
            format!("{} is this archive itself", path.display()),
            "name a backup",
        ));
    }
    let backup = Backup::open(home, path)?;
    let from = backup.store.read()?;
    let ours = home.store.connection()?;
    // An empty archive has nothing to protect, and is what a person has after losing theirs.
    let is_empty = ours.revisions()?.is_empty();
    let is_trusted = match ownership {
        Ownership::Mine => true,
        Ownership::Inferred => is_empty || is_own_archive(&ours, &from.uuid()?)?,
        Ownership::Foreign => false,
    };
    let trust = if is_trusted {
        Trust::AsStored
    } else {
        Trust::Foreign
    };
    let mut merger = Merger::new(&home.store, trust)?;
    if is_trusted {
        let key = own_archive_key(&from.uuid()?);
        merger.writer.set_meta(&key, "")?;
        merger.writer.add_redactions(&from.redactions()?)?;
        take_over_removals(&from, &mut merger.writer, report)?;
    } else if ownership == Ownership::Inferred {
        report.notes.push(format!(
            "{} is another archive's backup; if it is yours, import it with --mine",
            path.display()
        ));
    }

    let sessions = from.sessions(&Filter::default(), Depth::Everything, None)?;
    let bytes = backup.store.bytes()?;
    let mut left_out = Vec::new();
    for (done, session) in (1..).zip(sessions.iter().rev()) {
        if is_deleted(&merger.writer, &session.header, trust)? {
            if session.owner.is_none() {
                left_out.push(session.id());
            }
            continue;
        }
        if let Some(damage) = copy_session(&from, session.id(), &mut merger)? {
            let problem = format!("{}: session {}: {damage}", path.display(), session.id());
            report.failures.push(Error::damaged_input(problem, ""));
        }
        progress(done * bytes / sessions.len() as u64, bytes);
    }
    merger.finish()?;
    report.add(&mut merger.writer.tally);
    if !left_out.is_empty() {
        report.notes.push(format!(
            "Left out, because they were deleted here: {}. To have one back, import --mine what \
             `sessions --db BACKUP export ID --format jsonl` writes.",
            listed(&left_out)
        ));
    }
    if is_trusted {
        let memories = home::beside(path, home::MEMORIES);
        restore_memories(&memories, &home.memories(), &ours.redactions()?)?;
    }
    merger.verify(path)
}

/// Keeps out what the user removed from the archive that the backup is of.
fn take_over_removals(from: &Db, writer: &mut Writer, report: &mut Report) -> Result<()> {
    if writer.revisions()?.is_empty() && !writer.has_tombstones()? {
        return writer.copy_tombstones(from);
    }
    let held = writer.take_over_deletions(from)?;
    // In the same archive, only the user can have brought them back. Another may be a second
    // machine's, with the only copy here, so the user decides.
    if !held.is_empty() && from.uuid()? != writer.uuid()? {
        report.notes.push(format!(
            "These sessions were deleted before the backup was made, but are in this archive: \
             {}. `sessions delete --permanent ID` erases one again.",
            listed(&held)
        ));
    }
    Ok(())
}

/// True if the user has deleted the session, or the foreign copy that it would become.
fn is_deleted(ours: &Db, header: &Header, trust: Trust) -> Result<bool> {
    let mut arriving = header.clone();
    if trust == Trust::Foreign {
        arriving.set_foreign(true);
    }
    if ours.find_session(arriving.id)?.is_some() {
        return Ok(false);
    }
    for header in [header, &arriving] {
        if let Some((_, Tombstone::Deleted)) = ours.tombstone_covering(header)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn listed(ids: &[SessionId]) -> String {
    let ids: Vec<_> = ids.iter().map(SessionId::to_string).collect();
    ids.join(", ")
}

/// A backup's database in this release's format.
struct Backup {
    store: Store,
    /// Holds the migrated copy of an older one. It comes last, so the database closes first.
    _scratch: Option<TempDir>,
}

impl Backup {
    fn open(home: &LockedHome, path: &Path) -> Result<Self> {
        let store = Store::open_read_only(path)?;
        if store.is_current()? {
            return Ok(Self {
                store,
                _scratch: None,
            });
        }
        // In the home and under this name, a copy that a kill leaves is cleared by an erase.
        let scratch = tempfile::Builder::new()
            .prefix(files::UNFINISHED)
            .tempdir_in(home.folder())
            .at(home.folder())?;
        let copy = scratch.path().join(home::DATABASE);
        store.copy_to(&copy)?;
        Ok(Self {
            store: Store::open(&copy)?,
            _scratch: Some(scratch),
        })
    }
}

/// The key that marks another archive as the user's own. Its wording is stored format.
fn own_archive_key(uuid: &str) -> String {
    format!("kin {uuid}")
}

/// True for this archive, and for one whose backup was trusted before.
fn is_own_archive(ours: &Db, uuid: &str) -> Result<bool> {
    Ok(ours.uuid()? == uuid || ours.meta(&own_archive_key(uuid))?.is_some())
}

/// Merges one session, or as much of it as can be read. Returns the damage that it met.
fn copy_session(from: &Db, id: SessionId, merger: &mut Merger) -> Result<Option<Error>> {
    let mut copy =
        |texts| bundle::session(from, id, texts, None, &mut |record| merger.take(record));
    let damage = match copy(Texts::Verified) {
        Ok(_) => return Ok(None),
        Err(error) if error.is_damage() => error,
        Err(error) => return Err(error),
    };
    match copy(Texts::Salvaged) {
        Err(error) if !error.is_damage() => Err(error),
        _ => Ok(Some(damage)),
    }
}

/// Only those that are missing: an old backup undoes no edit.
fn restore_memories(from: &Path, to: &Path, redactions: &Redactions) -> Result<()> {
    for file in Walk::new(from).side_files("") {
        let destination = to.join(&file.name);
        if !destination.exists() {
            let mut content = files::read_bytes(&from.join(&file.name))?.unwrap_or_default();
            redactions.redact(&mut content);
            files::write(&destination, content)?;
        }
    }
    Ok(())
}
