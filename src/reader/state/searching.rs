//! Finding a text within the session. The archive tells which steps hold it, and their rows where.

use regex::RegexBuilder;

use super::Reader;
use crate::error::{Error, Result};
use crate::reader::document::Item;
use crate::reader::layout::{Fold, has_match};
use crate::reader::pane::{Direction, Place};

pub struct Search {
    text: String,
    /// The positions of the steps that hold it, once they have been asked for.
    hits: Option<Vec<usize>>,
}

impl Reader {
    /// Marks a text wherever it is shown.
    pub(super) fn mark(&mut self, text: &str) -> Result<()> {
        let pattern = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .map_err(|_| Error::invalid("that is too long to look for", "give a part of it"))?;
        self.pane.change_look(|look| look.sought = Some(pattern));
        self.search = Some(Search {
            text: text.into(),
            hits: None,
        });
        Ok(())
    }

    pub(super) fn forget_hits(&mut self) {
        if let Some(search) = &mut self.search {
            search.hits = None;
        }
    }

    /// An empty text repeats the search before it.
    pub(super) fn search_for(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return self.next_match(Direction::Forward);
        }
        self.mark(text)?;
        let hits = self.shown_hits()?;
        let cursor = self.pane.cursor();
        let is_on_hit = hits.contains(&cursor.index);
        match self.matching_rows(cursor.index).last() {
            None if is_on_hit => self.reveal(cursor.index, Direction::Forward),
            _ if self.matching_rows(cursor.index).contains(&cursor.row) => {}
            _ => return self.next_match(Direction::Forward),
        }
        self.tell_place_among(&hits);
        Ok(())
    }

    /// Goes on from the other end when there is no more in this direction.
    pub(super) fn next_match(&mut self, direction: Direction) -> Result<()> {
        let hits = self.shown_hits()?;
        let Place { index, row } = self.pane.cursor();
        let mut rows = self.matching_rows(index).into_iter();
        let (row_here, other_item) = match direction {
            Direction::Forward => (
                rows.find(|other| *other > row),
                hits.iter().find(|hit| **hit > index).or(hits.first()),
            ),
            Direction::Backward => (
                rows.rfind(|other| *other < row),
                hits.iter().rfind(|hit| **hit < index).or(hits.last()),
            ),
        };
        match (row_here, other_item) {
            (Some(row), _) => self.pane.jump(Place { index, row }),
            (None, Some(index)) => self.reveal(*index, direction),
            (None, None) => {}
        }
        self.tell_place_among(&hits);
        Ok(())
    }

    /// The indexes of the items that hold the text.
    fn shown_hits(&mut self) -> Result<Vec<usize>> {
        let Some(search) = &mut self.search else {
            return Ok(Vec::new());
        };
        let document = &self.pane.document;
        if search.hits.is_none() {
            search.hits = Some(self.archive.find_in(document.thread(), &search.text)?);
        }
        let index_of = |position: &usize| document.items().binary_search(&Item::step(*position));
        Ok(search.hits.iter().flatten().flat_map(index_of).collect())
    }

    fn tell_place_among(&mut self, hits: &[usize]) {
        let Some(Search { text, hits: all }) = &self.search else {
            self.status = "Nothing was searched for yet; / does that.".into();
            return;
        };
        let is_elsewhere = all.as_ref().is_some_and(|all| !all.is_empty());
        self.status = match hits.binary_search(&self.pane.cursor().index) {
            Ok(place) => format!("\"{text}\": step {} of {}", place + 1, hits.len()),
            Err(_) if !hits.is_empty() => text.clone(),
            Err(_) if is_elsewhere => format!("\"{text}\" is only in steps that are left out."),
            Err(_) => format!("\"{text}\" is not in this session."),
        };
    }

    fn matching_rows(&mut self, index: usize) -> Vec<usize> {
        let laid = self.pane.document.laid(index);
        let rows = 0..laid.rows.len();
        rows.filter(|row| has_match(&laid.rows[*row])).collect()
    }

    /// Opens an item, and jumps to the match that one comes to first, or else to its top.
    pub(super) fn reveal(&mut self, index: usize, direction: Direction) {
        self.pane.jump(Place { index, row: 0 });
        if let Some(number) = self.pane.number() {
            self.pane.change_look(|look| {
                look.folds.insert(number, Fold::Open);
            });
        }
        let rows = self.matching_rows(index);
        let row = match direction {
            Direction::Forward => rows.first(),
            Direction::Backward => rows.last(),
        };
        let row = row.copied().unwrap_or(0);
        self.pane.jump(Place { index, row });
    }
}
