//! Presses keys on the reader's state, over a real archive.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode};
use serde_json::json;

use super::{Effect, Reader, Start};
use crate::NewSession;
use crate::archive::Archive;
use crate::model::{Filter, Message, MessageRange, SessionId};
use crate::reader::action::{Ending, GoOn};
use crate::reader::{follower, keys, view};

struct Fixture {
    archive: Archive,
    id: SessionId,
    _folder: tempfile::TempDir,
}

impl Fixture {
    fn of(messages: impl IntoIterator<Item = Message>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(&folder).unwrap();
        let id = archive.create(&NewSession::default()).unwrap();
        archive.append_all(id, messages).unwrap();
        Self {
            archive,
            id,
            _folder: folder,
        }
    }

    /// Turns of four messages each: a prompt, a call, its result and a reply.
    fn with_turns(count: usize) -> Self {
        Self::of((1..=count).flat_map(turn))
    }

    /// `range` is what follows the colon.
    fn open(&self, range: &str) -> Reader {
        let start = Start {
            id: self.id,
            range: MessageRange::parse(range),
            sought: None,
        };
        Reader::open(&self.archive, &start).unwrap()
    }

    fn catch_up(&self, reader: &mut Reader) {
        let news = follower::look(&self.archive, reader.watched());
        reader.receive(news);
    }
}

fn turn(n: usize) -> [Message; 4] {
    let call = format!("call-{n}");
    let arguments = json!({ "command": format!("make t{n}") }).to_string();
    [
        Message::prompt(format!("Question {n}")),
        Message::tool_call("Bash", &call, arguments),
        Message::tool_result(&call, format!("first\nwalrus {n}\nWALRUS again")),
        Message::reply(format!("Answer **{n}**")),
    ]
}

/// A newline is Enter, and `\x1b` is Esc. Returns what the last key left to the terminal, in words.
fn press(reader: &mut Reader, keys: &str) -> String {
    let mut effect = None;
    for letter in keys.chars() {
        let code = match letter {
            '\n' => KeyCode::Enter,
            '\x1b' => KeyCode::Esc,
            letter => KeyCode::Char(letter),
        };
        let action = keys::action(&Event::Key(code.into()), &reader.mode);
        effect = action.and_then(|action| reader.handle(action));
    }
    match effect {
        None => "stay".into(),
        Some(Effect::Copy(text)) => format!("copy {text}"),
        Some(Effect::End(Ending::Closed | Ending::Quit)) => "close".into(),
        Some(Effect::End(Ending::GoOn(how))) => match *how {
            GoOn::Resume(_) => "resume".into(),
            GoOn::Fork(_, last) => format!("fork up to {last}"),
        },
    }
}

fn screen(reader: &mut Reader) -> String {
    let rows = reader.pane.visible().into_iter();
    rows.map(|(_, row)| format!("{row}\n")).collect()
}

fn row_at_cursor(reader: &mut Reader) -> String {
    let cursor = reader.pane.cursor();
    let mut rows = reader.pane.visible().into_iter();
    let (_, row) = rows.find(|(place, _)| *place == cursor).unwrap();
    row.to_string()
}

#[test]
fn keys_go_to_prompts_steps_numbers_and_the_ends() {
    let fixture = Fixture::with_turns(30);
    let mut reader = fixture.open("");
    let moves = [
        ("k", 1),
        ("]]", 9),
        ("J", 10),
        ("J", 12),
        ("[", 9),
        ("j[", 9),
        ("[", 5),
        ("G", 120),
        ("j] ", 120),
        (":43\n", 42),
        (":999\n", 42),
        ("g", 1),
    ];
    for (keys, number) in moves {
        press(&mut reader, keys);
        assert_eq!(reader.pane.number(), Some(number), "after {keys:?}");
    }
    let first = screen(&mut reader);
    press(&mut reader, " ");
    assert_eq!(screen(&mut reader).lines().next(), first.lines().last());
}

