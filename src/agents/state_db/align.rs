//! Gives keys to messages that have no ids, by aligning the agent's present list with what we hold.
//!
//! The agent's list is what a model sees: the opening messages, a summary, then the tail that the
//! summary left. Ours has everything, in the order in which it happened. A new message's key comes
//! from its parent's and its own content, so every machine and every later read arrives at the
//! same one.

use std::collections::VecDeque;

use super::history::History;
use super::repeats::longest_overlap;
use super::tree::is_summary;
use crate::model::{Compaction, Kind, Message};

/// Returns the list with keys and parents set, in our order.
pub fn align(history: &mut History, list: Vec<Message>) -> Vec<Message> {
    let view = history.view_for(&list);
    let CommonStart {
        mut aligned,
        mut rest,
        rest_of_view,
    } = common_start(list, &view);

    // If the list parts from our view and nothing was compacted, the user went back, and the
    // rest is a new branch. Otherwise the agent dropped messages, and our branch goes on.
    let summary = rest.iter().position(is_summary);
    let has_dropped_messages =
        !rest_of_view.is_empty() && (summary.is_some() || aligned.is_empty());
    let mut tip = if has_dropped_messages {
        aligned.extend(take_kept_tail(&mut rest, summary, rest_of_view));
        history.latest_of(&view)
    } else {
        history.latest_of(&aligned)
    };
    for message in rest {
        let message = history.add_below(tip, message);
        tip = Some(message.key);
        aligned.push(message);
    }
    history.move_head(tip);
    aligned
}

fn is_same(a: &Message, b: &Message) -> bool {
    a.signature() == b.signature()
}

fn is_injected(message: &Message) -> bool {
    message.kind == Kind::Context
}

/// A listed message, at the place in the tree where we hold it.
fn placed_as(listed: Message, held: &Message) -> Message {
    Message {
        key: held.key,
        parent: held.parent,
        compaction: held.compaction.clone(),
        ..listed
    }
}

/// A list and our view of it, each cut where the two first differ.
struct CommonStart<'a> {
    /// The listed messages before the cut, with the keys that we hold them by.
    aligned: Vec<Message>,
    rest: Vec<Message>,
    rest_of_view: &'a [Message],
}

/// Injected messages come and go, so one that only one side has does not end the common start.
fn common_start(list: Vec<Message>, mut view: &[Message]) -> CommonStart<'_> {
    let mut aligned = Vec::new();
    let mut rest = VecDeque::from(list);
    while let Some(listed) = rest.front()
        && let [held, later @ ..] = view
    {
        if is_same(listed, held) {
            aligned.extend(rest.pop_front().map(|listed| placed_as(listed, held)));
            view = later;
        } else if is_injected(held) {
            view = later;
        } else if is_injected(listed)
            && let Some(next) = rest.iter().position(|next| !is_injected(next))
            && is_same(&rest[next], held)
        {
            rest.drain(..next);
        } else {
            break;
        }
    }
    CommonStart {
        aligned,
        rest: rest.into(),
        rest_of_view: view,
    }
}

/// Takes out of `list` the end of `held` that the agent kept, and returns it with our keys. The
/// summary in front of it, whose index is `summary`, is told what it covers.
fn take_kept_tail(
    list: &mut Vec<Message>,
    summary: Option<usize>,
    held: &[Message],
) -> Vec<Message> {
    let start = summary.map_or(0, |index| index + 1);
    let overlap = overlap(held, &list[start..]);
    if let Some(index) = summary {
        // Where new messages stand before the summary, we cannot tell where its cover begins.
        let first_covered = if index == 0 { held.first() } else { None };
        list[index].compaction = Some(Compaction {
            from: first_covered.map(|held| held.key),
            until: overlap.held.first().map(|held| held.key),
            author: None,
        });
    }
    list.drain(start..start + overlap.length_in_list)
        .filter(|listed| !is_injected(listed))
        .zip(overlap.held)
        .map(|(listed, held)| placed_as(listed, held))
        .collect()
}

/// The messages with which ours end and a list begins.
struct Overlap<'a> {
    held: Vec<&'a Message>,
    /// How much of the list they take, with any injected messages between them.
    length_in_list: usize,
}

fn overlap<'a>(held: &'a [Message], list: &[Message]) -> Overlap<'a> {
    let held: Vec<_> = held
        .iter()
        .filter(|message| !is_injected(message) && !is_summary(message))
        .collect();
    let positions: Vec<usize> = (0..list.len())
        .filter(|position| !is_injected(&list[*position]))
        .collect();
    let listed: Vec<_> = positions.iter().map(|position| &list[*position]).collect();

    // "continue" twice is two messages. Times tell which is which, where the agent kept them.
    let mut length = overlap_by(&held, &listed, |message| {
        (message.signature(), message.time)
    });
    if length == 0 {
        length = overlap_by(&held, &listed, Message::signature);
    }
    Overlap {
        held: held[held.len() - length..].to_vec(),
        length_in_list: positions[..length].last().map_or(0, |last| last + 1),
    }
}

/// With how many messages `held` ends and `listed` begins, when they are compared by `identity`.
fn overlap_by<T: PartialEq>(
    held: &[&Message],
    listed: &[&Message],
    identity: fn(&Message) -> T,
) -> usize {
    let held: Vec<_> = held.iter().copied().map(identity).collect();
    let listed: Vec<_> = listed.iter().copied().map(identity).collect();
    longest_overlap(&held, &listed)
}
