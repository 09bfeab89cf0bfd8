//! Reads only the new end of a transcript that has grown.
//!
//! A checkpoint has the reader's state at the end of a line, and the hashes of the file up to there.
//! It is a short cut and no more. Whenever the result could differ from that of reading the whole
//! file, nothing of it is used, and the whole file is read.

mod tail;
#[cfg(test)]
mod tests;
mod watched;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use tail::{Check, Tail};
pub use watched::Watched;

use crate::agents::{self, Source, SourceFile};
use crate::model::Digest;
use crate::store::{Db, Fingerprint, SavedCheckpoint};

/// Raise this when a saved state would mean something else, and the reader's version stays.
const FORMAT: u32 = 1;
/// A source that has been seen to grow gets a checkpoint from this size on. Any shorter one is read
/// in a millisecond or two.
const SHORTEST_GROWING: u64 = if cfg!(test) { 0 } else { 256 << 10 };
/// Most sources never change again, so only a long one gets a checkpoint when it is first read.
const SHORTEST_NEW: u64 = if cfg!(test) { 0 } else { 8 << 20 };

/// What tells of a change to a file without opening it: its size and time.
type Stamp = (u64, std::time::Duration);

fn stamp_of(file: &SourceFile) -> Stamp {
    let modified = file.modified.duration_since(std::time::UNIX_EPOCH);
    (file.size, modified.unwrap_or_default())
}

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// See [`conditions`].
    conditions: Digest,
    /// How much of the transcript was read, and the hash of that.
    size: u64,
    hash: Digest,
    /// How many messages the reader has given, for the measure of what is understood.
    pub messages: u64,
    /// The other files that the reader has asked for. `None` is one that was not there.
    consulted: BTreeMap<String, Option<Stamp>>,
    /// The files that are archived as they were then.
    archived: BTreeMap<String, Stamp>,
    #[serde(skip)]
    blocks: Vec<[u8; blake3::OUT_LEN]>,
    #[serde(skip)]
    pub reader_state: Vec<u8>,
}

/// The one transcript of a source, if a checkpoint is worth having for it.
pub fn transcript_of(source: &Source, was_seen: bool) -> Option<&SourceFile> {
    let mut transcripts = source.files.iter().filter(|file| file.is_transcript);
    let transcript = transcripts.next()?;
    let shortest = if was_seen {
        SHORTEST_GROWING
    } else {
        SHORTEST_NEW
    };
    let is_worth_it = transcript.size >= shortest && transcript.content.is_none();
    (is_worth_it && transcripts.next().is_none()).then_some(transcript)
}

/// Stands for all that a checkpoint depends on besides the files' contents. It includes which file
/// the transcript is, since an editor puts a new one in its place.
fn conditions(excluded: &[PathBuf], source: &Source, transcript: &SourceFile) -> Digest {
    let metadata = source.root.join(&transcript.name).metadata().ok();
    let created = metadata.as_ref().and_then(|file| file.created().ok());
    #[cfg(unix)]
    let created = (
        created,
        metadata.map(|file| std::os::unix::fs::MetadataExt::ino(&file)),
    );
    let version = env!("CARGO_PKG_VERSION");
    let all = format!("{FORMAT} {version} {created:?} {excluded:?}");
    Digest::of(all.as_bytes())
}

impl Checkpoint {
    /// `None` unless the source has one that still applies, as far as can be told without reading.
    pub fn load(
        db: &Db,
        excluded: &[PathBuf],
        key: Fingerprint,
        source: &Source,
        transcript: &SourceFile,
    ) -> Option<Self> {
        let saved = db.checkpoint(key, agents::reader_version(source.agent))?;
        let checkpoint = Self::from_bytes(&saved)?;
        let mut consulted = checkpoint.consulted.iter();
        let applies = checkpoint.conditions == conditions(excluded, source, transcript)
            && checkpoint.size <= transcript.size
            && consulted.all(|(name, stamp)| watched::stamp_in(source, name) == *stamp);
        applies.then_some(checkpoint)
    }

    pub fn has_archived(&self, file: &SourceFile) -> bool {
        self.archived.get(&file.name) == Some(&stamp_of(file))
    }

    /// A line of JSON, the hashes of the blocks, and the reader's state.
    pub fn saved(&self, key: Fingerprint, source: &Source) -> Option<SavedCheckpoint> {
        let mut state = serde_json::to_vec(self).ok()?;
        state.push(b'\n');
        state.extend_from_slice(self.blocks.as_flattened());
        state.extend_from_slice(&self.reader_state);
        Some(SavedCheckpoint {
            source: key,
            reader: agents::reader_version(source.agent),
            state,
        })
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (line, rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
        let mut checkpoint: Self = serde_json::from_slice(line).ok()?;
        let blocks = checkpoint.size.checked_sub(1)? / crate::bundle::block_hasher::BLOCK_BYTES;
        let (blocks, state) = rest.split_at_checked(blocks as usize * blake3::OUT_LEN)?;
        checkpoint.blocks = blocks.as_chunks().0.to_vec();
        checkpoint.reader_state = state.to_vec();
        Some(checkpoint)
    }
}
