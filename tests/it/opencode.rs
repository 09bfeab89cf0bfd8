//! OpenCode's two versions, from a database that the real clients wrote one after the other.

use std::path::PathBuf;

use crate::support::*;

/// Begun in version 1, and continued in version 2.
const UPGRADED: &str = "ses_d4c299833ffeoHpeGkNOpYu7BV";
/// Made in version 2, with a sub-agent and a compaction.
const NATIVE: &str = "ses_d4c285e02ffe3pTpxnI2QaxvQ1";
const FORK: &str = "ses_d4c284fd3ffeE8hxACvfGR0oNr";
const FIRST_PROMPTS: [&str; 3] = [
    "Why is the flaky migration test failing?",
    "Would a where clause be clearer?",
    "/review \"the index\"",
];
const DROP_V1: &str = "DROP TABLE session; DROP TABLE message; DROP TABLE part";
const DROP_V2: &str = "DROP TABLE session_v2; DROP TABLE session_message; DROP TABLE session_part";

fn database(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".local/share/opencode/opencode.db")
}

/// Writes the sample anew, with these changes.
pub fn lay_out(sandbox: &Sandbox, changes: &str) {
    let sample = read(&repository().join("tests/data/opencode/upgraded.sql"));
    write(&database(sandbox), "");
    execute(
        &database(sandbox),
        &format!("BEGIN; {sample} {changes}; COMMIT"),
    );
}

fn sample(changes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    lay_out(&sandbox, changes);
    sandbox
}

fn count(sandbox: &Sandbox, rows: &str) -> i64 {
    sandbox.ok(&["import"]);
    query(&sandbox.database(), &format!("SELECT count(*) FROM {rows}"))
}

#[test]
fn a_database_of_version_2_is_read_whole() {
    let sandbox = sample(DROP_V1);
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    assert_eq!(
        sandbox.texts(NATIVE, "prompt"),
        [
            "Fix the trait bounds on largest",
            "What about replay attacks?",
            "Delegate the TODO search",
            "What is left to do?",
        ]
    );
    has_all(
        &sandbox.texts(NATIVE, "tool_result").join("\n"),
        &["1:fn largest", "File not found", "Edited src/lib.rs"],
    );
    has(&sandbox.ok(&["export", NATIVE]), "echo walrus");
    assert_eq!(sandbox.ids(&["list"]).len(), 3);
    let view = sandbox.ok(&["load", NATIVE, "--format", "openai"]);
    has_all(&view, &["## Objective", "Delegate the TODO search"]);
    lacks(&view, "trait bounds");
}

#[test]
fn a_fork_names_its_parent_and_is_billed_only_for_its_own_request() {
    let sandbox =
        sample("UPDATE session_message SET data = replace(data, '\"cost\":0,', '\"cost\":0.25,')");
    sandbox.ok(&["import"]);
    let billed = format!(
        "SELECT count(DISTINCT r.id) || ' ' || sum(r.cost) || ' ' || sum(r.output) || ' ' || r.model
        FROM requests r JOIN sessions s ON s.row = r.session
            JOIN messages m ON m.session = r.session AND m.key = r.message
        WHERE s.native_id = '{FORK}' AND NOT m.inherited"
    );
    assert_eq!(
        query::<String>(&sandbox.database(), &billed),
        "1 250000 80 qwen3-coder"
    );
    assert_eq!(sandbox.show(FORK)["parent"], sandbox.show(NATIVE)["id"]);
}

#[test]
fn an_upgrade_stores_nothing_twice() {
    let sandbox = sample(DROP_V2);
    assert_eq!(sandbox.texts(UPGRADED, "prompt"), FIRST_PROMPTS);
    let rows =
        format!("messages m JOIN sessions s ON s.row = m.session WHERE native_id = '{UPGRADED}'");
    let before = count(&sandbox, &rows);
    lay_out(&sandbox, "");
    assert_eq!(count(&sandbox, &rows), before + 2);
    let prompts = sandbox.texts(UPGRADED, "prompt");
    assert_eq!(prompts[..3], FIRST_PROMPTS);
    assert_eq!(prompts[3..], ["What is left to do?"]);
    assert_eq!(count(&sandbox, "messages"), count(&sample(""), "messages"));
}

#[test]
fn the_version_that_went_on_last_has_the_active_branch() {
    let sandbox = sample("");
    sandbox.ok(&["import"]);
    let later = format!(
        r#"INSERT INTO message VALUES ('msg_z', '{UPGRADED}', 1, 1,
            '{{"role":"user","time":{{"created":1798313599000}}}}');
        INSERT INTO part VALUES ('prt_z', 'msg_z', '{UPGRADED}', 1, 1,
            '{{"type":"text","text":"back in the old one"}}')"#
    );
    execute(&database(&sandbox), &later);
    assert_eq!(
        sandbox.texts(UPGRADED, "prompt")[3..],
        ["back in the old one"]
    );
}

