//! A restore beside an agent that still has its file: it may be writing, or hold a redacted secret.

use crate::support::*;

const SECRET: &str = "hunter2hunter2";
const MARKER: &str = "[REDACTED****]";

/// Archives the chat with a marker in place of its secret, and then gives the agent `live`.
fn archive_redacted(sandbox: &Sandbox, chat: &Chat, live: &str) {
    write(&chat.path, chat.text().replace(SECRET, MARKER));
    sandbox.ok(&["import"]);
    write(&chat.path, live);
}

fn with_secret(sandbox: &Sandbox) -> Chat {
    Chat::new(sandbox, 1).turn(&format!("use {SECRET}, or {SECRET}"), "Noted.")
}

fn restore_step(sandbox: &Sandbox, chat: &Chat) -> Value {
    sandbox.first_json(&["restore", &chat.id, "--no-import", "--yes"])["step"].clone()
}

#[test]
fn a_file_that_has_the_secret_is_neither_replaced_nor_in_the_way() {
    let sandbox = Sandbox::new();
    let chat = with_secret(&sandbox);
    let longer = chat.clone().turn("more", "Noted.");
    archive_redacted(&sandbox, &chat, "");
    for live in [chat.text(), longer.text()] {
        write(&chat.path, &live);
        assert_eq!(restore_step(&sandbox, &chat), "present");
        sandbox.ok(&["resume", &chat.id, "--print", "--no-import"]);
        assert_eq!(read(&chat.path), live);
    }

    let edited = chat.text().replace(", or ", ", OR ");
    write(&chat.path, &edited);
    let refused = sandbox.run(&["restore", &chat.id, "--no-import", "--yes"]);
    has(&refused.err, "holding what the archive lacks");
    assert_eq!(read(&chat.path), edited);
}

#[test]
fn a_file_that_is_behind_a_redacted_original_only_gains_the_rest() {
    let sandbox = Sandbox::new();
    let start = with_secret(&sandbox);
    let whole = start.clone().turn("on another machine", "Noted.");
    archive_redacted(&sandbox, &whole, &start.text());
    assert_eq!(restore_step(&sandbox, &whole), "extend");
    assert_eq!(read(&whole.path), whole.text());
}

#[test]
fn another_version_stays_where_either_is_redacted() {
    let plain_reply = "A reply that makes this version the fullest. ".repeat(20);
    for (archived_prompt, live_prompt) in [(SECRET, "plain"), ("plain", SECRET)] {
        let sandbox = Sandbox::new();
        let fullest = Chat::new(&sandbox, 1).turn(archived_prompt, &plain_reply);
        let live = Chat::new(&sandbox, 1).turn(live_prompt, "Noted.");
        archive_redacted(&sandbox, &fullest, "");
        archive_redacted(&sandbox, &live, &live.text());
        assert_eq!(restore_step(&sandbox, &live), "kept");
        assert_eq!(read(&live.path), live.text());
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_turn_that_is_added_while_restore_asks_is_not_lost() {
    let sandbox = Sandbox::new();
    let start = Chat::new(&sandbox, 1).turn("base", "Noted.");
    start.clone().turn("archived", "Noted.").save();
    sandbox.ok(&["import"]);
    let start = start.save();

    let terminal = Terminal::running(&sandbox, &format!("$S restore {}", start.id));
    terminal.shows(&["Replace 1 file?"], &[]);
    let live = start.turn("typed meanwhile", "Noted.").save();
    terminal.enter("y");
    terminal.shows(&["has changed meanwhile"], &["Restored"]);
    assert_eq!(read(&live.path), live.text());
}
