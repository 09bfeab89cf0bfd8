//! Adds a file of which only the end has arrived, at the cost of that end.
//!
//! A file's hash covers all of it, so checking each of a thousand tails would read its start a
//! thousand times. The hasher's state near the end of the last one is kept instead. This is only
//! a short cut: whatever it declines is left to [`originals::archive`].

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use blake3::Hasher;
use foldhash::HashMap;

use super::originals;
use crate::error::{At, Result};
use crate::model::{Digest, SessionId};
use crate::store::{Change, Db, Encoder, OpenChanges, Original, Writer, decompress};

/// A hasher takes two kilobytes, and an agent rewrites only the last few chunks of a file.
const MOST_CHECKPOINTS: usize = 64;

/// The bytes of a file from `start` on, with the size and the hash of the whole.
pub struct Tail<'a, R> {
    pub session: SessionId,
    pub start: u64,
    pub size: u64,
    pub hash: Digest,
    pub bytes: &'a mut R,
}

/// Hashers that have read a generation up to the ends of its last chunks, shortest first.
#[derive(Default)]
struct Checkpoints(VecDeque<Hasher>);

impl Checkpoints {
    /// `None` for a generation that is damaged.
    fn read(db: &Db, original: &Original) -> Result<Option<Self>> {
        let mut checkpoints = Self::default();
        let mut hasher = Hasher::new();
        db.each_chunk(original.id, 0, |_, frame| {
            hasher.update(&decompress(frame).unwrap_or_default());
            checkpoints.push(&hasher);
            Ok(())
        })?;
        Ok((Digest::from(&hasher) == original.hash).then_some(checkpoints))
    }

    fn push(&mut self, hasher: &Hasher) {
        if self.0.len() == MOST_CHECKPOINTS {
            self.0.pop_front();
        }
        self.0.push_back(hasher.clone());
    }

    /// Drops those that lie after `position`, and returns the last that is left.
    fn go_back_to(&mut self, position: u64) -> Option<Hasher> {
        self.0.retain(|hasher| hasher.count() <= position);
        self.0.back().cloned()
    }
}

/// The checkpoints of one session's generations, by their hashes.
#[derive(Default)]
pub struct Tails {
    session: Option<SessionId>,
    checkpoints: HashMap<Digest, Checkpoints>,
    encoder: Encoder,
}

impl Tails {
    /// Returns whether the file was added. `held` are its generations, oldest first.
    pub fn add<R: Read + Seek>(
        &mut self,
        writer: &mut Writer,
        held: &[Original],
        mut tail: Tail<R>,
    ) -> Result<bool> {
        if self.session.replace(tail.session) != Some(tail.session) {
            self.checkpoints.clear();
        }
        let ends_at_tail = held.iter().rfind(|base| base.size == tail.start);
        let Some(base) = ends_at_tail.or(held.last()) else {
            return Ok(false);
        };
        if tail.start == 0 || tail.start > base.size {
            return Ok(false);
        }
        if holds_secret(writer, base, &mut tail)? {
            return Ok(false);
        }
        let checkpoints = match self.checkpoints.remove(&base.hash) {
            Some(known) => Some(known),
            None => Checkpoints::read(writer, base)?,
        };
        let Some(mut checkpoints) = checkpoints else {
            return Ok(false);
        };
        let Some(mut join) = Join::find(writer, held, base, &mut checkpoints, &mut tail)? else {
            return Ok(false);
        };

        let has_grown = join.hasher.count() == base.size;
        let extends = if has_grown {
            base.id
        } else {
            writer.branch_generation(base, join.hasher.count(), Digest::from(&join.hasher))?
        };
        let mut open = OpenChanges::default();
        let change = Change::Original {
            session: tail.session,
            path: base.path.clone(),
            is_transcript: base.is_transcript,
            extends: Some(extends),
        };
        writer.apply(&mut open, change)?;
        let path = Path::new(&base.path);
        let mut hasher = join.hasher.clone();
        let content = join.rest(&mut tail).at(path)?;
        let mut add_chunk = |bytes: &[u8]| {
            let chunk = originals::next_chunk(&mut hasher, &mut self.encoder, bytes)?;
            checkpoints.push(&hasher);
            writer.apply(&mut open, Change::Chunk(chunk))?;
            writer.commit_if_large()
        };
        if has_grown {
            originals::cut_by_size(path, content, &mut add_chunk)?;
        } else {
            originals::cut_by_content(path, content, &mut add_chunk)?;
        }
        self.checkpoints.insert(tail.hash, checkpoints);
        Ok(true)
    }
}

