//! Gives keys to messages that have no ids, by aligning the agent's present list with what we hold.
//!
//! The agent's list is what a model sees: the opening messages, a summary, then the tail that the
//! summary left. Ours has everything, in the order in which it happened. A new message's key comes
//! from its parent's and its own content, so every machine and every later read arrives at the
//! same one.

use std::collections::VecDeque;

use crate::model::{Compaction, Kind, Message, MessageKey, Transcript};

/// A session's messages as they stand after each list that has been aligned.
#[derive(Default)]
pub struct History {
    messages: Vec<Message>,
    head: Option<MessageKey>,
}

impl History {
    pub fn new(held: Option<Transcript>) -> Self {
        let Some(held) = held else {
            return Self::default();
        };
        Self {
            head: held.session.header.head.value,
            messages: held.messages,
        }
    }

    pub fn head(&self) -> Option<MessageKey> {
        self.head
    }

    /// Returns the list with keys and parents set, in our order.
    pub fn align(&mut self, list: Vec<Message>) -> Vec<Message> {
        let view = self.view_for(&list);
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
            self.latest_of(&view)
        } else {
            self.latest_of(&aligned)
        };
        for message in rest {
            let message = self.add_below(tip, message);
            tip = Some(message.key);
            aligned.push(message);
        }
        self.head = tip.or(self.head);
        aligned
    }

    /// What the agent should have in its list, if that list ends with the same summaries as `list`.
    fn view_for(&self, list: &[Message]) -> Vec<Message> {
        let mut branch = Transcript::path(&self.messages, self.head);
        let has_new_summary = list
            .iter()
            .any(|listed| is_summary(listed) && !branch.iter().any(|held| is_same(held, listed)));
        // The list may be older than what we hold, and then our later summaries do not apply.
        if !has_new_summary {
            let last_listed = branch.iter().rposition(|held| {
                is_summary(held) && list.iter().any(|listed| is_same(held, listed))
            });
            let after = last_listed.map_or(0, |position| position + 1);
            if let Some(distance) = branch[after..].iter().position(|held| is_summary(held)) {
                branch.truncate(after + distance);
            }
        }
        let view = Transcript::compacted(&branch);
        view.into_iter().cloned().collect()
    }

    /// The one that happened last. That need not be the last in a list, where a summary stands
    /// before the tail that it kept.
    fn latest_of(&self, messages: &[Message]) -> Option<MessageKey> {
        messages
            .iter()
            .map(|message| message.key)
            .max_by_key(|key| self.messages.iter().position(|held| held.key == *key))
    }

    /// Gives a message its parent and key, and holds it from now on.
    fn add_below(&mut self, parent: Option<MessageKey>, mut message: Message) -> Message {
        let signature = message.signature().0.to_le_bytes();
        message.parent = parent;
        message.key = parent.unwrap_or_default().join(signature);
        // A summary of messages that we never saw covers nothing that we hold.
        if let Some(compaction) = &mut message.compaction
            && compaction.from.is_none()
        {
            *compaction = Compaction {
                from: Some(message.key),
                until: None,
                author: None,
            };
        }
        if self.messages.iter().all(|held| held.key != message.key) {
            self.messages.push(message.clone());
        }
        message
    }
}

fn is_same(a: &Message, b: &Message) -> bool {
    a.signature() == b.signature()
}

fn is_summary(message: &Message) -> bool {
    message.kind == Kind::Summary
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
            && let Some(next) = rest.iter().find(|next| !is_injected(next))
            && is_same(next, held)
        {
            rest.pop_front();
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
    // The last `length` held messages, each beside the listed one that it would be.
    let pairs = |length: usize| {
        let listed = positions.iter().map(|position| &list[*position]);
        held[held.len() - length..].iter().zip(listed)
    };
    let texts_match = |length: usize| pairs(length).all(|(held, listed)| is_same(held, listed));
    let times_match = |length: usize| pairs(length).all(|(held, listed)| held.time == listed.time);

    // "continue" twice is two messages. Times tell which is which, where the agent kept them.
    let longest = held.len().min(positions.len());
    let length = (1..=longest)
        .rfind(|length| texts_match(*length) && times_match(*length))
        .or_else(|| (1..=longest).rfind(|length| texts_match(*length)))
        .unwrap_or(0);
    Overlap {
        held: held[held.len() - length..].to_vec(),
        length_in_list: positions[..length].last().map_or(0, |last| last + 1),
    }
}
