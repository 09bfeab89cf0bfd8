//! Stores each distinct text once: dialogue as it stands, the rest compressed.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use foldhash::HashSet;
use rusqlite::types::{ToSqlOutput, ValueRef};
use zstd::bulk::{Compressor, Decompressor};

use super::{Db, SessionRow, TextFacts, TextId, Writer};
use crate::error::{Error, Result};
use crate::model::{Digest, Kind, Message, tool};
use crate::text::{Analyzer, Repeats};

const COMPRESSION_LEVEL: i32 = 3;
/// Below this, a frame's overhead eats what it saves.
const SHORTEST_COMPRESSED: usize = 160;

/// How a text is stored and indexed. The numbers are in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub(super) enum Class {
    Dialogue = 0,
    Payload = 1,
    /// The JSON of a tool call, of which only the values are searched.
    Arguments = 2,
    /// Snapshots and echoes of our own output, which would make a search find itself.
    Unindexed = 3,
}

impl Class {
    fn of(message: &Message) -> Self {
        match message.kind {
            kind if message.echo || kind == Kind::Snapshot => Self::Unindexed,
            kind if kind.is_dialogue() => Self::Dialogue,
            Kind::ToolCall => Self::Arguments,
            _ => Self::Payload,
        }
    }

    pub(super) fn from_column(value: u8) -> Result<Self> {
        Self::from_repr(value)
            .ok_or_else(|| Error::Damaged(format!("a text has the unknown class {value}")))
    }

    pub(super) fn hash(self, text: &str) -> Digest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[self as u8]);
        hasher.update(text.as_bytes());
        Digest::from(&hasher)
    }

    /// The text as it is indexed, scanned and quoted in snippets.
    pub(super) fn searchable(self, text: &str) -> Cow<'_, str> {
        if self == Self::Arguments {
            tool::argument_values(text)
        } else {
            text.into()
        }
    }
}

/// A message on its way in, with as much of the work done as its thread could do.
pub struct Prepared {
    pub(super) message: Message,
    pub(super) hash: Digest,
    encoded: Option<Encoded>,
}

struct Encoded {
    /// `None` for a text that is stored as it stands.
    compressed: Option<Vec<u8>>,
    /// The terms for the index.
    document: String,
}

impl Encoded {
    /// The value of the `body` column.
    fn body<'a>(&'a self, message: &'a Message) -> ToSqlOutput<'a> {
        ToSqlOutput::Borrowed(match &self.compressed {
            Some(frame) => ValueRef::Blob(frame),
            None => ValueRef::Text(message.text.as_bytes()),
        })
    }
}

impl Prepared {
    /// Leaves analysis and compression to the writer, which does them only if the text is new.
    pub fn lazily(message: Message) -> Self {
        Self {
            hash: Class::of(&message).hash(&message.text),
            message,
            encoded: None,
        }
    }

    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        let mut bytes = size_of::<Self>() + self.message.text.len();
        if let Some(encoded) = &self.encoded {
            bytes += encoded.document.capacity();
            bytes += encoded.compressed.as_ref().map_or(0, Vec::capacity);
        }
        bytes
    }
}

/// The texts that the threads of one import have prepared, by the start of their hashes. A wrong
/// answer only moves work to the writer.
#[derive(Default)]
pub struct Claims(Mutex<HashSet<[u8; 8]>>);

impl Claims {
    /// Claims a text for the caller. False if it was claimed before.
    fn is_first(&self, hash: Digest) -> bool {
        match (self.0.lock(), hash.0.first_chunk()) {
            (Ok(mut claimed), Some(start)) => claimed.insert(*start),
            _ => true,
        }
    }
}

/// Analyzes and compresses. Keep one for each thread.
#[derive(Default)]
pub struct Encoder {
    analyzer: Analyzer,
    compressor: Option<Compressor<'static>>,
}

impl Encoder {
    /// Does the writer's work ahead of it, unless another thread has done so for the same text.
    pub fn prepare(&mut self, message: Message, claims: &Claims) -> Result<Prepared> {
        let mut prepared = Prepared::lazily(message);
        if claims.is_first(prepared.hash) {
            prepared.encoded = Some(self.encode(&prepared.message)?);
        }
        Ok(prepared)
    }

    fn encode(&mut self, message: &Message) -> Result<Encoded> {
        let class = Class::of(message);
        let text = &message.text;
        let compressed = if class != Class::Dialogue && text.len() >= SHORTEST_COMPRESSED {
            Some(self.compress(text.as_bytes())?)
        } else {
            None
        };
        Ok(Encoded {
            compressed,
            document: self.document(class, text),
        })
    }

    pub(super) fn document(&mut self, class: Class, text: &str) -> String {
        let repeats = match class {
            Class::Unindexed => return String::new(),
            Class::Dialogue => Repeats::Marked,
            Class::Payload | Class::Arguments => Repeats::Unmarked,
        };
        self.analyzer.document(&class.searchable(text), repeats)
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let failed = |cause: std::io::Error| Error::Database(cause.into());
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            empty => empty.insert(Compressor::new(COMPRESSION_LEVEL).map_err(failed)?),
        };
        let mut frame = compressor.compress(bytes).map_err(failed)?;
        frame.shrink_to_fit();
        Ok(frame)
    }
}

