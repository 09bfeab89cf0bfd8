//! Backups: verified copies of the home, each a home itself.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::agents::Walk;
use crate::error::{At, Result};
use crate::files;
use crate::home::{self, Home};
use crate::model::Timestamp;

/// The key under which the time of the last success is kept.
pub const LAST_BACKUP: &str = "last backup";

pub struct Backup {
    pub path: PathBuf,
    pub bytes: u64,
    pub rotated: usize,
}

/// The caller holds the turn. A backup has its final name only once it is whole.
pub fn back_up(home: &Home, folder: &Path, keep: Option<NonZeroUsize>) -> Result<Backup> {
    // The end of the name tells this archive's backups from all else in the folder.
    let mark = format!(
        "-{}",
        home.store
            .connection()?
            .uuid()?
            .chars()
            .take(8)
            .collect::<String>()
    );
    let staged = folder.join(format!("{}sessions{mark}", files::UNFINISHED));
    files::create_dir(folder)?;
    files::remove(&staged)?;
    if let Err(error) = copy(home, &staged) {
        files::remove(&staged)?;
        return Err(error);
    }
    let now = Timestamp::now();
    let path = folder.join(format!(
        "sessions-{}{mark}",
        now.utc().format("%Y%m%dT%H%M%S%3fZ")
    ));
    std::fs::rename(&staged, &path).at(&path)?;
    files::sync_dir(folder)?;

    let is_older = |other: &PathBuf| {
        let time = files::name_of(other)
            .strip_prefix("sessions-")
            .and_then(|rest| rest.strip_suffix(&mark));
        *other != path
            && time.is_some_and(|time| time.len() == 19 && time.ends_with('Z'))
            && other.join(home::DATABASE).is_file()
    };
    let older: Vec<_> = files::list(folder)?.into_iter().filter(is_older).collect();
    let rotated = keep.map_or(0, |keep| older.len().saturating_sub(keep.get() - 1));
    for old in &older[..rotated] {
        std::fs::rename(old, &staged).at(old)?;
        files::remove(&staged)?;
    }
    if !home.store.is_read_only() {
        home.store
            .write(|writer| writer.set_meta(LAST_BACKUP, &now.to_string()))?;
    }
    let database = path.join(home::DATABASE);
    Ok(Backup {
        bytes: database.metadata().at(&database)?.len(),
        path,
        rotated,
    })
}

fn copy(home: &Home, to: &Path) -> Result<()> {
    home.store.copy_to(&to.join(home::DATABASE))?;
    let mut copies = vec![(
        home::beside(home.store.path(), home::CONFIG),
        to.join(home::CONFIG),
    )];
    for (from, name) in [
        (home.memories(), home::MEMORIES),
        (home.trash(), home::TRASH),
    ] {
        let mut walk = Walk::new(&from);
        copies.extend(
            walk.below("", true, 6)
                .iter()
                .map(|file| (from.join(&file.name), to.join(name).join(&file.name))),
        );
        walk.failures.pop().map_or(Ok(()), Err)?;
    }
    for (from, to) in copies.iter().filter(|(from, _)| from.is_file()) {
        files::write_with(to, |out| {
            std::io::copy(&mut std::fs::File::open(from).at(from)?, out).at(to)
        })?;
    }
    Ok(())
}
