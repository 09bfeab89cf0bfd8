//! A store that grows by nothing that we understand is reported, for as long as that lasts.

use std::path::Path;

use crate::opencode::lay_out;
use crate::support::*;

const ALARM: &str = "has written history here that is not understood";
const STRANGE: &str =
    "{\"type\":\"novel\",\"say\":\"hi\"}\n{\"type\":\"novel\",\"say\":\"hello\"}\n";

#[track_caller]
fn assert_alarm(sandbox: &Sandbox, place: &str) {
    for command in ["import", "check", "import"] {
        has(&sandbox.run(&[command]).partly_fails(ALARM).err, place);
    }
}

#[track_caller]
fn assert_quiet(sandbox: &Sandbox) {
    sandbox.run(&["import", "--quiet"]).assert_silent();
}

fn append(path: &Path, more: &str) {
    write(path, read(path) + more);
}

#[test]
fn a_database_that_grows_only_in_unknown_tables_is_reported() {
    for name in [".local/share/opencode/opencode.db", ".hermes/state.db"] {
        let sandbox = Sandbox::with_samples();
        let database = sandbox.home.join(name);
        assert_quiet(&sandbox);
        execute(
            &database,
            "CREATE TABLE thread_v9 (data); CREATE TABLE logins (data);
            INSERT INTO logins VALUES (1), (2), (3)",
        );
        assert_quiet(&sandbox);
        execute(
            &database,
            "INSERT INTO thread_v9 VALUES ('a prompt'), ('a reply')",
        );
        // The import before another command says it once, and does not use up the alarm.
        has(&sandbox.run(&["list"]).err, ALARM);
        assert_alarm(&sandbox, name);
        execute(&database, "DROP TABLE thread_v9");
        assert_quiet(&sandbox);
    }
}

#[test]
fn an_empty_database_raises_no_alarm() {
    let sandbox = Sandbox::new();
    let tables = [
        "session",
        "message",
        "part",
        "session_v2",
        "session_message",
    ];
    lay_out(
        &sandbox,
        &tables.map(|table| format!("DELETE FROM {table}")).join(";"),
    );
    assert_quiet(&sandbox);
}

#[test]
fn rows_of_an_unknown_type_are_reported() {
    let sandbox = Sandbox::new();
    lay_out(&sandbox, "UPDATE session_message SET type = 'novel'");
    assert_alarm(&sandbox, "opencode.db");
    lay_out(&sandbox, "UPDATE session_message SET time_updated = 1");
    assert_quiet(&sandbox);
}

#[test]
fn a_transcript_of_unknown_records_is_reported_for_every_agent() {
    let id = "0198c0de-0000-7000-8000-000000000000";
    for name in [
        format!(".claude/projects/-shop/{id}.jsonl"),
        format!(".claude/projects/-shop/{id}.novel"),
        format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl"),
        ".gemini/tmp/shop/chats/session-2026-01-01T00-00-0198c0de.jsonl".into(),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.home.join(&name);
        write(&path, "");
        assert_quiet(&sandbox);
        write(&path, STRANGE);
        assert_alarm(&sandbox, &name);
    }
}

#[test]
fn a_transcript_that_goes_on_in_unknown_records_is_reported_until_more_is_understood() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "first");
    assert_quiet(&sandbox);
    append(&chat.path, "{\"type\":\"bookkeeping\"}\n");
    assert_quiet(&sandbox);
    append(&chat.path, STRANGE);
    assert_alarm(&sandbox, &chat.id);
    chat.turn("second", "Noted.").save();
    assert_quiet(&sandbox);
}
