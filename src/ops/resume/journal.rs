//! Changes a set of files all or none, even across a kill, and takes the change back.
//!
//! The journal, with both states of every file, is on disk before the first file changes. A marker stands beside it
//! until the last one has. Whoever finds a marker puts the files back as they were. Callers hold the turn.

use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde::{Deserialize, Serialize};

use super::code::is_in_bounds;
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Home;
use crate::model::SessionId;
use crate::ops::retention::trash::{self, Operation, OperationKind};

const MARKER: &str = "in-progress";

/// A file's bytes before and after. `None` is no file.
pub struct FileState {
    pub path: PathBuf,
    pub from: Option<Vec<u8>>,
    pub to: Option<Vec<u8>>,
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
}

impl Entry {
    fn holds(&self, content: &Option<String>) -> Result<bool> {
        Ok(files::read_bytes(&self.path)?.map(|bytes| BASE64_STANDARD.encode(bytes)) == *content)
    }

    fn set(&self, content: &Option<String>) -> Result<()> {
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
        staged
            .as_file()
            .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(
                self.mode.unwrap_or(0o644),
            ))
            .at(&self.path)?;
        files::publish(staged, &self.path)
    }
}

#[cfg(unix)]
fn mode_of(path: &Path) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o777)
}

#[cfg(not(unix))]
fn mode_of(_: &Path) -> Option<u32> {
    None
}

pub fn apply(
    home: &Home,
    session: SessionId,
    project: &Path,
    changes: &[FileState],
) -> Result<Operation> {
    let encode =
        |content: &Option<Vec<u8>>| content.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes));
    let entry = |file: &FileState| Entry {
        path: file.path.clone(),
        from: encode(&file.from),
        to: encode(&file.to),
        mode: mode_of(&file.path),
    };
    let journal = Journal {
        project: project.into(),
        files: changes.iter().map(entry).collect(),
    };
    // The user may have thought about the plan for a while.
    journal.expect(
        |entry| &entry.from,
        "since the plan was made",
        "run it again",
    )?;
    let operation = Operation::begin(home, OperationKind::Rewind)?;
    files::write(&operation.folder.join(MARKER), "")?;
    let path = operation.folder.join(format!("{session}.json"));
    files::write_with(&path, |out| serde_json::to_writer(out, &journal).at(&path))?;
    match journal
        .files
        .iter()
        .try_for_each(|entry| entry.set(&entry.to))
    {
        Ok(()) => files::remove(&operation.folder.join(MARKER)).map(|()| operation),
        Err(error) => roll_back(&operation, false).and(Err(error)),
    }
}

impl Journal {
    fn of(operation: &Operation) -> Result<Option<Self>> {
        let Some((_, path)) = operation.sessions()?.pop() else {
            return Ok(None);
        };
        let journal: Self = serde_json::from_slice(&std::fs::read(&path).at(&path)?).at(&path)?;
        let is_safe = |entry: &&Entry| {
            entry
                .path
                .strip_prefix(&journal.project)
                .is_ok_and(|below| is_in_bounds(&journal.project, below))
        };
        match journal.files.iter().find(|entry| !is_safe(entry)) {
            Some(entry) => Err(Error::conflict(
                format!(
                    "{} is no longer a plain file of its project",
                    entry.path.display()
                ),
                "",
            )),
            None => Ok(Some(journal)),
        }
    }

    fn expect(&self, state: fn(&Entry) -> &Option<String>, when: &str, hint: &str) -> Result<()> {
        for entry in &self.files {
            if !entry.holds(state(entry))? && !entry.holds(&entry.from)? {
                return Err(Error::conflict(
                    format!("{} has changed {when}", entry.path.display()),
                    hint,
                ));
            }
        }
        Ok(())
    }
}

/// Returns how many files the operation had. Unless `forced`, one that someone has changed since is left alone.
fn roll_back(operation: &Operation, forced: bool) -> Result<usize> {
    let entries = Journal::of(operation)?
        .map(|journal| journal.files)
        .unwrap_or_default();
    for entry in &entries {
        files::remove_unfinished(files::folder_of(&entry.path))?;
        if forced || entry.holds(&entry.to)? {
            entry.set(&entry.from)?;
        }
    }
    operation.discard().map(|()| entries.len())
}

/// Takes back a rewind that a kill interrupted. Returns whether there was one.
pub fn recover(home: &Home) -> Result<bool> {
    let interrupted: Vec<_> = trash::all(home)?
        .into_iter()
        .filter(|operation| operation.folder.join(MARKER).exists())
        .collect();
    interrupted
        .iter()
        .try_for_each(|operation| roll_back(operation, false).map(drop))?;
    Ok(!interrupted.is_empty())
}

/// Reverses a code rewind, and returns the number of files.
pub fn undo(operation: &Operation, forced: bool) -> Result<usize> {
    if let Some(journal) = Journal::of(operation)?.filter(|_| !forced) {
        journal.expect(
            |entry| &entry.to,
            "since the rewind",
            "nothing was changed; --force overwrites it",
        )?;
    }
    files::write(&operation.folder.join(MARKER), "")?;
    roll_back(operation, forced)
}

pub fn rewound_files(operation: &Operation) -> Result<Vec<PathBuf>> {
    let paths = |journal: Journal| {
        journal
            .files
            .iter()
            .map(|entry| journal.project.join(&entry.path))
            .collect()
    };
    Ok(Journal::of(operation)?.map(paths).unwrap_or_default())
}
