//! Notes of the sessions that a hook could not import, because another process held the lock.
//!
//! A hook imports only its own session, and one that has ended calls no more hooks. So the next
//! hook of any session makes up for those that were missed. Each note is a file of its own, which
//! needs no lock to be written.

use std::path::PathBuf;

use crate::error::Result;
use crate::files;
use crate::home::{Home, LockedHome};

/// The notes that were there before an import began.
pub struct Missed {
    notes: Vec<PathBuf>,
    /// For each session, text that the names of its sources hold.
    pub name_parts: Vec<String>,
}

fn folder(home: &Home) -> PathBuf {
    files::with_suffix(home.store.path(), ".missed")
}

pub fn note(home: &Home, name_part: &str) -> Result<()> {
    let name = uuid::Uuid::new_v4().to_string();
    files::write(&folder(home).join(name), name_part)
}

impl Missed {
    pub fn read(home: &LockedHome) -> Result<Self> {
        let mut notes = files::list(&folder(home))?;
        notes.retain(|path| path.is_file() && !files::name_of(path).starts_with(files::UNFINISHED));
        let mut name_parts = Vec::new();
        for path in &notes {
            name_parts.extend(files::read_text(path)?);
        }
        Ok(Self { notes, name_parts })
    }

    pub fn includes(&self, source_name: &str) -> bool {
        self.name_parts
            .iter()
            .any(|part| source_name.contains(part))
    }

    /// Removes the notes, once their sessions are imported.
    pub fn clear(&self) -> Result<()> {
        self.notes.iter().try_for_each(|path| files::remove(path))
    }
}
