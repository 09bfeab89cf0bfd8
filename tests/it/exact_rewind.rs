//! A code rewind gives back exactly what was there, or refuses.

use base64::prelude::*;
use chrono::Duration;

use crate::support::*;

const MARKED: &str = "key = [REDACTED********]\nx=0\n";

/// Adds the agent's own copy of a file, as it was before the latest prompt.
fn with_copy(mut chat: Chat, sandbox: &Sandbox, name: &str, content: &str) -> Chat {
    let backup = format!("{name}@v{}", chat.lines.len());
    let path = format!(".claude/file-history/{}/{backup}", chat.id);
    write(&sandbox.home.join(path), content);
    let backups = json!({ name: { "backupFileName": backup } });
    let snapshot = json!({ "messageId": chat.tip, "trackedFileBackups": backups });
    let line = json!({ "type": "file-history-snapshot", "snapshot": snapshot });
    chat.lines.push(line.to_string());
    chat
}

/// Records an edit of `a`, with the `original` that the agent noted. The file is not touched.
fn recorded_edit(chat: Chat, old: &str, new: &str, original: Option<&str>) -> Chat {
    let input = json!({ "file_path": chat.cwd.join("a"), "old_string": old, "new_string": new });
    let details = json!({ "originalFile": original });
    chat.tool_with("Edit", input, "Updated.", false, details)
}

#[test]
fn a_hand_edit_between_two_of_the_agents_needs_force() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join("a");
    write(&path, "x=0\ny=0\n");
    let chat = Chat::new(&sandbox, 1).prompt("go").edit("a", "x=0", "x=1");
    write(&path, "x=1\ny=0\nmine\n");
    let chat = chat.prompt("more").edit("a", "y=0", "y=1").save();
    let first = sandbox.reference(&chat.id, "go");
    sandbox.rewind_code(&first).fails("a was changed outside");
    assert_eq!(read(&path), "x=1\ny=1\nmine\n");

    let second = sandbox.reference(&chat.id, "more");
    sandbox.rewind_code(&second).ok();
    assert_eq!(read(&path), "x=1\ny=0\nmine\n");
    sandbox.ok(&["rewind", &first, "--scope", "code", "--yes", "--force"]);
    assert_eq!(read(&path), "x=0\ny=0\n");
}

#[test]
fn a_hand_edit_that_only_the_agents_copy_shows_needs_force() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join("a");
    let chat = Chat::new(&sandbox, 1).prompt("go").create("a", "one\n");
    let chat = with_copy(chat.prompt("more"), &sandbox, "a", "one\nmine\n");
    let input = json!({ "file_path": path, "content": "two\nmine\n" });
    let chat = chat.tool("Write", input, "Updated.").save();
    write(&path, "two\nmine\n");
    let first = sandbox.reference(&chat.id, "go");
    sandbox.rewind_code(&first).fails("a was changed outside");
}

#[test]
fn a_background_subagent_keeps_only_its_edits_from_before_the_prompt() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join("a");
    write(&path, "x=0\ny=0\n");
    let chat = Chat::new(&sandbox, 1).turn("start a job", "Started.");
    let mut job = Chat {
        path: chat
            .path
            .with_extension("")
            .join("subagents/agent-a1.jsonl"),
        lines: vec![String::new(); 100],
        tip: None,
        ..chat.clone()
    };
    job = job.prompt("the job").edit("a", "x=0", "x=1");
    job.time += Duration::seconds(60);
    job = job.edit("a", "y=0", "y=1");
    let sidechain = job.text().replace("Sidechain\":false", "Sidechain\":true");
    write(&job.path, sidechain.trim_start());
    let time = chat.time + Duration::seconds(30);
    let chat = Chat { time, ..chat }.turn("meanwhile", "Yes?").save();
    let prompt = sandbox.reference(&chat.id, "meanwhile");
    sandbox.rewind_code(&prompt).ok();
    assert_eq!(read(&path), "x=1\ny=0\n");
}

