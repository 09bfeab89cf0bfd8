//! Merges records into an archive.

use std::cell::RefCell;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use super::Record;
use super::originals::{self, Candidate};
use super::tails::{Tail, Tails};
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Agent, Digest, Header, Kind, SessionId};
use crate::store::{
    Change, Db, Encoder, OpenChanges, Origin, Original, Prepared, Store, Writer, decompress,
};

/// An original that is arriving is kept in memory up to this size, and in a file beyond it.
const LARGEST_IN_MEMORY: usize = 16 << 20;

/// Whose the sessions are taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// They come from this user's own archive, which knew.
    AsStored,
    Own,
    Foreign,
}

/// An original whose chunks are arriving.
struct Arriving {
    name: String,
    is_transcript: bool,
    size: u64,
    hash: Digest,
    /// Where its first chunk starts. What lies before must be in a generation that we hold.
    from: Option<u64>,
    tail: RefCell<SpooledTempFile>,
}

/// Takes records, and lifts the tombstones of their sessions: the caller has decided that they
/// come in.
pub struct Merger<'a> {
    store: &'a Store,
    /// Reads what is committed, while `writer` adds to it.
    db: Db,
    pub writer: Writer,
    open: OpenChanges,
    encoder: Encoder,
    trust: Trust,
    session: Option<Header>,
    /// The session that was opened last, whether or not it has ended.
    latest_session: Option<SessionId>,
    /// Unknown records from before any session. They are kept with the first one.
    early_records: Vec<String>,
    original: Option<Arriving>,
    tails: Tails,
    /// How many originals were passed over, because part of them was missing or altered.
    pub incomplete: u64,
}

impl<'a> Merger<'a> {
    pub fn new(store: &'a Store, trust: Trust) -> Result<Self> {
        Ok(Self {
            store,
            db: store.connection()?,
            writer: store.writer()?,
            open: OpenChanges::default(),
            encoder: Encoder::default(),
            trust,
            session: None,
            latest_session: None,
            early_records: Vec::new(),
            original: None,
            tails: Tails::default(),
            incomplete: 0,
        })
    }

    pub fn take(&mut self, record: Record) -> Result<()> {
        if !matches!(record, Record::Chunk { .. } | Record::Unknown(_)) {
            self.finish_original()?;
        }
        let session = self.session.as_ref().map(|header| header.id);
        match (record, session) {
            (Record::Bundle { .. }, _) => {
                self.finish_session()?;
                self.latest_session = None;
            }
            (Record::End, _) => self.finish_session()?,
            (Record::Session(header), _) => self.begin_session(header)?,
            (Record::Unknown(line), _) => match self.latest_session {
                Some(id) => self.apply(Change::UnknownRecord(id, line))?,
                None => self.early_records.push(line),
            },
            // A title's message is derived from the header.
            (Record::Message(message), Some(id)) if message.kind != Kind::Title => {
                self.apply(Change::Message(id, Prepared::lazily(message)))?;
            }
            (
                Record::Original {
                    path,
                    transcript,
                    size,
                    hash,
                },
                Some(id),
            ) => {
                let held = self.writer.generations(id, &path)?;
                if held.iter().all(|generation| generation.hash != hash) {
                    let folder = files::folder_of(self.store.path());
                    let tail = tempfile::spooled_tempfile_in(LARGEST_IN_MEMORY, folder);
                    self.original = Some(Arriving {
                        name: path,
                        is_transcript: transcript,
                        size,
                        hash,
                        from: None,
                        tail: RefCell::new(tail),
                    });
                }
            }
            (Record::Chunk { start, zstd }, _) => {
                // A chunk that cannot be read shows in the hash of the whole.
                if let Some(original) = &mut self.original
                    && let Ok(bytes) = decompress(&zstd)
                {
                    original.from.get_or_insert(start);
                    original
                        .tail
                        .get_mut()
                        .write_all(&bytes)
                        .at(self.store.path())?;
                }
            }
            (Record::Message(_) | Record::Original { .. }, _) => {}
        }
        self.writer.commit_if_large()
    }

