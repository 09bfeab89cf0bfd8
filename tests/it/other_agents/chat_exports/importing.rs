//! The forms that an export comes in, and what a later one changes.

use super::*;
use crate::erasing::{SECRET, assert_no_trace, traces};

const ADDRESS: &str = "planted-address@example.com";

#[test]
fn zipped_or_unpacked_only_the_conversations_are_taken() {
    let chatgpt = sample("chatgpt");
    let account = json!({ "email": ADDRESS, "role": "user" });
    let entries = [
        ("user.json", account.to_string()),
        ("users.json", json!([account]).to_string()),
        ("chat.html", ADDRESS.into()),
        ("x/conversations-000.json", json!([chatgpt[0]]).to_string()),
        ("x/conversations-001.json", json!([chatgpt[1]]).to_string()),
    ];
    let entries = entries
        .each_ref()
        .map(|(name, json)| (*name, json.as_str()));
    for path in ["zipped/export.zip", "zipped", "unpacked"] {
        let sandbox = Sandbox::new();
        write(&sandbox.project.join("zipped/export.zip"), zipped(&entries));
        write(
            &sandbox.project.join("zipped/other.zip"),
            zipped(&[("a", "b")]),
        );
        for (name, content) in entries {
            write(&sandbox.project.join("unpacked").join(name), content);
        }
        sandbox.ok(&["import", "--mine", path]);
        assert_eq!(sandbox.ids(&["list"]), [BOAT, LOAF]);
        sandbox.assert_archive_lacks(ADDRESS);
        sandbox.assert_sound();
    }
}

#[test]
fn the_user_is_told_how_to_make_it_their_own() {
    let sandbox = Sandbox::new();
    let export = zipped(&[("conversations.json", &sample("claude-ai").to_string())]);
    write(&sandbox.project.join("data.zip"), export);
    has(&sandbox.run(&["import", "data.zip"]).err, "with --mine");
    assert_eq!(sandbox.first_json(&["list"])["foreign"], true);
    let again = sandbox.run(&["import", "--mine", "data.zip"]).err;
    has(&again, "To remove the copies");
    lacks(&again, "someone else's");
}

#[test]
fn many_foreign_copies_are_removed_by_a_short_command() {
    let sandbox = Sandbox::new();
    let numbered = |number: u32| {
        let mut conversation = sample("claude-ai")[0].clone();
        conversation["uuid"] = json!(format!("conversation-{number}"));
        conversation
    };
    let all = Value::from_iter((0..31).map(numbered));
    write(&sandbox.project.join("all.json"), all.to_string());
    sandbox.ok(&["import", "all.json"]);
    let told = import(&sandbox, &Value::from_iter((0..30).map(numbered)));
    assert!(told.len() < 400, "{told}");
    let query = told.split('"').nth(1).unwrap();
    let copies = sandbox.ok(&["sql", query]);
    let mut command = vec!["delete", "--yes"];
    command.extend(copies.lines());
    sandbox.ok(&command);
    let mut left = sandbox.json(&["list", "-n", "100"]);
    assert_eq!(left.len(), 31);
    left.retain(|session| session["foreign"] == true);
    assert_eq!(field(&left, "native_id"), ["conversation-30"]);
}

#[test]
fn an_export_as_an_editor_saves_it_reads_the_same() {
    let sandbox = Sandbox::new();
    import(&sandbox, &sample("chatgpt"));
    let saved = format!("\u{feff}\n{:#}\n\n", sample("chatgpt")).replace('\n', "\r\n");
    let utf16 = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [saved.into_bytes(), utf16] {
        let other = Sandbox::new();
        import_file(&other, "renamed.json", bytes).ok();
        assert_eq!(branch(&other, LOAF), branch(&sandbox, LOAF));
    }
}

