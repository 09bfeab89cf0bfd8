//! A mended reader mends what an older one has archived, from the originals.

use crate::support::*;

const PROMPT: &str = "Why does the walrus sink?";

/// A session whose transcript ends with a prompt, a billed reply and a last prompt.
fn chat(sandbox: &Sandbox) -> Chat {
    let usage = json!({ "input_tokens": 70, "output_tokens": 7 });
    let content = json!([{ "type": "text", "text": "It is heavy." }]);
    let message = json!({ "role": "assistant", "id": "msg_1", "content": content, "usage": usage });
    Chat::new(sandbox, 1)
        .prompt(PROMPT)
        .add(json!({ "type": "assistant", "message": message }))
        .turn("And the narwhal?", "It floats.")
        .add(json!({ "type": "ai-title", "aiTitle": "Buoyancy" }))
        .save()
}

/// The export of [`chat`] as a faulty older reader would have made it. It took the first prompt
/// for injected text, counted tokens twice, gave a wrong title, and missed the second prompt.
fn misread_export() -> String {
    let sandbox = Sandbox::new();
    chat(&sandbox);
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
    let mut lines = String::new();
    let mut parent_of_missed = Value::Null;
    for line in export.lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        let fields = record.as_object_mut().unwrap();
        fields.remove("reader");
        fields.remove("requests");
        match record["text"].as_str() {
            Some(PROMPT) => {
                record["kind"] = json!("context");
                record["text"] = json!(format!("<wrapper>{PROMPT}</wrapper>"));
            }
            Some("It is heavy.") => record["usage"]["input"] = json!(140),
            Some("And the narwhal?") => {
                parent_of_missed = record["parent"].clone();
                continue;
            }
            Some("It floats.") => record["parent"] = parent_of_missed.clone(),
            _ if record["type"] == "session" => {
                record["title"] = json!({ "at": "2100-01-01T00:00:00Z", "value": "Wrapper" });
            }
            _ => {}
        }
        lines += &format!("{record}\n");
    }
    lines
}

/// An archive that holds [`misread_export`] as the older reader left it. The agent has no files.
fn misread_archive() -> Sandbox {
    let sandbox = Sandbox::new();
    let trash = sandbox.archive().join("trash");
    let time = chrono::Utc::now().format("%Y%m%dT%H%M%S%3f");
    let export = misread_export();
    let header: Value = serde_json::from_str(export.lines().nth(1).unwrap()).unwrap();
    let bundle = format!("{time}-delete/{}.jsonl.zst", text(&header["id"]));
    sandbox.ok(&["import"]);
    write(
        &trash.join(bundle),
        zstd::encode_all(export.as_bytes(), 1).unwrap(),
    );
    sandbox.ok(&["undo"]);
    let session = sandbox.json(&["list", "--no-import"]).remove(0);
    assert_eq!(session["title"], "Wrapper");
    assert_eq!(session["tokens"]["input"], 150);
    sandbox
}

/// `flags` may keep the commands from reading anything again themselves.
#[track_caller]
fn assert_mended(sandbox: &Sandbox, flags: &[&str]) {
    let session = sandbox.json(&[&["list"], flags].concat()).remove(0);
    assert_eq!(session["title"], "Buoyancy");
    assert_eq!(session["tokens"]["input"], 80);
    let messages = sandbox.json(&[&["load", "--full", "last"], flags].concat());
    assert_eq!(
        field(&messages, "text"),
        [PROMPT, "It is heavy.", "And the narwhal?", "It floats."]
    );
    assert_eq!(
        field(&messages, "kind"),
        ["prompt", "reply", "prompt", "reply"]
    );
    assert_eq!(
        query::<u64>(&sandbox.database(), "SELECT sum(input) FROM requests"),
        80
    );
    sandbox.assert_sound();
}

#[test]
fn kind_text_title_and_usage_are_mended_without_the_agents_files() {
    let sandbox = misread_archive();
    sandbox.ok(&["pin", "last", "--no-import"]);
    sandbox.ok(&[
        "event",
        "decision_made",
        "Keep it",
        "--session",
        "last",
        "--no-import",
    ]);

    assert_mended(&sandbox, &[]);

    // The message that was missed takes the next number, after the event's. The others keep theirs.
    let messages = sandbox.json(&["load", "--full", "last"]);
    let numbers: Vec<_> = messages.iter().map(|message| &message["number"]).collect();
    assert_eq!(numbers, [1, 2, 5, 3]);
    let session = sandbox.show("last");
    assert_eq!(session["pinned"], true);
    assert_eq!(field(items(&session["event_log"]), "text"), ["Keep it"]);
    assert!(sandbox.json(&["search", "wrapper", "--exact"]).is_empty());
    assert_eq!(sandbox.json(&["search", "narwhal"]).len(), 1);
}

