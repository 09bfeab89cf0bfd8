//! Counts each reply's tokens once, although every line of the reply repeats them.

use foldhash::HashMap;

use super::record::Line;
use crate::model::{MessageKey, Tokens};

#[derive(Default)]
pub struct Billing {
    /// The highest counts seen so far for each reply.
    billed: HashMap<MessageKey, Tokens>,
}

impl Billing {
    /// What a line's counts add to those of the earlier lines of its reply.
    pub fn take_unbilled(&mut self, line: &Line, line_key: MessageKey) -> Tokens {
        let Some(body) = &line.message else {
            return Tokens::default();
        };
        let Some(usage) = &body.usage else {
            return Tokens::default();
        };
        let reply = body.id.as_deref().map_or(line_key, MessageKey::of);
        let billed = self.billed.entry(reply).or_default();
        let tokens = usage.tokens();
        let unbilled = tokens.minus(*billed);
        *billed = billed.highest(tokens);
        unbilled
    }
}
