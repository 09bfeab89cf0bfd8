//! Source files, byte for byte: generations made of chunks that are stored once by hash.

use std::io::{self, Read};

use super::texts::decompress;
use super::{Db, SessionRow, Writer};
use crate::error::{Error, Result};
use crate::model::{Digest, SessionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OriginalId(pub u32);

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

/// The generation that a lane is adding to.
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

    fn originals_where(&self, also: &str, params: impl rusqlite::Params) -> Result<Vec<Original>> {
        let sql = format!(
            "SELECT o.id, path, generation, transcript, size, hash FROM originals o
             JOIN sessions s ON s.row = o.session WHERE s.id = ? {also} ORDER BY path, generation"
        );
        self.all(&sql, params, |row| {
            let (id, path, generation, is_transcript, size, hash) = row.try_into()?;
            Ok(Original {
                id,
                path,
                generation,
                is_transcript,
                size,
                hash,
            })
        })
    }

    /// Reads an original in bounded memory.
    pub fn open_original(&self, original: &Original) -> impl Read + use<'_> {
        OriginalReader {
            db: self,
            id: original.id,
            next: 0,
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
        let sql = "SELECT start, data FROM chunks JOIN blobs ON blobs.id = blob WHERE original = ?1 AND start >=
                   (SELECT max(start) FROM chunks WHERE original = ?1 AND start <= ?2) ORDER BY start";
        self.each(sql, (id, from), |row| {
            visit(row.get(0)?, row.get_ref(1)?.as_blob().unwrap_or_default())
        })
    }

    fn chunk_at(&self, id: OriginalId, start: u64) -> Result<Vec<u8>> {
        let sql = "SELECT data, hash FROM chunks JOIN blobs ON blobs.id = blob WHERE original = ? AND start = ?";
        let read = |row: &rusqlite::Row| {
            Ok((
                decompress(row.get_ref(0)?.as_blob().unwrap_or_default())?,
                row.get(1)?,
            ))
        };
        match self.first(sql, (id, start), read)? {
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
    next: u64,
    size: u64,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for OriginalReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 && self.next < self.size {
            self.chunk = io::Cursor::new(
                self.db
                    .chunk_at(self.id, self.next)
                    .map_err(io::Error::other)?,
            );
            self.next += self.chunk.get_ref().len() as u64;
        }
        self.chunk.read(buffer)
    }
}

impl Writer {
    pub(super) fn begin_original(
        &mut self,
        session: SessionId,
        path: &str,
        is_transcript: bool,
        extends: Option<OriginalId>,
    ) -> Result<Growing> {
        let row = self.row_of(session)?;
        if extends.is_none() {
            let last = "SELECT max(generation) FROM originals WHERE session = ? AND path = ?";
            let generation = self.value::<u32>(last, (row, path))?.unwrap_or(0) + 1;
            let sql = "INSERT INTO originals VALUES (NULL, ?, ?, ?, ?, 0, ?)";
            self.execute(sql, (row, path, generation, is_transcript, Digest::of(&[])))?;
        }
        let growing = Growing {
            id: extends.map_or_else(|| self.last_row().map(OriginalId), Ok)?,
            session,
            row,
        };
        self.note_growth(&growing)?;
        Ok(growing)
    }

    pub(super) fn add_chunk(&mut self, growing: &mut Growing, chunk: &Chunk) -> Result<()> {
        let blob = match self.value("SELECT id FROM blobs WHERE hash = ?", [chunk.hash])? {
            Some(id) => id,
            None => {
                self.execute(
                    "INSERT INTO blobs VALUES (NULL, ?, ?)",
                    (chunk.hash, &chunk.compressed),
                )?;
                self.written += chunk.compressed.len();
                self.last_row()?
            }
        };
        self.execute(
            "INSERT INTO chunks VALUES (?, ?, ?)",
            (growing.id, chunk.start, blob),
        )?;
        let sql = "UPDATE originals SET size = ?, hash = ? WHERE id = ?";
        self.execute(
            sql,
            (chunk.start + chunk.length, chunk.hash_so_far, growing.id),
        )?;
        self.note_growth(growing)
    }

    fn note_growth(&mut self, growing: &Growing) -> Result<()> {
        self.tally.changed.insert(growing.session);
        self.execute(
            "UPDATE sessions SET revision = revision + 1 WHERE row = ?",
            [growing.row],
        )
        .map(drop)
    }
}
