//! `redact` in one archive. What counts is a search of every byte, inside every frame.

use std::io::Read;
use std::path::Path;

use base64::prelude::*;

use crate::crashes::survives;
use crate::support::*;

/// Every written form of [`SECRET`] has this, and the index would keep it as a word.
pub const CORE: &str = "zq7xk4w9vj2mh8";
pub const SECRET: &str = "zq7xk4w9vj2mh8\"ö/+end";
pub const MARKER: &str = "[REDACTED**";
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Looks into zstd frames at any offset, and into a bundle's chunks.
fn is_in(bytes: &[u8], needle: &str) -> bool {
    if memchr::memmem::find(bytes, needle.as_bytes()).is_some() {
        return true;
    }
    let is_in_frame = memchr::memmem::find_iter(bytes, &ZSTD_MAGIC).any(|start| {
        let mut content = Vec::new();
        let decoder = zstd::Decoder::new(&bytes[start..]).unwrap();
        // A frame that goes on in another page breaks off, and its start is searched.
        let _ = decoder.single_frame().read_to_end(&mut content);
        is_in(&content, needle)
    });
    let label = br#""zstd":""#;
    is_in_frame
        || memchr::memmem::find_iter(bytes, label).any(|start| {
            let rest = &bytes[start + label.len()..];
            let encoded = rest.split(|byte| *byte == b'"').next().unwrap();
            is_in(&BASE64_STANDARD.decode(encoded).unwrap_or_default(), needle)
        })
}

pub fn files_with(folder: &Path, needle: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (name, bytes) in contents(folder) {
        if is_in(&bytes, needle) {
            found.push(name.display().to_string());
        }
    }
    found
}

/// Also reads each frame of the database whole, since one in several pages is not in one piece.
#[track_caller]
pub fn assert_gone(sandbox: &Sandbox, needle: &str) {
    assert_eq!(files_with(&sandbox.archive(), needle), [""; 0]);
    let database = rusqlite::Connection::open(sandbox.database()).unwrap();
    let sql = "SELECT data FROM blobs UNION ALL SELECT CAST(body AS BLOB) FROM texts
               UNION ALL SELECT data FROM packs UNION ALL SELECT state FROM checkpoints";
    let mut statement = database.prepare(sql).unwrap();
    let mut rows = statement.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        assert!(!is_in(&row.get::<_, Vec<u8>>(0).unwrap(), needle));
    }
    sandbox.assert_sound();
}

pub fn redact(sandbox: &Sandbox, secret: &str) -> String {
    let ran = sandbox.feed(&["redact", "--yes"], secret);
    let said = format!("{}{}", ran.out, ran.err);
    ran.ok();
    lacks(&said, secret);
    said
}

pub fn leaky_chat(sandbox: &Sandbox, number: u32) -> Chat {
    let nested = json!({ "token": SECRET }).to_string();
    let url = format!("https://example.com/?t={CORE}%22%C3%B6%2F%2Bend");
    let output = format!("{nested} {url} {}", noise(3, 200));
    Chat::new(sandbox, number)
        .turn(&format!("walrus {SECRET}"), "Noted.")
        .shell_ok(&format!("login {SECRET}"), &output)
        .reply("Logged in.")
        .save()
}

pub fn rows(sandbox: &Sandbox, table: &str) -> i64 {
    let sql = format!("SELECT count(*) FROM {table}");
    query(&sandbox.database(), &sql)
}

fn shape(sandbox: &Sandbox) -> [i64; 3] {
    ["sessions", "messages", "originals"].map(|table| rows(sandbox, table))
}

