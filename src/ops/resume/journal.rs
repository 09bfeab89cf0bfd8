//! Changes a set of files all or none, even across a kill, and takes the change back.
//!
//! The journal, with both states of every file, is on disk before the first file changes. A marker
//! stands beside it until the last one has. Whoever finds a marker puts the files back as they
//! were.

use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde::{Deserialize, Serialize};

use super::bounds::is_in_bounds;
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::LockedHome;
use crate::model::SessionId;
use crate::ops::retention::trash::{self, Operation, OperationKind};
use crate::text::marker as redaction;

const MARKER: &str = "in-progress";

/// The permissions of a file that was missing when the journal was written.
#[cfg(unix)]
const USUAL_MODE: u32 = 0o644;

/// A file's bytes before and after. `None` is no file.
pub struct FileChange {
    pub path: PathBuf,
    pub from: Option<Vec<u8>>,
    pub to: Option<Vec<u8>>,
}

/// What becomes of a file that someone has changed since the rewind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaterChanges {
    Keep,
    Overwrite,
}

/// Stored in the trash as `<session id>.json`.
#[derive(Serialize, Deserialize)]
struct Journal {
    project: PathBuf,
    files: Vec<Entry>,
}

/// Contents are in base64.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    from: Option<String>,
    to: Option<String>,
    /// The Unix permissions that it had.
    mode: Option<u32>,
    /// Whether the file itself held a redaction marker, as code about redaction may.
    #[serde(default)]
    had_redaction: bool,
}

impl Entry {
    fn of(change: &FileChange) -> Self {
        Self {
            path: change.path.clone(),
            from: encode(change.from.as_deref()),
            to: encode(change.to.as_deref()),
            mode: mode_of(&change.path),
            had_redaction: change.from.as_deref().is_some_and(redaction::is_in),
        }
    }

    /// True when a secret was redacted in the content that the file had, so that is lost.
    fn is_redacted(&self) -> bool {
        let from = BASE64_STANDARD.decode(self.from.as_deref().unwrap_or_default());
        !self.had_redaction && from.is_ok_and(|bytes| redaction::is_in(&bytes))
    }

    fn on_disk(&self) -> Result<Option<String>> {
        Ok(encode(files::read_bytes(&self.path)?.as_deref()))
    }

    fn write(&self, content: Option<&str>) -> Result<()> {
        let Some(content) = content else {
            return files::remove(&self.path);
        };
        let bytes = BASE64_STANDARD
            .decode(content)
            .map_err(std::io::Error::other)
            .at(&self.path)?;
        std::fs::create_dir_all(files::folder_of(&self.path)).at(&self.path)?;
        let staged = files::stage(&self.path)?;
        std::fs::write(&staged, bytes).at(&self.path)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = std::fs::Permissions::from_mode(self.mode.unwrap_or(USUAL_MODE));
            staged.as_file().set_permissions(mode).at(&self.path)?;
        }
        files::publish(staged, &self.path)
    }

    fn changed_since(&self, when: &str, hint: &str) -> Error {
        let problem = format!("{} has changed since {when}", self.path.display());
        Error::conflict(problem, hint)
    }
}

fn encode(content: Option<&[u8]>) -> Option<String> {
    content.map(|bytes| BASE64_STANDARD.encode(bytes))
}

#[cfg(unix)]
fn mode_of(path: &Path) -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    Some(path.metadata().ok()?.mode() & 0o777)
}

#[cfg(not(unix))]
fn mode_of(_: &Path) -> Option<u32> {
    None
}

