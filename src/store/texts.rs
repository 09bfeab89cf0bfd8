//! Stores each distinct text once: dialogue as it stands, the rest compressed.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use foldhash::HashSet;
use rusqlite::types::{ToSqlOutput, ValueRef};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::frames::decompress;
use super::packs::{PACK_BYTES, Place};
use super::{Db, SessionRow, TextFacts, TextId, Writer};
use crate::error::{Error, Result};
use crate::model::{Digest, Kind, Message, SessionId, tool};
use crate::text::{Analyzer, Source};

const COMPRESSION_LEVEL: i32 = 3;
/// A match may reach back over all of an original's largest chunk.
const WINDOW_BITS: u32 = 22;
/// Below this, a frame's overhead eats what it saves.
const SHORTEST_COMPRESSED: usize = 160;
/// Shorter texts recur in many sessions, each of which would have to open the pack.
const SHORTEST_PACKED: usize = 64;
/// Bounds the memory of a long import. A text that is forgotten is only checked again.
const MOST_SOUND_TEXTS: usize = 100_000;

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

    pub(super) fn hash(self, text: impl AsRef<[u8]>) -> Digest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[self as u8]);
        hasher.update(text.as_ref());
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
    /// The session in whose pack the text may go.
    pub(super) pack: Option<SessionId>,
    /// The terms for the index.
    document: Option<String>,
    /// Made ahead only for a text that is too long for a pack.
    frame: Option<Vec<u8>>,
}

impl Prepared {
    /// Leaves analysis and compression to the writer, which does them only if the text is new.
    pub fn lazily(message: Message) -> Self {
        Self {
            hash: Class::of(&message).hash(&message.text),
            message,
            pack: None,
            document: None,
            frame: None,
        }
    }

    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.message.text.len()
            + self.document.as_ref().map_or(0, String::capacity)
            + self.frame.as_ref().map_or(0, Vec::capacity)
    }

    fn fits_in_pack(&self) -> bool {
        let message = &self.message;
        Class::of(message) != Class::Dialogue
            && message.kind.is_in_tree()
            && (SHORTEST_PACKED..PACK_BYTES).contains(&message.text.len())
    }
}

/// The value of the `body` column for a text that is in no pack.
fn own_body<'a>(message: &'a Message, frame: Option<&'a [u8]>) -> ToSqlOutput<'a> {
    ToSqlOutput::Borrowed(match frame {
        Some(frame) => ValueRef::Blob(frame),
        None => ValueRef::Text(message.text.as_bytes()),
    })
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
            let message = &prepared.message;
            if !prepared.fits_in_pack() {
                prepared.frame = self.frame(message)?;
            }
            prepared.document = Some(self.document(Class::of(message), &message.text));
        }
        Ok(prepared)
    }

    /// `None` for a text that is stored as it stands.
    fn frame(&mut self, message: &Message) -> Result<Option<Vec<u8>>> {
        if Class::of(message) == Class::Dialogue || message.text.len() < SHORTEST_COMPRESSED {
            return Ok(None);
        }
        self.compress(message.text.as_bytes()).map(Some)
    }

    /// The terms under which a message is found.
    pub fn document_of(&mut self, message: &Message) -> String {
        self.document(Class::of(message), &message.text)
    }

    pub(super) fn document(&mut self, class: Class, text: &str) -> String {
        let source = match class {
            Class::Unindexed => return String::new(),
            Class::Dialogue => Source::Dialogue,
            Class::Payload | Class::Arguments => Source::Payload,
        };
        self.analyzer.document(&class.searchable(text), source)
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let failed = |cause: std::io::Error| Error::Database(cause.into());
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            empty => empty.insert(new_compressor().map_err(failed)?),
        };
        let mut frame = compressor.compress(bytes).map_err(failed)?;
        frame.shrink_to_fit();
        Ok(frame)
    }
}

fn new_compressor() -> std::io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(COMPRESSION_LEVEL)?;
    compressor.set_parameter(CParameter::WindowLog(WINDOW_BITS))?;
    Ok(compressor)
}

impl Db {
    /// The text in the columns `class`, `body` and `hash`, which start at `first`.
    pub(super) fn verified(&self, row: &rusqlite::Row, first: usize) -> Result<String> {
        let class = row.get(first).ok().and_then(Class::from_repr);
        let hash: Option<Digest> = row.get(first + 2).ok();
        let is_right = |bytes: &[u8]| class.is_some_and(|class| Some(class.hash(bytes)) == hash);
        let checked = |bytes: Vec<u8>| {
            if is_right(&bytes) {
                Ok(bytes)
            } else {
                Err(Error::Damaged("a text does not match its hash".into()))
            }
        };
        let bytes = match row.get_ref(first + 1)? {
            ValueRef::Text(text) => checked(text.to_vec())?,
            ValueRef::Blob(frame) => checked(decompress(frame)?)?,
            ValueRef::Integer(place) => self.packed(Place::from_column(place), is_right)?,
            _ => return Err(Error::Damaged("a message has lost its text".into())),
        };
        String::from_utf8(bytes).map_err(|_| Error::Damaged("a text is not UTF-8".into()))
    }

