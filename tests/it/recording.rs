//! Recording from the shell: messages, compaction, summarizers, events and snapshots.

use std::io::Write;
use std::net::TcpListener;

use crate::summarizer::read_request;
use crate::support::*;

/// Answers one request on loopback. Returns its URL, and then the request.
fn endpoint(status: u16, answer: Value) -> (String, std::thread::JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let request = read_request(&stream);
        let body = answer.to_string();
        let head = format!("HTTP/1.1 {status} X\r\nContent-Length: {}", body.len());
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        request
    });
    (url, server)
}

#[test]
fn a_session_is_started_filled_and_ended() {
    let sandbox = Sandbox::new();
    let id = sandbox.line(&["start", "chat"]);
    assert_eq!(sandbox.line(&["current"]), id);
    sandbox.ok(&["append", "chat", "--role", "user", "list the files"]);
    let call = json!({
        "id": "c1",
        "type": "function",
        "function": { "name": "ls", "arguments": "{\"path\":\".\"}" },
    });
    let openai = json!({ "role": "assistant", "content": null, "tool_calls": [call] });
    let anthropic = json!({
        "role": "user",
        "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": "a.rs" }],
    });
    sandbox
        .feed(
            &["append", "chat"],
            &format!("\u{feff}{openai}\r\n\r\n{anthropic}\r\n"),
        )
        .ok();
    sandbox
        .feed(&["append", "chat"], &format!("{openai}\n{{\"no\":1}}\n"))
        .fails("line 2");
    assert_eq!(
        field(&sandbox.json(&["load", "chat"]), "kind"),
        ["prompt", "tool_call", "tool_result"]
    );
    let messages = sandbox.first_json(&["load", "chat", "--format", "openai"]);
    assert_eq!(messages[1]["tool_calls"][0], call);
    assert_eq!(messages[2]["tool_call_id"], "c1");
    sandbox.ok(&["end"]);
    sandbox.run(&["current"]).fails("no session is going on");
    let chat = Chat::saved(&sandbox, 1, "hello");
    sandbox.ok(&["import"]);
    sandbox
        .run(&["append", &chat.id, "more"])
        .fails("continue it with `sessions resume`");
}

#[test]
fn compaction_waits_until_the_context_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.configure("max_context_tokens = 2000\ncompression_threshold = 1500");
    let messages: Vec<_> = (0..20).map(|seed| noise(seed, 40)).collect();
    let id = sandbox.record(
        "long",
        &messages.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    assert_eq!(sandbox.show(&id)["compactions"], 0);
    let context = sandbox.json(&["load", &id]);
    has(text(&context[0]["text"]), "Offline digest");
    assert_eq!(context.last().unwrap()["text"], messages[19]);
    assert_eq!(sandbox.json(&["load", &id]), context);
    assert_eq!(sandbox.show(&id)["compactions"], 1);
    for message in &messages {
        has(&sandbox.ok(&["export", &id]), message.trim());
    }
}

