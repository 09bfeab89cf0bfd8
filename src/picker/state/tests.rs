//! Presses keys on the picker's state, over a real archive. The tests stand in for the finder's
//! thread, so they decide when each answer arrives.

use std::sync::mpsc::{self, Receiver, Sender};

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::{Flow, State};
use crate::archive::catching_up::AutoImport;
use crate::archive::opening::Location;
use crate::archive::rewind::Scope;
use crate::archive::{Archive, Environment};
use crate::files;
use crate::model::{Kind, Message, SessionId, Timestamp};
use crate::picker::action::Choice;
use crate::picker::finder::{Finder, Projects, Request, Update};
use crate::picker::keys;
use crate::picker::mode::Mode;
use crate::reader::GoOn;
use crate::{Filter, NewSession};

const POOL: &str = "Debug the connection pool";
const CACHE: &str = "Speed up the cache";
const GARDEN: &str = "Plan the garden";

/// An archive with two sessions in the current project, and one in another.
struct Fixture {
    archive: Archive,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = files::real_path(folder.path());
        for project in ["app", "notes"] {
            std::fs::create_dir_all(root.join(project).join(".git")).unwrap();
        }
        let environment = Environment {
            cwd: root.join("app"),
            ..Environment::default()
        };
        let location = Location {
            database: root.join("archive/sessions.db"),
        };
        let archive = Archive::open_at(&location, &environment, AutoImport::Off).unwrap();
        let fixture = Self { archive, folder };
        fixture.add(1, "notes", &[GARDEN, "Sow the tulips."]);
        fixture.add(2, "app", &[CACHE, "It is faster."]);
        let pool = [POOL, "It is the walrus lock.", "Now add a test", "Added."];
        fixture.add(3, "app", &pool);
        fixture
    }

    /// Adds a session whose texts are prompts and replies in turn. A later `day` is listed first.
    fn add(&self, day: i64, project: &str, texts: &[&str]) -> SessionId {
        // Recording a session counts as activity, so these times must lie ahead to set the order,
        // but not so far that they are taken for a wrong clock's.
        let time = Timestamp::from_millis(Timestamp::now().millis() + day * 10_000);
        let new = NewSession {
            cwd: Some(files::real_path(self.folder.path()).join(project)),
            ..NewSession::default()
        };
        let id = self.archive.create(&new).unwrap();
        for (text, kind) in texts.iter().zip([Kind::Prompt, Kind::Reply].iter().cycle()) {
            let message = Message::new(*kind, time, *text);
            self.archive.append(id, message).unwrap();
        }
        id
    }

    /// A picker whose first request has not been answered.
    fn opening(&self, query: &str) -> Picker<'_> {
        let (request_sender, requests) = mpsc::channel();
        let (update_sender, updates) = mpsc::channel();
        Picker {
            state: State::new(&self.archive, request_sender, query),
            finder: Finder::new(&self.archive),
            requests,
            update_sender,
            updates,
        }
    }

    fn open(&self, query: &str) -> Picker<'_> {
        let mut picker = self.opening(query);
        picker.answer_all();
        picker
    }
}

struct Picker<'a> {
    state: State<'a>,
    finder: Finder<'a>,
    requests: Receiver<Request>,
    update_sender: Sender<Update>,
    updates: Receiver<Update>,
}

impl Picker<'_> {
    fn answer_all(&mut self) {
        while let Ok(request) = self.requests.try_recv() {
            self.state.receive(self.finder.answer(request));
        }
    }

    fn press_unanswered(&mut self, key: impl Into<KeyEvent>) -> Flow {
        let action = keys::action(&Event::Key(key.into()), &self.state.mode).unwrap();
        self.state.handle(action, &self.updates)
    }

    fn press(&mut self, key: impl Into<KeyEvent>) -> Flow {
        let flow = self.press_unanswered(key);
        self.answer_all();
        flow
    }

    fn control(&mut self, letter: char) -> Flow {
        self.press(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL))
    }

    fn type_text(&mut self, text: &str) {
        for letter in text.chars() {
            self.press(KeyCode::Char(letter));
        }
    }

    fn titles(&self) -> Vec<String> {
        let entries = self.state.entries.iter();
        entries.map(|entry| entry.session.caption()).collect()
    }

    fn selected_title(&self) -> String {
        self.state.selected().unwrap().session.caption()
    }
}

