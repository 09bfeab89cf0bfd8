//! A damaged page costs only what was on it and cannot be rebuilt, and a repair says what that is.

use std::path::Path;

use crate::support::*;

const PAGE_SIZE: u64 = 8192;
const SESSIONS: u32 = 40;
const TURNS: u32 = 4;

/// An archive whose larger tables have inner pages, with a name, a pin, an erased session whose
/// transcript is still there, and a table of someone else's.
fn filled() -> (Sandbox, Vec<Chat>) {
    let sandbox = Sandbox::new();
    let mut chats = Vec::new();
    for number in 1..=SESSIONS {
        let mut chat = Chat::new(&sandbox, number);
        for turn in 0..TURNS {
            let reply = noise((number * TURNS + turn).into(), 20);
            chat = chat.turn(&format!("walrus {number} {turn}"), &reply);
        }
        let output = noise(u64::from(number) << 16, 60);
        chats.push(chat.shell_ok("cat log", &output).save());
    }
    let erased = Chat::saved(&sandbox, 99, "zqxwombat");
    sandbox.ok(&["import"]);
    sandbox.ok(&["delete", &erased.id, "--permanent", "--yes"]);
    sandbox.ok(&["rename", &chats[0].id, "first"]);
    sandbox.ok(&["pin", &chats[0].id]);
    execute(
        &sandbox.database(),
        "CREATE TABLE ratings (stars INTEGER, name TEXT PRIMARY KEY) WITHOUT ROWID;
         INSERT INTO ratings VALUES (5, 'first')",
    );
    (sandbox, chats)
}

/// The root and the first leaf of each table and index.
fn pages_to_damage(database: &Path) -> Vec<(String, u64)> {
    let connection = rusqlite::Connection::open(database).unwrap();
    let sql = "SELECT name, pageno FROM dbstat WHERE path = '/'
               UNION SELECT name, min(pageno) FROM dbstat WHERE pagetype = 'leaf' GROUP BY name";
    let mut statement = connection.prepare(sql).unwrap();
    let pages = statement.query_map([], |row| row.try_into()).unwrap();
    pages.map(Result::unwrap).collect()
}

fn first_leaf(database: &Path, table: &str) -> u64 {
    let sql =
        format!("SELECT min(pageno) FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'");
    query(database, &sql)
}

fn zero_page(database: &Path, page: u64) {
    let zeros = [0; PAGE_SIZE as usize];
    overwrite(database, (page - 1) * PAGE_SIZE, &zeros);
}

fn put_back(sandbox: &Sandbox, database: &[u8]) {
    std::fs::remove_dir_all(sandbox.archive()).unwrap();
    write(&sandbox.database(), database);
}

/// Every message with its number and its place, and every original.
fn content(sandbox: &Sandbox) -> String {
    let sql = "SELECT group_concat(line, char(10) ORDER BY line) FROM (
        SELECT concat_ws(' ', s.id, s.name, s.head, number, key, m.parent, kind, time, hex(hash))
            AS line
        FROM messages m JOIN sessions s ON s.row = session JOIN texts t ON t.id = text
        WHERE number > 0
        UNION ALL SELECT concat_ws(' ', path, generation, transcript, size, hex(hash))
        FROM originals)";
    query(&sandbox.database(), sql)
}

#[test]
fn any_one_page_costs_no_message_and_every_loss_is_named() {
    let (sandbox, _) = filled();
    let database = sandbox.database();
    let expected = content(&sandbox);
    let pages = pages_to_damage(&database);
    assert!(pages.len() > 40, "{pages:?}");
    let sound = std::fs::read(&database).unwrap();
    let mut lossy = Vec::new();
    for (name, page) in pages {
        put_back(&sandbox, &sound);
        zero_page(&database, page);
        let ran = sandbox.run(&["check", "--repair", "--deep", "--json"]);
        let context = format!("{name}, page {page}: {ran:?}");
        assert!(matches!(ran.code, 0 | 3), "{context}");
        let report: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(
            ran.code == 0,
            items(&report["lost"]).is_empty(),
            "{context}"
        );
        assert!(content(&sandbox) == expected, "{context}");
        if ran.code == 0 {
            let kept = "SELECT (SELECT sum(pinned) FROM sessions), (SELECT stars FROM ratings)";
            let kept = format!("SELECT ({kept}) = (1, 5)");
            assert!(query::<bool>(&database, &kept), "{context}");
        } else if !lossy.contains(&name) {
            lossy.push(name.clone());
        }
        if name == "tombstones" {
            has(&ran.err, "the record of deleted and pruned sessions");
        }
    }
    // Nothing else repeats what these hold.
    lossy.retain(|name| name != "sqlite_schema");
    let unrepeated = [
        "aliases",
        "meta",
        "notes",
        "ratings",
        "redactions",
        "sessions",
        "tags",
        "tombstones",
        "unknown_records",
    ];
    assert_eq!(lossy, unrepeated);
}

#[test]
fn the_originals_alone_bring_back_texts_and_messages() {
    let (sandbox, chats) = filled();
    let database = sandbox.database();
    for chat in &chats {
        chat.lose();
    }
    let expected = content(&sandbox);
    let pages =
        ["texts", "messages", "originals", "chunks"].map(|name| first_leaf(&database, name));
    let blobs = first_leaf(&database, "blobs");
    let sound = std::fs::read(&database).unwrap();
    for page in pages {
        put_back(&sandbox, &sound);
        zero_page(&database, page);
        let ran = sandbox.run(&["check", "--repair", "--deep"]);
        has(&ran.err, "Nothing was lost.");
        ran.ok();
        assert_eq!(content(&sandbox), expected);
    }
    put_back(&sandbox, &sound);
    zero_page(&database, blobs);
    sandbox
        .run(&["check", "--repair", "--deep"])
        .partly_fails("'s original projects/");
    assert_eq!(sandbox.ids(&["list"]).len(), SESSIONS as usize);
}

