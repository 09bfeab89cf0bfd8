//! Counts each request's tokens once, although every line of its reply repeats them.

use serde::{Deserialize, Serialize};

use super::record::{Line, Usage};
use crate::agents::support::recent::Recent;
use crate::model::{MessageKey, Request, Timestamp, Tokens};

/// The steps of a reply that the API bills apart, and leaves out of the reply's own counts.
const SEPARATE_STEPS: [&str; 2] = ["advisor_message", "compaction"];

#[derive(Default, Serialize, Deserialize)]
pub struct Billing {
    pub billed: Recent<Billed>,
}

/// The highest counts seen so far for one request.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Billed {
    tokens: Tokens,
    cache_write_long: u64,
}

impl Billing {
    /// What a line's counts add to those of the earlier lines of its reply.
    pub fn take_unbilled(&mut self, line: &Line, key: MessageKey, time: Timestamp) -> Vec<Request> {
        let Some(body) = &line.message else {
            return Vec::new();
        };
        let Some(usage) = &body.usage else {
            return Vec::new();
        };
        // A replay keeps the reply's id, whereas its `requestId` may be another.
        let reply = body.id.as_deref().map_or(key, MessageKey::of);
        let mut requests = Vec::new();
        requests.extend(self.unbilled(reply, usage, line.model(), time));
        for (index, step) in usage.steps().iter().enumerate() {
            if SEPARATE_STEPS.contains(&step.kind()) {
                let id = reply.join("step").nth(index);
                requests.extend(self.unbilled(id, step, step.model().or(line.model()), time));
            }
        }
        requests
    }

    fn unbilled(
        &mut self,
        id: MessageKey,
        usage: &Usage,
        model: Option<&str>,
        time: Timestamp,
    ) -> Option<Request> {
        let mut billed = self.billed.get(id).copied().unwrap_or_default();
        let tokens = usage.tokens().minus(billed.tokens);
        if tokens == Tokens::default() {
            return None;
        }
        let cache_write_long = usage
            .cache_write_long()
            .saturating_sub(billed.cache_write_long)
            .min(tokens.cache_write);
        billed.tokens = billed.tokens.plus(tokens);
        billed.cache_write_long += cache_write_long;
        self.billed.insert(id, billed);
        Some(Request {
            id: Some(id),
            time,
            model: model.map(Into::into),
            tokens,
            cache_write_long,
            cost: None,
        })
    }
}