#[test]
fn a_later_export_adds_only_what_is_new_and_an_earlier_one_takes_nothing_back() {
    let sandbox = Sandbox::new();
    let earlier = sample("chatgpt");
    import(&sandbox, &earlier);
    has(&import(&sandbox, &earlier), "Nothing new");
    assert_eq!(count(&sandbox, "originals"), 2);

    let mut later = earlier.clone();
    let mut node = later[1]["mapping"]["m1"].clone();
    node["parent"] = json!("m2");
    node["message"]["create_time"] = json!(1_767_270_000);
    node["message"]["content"]["parts"] = json!(["Shorter, please"]);
    later[1]["mapping"]["m3"] = node;
    later[1]["current_node"] = json!("m3");
    has(&import(&sandbox, &later), "1 message into 1 session");
    assert_eq!(count(&sandbox, "originals"), 3);

    has(&import(&sandbox, &earlier), "Nothing new");
    has(
        &sandbox.run(&["import", "--reparse"]).err,
        "changed nothing",
    );
    assert_eq!(branch(&sandbox, BOAT)[2], "prompt: Shorter, please");
    sandbox.assert_sound();
}

#[test]
fn copies_of_a_conversation_in_one_run_are_one_session() {
    let sandbox = Sandbox::new();
    let list = sample("chatgpt").to_string();
    let twice = zipped(&[
        ("a/conversations.json", &list),
        ("b/conversations.json", &list),
    ]);
    write(&sandbox.project.join("twice.zip"), twice);
    write(&sandbox.project.join("conversations.json"), list);
    has(
        &sandbox.run(&["import", "."]).err,
        "12 messages into 2 sessions",
    );
    sandbox.assert_sound();
}

#[test]
fn an_emptied_conversation_replaces_nothing() {
    let sandbox = Sandbox::new();
    let mut export = sample("claude-ai");
    import(&sandbox, &export);
    let before = branch(&sandbox, TIDES);
    export[1]["uuid"] = json!(TIDES);
    has(&import(&sandbox, &json!([export[1]])), "Nothing new");
    assert_eq!(branch(&sandbox, TIDES), before);
    assert_eq!(count(&sandbox, "originals"), 1);
}

#[test]
fn an_erased_conversation_is_gone_and_no_later_export_brings_it_back_unasked() {
    let sandbox = Sandbox::new();
    let mut export = sample("chatgpt");
    export[1]["mapping"]["m2"]["message"]["content"]["parts"] = json!([SECRET]);
    import(&sandbox, &export);
    assert!(!traces(&sandbox.archive()).is_empty());
    sandbox.ok(&["delete", BOAT, "--permanent", "--yes"]);

    has(&import(&sandbox, &export), "Left out 1 conversation");
    let as_foreign = sandbox.run(&["import", "conversations.json"]);
    has(&as_foreign.err, "Left out 1 conversation");
    assert_no_trace(&sandbox.archive());
    sandbox.assert_archive_lacks("quokka");

    let from = ["--from", "conversations.json"];
    let bundle = sandbox.ok(&[&from[..], &["export", BOAT, "--format", "jsonl"]].concat());
    import_file(&sandbox, "one.jsonl", bundle).ok();
    assert_eq!(sandbox.show(BOAT)["foreign"], false);
}

#[test]
fn neither_an_entrys_name_nor_an_id_becomes_a_path() {
    let sandbox = Sandbox::new();
    let mut conversation = sample("claude-ai")[0].take();
    conversation["uuid"] = json!("../../escaped");
    let list = json!([conversation]).to_string();
    let export = zipped(&[("../escaped/conversations.json", &list)]);
    import_file(&sandbox, "data.zip", export).ok();
    let restored = sandbox.restore_into("a/b/out", &sandbox.json(&["list"]));
    assert_eq!(restored.len(), 1);
    assert_eq!(restored[0].1, conversation.to_string().as_bytes());
    let paths = files_under(sandbox.home.parent().unwrap());
    lacks(&format!("{paths:?}"), "escaped");
}