#[test]
fn a_tool_is_one_row_until_it_is_opened() {
    let fixture = Fixture::with_turns(2);
    let mut reader = fixture.open("");
    press(&mut reader, "J");
    assert_eq!(row_at_cursor(&mut reader), "▸ Bash make t1  3 lines");
    for (keys, outputs) in [("\n", 1), ("jj\n", 0), ("e", 2), ("e", 0)] {
        press(&mut reader, keys);
        assert_eq!(screen(&mut reader).matches("walrus").count(), outputs);
    }
    press(&mut reader, "d");
    assert!(!screen(&mut reader).contains("Bash"));
    assert_eq!(row_at_cursor(&mut reader), "● Answer 1");
}

#[test]
fn a_changed_task_is_shown_by_its_subject() {
    let fixture = Fixture::of([
        Message::tool_call("TaskCreate", "a", r#"{"subject":"Mend the pool"}"#),
        Message::tool_result("a", "Task #7 created successfully: Mend the pool"),
        Message::tool_call("TaskUpdate", "b", r#"{"taskId":"7","status":"completed"}"#),
    ]);
    let mut reader = fixture.open("");
    press(&mut reader, "G");
    assert_eq!(row_at_cursor(&mut reader), "▸ To-do list [x] Mend the pool");
}

#[test]
fn a_list_of_tasks_is_its_progress_until_it_is_opened() {
    let todos = json!({ "todos": [
        { "content": "Read", "status": "completed" },
        { "content": "Mend", "status": "in_progress" },
    ] });
    let fixture = Fixture::of([Message::tool_call("TodoWrite", "a", todos.to_string())]);
    let mut reader = fixture.open("");
    assert_eq!(screen(&mut reader), "▸ To-do list 1 of 2 done, now: Mend\n");
    press(&mut reader, "\n");
    let open = "▾ To-do list\n  │ [x] Read\n  │ [ ] Mend (in progress)\n";
    assert_eq!(screen(&mut reader), open);
}

#[test]
fn arguments_are_shown_without_their_escapes() {
    let arguments = json!({ "id": 7, "body": "Say \"hi\"\n\u{1b}[31mtwice" }).to_string();
    let fixture = Fixture::of([Message::tool_call("comment", "a", arguments)]);
    let mut reader = fixture.open("");
    press(&mut reader, "\n");
    let rows = [
        "▾ comment id: 7, body: Say \"hi\" twice  no result",
        "  │ id: 7",
        "  │ body: ",
        "  │   Say \"hi\"",
        "  │   twice",
    ];
    assert_eq!(Vec::from_iter(screen(&mut reader).lines()), rows);
}

#[test]
fn a_search_opens_what_is_folded_visits_each_row_and_wraps_around() {
    let fixture = Fixture::with_turns(2);
    let mut reader = fixture.open("");
    let matches = [
        ("/walrus\n", "walrus 1"),
        ("n", "WALRUS again"),
        ("n", "walrus 2"),
        ("nn", "walrus 1"),
        ("NN", "walrus 2"),
    ];
    for (keys, row) in matches {
        press(&mut reader, keys);
        assert_eq!(row_at_cursor(&mut reader), format!("  │ {row}"));
    }
    press(&mut reader, "dn");
    assert!(reader.status.contains("only in steps that are left out"));
    press(&mut reader, "/a.*(\n");
    assert_eq!(reader.status, "\"a.*(\" is not in this session.");
    assert_eq!(press(&mut reader, "\x1b"), "stay");
    assert_eq!(press(&mut reader, "\x1b"), "close");
}

#[test]
fn a_range_is_shown_alone_and_a_number_outside_it_is_a_turnoff() {
    let fixture = Fixture::with_turns(5);
    let mut reader = fixture.open("5-11");
    assert_eq!(reader.pane.number(), Some(5));
    press(&mut reader, "G");
    assert_eq!(reader.pane.number(), Some(10));
    press(&mut reader, ":17\n");
    assert_eq!(reader.pane.number(), Some(17));
    press(&mut reader, "\x1b");
    assert_eq!(reader.pane.number(), Some(10));
}

#[test]
fn copies_are_of_the_text_as_it_was_written() {
    let fixture = Fixture::with_turns(1);
    let mut reader = fixture.open("2");
    assert_eq!(press(&mut reader, "y"), "copy make t1");
    assert_eq!(
        press(&mut reader, "Y"),
        "copy first\nwalrus 1\nWALRUS again"
    );
    assert_eq!(press(&mut reader, "Gy"), "copy Answer **1**");
    assert_eq!(press(&mut reader, "Y"), "stay");
    let reference = format!("copy {}:4", fixture.id.short());
    assert_eq!(press(&mut reader, "c"), reference);
}

#[test]
fn a_bookmark_is_a_note_on_the_message() {
    let fixture = Fixture::with_turns(3);
    press(&mut fixture.open("8"), "mthe fix\n");
    let noted = fixture.archive.notes(None, &Filter::default()).unwrap();
    let note = &noted[0].notes[0];
    assert_eq!((note.message, note.text.as_str()), (Some(8), "the fix"));

    let mut reader = fixture.open("");
    press(&mut reader, "'");
    assert_eq!(reader.pane.number(), Some(8));
    assert!(screen(&mut reader).contains("★ the fix"));
    press(&mut reader, "M");
    assert!(!screen(&mut reader).contains('★'));
    assert!(
        fixture
            .archive
            .overview(fixture.id)
            .unwrap()
            .notes
            .is_empty()
    );
}

#[test]
fn a_fork_ends_at_the_cursor_or_with_a_prompts_turn_and_only_y_starts_an_agent() {
    let fixture = Fixture::with_turns(3);
    assert_eq!(press(&mut fixture.open("5"), "fy"), "fork up to 8");
    assert_eq!(press(&mut fixture.open("6"), "fy"), "fork up to 6");
    assert_eq!(press(&mut fixture.open(""), "ry"), "resume");
    assert_eq!(press(&mut fixture.open(""), "r\n"), "stay");
}

#[test]
fn new_messages_move_the_screen_only_from_the_end() {
    let fixture = Fixture::with_turns(10);
    let mut reader = fixture.open("");
    press(&mut reader, "F");
    fixture.archive.append_all(fixture.id, turn(11)).unwrap();
    fixture.catch_up(&mut reader);
    assert_eq!(row_at_cursor(&mut reader), "● Answer 11");

    press(&mut reader, "k");
    let before = screen(&mut reader);
    fixture.archive.append_all(fixture.id, turn(12)).unwrap();
    fixture.catch_up(&mut reader);
    assert_eq!(screen(&mut reader), before);
    assert!(reader.has_unseen);
    press(&mut reader, "G");
    assert_eq!(row_at_cursor(&mut reader), "● Answer 12");
    assert!(!reader.has_unseen);
}

#[test]
fn an_empty_session_can_be_followed() {
    let fixture = Fixture::with_turns(0);
    let mut reader = fixture.open("");
    assert_eq!(press(&mut reader, "jG\nm\nMf/x\nnedeFy"), "stay");
    fixture.archive.append_all(fixture.id, turn(1)).unwrap();
    fixture.catch_up(&mut reader);
    assert_eq!(row_at_cursor(&mut reader), "● Answer 1");
}

#[test]
fn any_keys_at_any_size_keep_the_cursor_on_the_screen() {
    let long = Message::prompt("数据库 and words\n".repeat(50));
    let fixture = Fixture::of((1..=6).flat_map(turn).chain([long]));
    let mut reader = fixture.open("");
    let mut random = fastrand::Rng::with_seed(1);
    let keys = "j k b g G J K ] [ n N e d \n /walrus\n :7\n".split(' ');
    let keys: Vec<_> = keys.chain([" "]).collect();
    for _ in 0..600 {
        if random.u8(..8) == 0 {
            reader.pane.resize(random.usize(..60), random.usize(1..30));
        }
        press(&mut reader, random.choice(&keys).unwrap());
        let cursor = reader.pane.cursor();
        assert!(reader.pane.visible().iter().any(|row| row.0 == cursor));
    }
}

#[test]
fn every_mode_is_drawn_on_a_screen_of_any_size() {
    let fixture = Fixture::with_turns(2);
    for keys in ["", "/walrus\n", "/数据库", "?", "f", "FdG"] {
        let mut reader = fixture.open("");
        press(&mut reader, keys);
        let mut drawn = |width, height| {
            let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
            let frame = terminal.draw(|frame| view::draw(frame, &mut reader));
            frame.unwrap().buffer.clone()
        };
        for width in [0, 1, 2, 3, 4, 9, 80] {
            for height in 0..6 {
                drawn(width, height);
            }
        }
        assert_eq!(drawn(80, 24)[(0, 0)].symbol(), "Q", "after {keys:?}");
    }
}
