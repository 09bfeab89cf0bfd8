//! A document with a cursor in it. The screen is described by the cursor's place and by its row on
//! the screen, so nothing ever needs the height of the whole document.

use super::document::{Document, Item, Look};
use super::layout::Row;
use crate::archive::thread::Thread;
use crate::terminal::Movement;

/// The screen scrolls once the cursor is this near to its edge.
const SCROLL_MARGIN: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// An index into the document's items.
    pub index: usize,
    /// A row of that item.
    pub row: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub struct Pane {
    pub document: Document,
    cursor: Place,
    /// How many rows of the screen are above the cursor.
    offset: usize,
    height: usize,
}

impl Pane {
    pub fn new(mut document: Document, width: usize, height: usize) -> Self {
        document.change_look(|look| look.width = width);
        Self {
            document,
            cursor: Place::default(),
            offset: 0,
            height,
        }
    }

    pub fn cursor(&self) -> Place {
        self.cursor
    }

    pub fn height(&self) -> usize {
        self.height
    }

    /// `None` in an empty document.
    pub fn item(&self) -> Option<Item> {
        self.document.items().get(self.cursor.index).copied()
    }

    /// The number of the message that the cursor is on.
    pub fn number(&self) -> Option<u32> {
        Some(self.document.step(self.item()?).number)
    }

    pub fn is_at_end(&mut self) -> bool {
        self.next(self.cursor, Direction::Forward).is_none()
    }

    /// The rows on the screen.
    pub fn visible(&mut self) -> Vec<(Place, Row)> {
        let (top, _) = self.walk(self.cursor, Direction::Backward, self.offset);
        let mut rows = Vec::new();
        let mut next = Some(top);
        while let Some(place) = next.filter(|_| rows.len() < self.height) {
            rows.push((place, self.row(place)));
            next = self.next(place, Direction::Forward);
        }
        rows
    }

    fn row(&mut self, place: Place) -> Row {
        let laid = self.document.laid(place.index);
        laid.rows.get(place.row).cloned().unwrap_or_default()
    }

    fn last_row_of(&mut self, index: usize) -> Place {
        let row = self.document.laid(index).rows.len() - 1;
        Place { index, row }
    }

    fn next(&mut self, Place { index, row }: Place, direction: Direction) -> Option<Place> {
        let (index, row) = match direction {
            Direction::Backward if row > 0 => (index, row - 1),
            Direction::Backward => return Some(self.last_row_of(index.checked_sub(1)?)),
            Direction::Forward if row < self.last_row_of(index).row => (index, row + 1),
            Direction::Forward if index + 1 < self.document.items().len() => (index + 1, 0),
            Direction::Forward => return None,
        };
        Some(Place { index, row })
    }

    /// Goes up to `most` rows, and tells how many that were.
    fn walk(&mut self, mut place: Place, direction: Direction, most: usize) -> (Place, usize) {
        for walked in 0..most {
            match self.next(place, direction) {
                Some(next) => place = next,
                None => return (place, walked),
            }
        }
        (place, most)
    }

    pub fn apply(&mut self, movement: Movement) {
        let direction = |distance: isize| match distance {
            ..0 => Direction::Backward,
            _ => Direction::Forward,
        };
        match movement {
            Movement::Rows(rows) => self.move_rows(direction(rows), rows.unsigned_abs()),
            Movement::Pages(pages) => {
                let page = self.height.saturating_sub(1).max(1);
                self.scroll(direction(pages), page * pages.unsigned_abs());
            }
            Movement::Start => self.jump(Place::default()),
            Movement::End => {
                let end = self.last_row_of(self.document.items().len().saturating_sub(1));
                self.jump(end);
            }
        }
    }

    /// Moves the text under the cursor.
    pub fn scroll(&mut self, direction: Direction, rows: usize) {
        self.cursor = self.walk(self.cursor, direction, rows).0;
        self.fill_screen();
    }

