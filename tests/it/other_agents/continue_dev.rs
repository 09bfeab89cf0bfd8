//! Continue.

use std::path::PathBuf;

use super::views::{changed_files, claimant, handed_over, tokens};
use crate::support::*;

const SESSION: &str = "86c39fe5-c129-4769-bffb-ed5014ed8030";
const PROMPTS: [&str; 2] = ["Fix the trait bounds", "What is left?"];

fn file(sandbox: &Sandbox) -> PathBuf {
    sandbox
        .home
        .join(format!(".continue/sessions/{SESSION}.json"))
}

fn item(role: &str, content: &str) -> Value {
    json!({ "message": { "role": role, "content": content }, "contextItems": [] })
}

/// Writes the session with another history, and imports it.
fn rewrite(sandbox: &Sandbox, history: &[Value]) {
    let mut session = read_json(&file(sandbox));
    session["history"] = json!(history);
    write(&file(sandbox), session.to_string());
    sandbox.ok(&["import"]);
}

#[test]
fn a_session_of_the_cli_is_read() {
    let sandbox = Sandbox::with_agent_samples(&[".continue"]);
    write(&sandbox.home.join(".continue/auth.json"), "\"planted-key\"");
    assert_eq!(changed_files(&sandbox), ["NOTES.md", "lib.rs"]);
    sandbox.assert_archive_lacks("planted-key");
    assert_eq!(sandbox.ids(&["list"]), [SESSION]);
    let session = sandbox.show("last");
    assert_eq!(session["cwd"], "/home/dev/shop");
    assert_eq!(session["title"], PROMPTS[0]);
    assert_eq!(session["model"], "qwen3-coder");
    assert_eq!(tokens(&session), [7000, 560, 1400]);
    assert_eq!(sandbox.texts("last", "prompt"), PROMPTS);
    let first = sandbox.first_json(&["load", "last"]);
    assert_eq!(first["time"], "2026-12-29T09:28:58.418Z");
    has(&sandbox.ok(&["commands", "--failed"]), "ls missing.rs");
    assert_eq!(claimant(&file(&sandbox)), "continue");

    let whole = read(&file(&sandbox));
    write(
        &file(&sandbox),
        format!("\u{feff}{}", whole.replace('\n', "\r\n")),
    );
    let again = sandbox.show("last");
    assert_eq!(again["messages"], session["messages"]);
    assert_eq!(again["last_active"], session["last_active"]);
    has_all(&handed_over(&sandbox, "last"), &PROMPTS);
}

#[test]
fn a_history_that_is_cut_changed_or_compacted_loses_and_doubles_nothing() {
    let sandbox = Sandbox::with_agent_samples(&[".continue"]);
    let mut history = items(&read_json(&file(&sandbox))["history"]).to_vec();
    assert_eq!(sandbox.show("last")["messages"], 14);
    history.truncate(7);
    rewrite(&sandbox, &history);
    assert_eq!(sandbox.texts("last", "prompt"), PROMPTS);

    history.extend([item("user", "Go on"), item("assistant", "OK.")]);
    rewrite(&sandbox, &history);
    assert_eq!(sandbox.texts("last", "prompt"), [PROMPTS[0], "Go on"]);

    let mut summary = item("assistant", "In short");
    summary["conversationSummary"] = json!("In short");
    let mut history = vec![summary, item("user", "Go on")];
    rewrite(&sandbox, &history);
    history.push(item("assistant", "OK."));
    rewrite(&sandbox, &history);
    for step in [&["import"][..], &["import", "--reparse"]] {
        sandbox.ok(step);
        let view = sandbox.json(&["load", "last"]);
        assert_eq!(field(&view, "text"), ["In short", "Go on", "OK."]);
        assert_eq!(
            sandbox.texts("last", "prompt"),
            [PROMPTS[0], "Go on", "Go on"]
        );
        let session = sandbox.show("last");
        assert_eq!(session["messages"], 19);
        assert_eq!(tokens(&session), [7000, 560, 1400]);
    }
    // The client gets back its short history, and not the fullest one.
    std::fs::remove_file(file(&sandbox)).unwrap();
    let command = sandbox.line(&["resume", "last", "--cwd", ".", "--print"]);
    has(&command, &format!("cn --fork {SESSION}"));
    assert_eq!(read_json(&file(&sandbox))["history"], json!(history));
}

#[test]
fn the_extensions_folders_and_repeated_results_are_understood() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CONTINUE_GLOBAL_DIR", sandbox.path("moved"));
    let function = json!({ "name": "create_new_file", "arguments": r#"{"filepath":"a.rs"}"# });
    let mut call = item("assistant", "");
    call["toolCallStates"] = json!([{
        "toolCall": { "id": "1", "function": function }, "status": "done",
        "output": [{ "content": "Made" }],
    }]);
    let mut result = item("tool", "Made");
    result["message"]["toolCallId"] = json!("1");
    let session = json!({
        "sessionId": "1", "title": "A file", "workspaceDirectory": "file:///srv/my%20app",
        "history": [item("user", "Make it"), call, result],
    });
    write(
        &sandbox.home.join("moved/sessions/1.json"),
        session.to_string(),
    );
    assert_eq!(changed_files(&sandbox), ["a.rs"]);
    assert_eq!(sandbox.show("last")["cwd"], "/srv/my app");
    assert_eq!(sandbox.show("last")["title"], "A file");
    assert_eq!(sandbox.texts("last", "tool_result"), ["Made"]);
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn someone_elses_session_has_only_totals_of_tokens() {
    let sandbox = Sandbox::with_public_sample("continue");
    assert_eq!(changed_files(&sandbox), ["index.ts"]);
    let session = sandbox.show("last");
    assert_eq!(session["messages"], 7);
    assert_eq!(tokens(&session), [1813, 305, 4366]);
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_client_goes_on_from_a_session_that_it_had_lost() {
    let line = r#"exec $BIN/cn --config "$HOME/config.yaml" --auto "$@" -p "$(cat)""#;
    let client = RealClient::new("cn", line);
    let model = json!({
        "name": "mock", "provider": "openai", "model": "qwen3-coder", "apiBase": client.url,
        "apiKey": "dummy-key", "capabilities": ["tool_use"],
    });
    let config = json!({ "name": "mock", "version": "1.0.0", "schema": "v1", "models": [model] });
    write(&client.sandbox.home.join("config.yaml"), config.to_string());
    let id = client.start("first-apples");
    client.lose(".continue");
    let request = client.resume(&[&id], "second-bananas");
    in_order(&request, &["first-apples", "OK.", "second-bananas"], &[]);
    assert_eq!(
        client.sandbox.texts("last", "prompt"),
        ["first-apples", "second-bananas"]
    );
    // The copy's first request counts once.
    let sessions = client.sandbox.json(&["list"]);
    assert_eq!(sessions.iter().map(|one| tokens(one)[0]).sum::<u64>(), 2000);
}
