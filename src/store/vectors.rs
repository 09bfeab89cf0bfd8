//! The stored vectors of passages of dialogue. They are a cache, and a trigger takes them out with
//! their text.

use std::ops::RangeInclusive;
use std::time::Duration;

use rusqlite::types::ValueRef;

use super::patience::with_patience;
use super::{Db, Store, TextId};
use crate::error::Result;
use crate::model::Digest;

/// Stands for a model together with the way that texts were cut for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModelKey(pub u32);

/// A passage of a text, by its position among the text's passages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassageId {
    pub text: TextId,
    pub index: usize,
}

/// An indexed text of dialogue.
pub struct Dialogue {
    pub text: String,
    pub hash: Digest,
}

/// A vector on its way in.
pub struct NewVector<'a> {
    pub passage: PassageId,
    /// The text may go while it is embedded, and another may get its id.
    pub text_hash: Digest,
    /// How many of the text's passages are to have a vector.
    pub passages: usize,
    pub bytes: &'a [u8],
}

/// The texts `t` that are to have vectors. Class 0 is `Class::Dialogue`.
const WANTS_VECTORS: &str = "t.class = 0 AND octet_length(t.body) > 0";
const HAS_ALL_VECTORS: &str = "(SELECT count(*) = max(passages) FROM vectors
                                WHERE text = t.id AND model = ?) IS TRUE";

impl Db {
    /// `None` for a text that is gone, damaged or no dialogue.
    pub fn dialogue_to_embed(&self, id: TextId) -> Result<Option<Dialogue>> {
        let sql = format!("SELECT class, body, hash FROM texts t WHERE id = ? AND {WANTS_VECTORS}");
        let found = self.first(&sql, [id], |row| {
            let Ok(text) = self.verified(row, 0) else {
                return Ok(None);
            };
            let hash = row.get(2)?;
            Ok(Some(Dialogue { text, hash }))
        })?;
        Ok(found.flatten())
    }

    /// The texts that lack any of their vectors, the last said first, with their sizes in bytes.
    pub fn texts_lacking_vectors(&self, model: ModelKey) -> Result<Vec<(TextId, usize)>> {
        let sql = format!(
            "SELECT id, octet_length(body) FROM texts t
             WHERE {WANTS_VECTORS} AND NOT {HAS_ALL_VECTORS}
             ORDER BY (SELECT max(time) FROM messages WHERE text = t.id) DESC, id DESC"
        );
        self.all(&sql, [model.0], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn coverage(&self, model: ModelKey) -> Result<Coverage> {
        let sql = format!(
            "SELECT count(*), count(*) FILTER (WHERE {HAS_ALL_VECTORS})
             FROM texts t WHERE {WANTS_VECTORS}"
        );
        let coverage = self.first(&sql, [model.0], |row| {
            Ok(Coverage {
                texts: row.get(0)?,
                embedded: row.get(1)?,
            })
        })?;
        Ok(coverage.unwrap_or_default())
    }

    /// Whether there are any, of whatever model.
    pub fn has_vectors(&self) -> Result<bool> {
        Ok(self.value("SELECT EXISTS (SELECT 1 FROM vectors)", [])? == Some(true))
    }

    pub fn vector(&self, model: ModelKey, passage: PassageId) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT CAST(vector AS BLOB) FROM vectors
                   WHERE text = ? AND passage = ? AND model = ?";
        self.value(sql, (passage.text, passage.index, model.0))
    }

    /// Visits the vectors of a range of texts, in the order of their passages.
    pub fn scan_vectors(
        &self,
        model: ModelKey,
        texts: &RangeInclusive<TextId>,
        mut visit: impl FnMut(PassageId, &[u8]),
    ) -> Result<()> {
        let sql = "SELECT text, passage, vector FROM vectors
                   WHERE text BETWEEN ? AND ? AND model = ?";
        self.each(sql, (texts.start(), texts.end(), model.0), |row| {
            let passage = PassageId {
                text: row.get(0)?,
                index: row.get(1)?,
            };
            if let ValueRef::Blob(bytes) = row.get_ref(2)? {
                visit(passage, bytes);
            }
            Ok(())
        })
    }

    fn insert_vectors(&self, model: ModelKey, vectors: &[NewVector]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO vectors (text, passage, passages, model, vector)
                   SELECT id, ?, ?, ?, ? FROM texts WHERE id = ? AND hash = ?";
        // Newest first is mostly against the order of the key, which leaves pages half empty.
        let mut vectors: Vec<_> = vectors.iter().collect();
        vectors.sort_by_key(|new| new.passage);
        self.0
            .execute_batch("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")?;
        for new in vectors {
            let PassageId { text, index } = new.passage;
            let values = (index, new.passages, model.0, new.bytes, text, new.text_hash);
            self.execute(sql, values)?;
        }
        Ok(self.0.execute_batch("COMMIT")?)
    }
}

/// How many texts are to have vectors, and how many have all of theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub texts: u64,
    pub embedded: u64,
}

impl Store {
    /// Stores the vectors whose texts are still there, in place of any other model's.
    pub fn keep_vectors(&self, model: ModelKey, vectors: &[NewVector]) -> Result<()> {
        let db = self.connection()?;
        let wal_bytes = self.wal.bytes();
        db.insert_vectors(model, vectors)?;
        self.wal.keep_bounded(&db, wal_bytes);
        Ok(())
    }

    /// Like [`Store::keep_vectors`], but gives up at once if the archive is busy or read-only.
    pub fn offer_vectors(&self, model: ModelKey, vectors: &[NewVector]) {
        /// The pool opens a connection on another thread, which takes a moment.
        const OPENING_TIME: Duration = Duration::from_millis(100);
        if self.read_only || vectors.is_empty() {
            return;
        }
        let Ok(db) = self.pool.get_timeout(OPENING_TIME).map(Db::new) else {
            return;
        };
        // Whatever fails here costs only the time to embed these passages again.
        let _ = with_patience(Duration::ZERO, || db.insert_vectors(model, vectors));
    }

    pub fn remove_vectors(&self) -> Result<()> {
        self.connection()?.execute("DELETE FROM vectors", [])?;
        Ok(())
    }
}
