//! Until a session is given a title, some agents store the start of its first prompt as one.

use crate::model::{Header, Kind, Message};

/// Drops a title that only repeats this prompt. We derive our own from prompts, and mask a secret
/// in them before the cut.
pub fn drop_if_cut_from(header: &mut Header, message: &Message) {
    if message.kind != Kind::Prompt {
        return;
    }
    let mut prompt = message.text.chars().filter(|c| !c.is_whitespace());
    header.title.value.take_if(|title| {
        let start = title.trim_end_matches(['.', '…']).chars();
        start
            .filter(|c| !c.is_whitespace())
            .all(|c| prompt.next() == Some(c))
    });
}