#[test]
fn an_undo_and_a_redo_move_the_head_of_an_archived_session() {
    let cases = [
        (
            DROP_V2,
            "session",
            UPGRADED,
            "msg_2b3d6c58700117O4LHT8GxzSiU",
        ),
        (
            DROP_V1,
            "session_v2",
            NATIVE,
            "msg_2b3d7ac49001joGB23BEG97nz9",
        ),
    ];
    for (changes, table, session, second_prompt) in cases {
        let sandbox = sample(changes);
        let all = sandbox.texts(session, "prompt");
        let set_revert = |revert: &str| {
            let sql = format!("UPDATE {table} SET revert = {revert} WHERE id = '{session}'");
            execute(&database(&sandbox), &sql);
        };
        for _ in 0..2 {
            set_revert(&format!(r#"'{{"messageID":"{second_prompt}"}}'"#));
            assert_eq!(sandbox.texts(session, "prompt"), all[..1], "{table}");
            set_revert("NULL");
            assert_eq!(sandbox.texts(session, "prompt"), all, "{table}");
        }
    }
}

#[test]
fn content_that_is_still_being_written_is_read_from_its_own_rows() {
    let sandbox = sample(&format!(
        r#"INSERT INTO session_message VALUES ('msg_z', '{NATIVE}', 'assistant', 99, 1, 1,
            '{{"time":{{"created":1798313599000}},"content":[]}}');
        INSERT INTO session_part VALUES ('msg_z', '{NATIVE}', 0, 'text', NULL, 1, 1,
            '{{"type":"text","text":"Half a tho"}}')"#
    ));
    assert_eq!(sandbox.texts(NATIVE, "reply").last().unwrap(), "Half a tho");
}

#[test]
fn calls_in_one_message_are_all_kept_with_what_the_person_decided() {
    let refusal = json!({ "type": "permission.rejected", "message": "keep the cache" });
    let answer = r#"User has answered your questions: "Which?"="Redis". You can now continue with the user's answers in mind."#;
    let content = json!([
        { "type": "tool", "id": "a", "name": "shell",
          "state": { "status": "error", "input": {}, "error": refusal } },
        { "type": "tool", "id": "b", "name": "question",
          "state": { "status": "completed", "content": [{ "type": "text", "text": answer }],
                     "input": { "questions": [{ "question": "Which?" }] } } },
    ]);
    let data = json!({ "time": { "created": 1_798_313_599_000_u64 }, "content": content });
    let data = data.to_string().replace('\'', "''");
    let sandbox = sample(&format!(
        "INSERT INTO session_message VALUES ('msg_z', '{NATIVE}', 'assistant', 99, 1, 1, '{data}')"
    ));
    has(sandbox.texts(NATIVE, "tool_call").last().unwrap(), "Which?");
    has(
        &sandbox.texts(NATIVE, "tool_result").concat(),
        "feedback: keep the cache",
    );
}

#[cfg(unix)]
#[test]
fn a_relative_name_and_a_link_lead_to_the_database_and_its_wal() {
    let mut sandbox = sample("");
    let moved = sandbox.home.join("moved.db");
    std::fs::rename(database(&sandbox), &moved).unwrap();
    std::os::unix::fs::symlink(&moved, database(&sandbox).with_file_name("work.db")).unwrap();
    sandbox.set("OPENCODE_DB", "work.db");
    let client = rusqlite::Connection::open(&moved).unwrap();
    client.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    for title in ["First name", "Second name"] {
        client
            .execute("UPDATE session_v2 SET title = ?", [title])
            .unwrap();
        assert_eq!(sandbox.show(NATIVE)["title"], title);
    }
}

/// What a client that says `version` is given, once it has lost its database.
fn restored_document(sandbox: &Sandbox, session: &str, version: &str) -> PathBuf {
    let script = format!(
        r#"[ "$1" = --version ] && echo {version} && exit
        for last; do :; done; [ -e ~/document.json ] || cp "$last" ~/document.json"#
    );
    sandbox.install("opencode", &script);
    sandbox.ok(&["import"]);
    std::fs::remove_file(database(sandbox)).unwrap();
    sandbox.ok(&["resume", session, "--cwd", ".", "--print"]);
    sandbox.home.join("document.json")
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_session_comes_back_from_either_version_as_the_same_messages() {
    for (version, field) in [("1.19.5", "parts"), ("opencode v2.2.5", "type")] {
        for session in [UPGRADED, NATIVE] {
            let sandbox = sample("");
            let before = count(&sandbox, "messages");
            let document = restored_document(&sandbox, session, version);
            assert!(read_json(&document)["messages"][0].get(field).is_some());
            sandbox.ok(&["import", "--mine", document.to_str().unwrap()]);
            assert_eq!(count(&sandbox, "messages"), before, "{version} {session}");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_session_from_another_agent_gets_the_model_that_was_last_used() {
    let sandbox = sample(DROP_V2);
    sandbox.install(
        "opencode",
        r#"[ "$1" != import ] || cp "$2" ~/document.json"#,
    );
    let chat = Chat::saved(&sandbox, 1, "go");
    sandbox.ok(&["resume", &chat.id, "--to", "opencode", "--print"]);
    assert_eq!(
        read_json(&sandbox.home.join("document.json"))["messages"][0]["info"]["model"]["providerID"],
        "mock"
    );
}

#[test]
#[ignore = "needs release 1 in SESSIONS_TOOLS"]
fn an_archive_of_release_1_comes_right_by_itself() {
    let sandbox = sample("");
    let release_1 = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    Ran::of(sandbox.program(release_1).arg("import"), b"").ok();
    let fresh = sample("");
    for session in [UPGRADED, NATIVE, FORK] {
        for kind in ["prompt", "reply", "context"] {
            assert_eq!(sandbox.texts(session, kind), fresh.texts(session, kind));
        }
    }
    for rows in ["messages", "requests WHERE id NOT NULL"] {
        assert_eq!(count(&sandbox, rows), count(&fresh, rows), "{rows}");
    }
}
