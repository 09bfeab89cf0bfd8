//! Notes what a reader reads, so that a checkpoint describes just those bytes, whatever the agent
//! does to its files meanwhile.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;

use super::{Checkpoint, Stamp, Tail, conditions, stamp_of};
use crate::agents::{Files, Source, SourceFile};
use crate::bundle::block_hasher::{BlockHasher, FileHasher};
use crate::model::Timestamp;

/// A source's files, for one reading.
pub struct Watched<'a> {
    files: &'a dyn Files,
    source: &'a Source,
    transcript: &'a SourceFile,
    /// What stands in for the transcript, when the reading goes on from a checkpoint.
    news: Option<&'a [u8]>,
    seen: RefCell<Seen>,
    consulted: RefCell<BTreeMap<String, Option<Stamp>>>,
}

/// What has been read of the transcript.
struct Seen {
    hasher: BlockHasher,
    first_byte: Option<u8>,
    last_byte: Option<u8>,
}

impl<'a> Watched<'a> {
    pub fn from_start(
        files: &'a dyn Files,
        source: &'a Source,
        transcript: &'a SourceFile,
    ) -> Self {
        Self {
            files,
            source,
            transcript,
            news: None,
            seen: RefCell::new(Seen {
                hasher: BlockHasher::after(Vec::new()),
                first_byte: None,
                last_byte: None,
            }),
            consulted: RefCell::default(),
        }
    }

    pub fn going_on(self, checkpoint: &Checkpoint, tail: &'a Tail) -> Self {
        Self {
            news: Some(tail.news()),
            seen: RefCell::new(Seen {
                hasher: tail.hasher_at_news(),
                first_byte: Some(b'{'),
                last_byte: Some(b'\n'),
            }),
            consulted: RefCell::new(checkpoint.consulted.clone()),
            ..self
        }
    }

    /// `None` unless the transcript is plain JSON lines, and was read once to the end of a line.
    pub fn checkpoint(
        self,
        excluded: &[PathBuf],
        reader_state: Vec<u8>,
        messages: u64,
    ) -> Option<Checkpoint> {
        let seen = self.seen.into_inner();
        let is_plain = seen.first_byte == Some(b'{') && seen.last_byte == Some(b'\n');
        if !is_plain || seen.hasher.position() != self.transcript.size {
            return None;
        }
        let side_files = self.source.files.iter().filter(|file| !file.is_transcript);
        Some(Checkpoint {
            conditions: conditions(excluded, self.source, self.transcript),
            size: self.transcript.size,
            hash: seen.hasher.digest(),
            messages,
            consulted: self.consulted.into_inner(),
            archived: side_files
                .map(|file| (file.name.clone(), stamp_of(file)))
                .collect(),
            blocks: seen.hasher.into_blocks(),
            reader_state,
        })
    }
}

/// The stamp of a file that a reader asks for, which need not be one of its source's.
pub(super) fn stamp_in(source: &Source, name: &str) -> Option<Stamp> {
    match source.files.iter().find(|file| file.name == name) {
        Some(listed) => Some(stamp_of(listed)),
        None if crate::files::stays_inside(name) => {
            SourceFile::find(&source.root, name, false).map(|file| stamp_of(&file))
        }
        None => None,
    }
}

impl Files for Watched<'_> {
    fn transcripts(&self) -> Vec<String> {
        self.files.transcripts()
    }

    fn side_files(&self) -> Vec<String> {
        self.files.side_files()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        if name != self.transcript.name {
            let stamp = stamp_in(self.source, name);
            self.consulted.borrow_mut().insert(name.into(), stamp);
            return self.files.open(name);
        }
        let content = match self.news {
            Some(news) => Box::new(news),
            None => self.files.open(name)?,
        };
        let seen = &self.seen;
        Ok(Box::new(Hashing { content, seen }))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.files.path(name)
    }

    fn modified(&self, name: &str) -> Timestamp {
        self.files.modified(name)
    }
}

struct Hashing<'a> {
    content: Box<dyn Read + 'a>,
    seen: &'a RefCell<Seen>,
}

impl Read for Hashing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        let bytes = &buffer[..length];
        let mut seen = self.seen.borrow_mut();
        seen.hasher.add(bytes);
        seen.first_byte = seen.first_byte.or(bytes.first().copied());
        seen.last_byte = bytes.last().copied().or(seen.last_byte);
        Ok(length)
    }
}
