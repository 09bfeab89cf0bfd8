//! A stored session as records.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Emit, Record};
use crate::error::Result;
use crate::model::{Digest, MessageKey, SessionId};
use crate::store::{Db, Texts};

/// What a receiver already has of one session. It is made of hashes, so it may outlive a session that was erased.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Holdings {
    /// Of headers and messages, as they were.
    records: BTreeSet<MessageKey>,
    /// The size and hash of each state of each original, by the hash of its path.
    originals: BTreeMap<MessageKey, BTreeSet<(u64, Digest)>>,
}

impl Holdings {
    /// Returns whether the record is new.
    pub fn note(&mut self, record: &Record) -> bool {
        match record {
            Record::Original {
                path, size, hash, ..
            } => self
                .originals
                .entry(MessageKey::of(path))
                .or_default()
                .insert((*size, *hash)),
            Record::Session(_) | Record::Message(_) => self.records.insert(MessageKey::of(
                &serde_json::to_string(record).unwrap_or_default(),
            )),
            _ => false,
        }
    }
}

/// Emits a session with its sub-agents.
pub fn family(db: &Db, id: SessionId, emit: Emit) -> Result<()> {
    db.family(id)?
        .iter()
        .try_for_each(|member| session(db, member.id(), Texts::Verified, None, emit).map(drop))
}

/// Emits one session, or only what is not in `held`, which then learns of it. Returns whether there was anything new.
pub fn session(
    db: &Db,
    id: SessionId,
    texts: Texts,
    mut held: Option<&mut Holdings>,
    emit: Emit,
) -> Result<bool> {
    let before = held
        .as_ref()
        .map(|held| held.originals.clone())
        .unwrap_or_default();
    let mut has_news = false;
    let mut is_new = |record: &Record| {
        let is_new = held.as_mut().is_none_or(|held| held.note(record));
        has_news |= is_new;
        is_new
    };
    let header = Record::Session(Box::new(db.session(id)?.header));
    is_new(&header);
    emit(header)?;
    db.each_message(id, texts, |message| {
        Some(Record::Message(message))
            .filter(&mut is_new)
            .map_or(Ok(()), &mut *emit)
    })?;
    for original in db.originals(id)? {
        let (path, transcript) = (original.path.clone(), original.is_transcript);
        let record = Record::Original {
            path,
            transcript,
            size: original.size,
            hash: original.hash,
        };
        if !is_new(&record) {
            continue;
        }
        let earlier: Vec<_> = before
            .get(&MessageKey::of(&original.path))
            .into_iter()
            .flatten()
            .copied()
            .collect();
        let from = super::originals::longest_prefix(db.open_original(&original), &earlier)
            .map_err(super::originals::damage)?;
        emit(record)?;
        db.each_chunk(
            original.id,
            from.map_or(0, |(index, _)| earlier[index].0),
            |start, frame| {
                emit(Record::Chunk {
                    start,
                    zstd: frame.into(),
                })
            },
        )?;
    }
    emit(Record::End)?;
    Ok(has_news)
}
