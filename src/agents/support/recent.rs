//! What a reader remembers of each line, in a form that stays small when it is saved.
//!
//! New lines nearly always refer to the last few. So only those are saved whole, and of the others
//! just enough to notice that one is asked for. The file must then be read from its start.

use std::cell::Cell;

use base64::prelude::*;
use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::MessageKey;

/// How many entries outlive [`Recent::forget_old`]. Tests forget sooner, so that short samples do.
const MOST_KEPT: u64 = if cfg!(test) { 6 } else { 512 };

/// A map that can forget the values of its older keys.
#[derive(Serialize, Deserialize)]
pub struct Recent<V> {
    /// Each value with the number of its insertion.
    entries: HashMap<MessageKey, (u64, V)>,
    insertions: u64,
    forgotten: Forgotten,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self {
            entries: HashMap::default(),
            insertions: 0,
            forgotten: Forgotten::default(),
        }
    }
}

impl<V> Recent<V> {
    pub fn get(&self, key: MessageKey) -> Option<&V> {
        let entry = self.entries.get(&key);
        if entry.is_none() {
            self.forgotten.note_request(key);
        }
        entry.map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: MessageKey) -> Option<&mut V> {
        let entry = self.entries.get_mut(&key);
        if entry.is_none() {
            self.forgotten.note_request(key);
        }
        entry.map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: MessageKey, value: V) {
        self.insertions += 1;
        self.entries.insert(key, (self.insertions, value));
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.values().map(|(_, value)| value)
    }

    pub fn forget_old(&mut self) {
        let last_old = self.insertions.saturating_sub(MOST_KEPT);
        let old = self
            .entries
            .extract_if(|_, (number, _)| *number <= last_old);
        self.forgotten.extend(old.map(|(key, _)| key));
    }

    /// True once a lookup may have given a wrong answer.
    pub fn has_missed(&self) -> bool {
        self.forgotten.has_missed()
    }
}

/// Keys whose values are gone. Only four bytes of each are kept: a false alarm costs only time.
#[derive(Default, Serialize, Deserialize)]
pub struct Forgotten {
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    sorted: Vec<u32>,
    #[serde(skip)]
    has_missed: Cell<bool>,
}

impl Forgotten {
    pub fn extend(&mut self, keys: impl IntoIterator<Item = MessageKey>) {
        self.sorted.extend(keys.into_iter().map(|key| key.0 as u32));
        // This sort merges runs that are in order already.
        self.sorted.sort();
    }

    /// For a key that was looked for and not found.
    pub fn note_request(&self, key: MessageKey) {
        if self.sorted.binary_search(&(key.0 as u32)).is_ok() {
            self.has_missed.set(true);
        }
    }

    pub fn has_missed(&self) -> bool {
        self.has_missed.get()
    }
}

fn to_base64<S: Serializer>(numbers: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    let words: Vec<[u8; 4]> = numbers.iter().map(|number| number.to_le_bytes()).collect();
    serializer.serialize_str(&BASE64_STANDARD.encode(words.as_flattened()))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
    let text = <&str>::deserialize(deserializer)?;
    let bytes = BASE64_STANDARD
        .decode(text)
        .map_err(serde::de::Error::custom)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}
