//! Kimi Code.

use std::path::PathBuf;

use super::views::{changed_files, claimant, handed_over, tokens};
use crate::support::*;

const SESSION: &str = "session_eec52419-0671-4912-9c02-4163530577aa";
const FORK: &str = "session_a9869ec5-e4d0-4d96-b53d-dd1ab842da7f";
const PROMPTS: [&str; 2] = ["Fix the trait bounds", "Delegate the search"];

fn folder(sandbox: &Sandbox, session: &str) -> PathBuf {
    entries(&sandbox.home.join(".kimi-code/sessions"))[0].join(session)
}

fn log(sandbox: &Sandbox) -> PathBuf {
    folder(sandbox, SESSION).join("agents/main/wire.jsonl")
}

fn without_fork() -> Sandbox {
    let sandbox = Sandbox::with_agent_samples(&[".kimi-code"]);
    std::fs::remove_dir_all(folder(&sandbox, FORK)).unwrap();
    sandbox
}

/// Records without a time have that of the one before.
fn append(sandbox: &Sandbox, records: &[Value]) {
    let lines: Vec<_> = records.iter().map(Value::to_string).collect();
    let path = log(sandbox);
    write(&path, read(&path) + &lines.join("\n") + "\n");
}

fn said(origin: Value, words: &str) -> Value {
    let content = json!([{ "type": "text", "text": words }]);
    let message = json!({ "role": "user", "content": content, "origin": origin });
    json!({ "type": "context.append_message", "message": message })
}

fn prompt(words: &str) -> Value {
    said(json!({ "kind": "user" }), words)
}

fn event(event: Value) -> Value {
    json!({ "type": "context.append_loop_event", "event": event })
}

#[test]
fn a_session_is_read_with_its_sub_agent_and_its_fork() {
    let sandbox = Sandbox::with_agent_samples(&[".kimi-code"]);
    let config = sandbox.home.join(".kimi-code/config.toml");
    write(&config, "api_key = 'planted-key'");
    assert_eq!(changed_files(&sandbox), ["NOTES.md", "lib.rs"]);
    sandbox.assert_archive_lacks("planted-key");
    let sessions = sandbox.json(&["list", "--subagents"]);
    let find = |id: &str| sessions.iter().find(|one| one["native_id"] == id).unwrap();

    let session = find(SESSION);
    let id = text(&session["id"]);
    assert_eq!(session["cwd"], "/home/dev/shop");
    assert_eq!(session["model"], "qwen3-coder");
    assert_eq!(tokens(session), [8000, 640, 1600]);
    assert_eq!(sandbox.texts(id, "prompt"), PROMPTS);
    assert_eq!(sandbox.texts(id, "reply").len(), 2);
    has(&sandbox.ok(&["commands", "--failed"]), "ls missing.rs");

    let helper = find(&format!("{SESSION}.agent-0"));
    assert_eq!(helper["parent"], id);
    assert_eq!(helper["cwd"], "/home/dev/shop");
    assert_eq!(
        helper["title"],
        "List the TODO comments in this repository."
    );
    assert_eq!(find(FORK)["parent"], id);
    let inputs = sessions.iter().map(|one| tokens(one)[0]);
    assert_eq!(inputs.sum::<u64>(), 9000);

    for record in super::exported(&sandbox, "session") {
        assert_eq!(record["skipped"], json!({ "invalid": 0, "unknown": {} }));
    }
    has_all(&handed_over(&sandbox, id), &PROMPTS);
    assert_eq!(claimant(&log(&sandbox)), "kimi");
}

#[test]
fn a_log_that_is_cut_saved_anew_or_torn_loses_and_doubles_nothing() {
    let sandbox = without_fork();
    let before = sandbox.show("last");
    let whole = read(&log(&sandbox));
    let lines: Vec<_> = whole.lines().collect();
    let forms = [
        lines[..20].join("\n"),
        lines[20..].join("\n"),
        format!("\u{feff}{}\r\n{{\"type\":\"context.app", lines.join("\r\n")),
    ];
    for form in forms {
        write(&log(&sandbox), form);
        let after = sandbox.show("last");
        assert_eq!(after["messages"], before["messages"]);
        assert_eq!(tokens(&after), tokens(&before));
        assert_eq!(sandbox.texts("last", "prompt"), PROMPTS);
    }
}