#[test]
fn line_ends_come_back_as_they_were() {
    enum Known {
        Copy,
        OriginalWithLf,
        EditAlone,
    }
    let mixed = "a\r\nb\r\nq\nz\r\n";
    let crlf = "a\r\nb\r\nq\r\nz\r\n";
    for (was, known, old, now) in [
        (mixed, Known::Copy, "b", "a\r\nc\r\nq\r\nz\r\n"),
        (mixed, Known::OriginalWithLf, "b", "a\r\nc\r\nq\nz\r\n"),
        (crlf, Known::OriginalWithLf, "b\nq", "a\r\nc\r\nz\r\n"),
        (crlf, Known::EditAlone, "b\nq", "a\r\nc\r\nz\r\n"),
    ] {
        let sandbox = Sandbox::new();
        let mut chat = Chat::new(&sandbox, 1).prompt("go");
        let mut original = Some("a\nb\nq\nz\n");
        match known {
            Known::Copy => chat = with_copy(chat, &sandbox, "a", was),
            Known::OriginalWithLf => {}
            Known::EditAlone => original = None,
        }
        let chat = recorded_edit(chat, old, "c", original).save();
        write(&sandbox.project.join("a"), now);
        sandbox.rewind_code(&sandbox.reference(&chat.id, "go")).ok();
        assert_eq!(read(&sandbox.project.join("a")), was);
    }
}

#[test]
fn line_ends_that_nothing_tells_are_not_guessed() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).prompt("go");
    let chat = recorded_edit(chat, "b\nq", "c", Some("a\nb\nq\nz\n")).save();
    write(&sandbox.project.join("a"), "a\r\nc\nz\r\n");
    let prompt = sandbox.reference(&chat.id, "go");
    sandbox
        .rewind_code(&prompt)
        .fails("cannot be rebuilt exactly");
}

#[test]
fn a_redaction_marker_is_never_written_into_code() {
    let sandbox = Sandbox::new();
    let start = |number| Chat::new(&sandbox, number).prompt("go");
    let copied = with_copy(start(1), &sandbox, "a", MARKED);
    let chats = [
        recorded_edit(copied, "x=0", "x=1", None),
        recorded_edit(start(2), "x=0", "x=1", Some(MARKED)),
        recorded_edit(start(3), MARKED, "x=1\n", None),
    ];
    let path = sandbox.project.join("a");
    let now = "key = the real one\nx=1\n";
    write(&path, now);
    for chat in chats {
        let prompt = sandbox.reference(&chat.save().id, "go");
        sandbox
            .rewind_code(&prompt)
            .fails("cannot be rebuilt exactly");
        sandbox.ok(&["rewind", &prompt, "--scope", "code", "--yes", "--force"]);
        assert_eq!(read(&path), now);
    }
}

#[test]
fn undo_writes_no_marker_that_came_into_the_journal() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1).prompt("go").create("a", "x").save();
    sandbox.rewind_code(&sandbox.reference(&chat.id, "go")).ok();
    let path = files_under(&sandbox.archive().join("trash")).remove(0);
    let mut journal = read_json(&path);
    journal["files"][0]["from"] = json!(BASE64_STANDARD.encode(MARKED));
    write(&path, journal.to_string());
    sandbox.run(&["undo"]).fails("cannot be rebuilt exactly");
    sandbox.ok(&["undo", "--force"]);
    assert!(!sandbox.project.join("a").exists());
}

#[test]
fn an_edit_whose_old_text_was_redacted_is_not_taken_back() {
    let sandbox = Sandbox::new();
    let file = sandbox.project.join("a.env");
    write(&file, format!("KEY={}\n", api_key()));
    let chat = Chat::new(&sandbox, 1)
        .prompt("remove the key")
        .edit("a.env", &api_key(), "none")
        .save();
    sandbox.ok(&["import"]);
    sandbox.feed(&["redact", "--yes"], &api_key()).ok();
    sandbox
        .rewind_code(&sandbox.reference(&chat.id, "remove the key"))
        .fails("a.env cannot be rebuilt exactly");
    assert_eq!(read(&file), "KEY=none\n");
}
