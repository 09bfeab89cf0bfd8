//! What the user can do in the picker, whichever key it takes.

use crate::archive::rewind::Scope;
use crate::model::Session;
use crate::reader::GoOn;
use crate::terminal::{Edit, Movement};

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

/// What a prompt is being chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fork,
    Rewind,
}

/// What the picker leaves to its caller, since it needs the terminal back.
#[derive(Debug)]
pub enum Choice {
    /// What was asked for in the reader, or Enter in the list.
    GoOn(GoOn),
    /// Fork after the turn that the prompt of this number began.
    Fork { session: Session, prompt: u32 },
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
