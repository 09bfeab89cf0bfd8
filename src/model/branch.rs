//! The order of a session's messages. They form a tree, so order follows from their parents and
//! the session's head, never from times or numbers.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{Compaction, Kind, Message, MessageKey, Session};
use crate::error::{Error, Result};

/// A session with all its messages, in the order that they were stored.
#[derive(Clone, Debug)]
pub(crate) struct Transcript {
    pub session: Session,
    pub messages: Vec<Message>,
}

impl Transcript {
    pub fn numbered(&self, number: u32) -> Result<&Message> {
        self.messages
            .iter()
            .find(|message| message.number == number)
            .ok_or_else(|| {
                let problem = format!("{} has no message {number}", self.session.id().short());
                Error::not_found(problem, format!("its last is {}", self.messages.len()))
            })
    }

    /// The active branch, oldest first.
    pub fn branch(&self) -> Vec<&Message> {
        Self::path(&self.messages, self.session.header.head.value)
    }

    /// The path from the root to `tip`. A summary that nothing follows joins it right after its
    /// parent: that is how a compaction made here stays in force while the agent goes on from the
    /// same message.
    pub fn path(messages: &[Message], tip: Option<MessageKey>) -> Vec<&Message> {
        // Each message is removed as it is visited, so parents that form a circle end the walk.
        let mut unvisited: HashMap<_, _> = messages
            .iter()
            .map(|message| (message.key, message))
            .collect();
        let mut summaries_after = leaf_summaries(messages, tip);
        let mut path = Vec::new();
        let mut next = tip;
        while let Some(message) = next.and_then(|key| unvisited.remove(&key)) {
            let mut summaries = summaries_after.remove(&message.key).unwrap_or_default();
            summaries.sort_by_key(|summary| (summary.time, summary.key));
            path.extend(summaries.into_iter().rev());
            path.push(message);
            next = message.parent;
        }
        path.reverse();
        path
    }

    /// The branch that holds a message: the active one if possible, else one that goes on from it.
    pub fn branch_through(&self, message: &Message) -> Vec<&Message> {
        let active = self.branch();
        if position_of(message.key, &active).is_some() {
            return active;
        }
        let mut tip = message.key;
        for next in &self.messages {
            if next.parent == Some(tip) {
                tip = next.key;
            }
        }
        Self::path(&self.messages, Some(tip))
    }

    /// The messages that were rewound or otherwise left behind, in runs that each read as a
    /// conversation.
    pub fn abandoned(&self) -> Vec<Vec<&Message>> {
        let active: HashSet<_> = self.branch().iter().map(|message| message.key).collect();
        let mut runs: Vec<Vec<&Message>> = Vec::new();
        let mut run_ending_with: HashMap<MessageKey, usize> = HashMap::default();
        for message in &self.messages {
            if !message.kind.is_in_tree() || active.contains(&message.key) {
                continue;
            }
            let continued = message.parent.and_then(|key| run_ending_with.remove(&key));
            run_ending_with.insert(message.key, continued.unwrap_or(runs.len()));
            match continued {
                Some(index) => runs[index].push(message),
                None => runs.push(vec![message]),
            }
        }
        runs
    }