#[test]
fn an_import_says_what_it_read_again() {
    let said = |sandbox: &Sandbox, arguments: &[&str], news: &str| {
        let expected = format!("{news}. The archive holds 1 session.\n");
        assert_eq!(sandbox.run(arguments).err, expected);
    };
    let mended = "Read 1 session again, which changed 1 session";
    let unchanged = "Read 1 session again, which changed nothing";
    let sandbox = misread_archive();
    said(&sandbox, &["import"], mended);
    said(&sandbox, &["import"], "Nothing new");
    said(&sandbox, &["import", "--reparse"], unchanged);
    said(&misread_archive(), &["import", "--reparse"], mended);

    let damage = "UPDATE texts SET body = 'It sinks.' WHERE body = 'It floats.'";
    execute(&sandbox.database(), damage);
    said(&sandbox, &["import", "--reparse"], mended);
}

#[test]
fn a_session_is_read_again_only_once() {
    let sandbox = misread_archive();
    sandbox.ok(&["list"]);
    // A second reading would meet this, and warn of it.
    execute(&sandbox.database(), "UPDATE blobs SET data = x'00'");
    assert_eq!(sandbox.run(&["list"]).err, "");
    execute(&sandbox.database(), "UPDATE sessions SET reader = 0");
    has(&sandbox.run(&["list"]).err, "damaged");
    assert_mended_texts_remain(&sandbox);
}

fn assert_mended_texts_remain(sandbox: &Sandbox) {
    assert_eq!(
        sandbox.texts("last", "prompt"),
        [PROMPT, "And the narwhal?"]
    );
}

#[test]
fn the_newer_reading_wins_a_merge_in_either_order() {
    let remote = tempfile::tempdir().unwrap();
    let sync = ["sync", remote.path().to_str().unwrap(), "--no-import"];
    let old = misread_archive();
    let new = Sandbox::new();
    chat(&new);
    new.ok(&["import"]);
    old.ok(&sync);
    new.ok(&sync);
    old.ok(&sync);
    assert_mended(&new, &["--no-import"]);
    assert_mended(&old, &["--no-import"]);
}

#[test]
fn another_reading_of_the_same_lines_revives_no_pruned_session() {
    let forget_what_release_1_did_not_note = "UPDATE tombstones SET last_active = NULL";
    for change in ["SELECT 1", forget_what_release_1_did_not_note] {
        let sandbox = misread_archive();
        sandbox.ok(&["prune", "--keep-last", "0", "--no-import"]);
        execute(&sandbox.database(), change);

        // Today's reader finds a message that the tombstone does not name: in the agent's file,
        // and in what another machine sends.
        let transcript = chat(&sandbox);
        assert!(sandbox.json(&["list"]).is_empty());
        let other = Sandbox::new();
        chat(&other);
        let remote = sandbox.path("remote");
        other.ok(&["import"]);
        other.ok(&["sync", &remote]);
        sandbox.ok(&["sync", &remote]);
        assert!(sandbox.json(&["list"]).is_empty());

        transcript.prompt("One more question").save();
        assert_eq!(sandbox.texts("last", "prompt").len(), 3);
    }
}

#[test]
fn reading_again_keeps_what_a_later_generation_has_blanked() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .prompt("list")
        .shell_ok("ls", "walrus.rs")
        .save();
    sandbox.ok(&["import"]);
    Chat::new(&sandbox, 1)
        .prompt("list")
        .shell_ok("ls", "[cleared]")
        .reply("Done")
        .save();
    sandbox.ok(&["import"]);
    let before = sandbox.full_state();
    execute(
        &sandbox.database(),
        "UPDATE sessions SET reader = 0; UPDATE messages SET reader = 0",
    );
    assert_eq!(sandbox.texts("last", "tool_result"), ["walrus.rs"]);
    assert_eq!(sandbox.full_state(), before);
}