#[test]
fn a_recorded_session_keeps_its_texts_and_its_name_without_their_rows() {
    for (table, loss) in [
        ("messages", ":1-3; kind and order"),
        ("sessions", "the pin"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.record("chat", &["first", "second", "third"]);
        zero_page(&sandbox.database(), first_leaf(&sandbox.database(), table));
        sandbox.run(&["check", "--repair"]).partly_fails(loss);
        assert_eq!(sandbox.texts("chat", "prompt"), ["first", "third"]);
        assert_eq!(sandbox.texts("chat", "reply"), ["second"]);
        sandbox.assert_sound();
    }
}

#[test]
fn what_a_repair_had_to_guess_gives_way_to_a_sound_copy_in_either_order() {
    for tables in [
        &["messages", "blobs"][..],
        &["messages", "blobs", "text_facts"],
        &["messages", "blobs", "texts"],
    ] {
        let sandbox = Sandbox::new();
        let start = Chat::new(&sandbox, 1).turn("Plan it", "Planned.");
        let mut chat = start.clone().turn("Try the cache", "That failed.");
        chat.tip = start.tip;
        let chat = chat.prompt("Try the index").shell_failing("make", "Stop.");
        let chat = chat.compact("We chose the index.").turn("Go on", "Done.");
        let chat = chat.save();
        sandbox.ok(&["import"]);
        chat.lose();
        let id = sandbox.record("chat", &["first", "second", "third", "first"]);
        sandbox.ok(&["rewind", &format!("{id}:3")]);
        sandbox.ok(&["event", "decision_made", "Keep it", "--session", &id]);
        sandbox.ok(&["append", &id, "another third"]);
        sandbox.ok(&["rewind", &format!("{id}:1")]);
        sandbox.ok(&["append", &id, "another first"]);
        let state = sandbox.full_state();
        let backup = sandbox.line(&["backup", &sandbox.path("backups")]);

        let database = sandbox.database();
        let pages = Vec::from_iter(tables.iter().map(|table| first_leaf(&database, table)));
        for page in pages {
            zero_page(&database, page);
        }
        let repair = sandbox.run(&["check", "--repair", "--deep"]);
        repair.partly_fails("kind and order are guessed");
        let guesses = sandbox.path("guesses.jsonl");
        sandbox.ok(&["export", "--all", "-o", &guesses]);
        let sound = Sandbox::new();
        sound.ok(&["import", "--mine", &backup]);
        sound.ok(&["import", "--mine", &guesses]);
        assert_eq!(sound.full_state(), state, "{tables:?}");

        sandbox.ok(&["import", "--mine", &backup]);
        assert_eq!(sandbox.full_state(), state, "{tables:?}");
        sandbox.assert_sound();
    }
}

#[test]
fn a_damaged_file_of_format_1_is_repaired_although_it_cannot_be_migrated() {
    let old = repository().join("tests/data/releases/1/home/sessions.db");
    let old = std::fs::read(old).unwrap();
    let sandbox = Sandbox::new();
    let database = sandbox.database();
    write(&database, &old);
    sandbox.ok(&["import"]);
    let count = "SELECT count(*) FROM messages WHERE number > 0";
    let expected: u32 = query(&database, count);
    for table in ["sessions", "messages", "sqlite_schema"] {
        put_back(&sandbox, &old);
        zero_page(&database, first_leaf(&database, table));
        assert_eq!(sandbox.run(&["check"]).code, 2, "{table}");
        let ran = sandbox.run(&["check", "--repair"]);
        assert!(matches!(ran.code, 0 | 3), "{table}: {ran:?}");
        assert_eq!(query::<u32>(&database, count), expected, "{table}: {ran:?}");
        sandbox.assert_sound();
    }
}

#[test]
fn a_repair_that_is_killed_is_finished_by_the_next() {
    let (sandbox, chats) = filled();
    let database = sandbox.database();
    for chat in &chats {
        chat.lose();
    }
    let expected = content(&sandbox);
    zero_page(&database, first_leaf(&database, "messages"));
    let damaged = std::fs::read(&database).unwrap();
    // Each of these files appears at a later step.
    for sign in ["-repair-damaged", "-repair-mended-wal", ".damaged-"] {
        put_back(&sandbox, &damaged);
        let mut repair = Running::quietly(&mut sandbox.command(&["check", "--repair"]));
        let names = || format!("{:?}", entries(&sandbox.archive()));
        while !names().contains(sign) && repair.0.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        drop(repair);
        sandbox.ok(&["check", "--repair", "--deep"]);
        assert_eq!(content(&sandbox), expected, "{sign}");
        lacks(&names(), "unfinished");
    }
}

#[test]
fn the_words_of_lost_tags_and_notes_are_kept() {
    for (table, kept) in [("notes", "narwhal"), ("tags", "flaky")] {
        let sandbox = Sandbox::new();
        let chat = Chat::saved(&sandbox, 1, "Fix the pool");
        sandbox.ok(&["tag", &chat.id, "flaky"]);
        sandbox.ok(&["note", &sandbox.reference(&chat.id, "Noted."), "narwhal"]);
        zero_page(&sandbox.database(), first_leaf(&sandbox.database(), table));
        let ran = sandbox.run(&["check", "--repair"]);
        assert_eq!(ran.code, 3, "{ran:?}");
        has(&(ran.out + &ran.err), "their words are now in its note");
        assert_eq!(sandbox.show(&chat.id)["notes"][0]["text"], kept);
        sandbox.assert_sound();
    }
}
