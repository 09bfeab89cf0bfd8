//! Decides what a file adds to the generations that we hold: nothing, a tail, or a new generation.

use std::io::{self, Read};
use std::path::Path;

use super::block_hasher::FileHasher;
use crate::error::{At, Error, Result};
use crate::model::{Digest, SessionId};
use crate::store::{Change, Chunk, Db, Encoder, Original, OriginalId};

/// The size of the chunks of a file that has only ever grown. Large chunks compress best.
const FIXED_CHUNK_BYTES: u64 = 4 << 20;
/// A file that was rewritten once will be again. It is cut by content, into chunks of these sizes,
/// so that its generations share them.
const SHARED_CHUNK_MIN_BYTES: usize = 4 << 10;
const SHARED_CHUNK_AVERAGE_BYTES: usize = 16 << 10;
const SHARED_CHUNK_MAX_BYTES: usize = 64 << 10;
/// An agent that rewrites at every turn leaves many generations, and only the most recent are
/// worth reading to see whether they begin with a file.
const MOST_GENERATIONS_READ: usize = 4;

/// A file that can be read more than once.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub is_transcript: bool,
    pub size: u64,
    /// Names it in errors.
    pub path: &'a Path,
    pub open: &'a dyn Fn() -> io::Result<Box<dyn Read + 'a>>,
}

/// The failure of a read from our own database.
pub fn damage(error: io::Error) -> Error {
    error
        .downcast::<Error>()
        .unwrap_or_else(|error| Error::Damaged(error.to_string()))
}

/// Finds the longest of a file's known states, each a size and a hash, that `content` begins with.
/// Returns its index in `states`, and a hasher that has read that much of `content`.
pub fn longest_prefix(
    mut content: impl Read,
    states: &[(u64, Digest)],
) -> io::Result<Option<(usize, blake3::Hasher)>> {
    let mut shortest_first: Vec<_> = (0..states.len()).collect();
    shortest_first.sort_by_key(|index| states[*index].0);
    let mut hasher = blake3::Hasher::new();
    let mut longest = None;
    for index in shortest_first {
        let (size, hash) = states[index];
        let still_to_read = size.saturating_sub(hasher.count());
        hasher.update_reader(content.by_ref().take(still_to_read))?;
        if hasher.count() == size && Digest::from(&hasher) == hash {
            longest = Some((index, hasher.clone()));
        }
    }
    Ok(longest)
}

/// True when one of the generations begins with these `size` bytes, or is them.
pub fn holds(db: &Db, generations: &[Original], size: u64, hash: Digest) -> Result<bool> {
    if generations.iter().any(|held| held.hash == hash) {
        return Ok(true);
    }
    let longer = generations.iter().filter(|held| held.size > size);
    for held in longer.rev().take(MOST_GENERATIONS_READ) {
        let prefix = longest_prefix(db.open_original(held), &[(size, hash)]).map_err(damage)?;
        if prefix.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The size and the hash of all of `content`.
pub fn digest_of(content: impl Read) -> io::Result<(u64, Digest)> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(content)?;
    Ok((hasher.count(), Digest::from(&hasher)))
}

/// Emits the changes that archive a file. `generations` are those that its session has of it.
pub fn archive(
    db: &Db,
    session: SessionId,
    generations: &[Original],
    file: &Candidate,
    encoder: &mut Encoder,
    emit: &mut dyn FnMut(Change) -> Result<()>,
) -> Result<()> {
    if is_already_held(db, generations, file)? {
        return Ok(());
    }
    let mut addition = Addition::find(generations, file)?;
    emit(Change::Original {
        session,
        path: file.name.into(),
        is_transcript: file.is_transcript,
        extends: addition.extends,
    })?;
    let mut emit_chunk = |bytes: &[u8]| {
        let chunk = next_chunk(&mut addition.hasher, encoder, bytes)?;
        emit(Change::Chunk(chunk))
    };
    let was_rewritten = addition.extends.is_none() && !generations.is_empty();
    if was_rewritten {
        cut_by_content(file.path, addition.content, &mut emit_chunk)
    } else {
        cut_by_size(file.path, addition.content, &mut emit_chunk)
    }
}

/// Emits the changes that add `rest` to a generation, which is what `hasher` has read.
pub fn extend(
    session: SessionId,
    base: &Original,
    mut hasher: impl FileHasher,
    rest: &[u8],
    encoder: &mut Encoder,
    emit: &mut dyn FnMut(Change) -> Result<()>,
) -> Result<()> {
    if rest.is_empty() {
        return Ok(());
    }
    emit(Change::Original {
        session,
        path: base.path.clone(),
        is_transcript: base.is_transcript,
        extends: Some(base.id),
    })?;
    for bytes in rest.chunks(FIXED_CHUNK_BYTES as usize) {
        emit(Change::Chunk(next_chunk(&mut hasher, encoder, bytes)?))?;
    }
    Ok(())
}

fn is_already_held(db: &Db, generations: &[Original], file: &Candidate) -> Result<bool> {
    // A file that is longer than every generation has something new, and need not be hashed.
    if generations.iter().all(|held| held.size < file.size) {
        return Ok(false);
    }
    let (size, hash) = (file.open)().and_then(digest_of).at(file.path)?;
    holds(db, generations, size, hash)
}

/// The part of a file that is still to be archived.
struct Addition<'a> {
    /// The generation that the file begins with, if there is one.
    extends: Option<OriginalId>,
    /// It has read all that comes before `content`.
    hasher: blake3::Hasher,
    content: Box<dyn Read + 'a>,
}

