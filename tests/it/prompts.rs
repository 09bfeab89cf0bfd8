//! What the person said is a prompt wherever Claude Code put it, and what it injected is not.

use crate::support::*;

fn prompts_of(sandbox: &Sandbox, chat: Chat) -> Vec<String> {
    sandbox.texts(&chat.save().id, "prompt")
}

#[test]
fn the_words_are_taken_out_of_notes_and_wrappers() {
    let sandbox = Sandbox::new();
    let note = "<system-reminder>\nA walrus is watching.\n</system-reminder>";
    let quoting = "Why is <system-reminder>this</system-reminder>";
    let chat = Chat::new(&sandbox, 1)
        .turn(&format!("{note}\n{note}\n\nRound half up"), "Done.")
        .turn(&format!("And the tax\n{note}"), "Done.")
        .turn(quoting, "A tag.")
        .turn(
            "\n<pasted_content id=\"a1\">\nKeyError\n</pasted_content id=\"a1\">\n\nWhy?",
            "A key.",
        )
        .turn(
            "Implement the following plan:\n\n# Tusks\n\n\
             If you need specific details from before exiting plan mode, read /x.jsonl",
            "Done.",
        )
        .prompt(note)
        .prompt("<system-reminder>never closed")
        .prompt(&format!("{note}<task-notification>1</task-notification>"))
        .prompt("<task-notification>1</task-notification>\nRead the output file")
        .prompt("Operation stopped by hook: another session is active");
    assert_eq!(
        prompts_of(&sandbox, chat),
        [
            "Round half up",
            "And the tax",
            quoting,
            "KeyError\n\nWhy?",
            "Implement the following plan:\n\n# Tusks"
        ]
    );
    let walrus = |kind| sandbox.json(&["search", "--exact", "walrus", "--in", kind]);
    assert_eq!(walrus("context").len(), 1);
    assert_eq!(walrus("prompt").len(), 0);
}

#[test]
fn a_skill_is_a_prompt_and_a_built_in_command_is_not() {
    let sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, 1)
        .prompt(
            "<command-name>/compact</command-name>\n<command-message>compact</command-message>\n\
             <command-args>keep the tests</command-args>",
        )
        .turn(
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n\
             <command-args>the lock</command-args>",
            "Fixed.",
        )
        .prompt("<command-message>pdf is loading</command-message><command-name>pdf</command-name>")
        .turn(
            "<command-message>review</command-message>\n<command-name>/review</command-name>",
            "Fine.",
        );
    assert_eq!(prompts_of(&sandbox, chat), ["/fix the lock", "/review"]);
    has(&sandbox.ok(&["export", "last"]), "/compact keep the tests");
}

fn queue(mut chat: Chat, operation: &str, content: Option<&str>) -> Chat {
    let record = json!({
        "type": "queue-operation",
        "operation": operation,
        "timestamp": chat.time.to_rfc3339(),
        "content": content,
    });
    chat.lines.push(record.to_string());
    chat
}

#[test]
fn a_prompt_that_was_typed_ahead_is_read_once_if_it_was_delivered() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::new(&sandbox, 1).prompt("Start").shell_ok("make", "");
    chat = queue(chat, "enqueue", Some("Taken back"));
    chat = queue(chat, "popAll", Some("Taken back"));
    chat = queue(chat, "enqueue", Some("/config"));
    chat = queue(chat, "enqueue", Some("<agent-notification>done"));
    chat = queue(chat, "enqueue", Some("Only in the queue"));
    chat = queue(chat, "remove", None);
    chat = queue(chat, "remove", None);
    chat = queue(chat, "remove", None).shell_ok("make test", "");
    chat = queue(chat, "enqueue", Some("Also attached"));
    let attachment = json!({ "type": "queued_command", "prompt": "Also attached" });
    chat = queue(chat, "remove", None)
        .add(json!({ "type": "attachment", "attachment": attachment }))
        .reply("Done.");
    chat = queue(chat, "enqueue", Some("Next turn"));
    chat = queue(chat, "dequeue", None).turn("Next turn", "Done too.");
    chat = queue(chat, "enqueue", Some("Never sent")).reply("Idle.");
    assert_eq!(
        prompts_of(&sandbox, chat),
        ["Start", "Only in the queue", "Also attached", "Next turn"]
    );
}

#[test]
fn a_session_follows_the_client_to_another_folder_and_back() {
    let sandbox = Sandbox::new();
    let mut chat = Chat::saved(&sandbox, 1, "Sketch it");
    let first = chat.cwd.to_str().unwrap().to_owned();
    assert_eq!(sandbox.show("last")["cwd"], first);
    for folder in [sandbox.path("changelog"), first] {
        let record = json!({ "type": "relocated", "relocatedCwd": folder });
        chat.lines.push(record.to_string());
        chat = chat.turn("Go on", "Done.").save();
        assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
        assert_eq!(sandbox.show("last")["cwd"], folder);
    }
}
