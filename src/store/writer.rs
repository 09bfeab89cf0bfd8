//! The one write path: transactions, and the changes that a [`Writer`] applies in them.

use foldhash::{HashMap, HashSet};

use super::facts::FactPages;
use super::merge::{Merge, Replaced};
use super::originals::Growing;
use super::reindex::IndexAge;
use super::wal::Wal;

use super::{
    Chunk, Db, Encoder, Origin, OriginalId, Prepared, SavedCheckpoint, SourceState, Tally, Writer,
};
use crate::error::{Error, Result};
use crate::model::{Header, Message, MessageKey, SessionId};

/// A step of a merge. The database is valid after any of them, and repeating them changes nothing.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every change is a message"
)]
pub enum Change {
    /// Begins a copy of a session.
    Open(Box<Header>, Origin),
    /// Begins a copy from an agent's file, without the start that was merged before. The header
    /// covers that too.
    Reopen(Box<Header>),
    Message(SessionId, Prepared),
    /// Ends the copy, with all that is now known about the session.
    Close(Box<Header>),
    /// Begins a generation of a source file, or the tail of the one that it `extends`.
    Original {
        session: SessionId,
        path: String,
        is_transcript: bool,
        extends: Option<OriginalId>,
    },
    Chunk(Chunk),
    /// A title for whichever session in `folder` holds the message `key`.
    TitleHint {
        folder: String,
        key: MessageKey,
        title: String,
        is_foreign: bool,
    },
    /// A source has been read to its end.
    Source(SourceState),
    Checkpoint(SavedCheckpoint),
    /// A removed session may come back, and its family with it.
    Lift(SessionId),
    /// A line of a bundle that only a later release understands.
    UnknownRecord(SessionId, String),
}

impl Change {
    /// The memory that it takes while it waits.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Message(_, message) => message.bytes(),
            Self::Chunk(chunk) => chunk.compressed.len(),
            Self::Checkpoint(checkpoint) => checkpoint.state.len(),
            _ => size_of::<Header>(),
        }
    }
}

/// What one stream of changes has open. Each reading thread has its own.
#[derive(Default)]
pub struct OpenChanges {
    merges: HashMap<SessionId, Merge>,
    original: Option<Growing>,
}

impl Writer {
    /// Bounds the WAL, and how long other writers wait.
    const BYTES_PER_COMMIT: usize = 48 << 20;

    pub(super) fn new(db: Db, wal: Wal) -> Result<Self> {
        db.0.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")?;
        db.values::<i64>("PRAGMA journal_size_limit = 67108864", [])?;
        Ok(Self {
            db,
            wal,
            wal_bytes: 0,
            encoder: Encoder::default(),
            facts: FactPages::default(),
            written: 0,
            sound_texts: HashSet::default(),
            replaced: Replaced::default(),
            additions: HashMap::default(),
            outdated_openings: HashSet::default(),
            index_age: IndexAge::Unchecked,
            redactions: None,
            tally: Tally::default(),
        })
    }

    /// Takes the write lock at once: a read that later tried to write would fail without waiting.
    pub(super) fn begin(&mut self) -> Result<()> {
        if self.db.0.is_autocommit() {
            self.execute("BEGIN IMMEDIATE", [])?;
            self.wal_bytes = self.wal.bytes();
            self.index_age = IndexAge::Unchecked;
            self.redactions = None;
            self.db.1.take();
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.db.0.is_autocommit() {
            self.flush()?;
            self.execute("COMMIT", [])?;
            self.wal.keep_bounded(&self.db, self.wal_bytes);
        }
        self.written = 0;
        Ok(())
    }

    pub fn commit_if_large(&mut self) -> Result<()> {
        if self.written >= Self::BYTES_PER_COMMIT {
            self.commit()
        } else {
            Ok(())
        }
    }

    /// Makes this writer's commits survive a power cut, for when the only other copy is about to go.
    pub fn make_durable(&mut self) -> Result<()> {
        Ok(self.db.0.execute_batch("PRAGMA synchronous = FULL")?)
    }

    pub fn apply(&mut self, open: &mut OpenChanges, change: Change) -> Result<()> {
        self.begin()?;
        let unopened = || {
            Error::damaged_input(
                "a record comes before the session or file that it belongs to",
                "",
            )
        };
        match change {
            Change::Open(header, origin) => {
                open.merges
                    .insert(header.id, self.open_merge(&header, origin)?);
            }
            Change::Reopen(header) => {
                open.merges.insert(header.id, self.reopen_merge(&header)?);
            }
            Change::Message(id, message) => {
                self.merge_message(open.merges.get_mut(&id).ok_or_else(unopened)?, message)?
            }
            Change::Close(header) => self.close_merge(
                open.merges.remove(&header.id).ok_or_else(unopened)?,
                *header,
            )?,
            Change::Original {
                session,
                path,
                is_transcript,
                extends,
            } => {
                open.original =
                    Some(self.begin_original(session, &path, is_transcript, extends)?);
            }
            Change::Chunk(chunk) => {
                self.add_chunk(open.original.as_mut().ok_or_else(unopened)?, &chunk)?
            }
            Change::TitleHint {
                folder,
                key,
                title,
                is_foreign,
            } => {
                let title = self.redacted(title)?;
                self.add_title_hint(&folder, key, &title, is_foreign)?;
            }
            Change::Source(state) => self.save_source(&state)?,
            Change::Checkpoint(checkpoint) => self.save_checkpoint(&checkpoint)?,
            Change::Lift(id) => self.lift(id)?,
            Change::UnknownRecord(id, line) => self.keep_unknown_record(id, line)?,
        }
        Ok(())
    }

    /// Merges a session that is at hand in memory.
    pub fn merge(
        &mut self,
        header: Header,
        messages: impl IntoIterator<Item = Message>,
    ) -> Result<()> {
        self.begin()?;
        let mut merge = self.open_merge(&header, Origin::Archive)?;
        // No original holds these messages.
        merge.pack = None;
        for message in messages {
            self.merge_message(&mut merge, Prepared::lazily(message))?;
        }
        self.close_merge(merge, header)?;
        self.flush()
    }

    pub(super) fn last_row(&self) -> Result<u32> {
        u32::try_from(self.db.0.last_insert_rowid()).map_err(|_| super::archive_is_full())
    }
}
