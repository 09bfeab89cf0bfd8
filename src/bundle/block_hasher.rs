//! The BLAKE3 hash of a file, in a form that can be saved and taken up again when the file grows.
//!
//! BLAKE3 is a tree. The hashes of its subtrees of one size, the blocks, give the hash of the whole,
//! hold none of the content, and let a single block be checked.

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};

use crate::model::Digest;

/// A power of two, as a subtree must be. Tests take the smallest, so that short samples have many.
pub const BLOCK_BYTES: u64 = if cfg!(test) { 1 << 10 } else { 256 << 10 };

/// What hashes a file as it is cut into chunks.
pub trait FileHasher {
    fn add(&mut self, bytes: &[u8]);
    /// How many bytes of the file it has seen.
    fn position(&self) -> u64;
    fn digest(&self) -> Digest;
}

impl FileHasher for blake3::Hasher {
    fn add(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn position(&self) -> u64 {
        self.count()
    }

    fn digest(&self) -> Digest {
        Digest::from(self)
    }
}

#[derive(Clone)]
pub struct BlockHasher {
    /// The hashes of the blocks that have more bytes after them.
    blocks: Vec<ChainingValue>,
    last_block: blake3::Hasher,
}

impl BlockHasher {
    /// Goes on after these blocks. Unless there are none, it needs at least one more byte.
    pub fn after(blocks: Vec<ChainingValue>) -> Self {
        Self {
            last_block: hasher_of_block(blocks.len()),
            blocks,
        }
    }

    pub fn into_blocks(self) -> Vec<ChainingValue> {
        self.blocks
    }
}

impl FileHasher for BlockHasher {
    fn add(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.last_block.count() == BLOCK_BYTES {
                self.blocks.push(self.last_block.finalize_non_root());
                self.last_block = hasher_of_block(self.blocks.len());
            }
            let room = (BLOCK_BYTES - self.last_block.count()) as usize;
            let (now, later) = bytes.split_at(room.min(bytes.len()));
            self.last_block.update(now);
            bytes = later;
        }
    }

    fn position(&self) -> u64 {
        self.blocks.len() as u64 * BLOCK_BYTES + self.last_block.count()
    }

    fn digest(&self) -> Digest {
        if self.blocks.is_empty() {
            return Digest::from(&self.last_block);
        }
        if self.last_block.count() == 0 {
            // No file has this state, so nothing must match it.
            return Digest([0; 16]);
        }
        let mut level = self.blocks.clone();
        level.push(self.last_block.finalize_non_root());
        while level.len() > 2 {
            let parents = level.chunks(2).map(|pair| match pair {
                [left, right] => hazmat::merge_subtrees_non_root(left, right, Mode::Hash),
                _ => pair[0],
            });
            level = parents.collect();
        }
        Digest::from(hazmat::merge_subtrees_root(
            &level[0],
            &level[1],
            Mode::Hash,
        ))
    }
}

/// `None` unless `bytes` is a whole block.
pub fn hash_of_block(index: usize, bytes: &[u8]) -> Option<ChainingValue> {
    let is_whole = bytes.len() as u64 == BLOCK_BYTES;
    is_whole.then(|| hasher_of_block(index).update(bytes).finalize_non_root())
}

fn hasher_of_block(index: usize) -> blake3::Hasher {
    let mut hasher = blake3::Hasher::new();
    hasher.set_input_offset(index as u64 * BLOCK_BYTES);
    hasher
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_that_is_taken_up_again_is_that_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let block = BLOCK_BYTES as usize;
        for length in (0..20).flat_map(|blocks| [0, 1, 500].map(|more| blocks * block + more)) {
            let bytes: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let mut first = BlockHasher::after(Vec::new());
            first.add(&bytes[..random.usize(..=length)]);
            let mut second = BlockHasher::after(first.into_blocks());
            second.add(&bytes[second.position() as usize..]);
            assert_eq!(second.digest(), Digest::of(&bytes), "{length} bytes");
        }
    }
}
