//! What was read of the sessions in a sandbox, in forms that are short to write out.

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

/// The transcript that is written when the session goes on in Claude Code.
pub fn handed_over(sandbox: &Sandbox, session: &str) -> String {
    sandbox.ok(&["resume", session, "--to", "claude", "--cwd", ".", "--print"]);
    let written = files_under(&sandbox.home.join(".claude/projects"));
    assert_eq!(written.len(), 1);
    read(&written[0])
}

/// Input, output, and tokens read from the cache.
pub fn tokens(session: &Value) -> [u64; 3] {
    ["input", "output", "cache_read"].map(|name| session["tokens"][name].as_u64().unwrap())
}

/// The names of the files that any session changed, in their order.
pub fn changed_files(sandbox: &Sandbox) -> Vec<String> {
    let paths = rows(
        sandbox,
        "SELECT DISTINCT path FROM file_changes ORDER BY path",
    );
    let names = paths.iter().filter_map(|path| path.rsplit('/').next());
    names.map(Into::into).collect()
}

pub fn failures(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let mut messages = sandbox.json(&["load", "--full", id]);
    messages.retain(|message| message["failed"] == true);
    field(&messages, "text")
        .into_iter()
        .map(Into::into)
        .collect()
}

/// The agent that takes a file when it is named to `import`, in an archive that has nothing else.
pub fn claimant(file: &std::path::Path) -> String {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import", file.to_str().unwrap()]);
    text(&sandbox.first_json(&["list"])["agent"]).into()
}
