//! A branch as another program can take it: nothing that its API might reject.

use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::model::{Kind, Message, Transcript};
use crate::ops::context::window::paired;

/// The path to message `number`, which may be on an abandoned branch.
pub fn branch_up_to(transcript: &Transcript, number: u32) -> Result<Vec<&Message>> {
    let last = transcript.numbered(number)?;
    let mut branch = transcript.branch_through(last);
    let Some(index) = branch.iter().position(|message| message.key == last.key) else {
        return Err(Error::invalid(
            format!("message {number} is no part of the conversation"),
            "choose a prompt or a reply",
        ));
    };
    let (taken, rest) = branch.split_at(index + 1);
    let length = taken.len() + needed_for_results(taken, rest);
    branch.truncate(length);
    Ok(branch)
}

/// How many messages of `rest` must follow `taken` for each of its calls to keep its result. What
/// the person said to one call may stand before the result of another.
fn needed_for_results(taken: &[&Message], rest: &[&Message]) -> usize {
    let mut waiting = HashSet::default();
    for message in taken {
        if message.kind == Kind::ToolCall {
            waiting.insert(&message.call_id);
        } else if message.kind == Kind::ToolResult {
            waiting.remove(&message.call_id);
        }
    }
    let mut needed = 0;
    for (index, message) in rest.iter().enumerate() {
        match message.kind {
            Kind::Reply | Kind::Summary => break,
            // A later call that has the same id takes the next result for itself.
            Kind::ToolCall => {
                waiting.remove(&message.call_id);
            }
            Kind::ToolResult if waiting.remove(&message.call_id) => needed = index + 1,
            _ => {}
        }
    }
    needed
}

/// A branch, divided by its summary.
pub struct Split<'a> {
    /// The messages that a summary stands in for.
    pub hidden: Vec<&'a Message>,
    /// The messages that the model sees.
    pub shown: Vec<&'a Message>,
}

pub fn split<'a>(branch: &[&'a Message]) -> Split<'a> {
    let shown = Transcript::compacted(branch);
    let mut hidden = Vec::new();
    if shown.first().map(|first| first.kind) == Some(Kind::Summary) {
        let shown_keys: HashSet<_> = shown.iter().map(|message| message.key).collect();
        for &message in branch {
            if message.kind != Kind::Summary && !shown_keys.contains(&message.key) {
                hidden.push(message);
            }
        }
    }
    Split { hidden, shown }
}

/// For the same agent. Thinking is signed and context is injected afresh, so neither can be copied.
pub fn native<'a>(messages: &[&'a Message]) -> Vec<&'a Message> {
    // Pairing needs no text, so it is done on outlines that are numbered by their index.
    let mut outlines = Vec::with_capacity(messages.len());
    for (index, message) in (0..).zip(messages) {
        let mut outline = Message::new(message.kind, message.time, "");
        outline.number = index;
        outline.call_id.clone_from(&message.call_id);
        outlines.push(outline);
    }
    let is_kept = |message: &&Message| {
        message.kind.is_dialogue() || matches!(message.kind, Kind::ToolCall | Kind::ToolResult)
    };
    paired(&outlines, false)
        .into_iter()
        .filter(is_kept)
        .map(|outline| messages[outline.number as usize])
        .collect()
}
