//! Copilot Chat in VS Code.

use std::path::PathBuf;

use super::{context, exported, input_by_model, reading};
use crate::support::*;

const USER: &str = ".config/Code/User";
const WORKSPACE: &str = "workspaceStorage/9a1d3c5e7f0b2d4c6e8a0b1c3d5e7f90";
const LOG: &str = "0c8e4b1a-52d7-4f39-a6e0-91b3c7d5f248";
const OLD: &str = "7b2f9d60-1e84-4c5a-b3d7-68a0e4f1c925";
const PROMPTS: [&str; 2] = ["High tide is an hour early", "Now handle the neap tides"];

fn sample() -> Sandbox {
    Sandbox::with_agent_samples(&[&format!("{USER}/{WORKSPACE}")])
}

fn chat(sandbox: &Sandbox, workspace: &str, name: &str) -> PathBuf {
    let folder = sandbox.home.join(USER).join(workspace);
    folder.join("chatSessions").join(name)
}

fn log(sandbox: &Sandbox) -> PathBuf {
    chat(sandbox, WORKSPACE, &format!("{LOG}.jsonl"))
}

fn turn(id: &str, minute: u64, prompt: &str) -> Value {
    json!({
        "requestId": id, "timestamp": 1_780_000_000_000 + minute * 60_000,
        "message": { "text": prompt }, "response": [{ "value": "OK." }], "result": {},
    })
}

fn changed_files(sandbox: &Sandbox) -> Vec<String> {
    let messages = exported(sandbox, "message");
    let changes = messages.iter().filter_map(|one| one["changes"].as_array());
    let mut paths = Vec::from_iter(changes.flatten().map(|change| text(&change["path"]).into()));
    paths.sort();
    paths
}

#[test]
fn both_formats_are_read() {
    let sandbox = sample();
    let secret = api_key();
    for folder in ["globalStorage", WORKSPACE] {
        write(
            &sandbox.home.join(USER).join(folder).join("state.vscdb"),
            &secret,
        );
    }
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    sandbox.assert_archive_lacks(&secret);

    let session = sandbox.show(LOG);
    assert_eq!(session["title"], "Tide offset in summer");
    assert_eq!(session["cwd"], "/home/dev/tide tables");
    assert_eq!(session["branch"], "main");
    assert_eq!(sandbox.texts(LOG, "prompt"), PROMPTS);
    assert_eq!(sandbox.texts(LOG, "thinking"), ["The offset may be wrong."]);
    assert_eq!(sandbox.texts(LOG, "attachment"), ["image/png, 1 kB"]);
    assert_eq!(
        field(&sandbox.json(&["load", LOG]), "text"),
        [
            "The summer offset was mended.",
            PROMPTS[1],
            "Neap tides follow the quarter moons."
        ]
    );
    assert_eq!(sandbox.ids(&["search", "Fortran"]).len(), 1);
    assert_eq!(input_by_model(&sandbox), "gpt-5 1200");
    let injected = context(&sandbox);
    has_all(&injected, &["tide.py is open", "The answer was cut off."]);
    lacks(&injected, PROMPTS[0]);
    lacks(&json!(exported(&sandbox, "message")).to_string(), "unsent");

    assert_eq!(sandbox.texts(OLD, "reply"), ["It is read in `almanac.py`."]);
    assert_eq!(
        changed_files(&sandbox),
        [
            "/home/dev/tide tables/almanac.py",
            "/home/dev/tide tables/tide.py"
        ]
    );
    let failed = sandbox.json(&["commands", "--failed"]);
    assert_eq!(field(&failed, "command"), ["pytest -q"]);
    sandbox.ok(&["resume", LOG, "--to", "claude", "--cwd", ".", "--print"]);
    let continued = sandbox.ids(&["list", "--agent", "claude"]);
    has(&sandbox.ok(&["export", &continued[0]]), PROMPTS[1]);
}

#[test]
fn a_chat_that_is_read_at_every_change_comes_out_the_same() {
    let (whole, growing) = (sample(), sample());
    let text = read(&log(&growing));
    for (count, (end, _)) in (1..).zip(text.match_indices('\n')) {
        write(&log(&growing), &text[..=end]);
        growing.ok(&["import"]);
        if count == 3 {
            assert_eq!(growing.texts(LOG, "reply"), ["I will run"]);
        }
    }
    assert_eq!(reading(&growing), reading(&whole));
}

