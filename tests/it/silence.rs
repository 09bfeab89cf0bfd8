//! Nothing is left out, left unanswered or waited for without a word.

use std::fs::File;

use crate::support::*;

const BUSY: &str = "nother import is running";

fn hold_lock(sandbox: &Sandbox) -> File {
    sandbox.ok(&["import"]);
    let lock = File::open(sandbox.archive().join("sessions.db.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

fn fire(sandbox: &Sandbox, chat: &Chat, event: &str) -> Ran {
    let call =
        json!({ "hook_event_name": event, "session_id": chat.id, "transcript_path": chat.path });
    sandbox.feed(&["hook"], &call.to_string())
}

fn request(id: &str, method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

fn handshake() -> String {
    let info = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info });
    let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    format!("{}\n{initialized}", request("hello", "initialize", params))
}

/// All that the MCP server says to these lines, but for its answer to the handshake.
fn answers(sandbox: &Sandbox, lines: &[&str]) -> Vec<Value> {
    let out = sandbox.feed(&["mcp"], &lines.join("\n")).ok();
    let all = out.lines().map(|line| line.parse::<Value>().unwrap());
    all.filter(|answer| answer["id"] != "hello").collect()
}

#[test]
fn a_session_that_a_hook_had_to_leave_is_archived_by_the_next_hook_of_any() {
    let sandbox = Sandbox::new();
    let lock = hold_lock(&sandbox);
    let ended = Chat::saved(&sandbox, 1, "ended");
    let ran = fire(&sandbox, &ended, "SessionEnd");
    has(&ran.err, BUSY);
    assert_eq!(ran.ok(), "");
    lock.unlock().unwrap();

    let other = Chat::saved(&sandbox, 2, "other");
    Chat::saved(&sandbox, 3, "called no hook");
    fire(&sandbox, &other, "Stop").assert_silent();
    assert_eq!(sandbox.ids(&["list", "--no-import"]), [other.id, ended.id]);
    assert!(entries(&sandbox.archive().join("sessions.db.missed")).is_empty());
}

#[test]
fn commands_in_a_pipe_and_mcp_say_that_they_could_not_catch_up() {
    let sandbox = Sandbox::new();
    let _lock = hold_lock(&sandbox);
    let chat = Chat::saved(&sandbox, 1, "quokka");
    for command in [&["search", "quokka"][..], &["list"], &["show", &chat.id]] {
        has(&sandbox.run(command).err, BUSY);
    }
    for tool in ["search", "read"] {
        let arguments = json!({ "query": "quokka", "session": (tool == "read").then_some("x") });
        let params = json!({ "name": tool, "arguments": arguments });
        let call = request("a", "tools/call", params);
        let answer = &answers(&sandbox, &[&handshake(), &call])[0]["result"];
        assert_eq!(answer["isError"], tool == "read");
        has(text(&answer["content"][0]["text"]), BUSY);
    }
}

#[test]
fn mcp_answers_each_malformed_request_and_goes_on() {
    let sandbox = Sandbox::new();
    let deep = "[".repeat(500) + &"]".repeat(500);
    let cases = [
        (r#"{"jsonrpc":"2.0","id":"a","method":"#.into(), -32700),
        (r#"{"params":{"q":"\ud83d"},"id":"a"}"#.into(), -32700),
        (format!(r#"{{"params":{deep},"id":"a"}}"#), -32700),
        (r#"{"id":"a","method":"ping"}"#.into(), -32600),
        (r#"{"jsonrpc":"2.0","id":"a"}"#.into(), -32600),
        (r#"{"jsonrpc":"2.0","id":"a","method":7}"#.into(), -32600),
        (request("a", "ping", json!("x".repeat(17 << 20))), -32600),
        (request("a", "no/such", json!({})), -32601),
        (request("a", "notifications/initialized", json!({})), -32601),
        (request("a", "tools/call", json!({})), -32602),
        (request("a", "tools/call", json!([1])), -32602),
        (request("a", "tools/call", json!({ "name": 7 })), -32602),
        (request("a", "tools/list", json!("all")), -32602),
        (request("a", "initialize", json!({})), -32602),
    ];
    let handshake = handshake();
    let ping = request("ping", "ping", json!({}));
    for (line, code) in &cases {
        for lines in [[line, &handshake, &ping], [&handshake, line, &ping]] {
            let answers = answers(&sandbox, &lines.map(String::as_str));
            assert_eq!(field(&answers, "id"), ["a", "ping"], "{line:.80}");
            assert_eq!(answers[0]["error"]["code"], *code, "{line:.80}");
            assert_eq!(answers[1]["result"], json!({}));
        }
    }
}

#[test]
fn mcp_answers_batches_early_requests_and_lines_without_an_id() {
    let sandbox = Sandbox::new();
    let list = |id| request(id, "tools/list", json!({}));
    let lines = [
        r#"{"jsonrpc":"2.0","id":1,"result":{}}"#,
        r#"{"jsonrpc":"2.0","method":"no/such","params":7}"#,
        "not json",
        "[]",
        r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#,
        &format!("[{},{}]", list("a"), list("b")),
        &list("early"),
        &handshake(),
        &list("late"),
    ];
    let answers = answers(&sandbox, &lines);
    let id_and_code = |answer: &Value| json!([answer["id"], answer["error"]["code"]]);
    assert_eq!(answers.len(), 6);
    assert_eq!(id_and_code(&answers[0]), json!([null, -32700]));
    assert_eq!(id_and_code(&answers[1]), json!([null, -32600]));
    assert_eq!(id_and_code(&answers[2]), json!([1.5, -32600]));
    assert_eq!(id_and_code(&answers[3][0]), json!(["a", -32600]));
    assert_eq!(id_and_code(&answers[3][1]), json!(["b", -32600]));
    assert_eq!(id_and_code(&answers[4]), json!(["early", -32602]));
    assert!(answers[5]["result"]["tools"].is_array());
}

#[test]
fn only_output_that_is_all_ours_is_left_out_of_the_index() {
    let sandbox = Sandbox::new();
    let list = request("a", "tools/list", json!({}));
    let listed = answers(&sandbox, &[&handshake(), &list]);
    let mut chat = Chat::new(&sandbox, 1).prompt("Look.");
    for tool in field(items(&listed[0]["result"]["tools"]), "name") {
        chat = chat.tool(&format!("mcp__sessions__{tool}"), json!({}), "gannet");
    }
    chat.shell_ok("cd /p && sessions list | head", "gannet")
        .shell_ok("grep -E 'users|sessions|x' src", "wombat")
        .shell_ok("make; sessions list", "numbat")
        .tool("sessions_spawn", json!({}), "quoll")
        .save();
    assert_eq!(sandbox.run(&["search", "gannet"]).code, 1);
    for word in ["wombat", "numbat", "quoll"] {
        sandbox.ok(&["search", "--exact", word]);
    }
}

#[test]
fn output_that_an_older_reader_took_for_ours_is_indexed_from_the_original() {
    let old = Sandbox::new();
    let chat = Chat::new(&old, 1).prompt("Look.");
    chat.shell_ok("grep 'a|sessions|b' src", "wombat").save();
    let mut export = String::new();
    for line in old.ok(&["export", "--all", "--format", "jsonl"]).lines() {
        let mut record: Value = line.parse().unwrap();
        if record.get("reader").is_some() {
            record["reader"] = json!(1);
        }
        if record["kind"] == "tool_result" {
            record["echo"] = json!(true);
        }
        export += &format!("{record}\n");
    }
    has(&export, "\"echo\":true");
    let sandbox = Sandbox::new();
    write(&sandbox.home.join("old.jsonl"), export);
    sandbox.ok(&["import", "--mine", "~/old.jsonl"]);
    sandbox.ok(&["search", "--exact", "wombat"]);
    sandbox.assert_sound();
}
