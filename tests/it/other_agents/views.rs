//! What the archive's views say of the sessions in a sandbox, a line for each row.

use crate::support::*;

pub fn rows(sandbox: &Sandbox, sql: &str) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    let line = |row: &Value| {
        let cells: Vec<_> = row.as_object().unwrap().values().map(cell).collect();
        cells.join(" | ")
    };
    sandbox.json(&["sql", sql]).iter().map(line).collect()
}

/// Of every branch, with decisions.
pub fn said(sandbox: &Sandbox, kind: &str) -> Vec<String> {
    let sql = format!(
        "SELECT text FROM messages WHERE kind = '{kind}' AND NOT inherited ORDER BY time, number"
    );
    rows(sandbox, &sql)
}

pub fn commands(sandbox: &Sandbox) -> Vec<String> {
    rows(
        sandbox,
        "SELECT command, failed FROM commands ORDER BY time, message",
    )
}

pub fn changes(sandbox: &Sandbox) -> Vec<String> {
    rows(
        sandbox,
        "SELECT path, change FROM file_changes ORDER BY time, message",
    )
}

/// The number of requests, and their input, output, cache reads and cache writes.
pub fn usage(sandbox: &Sandbox) -> String {
    let sql = "SELECT count(*), sum(input), sum(output), sum(cache_read), sum(cache_write)
        FROM requests";
    rows(sandbox, sql).concat()
}

pub fn message_count(sandbox: &Sandbox) -> usize {
    rows(sandbox, "SELECT number FROM messages").len()
}

/// Changes a JSON file, and saves it as an editor on Windows would.
pub fn rewrite(sandbox: &Sandbox, name: &str, change: impl FnOnce(&mut Value)) {
    let path = sandbox.home.join(name);
    let mut value = serde_json::from_str(read(&path).trim_start_matches('\u{feff}')).unwrap();
    change(&mut value);
    write(&path, format!("\u{feff}{value:#}").replace('\n', "\r\n"));
}

/// Hands a session to Claude Code, whose transcript must then hold these words.
#[track_caller]
pub fn assert_continues(sandbox: &Sandbox, session: &str, words: &[&str]) {
    let folder = sandbox.path("shop");
    sandbox.ok(&[
        "resume", session, "--to", "claude", "--print", "--cwd", &folder,
    ]);
    let written = files_under(&sandbox.home.join(".claude/projects"));
    assert_eq!(written.len(), 1);
    has_all(&read(&written[0]), words);
}
