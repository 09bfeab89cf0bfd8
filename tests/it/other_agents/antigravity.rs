use super::context;
use super::views::{changes, failures, handed_over};
use crate::support::*;

const ROOT: &str = ".gemini/antigravity-cli";
const ID: &str = "a9700000-0000-4000-8000-000000000001";
const SUBAGENT: &str = "a9700000-0000-4000-8000-000000000002";
const PROMPT: &str = "Water the ferns daily";

#[test]
fn a_conversation_has_all_that_its_transcript_tells() {
    let sandbox = Sandbox::with_agent_samples(&[ROOT]);
    write(
        &sandbox.home.join(".gemini/oauth_creds.json"),
        "made-up-login",
    );
    assert_eq!(sandbox.ids(&["list"]), [ID]);
    let session = sandbox.show(ID);
    assert_eq!(session["title"], "Daily Fern Watering");
    assert_eq!(session["cwd"], "/home/dev/ferns");
    assert_eq!(session["model"], "Gemini 3.1 Pro (Low)");
    assert_eq!(session["compactions"], 0);
    assert_eq!(sandbox.show(SUBAGENT)["parent"], session["id"]);
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPT]);
    has(&context(&sandbox), "USER_SETTINGS_CHANGE");
    has(
        &sandbox.texts(ID, "tool_call")[1],
        r#""CommandLine":"./water --check""#,
    );
    let failures = failures(&sandbox, ID);
    assert_eq!(failures.len(), 1);
    has(&failures[0], "no pump");
    assert_eq!(changes(&sandbox), ["/home/dev/ferns/schedule | modified"]);
    has_all(&handed_over(&sandbox, ID), &[PROMPT, "./water"]);
    sandbox.assert_archive_lacks("made-up-login");
    sandbox.assert_archive_lacks("an unrelated prompt");
    sandbox.assert_sound();
}

#[test]
fn the_full_transcript_completes_the_short_one_and_a_compaction_loses_nothing() {
    let sandbox = Sandbox::with_agent_samples(&[ROOT]);
    assert_eq!(sandbox.show(ID)["messages"], 9);
    let logs = sandbox
        .home
        .join(format!("{ROOT}/brain/{ID}/.system_generated/logs"));
    let step = |index: u32, source: &str, kind: &str, content: &str| {
        let time = format!("2026-09-14T09:00:0{index}Z");
        json!({
            "step_index": index, "source": source, "type": kind,
            "created_at": time, "content": content,
        })
    };
    let whole = step(7, "MODEL", "PLANNER_RESPONSE", "The ferns get water daily.");
    write(
        &logs.join("transcript_full.jsonl"),
        format!("\u{feff}{whole}\r\n"),
    );
    assert_eq!(sandbox.texts(ID, "reply"), ["The ferns get water daily."]);

    let summary = step(
        8,
        "SYSTEM",
        "CHECKPOINT",
        "# Resuming from a compaction\nFerns.",
    );
    std::fs::remove_file(logs.join("transcript_full.jsonl")).unwrap();
    write(&logs.join("transcript.jsonl"), format!("{summary}\n"));
    assert_eq!(sandbox.show(ID)["compactions"], 1);
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(sandbox.show(ID)["messages"], 10);
    assert_eq!(sandbox.texts(ID, "reply"), ["The ferns get water daily."]);
}

#[test]
#[ignore = "needs SESSIONS_SHARED"]
fn other_peoples_files_are_read() {
    let sandbox = Sandbox::with_public_sample("antigravity");
    let id = "7e1ff85c-2de4-47c2-a48f-2a029dcfeae4";
    let session = sandbox.show(id);
    assert_eq!(session["messages"], 6);
    assert_eq!(session["cwd"], Value::Null);
    assert_eq!(sandbox.texts(id, "reply"), ["done"]);
    has(&sandbox.texts(id, "tool_result")[0], "hello");
}

#[test]
fn a_subagent_that_is_only_named_is_not_counted() {
    let sandbox = Sandbox::with_agent_samples(&[".gemini"]);
    let subagent = ".gemini/antigravity-cli/brain/a9700000-0000-4000-8000-000000000002";
    std::fs::remove_dir_all(sandbox.home.join(subagent)).unwrap();
    has(&sandbox.run(&["import"]).err, "into 1 session.");
    has(
        &sandbox.run(&["import", "--reparse"]).err,
        "Read 1 session again",
    );
}
