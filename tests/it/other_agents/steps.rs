//! What the tools of a session did, and what another agent gets of it.

use crate::support::*;

pub fn file_changes(sandbox: &Sandbox) -> String {
    sandbox.ok(&["import"]);
    let sql = "SELECT group_concat(change || ' ' || path, ', ' ORDER BY path) FROM file_changes";
    query(&sandbox.database(), sql)
}

pub fn failures(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let mut messages = sandbox.json(&["load", "--full", id]);
    messages.retain(|message| message["failed"] == true);
    field(&messages, "text")
        .into_iter()
        .map(Into::into)
        .collect()
}

/// The transcript that is written for Claude Code.
pub fn continued_in_claude(sandbox: &Sandbox, id: &str) -> String {
    let folder = sandbox.path("shop");
    sandbox.ok(&["resume", id, "--to", "claude", "--cwd", &folder, "--print"]);
    read(&files_under(&sandbox.home.join(".claude/projects"))[0])
}
