//! Passages that are embedded together, on all cores, and then stored together.

use std::ops::Range;

use crate::embedding::{Model, Vector};
use crate::error::Result;
use crate::model::Digest;
use crate::store::{Db, Dialogue, NewVector, PassageId, TextId};
use crate::text::passages;

/// A passage that starts later in its text gets no vector. What is longer is mostly a pasted log.
pub const EMBEDDED_BYTES: usize = 16 << 10;

/// A text of dialogue, with those of its passages that are to have a vector.
pub struct CutText {
    id: TextId,
    dialogue: Dialogue,
    passages: Vec<Range<usize>>,
}

impl CutText {
    /// `None` for a text that is gone, damaged or no dialogue.
    pub fn read(db: &Db, id: TextId) -> Result<Option<Self>> {
        Ok(db.dialogue_to_embed(id)?.map(|dialogue| {
            let mut passages = passages(&dialogue.text);
            passages.retain(|passage| passage.start < EMBEDDED_BYTES);
            Self {
                id,
                dialogue,
                passages,
            }
        }))
    }

    pub fn passage_ids(&self) -> impl Iterator<Item = PassageId> {
        let text = self.id;
        (0..self.passages.len()).map(move |index| PassageId { text, index })
    }
}

struct Waiting {
    id: PassageId,
    text: String,
    text_hash: Digest,
    passages: usize,
}

#[derive(Default)]
pub struct Batch(Vec<Waiting>);

impl Batch {
    /// False if the text has no such passage to embed.
    pub fn add(&mut self, text: &CutText, id: PassageId) -> bool {
        let Some(range) = text.passages.get(id.index) else {
            return false;
        };
        self.0.push(Waiting {
            id,
            text: text.dialogue.text[range.clone()].to_owned(),
            text_hash: text.dialogue.hash,
            passages: text.passages.len(),
        });
        true
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A vector for each passage, in the order in which they were added.
    pub fn embed(&self, model: &Model) -> Result<Vec<Vector>> {
        let texts: Vec<_> = self.0.iter().map(|waiting| &*waiting.text).collect();
        model.embed(&texts)
    }

    /// What [`Batch::embed`] gave, as the store takes it.
    pub fn rows<'a>(&self, vectors: &'a [Vector]) -> Vec<NewVector<'a>> {
        let row = |(waiting, vector): (&Waiting, &'a Vector)| NewVector {
            passage: waiting.id,
            text_hash: waiting.text_hash,
            passages: waiting.passages,
            bytes: vector.as_bytes(),
        };
        self.0.iter().zip(vectors).map(row).collect()
    }
}