/// Makes all the changes or none, and leaves their journal in the trash.
pub fn apply(
    home: &LockedHome,
    session: SessionId,
    project: &Path,
    changes: &[FileChange],
) -> Result<()> {
    let journal = Journal {
        project: project.into(),
        files: changes.iter().map(Entry::of).collect(),
    };
    // The user may have thought about the plan for a while.
    for entry in &journal.files {
        if entry.on_disk()? != entry.from {
            return Err(entry.changed_since("the plan was made", "run it again"));
        }
    }
    let operation = Operation::begin(home, OperationKind::Rewind)?;
    files::write(&marker(&operation), "")?;
    let path = operation.folder.join(format!("{session}.json"));
    files::write_with(&path, |out| serde_json::to_writer(out, &journal).at(&path))?;
    for entry in &journal.files {
        if let Err(error) = entry.write(entry.to.as_deref()) {
            roll_back(&operation, LaterChanges::Keep)?;
            return Err(error);
        }
    }
    files::remove(&marker(&operation))
}

fn marker(operation: &Operation) -> PathBuf {
    operation.folder.join(MARKER)
}

/// The entries of an operation's journal. There are none if a kill came before it was written.
fn entries(operation: &Operation) -> Result<Vec<Entry>> {
    let Some((_, path)) = operation.sessions()?.pop() else {
        return Ok(Vec::new());
    };
    let bytes = std::fs::read(&path).at(&path)?;
    let journal: Journal = serde_json::from_slice(&bytes).at(&path)?;
    for entry in &journal.files {
        let below = entry.path.strip_prefix(&journal.project);
        if !below.is_ok_and(|below| is_in_bounds(&journal.project, below)) {
            let path = entry.path.display();
            let problem = format!("{path} is no longer a plain file of its project");
            return Err(Error::conflict(problem, ""));
        }
    }
    Ok(journal.files)
}

/// Puts the files back, discards the operation, and returns how many files it had.
fn roll_back(operation: &Operation, later_changes: LaterChanges) -> Result<usize> {
    let entries = entries(operation)?;
    for entry in &entries {
        files::remove_unfinished(files::folder_of(&entry.path))?;
        if entry.is_redacted() {
            continue;
        }
        if later_changes == LaterChanges::Overwrite || entry.on_disk()? == entry.to {
            entry.write(entry.from.as_deref())?;
        }
    }
    operation.discard()?;
    Ok(entries.iter().filter(|entry| !entry.is_redacted()).count())
}

/// Takes back a rewind that a kill interrupted. Returns whether there was one.
pub fn recover(home: &LockedHome) -> Result<bool> {
    let mut was_needed = false;
    for operation in trash::all(home)? {
        if marker(&operation).exists() {
            roll_back(&operation, LaterChanges::Keep)?;
            was_needed = true;
        }
    }
    Ok(was_needed)
}

/// Reverses a code rewind, and returns the number of files.
pub fn undo(
    _home: &LockedHome,
    operation: &Operation,
    later_changes: LaterChanges,
) -> Result<usize> {
    for entry in entries(operation)? {
        if later_changes == LaterChanges::Keep {
            if entry.is_redacted() {
                let path = entry.path.display();
                return Err(Error::conflict(
                    format!("{path} cannot be rebuilt exactly, as a secret in it was redacted"),
                    "nothing was changed; --force leaves it alone, and puts the others back",
                ));
            }
            let content = entry.on_disk()?;
            if content != entry.to && content != entry.from {
                let hint = "nothing was changed; --force overwrites it";
                return Err(entry.changed_since("the rewind", hint));
            }
        }
    }
    files::write(&marker(operation), "")?;
    roll_back(operation, later_changes)
}

/// The contents of files that a journal holds, from before the rewind and after.
pub fn journal_contents(path: &Path) -> Result<Vec<Vec<u8>>> {
    let journal: Journal = serde_json::from_slice(&std::fs::read(path).at(path)?).at(path)?;
    let entries = journal.files.into_iter();
    let encoded = entries.flat_map(|entry| [entry.from, entry.to]).flatten();
    Ok(encoded
        .flat_map(|text| BASE64_STANDARD.decode(text))
        .collect())
}

/// The files that a code rewind changed.
pub fn rewound_files(operation: &Operation) -> Result<Vec<PathBuf>> {
    let entries = entries(operation)?;
    Ok(entries.into_iter().map(|entry| entry.path).collect())
}
