//! The one write path.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use rusqlite::params;

use super::facts::FactPages;
use super::merge::Merge;
use super::originals::Growing;
use super::{Chunk, Db, Encoder, Origin, OriginalId, Prepared, SessionRow, SourceState};
use crate::error::{Error, Result};
use crate::model::{Header, Kind, Message, MessageKey, SessionId, Timestamp, Tokens};

/// How far into a session its opening is looked for, so that a later append does not pay for it.
const OPENING_WITHIN: u32 = 200;

/// A step of a merge. The database is valid after any of them, and repeating them changes nothing.
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every change is a message"
)]
pub enum Change {
    /// Begins a copy of a session.
    Open(Box<Header>, Origin),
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
    /// A removed session may come back, and its family with it.
    Lift(SessionId),
}

impl Change {
    /// The memory that it takes while it waits.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Message(_, message) => message.bytes(),
            Self::Chunk(chunk) => chunk.compressed.len(),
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

/// What a writer has added.
#[derive(Default)]
pub struct Tally {
    pub messages: u64,
    pub changed: HashSet<SessionId>,
    pub lifted: bool,
}

/// What a transaction has added to one session, kept here so that its row is written once.
#[derive(Default)]
struct Additions {
    last_number: u32,
    messages: u64,
    compactions: u64,
    events: u64,
    snapshots: u64,
    usage: Tokens,
    times: Option<(Timestamp, Timestamp)>,
    needs_recount: bool,
    needs_opening: bool,
}

/// Writes in transactions that begin with the first change and end at [`Writer::commit`]. Dropping it rolls back.
pub struct Writer {
    pub(super) db: Db,
    pub(super) encoder: Encoder,
    pub(super) facts: FactPages,
    /// Bytes stored in this transaction.
    pub(super) written: usize,
    /// Messages that a reparse has replaced. Later generations of their source may only complete them.
    pub(super) reparsed: HashSet<(SessionRow, MessageKey)>,
    additions: HashMap<SessionRow, Additions>,
    pub tally: Tally,
}

impl std::ops::Deref for Writer {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}

impl Writer {
    /// Bounds the WAL, and how long other writers wait.
    const BYTES_PER_COMMIT: usize = 48 << 20;

    pub(super) fn new(db: Db) -> Result<Self> {
        db.0.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")?;
        db.values::<i64>("PRAGMA journal_size_limit = 67108864", [])?;
        let (encoder, facts, reparsed, additions, tally) = Default::default();
        Ok(Self {
            db,
            encoder,
            facts,
            written: 0,
            reparsed,
            additions,
            tally,
        })
    }

