//! A stored session as records.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::originals::{damage, longest_prefix};
use super::{Emit, Record};
use crate::error::Result;
use crate::model::{
    Agent, Annotations, Digest, Header, Message, MessageKey, ReaderVersion, SessionId,
};
use crate::store::{Db, Original, Texts, decompress};

/// What a receiver already has of one session. It is made of hashes, so it may outlive a session
/// that was erased.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Holdings {
    /// Of headers, annotations, messages and unknown records, as they were.
    records: BTreeSet<MessageKey>,
    /// The size and hash of each state of each original, by the hash of its path.
    originals: BTreeMap<MessageKey, BTreeSet<(u64, Digest)>>,
}

impl Holdings {
    /// Returns whether the record is new. One that a newer reader has only confirmed is not.
    pub fn note(&mut self, record: &Record) -> bool {
        let reader = ReaderVersion::default();
        let without_reader = match record {
            Record::Original {
                path, size, hash, ..
            } => {
                let states = self.originals.entry(MessageKey::of(path)).or_default();
                return states.insert((*size, *hash));
            }
            Record::Unknown(line) => return self.records.insert(MessageKey::of(line)),
            Record::Session(header) => {
                self.note_annotations(&header.annotations);
                Record::Session(Box::new(Header {
                    reader,
                    annotations: Annotations::default(),
                    ..(**header).clone()
                }))
            }
            Record::Message(message) => Record::Message(Message {
                reader,
                ..message.clone()
            }),
            Record::Bundle { .. } | Record::Chunk { .. } | Record::End => return false,
        };
        let line = serde_json::to_string(&without_reader).unwrap_or_default();
        self.records.insert(MessageKey::of(&line))
    }

    /// Returns whether they are new. They count apart from the header, which changes far more often.
    fn note_annotations(&mut self, annotations: &Annotations) -> bool {
        if annotations.is_empty() {
            return false;
        }
        let json = serde_json::to_string(annotations).unwrap_or_default();
        self.records.insert(MessageKey::of(&json))
    }

    /// A receiver that has lost part of a file cannot use what was built on that part.
    pub fn forget_originals(&mut self) {
        self.originals.clear();
    }

    fn states_of(&self, path: &str) -> Vec<(u64, Digest)> {
        let states = self.originals.get(&MessageKey::of(path));
        states.into_iter().flatten().copied().collect()
    }
}

/// The first release takes any other agent's name, and any unknown record, for damage.
pub fn is_known_to_release_1(agent: Agent) -> bool {
    Agent::VARIANTS.contains(&agent)
}

/// Emits a session with its sub-agents.
pub fn family(db: &Db, id: SessionId, emit: Emit) -> Result<()> {
    for member in db.family(id)? {
        session(db, member.id(), Texts::Verified, None, emit)?;
    }
    Ok(())
}

/// Emits one session. Given what the receiver holds, it leaves that out and notes what it adds,
/// and annotations and unknown records are left to [`additions`]. Returns whether there was
/// anything new.
pub fn session(
    db: &Db,
    id: SessionId,
    texts: Texts,
    held: Option<&mut Holdings>,
    emit: Emit,
) -> Result<bool> {
    let is_whole = held.is_none();
    let mut news = News {
        held,
        has_any: false,
    };

    let mut header = db.session(id)?.header;
    if !is_whole {
        header.annotations = Annotations::default();
    }
    let header = Record::Session(Box::new(header));
    // The header goes with every bundle, new or not, since it says whose the rest is.
    news.includes(&header);
    emit(header)?;
    db.each_message(id, texts, |message| {
        let record = Record::Message(message);
        if news.includes(&record) {
            emit(record)
        } else {
            Ok(())
        }
    })?;
    for generations in db.originals(id)?.chunk_by(|a, b| a.path == b.path) {
        file(db, generations, &mut news, emit)?;
    }
    if is_whole {
        for line in db.unknown_records(id)? {
            emit(Record::Unknown(line))?;
        }
    }
    emit(Record::End)?;
    Ok(news.has_any)
}

