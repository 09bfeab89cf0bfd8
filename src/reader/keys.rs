//! Which key does what, and how the screen says so.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind};

use super::action::{Action, Copied, Landmark, Mode, Question};
use super::pane::Direction::{Backward, Forward};
use crate::terminal::{Edit, Movement, control_letter};
use crate::text::one_line;

const UP: Action = Action::Move(Movement::Rows(-1));
const DOWN: Action = Action::Move(Movement::Rows(1));
const PAGE_UP: Action = Action::Move(Movement::Pages(-1));
const PAGE_DOWN: Action = Action::Move(Movement::Pages(1));

pub const HELP: &[(&str, &str)] = &[
    ("↓ ↑ j k", "Next or previous line"),
    ("Space b", "Page down or up; ^D and ^U half a page"),
    ("g G", "Start or end"),
    ("J K", "Next or previous step"),
    ("] [", "Next or previous prompt"),
    (":", "Go to a message by its number"),
    ("/", "Search, folded parts included"),
    ("n N", "Next or previous match"),
    (
        "Enter",
        "Open or close a step; enter a sub-agent, fork or branch",
    ),
    ("s S", "Next or previous sub-agent, fork or branch"),
    ("Esc u", "Back to where you were; up to the parent session"),
    ("e", "Open all steps, or close them again"),
    ("d", "Dialogue only, or everything"),
    (
        "y Y c",
        "Copy the text or command; a tool's output; SESSION:N",
    ),
    ("m M", "Bookmark with a note; remove the bookmark"),
    ("' \"", "Next or previous bookmark"),
    ("F", "Follow the session as it grows, or stop"),
    ("r", "Resume the session in its agent"),
    ("f", "Fork from here, and go on in the fork"),
    ("q", "Close the reader"),
];

pub fn action(event: &Event, mode: &Mode) -> Option<Action> {
    match (event, mode) {
        (Event::Paste(text), Mode::Typing(..)) => Some(Action::Edit(Edit::Type(one_line(text)))),
        (Event::Key(key), _) if key.kind != KeyEventKind::Release => for_key(key, mode),
        _ => None,
    }
}

fn for_key(key: &KeyEvent, mode: &Mode) -> Option<Action> {
    match (control_letter(key), mode) {
        (Some('c'), _) => Some(Action::Quit),
        (_, Mode::Typing(..)) => while_typing(key),
        (None, Mode::Confirming(..)) if matches!(key.code, KeyCode::Char('y' | 'Y')) => {
            Some(Action::Accept)
        }
        (_, Mode::Confirming(..)) => Some(Action::Back),
        (_, Mode::Help(_)) => match while_reading(key) {
            Some(Action::Move(movement)) => Some(Action::Move(movement)),
            _ => Some(Action::Back),
        },
        (_, Mode::Reading) => while_reading(key),
    }
}

fn while_typing(key: &KeyEvent) -> Option<Action> {
    let edit = match (control_letter(key), key.code) {
        (Some('h'), _) | (_, KeyCode::Backspace) => Edit::EraseLetter,
        (Some('w'), _) => Edit::EraseWord,
        (Some('u'), _) => Edit::EraseAll,
        (None, KeyCode::Char(letter)) => Edit::Type(letter.into()),
        (_, KeyCode::Enter) => return Some(Action::Accept),
        (_, KeyCode::Esc) => return Some(Action::Back),
        _ => return None,
    };
    Some(Action::Edit(edit))
}

fn while_reading(key: &KeyEvent) -> Option<Action> {
    let action = match (control_letter(key), key.code) {
        (Some('p'), _) | (_, KeyCode::Up) => UP,
        (Some('n'), _) | (_, KeyCode::Down) => DOWN,
        (Some('b'), _) | (_, KeyCode::PageUp) => PAGE_UP,
        (Some('f'), _) | (_, KeyCode::PageDown) => PAGE_DOWN,
        (Some('u'), _) => Action::HalfPage(Backward),
        (Some('d'), _) => Action::HalfPage(Forward),
        (None, KeyCode::Char(letter)) => for_letter(letter)?,
        (_, KeyCode::Home) => Action::Move(Movement::Start),
        (_, KeyCode::End) => Action::Move(Movement::End),
        (_, KeyCode::Tab) => Action::Seek(Landmark::Step, Forward),
        (_, KeyCode::BackTab) => Action::Seek(Landmark::Step, Backward),
        (_, KeyCode::Enter) => Action::Accept,
        (_, KeyCode::Esc) => Action::Back,
        _ => return None,
    };
    Some(action)
}

fn for_letter(letter: char) -> Option<Action> {
    let action = match letter {
        'k' => UP,
        'j' => DOWN,
        'b' => PAGE_UP,
        ' ' => PAGE_DOWN,
        'g' => Action::Move(Movement::Start),
        'G' => Action::Move(Movement::End),
        'J' => Action::Seek(Landmark::Step, Forward),
        'K' => Action::Seek(Landmark::Step, Backward),
        ']' => Action::Seek(Landmark::Prompt, Forward),
        '[' => Action::Seek(Landmark::Prompt, Backward),
        's' => Action::Seek(Landmark::Turnoff, Forward),
        'S' => Action::Seek(Landmark::Turnoff, Backward),
        '\'' => Action::Seek(Landmark::Bookmark, Forward),
        '"' => Action::Seek(Landmark::Bookmark, Backward),
        'n' => Action::NextMatch(Forward),
        'N' => Action::NextMatch(Backward),
        '/' => Action::Ask(Question::Search),
        ':' => Action::Ask(Question::Number),
        'm' => Action::Ask(Question::Bookmark),
        'M' => Action::RemoveBookmark,
        'u' => Action::GoToParent,
        'e' => Action::ToggleAllOpen,
        'd' => Action::ToggleDialogue,
        'F' => Action::ToggleFollowing,
        'y' => Action::Copy(Copied::Text),
        'Y' => Action::Copy(Copied::Output),
        'c' => Action::Copy(Copied::Reference),
        'r' => Action::Resume,
        'f' => Action::Fork,
        '?' => Action::Help,
        'q' => Action::Close,
        _ => return None,
    };
    Some(action)
}
