//! Source files, byte for byte: generations made of chunks that are stored once by hash.

use std::io::{self, Read};

use super::frames::decompress;
use super::{Db, OriginalId, SessionRow, Writer};
use crate::error::{Error, Result};
use crate::model::{Digest, SessionId};

/// One generation of one file.
#[derive(Clone, Debug)]
pub struct Original {
    pub id: OriginalId,
    /// Below the agent's root, with forward slashes.
    pub path: String,
    pub generation: u32,
    pub is_transcript: bool,
    pub size: u64,
    pub hash: Digest,
}

/// The next piece of a file.
pub struct Chunk {
    pub start: u64,
    pub length: u64,
    pub hash: Digest,
    pub compressed: Vec<u8>,
    /// The hash of the file up to this chunk's end.
    pub hash_so_far: Digest,
}

/// The generation to which the next chunks of a stream of changes are added.
pub(super) struct Growing {
    id: OriginalId,
    session: SessionId,
    row: SessionRow,
}

impl Db {
    /// By path, then oldest generation first.
    pub fn originals(&self, session: SessionId) -> Result<Vec<Original>> {
        self.originals_where("", [session])
    }

    /// The generations of one file, oldest first.
    pub fn generations(&self, session: SessionId, path: &str) -> Result<Vec<Original>> {
        self.originals_where("AND path = ?", (session, path))
    }

    /// The first of `params` is the session's id, and the rest are those of `more_conditions`.
    fn originals_where(
        &self,
        more_conditions: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<Original>> {
        let sql = format!(
            "SELECT o.id, path, generation, transcript, size, hash FROM originals o
             JOIN sessions s ON s.row = o.session
             WHERE s.id = ? {more_conditions} ORDER BY path, generation"
        );
        self.all(&sql, params, |row| {
            Ok(Original {
                id: row.get(0)?,
                path: row.get(1)?,
                generation: row.get(2)?,
                is_transcript: row.get(3)?,
                size: row.get(4)?,
                hash: row.get(5)?,
            })
        })
    }

    /// Reads an original in bounded memory.
    pub fn open_original(&self, original: &Original) -> impl Read + use<'_> {
        OriginalReader {
            db: self,
            id: original.id,
            next_start: 0,
            size: original.size,
            chunk: io::Cursor::default(),
        }
    }

    /// Visits the chunks that end after `from`: where each starts, and its zstd frame.
    pub fn each_chunk(
        &self,
        id: OriginalId,
        from: u64,
        mut visit: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT start, data FROM chunks JOIN blobs ON blobs.id = blob
                   WHERE original = ?1
                   AND start >= (SELECT max(start) FROM chunks WHERE original = ?1 AND start <= ?2)
                   ORDER BY start";
        self.each(sql, (id, from), |row| {
            let start = row.get(0)?;
            let frame = row.get_ref(1)?.as_blob().unwrap_or_default();
            visit(start, frame)
        })
    }

    /// The bytes of the chunk that begins at `start`, checked against their hash.
    fn chunk_at(&self, id: OriginalId, start: u64) -> Result<Vec<u8>> {
        let sql = "SELECT data, hash FROM chunks JOIN blobs ON blobs.id = blob
                   WHERE original = ? AND start = ?";
        let chunk = self.first(sql, (id, start), |row| {
            let bytes = decompress(row.get_ref(0)?.as_blob().unwrap_or_default())?;
            let hash: Digest = row.get(1)?;
            Ok((bytes, hash))
        })?;
        match chunk {
            Some((bytes, hash)) if !bytes.is_empty() && Digest::of(&bytes) == hash => Ok(bytes),
            _ => Err(Error::Damaged(
                "part of an original is missing or altered".into(),
            )),
        }
    }
}

struct OriginalReader<'a> {
    db: &'a Db,
    id: OriginalId,
    /// Where in the file the chunk after the current one begins.
    next_start: u64,
    size: u64,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for OriginalReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_chunk_used_up = self.chunk.position() == self.chunk.get_ref().len() as u64;
        if is_chunk_used_up && self.next_start < self.size {
            let bytes = self
                .db
                .chunk_at(self.id, self.next_start)
                .map_err(io::Error::other)?;
            self.next_start += bytes.len() as u64;
            self.chunk = io::Cursor::new(bytes);
        }
        self.chunk.read(buffer)
    }
}

