//! A stored session as records.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::originals::{damage, longest_prefix};
use super::{Emit, Record};
use crate::error::Result;
use crate::model::{Agent, Digest, Header, Message, MessageKey, ReaderVersion, SessionId};
use crate::store::{Db, Original, Texts};

/// What a receiver already has of one session. It is made of hashes, so it may outlive a session
/// that was erased.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Holdings {
    /// Of headers, messages and unknown records, as they were.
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
            Record::Session(header) => Record::Session(Box::new(Header {
                reader,
                ..(**header).clone()
            })),
            Record::Message(message) => Record::Message(Message {
                reader,
                ..message.clone()
            }),
            Record::Bundle { .. } | Record::Chunk { .. } | Record::End => return false,
        };
        let line = serde_json::to_string(&without_reader).unwrap_or_default();
        self.records.insert(MessageKey::of(&line))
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
/// and unknown records are left to [`unknown_records`]. Returns whether there was anything new.
pub fn session(
    db: &Db,
    id: SessionId,
    texts: Texts,
    held: Option<&mut Holdings>,
    emit: Emit,
) -> Result<bool> {
    let is_whole = held.is_none();
    let held_before = held.as_deref().cloned().unwrap_or_default();
    let mut news = News {
        held,
        has_any: false,
    };

    let header = Record::Session(Box::new(db.session(id)?.header));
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
    for original in db.originals(id)? {
        let record = Record::Original {
            path: original.path.clone(),
            transcript: original.is_transcript,
            size: original.size,
            hash: original.hash,
        };
        if news.includes(&record) {
            emit(record)?;
            new_chunks(db, &original, &held_before.states_of(&original.path), emit)?;
        }
    }
    if is_whole {
        for line in db.unknown_records(id)? {
            emit(Record::Unknown(line))?;
        }
    }
    emit(Record::End)?;
    Ok(news.has_any)
}

/// Emits a session's header with those of its unknown records that are not in `held`. Returns
/// whether there were any.
pub fn unknown_records(db: &Db, id: SessionId, held: &mut Holdings, emit: Emit) -> Result<bool> {
    let mut news = News {
        held: Some(held),
        has_any: false,
    };
    emit(Record::Session(Box::new(db.session(id)?.header)))?;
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
}

/// Emits the chunks that follow the longest of the `held` states with which the original begins.
fn new_chunks(db: &Db, original: &Original, held: &[(u64, Digest)], emit: Emit) -> Result<()> {
    let longest = longest_prefix(db.open_original(original), held).map_err(damage)?;
    let from = longest.map_or(0, |(index, _)| held[index].0);
    db.each_chunk(original.id, from, |start, frame| {
        emit(Record::Chunk {
            start,
            zstd: frame.into(),
        })
    })
}
