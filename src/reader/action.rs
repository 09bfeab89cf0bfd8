//! What the user can do in the reader, whichever key it takes.

use super::pane::Direction;
use crate::model::Session;
use crate::terminal::{Edit, Movement};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Movement),
    HalfPage(Direction),
    Seek(Landmark, Direction),
    NextMatch(Direction),
    /// Opens or closes a step, takes a turnoff, or answers what was asked.
    Accept,
    /// Closes what was opened last.
    Back,
    GoToParent,
    ToggleDialogue,
    ToggleAllOpen,
    ToggleFollowing,
    Ask(Question),
    Edit(Edit),
    RemoveBookmark,
    Copy(Copied),
    Resume,
    Fork,
    Help,
    Close,
    Quit,
}

/// What the cursor can jump to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Landmark {
    Step,
    Prompt,
    Bookmark,
    #[strum(to_string = "sub-agent, fork or branch")]
    Turnoff,
}

/// What a line is being typed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Search,
    Number,
    Bookmark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copied {
    /// A message's text, or a call's command, diff or arguments.
    Text,
    Output,
    /// `SESSION:N`.
    Reference,
}

/// What the keys mean just now.
pub enum Mode {
    Reading,
    Typing(Question, String),
    /// Holds the question, and what a yes would do.
    Confirming(String, Box<GoOn>),
    /// Holds the first row of the help that is shown.
    Help(usize),
}

/// How to go on in an agent. It is left to the caller, since it needs the terminal back.
#[derive(Debug)]
pub enum GoOn {
    Resume(Session),
    /// In a fork that ends with the message of this number.
    Fork(Session, u32),
}

/// Why the reader ended.
pub enum Ending {
    /// Back to where it was opened from.
    Closed,
    /// Out of the program.
    Quit,
    GoOn(Box<GoOn>),
}
