//! Which key does what, and how the screen says so.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind};

use super::action::{Action, Purpose};
use super::mode::Mode;
use crate::archive::rewind::Scope;
use crate::terminal::{Edit, Movement, control_letter};
use crate::text::one_line;

const UP: Action = Action::Move(Movement::Rows(-1));
const DOWN: Action = Action::Move(Movement::Rows(1));

/// The keys to show, each with its meaning.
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
        Mode::Prompts(list) => match list.purpose {
            Purpose::Fork => &[("Enter", "fork after this turn"), ("Esc", "back")],
            Purpose::Rewind => &[
                ("Enter", "rewind the conversation"),
                ("c", "the code"),
                ("b", "both"),
                ("s", "summarize from here"),
                ("u", "summarize up to here"),
                ("Esc", "back"),
            ],
        },
        Mode::Naming(_) => &[("Enter", "save"), ("Esc", "back")],
        Mode::Deleting => &[("y", "move to the trash"), ("Esc", "back")],
    }
}

pub fn action(event: &Event, mode: &Mode) -> Option<Action> {
    match event {
        Event::Paste(text) if takes_text(mode) => Some(Action::Edit(Edit::Type(one_line(text)))),
        Event::Key(key) if key.kind != KeyEventKind::Release => for_key(key, mode),
        _ => None,
    }
}

fn takes_text(mode: &Mode) -> bool {
    matches!(mode, Mode::List | Mode::Naming(_))
}

fn for_key(key: &KeyEvent, mode: &Mode) -> Option<Action> {
    if let Some(letter) = control_letter(key) {
        return for_control(letter, mode);
    }
    let action = match (key.code, mode) {
        (KeyCode::Char('y' | 'Y'), Mode::Deleting) => Action::Accept,
        (KeyCode::Esc, _) | (_, Mode::Deleting) => Action::Back,
        (KeyCode::Char(letter), _) if takes_text(mode) => Action::Edit(Edit::Type(letter.into())),
        (KeyCode::Char(letter), _) => for_letter(letter, mode)?,
        (KeyCode::Up, _) => UP,
        (KeyCode::Down, _) => DOWN,
        (KeyCode::PageUp, _) => Action::Move(Movement::Pages(-1)),
        (KeyCode::PageDown, _) => Action::Move(Movement::Pages(1)),
        (KeyCode::Home, _) => Action::Move(Movement::Start),
        (KeyCode::End, _) => Action::Move(Movement::End),
        (KeyCode::Backspace, _) => Action::Edit(Edit::EraseLetter),
        (KeyCode::Tab, Mode::List) => Action::ToggleProjects,
        (KeyCode::Enter, _) => Action::Accept,
        _ => return None,
    };
    Some(action)
}

fn for_control(letter: char, mode: &Mode) -> Option<Action> {
    let action = match (letter, mode) {
        ('c', _) => Action::Quit,
        ('p' | 'k', _) => UP,
        ('n' | 'j', _) => DOWN,
        ('h', _) => Action::Edit(Edit::EraseLetter),
        ('w', _) => Action::Edit(Edit::EraseWord),
        ('u', _) => Action::Edit(Edit::EraseAll),
        ('o', Mode::List) => Action::Read,
        ('f', Mode::List) => Action::ChoosePrompt(Purpose::Fork),
        ('b', Mode::List) => Action::ChoosePrompt(Purpose::Rewind),
        ('r', Mode::List) => Action::Rename,
        ('t', Mode::List) => Action::Pin,
        ('e', Mode::List) => Action::Export,
        ('d', Mode::List) => Action::Delete,
        _ => return None,
    };
    Some(action)
}

/// Where nothing is being typed, plain letters are commands, as in a pager.
fn for_letter(letter: char, mode: &Mode) -> Option<Action> {
    let is_rewinding = matches!(mode, Mode::Prompts(list) if list.purpose == Purpose::Rewind);
    let action = match letter {
        'c' if is_rewinding => Action::RewindWith(Scope::Code),
        'b' if is_rewinding => Action::RewindWith(Scope::Both),
        's' if is_rewinding => Action::RewindWith(Scope::Summarize),
        'u' if is_rewinding => Action::RewindWith(Scope::SummarizeUpTo),
        'q' => Action::Back,
        'k' => UP,
        'j' => DOWN,
        ' ' => Action::Move(Movement::Pages(1)),
        'g' => Action::Move(Movement::Start),
        'G' => Action::Move(Movement::End),
        _ => return None,
    };
    Some(action)
}