impl<'a> Addition<'a> {
    fn find(generations: &[Original], file: &Candidate<'a>) -> Result<Self> {
        let open = || (file.open)().at(file.path);
        let mut addition = Self {
            extends: None,
            hasher: blake3::Hasher::new(),
            content: open()?,
        };
        if generations.is_empty() {
            return Ok(addition);
        }
        let states: Vec<_> = generations
            .iter()
            .map(|held| (held.size, held.hash))
            .collect();
        let prefix = longest_prefix(&mut addition.content, &states).at(file.path)?;
        if let Some((index, hasher)) = prefix {
            addition.extends = Some(generations[index].id);
            addition.hasher = hasher;
        }
        // The search may have read past the prefix, and the content cannot seek.
        addition.content = open()?;
        let mut held_part = addition.content.by_ref().take(addition.hasher.count());
        io::copy(&mut held_part, &mut io::sink()).at(file.path)?;
        Ok(addition)
    }
}

/// Makes a chunk of the bytes that come after those that `hasher` has read.
pub(super) fn next_chunk(
    hasher: &mut impl FileHasher,
    encoder: &mut Encoder,
    bytes: &[u8],
) -> Result<Chunk> {
    let start = hasher.position();
    hasher.add(bytes);
    let hash_so_far = hasher.digest();
    // Most files are one chunk, and need one hash.
    let hash = if start == 0 {
        hash_so_far
    } else {
        Digest::of(bytes)
    };
    Ok(Chunk {
        start,
        length: bytes.len() as u64,
        hash,
        compressed: encoder.compress(bytes)?,
        hash_so_far,
    })
}

pub(super) fn cut_by_content(
    path: &Path,
    content: impl Read,
    visit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let chunks = fastcdc::v2020::StreamCDC::new(
        content,
        SHARED_CHUNK_MIN_BYTES,
        SHARED_CHUNK_AVERAGE_BYTES,
        SHARED_CHUNK_MAX_BYTES,
    );
    for chunk in chunks {
        visit(&chunk.at(path)?.data)?;
    }
    Ok(())
}

pub(super) fn cut_by_size(
    path: &Path,
    mut content: impl Read,
    visit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    // Memory that is never written costs nothing, and growing would copy.
    let mut buffer = Vec::with_capacity(FIXED_CHUNK_BYTES as usize);
    loop {
        buffer.clear();
        let mut chunk = content.by_ref().take(FIXED_CHUNK_BYTES);
        chunk.read_to_end(&mut buffer).at(path)?;
        if buffer.is_empty() {
            return Ok(());
        }
        visit(&buffer)?;
    }
}
