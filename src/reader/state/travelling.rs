//! The jumps: to landmarks, to a message, into a turnoff and up to the parent.

use super::Reader;
use crate::archive::thread::{Destination, Thread};
use crate::error::Result;
use crate::model::SessionId;
use crate::reader::action::Landmark;
use crate::reader::document::{Document, Item};
use crate::reader::pane::{Direction, Pane, Place};

impl Reader {
    pub(super) fn seek(&mut self, landmark: Landmark, direction: Direction) {
        let document = &self.pane.document;
        let is_wanted = |item: Item| match (landmark, item.turnoff) {
            (Landmark::Step, _) | (Landmark::Turnoff, Some(_)) => true,
            (Landmark::Prompt, None) => document.step(item).starts_turn,
            (Landmark::Bookmark, None) => document.bookmarks_on(item).next().is_some(),
            _ => false,
        };
        let cursor = self.pane.cursor();
        let is_inside_one = cursor.row > 0 && self.pane.item().is_some_and(is_wanted);
        let found = match direction {
            Direction::Backward if is_inside_one => Some(cursor.index),
            _ => self.pane.find(direction, is_wanted),
        };
        match (found, direction) {
            (Some(index), _) => self.pane.jump(Place { index, row: 0 }),
            (None, Direction::Forward) => self.status = format!("No later {landmark}."),
            (None, Direction::Backward) => self.status = format!("No earlier {landmark}."),
        }
    }

    /// A message that this pane cannot show is opened in another, on the branch that has it.
    pub(super) fn go_to_number(&mut self, number: u32) -> Result<()> {
        if self.position_of(number).is_none() {
            self.enter(self.archive.thread(self.id(), Some(number))?)?;
        }
        if let Some(position) = self.position_of(number) {
            if !self.pane.document.step(Item::step(position)).is_dialogue {
                self.pane.change_look(|look| look.is_dialogue_only = false);
            }
            let index = self.pane.index_near(Item::step(position));
            self.reveal(index, Direction::Forward);
        }
        Ok(())
    }

    fn position_of(&self, number: u32) -> Option<usize> {
        let document = &self.pane.document;
        let position = document.thread().position_of(number);
        position.filter(|position| document.span().contains(position))
    }

    pub(super) fn open_or_close(&mut self) -> Result<()> {
        let Some(item) = self.pane.item() else {
            return Ok(());
        };
        match self.pane.document.destination(item) {
            Some(Destination::Subagent(session) | Destination::Fork(session)) => {
                self.enter(self.archive.thread(session.id(), None)?)
            }
            Some(&Destination::Branch { first, .. }) => self.go_to_number(first),
            None => {
                let number = self.pane.document.step(item).number;
                if let Some(fold) = self.pane.document.laid(self.pane.cursor().index).fold {
                    self.pane.go_to_top_of_item();
                    self.pane.change_look(|look| {
                        look.folds.insert(number, fold.toggled());
                    });
                    self.pane.bring_item_into_view();
                }
                Ok(())
            }
        }
    }

    /// Opens the session that this one is a sub-agent or a fork of, where it turns off.
    pub(super) fn go_to_parent(&mut self) -> Result<()> {
        let child = self.id();
        let Some(parent) = self.pane.document.thread().session.header.parent else {
            self.status = "This session is no sub-agent and no fork.".into();
            return Ok(());
        };
        let is_parent = |pane: &mut Pane| pane.document.thread().session.id() == parent.id;
        if let Some(earlier) = self.trail.pop_if(is_parent) {
            self.show(earlier);
            return Ok(());
        }
        self.enter(self.archive.thread(parent.id, None)?)?;
        let document = &self.pane.document;
        let leads_to_child = |item| leads_to(document.destination(item), child);
        if let Some(index) = self.pane.find(Direction::Forward, leads_to_child) {
            self.pane.jump(Place { index, row: 0 });
        }
        Ok(())
    }

    fn enter(&mut self, thread: Thread) -> Result<()> {
        let document = Document::new(&self.archive, thread, None)?;
        let look = self.pane.document.look();
        let mut pane = Pane::new(document, look.width, self.pane.height());
        pane.change_look(|new| new.is_dialogue_only = look.is_dialogue_only);
        let left = self.show(pane);
        self.trail.push(left);
        Ok(())
    }

    /// Puts a pane on the screen, and returns the one that was there. The search goes along, and
    /// so do the bookmarks if both are of one session.
    pub(super) fn show(&mut self, mut pane: Pane) -> Pane {
        let is_same_session = pane.document.thread().session.id() == self.id();
        let look = self.pane.document.look();
        pane.change_look(|new| {
            new.sought = look.sought.clone();
            if is_same_session {
                new.bookmarks = look.bookmarks.clone();
            }
        });
        self.forget_hits();
        self.has_unseen = false;
        std::mem::replace(&mut self.pane, pane)
    }
}

fn leads_to(destination: Option<&Destination>, id: SessionId) -> bool {
    match destination {
        Some(Destination::Subagent(session) | Destination::Fork(session)) => session.id() == id,
        _ => false,
    }
}