    /// Moves the cursor over the text, and past an empty row.
    fn move_rows(&mut self, direction: Direction, mut rows: usize) {
        let (target, _) = self.walk(self.cursor, direction, rows);
        if self.row(target).to_string().trim().is_empty() {
            rows += 1;
        }
        let (cursor, moved) = self.walk(self.cursor, direction, rows);
        let margin = SCROLL_MARGIN.min(self.height / 3);
        let lowest = self.height.saturating_sub(margin + 1);
        self.cursor = cursor;
        self.offset = match direction {
            Direction::Forward => (self.offset + moved).min(lowest.max(self.offset)),
            Direction::Backward => (self.offset.saturating_sub(moved)).max(margin.min(self.offset)),
        };
        self.fill_screen();
    }

    /// Brings a place near the top of the screen, with a little of what leads up to it.
    pub fn jump(&mut self, place: Place) {
        self.cursor = place;
        self.offset = SCROLL_MARGIN.min(self.height / 3);
        self.fill_screen();
    }

    /// Keeps the cursor on the screen, and leaves no room empty that text could fill.
    fn fill_screen(&mut self) {
        let last = self.height.saturating_sub(1);
        let offset = self.offset.min(last);
        let (_, below) = self.walk(self.cursor, Direction::Forward, last - offset);
        self.offset = self.walk(self.cursor, Direction::Backward, last - below).1;
    }

    pub fn resize(&mut self, width: usize, height: usize) {
        if (width, height) == (self.document.look().width, self.height) {
            return;
        }
        let was_at_end = self.is_at_end();
        self.height = height;
        self.change_look(|look| look.width = width);
        if was_at_end && self.cursor != Place::default() {
            self.apply(Movement::End);
        }
    }

    /// The cursor stays as far through its item as it was, or else goes to the next that is shown.
    pub fn change_look(&mut self, change: impl FnOnce(&mut Look)) {
        let item = self.item().unwrap_or_default();
        let rows_before = self.document.laid(self.cursor.index).rows.len();
        self.document.change_look(change);
        let index = self.index_near(item);
        let rows = self.document.laid(index).rows.len();
        let row = match self.document.items().get(index) {
            Some(same) if *same == item => self.cursor.row * rows / rows_before,
            _ => 0,
        };
        self.cursor = Place { index, row };
        self.fill_screen();
    }

    /// Puts the cursor on the first row of its item, which stays where it is if it is in view.
    pub fn go_to_top_of_item(&mut self) {
        self.offset = self.offset.saturating_sub(self.cursor.row);
        self.cursor.row = 0;
    }

    /// Scrolls until all of the cursor's item shows, or the cursor is at the top.
    pub fn bring_item_into_view(&mut self) {
        let rows_below = self.last_row_of(self.cursor.index).row - self.cursor.row;
        self.offset = self.offset.min(self.height.saturating_sub(rows_below + 1));
    }

    /// The index of this item, else of the next that is shown, else of the last.
    pub fn index_near(&self, item: Item) -> usize {
        let items = self.document.items();
        let index = items.partition_point(|other| *other < item);
        index.min(items.len().saturating_sub(1))
    }

    /// Takes a newer state of the thread. The cursor keeps its text and its row on the screen,
    /// unless it was at the end, where it stays.
    pub fn replace_thread(&mut self, thread: Thread) {
        let was_at_end = self.is_at_end();
        let mut item = self.item().unwrap_or_default();
        if let Some(position) = self.number().and_then(|number| thread.position_of(number)) {
            item.position = position;
        }
        self.document.replace_thread(thread);
        let index = self.index_near(item);
        let row = self.cursor.row.min(self.last_row_of(index).row);
        self.cursor = Place { index, row };
        if was_at_end {
            self.apply(Movement::End);
        } else {
            self.offset = self.walk(self.cursor, Direction::Backward, self.offset).1;
        }
    }

    /// The index of the nearest item beyond the cursor's that is wanted.
    pub fn find(&self, direction: Direction, is_wanted: impl Fn(Item) -> bool) -> Option<usize> {
        let items = self.document.items();
        let is_wanted = |index: &usize| is_wanted(items[*index]);
        match direction {
            Direction::Forward => (self.cursor.index + 1..items.len()).find(is_wanted),
            Direction::Backward => (0..self.cursor.index).rfind(is_wanted),
        }
    }
}
