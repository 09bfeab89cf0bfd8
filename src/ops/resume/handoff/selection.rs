//! An agent compacts because tools have filled its window. The prompts and replies behind its
//! summary often fit a hand-off, and say more than the summary does.

use crate::model::{Kind, Message};
use crate::ops::resume::draft::{self, Split};

/// The ways to hand over a compacted branch with all its dialogue, the best first.
///
/// There is none if a summary was asked for here, since that is meant to replace what it covers.
pub fn with_whole_dialogue<'a>(branch: &[&'a Message]) -> Vec<Vec<&'a Message>> {
    let is_ours = |message: &&Message| {
        let compaction = message.compaction.as_ref();
        compaction.is_some_and(|compaction| compaction.author.is_some())
    };
    let Split { hidden, shown } = draft::split(branch);
    if hidden.is_empty() || branch.iter().any(is_ours) {
        return Vec::new();
    }
    // The summary comes first, and stands in for the tool calls that it covers.
    let mut with_summary = shown;
    let is_spoken = |message: &&Message| matches!(message.kind, Kind::Prompt | Kind::Reply);
    with_summary.splice(1..1, hidden.into_iter().filter(is_spoken));
    vec![with_summary, without_summaries(branch)]
}

/// A summary before the first prompt stays, because what it tells of is not on the branch.
fn without_summaries<'a>(branch: &[&'a Message]) -> Vec<&'a Message> {
    let mut has_begun = false;
    let mut messages = branch.to_vec();
    messages.retain(|message| {
        has_begun |= message.kind == Kind::Prompt;
        message.kind != Kind::Summary || !has_begun
    });
    messages
}
