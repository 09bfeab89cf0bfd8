//! Makes sure that a transcript has only grown, and takes what is new.

use std::io::{self, Read};

use super::Checkpoint;
use crate::agents::{Files, SourceFile};
use crate::bundle::block_hasher::{BLOCK_BYTES, BlockHasher, FileHasher, hash_of_block};
use crate::store::Original;

/// A tail and its messages are held in memory until it is certain that they can be used.
const LONGEST_TAIL: u64 = 16 << 20;
const SAMPLED_BLOCKS: usize = 8;

/// How much of what was read before is compared with its hashes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Whole,
    /// Its start, its end and a few blocks between. This notices every change that moves a byte,
    /// but perhaps not one that was written over the middle of the file.
    Samples,
}

/// The end of a transcript, from the start of the block in which its checkpoint lies.
pub struct Tail {
    bytes: Vec<u8>,
    /// It has read all that comes before them.
    hasher_at_start: BlockHasher,
    /// How many of them were read before.
    known: usize,
    /// False if some of the file was taken on trust.
    pub is_certain: bool,
}

impl Tail {
    /// `None` if the file does not begin as the checkpoint says, or has grown by too much.
    pub fn read(
        files: &dyn Files,
        transcript: &SourceFile,
        checkpoint: &Checkpoint,
        check: Check,
    ) -> io::Result<Option<Self>> {
        if transcript.size - checkpoint.size > LONGEST_TAIL {
            return Ok(None);
        }
        let name = &transcript.name;
        let hasher_at_start = BlockHasher::after(checkpoint.blocks.clone());
        let start = hasher_at_start.position();
        let mut tail = Self {
            bytes: Vec::new(),
            hasher_at_start,
            known: (checkpoint.size - start) as usize,
            is_certain: check == Check::Whole || checkpoint.blocks.len() <= SAMPLED_BLOCKS,
        };
        files.open_at(name, start)?.read_to_end(&mut tail.bytes)?;
        let hash = tail.hasher_at(checkpoint.size).map(|at| at.digest());
        // A line that opens otherwise could be taken for the start of a file in another encoding.
        let opens_plainly = || tail.news().first().is_none_or(u8::is_ascii);
        if hash != Some(checkpoint.hash) || !opens_plainly() {
            return Ok(None);
        }
        let is_same = if tail.is_certain {
            has_blocks(files.open(name)?, checkpoint, 0..checkpoint.blocks.len())?
        } else {
            has_sampled_blocks(files, name, checkpoint)?
        };
        Ok(is_same.then_some(tail))
    }

    /// What follows the checkpoint.
    pub fn news(&self) -> &[u8] {
        &self.bytes[self.known..]
    }

    pub(super) fn hasher_at_news(&self) -> BlockHasher {
        let mut hasher = self.hasher_at_start.clone();
        hasher.add(&self.bytes[..self.known]);
        hasher
    }

    /// A hasher that has read the file's first `size` bytes, if they end in the tail.
    fn hasher_at(&self, size: u64) -> Option<BlockHasher> {
        let mut hasher = self.hasher_at_start.clone();
        let length = size.checked_sub(hasher.position())?;
        hasher.add(self.bytes.get(..usize::try_from(length).ok()?)?);
        Some(hasher)
    }

    /// For the longest of the generations, if the file begins with it: a hasher that has read as
    /// much, and the bytes that follow.
    pub fn after_longest<'a>(
        &self,
        generations: &'a [Original],
    ) -> Option<(&'a Original, BlockHasher, &[u8])> {
        let longest = generations.iter().max_by_key(|held| held.size)?;
        let hasher = self.hasher_at(longest.size)?;
        let rest = &self.bytes[(longest.size - self.hasher_at_start.position()) as usize..];
        (hasher.digest() == longest.hash).then_some((longest, hasher, rest))
    }
}

/// The first block is always among them. The others differ with the file's size, so that a change
/// is not missed at every turn.
fn has_sampled_blocks(files: &dyn Files, name: &str, checkpoint: &Checkpoint) -> io::Result<bool> {
    let count = checkpoint.blocks.len();
    let stride = count.div_ceil(SAMPLED_BLOCKS);
    let offset = checkpoint.size as usize % stride;
    for index in [0, count - 1]
        .into_iter()
        .chain((offset..count).step_by(stride))
    {
        let content = files.open_at(name, index as u64 * BLOCK_BYTES)?;
        if !has_blocks(content, checkpoint, index..index + 1)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `content` begins with the first of these blocks.
fn has_blocks(
    mut content: impl Read,
    checkpoint: &Checkpoint,
    indexes: std::ops::Range<usize>,
) -> io::Result<bool> {
    let mut block = vec![0; BLOCK_BYTES as usize];
    for index in indexes {
        content.read_exact(&mut block)?;
        if hash_of_block(index, &block) != Some(checkpoint.blocks[index]) {
            return Ok(false);
        }
    }
    Ok(true)
}
