//! What ranking needs to know about each text, packed so that a hundred thousand matches need no join.

use foldhash::HashMap;

use super::{Db, SessionRow, TextId};
use crate::error::Result;
use crate::model::Kind;

const PER_PAGE: u32 = 1024;
const WIDTH: usize = 6;
const SHARED: u8 = 0x80;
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
        let length = ((document_bytes.max(1) as f32).log2() * Self::STEPS_PER_DOUBLING) as u8;
        Self {
            session,
            kind,
            shared: false,
            length,
        }
    }

    /// Roughly how many words a text of this `length` has.
    pub fn words(length: u8) -> f32 {
        const BYTES_PER_WORD: f32 = 5.0;
        (f32::from(length) / Self::STEPS_PER_DOUBLING).exp2() / BYTES_PER_WORD
    }

    fn pack(self) -> [u8; WIDTH] {
        let [a, b, c, d] = self.session.0.to_le_bytes();
        let kind = KINDS
            .iter()
            .position(|kind| *kind == self.kind)
            .unwrap_or_default() as u8;
        [
            a,
            b,
            c,
            d,
            kind | if self.shared { SHARED } else { 0 },
            self.length,
        ]
    }

    fn unpack(page: &[u8], id: TextId) -> Option<Self> {
        let &[a, b, c, d, kind, length] = page.get(offset(id)..)?.first_chunk()?;
        let session = Some(u32::from_le_bytes([a, b, c, d]))
            .filter(|row| *row != 0)
            .map(SessionRow)?;
        Some(Self {
            session,
            kind: *KINDS.get(usize::from(kind & !SHARED))?,
            shared: kind & SHARED != 0,
            length,
        })
    }
}

fn offset(id: TextId) -> usize {
    (id.0 % PER_PAGE) as usize * WIDTH
}

fn load(db: &Db, page: u32) -> Result<Vec<u8>> {
    let mut facts: Vec<u8> = db
        .value("SELECT facts FROM text_facts WHERE page = ?", [page])?
        .unwrap_or_default();
    facts.resize(PER_PAGE as usize * WIDTH, 0);
    Ok(facts)
}

/// Reads facts, a page at a time. It is fastest when asked in the order of the ids.
pub struct FactReader<'a> {
    db: &'a Db,
    page: Option<u32>,
    facts: Vec<u8>,
}

impl<'a> FactReader<'a> {
    pub fn new(db: &'a Db) -> Self {
        Self {
            db,
            page: None,
            facts: Vec::new(),
        }
    }

    pub fn get(&mut self, id: TextId) -> Result<Option<TextFacts>> {
        let page = id.0 / PER_PAGE;
        if self.page != Some(page) {
            (self.facts, self.page) = (load(self.db, page)?, Some(page));
        }
        Ok(TextFacts::unpack(&self.facts, id))
    }
}

/// The pages that a transaction has touched, each with whether it changed.
#[derive(Default)]
pub(super) struct FactPages(HashMap<u32, (Vec<u8>, bool)>);

impl FactPages {
    pub fn update(
        &mut self,
        db: &Db,
        id: TextId,
        change: impl FnOnce(Option<TextFacts>) -> Option<TextFacts>,
    ) -> Result<()> {
        use std::collections::hash_map::Entry;
        let (page, changed) = match self.0.entry(id.0 / PER_PAGE) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((load(db, id.0 / PER_PAGE)?, false)),
        };
        let before = TextFacts::unpack(page, id);
        let after = change(before);
        if after != before {
            page[offset(id)..][..WIDTH].copy_from_slice(&after.map_or([0; WIDTH], TextFacts::pack));
            *changed = true;
        }
        Ok(())
    }

    pub fn add_holder(
        &mut self,
        db: &Db,
        id: TextId,
        session: SessionRow,
        kind: Kind,
    ) -> Result<()> {
        let share = |facts: TextFacts| TextFacts {
            shared: facts.shared || (facts.session, facts.kind) != (session, kind),
            ..facts
        };
        self.update(db, id, |facts| facts.map(share))
    }

    pub fn flush(&mut self, db: &Db) -> Result<()> {
        for (page, (facts, _)) in self.0.drain().filter(|(_, (_, changed))| *changed) {
            if facts.iter().all(|byte| *byte == 0) {
                db.execute("DELETE FROM text_facts WHERE page = ?", [page])?;
            } else {
                let sql =
                    "INSERT INTO text_facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET facts = ?2";
                db.execute(sql, (page, facts))?;
            }
        }
        Ok(())
    }
}
