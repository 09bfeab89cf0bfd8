//! What the user can do in the picker, whichever key it takes.

use unicode_segmentation::UnicodeSegmentation;

use crate::archive::rewind::Scope;
use crate::model::Session;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Edit(Edit),
    Move(Movement),
    Accept,
    Back,
    Quit,
    ToggleProjects,
    Read,
    ChoosePrompt(Purpose),
    RewindWith(Scope),
    Rename,
    Pin,
    Export,
    Delete,
}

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

/// What a prompt is being chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fork,
    Rewind,
}

/// What the picker leaves to its caller, since it needs the terminal back.
#[derive(Debug)]
pub enum Choice {
    Resume(Session),
    /// Fork after the turn that the prompt of this number began.
    Fork {
        session: Session,
        prompt: u32,
    },
    Rewind {
        session: Session,
        prompt: u32,
        scope: Scope,
    },
}

impl Action {
    /// Whether what it does depends on which sessions are listed.
    pub fn needs_list(&self) -> bool {
        !matches!(
            self,
            Self::Edit(_) | Self::Back | Self::Quit | Self::ToggleProjects
        )
    }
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