/// Whether a redacted secret lies in the tail, or begins in `base` and ends in the tail.
fn holds_secret<R: Read + Seek>(
    writer: &mut Writer,
    base: &Original,
    tail: &mut Tail<R>,
) -> Result<bool> {
    let redactions = writer.current_redactions()?;
    if redactions.is_empty() {
        return Ok(false);
    }
    let reach = redactions.longest_form() as u64;
    let mut joint = Vec::new();
    writer.each_chunk(base.id, tail.start.saturating_sub(reach), |start, frame| {
        if start < tail.start {
            let bytes = decompress(frame).unwrap_or_default();
            joint.extend(bytes.iter().take((tail.start - start) as usize));
        }
        Ok(())
    })?;
    let mut joint = joint.split_off(joint.len().saturating_sub(reach as usize));
    let mut search = || {
        tail.bytes.rewind()?;
        tail.bytes.by_ref().take(reach).read_to_end(&mut joint)?;
        tail.bytes.rewind()?;
        io::Result::Ok(redactions.is_in(&joint) || redactions.is_in_file(&mut *tail.bytes)?)
    };
    search().at(&base.path)
}

/// The end of the last chunk that the file takes over from a generation.
struct Join {
    /// It has read up to there.
    hasher: Hasher,
    /// The generation's bytes from there to the start of the tail.
    gap: Vec<u8>,
}

impl Join {
    fn find<R: Read + Seek>(
        db: &Db,
        held: &[Original],
        base: &Original,
        checkpoints: &mut Checkpoints,
        tail: &mut Tail<R>,
    ) -> Result<Option<Self>> {
        if base.size < tail.size
            && let Some(hasher) = checkpoints.go_back_to(base.size)
        {
            let gap = Vec::new();
            let mut at_end = Self { hasher, gap };
            if at_end.hash_at(tail.size, tail).at(&base.path)? == tail.hash {
                return Ok(Some(at_end));
            }
        }
        // A longer generation may begin with the file, and only reading it would tell.
        if held.iter().any(|other| other.size >= tail.size) {
            return Ok(None);
        }
        let Some(hasher) = checkpoints.go_back_to(tail.start) else {
            return Ok(None);
        };
        let mut gap = Vec::new();
        db.each_chunk(base.id, hasher.count(), |start, frame| {
            if start < tail.start {
                gap.extend(decompress(frame)?);
            }
            Ok(())
        })?;
        gap.truncate((tail.start - hasher.count()) as usize);
        let mut join = Self { hasher, gap };
        if join.hash_at(tail.size, tail).at(&base.path)? != tail.hash {
            return Ok(None);
        }
        for other in held {
            // The file is that generation grown, and no new one.
            if other.size >= join.hasher.count()
                && join.hash_at(other.size, tail).at(&base.path)? == other.hash
            {
                return Ok(None);
            }
        }
        Ok(Some(join))
    }

    /// The file's bytes after the join.
    fn rest<'a, R: Read + Seek>(
        &'a mut self,
        tail: &'a mut Tail<R>,
    ) -> io::Result<impl Read + use<'a, R>> {
        let overlap = self.hasher.count().saturating_sub(tail.start);
        tail.bytes.seek(SeekFrom::Start(overlap))?;
        let length = tail.size.saturating_sub(self.hasher.count());
        Ok(self.gap.as_slice().chain(&mut *tail.bytes).take(length))
    }

    /// The hash of the file's first `size` bytes.
    fn hash_at<R: Read + Seek>(&mut self, size: u64, tail: &mut Tail<R>) -> io::Result<Digest> {
        let mut hasher = self.hasher.clone();
        let length = size.saturating_sub(hasher.count());
        hasher.update_reader(self.rest(tail)?.take(length))?;
        Ok(Digest::from(&hasher))
    }
}
