//! The trash: a folder for each operation that can be undone.
//!
//! `<time>-<kind>/` holds `<session id>.jsonl.zst` for each session that was removed, or a code rewind's journal.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::bundle::{self, Merger, Trust};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Home;
use crate::model::{SessionId, Timestamp};
use crate::store::Db;

pub const KEPT_DAYS: u64 = 14;
const TIME: &str = "%Y%m%dT%H%M%S%3f";
const BUNDLE: &str = ".jsonl.zst";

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
    pub fn begin(home: &Home, kind: OperationKind) -> Result<Self> {
        let time = Timestamp::now().max(
            all(home)?
                .last()
                .map(|last| last.time.next())
                .unwrap_or_default(),
        );
        Ok(Self {
            folder: home
                .trash()
                .join(format!("{}-{kind}", time.utc().format(TIME))),
            kind,
            time,
        })
    }

    fn at(folder: PathBuf) -> Option<Self> {
        let (time, kind) = files::name_of(&folder).split_once('-')?;
        let time = chrono::NaiveDateTime::parse_from_str(time, TIME)
            .ok()?
            .and_utc()
            .timestamp_millis();
        Some(Self {
            kind: kind.parse().ok()?,
            time: Timestamp::from_millis(time),
            folder,
        })
    }

    pub fn id(&self) -> &str {
        files::name_of(&self.folder)
    }

    /// The sessions that it has a file for.
    pub fn sessions(&self) -> Result<Vec<(SessionId, PathBuf)>> {
        let named =
            |path: PathBuf| Some((files::name_of(&path).split_once('.')?.0.parse().ok()?, path));
        Ok(files::list(&self.folder)?
            .into_iter()
            .filter_map(named)
            .collect())
    }

    /// Writes a session and its sub-agents, durably.
    pub fn keep(&self, db: &Db, id: SessionId) -> Result<()> {
        let path = self.folder.join(format!("{id}{BUNDLE}"));
        files::write_with(&path, |out| {
            let mut packed = zstd::Encoder::new(out, 3).at(&path)?;
            packed.include_checksum(true).at(&path)?;
            let mut buffered = std::io::BufWriter::with_capacity(1 << 16, packed);
            bundle::write_to(&mut buffered, &path, |emit| bundle::family(db, id, emit))?;
            buffered
                .into_inner()
                .map_err(std::io::IntoInnerError::into_error)
                .and_then(zstd::Encoder::finish)
                .map(drop)
                .at(&path)
        })
    }

    /// Merges its sessions back, and returns how many. The files go only once that is on disk.
    pub fn bring_back(&self, home: &Home) -> Result<usize> {
        let (sessions, mut merger) = (self.sessions()?, Merger::new(&home.store, Trust::AsStored)?);
        merger.writer.make_durable()?;
        let mut fault = None;
        for (_, path) in &sessions {
            match read(path, &mut |record| merger.take(record)).and_then(|()| merger.verify(path)) {
                Err(error @ Error::Database(_)) => return Err(error),
                other => fault = fault.or(other.err()),
            }
        }
        merger.finish()?;
        fault
            .map_or_else(|| self.discard(), Err)
            .map(|()| sessions.len())
    }

    /// Renamed first, so that a kill never leaves half an operation to be undone.
    pub fn discard(&self) -> Result<()> {
        let doomed = self
            .folder
            .with_file_name(format!("{}{}", files::UNFINISHED, self.id()));
        std::fs::rename(&self.folder, &doomed).at(&self.folder)?;
        files::remove(&doomed)
    }
}

pub fn read(path: &Path, emit: bundle::Emit) -> Result<()> {
    bundle::read_from(
        File::open(path).and_then(zstd::Decoder::new).at(path)?,
        path,
        emit,
    )
}

/// Oldest first.
pub fn all(home: &Home) -> Result<Vec<Operation>> {
    Ok(files::list(&home.trash())?
        .into_iter()
        .filter_map(Operation::at)
        .collect())
}

/// Removes what has expired, and what a killed process left unfinished. The caller holds the turn.
pub fn sweep(home: &Home) -> Result<()> {
    let expired = Timestamp::now().before(Duration::from_secs(KEPT_DAYS * 24 * 3600));
    files::remove_unfinished(&home.trash())?;
    for operation in all(home)? {
        files::remove_unfinished(&operation.folder)?;
        if operation.time < expired || operation.sessions()?.is_empty() {
            operation.discard()?;
        }
    }
    Ok(())
}
