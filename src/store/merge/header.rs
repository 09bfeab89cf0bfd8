//! Merging what is known about a session as a whole.

mod progress;

use std::cmp::Ordering;

use super::{Merge, Origin};
use crate::error::Result;
use crate::model::{Header, folder};
use crate::store::Writer;
use progress::{Progress, winning_head};

impl Writer {
    pub(super) fn merge_header(&mut self, merge: &Merge, mut copy: Header) -> Result<()> {
        let held = self.session(merge.id)?.header;
        let progress = match merge.origin {
            Origin::Archive => self.progress_of_archive(merge.row, &held.head, &copy.head)?,
            Origin::Source | Origin::Reparse => {
                let progress = self.progress_of_source(merge, &held.head, copy.head.value)?;
                date_head_and_title(&mut copy, &held, merge, progress);
                progress
            }
        };
        let reading = self.compare_readers(merge, &copy)?;
        let is_correction = match merge.origin {
            Origin::Source => false,
            Origin::Archive => reading.is_gt() && progress == Progress::Current,
            Origin::Reparse => reading.is_ge() && self.replaced.headers.insert(merge.row),
        };
        let is_changed = self.edit(merge.id, |held| {
            settle_title(held, &mut copy, reading);
            if is_correction {
                correct(held, &copy);
            }
            if merge.origin != Origin::Archive && progress == Progress::Current {
                follow_move(held, &copy);
            }
            combine(held, copy, progress);
        })?;
        if is_changed {
            self.tally.changed.insert(merge.id);
        }
        Ok(())
    }

    /// The copy's reader beside the one that gave what we held. A header names the oldest reader of
    /// any part of its session, so a copy that has corrected our head is the newer whatever it says.
    fn compare_readers(&self, merge: &Merge, copy: &Header) -> Result<Ordering> {
        let head = self.head_of(merge.row)?;
        if head.is_some_and(|head| head.reader > merge.held_reader) {
            return Ok(Ordering::Greater);
        }
        Ok(copy.reader.cmp(&merge.held_reader))
    }
}

/// An agent's files do not say when their head and title were set. This gives them times that win
/// if the source is current, and otherwise leaves ours in force.
fn date_head_and_title(copy: &mut Header, held: &Header, merge: &Merge, progress: Progress) {
    let head = std::mem::replace(&mut copy.head, held.head.clone()).value;
    let title = std::mem::replace(&mut copy.title, held.title.clone()).value;
    if progress == Progress::Current {
        copy.head.set(head, merge.latest);
    }
    if title.is_some() && (progress == Progress::Current || held.title.value.is_none()) {
        copy.title.set(title, merge.latest);
    }
}

/// Where two readers have read the same conversation, the newer one's title wins whatever the
/// times say. `reading` compares the copy's reader with ours.
fn settle_title(held: &mut Header, copy: &mut Header, reading: Ordering) {
    if held.head.value != copy.head.value || held.title.value == copy.title.value {
        return;
    }
    match reading {
        Ordering::Greater if copy.title.value.is_some() => held.title = copy.title.clone(),
        Ordering::Less if held.title.value.is_some() => copy.title = held.title.clone(),
        _ => {}
    }
}

/// Takes from a newer reading the facts that are otherwise set once, or only grow.
fn correct(held: &mut Header, copy: &Header) {
    held.parent = copy.parent.or(held.parent);
    held.reported = copy.reported;
    let was_moved_by_user = !held.folders.is_empty();
    if copy.cwd.is_some() && copy.cwd != held.cwd && !was_moved_by_user {
        held.cwd.clone_from(&copy.cwd);
        held.project.clone_from(&copy.project);
    }
    // What was once seen on the disk stays, since the folder may have gone. Only a project that is
    // known by its path alone, or in another spelling, gives way.
    if let Some(project) = &held.project
        && copy.project == Some(folder::likely_project(project))
    {
        held.project.clone_from(&copy.project);
    }
}

/// Follows an agent that has moved its session to another folder, unless the user has since taken
/// it to one that the agent's files know nothing of.
fn follow_move(held: &mut Header, copy: &Header) {
    if !copy.folders.is_empty() && copy.folders.is_superset(&held.folders) {
        held.cwd.clone_from(&copy.cwd);
        held.project.clone_from(&copy.project);
        held.remote = copy.remote.clone().or(held.remote.take());
    }
}

fn combine(held: &mut Header, copy: Header, progress: Progress) {
    fn keep_first<T>(held: &mut Option<T>, copy: Option<T>) {
        *held = held.take().or(copy);
    }
    let keep_current = |held: &mut Option<String>, copy: Option<String>| {
        if copy.is_some() && (progress == Progress::Current || held.is_none()) {
            *held = copy;
        }
    };

    for time in copy.started.into_iter().chain(copy.last_active) {
        held.span(time);
    }
    held.folders.extend(copy.folders);
    keep_first(&mut held.parent, copy.parent);
    keep_first(&mut held.cwd, copy.cwd);
    keep_first(&mut held.project, copy.project);
    keep_first(&mut held.remote, copy.remote);
    keep_first(&mut held.root, copy.root);
    keep_current(&mut held.branch, copy.branch);
    keep_current(&mut held.model, copy.model);
    // Two machines may each have read the same files, and must settle on one name in any order.
    held.machine = held.machine.take().into_iter().chain(copy.machine).min();
    held.head = match progress {
        Progress::Current => winning_head(copy.head, &held.head),
        Progress::Behind => winning_head(held.head.clone(), &copy.head),
    };
    held.title.merge(copy.title);
    held.name.merge(copy.name);
    held.pinned.merge(copy.pinned);
    held.ended.merge(copy.ended);
    held.annotations.merge(copy.annotations);
    held.is_helper |= copy.is_helper;
    held.reported = held.reported.highest(copy.reported);
    if progress == Progress::Current {
        held.skipped = copy.skipped;
    }
}
