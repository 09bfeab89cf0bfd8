//! The trash: a folder for each operation that can be undone.
//!
//! `<time>-<kind>/` holds `<session id>.jsonl.zst` for each session that was removed, or a code
//! rewind's journal.

use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::bundle::{self, Emit, Merger, Record, Trust};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Home, LockedHome};
use crate::model::{SessionId, Timestamp};
use crate::platform::disk;
use crate::store::Db;

pub const KEPT_DAYS: u64 = 14;
const KEPT: Duration = Duration::from_secs(KEPT_DAYS * 24 * 3600);
const TIME_FORMAT: &str = "%Y%m%dT%H%M%S%3f";
const BUNDLE_SUFFIX: &str = ".jsonl.zst";
const COMPRESSION_LEVEL: i32 = 3;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum OperationKind {
    Prune,
    Delete,
    Rewind,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub folder: PathBuf,
    pub kind: OperationKind,
    pub time: Timestamp,
}

impl Operation {
    /// Its folder is made by the first file that is put in it.
    pub fn begin(home: &LockedHome, kind: OperationKind) -> Result<Self> {
        let mut time = Timestamp::now();
        // The newest must sort last, even if the clock was set back.
        if let Some(last) = all(home)?.last() {
            time = time.max(last.time.next());
        }
        let name = format!("{}-{kind}", time.utc().format(TIME_FORMAT));
        Ok(Self {
            folder: home.trash().join(name),
            kind,
            time,
        })
    }

    fn from_folder(folder: PathBuf) -> Option<Self> {
        let (time, kind) = files::name_of(&folder).split_once('-')?;
        let time = chrono::NaiveDateTime::parse_from_str(time, TIME_FORMAT).ok()?;
        Some(Self {
            kind: kind.parse().ok()?,
            time: Timestamp::from_millis(time.and_utc().timestamp_millis()),
            folder,
        })
    }

    pub fn id(&self) -> &str {
        files::name_of(&self.folder)
    }

    /// The sessions that it has a file for, each with that file.
    pub fn sessions(&self) -> Result<Vec<(SessionId, PathBuf)>> {
        let mut sessions = Vec::new();
        for path in files::list(&self.folder)? {
            if let Some((stem, _)) = files::name_of(&path).split_once('.')
                && let Ok(id) = stem.parse()
            {
                sessions.push((id, path));
            }
        }
        Ok(sessions)
    }

    /// Writes a session and its sub-agents, durably.
    pub(super) fn keep(&self, db: &Db, id: SessionId) -> Result<()> {
        let path = self.folder.join(format!("{id}{BUNDLE_SUFFIX}"));
        write_bundle(&path, |emit| bundle::family(db, id, emit))
    }

    /// Merges its sessions back, and returns how many. The files go only once that is on disk.
    pub fn bring_back(&self, home: &LockedHome) -> Result<usize> {
        let sessions = self.sessions()?;
        let mut merger = Merger::new(&home.store, Trust::AsStored)?;
        merger.writer.make_durable()?;
        // One damaged file does not keep the other sessions from coming back.
        let mut first_fault = None;
        for (_, path) in &sessions {
            match merge_file(&mut merger, path) {
                Ok(()) => {}
                Err(error @ Error::Database(_)) => return Err(error),
                Err(error) => first_fault = first_fault.or(Some(error)),
            }
        }
        merger.finish()?;
        if let Some(fault) = first_fault {
            return Err(fault);
        }
        self.discard()?;
        Ok(sessions.len())
    }

    /// Renamed first, so that a kill never leaves half an operation to be undone.
    pub fn discard(&self) -> Result<()> {
        let name = format!("{}{}", files::UNFINISHED, self.id());
        let renamed = self.folder.with_file_name(name);
        disk::rename(&self.folder, &renamed).at(&self.folder)?;
        files::remove(&renamed)
    }
}

/// Writes a bundle durably, and whole or not at all.
pub fn write_bundle(path: &Path, fill: impl FnOnce(Emit) -> Result<()>) -> Result<()> {
    files::write_with(path, |out| {
        let mut encoder = zstd::Encoder::new(out, COMPRESSION_LEVEL).at(path)?;
        encoder.include_checksum(true).at(path)?;
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, encoder);
        bundle::write_to(&mut buffered, path, fill)?;
        let encoder = buffered.into_inner().at(path)?;
        encoder.finish().at(path)?;
        Ok(())
    })
}

pub fn open_bundle(path: &Path) -> io::Result<impl Read> {
    zstd::Decoder::new(File::open(path)?)
}

fn merge_file(merger: &mut Merger, path: &Path) -> Result<()> {
    let input = open_bundle(path).at(path)?;
    // An erased session is still in a file that was too damaged to be rewritten.
    let mut is_erased = false;
    bundle::read_from(input, path, &mut |record| {
        if let Record::Session(header) = &record {
            is_erased = merger.writer.is_erased(header)?;
        }
        if is_erased {
            return Ok(());
        }
        merger.take(record)
    })?;
    merger.verify(path)
}

/// Oldest first.
pub fn all(home: &Home) -> Result<Vec<Operation>> {
    let folders = files::list(&home.trash())?.into_iter();
    Ok(folders.filter_map(Operation::from_folder).collect())
}

/// Removes what has expired, and what a killed process left unfinished.
pub fn sweep(home: &LockedHome) -> Result<()> {
    let oldest_kept = Timestamp::now().before(KEPT);
    files::remove_unfinished(&home.trash())?;
    for operation in all(home)? {
        files::remove_unfinished(&operation.folder)?;
        if operation.time < oldest_kept || operation.sessions()?.is_empty() {
            operation.discard()?;
        }
    }
    Ok(())
}
