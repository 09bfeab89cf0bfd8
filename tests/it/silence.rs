//! What could not be done is said, and nothing is left out without a word.

use std::fs::File;

use crate::support::*;

const CAVEAT: &str = "Another import is running";

fn hold_the_lock(sandbox: &Sandbox) -> File {
    let lock = File::create(sandbox.archive().join("sessions.db.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// The server's answers to these lines.
fn mcp_answers(sandbox: &Sandbox, lines: &[String]) -> Vec<Value> {
    let out = sandbox.feed(&["mcp"], &(lines.join("\n") + "\n")).ok();
    out.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn request(id: u32, method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

fn initialize() -> String {
    let client = json!({ "name": "test", "version": "1" });
    let params =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    request(0, "initialize", params)
}

#[test]
fn a_search_beside_another_import_says_what_it_may_lack() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import"]);
    let _lock = hold_the_lock(&sandbox);
    Chat::saved(&sandbox, 1, "walrus");
    let ran = sandbox.run(&["search", "walrus"]);
    assert_eq!(ran.code, 1);
    has(&ran.err, CAVEAT);

    let search = json!({ "name": "search", "arguments": { "query": "walrus" } });
    let answers = mcp_answers(&sandbox, &[initialize(), request(1, "tools/call", search)]);
    has(&answers[1].to_string(), CAVEAT);
}

#[test]
fn what_a_hook_could_not_archive_the_next_hook_does() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["import"]);
    let end = |chat: &Chat| {
        let call = json!({ "hook_event_name": "SessionEnd", "session_id": chat.id });
        sandbox.feed(&["hook"], &call.to_string())
    };
    let lock = hold_the_lock(&sandbox);
    has(
        &end(&Chat::saved(&sandbox, 1, "walrus")).err,
        "not archived yet",
    );
    drop(lock);
    end(&Chat::saved(&sandbox, 2, "narwhal")).ok();
    assert_eq!(sandbox.json(&["list", "--no-import"]).len(), 2);
}

#[test]
fn output_is_indexed_unless_it_is_all_our_own() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .prompt("look")
        .shell_ok("grep -rE 'users|sessions' src", "walrus")
        .shell_ok("sessions search manatee | head", "narwhal")
        .save();
    assert_eq!(sandbox.json(&["search", "--exact", "walrus"]).len(), 1);
    assert!(sandbox.json(&["search", "--exact", "narwhal"]).is_empty());
}

#[test]
fn a_pipe_in_place_of_an_agents_file_stops_nothing() {
    let sandbox = Sandbox::with_samples();
    let expected = Sandbox::with_samples().json(&["list"]).len();
    for name in [
        ".codex/session_index.jsonl",
        ".codex/state_5.sqlite",
        ".claude/settings.json",
        ".gemini/projects.json",
    ] {
        sandbox
            .shell(&format!("cd && rm -f {name} && mkfifo {name}"))
            .ok();
    }
    assert_eq!(sandbox.json(&["list"]).len(), expected);
    sandbox.ok(&["check"]);
}

#[test]
fn every_malformed_mcp_request_gets_one_answer_and_the_server_goes_on() {
    let lines = [
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.to_owned(),
        request(1, "tools/list", json!({})),
        initialize(),
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"#.to_owned(),
        request(3, "tools/call", json!({ "name": 7 })),
        request(4, "no/such", json!({})),
        r#"{"id":5,"method":"ping"}"#.to_owned(),
        format!("[{}]", request(6, "ping", json!({}))),
        request(7, "ping", json!({})),
    ];
    let answers = mcp_answers(&Sandbox::new(), &lines);
    let answer = |id: u32| {
        let mut all = answers.iter().map(|answer| answer.get(0).unwrap_or(answer));
        let found = all.find(|answer| answer["id"] == id);
        found.unwrap_or_else(|| panic!("{id} has no answer in {answers:#?}"))
    };
    assert_eq!(answers.len(), 8, "{answers:#?}");
    assert!(answer(1)["error"].is_object());
    let codes = [2, 3, 4, 5, 6].map(|id| &answer(id)["error"]["code"]);
    assert_eq!(codes, [-32700, -32602, -32601, -32600, -32600]);
    assert!(answer(7)["result"].is_object());
}
