//! Gives vectors to all the dialogue that lacks them.

use std::thread;

use super::batch::{Batch, CutText, EMBEDDED_BYTES};
use super::embedder::Embedder;
use crate::error::Result;
use crate::store::{Store, TextId};

/// About half a second of work, which is all that an interruption loses.
const PASSAGES_PER_CORE: usize = 48;

impl Embedder {
    /// Embeds the newest dialogue first, and stores as it goes. `progress` is told how many bytes
    /// are done, of how many. Returns the number of passages that were embedded.
    pub fn work_off(&self, store: &Store, progress: &dyn Fn(u64, u64)) -> Result<usize> {
        let texts = store.connection()?.texts_lacking_vectors(self.key)?;
        let work_for = |bytes: usize| bytes.min(EMBEDDED_BYTES) as u64;
        let total = texts.iter().map(|(_, bytes)| work_for(*bytes)).sum();
        let cores = thread::available_parallelism().map_or(1, usize::from);

        let mut done = 0;
        let mut embedded = 0;
        let mut batch = Batch::default();
        for (position, &(text, bytes)) in texts.iter().enumerate() {
            self.add_lacking(store, text, &mut batch)?;
            done += work_for(bytes);
            if batch.len() >= cores * PASSAGES_PER_CORE || position + 1 == texts.len() {
                let vectors = batch.embed(&self.model)?;
                store.keep_vectors(self.key, &batch.rows(&vectors))?;
                embedded += vectors.len();
                batch = Batch::default();
                progress(done, total);
            }
        }
        Ok(embedded)
    }

    /// Searches may have embedded some of the text's passages.
    fn add_lacking(&self, store: &Store, id: TextId, batch: &mut Batch) -> Result<()> {
        let db = store.connection()?;
        let Some(text) = CutText::read(&db, id)? else {
            return Ok(());
        };
        for passage in text.passage_ids() {
            if db.vector(self.key, passage)?.is_none() {
                batch.add(&text, passage);
            }
        }
        Ok(())
    }
}
