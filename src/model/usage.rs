//! What models were asked, and billed.

use serde::{Deserialize, Serialize};

use super::{MessageKey, Timestamp};

/// Tokens that a model was billed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tokens {
    /// Input that was not read from a cache.
    pub input: u64,
    /// Output, reasoning included.
    pub output: u64,
    /// Input read from a cache.
    pub cache_read: u64,
    /// Input written to a cache.
    pub cache_write: u64,
}

impl Tokens {
    /// Far above any real count, and low enough that sums fit SQLite's integers.
    pub(crate) const LIMIT: u64 = 1 << 40;

    /// Counts in the order of the fields.
    pub fn new(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Self {
        Self {
            input,
            output,
            cache_read,
            cache_write,
        }
        .clamped()
    }

    /// With no count above what can be stored.
    pub(crate) fn clamped(self) -> Self {
        Self {
            input: self.input.min(Self::LIMIT),
            output: self.output.min(Self::LIMIT),
            cache_read: self.cache_read.min(Self::LIMIT),
            cache_write: self.cache_write.min(Self::LIMIT),
        }
    }

    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self::new(
            combine(self.input, other.input),
            combine(self.output, other.output),
            combine(self.cache_read, other.cache_read),
            combine(self.cache_write, other.cache_write),
        )
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.combined(other, u64::saturating_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.combined(other, u64::saturating_sub)
    }

    /// The higher of each count.
    pub(crate) fn highest(self, other: Self) -> Self {
        self.combined(other, u64::max)
    }

    pub(crate) fn total(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

/// One request to a model. Its JSON form is part of the export format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    /// A hash of the provider's id for it, which every replay of the request repeats.
    pub id: Option<MessageKey>,
    pub time: Timestamp,
    pub model: Option<String>,
    pub tokens: Tokens,
    /// The part of the cache writes that is kept for an hour, which costs more.
    pub cache_write_long: u64,
    /// In millionths of a US dollar, where the agent reports it.
    pub cost: Option<u64>,
}

impl Request {
    /// Takes in another part of the same request. The whole has the time of its first part.
    pub fn add_part(&mut self, part: Self) {
        self.time = self.time.min(part.time);
        self.model = self.model.take().or(part.model);
        self.tokens = self.tokens.plus(part.tokens);
        self.cache_write_long = self.cache_write_long.saturating_add(part.cache_write_long);
        if let Some(cost) = part.cost {
            self.cost = Some(cost.saturating_add(self.cost.unwrap_or_default()));
        }
    }
}
