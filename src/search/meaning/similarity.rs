//! How near passages are to a query.

use super::batch::{Batch, CutText};
use super::embedder::Embedder;
use crate::embedding::Vector;
use crate::error::Result;
use crate::store::{Db, PassageId, Store, TextId};

/// A thread takes this many text ids at a time. Few of them are dialogue.
const IDS_PER_SCAN: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub passage: PassageId,
    pub similarity: f32,
}

impl Embedder {
    /// The `count` nearest of the passages that have a stored vector, the nearest first.
    ///
    /// `keep` is asked about the passages' texts in that order, and only until there are enough.
    /// It may be asked about a text that is newer than `db`.
    pub fn nearest(
        &self,
        store: &Store,
        db: &Db,
        query: &Vector,
        count: usize,
        mut keep: impl FnMut(TextId) -> Result<bool>,
    ) -> Result<Vec<Neighbour>> {
        let starts = (0..=db.last_text()?.0).step_by(IDS_PER_SCAN as usize);
        let ranges: Vec<_> = starts
            .map(|start| TextId(start)..=TextId(start + (IDS_PER_SCAN - 1)))
            .collect();
        let scans = store.read_each(db, &ranges, usize::MAX, |db, texts| {
            let mut scored = Vec::new();
            db.scan_vectors(self.key, texts, |passage, stored| {
                scored.extend(query.similarity(stored).map(|similarity| Neighbour {
                    passage,
                    similarity,
                }));
            })?;
            Ok(scored)
        })?;

        let nearer_first = |a: &Neighbour, b: &Neighbour| {
            let by_similarity = b.similarity.total_cmp(&a.similarity);
            by_similarity.then(a.passage.cmp(&b.passage))
        };
        let mut scored = scans.concat();
        let mut unsorted = &mut scored[..];
        let mut nearest = Vec::new();
        // Sorting them all would take longer than scoring them, so it is done in growing runs.
        let mut run_length = count;
        while nearest.len() < count && !unsorted.is_empty() {
            run_length = run_length.saturating_mul(4).min(unsorted.len());
            unsorted.select_nth_unstable_by(run_length - 1, nearer_first);
            let (run, rest) = unsorted.split_at_mut(run_length);
            run.sort_unstable_by(nearer_first);
            for neighbour in run {
                if nearest.len() < count && keep(neighbour.passage.text)? {
                    nearest.push(*neighbour);
                }
            }
            unsorted = rest;
        }
        Ok(nearest)
    }

    /// The similarity of each passage to the query.
    ///
    /// The first `most_embedded` of those that lack a vector are embedded now, and stored if the
    /// archive is free. The others have `None`, as do passages that never get a vector.
    pub fn similarities(
        &self,
        store: &Store,
        db: &Db,
        query: &Vector,
        passages: &[PassageId],
        most_embedded: usize,
    ) -> Result<Vec<Option<f32>>> {
        let mut similarities = Vec::new();
        let mut batch = Batch::default();
        let mut places_of_batch = Vec::new();
        for &passage in passages {
            let stored = db.vector(self.key, passage)?;
            let similarity = stored.and_then(|stored| query.similarity(&stored));
            if similarity.is_none()
                && batch.len() < most_embedded
                && let Some(text) = CutText::read(db, passage.text)?
                && batch.add(&text, passage)
            {
                places_of_batch.push(similarities.len());
            }
            similarities.push(similarity);
        }
        let vectors = batch.embed(&self.model)?;
        store.offer_vectors(self.key, &batch.rows(&vectors));
        for (place, vector) in places_of_batch.into_iter().zip(&vectors) {
            similarities[place] = query.similarity(vector.as_bytes());
        }
        Ok(similarities)
    }
}
