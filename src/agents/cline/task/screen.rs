//! The screen log. It has the times and the token counts that the history lacks, and it keeps the
//! dialogue that the history has lost.

use std::collections::VecDeque;

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::model::{Kind, Message, Request, Timestamp, Tokens};

pub struct Screen {
    /// Prompts and replies, oldest first.
    pub dialogue: Vec<Message>,
    /// Those that are still to be billed, oldest first.
    requests: VecDeque<Request>,
    /// When each request began, with the position in the history of the record that it added.
    beginnings: Vec<(usize, Timestamp)>,
}

impl Screen {
    /// `may_count_cache` is for Roo Code, which counts cached tokens as input in some releases and
    /// for some providers.
    pub fn of(entries: &[Value], may_count_cache: bool) -> Self {
        let mut screen = Self {
            dialogue: Vec::new(),
            requests: VecDeque::new(),
            beginnings: Vec::new(),
        };
        for (position, entry) in entries.iter().enumerate() {
            let Some(time) = entry["ts"].time() else {
                continue;
            };
            let kind = match entry["say"].text() {
                "task" | "user_feedback" => Kind::Prompt,
                "text" if position == 0 => Kind::Prompt,
                "text" | "completion_result" => Kind::Reply,
                "api_req_started" => {
                    screen.add_request(entry, time, may_count_cache);
                    continue;
                }
                _ => continue,
            };
            let text = entry["text"].filled();
            let message = text.map(|text| Message::new(kind, time, text));
            screen.dialogue.extend(message);
        }
        screen
    }

    fn add_request(&mut self, entry: &Value, time: Timestamp, may_count_cache: bool) {
        // The entry names the last record before it. Without that, each request added two.
        let position = match entry["conversationHistoryIndex"].as_i64() {
            Some(last) => usize::try_from(last.saturating_add(1)).unwrap_or(0),
            None => 2 * self.beginnings.len(),
        };
        self.beginnings.push((position, time));

        let counts = entry["text"].unpacked();
        let cache_read = counts["cacheReads"].count();
        let cache_write = counts["cacheWrites"].count();
        let mut input = counts["tokensIn"].count();
        if may_count_cache {
            let cached = cache_read.saturating_add(cache_write);
            input = input.checked_sub(cached).unwrap_or(input);
        }
        let tokens = Tokens::new(input, counts["tokensOut"].count(), cache_read, cache_write);
        if tokens != Tokens::default() {
            self.requests.push_back(Request {
                time,
                tokens,
                cost: cost_in(&counts),
                ..Request::default()
            });
        }
    }

    /// The time of the request that the record at this position of the history belongs to.
    pub fn time_at(&self, position: usize) -> Option<Timestamp> {
        let begun = self
            .beginnings
            .partition_point(|&(first, _)| first <= position);
        let &(_, time) = self.beginnings.get(begun.checked_sub(1)?)?;
        Some(time)
    }

    /// Hands out the requests that had begun by this time.
    pub fn take_requests(&mut self, until: Timestamp) -> Vec<Request> {
        let begun = self
            .requests
            .iter()
            .take_while(|request| request.time <= until);
        let count = begun.count();
        self.requests.drain(..count).collect()
    }
}

/// The `cost` that stands beside token counts, in millionths of a dollar.
pub fn cost_in(counts: &Value) -> Option<u64> {
    let dollars = counts["cost"].as_f64().filter(|dollars| *dollars > 0.0)?;
    Some(((dollars * 1e6).round() as u64).min(Tokens::LIMIT))
}
