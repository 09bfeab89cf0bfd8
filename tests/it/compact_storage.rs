//! Packs and checkpoints hold a session's words outside the rows of its messages.

use crate::redact::{CORE, SECRET, assert_gone, redact};
use crate::support::*;

fn count(sandbox: &Sandbox, rows: &str) -> u32 {
    query(&sandbox.database(), &format!("SELECT count(*) FROM {rows}"))
}

fn hook(sandbox: &Sandbox, chat: &Chat) {
    let call = json!({ "hook_event_name": "Stop", "session_id": chat.id });
    sandbox.feed(&["hook"], &call.to_string()).assert_silent();
}

/// A session that is long enough for a checkpoint, which ends with these words.
fn with_checkpoint(sandbox: &Sandbox, last_words: &str) -> Chat {
    let chat = Chat::saved(sandbox, 1, "Read the log");
    hook(sandbox, &chat);
    let chat = chat.shell_ok("cat log", &noise(1, 60_000));
    let chat = chat.turn("And then?", last_words).save();
    hook(sandbox, &chat);
    assert_eq!(count(sandbox, "checkpoints"), 1);
    chat
}

#[test]
fn a_checkpoint_never_keeps_a_redacted_secret() {
    let sandbox = Sandbox::new();
    let chat = with_checkpoint(&sandbox, SECRET);
    redact(&sandbox, SECRET);
    assert_gone(&sandbox, CORE);
    let mut chat = chat;
    for prompt in ["Once more", "And again"] {
        chat = chat.turn(prompt, SECRET).save();
        hook(&sandbox, &chat);
        assert_eq!(count(&sandbox, "checkpoints"), 1);
        assert_gone(&sandbox, CORE);
    }
    assert_eq!(sandbox.texts(&chat.id, "reply").len(), 4);
    assert_eq!(count(&sandbox, "originals"), 1);
}

#[test]
fn a_checkpoint_never_keeps_an_erased_sessions_words() {
    let sandbox = Sandbox::new();
    let chat = with_checkpoint(&sandbox, CORE);
    sandbox.ok(&["delete", &chat.id, "--permanent", "--yes"]);
    assert_gone(&sandbox, CORE);
    hook(&sandbox, &chat.turn("Go on", CORE).save());
    assert_gone(&sandbox, CORE);
}

#[test]
fn a_pruned_session_returns_whole_although_it_had_a_checkpoint() {
    let sandbox = Sandbox::new();
    let chat = with_checkpoint(&sandbox, "Nothing.");
    sandbox.ok(&["prune", "--older-than", "1d", "--yes"]);
    assert_eq!(count(&sandbox, "messages"), 0);
    let chat = chat.turn("Go on", "Done.").save();
    hook(&sandbox, &chat);
    assert_eq!(sandbox.texts(&chat.id, "reply").len(), 3);
}

/// Two sessions with one output in common, which lies in the first one's pack.
fn sharing_a_pack(sandbox: &Sandbox) -> (Chat, Chat, String) {
    let shared = noise(1, 100);
    let first = Chat::new(sandbox, 1)
        .prompt("Look")
        .shell_ok("cat a", &shared)
        .shell_ok("cat b", &format!("{CORE} {}", noise(2, 100)))
        .save();
    sandbox.ok(&["import"]);
    let second = Chat::new(sandbox, 2).prompt("Look again");
    let second = second.shell_ok("cat a", &shared).save();
    sandbox.ok(&["import"]);
    assert_eq!(count(sandbox, "packs"), 1);
    assert_eq!(count(sandbox, "texts WHERE typeof(body) = 'integer'"), 2);
    (first, second, shared)
}

#[test]
fn an_erased_text_leaves_its_pack_and_the_others_stay() {
    let sandbox = Sandbox::new();
    let (first, second, shared) = sharing_a_pack(&sandbox);
    sandbox.ok(&["delete", &first.id, "--permanent", "--yes"]);
    assert_gone(&sandbox, CORE);
    assert_eq!(sandbox.texts(&second.id, "tool_result"), [shared]);
}

#[test]
fn a_damaged_pack_is_noticed_and_mended_from_the_originals() {
    for damage in [
        "UPDATE packs SET data = substr(data, 1, 100)",
        "DELETE FROM packs",
        "UPDATE texts SET body = body + 1 WHERE typeof(body) = 'integer'",
    ] {
        let sandbox = Sandbox::new();
        let (first, second, _) = sharing_a_pack(&sandbox);
        let before = sandbox.full_state();
        first.lose();
        second.lose();
        execute(&sandbox.database(), damage);
        assert_ne!(sandbox.run(&["load", "--full", &first.id]).code, 0);
        sandbox.ok(&["check", "--repair", "--deep"]);
        assert_eq!(sandbox.full_state(), before, "{damage}");
        sandbox.ok(&["delete", &first.id, "--permanent", "--yes"]);
        let unused_bytes = "SELECT (SELECT total(size) FROM packs) - total(body & 524287)
                            FROM texts WHERE typeof(body) = 'integer'";
        assert_eq!(query::<f64>(&sandbox.database(), unused_bytes), 0.0);
    }
}