#[test]
fn a_chat_that_is_rewritten_or_copied_to_another_workspace_stays_one_session() {
    let sandbox = sample();
    let original = chat(&sandbox, WORKSPACE, &format!("{OLD}.json"));
    let mut state = read_json(&original);
    let first = state["requests"][0].clone();
    let as_log = |state: &Value| format!("\u{feff}{}\r\n", json!({ "kind": 0, "v": state }));
    let prompts = || sandbox.texts(OLD, "prompt")[1..].to_vec();
    assert!(prompts().is_empty());

    state["requests"] = json!([first, turn("twin", 1, "twin-apples")]);
    write(&original.with_extension("jsonl"), as_log(&state));
    assert_eq!(prompts(), ["twin-apples"]);

    state["requests"] = json!([first, turn("copy", 2, "copy-bananas")]);
    let copy = chat(&sandbox, "workspaceStorage/0", &format!("{OLD}.jsonl"));
    write(&copy, as_log(&state));
    assert_eq!(prompts(), ["copy-bananas"]);

    state["requests"] = json!([first]);
    write(&copy, as_log(&state));
    sandbox.ok(&["import"]);
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(prompts(), ["copy-bananas"]);
    assert_eq!(sandbox.ids(&["list"]).len(), 2);
    let all = json!(exported(&sandbox, "message")).to_string();
    for once in ["twin-apples", "copy-bananas", "It is read in"] {
        assert_eq!(all.matches(once).count(), 1, "{once}");
    }
    sandbox.assert_sound();
}

#[test]
fn a_damaged_change_costs_only_itself() {
    let sandbox = sample();
    let whole = read(&log(&sandbox));
    let torn = whole.replace("\"Now handle the neap tides\"}", "\"Now han");
    let odd = [
        json!({ "kind": 9 }),
        json!({ "kind": 1, "k": ["requests", 4_000_000_000_u64, "result"], "v": 1 }),
        json!({ "kind": 2, "k": ["customTitle", "x", 0], "v": [1] }),
        json!({ "kind": 2, "k": ["requests"], "v": [turn("last", 9, "last-cherries")] }),
    ];
    write(
        &log(&sandbox),
        torn + &odd.map(|line| format!("{line}\n")).concat(),
    );
    assert_eq!(
        sandbox.first_json(&["import"])["unknown"],
        json!({ "9": 1 })
    );
    assert_eq!(
        sandbox.texts(LOG, "prompt").last().unwrap(),
        "last-cherries"
    );
    has(&sandbox.texts(LOG, "reply").concat(), "the quarter moons");
}

#[test]
fn chats_are_found_in_every_build_and_system_and_in_an_export() {
    let sandbox = Sandbox::new();
    let folders = [
        "Library/Application Support/Code - Insiders/User/workspaceStorage/a/chatSessions",
        "AppData/Roaming/Code/User/globalStorage/emptyWindowChatSessions",
        ".config/VSCodium/User/workspaceStorage/no-workspace/chatSessions",
        ".vscode-server/data/User/workspaceStorage/b/chatSessions",
    ];
    for (index, folder) in folders.iter().enumerate() {
        let id = format!("chat-{index}");
        let state = json!({ "sessionId": id, "requests": [turn(&id, 1, folder)] });
        write(
            &sandbox.home.join(folder).join(id + ".json"),
            state.to_string(),
        );
    }
    let export = json!({ "responderUsername": "Copilot", "requests": [turn("e", 1, "exported")] });
    write(&sandbox.project.join("chat.json"), export.to_string());
    sandbox.ok(&["import", "chat.json"]);
    assert_eq!(sandbox.ids(&["list", "--agent", "vscode"]).len(), 5);
}

#[test]
fn setup_registers_the_server_in_each_build_and_keeps_the_users_own() {
    let sandbox = Sandbox::new();
    let own = "{\n  // mine\n  \"servers\": {\n    \"docs\": { \"command\": \"docs\" }\n  }\n}\n";
    let stable = sandbox.home.join(USER).join("mcp.json");
    let insiders = sandbox.home.join(".config/Code - Insiders/User");
    write(&stable, own);
    write(&insiders.join("settings.json"), "{}");
    sandbox.ok(&["setup", "vscode"]);
    has_all(&read(&stable), &["// mine", "\"docs\"", "\"sessions\""]);
    let server = &read_json(&insiders.join("mcp.json"))["servers"]["sessions"];
    assert_eq!(server["type"], "stdio");
    assert_eq!(server["args"], json!(["mcp"]));
    assert!(!sandbox.home.join(".config/VSCodium").exists());

    sandbox.ok(&["setup", "vscode", "--remove"]);
    assert_eq!(read(&stable), own);
    assert!(!insiders.join("mcp.json").exists());
}

#[test]
#[ignore = "needs the public samples in SESSIONS_SHARED"]
fn other_peoples_chats_are_read() {
    let sandbox = Sandbox::with_public_sample("vscode-copilot");
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    let whole = "331fed7f-cfd6-409c-8502-06a56322b636";
    let log = "7de89a80-6d93-43e7-be0a-0a9afe980198";
    for (id, counts) in [(whole, [3, 5, 2]), (log, [2, 2, 2])] {
        let count = |kind| sandbox.texts(id, kind).len();
        assert_eq!(["prompt", "reply", "tool_result"].map(count), counts);
        assert!(text(&sandbox.show(id)["cwd"]).ends_with("/projects/testing-git"));
    }
    assert_eq!(input_by_model(&sandbox), format!("gpt-4o {}", 9723 + 9948));
    assert_eq!(changed_files(&sandbox).len(), 2);
}
