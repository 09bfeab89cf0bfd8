//! What ranking needs to know about each text, packed so that a hundred thousand matches need no
//! join.
//!
//! A row of `text_facts` is a page of records, one for each of a run of text ids. A record is the
//! session's row in four bytes (little-endian), a byte for the kind, and one for the length. Zeros
//! stand for no text, since no session has row 0.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{Db, SessionRow, TextId};
use crate::error::Result;
use crate::model::Kind;

const RECORDS_PER_PAGE: u32 = 1024;
const RECORD_BYTES: usize = 6;
/// Set in the kind's byte for a text that is shared.
const SHARED_BIT: u8 = 0x80;
/// A kind is stored as its position here. Add at the end.
const KINDS: [Kind; 11] = [
    Kind::Prompt,
    Kind::Reply,
    Kind::Thinking,
    Kind::ToolCall,
    Kind::ToolResult,
    Kind::Summary,
    Kind::Context,
    Kind::Attachment,
    Kind::Event,
    Kind::Snapshot,
    Kind::Title,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextFacts {
    /// A session that holds the text.
    pub session: SessionRow,
    pub kind: Kind,
    /// Other sessions hold it too, or hold it as another kind: `messages` has the rest.
    pub shared: bool,
    /// The size of its terms on a logarithmic scale: see [`TextFacts::words`].
    pub length: u8,
}

impl TextFacts {
    const STEPS_PER_DOUBLING: f32 = 8.0;

    pub(super) fn new(session: SessionRow, kind: Kind, document_bytes: usize) -> Self {
        Self {
            session,
            kind,
            shared: false,
            length: Self::length_of(document_bytes),
        }
    }

    pub fn length_of(document_bytes: usize) -> u8 {
        ((document_bytes.max(1) as f32).log2() * Self::STEPS_PER_DOUBLING) as u8
    }

    /// Roughly how many words a text of this `length` has.
    pub fn words(length: u8) -> f32 {
        const BYTES_PER_WORD: f32 = 5.0;
        (f32::from(length) / Self::STEPS_PER_DOUBLING).exp2() / BYTES_PER_WORD
    }

    fn pack(self) -> [u8; RECORD_BYTES] {
        let position = KINDS.iter().position(|kind| *kind == self.kind);
        let mut kind_byte = position.unwrap_or_default() as u8;
        if self.shared {
            kind_byte |= SHARED_BIT;
        }
        let [row0, row1, row2, row3] = self.session.0.to_le_bytes();
        [row0, row1, row2, row3, kind_byte, self.length]
    }

    fn unpack(record: [u8; RECORD_BYTES]) -> Option<Self> {
        let [row_bytes @ .., kind_byte, length] = record;
        let row = u32::from_le_bytes(row_bytes);
        if row == 0 {
            return None;
        }
        Some(Self {
            session: SessionRow(row),
            kind: *KINDS.get(usize::from(kind_byte & !SHARED_BIT))?,
            shared: kind_byte & SHARED_BIT != 0,
            length,
        })
    }
}

struct Page {
    number: u32,
    bytes: Vec<u8>,
    /// It has changed since it was loaded.
    is_dirty: bool,
}

impl Page {
    fn number_of(id: TextId) -> u32 {
        id.0 / RECORDS_PER_PAGE
    }

    fn offset_of(id: TextId) -> usize {
        (id.0 % RECORDS_PER_PAGE) as usize * RECORD_BYTES
    }

    /// A page that is not stored is all zeros.
    fn load(db: &Db, number: u32) -> Result<Self> {
        let stored = db.value("SELECT facts FROM text_facts WHERE page = ?", [number])?;
        let mut bytes: Vec<u8> = stored.unwrap_or_default();
        bytes.resize(RECORDS_PER_PAGE as usize * RECORD_BYTES, 0);
        Ok(Self {
            number,
            bytes,
            is_dirty: false,
        })
    }

    fn get(&self, id: TextId) -> Option<TextFacts> {
        let record = self.bytes.get(Self::offset_of(id)..)?.first_chunk()?;
        TextFacts::unpack(*record)
    }

    fn set(&mut self, id: TextId, facts: Option<TextFacts>) {
        let record = facts.map_or([0; RECORD_BYTES], TextFacts::pack);
        let offset = Self::offset_of(id);
        self.bytes[offset..offset + RECORD_BYTES].copy_from_slice(&record);
        self.is_dirty = true;
    }

    fn save(&self, db: &Db) -> Result<()> {
        if self.bytes.iter().all(|byte| *byte == 0) {
            db.execute("DELETE FROM text_facts WHERE page = ?", [self.number])?;
        } else {
            let sql = "INSERT INTO text_facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET facts = ?2";
            db.execute(sql, (self.number, &self.bytes))?;
        }
        Ok(())
    }
}

/// Reads facts, a page at a time. It is fastest when asked in the order of the ids.
pub struct FactReader<'a> {
    db: &'a Db,
    page: Option<Page>,
}

impl<'a> FactReader<'a> {
    pub fn new(db: &'a Db) -> Self {
        Self { db, page: None }
    }

    pub fn get(&mut self, id: TextId) -> Result<Option<TextFacts>> {
        let number = Page::number_of(id);
        let page = match &self.page {
            Some(page) if page.number == number => page,
            _ => self.page.insert(Page::load(self.db, number)?),
        };
        Ok(page.get(id))
    }
}

impl Db {
    /// Roughly what share of the texts is dialogue, from a few pages spread over all.
    pub fn share_of_dialogue(&self) -> Result<f32> {
        const SAMPLED_PAGES: usize = 8;
        let pages = Page::number_of(self.last_text()?) + 1;
        let mut texts = 0_u32;
        let mut dialogue = 0_u32;
        for number in (0..pages).step_by((pages as usize).div_ceil(SAMPLED_PAGES)) {
            let page = Page::load(self, number)?;
            let (records, _) = page.bytes.as_chunks();
            for facts in records.iter().copied().filter_map(TextFacts::unpack) {
                texts += 1;
                dialogue += u32::from(facts.kind.is_dialogue());
            }
        }
        Ok(dialogue.max(1) as f32 / texts.max(1) as f32)
    }
}

/// The pages that a transaction has touched, by their numbers.
#[derive(Default)]
pub(super) struct FactPages(HashMap<u32, Page>);

impl FactPages {
    /// `change` is given a text's facts, if it has any, and returns those that it is to have.
    pub fn update(
        &mut self,
        db: &Db,
        id: TextId,
        change: impl FnOnce(Option<TextFacts>) -> Option<TextFacts>,
    ) -> Result<()> {
        let number = Page::number_of(id);
        let page = match self.0.entry(number) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Page::load(db, number)?),
        };
        let before = page.get(id);
        let after = change(before);
        if after != before {
            page.set(id, after);
        }
        Ok(())
    }

    /// Notes that one more message has this text, which may make it a shared one.
    pub fn add_holder(
        &mut self,
        db: &Db,
        id: TextId,
        session: SessionRow,
        kind: Kind,
    ) -> Result<()> {
        self.update(db, id, |facts| {
            let mut facts = facts?;
            facts.shared |= facts.session != session || facts.kind != kind;
            Some(facts)
        })
    }

    pub fn flush(&mut self, db: &Db) -> Result<()> {
        for (_, page) in self.0.drain() {
            if page.is_dirty {
                page.save(db)?;
            }
        }
        Ok(())
    }
}
