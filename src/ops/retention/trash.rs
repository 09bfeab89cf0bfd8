//! The trash: a folder for each operation that can be undone.
//!
//! `<time>-<kind>/` holds `<session id>.jsonl.zst` for each session that was removed, or a code
//! rewind's journal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::bundle::{self, Merger, Record, Trust};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Home, LockedHome};
use crate::model::{Header, SessionId, Timestamp};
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
        files::write_with(&path, |out| {
            let mut encoder = zstd::Encoder::new(out, COMPRESSION_LEVEL).at(&path)?;
            encoder.include_checksum(true).at(&path)?;
            let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, encoder);
            bundle::write_to(&mut buffered, &path, |emit| bundle::family(db, id, emit))?;
            let encoder = buffered.into_inner().at(&path)?;
            encoder.finish().at(&path)?;
            Ok(())
        })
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
        std::fs::rename(&self.folder, &renamed).at(&self.folder)?;
        files::remove(&renamed)
    }
}

fn open_bundle(path: &Path) -> io::Result<impl Read> {
    zstd::Decoder::new(File::open(path)?)
}

fn merge_file(merger: &mut Merger, path: &Path) -> Result<()> {
    let input = open_bundle(path).at(path)?;
    bundle::read_from(input, path, &mut |record| merger.take(record))?;
    merger.verify(path)
}

/// Oldest first.
pub fn all(home: &Home) -> Result<Vec<Operation>> {
    let folders = files::list(&home.trash())?.into_iter();
    Ok(folders.filter_map(Operation::from_folder).collect())
}

/// The sessions in the trash that go by this id, start of an id, or name.
pub fn find_sessions(home: &Home, wanted: &str) -> Result<Vec<SessionId>> {
    let mut found = Vec::new();
    if wanted.is_empty() {
        return Ok(found);
    }
    for operation in all(home)? {
        if operation.kind == OperationKind::Rewind {
            continue;
        }
        for (id, path) in operation.sessions()? {
            if first_header(&path).is_some_and(|header| goes_by(&header, wanted)) {
                found.push(id);
            }
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// The header of the session that a file is named for. `None` if the file is too damaged to tell.
fn first_header(path: &Path) -> Option<Box<Header>> {
    let lines = BufReader::new(open_bundle(path).ok()?).split(b'\n');
    for line in lines {
        if let Ok(Record::Session(header)) = serde_json::from_slice(&line.ok()?) {
            return Some(header);
        }
    }
    None
}

fn goes_by(header: &Header, wanted: &str) -> bool {
    let name = header.name.value.as_ref().or(header.title.value.as_ref());
    name.is_some_and(|name| name == wanted)
        || header.id.to_string().starts_with(wanted)
        || header.native_id.starts_with(wanted)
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
