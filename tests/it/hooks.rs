//! What agents' hooks call.

use crate::support::*;

/// The context that the hook gives back.
fn fire(sandbox: &Sandbox, chat: &Chat, event: &str, source: &str) -> String {
    let call = json!({
        "hook_event_name": event,
        "session_id": chat.id,
        "transcript_path": chat.path,
        "cwd": chat.cwd,
        "source": source,
    });
    let answer: Value =
        serde_json::from_str(&sandbox.feed(&["hook"], &call.to_string()).ok()).unwrap_or_default();
    answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .into()
}

#[test]
fn a_turn_is_archived_and_the_snapshot_follows_a_compaction() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["memory", "add", "Prefer tabs"]);
    let chat = Chat::saved(&sandbox, 1, &format!("Build a pool with {}", api_key()));
    assert_eq!(fire(&sandbox, &chat, "Stop", ""), "");
    chat.lose();
    let start = fire(&sandbox, &chat, "SessionStart", "startup");
    has(&start, "Prefer tabs");
    lacks(&start, "## Goal");
    let after = fire(&sandbox, &chat, "SessionStart", "compact");
    has(&after, "## Goal\nBuild a pool");
    lacks(&after, &api_key());
}

#[test]
fn the_context_stays_within_the_agents_limit() {
    let sandbox = Sandbox::new();
    sandbox.feed(&["memory", "add"], &"語".repeat(20_000)).ok();
    let context = fire(
        &sandbox,
        &Chat::saved(&sandbox, 1, "Build a pool"),
        "SessionStart",
        "compact",
    );
    assert!(context.len() < 10_000);
    has(&context, "Build a pool");
}

#[test]
fn a_hook_never_fails_and_answers_beside_an_importer() {
    let sandbox = Sandbox::new();
    for input in [
        "",
        "not json",
        "[]",
        "{\"session_id\":7}",
        "{\"transcript_path\":\"/\"}",
    ] {
        assert_eq!(sandbox.feed(&["hook"], input).ok(), "");
    }
    sandbox.feed(&["hook", "--no-such-flag"], "{}").ok();
    let chat = Chat::saved(&sandbox, 1, "Build a pool");
    sandbox.ok(&["import"]);
    let lock = std::fs::File::open(sandbox.archive().join("sessions.db.lock")).unwrap();
    lock.lock().unwrap();
    has(
        &fire(&sandbox, &chat, "SessionStart", "compact"),
        "Build a pool",
    );
    sandbox.configure("broken = [");
    fire(&sandbox, &chat, "Stop", "");
    sandbox.configure("");
    write(&sandbox.database(), "no database");
    fire(&sandbox, &chat, "Stop", "");
}
