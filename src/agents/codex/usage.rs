//! Counts each request's tokens once.
//!
//! Newer clients write a record for each request. Older ones have only the running total in
//! `token_count` events, which leaves out what the provider bills for a compaction.

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::{MessageKey, Request, Timestamp, Tokens};

#[derive(Default)]
pub struct Billing {
    previous_total: Option<Tokens>,
    has_records: bool,
    turn: Option<MessageKey>,
    unbilled: Vec<Request>,
}

impl Billing {
    pub fn note_turn(&mut self, context: &Value) {
        self.turn = context["turn_id"].as_str().map(MessageKey::of);
    }

    /// Takes the payload of a `token_usage_record` line.
    pub fn note_record(&mut self, record: &Value, time: Timestamp) {
        if !record["usage"].is_object() {
            return;
        }
        self.has_records = true;
        self.unbilled.push(Request {
            id: record["response_id"].filled().map(|id| MessageKey::of(&id)),
            time,
            model: record["model"].filled(),
            tokens: tokens(&record["usage"]),
            ..Request::default()
        });
    }

    /// Takes the `info` of a `token_count` event.
    ///
    /// Events repeat, so the growth of the total is what counts. The first total may include a
    /// parent's, and one that fell has been reset: then only the last request is taken.
    pub fn note_total(&mut self, info: &Value, time: Timestamp) {
        let total = tokens(&info["total_token_usage"]);
        let added = match self.previous_total.replace(total) {
            Some(previous) if previous.total() <= total.total() => total.minus(previous),
            _ => tokens(&info["last_token_usage"]),
        };
        if self.has_records || added == Tokens::default() {
            return;
        }
        // A replay repeats both the turn's id and the total that the request led to.
        let id = self.turn.map(|turn| turn.join(total.total().to_le_bytes()));
        self.unbilled.push(Request {
            id,
            time,
            tokens: added,
            ..Request::default()
        });
    }

    pub fn take_unbilled(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.unbilled)
    }
}

/// Codex counts what is read from a cache or written to one as input too, and we do not.
fn tokens(usage: &Value) -> Tokens {
    let cache_read = usage["cached_input_tokens"].count();
    let cache_write = usage["cache_write_input_tokens"].count();
    let cached = cache_read.saturating_add(cache_write);
    let input = usage["input_tokens"].count().saturating_sub(cached);
    let output = usage["output_tokens"].count();
    Tokens::new(input, output, cache_read, cache_write)
}