/// The choice that an action ended in, in words.
fn chosen(flow: Flow) -> String {
    let Flow::Leave(choice) = flow else {
        return "stay".into();
    };
    match choice.map(|choice| *choice) {
        None => "quit".into(),
        Some(Choice::GoOn(GoOn::Resume(session))) => format!("resume {}", session.caption()),
        Some(Choice::GoOn(GoOn::Fork(_, last))) => format!("fork up to {last}"),
        Some(Choice::Fork { prompt, .. }) => format!("fork at {prompt}"),
        Some(Choice::Rewind { prompt, scope, .. }) => format!("rewind {scope:?} to {prompt}"),
    }
}

#[test]
fn typing_filters_by_title_and_by_the_start_of_a_word_in_the_text() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    assert_eq!(picker.titles(), [POOL, CACHE]);
    picker.type_text("cache");
    assert_eq!(picker.titles(), [CACHE]);
    picker.control('u');
    picker.type_text("walr");
    assert_eq!(picker.titles(), [POOL]);
    assert_eq!(
        chosen(picker.press(KeyCode::Enter)),
        format!("resume {POOL}")
    );
}

#[test]
fn a_mistyped_word_still_finds_its_session() {
    let fixture = Fixture::new();
    assert_eq!(fixture.open("walrsu").titles(), [POOL]);
    assert_eq!(fixture.open("pln grdn").titles(), [GARDEN]);
}

#[test]
fn erasing_takes_a_whole_letter_or_word() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("one two cafe\u{301}");
    picker.press(KeyCode::Backspace);
    assert_eq!(picker.state.request.query, "one two caf");
    picker.control('w');
    assert_eq!(picker.state.request.query, "one two ");
    picker.control('w');
    assert_eq!(picker.state.request.query, "one ");
}

#[test]
fn the_cursor_stays_within_the_list() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    picker.press(KeyCode::Tab);
    let moves = [
        (KeyCode::Up, POOL),
        (KeyCode::Down, CACHE),
        (KeyCode::PageDown, GARDEN),
        (KeyCode::Down, GARDEN),
        (KeyCode::Home, POOL),
        (KeyCode::End, GARDEN),
        (KeyCode::PageUp, POOL),
    ];
    for (key, title) in moves {
        picker.press(key);
        assert_eq!(picker.selected_title(), title, "after {key}");
    }
}

#[test]
fn keys_do_nothing_in_an_empty_list() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("xylophone");
    picker.press(KeyCode::End);
    picker.control('d');
    assert!(matches!(picker.state.mode, Mode::List));
    assert_eq!(chosen(picker.press(KeyCode::Enter)), "stay");
    assert_eq!(chosen(picker.press(KeyCode::Esc)), "quit");
}

#[test]
fn only_the_first_list_gives_way_to_all_projects() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("garden");
    assert_eq!(picker.state.request.projects, Projects::All);
    assert_eq!(picker.titles(), [GARDEN]);
    picker.press(KeyCode::Tab);
    assert_eq!(picker.state.request.projects, Projects::This);
    assert!(picker.titles().is_empty());

    let mut picker = fixture.open("");
    picker.type_text("garden");
    assert_eq!(picker.state.request.projects, Projects::This);
}

#[test]
fn the_list_does_not_widen_until_the_import_has_ended() {
    let fixture = Fixture::new();
    let mut picker = fixture.opening("garden");
    picker.state.importing = Some(0);
    picker.answer_all();
    assert_eq!(picker.state.request.projects, Projects::This);
    picker.state.receive(Update::Imported(None));
    picker.answer_all();
    assert_eq!(picker.titles(), [GARDEN]);
}

#[test]
fn enter_waits_for_the_answer_to_all_that_was_typed() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    for letter in "cache".chars() {
        picker.press_unanswered(KeyCode::Char(letter));
    }
    // The first answer, to "c" alone, has another session on top.
    let stale = picker.requests.try_recv().unwrap();
    picker.state.receive(picker.finder.answer(stale));
    assert!(picker.state.is_waiting);
    assert_eq!(picker.selected_title(), POOL);

    for request in picker.requests.try_iter() {
        let answer = picker.finder.answer(request);
        picker.update_sender.send(answer).unwrap();
    }
    assert_eq!(
        chosen(picker.press(KeyCode::Enter)),
        format!("resume {CACHE}")
    );
}

#[test]
fn the_cursor_follows_its_session_when_an_import_adds_another() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    picker.press(KeyCode::Down);
    fixture.add(4, "app", &["Write the docs"]);
    picker.state.receive(Update::Importing(50));
    picker.answer_all();
    assert_eq!(picker.titles(), ["Write the docs", POOL, CACHE]);
    assert_eq!(picker.selected_title(), CACHE);
}

#[test]
fn a_name_is_saved_by_enter_and_dropped_by_escape() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    picker.control('r');
    picker.type_text("draft");
    picker.press(KeyCode::Esc);
    assert_eq!(picker.titles(), [POOL, CACHE]);
    picker.control('r');
    picker.type_text("leak");
    picker.press(KeyCode::Enter);
    assert_eq!(picker.titles(), ["leak", CACHE]);
    assert_eq!(picker.state.request.query, "");
}