pub fn decompress(frame: &[u8]) -> Result<Vec<u8>> {
    /// No text or chunk is larger, so a frame that claims more is damaged.
    const LARGEST: u64 = 1 << 30;
    thread_local! {
        static CONTEXT: RefCell<Decompressor<'static>> = Default::default();
    }
    let size = match zstd::zstd_safe::get_frame_content_size(frame) {
        Ok(Some(size)) if size <= LARGEST => size,
        _ => return Err(Error::Damaged("compressed content has a bad header".into())),
    };
    CONTEXT
        .with_borrow_mut(|context| context.decompress(frame, size as usize))
        .map_err(|cause| Error::Damaged(format!("compressed content cannot be read ({cause})")))
}

/// The text in a `body` column.
fn decode(body: ValueRef<'_>) -> Result<String> {
    let bytes = match body {
        ValueRef::Blob(frame) => decompress(frame)?,
        ValueRef::Text(text) => text.to_vec(),
        _ => return Err(Error::Damaged("a message has lost its text".into())),
    };
    String::from_utf8(bytes).map_err(|_| Error::Damaged("a text is not UTF-8".into()))
}

/// The text in the columns `class`, `body` and `hash`, which start at `first`.
pub(super) fn verified(row: &rusqlite::Row, first: usize) -> Result<String> {
    let text = decode(row.get_ref(first + 1)?)?;
    let class = row.get(first).ok().and_then(Class::from_repr);
    let stored_hash: Option<Digest> = row.get(first + 2).ok();
    match (class, stored_hash) {
        (Some(class), Some(hash)) if class.hash(&text) == hash => Ok(text),
        _ => Err(Error::Damaged("a text does not match its hash".into())),
    }
}

impl Db {
    pub(super) fn text(&self, id: TextId) -> Result<String> {
        let sql = "SELECT class, body, hash FROM texts WHERE id = ?";
        let text = self.first(sql, [id], |row| verified(row, 0))?;
        text.ok_or_else(|| Error::Damaged("a message has lost its text".into()))
    }

    /// `None` for a damaged text, which a write must get past.
    pub(super) fn text_if_sound(&self, id: TextId) -> Result<Option<String>> {
        match self.text(id) {
            Err(Error::Damaged(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn searchable_text(&self, id: TextId) -> Result<String> {
        let mut found = String::new();
        self.scan_texts(id..=id, |_, text| found = text.into())?;
        Ok(found)
    }

    /// Visits the indexed texts in a range of ids, as they are searched.
    pub fn scan_texts(
        &self,
        ids: RangeInclusive<TextId>,
        mut visit: impl FnMut(TextId, &str),
    ) -> Result<()> {
        // Class 3 is `Class::Unindexed`.
        let sql = "SELECT id, class, body, hash FROM texts
                   WHERE id BETWEEN ? AND ? AND class <> 3";
        self.each(sql, [ids.start(), ids.end()], |row| {
            let id = row.get(0)?;
            let class = Class::from_column(row.get(1)?)?;
            let text = verified(row, 1)?;
            visit(id, &class.searchable(&text));
            Ok(())
        })
    }

    pub fn last_text(&self) -> Result<TextId> {
        Ok(self
            .value("SELECT max(id) FROM texts", [])?
            .unwrap_or(TextId(0)))
    }
}

impl Writer {
    /// Stores and indexes the message's text unless it is held already.
    pub(super) fn intern(
        &mut self,
        session: SessionRow,
        prepared: &mut Prepared,
    ) -> Result<TextId> {
        let message = &prepared.message;
        let hash = &prepared.hash.0;
        // Only the first five bytes of a hash are indexed, which keeps that index small.
        let sql = "SELECT id FROM texts WHERE substr(hash, 1, 5) = ? AND hash = ?";
        if let Some(id) = self.value(sql, (&hash[..5], hash))? {
            self.heal(id, message)?;
            self.facts.add_holder(&self.db, id, session, message.kind)?;
            return Ok(id);
        }
        let encoded = match prepared.encoded.take() {
            Some(encoded) => encoded,
            None => self.encoder.encode(message)?,
        };
        let sql = "INSERT INTO texts (hash, class, body) VALUES (?, ?, ?)";
        self.execute(sql, (hash, Class::of(message) as u8, encoded.body(message)))?;
        let id = TextId(self.last_row()?);
        let facts = TextFacts::new(session, message.kind, encoded.document.len());
        self.index(id, &encoded.document, facts)?;
        let body_bytes = encoded
            .compressed
            .as_ref()
            .map_or(message.text.len(), Vec::len);
        self.written += encoded.document.len() + body_bytes;
        Ok(id)
    }

    /// Writes a text again if it is damaged. `message` has the hash that it is stored under.
    pub(super) fn heal(&mut self, id: TextId, message: &Message) -> Result<()> {
        let class = Class::of(message) as u8;
        // Comparing with the copy costs less than hashing.
        let sql = "SELECT body FROM texts WHERE id = ? AND class = ?";
        let is_sound = self.first(sql, (id, class), |row| {
            Ok(decode(row.get_ref(0)?).is_ok_and(|text| text == message.text))
        })?;
        if is_sound != Some(true) {
            let encoded = self.encoder.encode(message)?;
            let sql = "UPDATE texts SET class = ?, body = ? WHERE id = ?";
            self.execute(sql, (class, encoded.body(message), id))?;
        }
        Ok(())
    }

    /// Drops a text that no message uses any more. Otherwise its facts move to one that does.
    pub(super) fn release(&mut self, id: TextId) -> Result<()> {
        if self.refresh_holders(id)? == 0 {
            self.execute("DELETE FROM terms WHERE rowid = ?", [id])?;
            self.execute("DELETE FROM texts WHERE id = ?", [id])?;
        }
        Ok(())
    }
}
