use super::exported;
use super::views::{changes, failures, handed_over};
use crate::support::*;

const ID: &str = "41200000-0000-4000-8000-000000000001";
const PROMPT: &str = "Raise the kiln limit to 1200";

#[test]
fn a_session_has_all_that_its_files_tell() {
    let mut sandbox = Sandbox::with_agent_samples(&[".kiro"]);
    let moved = sandbox.home.join("moved");
    std::fs::rename(sandbox.home.join(".kiro"), &moved).unwrap();
    sandbox.set("KIRO_HOME", &moved);
    write(
        &sandbox.home.join(".local/share/kiro-cli/data.sqlite3"),
        "made-up-login",
    );
    let session = sandbox.show(ID);
    assert_eq!(session["title"], "Kiln limit");
    assert_eq!(session["model"], "claude-sonnet-4.5");
    assert_eq!(session["tokens"]["input"], 70);
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT]);
    assert_eq!(
        failures(&sandbox, ID),
        ["Permission denied", "no rule for check"]
    );
    assert_eq!(changes(&sandbox), ["/home/dev/kiln/kiln.toml | modified"]);
    has_all(&handed_over(&sandbox, ID), &[PROMPT, "make check"]);
    sandbox.assert_archive_lacks("made-up-login");
}

#[test]
fn a_shortened_and_torn_file_loses_and_doubles_nothing() {
    let sandbox = Sandbox::with_agent_samples(&[".kiro"]);
    assert_eq!(sandbox.show(ID)["messages"], 8);
    let path = sandbox.home.join(format!(".kiro/sessions/cli/{ID}.jsonl"));
    let old = read(&path);
    let content = json!([{ "kind": "text", "data": "Thanks" }]);
    let data =
        json!({ "message_id": "m5", "content": content, "meta": { "timestamp": 1789376500 } });
    let prompt = json!({ "kind": "Prompt", "data": data });
    let last = old.lines().last().unwrap();
    write(
        &path,
        format!("\u{feff}{last}\r\n{{\"kind\":\"Novel\"}}\r\n{{\"ki\r\n{prompt}\r\n"),
    );
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT, "Thanks"]);
    assert_eq!(sandbox.show(ID)["messages"], 9);
    let sessions = json!(exported(&sandbox, "session")).to_string();
    has(&sessions, r#"{"invalid":1,"unknown":{"Novel":1}}"#);
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn other_peoples_files_are_read() {
    let sandbox = Sandbox::with_public_sample("kiro");
    let id = "e36d6e16-bf0a-4982-91e1-68e63be0fa60";
    assert_eq!(sandbox.show(id)["model"], "qwen3-coder-next");
    assert_eq!(sandbox.show(id)["messages"], 4);
    assert_eq!(sandbox.texts(id, "tool_result"), ["hello\n"]);
    assert!(failures(&sandbox, id).is_empty());
}