#[test]
fn one_key_pins_and_unpins() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    for is_pinned in [true, false] {
        picker.control('t');
        let session = &picker.state.selected().unwrap().session;
        assert_eq!(session.header.pinned.value, is_pinned);
    }
}

#[test]
fn only_y_deletes() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    picker.control('d');
    picker.press(KeyCode::Enter);
    assert_eq!(picker.titles(), [POOL, CACHE]);
    picker.control('d');
    picker.press(KeyCode::Char('y'));
    assert_eq!(picker.titles(), [CACHE]);
    assert!(picker.state.status.starts_with("Moved to the trash."));
    assert_eq!(fixture.archive.list(&Filter::default()).unwrap().len(), 2);
}

#[test]
fn deleting_is_refused_while_the_archive_is_locked() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    let lock_file = crate::files::with_suffix(fixture.archive.database(), ".lock");
    let _lock = crate::files::lock(&lock_file).unwrap();
    picker.control('d');
    picker.press(KeyCode::Char('y'));
    assert!(picker.state.status.starts_with("an import is running"));
    assert_eq!(fixture.archive.list(&Filter::default()).unwrap().len(), 3);
}

#[test]
fn a_fork_or_rewind_takes_the_chosen_prompt_and_scope() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("");
    picker.control('f');
    assert_eq!(chosen(picker.press(KeyCode::Enter)), "fork at 3");
    picker.press(KeyCode::Up);
    assert_eq!(chosen(picker.press(KeyCode::Enter)), "fork at 1");

    picker.press(KeyCode::Esc);
    picker.control('b');
    let scopes = [
        (KeyCode::Enter, Scope::Conversation),
        (KeyCode::Char('c'), Scope::Code),
        (KeyCode::Char('b'), Scope::Both),
        (KeyCode::Char('s'), Scope::Summarize),
        (KeyCode::Char('u'), Scope::SummarizeUpTo),
    ];
    for (key, scope) in scopes {
        assert_eq!(chosen(picker.press(key)), format!("rewind {scope:?} to 3"));
    }
}

#[test]
fn the_preview_has_the_latest_prompts_and_the_reader_opens_at_the_hit() {
    let fixture = Fixture::new();
    let mut picker = fixture.open("walrus lock");
    picker.state.load_preview();
    let preview = &picker.state.preview;
    let prompts: Vec<_> = preview.prompts.iter().map(|it| &it.text).collect();
    assert_eq!(prompts, [POOL, "Now add a test"]);
    assert_eq!(preview.reply.as_ref().unwrap().text, "Added.");

    let Flow::Read(reader) = picker.control('o') else {
        panic!("the reader did not open");
    };
    assert_eq!(reader.pane.number(), Some(2));
    let sought = reader.pane.document.look().sought.as_ref().unwrap();
    assert_eq!(sought.as_str(), "walrus lock");
}

#[test]
fn a_session_that_is_found_by_its_title_still_has_its_hit() {
    let fixture = Fixture::new();
    let picker = fixture.open("connection pool");
    assert_eq!(picker.titles(), [POOL]);
    let hit = picker.state.selected().unwrap().hit.as_ref().unwrap();
    assert_eq!(hit.message, 1);
}

#[test]
fn an_agent_a_project_or_a_tag_narrows_the_list_while_it_is_typed() {
    let fixture = Fixture::new();
    let cache = fixture.archive.find_loosely("cache").unwrap().id();
    let tags = ["Speed".into(), "speedy".into()];
    fixture.archive.add_tags(cache, &tags).unwrap();
    let queries: [(&str, &[&str]); 14] = [
        ("agent:", &[POOL, CACHE]),
        ("agent:sess", &[POOL, CACHE]),
        ("agent:codex", &[]),
        ("agent:codex,sessions walrus", &[POOL]),
        ("project:no", &[GARDEN]),
        ("tulips project:NOTES", &[GARDEN]),
        ("project:../notes", &[GARDEN]),
        ("project:notes walrus", &[]),
        ("project:nowhere", &[]),
        ("tag:spe", &[CACHE]),
        ("tag:speed tag:speedy", &[CACHE]),
        ("tag:speed tag:slow", &[]),
        ("tag:speed walrus", &[]),
        ("\"walrus project:notes \"", &[]),
    ];
    let mut picker = fixture.open("");
    for (query, titles) in queries {
        picker.control('u');
        picker.type_text(query);
        assert_eq!(picker.titles(), titles, "{query}");
    }
}
