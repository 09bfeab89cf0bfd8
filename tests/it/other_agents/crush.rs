//! Crush.

use std::path::PathBuf;

use super::views::{changed_files, claimant, handed_over};
use crate::support::*;

const SESSION: &str = "8fa1a75d-075b-43b1-a94c-b6942178e8b6";
const DELEGATING: &str = "00f1ad76-eec6-4b5e-9de2-3c399a22bebb";

/// With the sample's database in the current project.
fn in_project() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let sample = repository().join("tests/data/agents/crush-project");
    copy_tree(&sample, &sandbox.project);
    let database = sandbox.project.join(".crush/crush.db");
    (sandbox, database)
}

#[test]
fn the_sessions_of_a_project_are_read() {
    let (sandbox, database) = in_project();
    execute(
        &database,
        "CREATE TABLE logins AS SELECT 'planted-key' AS token",
    );
    assert_eq!(changed_files(&sandbox), ["NOTES.md", "lib.rs"]);
    sandbox.assert_archive_lacks("planted-key");
    let session = sandbox.show(SESSION);
    assert_eq!(session["cwd"], sandbox.path("shop"));
    assert_eq!(session["model"], "qwen3-coder");
    assert_eq!(session["started"], "2026-12-29T09:29:00.000Z");
    assert_eq!(session["messages"], 13);
    has(text(&session["title"]), "the requested fix");
    assert_eq!(sandbox.texts(SESSION, "prompt"), ["Fix the trait bounds"]);
    let run = sandbox.first_json(&["commands", "--failed"]);
    assert_eq!(run["command"], "ls missing.rs");
    assert_eq!(sandbox.ids(&["list"]).len(), 2);
    let all = sandbox.json(&["list", "--subagents"]);
    let helper = all.iter().find(|one| one["relation"] == "subagent");
    assert_eq!(helper.unwrap()["parent"], sandbox.show(DELEGATING)["id"]);
    has(
        &handed_over(&sandbox, SESSION),
        "I added the PartialOrd bound",
    );
    assert_eq!(claimant(&database), "crush");
    sandbox
        .run(&["restore", SESSION])
        .fails("cannot be put back");
}

#[test]
fn the_list_of_projects_leads_to_databases_on_any_system() {
    for (list, data) in [
        (".local/share/crush", "app/.crush"),
        ("AppData/Local/crush", "data"),
    ] {
        let (sandbox, _) = in_project();
        std::fs::create_dir(sandbox.home.join("app")).unwrap();
        std::fs::rename(sandbox.project.join(".crush"), sandbox.home.join(data)).unwrap();
        assert_eq!(sandbox.ids(&["list"]).len(), 0);
        let project = json!({ "path": sandbox.path("app"), "data_dir": sandbox.path(data) });
        let projects = json!({ "projects": [project] }).to_string();
        write(&sandbox.home.join(list).join("projects.json"), projects);
        assert_eq!(sandbox.show(SESSION)["cwd"], sandbox.path("app"));
    }
}

#[test]
fn rows_that_grow_or_go_lose_and_double_nothing() {
    let (sandbox, database) = in_project();
    let put = |id: &str, is_summary: bool, parts: Value| {
        let sql = format!(
            "REPLACE INTO messages (id, session_id, role, parts, created_at, updated_at, is_summary_message)
             VALUES ('{id}', '{SESSION}', 'assistant', '{parts}', 1798536541, 1798536541, {is_summary})"
        );
        execute(&database, &sql);
        sandbox.ok(&["import"]);
    };
    let words = |text: &str| json!({ "type": "text", "data": { "text": text } });
    let finish = json!({ "type": "finish", "data": { "reason": "end_turn" } });
    put("reply", false, json!([words("And")]));
    put("reply", false, json!([words("And more"), finish]));
    assert_eq!(sandbox.texts(SESSION, "reply")[1..], ["And more"]);
    put("summary", true, json!([words("In")]));
    assert_eq!(sandbox.show(SESSION)["compactions"], 0);
    put("summary", true, json!([words("In short"), finish]));
    execute(&database, "DELETE FROM messages WHERE rowid < 4");
    assert_eq!(
        field(&sandbox.json(&["load", SESSION]), "text"),
        ["In short"]
    );
    assert_eq!(sandbox.texts(SESSION, "prompt"), ["Fix the trait bounds"]);
    assert_eq!(sandbox.show(SESSION)["messages"], 15);
}