    /// Takes the write lock at once: a read that later tried to write would fail without waiting.
    pub(super) fn begin(&mut self) -> Result<()> {
        if self.db.0.is_autocommit() {
            self.execute("BEGIN IMMEDIATE", [])?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.db.0.is_autocommit() {
            self.flush()?;
            self.execute("COMMIT", [])?;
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

    pub fn apply(&mut self, lane: &mut OpenChanges, change: Change) -> Result<()> {
        self.begin()?;
        let unopened = || {
            Error::damaged_input(
                "a record comes before the session or file that it belongs to",
                "",
            )
        };
        match change {
            Change::Open(header, origin) => {
                lane.merges
                    .insert(header.id, self.open_merge(&header, origin)?);
            }
            Change::Message(id, message) => {
                self.merge_message(lane.merges.get_mut(&id).ok_or_else(unopened)?, message)?
            }
            Change::Close(header) => self.close_merge(
                lane.merges.remove(&header.id).ok_or_else(unopened)?,
                *header,
            )?,
            Change::Original {
                session,
                path,
                is_transcript,
                extends,
            } => {
                lane.original =
                    Some(self.begin_original(session, &path, is_transcript, extends)?);
            }
            Change::Chunk(chunk) => {
                self.add_chunk(lane.original.as_mut().ok_or_else(unopened)?, &chunk)?
            }
            Change::TitleHint {
                folder,
                key,
                title,
                is_foreign,
            } => self.add_title_hint(&folder, key, &title, is_foreign)?,
            Change::Source(state) => self.save_source(&state)?,
            Change::Lift(id) => self.lift(id)?,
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
        for message in messages {
            self.merge_message(&mut merge, Prepared::lazily(message))?;
        }
        self.close_merge(merge, header)?;
        self.flush()
    }

    pub(super) fn last_row(&self) -> Result<u32> {
        u32::try_from(self.db.0.last_insert_rowid())
            .map_err(|_| Error::unavailable("the archive is full", "start a second home"))
    }

    fn additions(&mut self, session: SessionRow) -> Result<&mut Additions> {
        Ok(match self.additions.entry(session) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let last = self.db.value(
                    "SELECT max(number) FROM messages WHERE session = ?",
                    [session],
                )?;
                entry.insert(Additions {
                    last_number: last.unwrap_or(0),
                    ..Additions::default()
                })
            }
        })
    }

    /// Counts a new message, and returns its number.
    pub(super) fn count_message(&mut self, session: SessionRow, message: &Message) -> Result<u32> {
        let added = self.additions(session)?;
        added.last_number += 1;
        added.messages += u64::from(message.kind.is_counted());
        added.compactions += u64::from(message.kind == Kind::Summary);
        added.events += u64::from(message.kind == Kind::Event);
        added.snapshots += u64::from(message.kind == Kind::Snapshot);
        added.needs_opening |= added.last_number <= OPENING_WITHIN;
        if !message.inherited {
            added.usage = added.usage.plus(message.usage);
        }
        let (first, last) = added.times.unwrap_or((message.time, message.time));
        added.times = Some((first.min(message.time), last.max(message.time)));
        Ok(added.last_number)
    }

    /// For when held messages changed, so that adding to the totals is not enough.
    pub(super) fn mark_for_recount(&mut self, session: SessionRow) -> Result<()> {
        let added = self.additions(session)?;
        (added.needs_recount, added.needs_opening) = (true, true);
        Ok(())
    }

    /// Writes the totals and facts that were kept in memory.
    pub(super) fn flush(&mut self) -> Result<()> {
        for (session, added) in std::mem::take(&mut self.additions) {
            let sql = "UPDATE sessions SET messages = messages + ?, compactions = compactions + ?, events = events + ?,
                snapshots = snapshots + ?, input = input + ?, output = output + ?, cache_read = cache_read + ?,
                cache_write = cache_write + ?, started = coalesce(min(started, ?9), started, ?9),
                last_active = coalesce(max(last_active, ?10), last_active, ?10), revision = revision + 1,
                linked = linked AND listed, listed = 1 WHERE row = ?11";
            let (usage, (first, last)) = (added.usage, added.times.unzip());
            #[rustfmt::skip]
            self.execute(sql, params![
                added.messages, added.compactions, added.events, added.snapshots, usage.input, usage.output,
                usage.cache_read, usage.cache_write, first, last, session,
            ])?;
            if added.needs_recount {
                self.execute(
                    &format!("UPDATE sessions SET ({TOTALS}) = ({RECOUNT}) WHERE row = ?"),
                    [session],
                )?;
            }
            if added.needs_opening {
                self.refresh_opening(session)?;
            }
        }
        self.facts.flush(&self.db)
    }

    /// The first prompt among the first messages, else the first reply.
    fn refresh_opening(&mut self, session: SessionRow) -> Result<()> {
        const CHARS: usize = 400;
        let sql = "SELECT text FROM messages WHERE session = ? AND number <= ? AND kind IN ('prompt', 'reply')
                   ORDER BY kind = 'reply', time, number LIMIT 1";
        if let Some(id) = self.value(sql, (session, OPENING_WITHIN))? {
            let text = self.text(id)?;
            let line = crate::text::one_line(&text[..text.floor_char_boundary(8 * CHARS)]);
            let opening =
                Some(line.chars().take(CHARS).collect::<String>()).filter(|line| !line.is_empty());
            self.execute(
                "UPDATE sessions SET opening = ?1 WHERE row = ?2 AND opening IS NOT ?1",
                (opening, session),
            )?;
        }
        Ok(())
    }
}

/// The columns of `sessions` that [`RECOUNT`] derives from its messages.
pub(super) const TOTALS: &str =
    "messages, compactions, events, snapshots, input, output, cache_read, cache_write";
pub(super) const RECOUNT: &str = "SELECT
    count(*) FILTER (WHERE kind NOT IN ('context', 'event', 'snapshot', 'title')),
    count(*) FILTER (WHERE kind = 'summary'), count(*) FILTER (WHERE kind = 'event'),
    count(*) FILTER (WHERE kind = 'snapshot'), coalesce(sum(m.input * NOT inherited), 0),
    coalesce(sum(m.output * NOT inherited), 0), coalesce(sum(m.cache_read * NOT inherited), 0),
    coalesce(sum(m.cache_write * NOT inherited), 0) FROM messages m WHERE m.session = sessions.row";
