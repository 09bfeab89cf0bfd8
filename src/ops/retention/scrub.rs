//! Clears the home of the bytes that a permanent removal has left behind.
//!
//! The transaction that removes calls [`crate::store::Writer::owe_scrub`]. Each step here can be
//! repeated, and the note goes only after the last, so any later command can finish the work.

use super::{repair, trash, trash_contents};
use crate::error::Result;
use crate::files;
use crate::home::{self, LockedHome};
use crate::store::ScrubStep;

/// Performs the scrub that is owed, if any. Returns the copies that it could not reach, in words.
pub fn finish(home: &LockedHome) -> Result<Vec<String>> {
    let mut survivors = clear_files(home)?;
    let Some(owed) = home.store.connection()?.owed_scrub()? else {
        return Ok(survivors);
    };
    for path in repair::kept_aside(home.store.path())? {
        let path = path.display();
        survivors.push(format!("the damaged database that was kept aside: {path}"));
    }
    let is_wal_empty = match owed.next_step {
        ScrubStep::Files | ScrubStep::Database => home.store.scrub()?,
        // One command has waited for the reader. The others only try, so that none is held up.
        ScrubStep::Wal => home.store.try_to_empty_wal()?,
    };
    if is_wal_empty {
        home.store.write(|writer| writer.clear_owed_scrub())?;
        return Ok(survivors);
    }
    if owed.next_step != ScrubStep::Wal {
        home.store
            .write(|writer| writer.advance_scrub(ScrubStep::Wal))?;
    }
    let wal = "the database's WAL, until another process that is reading it has ended";
    survivors.push(wal.into());
    Ok(survivors)
}

/// The first step of [`finish`] alone, which must come before anything enters or leaves the trash.
/// Unlike the rest, it needs next to no room on the disk.
pub fn clear_files(home: &LockedHome) -> Result<Vec<String>> {
    let owed = home.store.connection()?.owed_scrub()?;
    let Some(owed) = owed.filter(|owed| owed.next_step == ScrubStep::Files) else {
        return Ok(Vec::new());
    };
    let damaged = trash_contents::remove_sessions(home, &owed.sessions)?;
    trash::sweep(home)?;

    let database = home.store.path();
    files::remove(&home::beside(database, home::PAGES))?;
    // These are copies of the whole archive, made in case a migration failed. None did, or we
    // would not be running.
    for copy in home.store.migration_copies()? {
        files::remove(&copy)?;
    }
    // A database by another name may share its folder with files that are not ours.
    if files::name_of(database) == home::DATABASE {
        files::remove_unfinished(home.folder())?;
    }
    home.store
        .write(|writer| writer.advance_scrub(ScrubStep::Database))?;

    let mut survivors = Vec::new();
    for path in damaged {
        survivors.push(format!("a damaged file in the trash: {}", path.display()));
    }
    Ok(survivors)
}
