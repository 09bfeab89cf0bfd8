//! A session as a person pages through it. The order of all its steps is read at once, and their
//! texts only for the stretch that is shown, so the length of a session hardly matters.

mod finding;
mod steps;
#[cfg(test)]
mod tests;
mod turnoffs;
mod within;

use std::ops::Range;

use foldhash::HashMap;

use super::Archive;
use crate::agents::tools::ToolKind;
use crate::error::Result;
use crate::model::{Message, Session, SessionId};
pub(crate) use steps::Step;
pub(crate) use turnoffs::{Destination, Turnoff};

/// A task that was added before this many others goes by its id.
const MOST_TASKS_RECALLED: usize = 50;

/// Changes whenever a session does. It has no order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Revision(i64);

impl std::fmt::Display for Revision {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// One branch of a session, from its first message to its last.
#[derive(Clone)]
pub(crate) struct Thread {
    pub session: Session,
    pub revision: Revision,
    /// False for a branch that was abandoned.
    pub is_active: bool,
    pub steps: Vec<Step>,
    /// In the order of the steps that they follow.
    pub turnoffs: Vec<Turnoff>,
}

impl Thread {
    /// The position of the step that shows a message.
    pub fn position_of(&self, number: u32) -> Option<usize> {
        self.steps.iter().position(|step| step.shows(number))
    }

    /// The turnoffs that follow the step at this position.
    pub fn turnoffs_after(&self, position: usize) -> &[Turnoff] {
        let start = self.turnoffs.partition_point(|one| one.after < position);
        let end = self.turnoffs.partition_point(|one| one.after <= position);
        &self.turnoffs[start..end]
    }

    /// The earlier steps without which these cannot be read. A change to a task names it only by its
    /// id, and its subject is in the call that added it.
    pub fn needed_to_read(&self, positions: &[usize]) -> Vec<&Step> {
        let changes_task = |position: &&usize| {
            let step = self.steps.get(**position);
            step.is_some_and(|step| step.tool == Some(ToolKind::TaskUpdate))
        };
        let Some(&last_change) = positions.iter().filter(changes_task).max() else {
            return Vec::new();
        };
        let earlier = self.steps.iter().take(last_change).enumerate().rev();
        let additions = earlier
            .filter(|(_, step)| step.tool == Some(ToolKind::TaskCreate))
            .filter(|(position, _)| !positions.contains(position));
        let mut needed = Vec::from_iter(additions.map(|(_, step)| step).take(MOST_TASKS_RECALLED));
        needed.reverse();
        needed
    }

    /// The positions of the steps that a summary took from the model's view.
    pub fn hidden_by(&self, summary: &Message) -> Range<usize> {
        let position_of = |key| self.steps.iter().position(|step| step.key == key);
        let (Some(compaction), Some(own)) = (&summary.compaction, position_of(summary.key)) else {
            return 0..0;
        };
        let start = compaction.from.and_then(position_of).unwrap_or(0);
        let end = compaction.until.and_then(position_of).unwrap_or(own);
        start..end.max(start)
    }
}

impl Archive {
    /// The active branch, or else the one that holds the message `through`.
    pub(crate) fn thread(&self, id: SessionId, through: Option<u32>) -> Result<Thread> {
        let db = self.home.store.read()?;
        let skeleton = db.skeleton(id)?;
        let wanted = through
            .map(|number| skeleton.numbered(number))
            .transpose()?;
        let active = skeleton.branch();
        let other = wanted
            .filter(|wanted| wanted.kind.is_in_tree())
            .filter(|wanted| !active.iter().any(|message| message.key == wanted.key))
            .map(|wanted| skeleton.branch_through(wanted));
        let branch = other.as_ref().unwrap_or(&active);
        let steps = steps::of(&skeleton, branch, through);
        let turnoffs = turnoffs::of(&skeleton, branch, &active, &steps, db.children(id)?);
        Ok(Thread {
            revision: Revision(db.revision(id)?.unwrap_or_default()),
            is_active: other.is_none(),
            steps,
            turnoffs,
            session: skeleton.session.clone(),
        })
    }

    /// `None` once the session has left the archive.
    pub(crate) fn revision(&self, id: SessionId) -> Result<Option<Revision>> {
        Ok(self.home.store.read()?.revision(id)?.map(Revision))
    }

    /// The messages of these steps with their texts, each call followed by its result.
    pub(crate) fn messages_of<'a>(
        &self,
        id: SessionId,
        steps: impl IntoIterator<Item = &'a Step>,
    ) -> Result<Vec<Message>> {
        let db = self.home.store.read()?;
        let row = db.row_of(id)?;
        let mut messages = Vec::new();
        for step in steps {
            for number in std::iter::once(step.number).chain(step.result) {
                messages.extend(db.message_numbered(row, number)?);
            }
        }
        Ok(messages)
    }

    /// The data URLs of a session's images, by the number of the message that shows each. They are
    /// kept only in the originals, so this reads those again.
    pub(crate) fn images_of(&self, id: SessionId) -> Result<HashMap<u32, String>> {
        let skeleton = self.home.store.read()?.skeleton(id)?;
        let mut by_key = self.export_source()?.images(&skeleton)?;
        let numbered = |message: &Message| Some((message.number, by_key.remove(&message.key)?));
        Ok(skeleton.messages.iter().filter_map(numbered).collect())
    }
}
