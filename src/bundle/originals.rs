//! Decides what a file adds to the generations that we hold: nothing, a tail, or a new generation.

use std::io::{self, Read};
use std::path::Path;

use crate::error::{At, Error, Result};
use crate::model::{Digest, SessionId};
use crate::store::{Change, Chunk, Db, Encoder, Original};

/// Large chunks compress best.
const CHUNK: u64 = 1 << 20;
/// A file that was rewritten once will be again. It is cut by content, so that generations share their chunks.
const SHARED_CHUNK: [usize; 3] = [4 << 10, 16 << 10, 64 << 10];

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

/// Of several states of a file, each a size and a hash, the index of the longest that `content` begins with, and the
/// hasher at its end.
pub fn longest_prefix(
    mut content: impl Read,
    states: &[(u64, Digest)],
) -> io::Result<Option<(usize, blake3::Hasher)>> {
    let mut order: Vec<_> = (0..states.len()).collect();
    order.sort_by_key(|index| states[*index].0);
    let (mut hasher, mut longest) = (blake3::Hasher::new(), None);
    for index in order {
        let (size, hash) = states[index];
        hasher.update_reader(content.by_ref().take(size - hasher.count().min(size)))?;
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
    // An agent that rewrites at every turn leaves many generations, and only recent ones are worth reading.
    for held in generations
        .iter()
        .rev()
        .filter(|held| held.size > size)
        .take(4)
    {
        if longest_prefix(db.open_original(held), &[(size, hash)])
            .map_err(damage)?
            .is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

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
    let open = || (file.open)().at(file.path);
    if generations.iter().any(|held| held.size >= file.size) {
        let (size, hash) = digest_of(open()?).at(file.path)?;
        if holds(db, generations, size, hash)? {
            return Ok(());
        }
    }
    let states: Vec<_> = generations
        .iter()
        .map(|held| (held.size, held.hash))
        .collect();
    let mut content = open()?;
    let (extends, mut hasher) = match longest_prefix(content.by_ref(), &states).at(file.path)? {
        Some((index, hasher)) => (Some(generations[index].id), hasher),
        None => (None, blake3::Hasher::new()),
    };
    if !states.is_empty() {
        content = open()?;
        io::copy(&mut content.by_ref().take(hasher.count()), &mut io::sink()).at(file.path)?;
    }
    emit(Change::Original {
        session,
        path: file.name.into(),
        is_transcript: file.is_transcript,
        extends,
    })?;
    let mut add = |bytes: &[u8]| {
        let (start, length, compressed) =
            (hasher.count(), bytes.len() as u64, encoder.compress(bytes)?);
        let hash_so_far = Digest::from(&*hasher.update(bytes));
        // Most files are one chunk, and need one hash.
        let hash = if start == 0 {
            hash_so_far
        } else {
            Digest::of(bytes)
        };
        emit(Change::Chunk(Chunk {
            start,
            length,
            hash,
            compressed,
            hash_so_far,
        }))
    };
    if extends.is_none() && !generations.is_empty() {
        let [least, mean, most] = SHARED_CHUNK;
        return fastcdc::v2020::StreamCDC::new(content, least, mean, most)
            .try_for_each(|chunk| add(&chunk.at(file.path)?.data));
    }
    let mut buffer = Vec::with_capacity(file.size.min(CHUNK) as usize);
    while content
        .by_ref()
        .take(CHUNK)
        .read_to_end(&mut buffer)
        .at(file.path)?
        > 0
    {
        add(&buffer)?;
        buffer.clear();
    }
    Ok(())
}