    /// The last message before the prompt that follows this one, or `None` in the last turn.
    pub fn end_of_turn(&self, prompt: u32) -> Option<u32> {
        let branch = self.branch();
        let start = branch.iter().position(|message| message.number == prompt)?;
        let following = &branch[start + 1..];
        let rest_of_turn = following.iter().position(|message| message.starts_turn())?;
        Some(branch[start + rest_of_turn].number)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Message> {
        self.messages
            .iter()
            .filter(move |message| message.kind == kind)
    }

    /// The event log, oldest first.
    pub fn events(&self) -> Vec<&Message> {
        let mut events: Vec<_> = self.of_kind(Kind::Event).collect();
        events.sort_by_key(|event| event.time);
        events
    }

    /// A branch with each summary in place of what it covers: what a model continues from.
    ///
    /// A summary that cannot be read covers nothing and is left out, so the summaries that an agent
    /// wrote must have their texts.
    pub fn compacted<'a>(branch: &[&'a Message]) -> Vec<&'a Message> {
        let mut view: Vec<&Message> = Vec::new();
        for (index, &message) in branch.iter().enumerate() {
            let Some(compaction) = &message.compaction else {
                view.push(message);
                continue;
            };
            if is_unreadable(message, compaction) {
                continue;
            }
            if let Some(reopened) = reopen_hidden_bound(compaction, &view, &branch[..index]) {
                view = reopened;
            }
            let covered = covered_range(message.key, compaction, &view);
            view.splice(covered, [message]);
        }
        view
    }

    /// What [`Transcript::compacted`] gives once `added` follows the branch that `view` was made
    /// from. `None` if a summary reaches outside the view, since that takes the whole branch.
    pub fn compacted_further<'a>(
        mut view: Vec<&'a Message>,
        added: &[&'a Message],
    ) -> Option<Vec<&'a Message>> {
        for &message in added {
            let Some(compaction) = &message.compaction else {
                view.push(message);
                continue;
            };
            if is_unreadable(message, compaction) {
                continue;
            }
            let mut bounds = [compaction.from, compaction.until].into_iter().flatten();
            if bounds.any(|key| key != message.key && position_of(key, &view).is_none()) {
                return None;
            }
            let covered = covered_range(message.key, compaction, &view);
            view.splice(covered, [message]);
        }
        Some(view)
    }
}

/// An agent's summary is blank where writing it failed, or where the provider keeps it encrypted.
fn is_unreadable(summary: &Message, compaction: &Compaction) -> bool {
    compaction.author.is_none() && summary.text.trim().is_empty()
}

fn position_of(key: MessageKey, messages: &[&Message]) -> Option<usize> {
    messages.iter().position(|message| message.key == key)
}

/// The summaries that no message follows, other than `tip`, by the key of their parent.
fn leaf_summaries(
    messages: &[Message],
    tip: Option<MessageKey>,
) -> HashMap<MessageKey, Vec<&Message>> {
    let parents: HashSet<_> = messages
        .iter()
        .filter_map(|message| message.parent)
        .collect();
    let mut summaries: HashMap<_, Vec<_>> = HashMap::default();
    for message in messages {
        if message.kind == Kind::Summary
            && !parents.contains(&message.key)
            && Some(message.key) != tip
            && let Some(parent) = message.parent
        {
            summaries.entry(parent).or_default().push(message);
        }
    }
    summaries
}

/// A compaction may start or end at a message that an earlier summary has hidden from `view`. This
/// gives a view in which the messages from there on are back, or `None` if there is no need.
/// `earlier` is the branch before the compaction's own summary.
fn reopen_hidden_bound<'a>(
    compaction: &Compaction,
    view: &[&'a Message],
    earlier: &[&'a Message],
) -> Option<Vec<&'a Message>> {
    let mut bounds = [compaction.from, compaction.until].into_iter().flatten();
    let hidden = bounds.find(|key| position_of(*key, view).is_none())?;
    let (before, from_bound) = earlier.split_at(position_of(hidden, earlier)?);
    let mut reopened = match compaction.from {
        Some(_) => Transcript::compacted(before),
        // The compaction covers all that comes before the bound.
        None => Vec::new(),
    };
    reopened.extend(
        from_bound
            .iter()
            .filter(|message| message.compaction.is_none()),
    );
    Some(reopened)
}

/// The part of `view` that a summary takes the place of.
fn covered_range(summary: MessageKey, compaction: &Compaction, view: &[&Message]) -> Range<usize> {
    let start = match compaction.from {
        // A summary that starts at itself covers nothing.
        Some(key) if key == summary => view.len(),
        Some(key) => position_of(key, view).unwrap_or(0),
        None => 0,
    };
    let end = compaction
        .until
        .and_then(|key| position_of(key, view))
        .unwrap_or(view.len());
    start..end.max(start)
}