impl Writer {
    /// Prepares to add chunks to the generation `extends`, or else to a new one.
    pub(super) fn begin_original(
        &mut self,
        session: SessionId,
        path: &str,
        is_transcript: bool,
        extends: Option<OriginalId>,
    ) -> Result<Growing> {
        let row = self.row_of(session)?;
        let id = match extends {
            Some(id) => id,
            None => self.add_empty_generation(row, path, is_transcript)?,
        };
        let growing = Growing { id, session, row };
        self.note_growth(&growing)?;
        Ok(growing)
    }

    fn add_empty_generation(
        &mut self,
        session: SessionRow,
        path: &str,
        is_transcript: bool,
    ) -> Result<OriginalId> {
        let latest = "SELECT max(generation) FROM originals WHERE session = ? AND path = ?";
        let generation = self.value::<u32>(latest, (session, path))?.unwrap_or(0) + 1;
        let sql = "INSERT INTO originals (session, path, generation, transcript, size, hash)
                   VALUES (?, ?, ?, ?, 0, ?)";
        let hash = Digest::of(&[]);
        self.execute(sql, (session, path, generation, is_transcript, hash))?;
        Ok(OriginalId(self.last_row()?))
    }

    pub(super) fn add_chunk(&mut self, growing: &mut Growing, chunk: &Chunk) -> Result<()> {
        let blob = self.find_or_add_blob(chunk)?;
        let sql = "INSERT INTO chunks (original, start, blob) VALUES (?, ?, ?)";
        self.execute(sql, (growing.id, chunk.start, blob))?;
        let size = chunk.start + chunk.length;
        let sql = "UPDATE originals SET size = ?, hash = ? WHERE id = ?";
        self.execute(sql, (size, chunk.hash_so_far, growing.id))?;
        self.note_growth(growing)
    }

    /// Gives a generation other content, which `next_bytes` yields in pieces of at most the length
    /// that it is asked for. They are cut where the old ones were, so that generations go on
    /// sharing their chunks.
    pub(super) fn replace_original(
        &mut self,
        session: SessionId,
        original: &Original,
        next_bytes: &mut dyn FnMut(u64) -> Result<Vec<u8>>,
    ) -> Result<()> {
        const LAST_CHUNKS_BYTES: u64 = 1 << 20;
        self.begin()?;
        let id = original.id;
        let sql = "SELECT start FROM chunks WHERE original = ? ORDER BY start";
        let starts: Vec<u64> = self.values(sql, [id])?;
        let old_blobs = self.values("SELECT blob FROM chunks WHERE original = ?", [id])?;
        self.execute("DELETE FROM chunks WHERE original = ?", [id])?;

        let row = self.row_of(session)?;
        let mut growing = Growing { id, session, row };
        let mut lengths = starts.windows(2).map(|pair| pair[1] - pair[0]);
        let mut hasher = blake3::Hasher::new();
        loop {
            let bytes = next_bytes(lengths.next().unwrap_or(LAST_CHUNKS_BYTES))?;
            if bytes.is_empty() {
                return self.release_blobs(&old_blobs);
            }
            let start = hasher.count();
            hasher.update(&bytes);
            let chunk = Chunk {
                start,
                length: bytes.len() as u64,
                hash: Digest::of(&bytes),
                compressed: self.encoder.compress(&bytes)?,
                hash_so_far: Digest::from(&hasher),
            };
            self.add_chunk(&mut growing, &chunk)?;
        }
    }

    /// Returns the id of the blob that holds the chunk's bytes.
    fn find_or_add_blob(&mut self, chunk: &Chunk) -> Result<u32> {
        if let Some(id) = self.value("SELECT id FROM blobs WHERE hash = ?", [chunk.hash])? {
            return Ok(id);
        }
        let sql = "INSERT INTO blobs (hash, data) VALUES (?, ?)";
        self.execute(sql, (chunk.hash, &chunk.compressed))?;
        self.written += chunk.compressed.len();
        self.last_row()
    }

    fn note_growth(&mut self, growing: &Growing) -> Result<()> {
        self.tally.changed.insert(growing.session);
        let sql = "UPDATE sessions SET revision = revision + 1 WHERE row = ?";
        self.execute(sql, [growing.row])?;
        Ok(())
    }
}
