//! The places where a reader can leave a branch: for a sub-agent, a fork or another branch.

use foldhash::{HashMap, HashSet};

use super::steps::Step;
use crate::model::{Kind, Message, MessageKey, Session, Timestamp, Transcript};

#[derive(Clone)]
pub(crate) struct Turnoff {
    /// The position of the step that it follows.
    pub after: usize,
    pub to: Destination,
}

#[derive(Clone)]
pub(crate) enum Destination {
    Subagent(Box<Session>),
    Fork(Box<Session>),
    /// Another branch of the same session, by the number of its first message.
    Branch {
        first: u32,
        is_active: bool,
    },
}

pub fn of(
    skeleton: &Transcript,
    branch: &[&Message],
    active: &[&Message],
    steps: &[Step],
    children: Vec<Session>,
) -> Vec<Turnoff> {
    let mut turnoffs = other_branches(skeleton, branch, active, steps);
    let clock = latest_times(steps);
    for child in children {
        turnoffs.push(match child.header.supervisor() {
            // Not every agent says which call started a sub-agent, but its time does.
            Some(_) => Turnoff {
                after: last_step_by(&clock, child.started()),
                to: Destination::Subagent(Box::new(child)),
            },
            // A fork begins with copies of its parent's messages, so its start tells nothing.
            None => Turnoff {
                after: steps.len().saturating_sub(1),
                to: Destination::Fork(Box::new(child)),
            },
        });
    }
    turnoffs.sort_by_key(|turnoff| turnoff.after);
    turnoffs
}

/// For each step, the latest time up to it. Unlike the steps' own times, these are in order.
fn latest_times(steps: &[Step]) -> Vec<Timestamp> {
    let mut times: Vec<Timestamp> = Vec::with_capacity(steps.len());
    for step in steps {
        times.push(step.time.max(*times.last().unwrap_or(&step.time)));
    }
    times
}

fn last_step_by(clock: &[Timestamp], time: Timestamp) -> usize {
    let steps_by_then = clock.partition_point(|latest| *latest <= time);
    steps_by_then.saturating_sub(1)
}

fn other_branches(
    skeleton: &Transcript,
    branch: &[&Message],
    active: &[&Message],
    steps: &[Step],
) -> Vec<Turnoff> {
    let in_tree = || skeleton.messages.iter().filter(|one| one.kind.is_in_tree());
    if in_tree().count() == branch.len() {
        return Vec::new();
    }
    let places = places_on(branch, steps);
    let active: HashSet<_> = active.iter().map(|message| message.key).collect();
    let parents: HashSet<_> = in_tree().filter_map(|message| message.parent).collect();
    let held: HashSet<_> = in_tree().map(|message| message.key).collect();

    let mut turnoffs = Vec::new();
    for first in in_tree().filter(|message| !places.contains_key(&message.key)) {
        let after = match first.parent.filter(|parent| held.contains(parent)) {
            Some(parent) => places.get(&parent).copied(),
            None => Some(0),
        };
        let has_nothing_to_read = first.kind == Kind::Context && !parents.contains(&first.key);
        if let Some(after) = after.filter(|_| !has_nothing_to_read) {
            let to = Destination::Branch {
                first: first.number,
                is_active: active.contains(&first.key),
            };
            turnoffs.push(Turnoff { after, to });
        }
    }
    turnoffs
}

/// For each message of the branch, the position of the last step that is shown by then.
fn places_on(branch: &[&Message], steps: &[Step]) -> HashMap<MessageKey, usize> {
    let positions: HashMap<_, _> = (0..).zip(steps).map(|(at, step)| (step.key, at)).collect();
    let mut latest = 0;
    let mut places = HashMap::default();
    for message in branch {
        latest = positions.get(&message.key).copied().unwrap_or(latest);
        places.insert(message.key, latest);
    }
    places
}