#[test]
fn no_byte_is_left_in_the_home_and_the_sessions_stay() {
    let sandbox = Sandbox::new();
    let chat = leaky_chat(&sandbox, 1);
    let trashed = leaky_chat(&sandbox, 2);
    sandbox.ok(&["rename", &chat.id, &format!("key {SECRET}")]);
    sandbox.ok(&["delete", &trashed.id]);
    let memory = sandbox.archive().join("memories/keys.md");
    write(&memory, format!("Use {SECRET} here."));
    assert_eq!(files_with(&sandbox.archive(), CORE).len(), 3);

    let before = sandbox.full_state();
    let dry = sandbox.feed(&["redact", "--dry-run"], SECRET);
    has_all(&dry.err, &["keys.md", "-delete"]);
    lacks(&dry.ok(), CORE);
    sandbox.feed(&["redact"], SECRET).fails("--yes");
    assert!(sandbox.full_state() == before);

    let said = redact(&sandbox, SECRET);
    has_all(&said, &["Claude Code's own file", &chat.id, "backups"]);
    assert_gone(&sandbox, CORE);
    has(&read(&memory), "Use [REDACTED**");
    assert_eq!(sandbox.ids(&["search", "walrus"]), [chat.id.as_str()]);

    sandbox.ok(&["undo"]);
    has(&sandbox.texts(&trashed.id, "prompt")[0], MARKER);
    let listed = sandbox.json(&["list"]);
    let restored = sandbox.restore_into("restored", &listed);
    assert_eq!(restored.len(), 2);
    for (_, bytes) in restored {
        assert_eq!(bytes.len(), chat.text().len());
        for line in String::from_utf8(bytes).unwrap().lines() {
            serde_json::from_str::<Value>(line).unwrap();
        }
    }
    assert_gone(&sandbox, CORE);
}

#[test]
fn no_way_in_brings_it_back() {
    let sandbox = Sandbox::new();
    let chat = leaky_chat(&sandbox, 1);
    let export = sandbox.path("export.jsonl");
    let bundle = sandbox.ok(&["export", &chat.id, "--format", "jsonl"]);
    write(export.as_ref(), bundle);
    let backup = sandbox.first_json(&["backup", &sandbox.path("backups")]);
    redact(&sandbox, SECRET);

    let chat = chat.turn(&format!("again {SECRET}"), "Yes.").save();
    assert_eq!(sandbox.texts(&chat.id, "prompt").len(), 2);
    let grown = shape(&sandbox);
    assert_eq!(grown[2], 1, "the original grows, and starts no generation");
    sandbox.ok(&["import", "--mine", &export]);
    sandbox.ok(&["import", text(&backup["path"])]);
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(shape(&sandbox), grown);

    sandbox.ok(&["import", &export]);
    sandbox.record(&format!("name {SECRET}"), &[&format!("say {SECRET}")]);
    sandbox.ok(&["rename", &chat.id, SECRET]);
    sandbox.ok(&["memory", "add", &format!("Use {SECRET}")]);
    assert_gone(&sandbox, CORE);
}

#[test]
fn an_own_backup_brings_its_redactions_and_a_foreign_one_does_not() {
    let first = Sandbox::new();
    first.record("other", &["hello"]);
    redact(&first, SECRET);
    let backup = first.first_json(&["backup", &first.path("backups")]);

    let second = Sandbox::new();
    let chat = leaky_chat(&second, 1);
    second.ok(&["import"]);
    second.ok(&["import", text(&backup["path"])]);
    has(&second.texts(&chat.id, "prompt")[0], SECRET);
    second.ok(&["import", "--mine", text(&backup["path"])]);
    assert_gone(&second, CORE);
}

/// Redacting from every prompt reaches every agent's way of making keys, and a compressed file.
#[test]
fn every_agents_sample_is_read_again_without_doubling() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["import"]);
    let mut values = std::collections::BTreeSet::new();
    for session in sandbox.json(&["list"]) {
        for prompt in sandbox.texts(text(&session["id"]), "prompt") {
            let start: String = prompt.chars().take(14).collect();
            let is_words = start.chars().all(|c| c == ' ' || c.is_ascii_alphabetic());
            if is_words && start.trim().len() == 14 {
                values.insert(start);
            }
        }
    }
    assert!(values.len() > 20, "{values:?}");
    let before = shape(&sandbox);
    redact(&sandbox, &Vec::from_iter(values.clone()).join("\n"));

    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(shape(&sandbox), before);
    execute(&sandbox.database(), "DELETE FROM sources");
    sandbox.ok(&["import"]);
    assert_eq!(shape(&sandbox), before);
    assert!(rows(&sandbox, "aliases") > 0);
    for value in &values {
        assert_eq!(files_with(&sandbox.archive(), value), [""; 0], "{value}");
    }
    sandbox.assert_sound();
}