/// Emits what the first release has no use for: a session's header with its annotations, and those
/// of its unknown records that are not in `held`. Returns whether any of that was new.
pub fn additions(db: &Db, id: SessionId, held: &mut Holdings, emit: Emit) -> Result<bool> {
    let header = db.session(id)?.header;
    let mut news = News {
        has_any: held.note_annotations(&header.annotations),
        held: Some(held),
    };
    emit(Record::Session(Box::new(header)))?;
    for record in db.unknown_records(id)?.into_iter().map(Record::Unknown) {
        if news.includes(&record) {
            emit(record)?;
        }
    }
    emit(Record::End)?;
    Ok(news.has_any)
}

/// Tells the records that a receiver lacks from those that it has.
struct News<'a> {
    /// `None` for a receiver that has nothing.
    held: Option<&'a mut Holdings>,
    has_any: bool,
}

impl News<'_> {
    fn includes(&mut self, record: &Record) -> bool {
        let is_new = self.held.as_mut().is_none_or(|held| held.note(record));
        self.has_any |= is_new;
        is_new
    }

    /// The states of a file that the receiver has, and that may have grown into one of these.
    fn earlier_states(&self, generations: &[Original]) -> Vec<(u64, Digest)> {
        let (Some(held), Some(first)) = (&self.held, generations.first()) else {
            return Vec::new();
        };
        let present: BTreeSet<Digest> = generations.iter().map(|file| file.hash).collect();
        let mut states = held.states_of(&first.path);
        states.retain(|(_, hash)| !present.contains(hash));
        states
    }
}

/// Emits the generations of one file, each without the start that the receiver has by then.
fn file(db: &Db, generations: &[Original], news: &mut News, emit: Emit) -> Result<()> {
    let earlier_states = news.earlier_states(generations);
    // A generation that the receiver has, or will have once it has read this far.
    let mut base = None;
    for (index, original) in generations.iter().enumerate() {
        let record = Record::Original {
            path: original.path.clone(),
            transcript: original.is_transcript,
            size: original.size,
            hash: original.hash,
        };
        if !news.includes(&record) {
            base = Some(original);
            continue;
        }
        emit(record)?;
        let is_last = index + 1 == generations.len();
        // In a bundle that stands alone, damage to an old generation must not cost the latest.
        let stands_alone = is_last && news.held.is_none();
        let from = if stands_alone {
            0
        } else {
            held_length(db, original, base, &earlier_states)?
        };
        let mut end = None;
        let mut is_sound = true;
        db.each_chunk(original.id, from, |start, frame| {
            if !is_last {
                let bytes = decompress(frame).unwrap_or_default();
                is_sound &= end.is_none_or(|end| end == start)
                    && db.chunk_hash(original, start)? == Some(Digest::of(&bytes));
                end = Some(start + bytes.len() as u64);
            }
            emit(Record::Chunk {
                start,
                zstd: frame.into(),
            })
        })?;
        // The receiver will refuse a damaged generation, so nothing may build on one.
        if is_sound && end == Some(original.size) {
            base = Some(original);
        }
    }
    Ok(())
}

/// How much of the start of `original` the receiver has, in `base` or as one of `states`.
fn held_length(
    db: &Db,
    original: &Original,
    base: Option<&Original>,
    states: &[(u64, Digest)],
) -> Result<u64> {
    let shared = match base {
        Some(base) => db.first_difference(original, base)?,
        None => Some(0),
    };
    let shared = shared.unwrap_or(original.size);
    let longer: Vec<_> = states
        .iter()
        .copied()
        .filter(|(size, _)| shared < *size && *size <= original.size)
        .collect();
    let longest = longest_prefix(db.open_original(original), &longer).map_err(damage)?;
    Ok(longest.map_or(shared, |(index, _)| longer[index].0))
}
