//! Which key does what, and how the screen says so.

use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};

use super::state::{Mode, Purpose};
use crate::archive::rewind::Scope;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Type(String),
    EraseLetter,
    EraseWord,
    EraseAll,
    Move(isize),
    MovePage(isize),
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

impl Action {
    pub fn needs_selection(&self) -> bool {
        use Action::*;
        !matches!(
            self,
            Type(_) | EraseLetter | EraseWord | EraseAll | Back | Quit | ToggleProjects
        )
    }
}

pub fn legend(mode: &Mode) -> &'static [(&'static str, &'static str)] {
    match mode {
        Mode::List => &[
            ("Enter", "resume"),
            ("Tab", "projects"),
            ("^O", "read"),
            ("^F", "fork"),
            ("^B", "rewind"),
            ("^R", "rename"),
            ("^T", "pin"),
            ("^E", "export"),
            ("^D", "delete"),
            ("Esc", "quit"),
        ],
        Mode::Reading { .. } => &[
            ("↑↓ PgUp PgDn Home End", "scroll"),
            ("Enter", "resume"),
            ("Esc", "back"),
        ],
        Mode::Prompts {
            purpose: Purpose::Fork,
            ..
        } => &[("Enter", "fork after this turn"), ("Esc", "back")],
        Mode::Prompts {
            purpose: Purpose::Rewind,
            ..
        } => &[
            ("Enter", "rewind the conversation"),
            ("c", "the code"),
            ("b", "both"),
            ("s", "summarize from here"),
            ("u", "summarize up to here"),
            ("Esc", "back"),
        ],
        Mode::Naming(_) => &[("Enter", "save"), ("Esc", "back")],
        Mode::Deleting => &[("y", "move to the trash"), ("Esc", "back")],
    }
}

pub fn action(event: &Event, mode: &Mode) -> Option<Action> {
    let is_typing = matches!(mode, Mode::List | Mode::Naming(_));
    let key = match event {
        Event::Paste(text) if is_typing => return Some(Action::Type(crate::text::one_line(text))),
        Event::Key(key) if key.kind != KeyEventKind::Release => key,
        _ => return None,
    };
    // Control with Alt is AltGr, which types a letter.
    let is_control =
        key.modifiers.contains(KeyModifiers::CONTROL) && !key.modifiers.contains(KeyModifiers::ALT);
    Some(match (key.code, mode) {
        (KeyCode::Char(letter), _) if is_control => match (letter, mode) {
            ('c', _) => Action::Quit,
            ('p' | 'k', _) => Action::Move(-1),
            ('n' | 'j', _) => Action::Move(1),
            ('h', _) => Action::EraseLetter,
            ('w', _) => Action::EraseWord,
            ('u', _) => Action::EraseAll,
            ('o', Mode::List) => Action::Read,
            ('f', Mode::List) => Action::ChoosePrompt(Purpose::Fork),
            ('b', Mode::List) => Action::ChoosePrompt(Purpose::Rewind),
            ('r', Mode::List) => Action::Rename,
            ('t', Mode::List) => Action::Pin,
            ('e', Mode::List) => Action::Export,
            ('d', Mode::List) => Action::Delete,
            _ => return None,
        },
        (KeyCode::Char('y' | 'Y'), Mode::Deleting) => Action::Accept,
        (KeyCode::Esc, _) | (_, Mode::Deleting) => Action::Back,
        (KeyCode::Char(letter), _) if is_typing => Action::Type(letter.into()),
        (
            KeyCode::Char('c'),
            Mode::Prompts {
                purpose: Purpose::Rewind,
                ..
            },
        ) => Action::RewindWith(Scope::Code),
        (
            KeyCode::Char('b'),
            Mode::Prompts {
                purpose: Purpose::Rewind,
                ..
            },
        ) => Action::RewindWith(Scope::Both),
        (
            KeyCode::Char('s'),
            Mode::Prompts {
                purpose: Purpose::Rewind,
                ..
            },
        ) => Action::RewindWith(Scope::Summarize),
        (
            KeyCode::Char('u'),
            Mode::Prompts {
                purpose: Purpose::Rewind,
                ..
            },
        ) => Action::RewindWith(Scope::SummarizeUpTo),
        (KeyCode::Char('q'), _) => Action::Back,
        (KeyCode::Up | KeyCode::Char('k'), _) => Action::Move(-1),
        (KeyCode::Down | KeyCode::Char('j'), _) => Action::Move(1),
        (KeyCode::PageUp, _) => Action::MovePage(-1),
        (KeyCode::PageDown | KeyCode::Char(' '), _) => Action::MovePage(1),
        (KeyCode::Home | KeyCode::Char('g'), _) => Action::Move(isize::MIN),
        (KeyCode::End | KeyCode::Char('G'), _) => Action::Move(isize::MAX),
        (KeyCode::Backspace, _) => Action::EraseLetter,
        (KeyCode::Tab, Mode::List) => Action::ToggleProjects,
        (KeyCode::Enter, _) => Action::Accept,
        _ => return None,
    })
}