#[test]
fn a_list_of_messages_keeps_its_id_and_grows() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("chat.json");
    let mut list = Vec::new();
    let mut add_and_import = |role: &str, content: &str| {
        list.push(json!({ "role": role, "content": content }));
        write(path.as_ref(), json!(list).to_string());
        sandbox.ok(&["import", "--mine", &path]);
    };
    add_and_import("user", &format!("walrus {SECRET}"));
    add_and_import("assistant", "Noted.");
    let ids = sandbox.ids(&["list"]);
    redact(&sandbox, SECRET);
    add_and_import("user", "narwhal");
    sandbox.ok(&["import", "--reparse"]);

    assert_eq!(sandbox.ids(&["list"]), ids);
    assert_eq!(rows(&sandbox, "messages"), 3);
    assert_eq!(sandbox.texts(&ids[0], "prompt").len(), 2);
    assert_gone(&sandbox, CORE);
}

#[test]
fn a_secret_that_lies_across_two_chunks_is_found() {
    let sandbox = Sandbox::new();
    let chat = leaky_chat(&sandbox, 1);
    let path = files_under(&sandbox.home.join(".claude")).remove(0);
    let whole = chat.text();
    write(&path, &whole[..whole.find(CORE).unwrap() + 5]);
    sandbox.ok(&["import"]);
    write(&path, &whole);
    sandbox.ok(&["import"]);
    assert_eq!(rows(&sandbox, "chunks"), 2);

    redact(&sandbox, SECRET);
    let restored = sandbox.restore_into("restored", &sandbox.json(&["list"]));
    let restored = String::from_utf8(restored[0].1.clone()).unwrap();
    lacks_all(&restored, &[&CORE[..5], &CORE[5..]]);
}

