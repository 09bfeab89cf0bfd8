//! Merges records into an archive.

use std::cell::RefCell;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

use super::Record;
use super::originals::{self, Candidate};
use crate::error::{At, Error, Result};
use crate::model::{Digest, Header};
use crate::store::{Change, Db, Encoder, OpenChanges, Origin, Prepared, Store, Writer, decompress};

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
    tail: SpooledTempFile,
}

/// Takes records, and lifts the tombstones of their sessions: the caller has decided that they come in.
pub struct Merger<'a> {
    store: &'a Store,
    /// Reads what is committed, while `writer` adds to it.
    db: Db,
    pub writer: Writer,
    lane: OpenChanges,
    encoder: Encoder,
    trust: Trust,
    session: Option<Header>,
    original: Option<Arriving>,
    /// How many originals were passed over, because part of them was missing or altered.
    pub incomplete: u64,
}

impl<'a> Merger<'a> {
    pub fn new(store: &'a Store, trust: Trust) -> Result<Self> {
        let (db, writer, lane, encoder) = (
            store.connection()?,
            store.writer()?,
            OpenChanges::default(),
            Encoder::default(),
        );
        Ok(Self {
            store,
            db,
            writer,
            lane,
            encoder,
            trust,
            session: None,
            original: None,
            incomplete: 0,
        })
    }

    pub fn take(&mut self, record: Record) -> Result<()> {
        if !matches!(record, Record::Chunk { .. }) {
            self.finish_original()?;
        }
        match (record, self.session.as_ref().map(|header| header.id)) {
            (Record::Bundle { .. } | Record::End, _) => self.finish_session()?,
            (Record::Session(mut header), _) => {
                self.finish_session()?;
                if self.trust != Trust::AsStored {
                    header.set_foreign(self.trust == Trust::Foreign);
                }
                self.writer.apply(&mut self.lane, Change::Lift(header.id))?;
                self.writer.apply(
                    &mut self.lane,
                    Change::Open(header.clone(), Origin::Archive),
                )?;
                self.session = Some(*header);
            }
            (Record::Message(message), Some(id)) if message.kind != crate::model::Kind::Title => {
                self.writer.apply(
                    &mut self.lane,
                    Change::Message(id, Prepared::lazily(message)),
                )?;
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
                let is_new = !self
                    .writer
                    .generations(id, &path)?
                    .iter()
                    .any(|held| held.hash == hash);
                let tail = tempfile::spooled_tempfile_in(
                    16 << 20,
                    crate::files::folder_of(self.store.path()),
                );
                self.original = is_new.then_some(Arriving {
                    name: path,
                    is_transcript: transcript,
                    size,
                    hash,
                    from: None,
                    tail,
                });
            }
            (Record::Chunk { start, zstd }, _) => {
                // A chunk that cannot be read shows in the hash of the whole.
                if let Some((original, bytes)) = self.original.as_mut().zip(decompress(&zstd).ok())
                {
                    original.from.get_or_insert(start);
                    original.tail.write_all(&bytes).at(self.store.path())?;
                }
            }
            _ => {}
        }
        self.writer.commit_if_large()
    }

    /// Links what came in, and commits it.
    pub fn finish(&mut self) -> Result<()> {
        self.take(Record::End)?;
        self.writer.link_new_sessions(crate::Agent::fork_style)?;
        self.writer.commit()
    }

    fn finish_session(&mut self) -> Result<()> {
        self.session.take().map_or(Ok(()), |header| {
            self.writer
                .apply(&mut self.lane, Change::Close(header.into()))
        })
    }

    fn finish_original(&mut self) -> Result<()> {
        let Some((arriving, id)) = self
            .original
            .take()
            .zip(self.session.as_ref().map(|header| header.id))
        else {
            return Ok(());
        };
        let held = self.writer.generations(id, &arriving.name)?;
        if !held.is_empty() {
            self.writer.commit()?;
        }
        let (from, tail, db) = (
            arriving.from.unwrap_or(0),
            RefCell::new(arriving.tail),
            &self.db,
        );
        let bases = held
            .iter()
            .rev()
            .filter(|base| from > 0 && base.size >= from)
            .map(Some);
        for base in bases.chain((from == 0).then_some(None)) {
            let open = || -> io::Result<Box<dyn Read>> {
                tail.borrow_mut().rewind()?;
                Ok(match base {
                    Some(base) => Box::new(db.open_original(base).take(from).chain(Shared(&tail))),
                    None => Box::new(Shared(&tail)),
                })
            };
            if open()
                .and_then(originals::digest_of)
                .map_err(originals::damage)?
                == (arriving.size, arriving.hash)
            {
                let (name, is_transcript, size) = (
                    arriving.name.as_str(),
                    arriving.is_transcript,
                    arriving.size,
                );
                let file = Candidate {
                    name,
                    is_transcript,
                    size,
                    path: Path::new(name),
                    open: &open,
                };
                return originals::archive(
                    db,
                    id,
                    &held,
                    &file,
                    &mut self.encoder,
                    &mut |change| {
                        self.writer.apply(&mut self.lane, change)?;
                        self.writer.commit_if_large()
                    },
                );
            }
        }
        self.incomplete += 1;
        Ok(())
    }

    /// An error if an original was passed over.
    pub fn verify(&self, path: &Path) -> Result<()> {
        let problem = format!(
            "{}: {} of its original files are damaged",
            path.display(),
            self.incomplete
        );
        if self.incomplete == 0 {
            Ok(())
        } else {
            Err(Error::damaged_input(problem, "the rest was read"))
        }
    }
}

struct Shared<'a>(&'a RefCell<SpooledTempFile>);

impl Read for Shared<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}
