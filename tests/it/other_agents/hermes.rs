use std::path::PathBuf;

use super::{context, exported, helpers, input_by_model};
use crate::support::*;

const SCHEMA: &str = "
    CREATE TABLE schema_version (version);
    CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt);
    CREATE TABLE sessions (id TEXT PRIMARY KEY, source, parent_session_id, started_at, title,
        input_tokens, system_prompt_hash REFERENCES system_prompts (hash));
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_call_id,
        timestamp, active DEFAULT 1, compacted DEFAULT 0);
    CREATE TABLE session_model_usage (session_id, model, task, input_tokens, estimated_cost_usd,
        first_seen);
    INSERT INTO system_prompts VALUES ('abc', 'You are Hermes.');
    INSERT INTO sessions VALUES ('chat', 'cli', NULL, 1789376400, NULL, 500, 'abc');";

fn database(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".hermes/state.db")
}

fn add(sandbox: &Sandbox, rows: &[(&str, &str)]) {
    let path = database(sandbox);
    if !path.exists() {
        write(&path, "");
        execute(&path, SCHEMA);
    }
    let connection = rusqlite::Connection::open(path).unwrap();
    let sql = "INSERT INTO messages (session_id, role, content, tool_call_id, timestamp)
        VALUES ('chat', ?, ?, 'call', 1789376400 + (SELECT count(*) FROM messages))";
    for row in rows {
        connection.execute(sql, *row).unwrap();
    }
}

const ROWS: [(&str, &str); 8] = [
    (
        "user",
        "[IMPORTANT: The user has invoked the \"notes\" skill, and so on.]\n\nGroup narwhals.\n\n\
         The user has provided the following instruction alongside the skill invocation: one\n\n\
         [Runtime note: none]",
    ),
    ("assistant", "Here they are."),
    ("user", "[IMPORTANT: Background process 7 exited]"),
    (
        "tool",
        "done\n\n[OUT-OF-BAND USER MESSAGE — direct]\ntwo\n[/OUT-OF-BAND USER MESSAGE]",
    ),
    (
        "user",
        "[System note: The session expired.]\n\n[The user attached an image]\n\nthree",
    ),
    (
        "user",
        "[IMPORTANT: The user has invoked the \"/a /b\" stacked skill bundle, and so on.]\n\n\
         User instruction: four\n\n[Loaded as part of the stack]\nUser instruction: quoted",
    ),
    ("user", "[IMPORTANT: mind the gap]"),
    (
        "user",
        "[IMPORTANT: The user has invoked the \"bare\" skill.]\n\nDo it.",
    ),
];
const PROMPTS: [&str; 6] = [
    "/notes one",
    "two",
    "three",
    "/a /b four",
    "[IMPORTANT: mind the gap]",
    "/bare",
];

pub fn save_wrapped_prompts(sandbox: &Sandbox) {
    add(sandbox, &ROWS);
}

#[test]
fn only_the_typed_words_are_a_prompt_however_often_it_is_imported() {
    let at_once = Sandbox::new();
    save_wrapped_prompts(&at_once);
    assert_eq!(at_once.texts("last", "prompt"), PROMPTS);
    has(&context(&at_once), "Group narwhals.");

    let row_by_row = Sandbox::new();
    for row in ROWS {
        add(&row_by_row, &[row]);
        row_by_row.ok(&["import"]);
    }
    assert_eq!(
        exported(&row_by_row, "message"),
        exported(&at_once, "message")
    );
    row_by_row.ok(&["import", "--reparse"]);
    assert_eq!(
        exported(&row_by_row, "message"),
        exported(&at_once, "message")
    );
    assert_eq!(row_by_row.texts("last", "prompt"), PROMPTS);
}

#[test]
fn requests_beside_the_conversation_count_under_their_own_model() {
    let sandbox = Sandbox::new();
    add(&sandbox, &[("user", "one")]);
    sandbox.ok(&["import"]);
    let usage = "INSERT INTO session_model_usage VALUES
        ('chat', 'large', '', 500, 1, 1789376400), ('chat', 'small', 'vision', 20, 0.25, 1789376401)";
    execute(&database(&sandbox), usage);
    assert_eq!(input_by_model(&sandbox), "small 20");
    assert_eq!(
        query::<u64>(&sandbox.database(), "SELECT cost FROM requests"),
        250_000
    );

    add(&sandbox, &[("assistant", "OK.")]);
    let grown = "UPDATE session_model_usage SET input_tokens = 30 WHERE task = 'vision'";
    execute(&database(&sandbox), grown);
    assert_eq!(sandbox.show("last")["tokens"]["input"], 530);
}

#[test]
fn a_session_that_a_tool_began_is_a_helper() {
    let sandbox = Sandbox::new();
    add(&sandbox, &[("user", "one")]);
    let other =
        "INSERT INTO sessions (id, source, started_at) VALUES ('other', 'tool', 1789376400)";
    execute(&database(&sandbox), other);
    assert_eq!(helpers(&sandbox), "other");
}

#[test]
fn a_session_is_restored_with_its_system_prompt_or_without() {
    let sandbox = Sandbox::new();
    add(&sandbox, &[("user", "one")]);
    sandbox.ok(&["import"]);
    let database = database(&sandbox);
    for (loss, hash) in [("", Some("abc")), ("DELETE FROM system_prompts", None)] {
        execute(
            &database,
            &format!("DELETE FROM messages; DELETE FROM sessions; {loss}"),
        );
        sandbox.ok(&["restore", "last"]);
        assert_eq!(
            query::<String>(&database, "SELECT content FROM messages"),
            "one"
        );
        let restored: Option<String> = query(&database, "SELECT system_prompt_hash FROM sessions");
        assert_eq!(restored.as_deref(), hash);
    }
}
