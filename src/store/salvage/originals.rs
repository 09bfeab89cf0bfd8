//! Keeps as much of each original as is sound. A whole copy then extends that, like a file that
//! has grown.

use super::Rescue;
use super::schema::ORIGINALS_BY_PATH;
use crate::error::Result;
use crate::model::{Digest, SessionId};
use crate::store::{Original, OriginalId, SessionRow, decompress};

/// An original that has lost its end, or all of it.
pub struct CutOriginal {
    pub session: SessionId,
    /// As it was before.
    pub original: Original,
    pub bytes_kept: u64,
}

impl Rescue {
    /// Takes lost rows of `chunks` and `originals` from their indexes.
    pub(super) fn recover_originals(&mut self) -> Result<()> {
        self.load_index("chunks", "chunks_by_blob", &["blob", "original", "start"])?;
        self.run(
            "INSERT OR IGNORE INTO chunks (original, start, blob)
             SELECT original, start, blob FROM old_chunks_by_blob",
        )?;
        let columns = ["session", "path", "generation", "id"];
        self.load_index("originals", ORIGINALS_BY_PATH, &columns)?;
        let sql = format!(
            "SELECT id FROM old_{ORIGINALS_BY_PATH} WHERE id NOT IN (SELECT id FROM originals)"
        );
        let lost: Vec<OriginalId> = self.writer.values(&sql, [])?;
        // The index does not say which files are transcripts. A session's first one always is.
        self.run(&format!(
            "INSERT OR IGNORE INTO originals (id, session, path, generation, transcript, size, hash)
             SELECT id, session, path, generation,
                 path LIKE '%.jsonl'
                     OR path = first_value(path) OVER (PARTITION BY session ORDER BY id),
                 0, zeroblob(16)
             FROM old_{ORIGINALS_BY_PATH}"
        ))?;
        for id in lost {
            let beginning = self.sound_beginning(id)?;
            self.cut(id, &beginning)?;
        }
        Ok(())
    }

    pub(super) fn cut_damaged_originals(&mut self) -> Result<()> {
        self.remove_altered_blobs()?;
        let sql = "SELECT id, row FROM sessions ORDER BY id";
        let sessions: Vec<(SessionId, SessionRow)> =
            self.writer.all(sql, [], |row| Ok(row.try_into()?))?;
        for (session, row) in sessions {
            for original in self.writer.originals(session)? {
                let beginning = self.sound_beginning(original.id)?;
                let bytes_kept = beginning.count();
                if bytes_kept == original.size && Digest::from(&beginning) == original.hash {
                    continue;
                }
                self.cut(original.id, &beginning)?;
                if bytes_kept == 0 {
                    let sql = "DELETE FROM originals WHERE id = ?";
                    self.writer.execute(sql, [original.id])?;
                }
                self.forget_sync_state(row)?;
                self.cut_originals.push(CutOriginal {
                    session,
                    original,
                    bytes_kept,
                });
            }
        }
        self.run(
            "DELETE FROM chunks WHERE blob NOT IN (SELECT id FROM blobs);
             DELETE FROM blobs WHERE id NOT IN (SELECT blob FROM chunks)",
        )
    }

    fn remove_altered_blobs(&mut self) -> Result<()> {
        let mut altered: Vec<i64> = Vec::new();
        let sql = "SELECT id, hash, data FROM blobs";
        self.writer.each(sql, [], |row| {
            let bytes = decompress(row.get_ref(2)?.as_blob().unwrap_or_default());
            let hash: Option<Digest> = row.get(1).ok();
            if !bytes.is_ok_and(|bytes| Some(Digest::of(&bytes)) == hash) {
                altered.push(row.get(0)?);
            }
            Ok(())
        })?;
        for id in altered {
            let sql = "DELETE FROM blobs WHERE id = ?";
            self.writer.execute(sql, [id])?;
        }
        Ok(())
    }

    /// A hasher that has read the original up to its first gap.
    fn sound_beginning(&self, id: OriginalId) -> Result<blake3::Hasher> {
        let mut hasher = blake3::Hasher::new();
        self.writer.each_chunk(id, 0, |start, frame| {
            if start == hasher.count() {
                hasher.update(&decompress(frame).unwrap_or_default());
            }
            Ok(())
        })?;
        Ok(hasher)
    }

    fn cut(&self, id: OriginalId, beginning: &blake3::Hasher) -> Result<()> {
        let size = beginning.count();
        let sql = "DELETE FROM chunks WHERE original = ? AND start >= ?";
        self.writer.execute(sql, (id, size))?;
        let sql = "UPDATE originals SET size = ?, hash = ? WHERE id = ?";
        self.writer
            .execute(sql, (size, Digest::from(beginning), id))?;
        Ok(())
    }
}