    pub fn text(&self, id: TextId) -> Result<String> {
        let sql = "SELECT class, body, hash FROM texts WHERE id = ?";
        let text = self.first(sql, [id], |row| self.verified(row, 0))?;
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
            let text = self.verified(row, 1)?;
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
    /// Stores and indexes the message's text unless it is held already. It may take the text out of
    /// the message.
    pub(super) fn intern(
        &mut self,
        session: SessionRow,
        prepared: &mut Prepared,
    ) -> Result<TextId> {
        let kind = prepared.message.kind;
        if let Some(id) = self.find_text(prepared.hash)? {
            self.heal(id, prepared)?;
            self.facts.add_holder(&self.db, id, session, kind)?;
            return Ok(id);
        }
        let id = self.insert_text(prepared)?;
        self.note_sound(prepared.hash);
        let message = &prepared.message;
        let document = match prepared.document.take() {
            Some(document) => document,
            None => self.encoder.document(Class::of(message), &message.text),
        };
        // SQLite copies the document, and a text can be a quarter of a gigabyte.
        prepared.message.text = String::new();
        self.index(id, &document, TextFacts::new(session, kind, document.len()))?;
        self.written += document.len();
        Ok(id)
    }

    fn find_text(&self, hash: Digest) -> Result<Option<TextId>> {
        // Only the first five bytes of a hash are indexed, which keeps that index small.
        let sql = "SELECT id FROM texts WHERE substr(hash, 1, 5) = ? AND hash = ?";
        self.value(sql, (&hash.0[..5], hash))
    }

    fn insert_text(&mut self, prepared: &mut Prepared) -> Result<TextId> {
        let id = self.last_text()?.0.checked_add(1).map(TextId);
        let id = id.ok_or_else(super::archive_is_full)?;
        let message = &prepared.message;
        let class = Class::of(message) as u8;
        let sql = "INSERT INTO texts (id, hash, class, body) VALUES (?, ?, ?, ?)";
        if let Some(session) = prepared.pack.filter(|_| prepared.fits_in_pack())
            && let Some(place) = self.add_to_pack(session, id, &message.text)?
        {
            self.execute(sql, (id, prepared.hash, class, place.to_column()))?;
            return Ok(id);
        }
        let frame = match prepared.frame.take() {
            Some(frame) => Some(frame),
            None => self.encoder.frame(message)?,
        };
        let body = own_body(message, frame.as_deref());
        self.execute(sql, (id, prepared.hash, class, body))?;
        self.written += frame.map_or(message.text.len(), |frame| frame.len());
        Ok(id)
    }

    /// Writes a text again if it is damaged. `copy` has the hash that it is stored under.
    /// Returns whether it was damaged.
    pub(super) fn heal(&mut self, id: TextId, copy: &Prepared) -> Result<bool> {
        if self.sound_texts.contains(&copy.hash) {
            return Ok(false);
        }
        let is_damaged = self.text_if_sound(id)?.is_none();
        if is_damaged {
            self.leave_pack(id)?;
            let message = &copy.message;
            let frame = self.encoder.frame(message)?;
            let body = own_body(message, frame.as_deref());
            let sql = "UPDATE texts SET class = ?, body = ? WHERE id = ?";
            self.execute(sql, (Class::of(message) as u8, body, id))?;
            self.outdate_sums_of_holders(id)?;
        }
        self.note_sound(copy.hash);
        Ok(is_damaged)
    }

    fn note_sound(&mut self, hash: Digest) {
        if self.sound_texts.len() >= MOST_SOUND_TEXTS {
            self.sound_texts.clear();
        }
        self.sound_texts.insert(hash);
    }

    /// Drops a text that no message uses any more. Otherwise its facts move to one that does.
    pub(super) fn release(&mut self, id: TextId) -> Result<()> {
        if self.refresh_holders(id)? == 0 {
            self.leave_pack(id)?;
            self.execute("DELETE FROM terms WHERE rowid = ?", [id])?;
            self.execute("DELETE FROM texts WHERE id = ?", [id])?;
        }
        Ok(())
    }
}
