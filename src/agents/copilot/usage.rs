//! What a session's requests were billed.
//!
//! The client logs a record for each request. Older ones give only each reply's output, and totals
//! when they exit.

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::{MessageKey, Request, Timestamp, Tokens};

/// The client counts cached tokens as input too.
fn tokens(counts: &Value) -> Tokens {
    let cache_read = counts["cacheReadTokens"].count();
    let cache_write = counts["cacheWriteTokens"].count();
    let cached = cache_read.saturating_add(cache_write);
    let input = counts["inputTokens"].count().saturating_sub(cached);
    let output = counts["outputTokens"].count();
    Tokens::new(input, output, cache_read, cache_write)
}

/// `None` where nothing was counted.
pub fn request(counts: &Value, event: MessageKey, time: Timestamp) -> Option<Request> {
    let tokens = tokens(counts);
    (tokens != Tokens::default()).then(|| Request {
        id: Some(counts["apiCallId"].as_str().map_or(event, MessageKey::of)),
        time,
        model: counts["model"].filled(),
        tokens,
        ..Request::default()
    })
}

/// Finds what the client's totals hold beyond the requests that it has logged. They cover
/// sub-agents too, but no compactions.
#[derive(Default)]
pub struct Ledger {
    has_records: bool,
    logged: Tokens,
    output_of_this_run: u64,
    /// The sum over all runs that have ended.
    totals: Tokens,
    last_reply: Option<MessageKey>,
}

impl Ledger {
    /// The request that an event tells of, unless another event has told of it.
    pub fn request_in(
        &mut self,
        event: &Value,
        key: MessageKey,
        time: Timestamp,
    ) -> Option<Request> {
        let data = &event["data"];
        let request = match event["type"].text() {
            "session.usage_record" => {
                self.has_records = true;
                request(&data["usage"], key, time)?
            }
            "assistant.message" if !self.has_records => {
                let request = request(data, key, time)?;
                // One reply may be logged in several pieces.
                if std::mem::replace(&mut self.last_reply, request.id) == request.id {
                    return None;
                }
                request
            }
            _ => return None,
        };
        self.logged = self.logged.plus(request.tokens);
        let output = request.tokens.output;
        self.output_of_this_run = self.output_of_this_run.saturating_add(output);
        Some(request)
    }

    pub fn begin_run(&mut self) {
        self.output_of_this_run = 0;
    }

    /// Takes in the totals of an exit, and returns how much of the session they alone tell of.
    pub fn end_run(&mut self, shutdown: &Value) -> Tokens {
        let models = shutdown["modelMetrics"].as_object().into_iter().flatten();
        let stated = models
            .map(|(_, metrics)| tokens(&metrics["usage"]))
            .fold(Tokens::default(), Tokens::plus);
        // Most releases carry the totals over from run to run, and early ones count each run anew.
        let output_if_carried = self.totals.output.saturating_add(self.output_of_this_run);
        let is_carried =
            stated.output >= output_if_carried && stated.total() >= self.totals.total();
        self.totals = if is_carried || self.has_records {
            stated
        } else {
            self.totals.plus(stated)
        };
        self.begin_run();
        self.totals.minus(self.logged)
    }
}
