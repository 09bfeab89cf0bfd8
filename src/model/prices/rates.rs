//! What one model's tokens cost.

use std::collections::BTreeMap;

use crate::model::{Request, Tokens};

/// US dollars for a million tokens of each kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    /// For a cache that is kept for five minutes.
    pub cache_write: f64,
    /// For a cache that is kept for an hour.
    pub cache_write_long: f64,
}

impl Rates {
    fn dollars(&self, tokens: Tokens, cache_write_long: u64) -> f64 {
        let long_writes = cache_write_long.min(tokens.cache_write);
        let short_writes = tokens.cache_write - long_writes;
        let millionths = tokens.input as f64 * self.input
            + tokens.output as f64 * self.output
            + tokens.cache_read as f64 * self.cache_read
            + short_writes as f64 * self.cache_write
            + long_writes as f64 * self.cache_write_long;
        millionths / 1e6
    }
}

/// A model's rates, which may rise with the length of the prompt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Price {
    pub base: Rates,
    /// By the number of prompt tokens above which they hold.
    pub long_context: BTreeMap<u64, Rates>,
}

impl Price {
    pub fn flat(base: Rates) -> Self {
        Self {
            base,
            long_context: BTreeMap::new(),
        }
    }

    /// Once a prompt passes a threshold, providers bill all of the request at the higher rates,
    /// its output too. Cached tokens are part of the prompt.
    pub fn of_request(&self, request: &Request) -> f64 {
        let tokens = request.tokens;
        let prompt = tokens.total().saturating_sub(tokens.output);
        let passed = self.long_context.range(..prompt).next_back();
        let rates = passed.map_or(&self.base, |(_, rates)| rates);
        rates.dollars(tokens, request.cache_write_long)
    }

    /// For a sum of many requests, which says nothing of how long each prompt was.
    pub fn of_total(&self, total: &Request) -> f64 {
        self.base.dollars(total.tokens, total.cache_write_long)
    }
}