#[test]
fn what_is_no_secret_is_refused() {
    let sandbox = Sandbox::new();
    let chat = leaky_chat(&sandbox, 1);
    let refusal = |input: &str| sandbox.feed(&["redact", "--yes"], input);
    let short = refusal(&format!("{SECRET}\nhunter2\n")).fails("line 2 is too short");
    lacks(&short.err, "hunter2");
    refusal("\n").fails("no secret was given");
    refusal("[REDACTED*****]").fails("is a marker");
    refusal(r#""role":"user""#).fails("part of the structure");
    refusal(&chat.id).fails("part of the id");
    has(&sandbox.texts(&chat.id, "prompt")[0], SECRET);
}

#[test]
fn two_archives_recognise_one_secret_by_different_hashes() {
    let hashes = || -> String {
        let sandbox = Sandbox::new();
        redact(&sandbox, CORE);
        query(&sandbox.database(), "SELECT hex(hash) FROM redactions")
    };
    assert_ne!(hashes(), hashes());
}

#[test]
fn found_takes_what_secrets_lists_in_one_session_and_redacts_it_in_all() {
    let sandbox = Sandbox::new();
    let key = api_key();
    let chat = Chat::saved(&sandbox, 1, &format!("use {key} now"));
    Chat::saved(&sandbox, 2, &format!("and {key} too"));
    let other = Chat::saved(&sandbox, 3, "DB_PASSWORD=Xk29fj3Lq8Zw71Ab");
    sandbox.run(&["redact", "--found"]).fails("--yes");

    let ran = sandbox.run(&["redact", "--found", &chat.id, "--yes"]);
    has(&ran.err, "Redacted 1 secret in 2 sessions");
    lacks(&format!("{}{}", ran.out, ran.err), &key);
    assert_gone(&sandbox, &key);
    let left = sandbox.json(&["secrets"]);
    assert_eq!(left.len(), 1, "{left:?}");
    has(&sandbox.texts(&other.id, "prompt")[0], "Xk29");
    sandbox.ok(&["redact", "--found", "--yes"]);
    assert_eq!(sandbox.json(&["secrets"]).len(), 0);
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_found_asks_about_each_value() {
    let sandbox = Sandbox::new();
    let key = api_key();
    let prompt = format!("use {key} and DB_PASSWORD=Xk29fj3Lq8Zw71Ab");
    let chat = Chat::saved(&sandbox, 1, &prompt);
    let terminal = Terminal::running(&sandbox, "$S redact --found");
    terminal.shows(&["Redact this one?"], &["16 characters"]);
    terminal.enter("y");
    terminal.shows(&["16 characters"], &[]);
    terminal.enter("n");
    terminal.shows(&["Redact 1 secret for good?"], &[&key]);
    terminal.enter("y");
    terminal.shows(&["Redacted 1 secret in 1 session"], &[]);
    assert_gone(&sandbox, &key);
    has(&sandbox.texts(&chat.id, "prompt")[0], "Xk29fj3Lq8Zw71Ab");
}

#[test]
fn other_keys_do_not_bring_a_pruned_session_back() {
    let sandbox = Sandbox::with_samples();
    let codex = sandbox.json(&["list", "--agent", "codex"]);
    let prompts = sandbox.texts(text(&codex[0]["id"]), "prompt");
    sandbox.ok(&["prune", "--agent", "codex", "--keep-last", "0", "--yes"]);
    redact(&sandbox, prompts[0].lines().next().unwrap());
    execute(&sandbox.database(), "DELETE FROM sources");
    sandbox.ok(&["import"]);
    assert_eq!(sandbox.json(&["list", "--agent", "codex"]).len(), 0);
}

#[test]
fn a_compressed_source_is_redacted_inside() {
    let sandbox = Sandbox::new();
    let case = repository().join("tests/data/cases/codex-compressed-archived/home");
    let name = ".codex/sessions/2026/09/01";
    copy_tree(&case.join(name), &sandbox.home.join(name));
    let id = sandbox.ids(&["list"]).remove(0);
    let prompt = sandbox.texts(&id, "prompt").remove(0);
    redact(&sandbox, &prompt);
    let before = shape(&sandbox);
    execute(&sandbox.database(), "DELETE FROM sources");
    sandbox.ok(&["import"]);
    assert_eq!(shape(&sandbox), before);
    assert_gone(&sandbox, &prompt);

    sandbox.restore_into("restored", &sandbox.json(&["list"]));
    assert_eq!(files_with(&sandbox.home.join("restored"), MARKER).len(), 1);
}

#[test]
fn the_copy_from_before_a_migration_goes() {
    let sandbox = Sandbox::new();
    let old_home = repository().join("tests/data/releases/1/home");
    copy_tree(&old_home, &sandbox.archive());
    let codex = sandbox.json(&["list", "--agent", "codex"]);
    let prompt = sandbox.texts(text(&codex[0]["id"]), "prompt").remove(0);
    let value = prompt.lines().next().unwrap();
    assert!(files_with(&sandbox.archive(), value).len() > 1);
    redact(&sandbox, value);
    assert_gone(&sandbox, value);
}

#[test]
fn a_code_rewinds_journal_is_named_and_still_undoes() {
    let sandbox = Sandbox::new();
    let content = format!("TOKEN={CORE}");
    let chat = Chat::new(&sandbox, 1).prompt("walrus");
    let chat = chat.create("settings.txt", &content).reply("Done.").save();
    let file = sandbox.project.join("settings.txt");
    write(&file, &content);
    let prompt = sandbox.reference(&chat.id, "walrus");
    sandbox.rewind_code(&prompt).ok();
    has(&redact(&sandbox, CORE), "as a code rewind saved them");
    sandbox.ok(&["undo"]);
    assert_eq!(read(&file), content);
}

#[test]
fn a_kill_leaves_it_undone_or_for_the_next_command_to_finish() {
    let sandbox = Sandbox::new();
    let key = api_key();
    let chats = [1, 2, 3].map(|number| {
        Chat::new(&sandbox, number)
            .prompt(&format!("use {key} now"))
            .shell_ok("env", &format!("{key} {}", noise(number.into(), 2000)))
            .save()
    });
    sandbox.ok(&["delete", &chats[0].id]);
    let all_or_nothing = || {
        sandbox.ok(&["list"]);
        if rows(&sandbox, "redactions") > 0 {
            assert_gone(&sandbox, &key);
        } else {
            has(&sandbox.texts(&chats[1].id, "prompt")[0], &key);
        }
    };
    let outcome = || {
        assert_gone(&sandbox, &key);
        sandbox.full_state()
    };
    let command = ["redact", "--found", "--yes"];
    survives(&sandbox, &command, all_or_nothing, outcome);
}
