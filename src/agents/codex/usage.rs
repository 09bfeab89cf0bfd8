//! Counts each request's tokens once, from the running total in `token_count` events.

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::Tokens;

#[derive(Default)]
pub struct Billing {
    previous_total: Option<Tokens>,
}

impl Billing {
    /// What the `info` of an event adds to the events before it.
    ///
    /// Events repeat, so the growth of the total is what counts. The first total may include a
    /// parent's, and one that fell has been reset: then only the last request is taken.
    pub fn take_unbilled(&mut self, info: &Value) -> Tokens {
        let total = tokens(&info["total_token_usage"]);
        match self.previous_total.replace(total) {
            Some(previous) if previous.total() <= total.total() => total.minus(previous),
            _ => tokens(&info["last_token_usage"]),
        }
    }
}

/// Codex counts cached tokens as input too, and we do not.
fn tokens(usage: &Value) -> Tokens {
    let cache_read = usage["cached_input_tokens"].count();
    let cache_write = usage["cache_write_input_tokens"].count();
    let input = usage["input_tokens"].count().saturating_sub(cache_read);
    let output = usage["output_tokens"].count();
    Tokens::new(input, output, cache_read, cache_write)
}
