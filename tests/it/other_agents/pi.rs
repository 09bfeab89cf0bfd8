use std::path::PathBuf;

use super::{context, exported, input_by_model};
use crate::support::*;

const SESSION: &str = "01a2c121-ee34-76aa-b88e-0d3c4f26b695";
const FORK: &str = "01a2c122-0154-71c7-b1c2-ee795862602f";
const FIRST_PROMPT: &str = "Fix the rounding of the cart's total";
const OWN_NAME: &str = "2026-09-14T09-00-00-000Z_own.jsonl";

fn sample_file(sandbox: &Sandbox) -> PathBuf {
    files_under(&sandbox.home.join(".pi/agent/sessions")).remove(0)
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({ "type": "message", "message": { "role": role, "content": content.into() } })
}

fn reply(text: &str) -> Value {
    let mut entry = said("assistant", json!([{ "type": "text", "text": text }]));
    entry["message"]["usage"] = json!({ "input": 7, "output": 1, "totalTokens": 8 });
    entry
}

/// Saves the session `own` where the client looks for it, with a header of version 1.
fn save(sandbox: &Sandbox, entries: &[Value]) -> PathBuf {
    let cwd = sandbox.path("shop");
    let time = "2026-09-14T09:00:00.000Z";
    let header = json!({ "type": "session", "id": "own", "timestamp": time, "cwd": cwd });
    let mut text = format!("{header}\n");
    for entry in entries {
        let mut entry = entry.clone();
        entry["timestamp"] = json!(time);
        text += &format!("{entry}\n");
    }
    let folder = format!(".pi/agent/sessions/-{}--", cwd.replace('/', "-"));
    let path = sandbox.home.join(folder).join(OWN_NAME);
    write(&path, text);
    path
}

fn linked(mut entry: Value, id: &str, parent: Option<&str>) -> Value {
    entry["id"] = json!(id);
    entry["parentId"] = json!(parent);
    entry
}

#[test]
fn a_session_and_its_fork_are_read_and_no_login_is() {
    let sandbox = Sandbox::with_agent_samples(&[".pi"]);
    for name in [".pi/agent/auth.json", ".pi/agent/models.json"] {
        write(&sandbox.home.join(name), r#"{"key": "planted-login"}"#);
    }
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["unknown"], json!({}));
    sandbox.assert_archive_lacks("planted-login");

    let session = sandbox.show(SESSION);
    assert_eq!(session["title"], "Cart rounding");
    assert_eq!(session["cwd"], "/home/dev/shop");
    assert_eq!(session["model"], "qwen3-coder");
    // Seven answers, and a summary that took two requests.
    assert_eq!(
        session["tokens"],
        json!({ "input": 9000, "output": 720, "cache_read": 1800, "cache_write": 0 })
    );
    assert_eq!(
        sandbox.texts(SESSION, "prompt"),
        [FIRST_PROMPT, "What is left?"]
    );
    let mut results = exported(&sandbox, "message");
    results.retain(|message| message["changes"].is_array() && message["inherited"] != true);
    assert_eq!(field(&results, "tool"), ["edit", "write"]);
    assert_eq!(
        session["files"],
        json!(["/home/dev/shop/NOTES.md", "/home/dev/shop/cart.py"])
    );
    let commands = sandbox.json(&["commands"]);
    let failed = commands.iter().filter(|command| command["failed"] == true);
    assert_eq!(
        failed
            .map(|command| text(&command["command"]))
            .collect::<Vec<_>>(),
        ["ls prices.csv"]
    );
    let view = sandbox.json(&["load", SESSION]);
    assert_eq!(view[0]["kind"], "summary");
    assert_eq!(view[1]["text"], "Only the changelog entry is left.");

    let fork = sandbox.show(FORK);
    assert_eq!(fork["parent"], session["id"]);
    assert_eq!(fork["tokens"]["input"], 1000);
    assert_eq!(
        sandbox.texts(FORK, "prompt"),
        [FIRST_PROMPT, "Try another approach"]
    );
    has_all(&context(&sandbox), &["<file name=", "echo done"]);

    sandbox.ok(&["resume", FORK, "--to", "claude", "--cwd", ".", "--print"]);
    let handed_over = read(&files_under(&sandbox.home.join(".claude"))[0]);
    in_order(&handed_over, &[FIRST_PROMPT, "comparator closure"], &[]);
}

#[test]
fn a_file_that_is_resaved_torn_or_shortened_loses_and_doubles_nothing() {
    let sandbox = Sandbox::with_agent_samples(&[".pi"]);
    let before = sandbox.show(SESSION);
    let path = sample_file(&sandbox);
    let whole = read(&path);
    let start: String = whole.split_inclusive('\n').take(8).collect();
    let resaved = format!("\u{feff}{}", whole.replace('\n', "\r\n\r\n"));
    for text in [resaved, whole.replacen("\"toolCall\"", "\"", 1), start] {
        write(&path, text);
        let after = sandbox.show(SESSION);
        assert_eq!(after["messages"], before["messages"]);
        assert_eq!(after["tokens"], before["tokens"]);
    }
    sandbox.assert_sound();
}

