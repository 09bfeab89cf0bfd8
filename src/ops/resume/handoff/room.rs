//! Shares a number of tokens out among parts: to the dialogue first, then to edits and commands,
//! then to output. Within a topic the newest part comes first.

use super::part::{Part, Topic};

/// The least that is worth keeping of a text that must be cut.
const EXCERPT_TOKENS: usize = 64;
const WHOLE: usize = usize::MAX;
/// Where the dialogue must be cut, each of the parts that matter most may take an eighth of the
/// room before any other gets some.
const ANCHOR_DIVISOR: usize = 8;

/// Shares that cut nothing.
pub fn unlimited(parts: &[Part]) -> Vec<usize> {
    vec![WHOLE; parts.len()]
}

/// Whether every prompt, reply and summary fits whole.
pub fn holds_dialogue(parts: &[Part], room: usize) -> bool {
    let mut needed = 0;
    for part in parts.iter().filter(|part| part.topic.is_dialogue()) {
        needed += part.overhead() + part.tokens();
        if needed > room {
            return false;
        }
    }
    true
}

/// How many tokens of its text each part may keep. One that gets none is left out.
pub fn share_out(parts: &[Part], room: usize) -> Vec<usize> {
    use Topic::*;

    let mut shares = Shares {
        parts,
        given: vec![0; parts.len()],
        left: room,
    };
    if holds_dialogue(parts, room) {
        shares.give(&[Prompt, Summary, Answer, Remark], WHOLE);
    } else {
        for index in anchors(parts) {
            shares.raise(index, EXCERPT_TOKENS.max(room / ANCHOR_DIVISOR));
        }
    }
    shares.give_evenly(&[Prompt, Summary, Answer, Plan]);
    shares.give(&[Remark], WHOLE);
    shares.give(&[Action], WHOLE);
    shares.give(&[Diff, Failure], EXCERPT_TOKENS);
    shares.give_evenly(&[Diff]);
    shares.give_evenly(&[Script, Failure, Output]);
    shares.give(&[Lookup], WHOLE);
    shares.give_evenly(&[Finding]);
    shares.given
}

/// The positions of the latest request and answer, of the first request, and of a summary.
fn anchors(parts: &[Part]) -> impl Iterator<Item = usize> {
    let first = |topic| parts.iter().position(|part| part.topic == topic);
    let last = |topic| parts.iter().rposition(|part| part.topic == topic);
    let positions = [
        last(Topic::Prompt),
        last(Topic::Answer),
        first(Topic::Prompt),
        last(Topic::Summary),
    ];
    positions.into_iter().flatten()
}

struct Shares<'a> {
    parts: &'a [Part],
    given: Vec<usize>,
    left: usize,
}

impl Shares<'_> {
    /// Gives in rounds that double, so that one long text cannot crowd out all the others.
    fn give_evenly(&mut self, topics: &[Topic]) {
        let mut limit = EXCERPT_TOKENS;
        // A round that reaches beyond the room is the last that can change anything.
        let room = self.left + self.given.iter().max().unwrap_or(&0);
        while self.give(topics, limit) && limit < room {
            limit *= 2;
        }
    }

    /// Raises the parts of these topics to `limit`. It stops with `false` at the first that finds
    /// no room, so that what is kept has no holes.
    fn give(&mut self, topics: &[Topic], limit: usize) -> bool {
        for (index, part) in self.parts.iter().enumerate().rev() {
            let has_heading = part.heading.is_none_or(|heading| self.given[heading] > 0);
            if topics.contains(&part.topic) && has_heading && !self.raise(index, limit) {
                return false;
            }
        }
        true
    }

    /// Raises one part's share towards `limit`, and says whether there was room for all of that.
    fn raise(&mut self, index: usize, limit: usize) -> bool {
        let part = &self.parts[index];
        let held = self.given[index];
        let wanted = part.tokens().min(limit);
        if wanted <= held {
            return true;
        }
        let overhead = if held == 0 { part.overhead() } else { 0 };
        let share = wanted.min(held + self.left.saturating_sub(overhead));
        if share >= wanted.min(EXCERPT_TOKENS) {
            self.left -= overhead + share - held;
            self.given[index] = share;
        }
        share == wanted
    }
}
