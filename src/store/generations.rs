//! What the generations of a file have in common, told from their chunks without reading them.

use super::{Db, Original, OriginalId, Writer};
use crate::error::Result;
use crate::model::Digest;

impl Db {
    /// Where the first chunk of `original` starts that `other` does not have in the same place.
    /// `None` if it has them all.
    pub fn first_difference(&self, original: &Original, other: &Original) -> Result<Option<u64>> {
        let sql = "SELECT own.start FROM chunks own
                   LEFT JOIN chunks other ON other.original = ?2 AND other.start = own.start
                   WHERE own.original = ?1 AND other.blob IS NOT own.blob
                   ORDER BY own.start LIMIT 1";
        self.value(sql, (original.id, other.id))
    }

    /// The hash that the chunk which begins at `start` should have.
    pub fn chunk_hash(&self, original: &Original, start: u64) -> Result<Option<Digest>> {
        let sql = "SELECT hash FROM chunks JOIN blobs ON blobs.id = blob
                   WHERE original = ? AND start = ?";
        self.value(sql, (original.id, start))
    }
}

impl Writer {
    /// Starts a new generation with the first `size` bytes of `base`, whose hash is `hash`. They
    /// must end where one of its chunks does.
    pub fn branch_generation(
        &mut self,
        base: &Original,
        size: u64,
        hash: Digest,
    ) -> Result<OriginalId> {
        self.begin()?;
        let sql = "INSERT INTO originals (session, path, generation, transcript, size, hash)
                   SELECT base.session, base.path, max(held.generation) + 1, base.transcript, ?2, ?3
                   FROM originals base JOIN originals held USING (session, path)
                   WHERE base.id = ?1";
        self.execute(sql, (base.id, size, hash))?;
        let id = OriginalId(self.last_row()?);
        let sql = "INSERT INTO chunks (original, start, blob)
                   SELECT ?1, start, blob FROM chunks WHERE original = ?2 AND start < ?3";
        self.execute(sql, (id, base.id, size))?;
        Ok(id)
    }
}