#[test]
fn an_endpoint_gets_its_key_and_no_secret() {
    let mut sandbox = Sandbox::new();
    sandbox.set("MODEL_KEY", "dummy");
    let id = sandbox.record(
        "chat",
        &[&format!("my key is {}", api_key()), "noted", "and?", "done"],
    );
    let asked = |command: &[&str], answer: &str| {
        let (url, request) = endpoint(
            200,
            json!({ "choices": [{ "message": { "content": answer } }] }),
        );
        sandbox.configure(&format!(
            "[summarizer]\nurl = '{url}'\nmodel = 'small'\napi_key_env = 'MODEL_KEY'"
        ));
        (sandbox.run(command), request.join().unwrap())
    };
    let (ran, request) = asked(
        &["compact", &id, "--keep", "2"],
        "<think>hm</think>A key was shared.",
    );
    has_all(
        &request,
        &[
            "POST /v1/chat/completions",
            "Bearer dummy",
            "\"small\"",
            "my key is",
        ],
    );
    lacks(&request, &api_key());
    has(&ran.err, "1 secret");
    assert_eq!(
        field(&sandbox.json(&["load", &id]), "text"),
        ["A key was shared.", "and?", "done"]
    );
    let (_, request) = asked(&["compact", &id, "--keep", "0"], "Later.");
    has(&request, "Earlier summary: A key was shared.");
    sandbox.ok(&["append", &id, "more"]);
    let (renamed, _) = asked(&["rename", &id], "\"Key Talk\"\n");
    assert_eq!(renamed.ok(), "Key Talk\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_summarizer_that_fails_changes_nothing_and_names_the_cause() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["a", "b", "c", "d"]);
    let command = |name, script| format!("command = [{:?}]", sandbox.install(name, script));
    let (url, _request) = endpoint(401, json!({ "error": { "message": "wrong key" } }));
    let failures = [
        (command("fails", "echo no model >&2; exit 7"), "no model"),
        (command("silent", "true"), "returned nothing"),
        (
            command("hangs", "exec sleep 600") + "\ntimeout = '200ms'",
            "timed out",
        ),
        ("command = ['absent']".into(), "cannot be started"),
        (format!("url = '{url}'"), "wrong key"),
    ];
    let state = sandbox.full_state();
    for (setting, cause) in failures {
        sandbox.configure(&format!("[summarizer]\n{setting}"));
        sandbox.run(&["compact", &id]).fails(cause);
        assert_eq!(sandbox.full_state(), state);
    }
}

#[test]
fn the_snapshot_follows_every_event() {
    let sandbox = Sandbox::new();
    let id = sandbox.record("chat", &["Move the shop to Postgres", "ok"]);
    let snapshot = || sandbox.first_json(&["snapshot"]);
    sandbox.ok(&[
        "event",
        "error_hit",
        "migration test fails with a lock timeout",
    ]);
    sandbox.ok(&["event", "decision_made", "use sqlx"]);
    assert_eq!(
        snapshot()["blockers"],
        json!(["migration test fails with a lock timeout"])
    );
    sandbox.ok(&["event", "task_completed", "Fixed the migration test"]);
    assert_eq!(snapshot()["goal"], "Move the shop to Postgres");
    assert_eq!(snapshot()["blockers"], json!([]));
    assert_eq!(
        snapshot()["completed"],
        json!(["Fixed the migration test", "Decided: use sqlx"])
    );
    let stored = || query::<u32>(&sandbox.database(), "SELECT snapshots FROM sessions");
    for count in 4..=20 {
        sandbox.ok(&["event", "file_edited", &format!("file{count}.rs")]);
        assert_eq!(stored(), count / 10);
    }
    sandbox.ok(&["compact", &id, "--keep", "0"]);
    assert_eq!(stored(), 3);
    let log = sandbox.ok(&["show", &id]);
    assert!(
        log.lines()
            .any(|line| line.contains("decision_made") && line.ends_with("use sqlx")),
        "{log}"
    );
    assert_eq!(sandbox.ids(&["search", "sqlx"]).len(), 1);
    sandbox.run(&["event", "party", "x"]).fails("decision_made");
}

#[test]
fn a_snapshot_is_derived_from_a_transcript_without_events() {
    let sandbox = Sandbox::new();
    let todos = json!({
        "todos": [
            { "content": "Add the pool", "status": "completed" },
            { "content": "Wire it in", "status": "in_progress" },
            { "content": "Write docs", "status": "pending" },
        ],
    });
    let chat = Chat::new(&sandbox, 1)
        .prompt("Build a pool")
        .tool("TodoWrite", todos, "ok");
    let chat = chat
        .create("pool.rs", "x")
        .shell_failing("cargo test", "error: pool leaks")
        .reply("Hm.")
        .save();
    let expected = "## Goal\nBuild a pool\n\n\
        ## Completed\n- Add the pool\n- Changed pool.rs\n\n\
        ## In progress\n- Wire it in\n\n\
        ## Blockers\n- `cargo test` failed: error: pool leaks\n\n\
        ## Next steps\n- Write docs\n";
    assert_eq!(sandbox.ok(&["snapshot"]), expected);
    chat.shell_ok("cargo test --all", "ok").save();
    has(&sandbox.ok(&["snapshot"]), "## Blockers\n(none)");
}
