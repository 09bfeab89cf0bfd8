use super::views::*;
use crate::support::*;

const EXTENSION: &str = ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline";
const PROMPTS: [&str; 4] = [
    "Widen the cloth.",
    "> How wide?\n\nNinety threads.",
    "No dye yet.",
    "Add a fringe.",
];
const USAGE: &str = "5 | 500 | 100 | 1000 | 0";

fn sample() -> Sandbox {
    Sandbox::with_agent_samples(&[EXTENSION])
}

fn file(name: &str) -> String {
    format!("{EXTENSION}/tasks/5b0e7c1a-3d52-4f6b-9a41-7c2d8e90f1a3/{name}.json")
}

/// As releases did that deleted all but the first record and the last few.
fn condense(sandbox: &Sandbox) {
    rewrite(sandbox, &file("api_conversation_history"), |records| {
        let time = records[6]["ts"].clone();
        let summary =
            json!({ "role": "assistant", "content": "Wider.", "isSummary": true, "ts": time });
        records.as_array_mut().unwrap().splice(1..6, [summary]);
    });
}

#[test]
fn a_task_is_read_without_the_login_beside_it() {
    let sandbox = sample();
    let settings = format!("{EXTENSION}/settings/mcp_settings.json");
    write(&sandbox.home.join(settings), "planted-login");
    assert_eq!(
        rows(&sandbox, "SELECT agent, cwd, model FROM sessions"),
        ["roo | /home/dev/loom | claude-sonnet-4-5"]
    );
    assert_eq!(said(&sandbox, "prompt"), PROMPTS);
    assert_eq!(commands(&sandbox), ["python weave.py | 1"]);
    assert_eq!(changes(&sandbox), ["/home/dev/loom/weave.py | modified"]);
    assert_eq!(usage(&sandbox), USAGE);
    sandbox.assert_archive_lacks("planted-login");
    has_all(
        &handed_over(&sandbox, "last"),
        &[r"diff\n-WIDTH = 60\n+WIDTH = 90", "Add a fringe."],
    );
}

#[test]
fn condensing_or_emptying_a_history_loses_and_doubles_nothing() {
    let sandbox = sample();
    let before = message_count(&sandbox);
    condense(&sandbox);
    assert_eq!(message_count(&sandbox), before + 1);
    assert_eq!(sandbox.texts("last", "prompt"), PROMPTS);
    assert_eq!(sandbox.texts("last", "summary"), ["Wider."]);
    assert_eq!(usage(&sandbox), USAGE);

    write(&sandbox.home.join(file("api_conversation_history")), "[]");
    assert_eq!(message_count(&sandbox), before + 1);
    sandbox.ok(&["import", "--reparse"]);
    assert_eq!(message_count(&sandbox), before + 1);
    assert_eq!(said(&sandbox, "tool_result").len(), 4);
    assert_eq!(usage(&sandbox), USAGE);
    sandbox.assert_sound();
}

#[test]
fn dialogue_that_was_deleted_before_the_first_import_comes_from_the_screen_log() {
    let sandbox = sample();
    condense(&sandbox);
    let prompts = ["Widen the cloth.", "Ninety threads.", "Add a fringe."];
    assert_eq!(sandbox.texts("last", "prompt"), prompts);
    assert_eq!(said(&sandbox, "reply").len(), 5);
    let before = message_count(&sandbox);
    rewrite(&sandbox, &file("ui_messages"), |_| {});
    assert_eq!(message_count(&sandbox), before);
    assert_eq!(usage(&sandbox), USAGE);
}

#[test]
fn a_task_that_is_first_seen_without_its_history_has_its_prompt_once() {
    let sandbox = sample();
    let history = sandbox.home.join(file("api_conversation_history"));
    let whole = read(&history);
    std::fs::remove_file(&history).unwrap();
    rewrite(&sandbox, &file("ui_messages"), |entries| {
        entries.as_array_mut().unwrap().truncate(1);
    });
    assert_eq!(said(&sandbox, "prompt"), PROMPTS[..1]);
    write(&history, whole);
    assert_eq!(said(&sandbox, "prompt"), PROMPTS);
}

#[test]
fn a_subtask_belongs_to_its_parent() {
    let sandbox = sample();
    let task = sandbox.home.join(EXTENSION).join("tasks/child");
    let history = json!([{ "role": "user", "content": "<task>Spin yarn.</task>" }]);
    write(
        &task.join("api_conversation_history.json"),
        history.to_string(),
    );
    let item = json!({ "parentTaskId": "5b0e7c1a-3d52-4f6b-9a41-7c2d8e90f1a3" });
    write(&task.join("history_item.json"), item.to_string());
    let sql = "SELECT child.relation, parent.cwd
        FROM sessions child JOIN sessions parent ON parent.id = child.parent";
    assert_eq!(rows(&sandbox, sql), ["subagent | /home/dev/loom"]);
}

#[test]
#[ignore = "needs other people's files"]
fn a_public_task_is_read() {
    let sandbox = Sandbox::with_public_sample("roo");
    assert_eq!(
        rows(&sandbox, "SELECT cwd FROM sessions"),
        ["c:/dev/roo-code"]
    );
    assert_eq!(said(&sandbox, "prompt").len(), 9);
    assert_eq!(said(&sandbox, "summary").len(), 1);
    assert_eq!(changes(&sandbox).len(), 1);
    assert_eq!(usage(&sandbox), "31 | 638822 | 32273 | 1654231 | 0");
}
