//! A thread as a list of items, each of which is loaded and laid out only when it is looked at.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use ratatui::style::Stylize;
use regex::Regex;

use super::layout::{self, Fold, Row, Sheet};
use crate::archive::Archive;
use crate::archive::thread::{Destination, Step, Thread};
use crate::error::Result;
use crate::model::{Kind, MessageRange, SessionId};
use crate::render::Detail;
use crate::render::block::Body;
use crate::render::stretch::{Shown, stretch};
use crate::text::Redactor;

/// Many screens' worth. Beyond this, the items are laid out anew.
const MOST_ITEMS_KEPT: usize = 500;

/// A step, or one of the turnoffs after it. Items are in the order in which they are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    /// The step's position in the thread.
    pub position: usize,
    /// An index into the turnoffs after that step.
    pub turnoff: Option<usize>,
}

impl Item {
    pub fn step(position: usize) -> Self {
        let turnoff = None;
        Self { position, turnoff }
    }
}

/// An item as it is shown.
pub struct Laid {
    /// There is at least one.
    pub rows: Vec<Row>,
    /// `None` where there is nothing to fold.
    pub fold: Option<Fold>,
}

/// What decides how a thread looks.
#[derive(Clone, Default)]
pub struct Look {
    pub width: usize,
    pub is_dialogue_only: bool,
    pub is_all_open: bool,
    /// The steps that were opened or closed one by one, by their numbers.
    pub folds: HashMap<u32, Fold>,
    pub sought: Option<Regex>,
    /// The notes, by the numbers of their messages.
    pub bookmarks: HashMap<u32, String>,
}

pub struct Document {
    archive: Archive,
    thread: Thread,
    /// Its ends are messages that steps show.
    pub range: Option<MessageRange>,
    look: Look,
    items: Vec<Item>,
    laid: HashMap<usize, Rc<Laid>>,
}

impl Document {
    pub fn new(archive: &Archive, thread: Thread, range: Option<MessageRange>) -> Result<Self> {
        let look = Look {
            bookmarks: bookmarks_of(archive, thread.session.id())?,
            ..Look::default()
        };
        let mut document = Self {
            archive: archive.clone(),
            thread,
            range,
            look,
            items: Vec::new(),
            laid: HashMap::default(),
        };
        document.list_items();
        Ok(document)
    }

    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    pub fn look(&self) -> &Look {
        &self.look
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn change_look(&mut self, change: impl FnOnce(&mut Look)) {
        let was_dialogue_only = self.look.is_dialogue_only;
        change(&mut self.look);
        self.laid.clear();
        if self.look.is_dialogue_only != was_dialogue_only {
            self.list_items();
        }
    }

    pub fn replace_thread(&mut self, thread: Thread) {
        self.thread = thread;
        self.laid.clear();
        self.list_items();
    }

    /// The positions of the steps that the range lets through.
    pub fn span(&self) -> Range<usize> {
        let position_of = |number| self.thread.position_of(number);
        let start = self.range.and_then(|range| position_of(range.first));
        let last = self.range.and_then(|range| position_of(range.last?));
        start.unwrap_or(0)..last.map_or(self.thread.steps.len(), |last| last + 1)
    }

    fn list_items(&mut self) {
        self.items.clear();
        for position in self.span() {
            if self.thread.steps[position].is_dialogue || !self.look.is_dialogue_only {
                self.items.push(Item::step(position));
            }
            for index in 0..self.thread.turnoffs_after(position).len() {
                let turnoff = Some(index);
                self.items.push(Item { position, turnoff });
            }
        }
    }

    /// The item's step, or the one that it follows.
    pub fn step(&self, item: Item) -> &Step {
        &self.thread.steps[item.position]
    }

    pub fn destination(&self, item: Item) -> Option<&Destination> {
        let turnoffs = self.thread.turnoffs_after(item.position);
        Some(&turnoffs.get(item.turnoff?)?.to)
    }

    /// The notes on a step and on its result, each with the number of its message.
    pub fn bookmarks_on(&self, item: Item) -> impl Iterator<Item = (u32, &String)> {
        let step = self.step(item);
        let numbers = std::iter::once(step.number).chain(step.result);
        numbers.filter_map(|number| Some((number, self.look.bookmarks.get(&number)?)))
    }

    /// The texts of an item's step.
    pub fn load(&self, item: Item) -> Result<Option<Shown>> {
        let redactor = Redactor::verbatim();
        let load = |detail| -> Result<Option<Shown>> {
            let positions = [item.position];
            Ok(stretch(&self.archive, &self.thread, positions, detail, &redactor)?.pop())
        };
        // As dialogue, a plan is its Markdown rather than a call's arguments.
        let step = self.step(item);
        if step.kind == Kind::ToolCall
            && step.is_dialogue
            && let Some(plan) = load(Detail::Dialogue)?
            && matches!(plan.block.body, Body::Reply(_))
        {
            return Ok(Some(plan));
        }
        load(Detail::Full)
    }

    /// The item at this index of `items`.
    pub fn laid(&mut self, index: usize) -> Rc<Laid> {
        if let Some(laid) = self.laid.get(&index) {
            return laid.clone();
        }
        if self.laid.len() >= MOST_ITEMS_KEPT {
            self.laid.clear();
        }
        let laid = Rc::new(self.lay_out(index));
        self.laid.insert(index, laid.clone());
        laid
    }

    fn lay_out(&self, index: usize) -> Laid {
        let mut sheet = Sheet::new(self.look.width, self.look.sought.as_ref());
        let mut fold = None;
        match self.items.get(index) {
            None => sheet.write(&["There is nothing to read here.".dim()]),
            Some(&item) => match self.destination(item) {
                Some(to) => layout::write_turnoff(&mut sheet, to),
                None => fold = self.write_step(&mut sheet, item),
            },
        }
        let mut rows = sheet.into_rows();
        if rows.is_empty() {
            rows.push("· (empty)".dim().into());
        }
        if self.has_gap_after(index) {
            rows.push(Row::default());
        }
        Laid { rows, fold }
    }

    fn write_step(&self, sheet: &mut Sheet, item: Item) -> Option<Fold> {
        let asked = self.look.folds.get(&self.step(item).number).copied();
        let asked = asked.or(self.look.is_all_open.then_some(Fold::Open));
        let fold = match self.load(item) {
            Ok(shown) => shown.and_then(|shown| layout::write_step(sheet, &shown, asked)),
            // One damaged text must not keep the others from being read.
            Err(error) => {
                sheet.write(&[error.with_hint().red()]);
                None
            }
        };
        for (_, note) in self.bookmarks_on(item) {
            layout::write_bookmark(sheet, note);
        }
        fold
    }

    /// Dialogue stands apart, whereas the work in between is set close.
    fn has_gap_after(&self, index: usize) -> bool {
        let stands_apart = |item: &Item| item.turnoff.is_none() && self.step(*item).is_dialogue;
        let pair = self.items.get(index..index + 2);
        pair.is_some_and(|pair| pair.iter().any(stands_apart))
    }
}

fn bookmarks_of(archive: &Archive, id: SessionId) -> Result<HashMap<u32, String>> {
    let notes = archive.notes_of(id)?.into_iter();
    let bookmarks = notes.filter_map(|note| Some((note.message?, note.text)));
    Ok(bookmarks.collect())
}