#[test]
fn version_1_stays_the_same_session_when_it_gains_ids() {
    let sandbox = Sandbox::new();
    let compaction = json!({ "type": "compaction", "summary": "gist", "firstKeptEntryIndex": 3 });
    let old = [
        said("user", "again"),
        reply("first"),
        said("user", "again"),
        said("hookMessage", "narwhal"),
        reply("second"),
        compaction,
    ];
    save(&sandbox, &old);
    let view = || field(&sandbox.json(&["load", "own"]), "text").join(" ");
    let view_before = view();
    in_order(&view_before, &["gist", "again", "second"], &["first"]);

    let ids = ["f", "e", "d", "c", "b", "a"];
    let mut new = Vec::new();
    for (index, entry) in old.into_iter().enumerate() {
        let parent = index.checked_sub(1).map(|before| ids[before]);
        new.push(linked(entry, ids[index], parent));
    }
    new[3]["message"]["role"] = json!("custom");
    new[5] = linked(
        json!({ "type": "compaction", "summary": "gist", "firstKeptEntryId": "d" }),
        "a",
        Some("b"),
    );
    new.push(linked(said("user", "more"), "0", Some("a")));
    save(&sandbox, &new);
    assert_eq!(view(), format!("{view_before} more"));
    assert_eq!(exported(&sandbox, "message").len(), 7);
    assert_eq!(input_by_model(&sandbox), "none 14");
}

#[test]
fn branches_skills_images_and_unknown_entries_are_told_apart() {
    let sandbox = Sandbox::new();
    let skill = "<skill name=\"notes\" location=\"/n.md\">\nGroup narwhals.\n</skill>\n\nof May";
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "AAAA" });
    let left = json!({ "type": "branch_summary", "summary": "Walruses were tried." });
    let warming = json!({ "type": "usage", "model": "small", "usage": { "input": 5 } });
    let entries = [
        linked(said("user", json!([{ "text": skill }, image])), "a", None),
        linked(reply("Done."), "b", Some("a")),
        linked(said("user", "abandoned"), "c", Some("b")),
        linked(left, "d", Some("b")),
        linked(json!({ "type": "novelty" }), "e", Some("d")),
        linked(said("user", "kept"), "f", Some("e")),
        linked(warming, "g", Some("f")),
    ];
    save(&sandbox, &entries);
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["unknown"], json!({ "novelty": 1 }));
    assert_eq!(
        sandbox.texts("own", "prompt"),
        ["/skill:notes of May", "kept"]
    );
    assert_eq!(sandbox.ids(&["search", "abandoned"]), ["own"]);
    has_all(&context(&sandbox), &["Group narwhals.", "Walruses were"]);
    has(
        &field(&exported(&sandbox, "message"), "text").join("\n"),
        "image/png, 1 kB",
    );
    assert_eq!(input_by_model(&sandbox), "none 7, small 5");
}

#[test]
fn a_folder_of_transcripts_alone_is_read_restored_and_named_to_the_client() {
    let mut sandbox = Sandbox::new();
    let usual = save(&sandbox, &[said("user", "hello")]);
    let bare = sandbox.home.join("bare").join(OWN_NAME);
    write(&bare, read(&usual));
    std::fs::remove_dir_all(sandbox.home.join(".pi")).unwrap();
    sandbox.set("PI_CODING_AGENT_SESSION_DIR", sandbox.path("bare"));
    assert_eq!(sandbox.ids(&["list"]), ["own"]);
    sandbox.ok(&["setup", "pi"]);
    assert!(sandbox.home.join(".pi/agent/mcp.json").exists());

    sandbox.variables.pop();
    std::fs::remove_file(&bare).unwrap();
    sandbox.install_either(
        "pi",
        "echo \"$PI_CODING_AGENT_SESSION_DIR $*\"",
        "echo %PI_CODING_AGENT_SESSION_DIR% %*",
    );
    assert_eq!(
        sandbox.line(&["resume", "own"]),
        format!("{} --session own", sandbox.path("bare"))
    );
    assert!(bare.exists());

    let messages = json!([{ "role": "user", "content": "beside it" }]);
    write(&bare.with_file_name("list.json"), messages.to_string());
    let elsewhere = Sandbox::new();
    elsewhere.ok(&["import", &sandbox.path("bare")]);
    assert_eq!(elsewhere.json(&["list"]).len(), 2);
}

