//! What was read of a session, in forms that are short to write out.

use crate::support::*;

/// Input, output, and tokens read from the cache.
pub fn tokens(session: &Value) -> [u64; 3] {
    ["input", "output", "cache_read"].map(|name| session["tokens"][name].as_u64().unwrap())
}

/// The names of the files that any session changed.
pub fn changed_files(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok(&["import"]);
    let sql = "SELECT group_concat(path, '|' ORDER BY path)
        FROM (SELECT DISTINCT path FROM file_changes)";
    let paths: String = query(&sandbox.database(), sql);
    let names = paths.split('|').filter_map(|path| path.rsplit('/').next());
    names.map(Into::into).collect()
}

/// What Claude Code is given when the session goes on there.
pub fn handed_over(sandbox: &Sandbox, session: &str) -> String {
    let command = ["resume", session, "--to", "claude", "--cwd", ".", "--print"];
    let made = sandbox.first_json(&command);
    field(&sandbox.json(&["load", text(&made["id"])]), "text").join("\n")
}

/// The agent that takes a file when it is named to `import`, in an archive that has nothing else.
pub fn claimant(file: &std::path::Path) -> String {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import", file.to_str().unwrap()]);
    text(&sandbox.first_json(&["list"])["agent"]).into()
}
