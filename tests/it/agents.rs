//! What is particular to agents other than Claude Code.

use rusqlite::Connection;

use crate::support::*;

#[test]
fn each_agent_is_found_through_its_own_variable() {
    for (variable, from, to, agent) in [
        ("CODEX_HOME", ".codex", "moved", "codex"),
        ("GEMINI_CLI_HOME", ".gemini", "moved/.gemini", "gemini"),
        (
            "XDG_DATA_HOME",
            ".local/share/opencode",
            "moved/opencode",
            "opencode",
        ),
        ("EDGECRAB_HOME", ".edgecrab", "moved", "edgecrab"),
        ("HERMES_HOME", ".hermes", "moved", "hermes"),
        ("CRABCODE_CONFIG_DIR", ".claude", "moved", "crabcode"),
    ] {
        let mut sandbox = Sandbox::new();
        copy_tree(
            &repository().join("samples/home").join(from),
            &sandbox.home.join(to),
        );
        sandbox.set(variable, sandbox.path("moved"));
        let listed = sandbox.json(&["list"]);
        assert!(listed.len() > 1, "{variable}");
        assert!(
            listed.iter().all(|session| session["agent"] == agent),
            "{variable}"
        );
    }
}

#[test]
fn edgecrab_destroying_its_history_loses_and_doubles_nothing() {
    const ID: &str = "5b0c7e1a-3f52-4d8e-9a61-0c2f7d41b8e3";
    let sandbox = Sandbox::with_samples();
    let before = sandbox.json(&["load", "--full", ID]);
    let agent = Connection::open(sandbox.home.join(".edgecrab/state.db")).unwrap();
    let summary = "[CONTEXT COMPACTION] Earlier turns were summarised to reclaim context window \
        space.\n\nBounds were fixed.";
    let compaction = format!(
        "CREATE TEMP TABLE kept AS
             SELECT * FROM messages WHERE session_id = '{ID}' ORDER BY id DESC LIMIT 2;
         DELETE FROM messages WHERE session_id = '{ID}';
         INSERT INTO messages (session_id, role, content, timestamp)
             VALUES ('{ID}', 'system', '{summary}', 1800000000);
         INSERT INTO messages (session_id, role, content, timestamp)
             SELECT session_id, role, content, 1800000000 FROM kept ORDER BY id;
         INSERT INTO messages (session_id, role, content, timestamp)
             VALUES ('{ID}', 'user', 'And now?', 1800000000);"
    );
    agent.execute_batch(&compaction).unwrap();
    // The agent's connection stays open, as while it runs.
    let (summaries, after): (Vec<_>, Vec<_>) = sandbox
        .json(&["load", "--full", ID])
        .into_iter()
        .partition(|message| message["kind"] == "summary");
    assert_eq!(
        field(&after, "text"),
        [field(&before, "text"), vec!["And now?"]].concat()
    );
    assert_eq!(summaries.len(), 1);
    has(text(&summaries[0]["text"]), "Bounds were fixed.");
}

#[test]
fn edgecrab_memories_are_archived() {
    let sandbox = Sandbox::with_samples();
    write(
        &sandbox.home.join(".edgecrab/memories/MEMORY.md"),
        "The staging host is called marmoset.",
    );
    sandbox.ok(&["import"]);
    std::fs::remove_dir_all(sandbox.home.join(".edgecrab")).unwrap();
    assert_eq!(
        field(&sandbox.json(&["search", "marmoset"]), "agent"),
        ["edgecrab"]
    );
}

#[test]
fn opencode_credentials_are_never_copied() {
    let sandbox = Sandbox::with_samples();
    let agent = Connection::open(sandbox.home.join(".local/share/opencode/opencode.db")).unwrap();
    let login = "DROP TABLE IF EXISTS credential;
        CREATE TABLE credential (value);
        INSERT INTO credential VALUES ('tapirsecret')";
    agent.execute_batch(login).unwrap();
    let exported = sandbox.ok(&["export", "--agent", "opencode", "--format", "jsonl"]);
    lacks(&exported, "tapirsecret");
    let sessions = sandbox.json(&["list", "--agent", "opencode"]);
    let restored = sandbox.restore_into("out", &sessions);
    assert!(!restored.is_empty());
    for (_, bytes) in &restored {
        lacks(&String::from_utf8_lossy(bytes), "tapirsecret");
    }
}

#[test]
fn contxt_is_found_in_the_current_project() {
    let mut sandbox = Sandbox::with_samples();
    sandbox.project = sandbox.home.join("billing");
    assert_eq!(sandbox.show("69e1daaa")["events"], 8);
}

#[test]
fn message_lists_import_as_json_and_as_json_lines() {
    let call =
        json!({ "id": "c1", "type": "function", "function": { "name": "ls", "arguments": "{}" } });
    let openai = json!([
        { "role": "user", "content": "list them" },
        { "role": "assistant", "content": null, "tool_calls": [call] },
        { "role": "tool", "tool_call_id": "c1", "content": "a.txt" },
    ]);
    let anthropic = json!({
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "list them" }] },
            {
                "role": "assistant",
                "content": [{ "type": "tool_use", "id": "c1", "name": "ls", "input": {} }],
            },
            {
                "role": "user",
                "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": "a.txt" }],
            },
        ],
    });
    let lines: String = items(&openai)
        .iter()
        .map(|message| format!("{message}\r\n\r\n"))
        .collect();
    for content in [
        format!("{openai:#}"),
        anthropic.to_string(),
        format!("\u{feff}{lines}"),
    ] {
        let sandbox = Sandbox::new();
        write(&sandbox.project.join("chat.json"), &content);
        sandbox.ok(&["import", "chat.json"]);
        sandbox.ok(&["import", "chat.json"]);
        assert_eq!(sandbox.ids(&["list"]).len(), 1);
        assert_eq!(
            field(&sandbox.json(&["load", "last"]), "kind"),
            ["prompt", "tool_call", "tool_result"],
            "{content}"
        );
    }
}