#[test]
fn a_fork_keeps_the_model_and_setup_keeps_the_users_choice_of_exposure() {
    let sandbox = Sandbox::with_agent_samples(&[".pi"]);
    let fork = sandbox.line(&["fork", FORK]);
    for kind in ["prompt", "reply", "tool_call", "tool_result"] {
        assert_eq!(sandbox.texts(&fork, kind), sandbox.texts(FORK, kind));
    }
    assert_eq!(sandbox.json(&["commands", "prices.csv"]).len(), 1);
    let native_id = sandbox.show(&fork)["native_id"].clone();
    let mut files = files_under(&sandbox.home.join(".pi/agent/sessions"));
    files.retain(|file| file.to_string_lossy().contains(text(&native_id)));
    has_all(
        &read(&files[0]),
        &[r#""provider":"mock""#, r#""model":"qwen3-coder""#],
    );

    sandbox.ok(&["setup", "pi"]);
    let settings = sandbox.home.join(".pi/agent/mcp.json");
    write(&settings, read(&settings).replace("direct", "deferred"));
    assert_eq!(sandbox.ok(&["setup", "pi"]), "");
}

#[test]
#[ignore = "needs other people's files in SESSIONS_SHARED"]
fn a_public_session_with_branches_is_read() {
    let sandbox = Sandbox::with_public_sample("pi");
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    let session = sandbox.show("last");
    assert_eq!(session["model"], "claude-opus-4-5");
    assert_eq!(
        session["tokens"],
        json!({ "input": 19210, "output": 631, "cache_read": 0, "cache_write": 0 })
    );
    assert_eq!(items(&session["files"]).len(), 3);
    let prompts = sandbox.texts("last", "prompt");
    assert_eq!(prompts.len(), 2);
    has(&prompts[1], "limerick.txt");
}

fn client() -> RealClient {
    let client = RealClient::new("pi", r#"exec $BIN/pi --offline -p "$@""#);
    let provider = json!({
        "baseUrl": client.url,
        "api": "openai-completions",
        "apiKey": "dummy-key",
        "models": [{ "id": "qwen3-coder" }],
    });
    let models = json!({ "providers": { "mock": provider } });
    let path = client.sandbox.home.join(".pi/agent/models.json");
    write(&path, models.to_string());
    client
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_client_resumes_a_lost_session_a_fork_and_a_hand_off() {
    let client = client();
    let sandbox = &client.sandbox;
    let id = client.start("Mend the flaky migration");
    client.lose(".pi/agent/sessions");
    let history = ["flaky migration", "CREATE INDEX", "second-bananas"];
    in_order(&client.resume(&[&id], "second-bananas"), &history, &[]);
    assert_eq!(sandbox.texts(&id, "prompt").len(), 2);

    let fork = sandbox.line(&["fork", &sandbox.reference(&id, "order-dependent")]);
    in_order(
        &client.resume(&[&fork], "third-cherries"),
        &[
            "flaky migration",
            "CREATE INDEX",
            "order-dependent",
            "third-cherries",
        ],
        &["second-bananas"],
    );

    sandbox.ok(&["compact", &id, "--keep", "2", "--summary", "the-gist"]);
    std::fs::create_dir(sandbox.home.join("moved")).unwrap();
    let moved = sandbox.path("moved");
    let request = client.resume(&[&id, "--fork-session", "--cwd", &moved], "fourth-dates");
    in_order(
        &request,
        &[&moved, "the-gist", "second-bananas", "fourth-dates"],
        &["flaky migration"],
    );

    let chat = Chat::new(sandbox, 1).turn("in-claude", "Indeed.").save();
    let request = client.resume(&[&chat.id, "--to", "pi"], "fifth-elders");
    in_order(&request, &["in-claude", "Indeed.", "fifth-elders"], &[]);
    let report = sandbox.first_json(&["import", "--reparse"]);
    assert_eq!(report["unknown"], json!({}));
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_the_client_upgrades_version_1_with_our_tools_and_memories_and_is_archived() {
    let client = client();
    let sandbox = &client.sandbox;
    let path = save(sandbox, &[said("user", "first-apples"), reply("Noted.")]);
    sandbox.ok(&["memory", "add", "Prefer-quinces"]);
    sandbox.ok(&["setup", "pi"]);
    has_all(
        &client.resume(&["own"], "second-bananas"),
        &["first-apples", "Prefer-quinces", "mcp__sessions__search"],
    );
    has(&read(&path), "\"parentId\"");
    assert_eq!(sandbox.ids(&["search", "--no-import", "bananas"]), ["own"]);
    assert_eq!(sandbox.show("own")["messages"], 4);
    assert_eq!(
        sandbox.texts("own", "prompt"),
        ["first-apples", "second-bananas"]
    );
}