#[test]
fn what_is_undone_or_compacted_stays_in_the_archive() {
    let sandbox = without_fork();
    sandbox.ok(&["import"]);
    let undo = json!({ "type": "context.undo", "count": 1 });
    append(&sandbox, &[undo, prompt("Try a closure")]);
    assert_eq!(
        sandbox.texts("last", "prompt"),
        [PROMPTS[0], "Try a closure"]
    );
    assert_eq!(sandbox.ids(&["search", "Delegate"]), [SESSION]);

    // The first turn is a prompt, two reminders, six steps and five results.
    let old = json!({ "type": "context.apply_compaction", "summary": "Old", "compactedCount": 14 });
    append(&sandbox, &[old]);
    let view = || field(&sandbox.json(&["load", "last"]), "text").join("|");
    assert_eq!(view(), "Old|Try a closure");
    let new = json!({
        "type": "context.apply_compaction", "summary": "New", "compactedCount": 1,
        "keptUserMessageCount": 1,
    });
    append(&sandbox, &[new, prompt("Go on")]);
    assert_eq!(view(), "New|Go on");
}

#[test]
fn skills_refusals_images_and_the_shell_are_told_apart() {
    let sandbox = without_fork();
    let skill = json!({
        "kind": "skill_activation", "trigger": "user-slash", "skillName": "review",
        "skillArgs": "lib.rs",
    });
    let shell = json!({ "kind": "shell_command", "phase": "input" });
    let refusal = "Tool \"Write\" was not run because the user rejected the approval request. \
        Reason: leave it";
    let mut picture = prompt("Like this");
    picture["message"]["content"] = json!([
        { "type": "image_url", "imageUrl": { "url": "data:image/png;base64,AAAA" } },
    ]);
    let records = [
        said(skill, "Long instructions"),
        event(json!({
            "type": "tool.call", "toolCallId": "Write_9", "name": "Write",
            "args": { "path": "refused.rs", "content": "" },
        })),
        event(json!({
            "type": "tool.result", "toolCallId": "Write_9",
            "result": { "output": refusal, "isError": true },
        })),
        said(shell, "<bash-input>\nmake &amp;&amp; ls\n</bash-input>"),
        picture,
        json!({ "type": "context.novelty" }),
    ];
    append(&sandbox, &records);
    assert_eq!(changed_files(&sandbox), ["NOTES.md", "lib.rs"]);
    assert_eq!(
        sandbox.texts("last", "prompt")[2..],
        ["/review lib.rs", "leave it"]
    );
    has(&super::context(&sandbox), "Long instructions\nmake && ls");
    let messages = super::exported(&sandbox, "message");
    assert!(field(&messages, "text").contains(&"image/png, 1 kB"));
    let sessions = json!(super::exported(&sandbox, "session")).to_string();
    has(&sessions, "\"context.novelty\":1");
}

#[test]
fn a_folder_that_the_variable_names_is_read_and_restored_as_it_was() {
    let mut sandbox = without_fork();
    let moved = sandbox.home.join("moved");
    std::fs::rename(sandbox.home.join(".kimi-code"), &moved).unwrap();
    sandbox.set("KIMI_CODE_HOME", &moved);
    let sessions = sandbox.json(&["list"]);
    sandbox.restore_into("copy", &sessions);
    assert!(contents(&sandbox.home.join("copy/.kimi-code")) == contents(&moved));
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn someone_elses_session_of_the_older_protocol_is_read() {
    let sandbox = Sandbox::with_public_sample("kimi");
    let session = sandbox.show("last");
    assert_eq!(session["cwd"], "/private/tmp/as-agent-lab/kimi/project");
    assert_eq!(session["model"], "kimi-k2.7-code");
    assert_eq!(session["compactions"], 1);
    assert_eq!(tokens(&session), [30174, 5515, 661_504]);
    assert_eq!(sandbox.texts("last", "prompt").len(), 8);
    assert_eq!(sandbox.texts("last", "tool_result").len(), 19);
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_client_resumes_a_session_that_it_had_lost() {
    let client = RealClient::new("kimi", r#"exec $BIN/kimi "$@" -p "$(cat)""#);
    let config = format!(
        "default_model = 'mock'
        providers.mock = {{ type = 'openai', base_url = '{}', api_key = 'dummy-key' }}
        models.mock = {{ provider = 'mock', model = 'qwen3-coder', max_context_size = 128000 }}",
        client.url
    );
    let configure = || write(&client.sandbox.home.join(".kimi-code/config.toml"), &config);
    configure();
    let id = client.start("first-apples");
    client.lose(".kimi-code");
    configure();
    let request = client.resume(&[&id], "second-bananas");
    in_order(&request, &["first-apples", "OK.", "second-bananas"], &[]);
    assert_eq!(
        client.sandbox.texts(&id, "prompt"),
        ["first-apples", "second-bananas"]
    );
}
