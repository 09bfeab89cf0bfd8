//! One file of a restore: what may be done about it, and doing that without losing a byte that
//! its agent has written.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use super::redacted::{self, Likeness};
use crate::bundle::originals::{damage, digest_of, holds, longest_prefix};
use crate::error::{At, Result};
use crate::files;
use crate::model::tool::file_name;
use crate::platform::disk;
use crate::store::{Db, Original};

/// An agent that rewrites at every turn leaves many generations, and only the most recent are
/// worth comparing with its file.
const MOST_GENERATIONS_READ: usize = 4;

/// What a restore does about one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Create,
    /// What is there is in the archive too.
    Replace,
    /// What is there is the start of a redacted original. It stays, and gains the rest.
    Extend,
    /// It is there already, perhaps with more.
    Present,
    /// What is there is another version that we hold. It stays, since one of ours is redacted.
    Kept,
    /// What is there holds something that we lack.
    Blocked,
}

impl Step {
    pub fn writes(self) -> bool {
        matches!(self, Self::Create | Self::Replace | Self::Extend)
    }
}

pub struct Entry {
    pub path: PathBuf,
    pub step: Step,
    original: Original,
    /// Every generation of the session's files of this name.
    versions: Vec<Original>,
    /// Follows the original's bytes, so that the agent's clean-up spares it.
    renewal: Option<String>,
}

/// Shows whether a file has been written to.
#[derive(PartialEq)]
struct FileState {
    size: u64,
    modified: Option<SystemTime>,
}

impl Entry {
    /// `archived` are all the session's originals.
    pub(super) fn plan(
        db: &Db,
        path: PathBuf,
        original: Original,
        archived: &[Original],
        renewal: Option<String>,
    ) -> Result<Self> {
        let versions = archived
            .iter()
            .filter(|other| file_name(&other.path) == file_name(&original.path))
            .cloned()
            .collect();
        let mut entry = Self {
            path,
            step: Step::Blocked,
            original,
            versions,
            renewal,
        };
        entry.step = entry.compare(db)?;
        Ok(entry)
    }

    /// Returns the step that was taken. The agent may have written since the plan was made, so the
    /// file is compared again, and looked at once more just before it is replaced.
    pub(super) fn apply(&self, db: &Db) -> Result<Step> {
        if !self.step.writes() {
            return Ok(self.step);
        }
        let state = self.file_state();
        let step = self.compare(db)?;
        if !step.writes() {
            return Ok(step);
        }
        if step == Step::Replace && self.step != Step::Replace {
            // The user has agreed to no replacement.
            return Ok(Step::Blocked);
        }
        let mut staged = files::stage(&self.path)?;
        self.fill(db, step, &mut staged)?;
        // Publishing would wait for the disk too, but after the last look at the file.
        disk::flush(staged.as_file()).at(&self.path)?;
        if self.file_state() != state {
            return Ok(Step::Blocked);
        }
        files::publish(staged, &self.path)?;
        Ok(step)
    }

    fn fill(&self, db: &Db, step: Step, out: &mut impl Write) -> Result<()> {
        let mut original = db.open_original(&self.original);
        if step == Step::Extend {
            let kept = io::copy(&mut self.open()?, out).at(&self.path)?;
            io::copy(&mut original.by_ref().take(kept), &mut io::sink()).map_err(damage)?;
        }
        let renewal = self.renewal.as_deref().unwrap_or_default();
        match io::copy(&mut original.chain(renewal.as_bytes()), out) {
            Ok(_) => Ok(()),
            // The system never gives this kind, so it comes from reading the archive.
            Err(error) if error.kind() == io::ErrorKind::Other => Err(damage(error)),
            Err(error) => Err(error).at(&self.path),
        }
    }

    /// Compares what is on disk now with the original, and with its other versions.
    fn compare(&self, db: &Db) -> Result<Step> {
        let path = &self.path;
        if self.file_state().is_none() {
            // An agent that compresses old transcripts unpacks one when it goes on with it.
            let is_compressed = path.extension().is_some_and(|found| found == "zst");
            if is_compressed && path.with_extension("").is_file() {
                return Ok(Step::Present);
            }
            return Ok(Step::Create);
        }
        let whole = [(self.original.size, self.original.hash)];
        if longest_prefix(self.open()?, &whole).at(path)?.is_some() {
            return Ok(Step::Present);
        }
        let is_redacted = redacted::has_marker(db, &self.original)?;
        if is_redacted {
            match redacted::compare(db, &self.original, path)? {
                Likeness::Same | Likeness::FileIsLonger => return Ok(Step::Present),
                Likeness::FileIsShorter => return Ok(Step::Extend),
                Likeness::Different => {}
            }
        }
        let (size, hash) = digest_of(self.open()?).at(path)?;
        if holds(db, &self.versions, size, hash)? {
            return Ok(if is_redacted {
                Step::Kept
            } else {
                Step::Replace
            });
        }
        let long_enough = self.versions.iter().filter(|version| version.size >= size);
        for version in long_enough.rev().take(MOST_GENERATIONS_READ) {
            let likeness = redacted::compare(db, version, path)?;
            if matches!(likeness, Likeness::Same | Likeness::FileIsShorter) {
                return Ok(Step::Kept);
            }
        }
        Ok(Step::Blocked)
    }

    fn open(&self) -> Result<File> {
        files::open_regular(&self.path).at(&self.path)
    }

    /// `None` where nothing is there, not even a link that leads nowhere.
    fn file_state(&self) -> Option<FileState> {
        let path = &self.path;
        let metadata = path.metadata().or_else(|_| path.symlink_metadata()).ok()?;
        Some(FileState {
            size: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}
