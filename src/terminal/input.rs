//! Typing and moving.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

/// A change to the text that is being typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Type(String),
    EraseLetter,
    EraseWord,
    EraseAll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    /// Downwards, or upwards if it is negative.
    Rows(isize),
    Pages(isize),
    Start,
    End,
}

impl Edit {
    pub fn apply(&self, text: &mut String) {
        match self {
            Self::Type(more) => text.push_str(more),
            Self::EraseLetter => {
                let last = text.grapheme_indices(true).next_back();
                text.truncate(last.map_or(0, |(start, _)| start));
            }
            Self::EraseWord => {
                let space = text.trim_end().rfind(' ');
                text.truncate(space.map_or(0, |space| space + 1));
            }
            Self::EraseAll => text.clear(),
        }
    }
}

impl Movement {
    /// Where it takes a cursor in a list of `length` items, of which `page` fit on the screen.
    pub fn apply(self, cursor: usize, length: usize, page: usize) -> usize {
        let wanted = match self {
            Self::Rows(rows) => cursor.saturating_add_signed(rows),
            Self::Pages(pages) => cursor.saturating_add_signed(pages * page as isize),
            Self::Start => 0,
            Self::End => length,
        };
        wanted.min(length.saturating_sub(1))
    }
}

/// The letter that was pressed with Control. Control with Alt is AltGr, which types a letter.
pub fn control_letter(key: &KeyEvent) -> Option<char> {
    let is_control =
        key.modifiers.contains(KeyModifiers::CONTROL) && !key.modifiers.contains(KeyModifiers::ALT);
    match key.code {
        KeyCode::Char(letter) if is_control => Some(letter),
        _ => None,
    }
}
