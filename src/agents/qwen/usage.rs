//! The requests to a model that a transcript tells of.

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::{Header, MessageKey, Request, Timestamp, Tokens};

/// How the `prompt_id` begins of a request that no line of any conversation answers.
const SIDE_REQUESTS: [&str; 2] = ["compress-", "side-query:"];
/// How the names begin of the sub-agents that tend the client's memory, and leave no transcript.
const MEMORY_AGENTS: &str = "managed-auto-memory";

/// Telemetry repeats the counts of every answer, so it counts only for the other requests.
pub fn request(line: &Value, time: Timestamp, header: &Header) -> Option<Request> {
    let event = &line["systemPayload"]["uiEvent"];
    let (counts, model) = if is_side_request(event) {
        (Counts::of_event(event), event["model"].filled())
    } else {
        (Counts::of_answer(line), header.model.clone())
    };
    let tokens = counts.tokens();
    (tokens != Tokens::default()).then(|| Request {
        // A fork keeps the uuids of the lines that it copies.
        id: line["uuid"].as_str().map(MessageKey::of),
        time,
        model,
        tokens,
        ..Request::default()
    })
}

fn is_side_request(event: &Value) -> bool {
    let prompt_id = event["prompt_id"].text();
    SIDE_REQUESTS.iter().any(|mark| prompt_id.starts_with(mark))
        || event["subagent_name"].text().starts_with(MEMORY_AGENTS)
}

struct Counts {
    /// With the cached tokens.
    input: u64,
    cached: u64,
    /// With the thinking for most providers, but without it for Gemini.
    output: u64,
    total: u64,
}

impl Counts {
    fn of_answer(line: &Value) -> Self {
        let usage = &line["usageMetadata"];
        Self {
            input: usage["promptTokenCount"].count(),
            cached: usage["cachedContentTokenCount"].count(),
            output: usage["candidatesTokenCount"].count(),
            total: usage["totalTokenCount"].count(),
        }
    }

    fn of_event(event: &Value) -> Self {
        Self {
            input: event["input_token_count"].count(),
            cached: event["cached_content_token_count"].count(),
            output: event["output_token_count"].count(),
            total: event["total_token_count"].count(),
        }
    }

    fn tokens(&self) -> Tokens {
        let uncached = self.input.saturating_sub(self.cached);
        // The total tells the whole output, but only where the input is known.
        let output = match self.input {
            0 => self.output,
            input => self.output.max(self.total.saturating_sub(input)),
        };
        Tokens::new(uncached, output, self.cached, 0)
    }
}