    /// Links what came in, and commits it.
    pub fn finish(&mut self) -> Result<()> {
        self.take(Record::End)?;
        self.writer.link_new_sessions(Agent::fork_style)?;
        self.writer.commit()
    }

    /// An error if anything was passed over.
    pub fn verify(&self, path: &Path) -> Result<()> {
        let path = path.display();
        if self.incomplete > 0 {
            let problem = format!(
                "{path}: {} of its original files are damaged",
                self.incomplete
            );
            return Err(Error::damaged_input(problem, "the rest was read"));
        }
        if !self.early_records.is_empty() {
            let problem = format!("{path}: it holds no session, only records of a later release");
            return Err(Error::unavailable(problem, "upgrade sessions"));
        }
        Ok(())
    }

    fn apply(&mut self, change: Change) -> Result<()> {
        self.writer.apply(&mut self.open, change)
    }

    fn begin_session(&mut self, mut header: Box<Header>) -> Result<()> {
        self.finish_session()?;
        if self.trust != Trust::AsStored {
            header.set_foreign(self.trust == Trust::Foreign);
        }
        self.apply(Change::Lift(header.id))?;
        self.apply(Change::Open(header.clone(), Origin::Archive))?;
        for line in std::mem::take(&mut self.early_records) {
            self.apply(Change::UnknownRecord(header.id, line))?;
        }
        self.latest_session = Some(header.id);
        self.session = Some(*header);
        Ok(())
    }

    fn finish_session(&mut self) -> Result<()> {
        match self.session.take() {
            Some(header) => self.apply(Change::Close(Box::new(header))),
            None => Ok(()),
        }
    }

    fn finish_original(&mut self) -> Result<()> {
        let (Some(mut arriving), Some(session)) = (self.original.take(), &self.session) else {
            return Ok(());
        };
        let held = self.writer.generations(session.id, &arriving.name)?;
        let tail = Tail {
            session: session.id,
            start: arriving.start(),
            size: arriving.size,
            hash: arriving.hash,
            bytes: arriving.tail.get_mut(),
        };
        if self.tails.add(&mut self.writer, &held, tail)? {
            return Ok(());
        }
        if !held.is_empty() {
            // They are read through `self.db`, which sees only what is committed.
            self.writer.commit()?;
        }
        for base in arriving.possible_bases(&held) {
            let open = || arriving.open(&self.db, base);
            let digest = open()
                .and_then(originals::digest_of)
                .map_err(originals::damage)?;
            if digest != (arriving.size, arriving.hash) {
                continue;
            }
            let redactions = self.writer.current_redactions()?;
            let file = Candidate {
                name: &arriving.name,
                is_transcript: arriving.is_transcript,
                size: arriving.size,
                path: Path::new(&arriving.name),
                open: &|| redactions.redact_file(open()?),
            };
            let mut apply = |change| {
                self.writer.apply(&mut self.open, change)?;
                self.writer.commit_if_large()
            };
            return originals::archive(
                &self.db,
                session.id,
                &held,
                &file,
                &mut self.encoder,
                &mut apply,
            );
        }
        self.incomplete += 1;
        Ok(())
    }
}

impl Arriving {
    fn start(&self) -> u64 {
        self.from.unwrap_or(0)
    }

    /// The generations that it may go on from, newest first. `None` where it has arrived whole.
    fn possible_bases<'a>(&self, held: &'a [Original]) -> Vec<Option<&'a Original>> {
        if self.start() == 0 {
            return vec![None];
        }
        held.iter()
            .rev()
            .filter(|base| base.size >= self.start())
            .map(Some)
            .collect()
    }

    /// The whole file: the start of `base`, and then what has arrived.
    fn open<'a>(&'a self, db: &'a Db, base: Option<&Original>) -> io::Result<Box<dyn Read + 'a>> {
        self.tail.borrow_mut().rewind()?;
        let tail = SharedReader(&self.tail);
        Ok(match base {
            Some(base) => Box::new(db.open_original(base).take(self.start()).chain(tail)),
            None => Box::new(tail),
        })
    }
}

/// Lets one temporary file be opened for reading again and again.
struct SharedReader<'a>(&'a RefCell<SpooledTempFile>);

impl Read for SharedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}
