//! Who said what in each agent other than Claude Code, and what it cost.

mod aider;
mod amp;
mod antigravity;
mod chat_exports;
mod cline;
mod codex;
mod continue_dev;
mod copilot;
mod crush;
mod cursor;
mod droid;
mod gemini;
mod hermes;
mod kimi;
mod kiro;
mod pi;
mod qwen;
mod redacting;
mod roo;
mod views;
mod vscode;

use std::collections::BTreeMap;

use crate::support::*;

/// The records of one type in an export of the whole archive.
fn exported(sandbox: &Sandbox, kind: &str) -> Vec<Value> {
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
    let records = export
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["type"] == kind).collect()
}

/// The texts of all that the agents injected.
fn context(sandbox: &Sandbox) -> String {
    let mut messages = exported(sandbox, "message");
    messages.retain(|message| message["kind"] == "context");
    field(&messages, "text").join("\n")
}

/// The input that is billed to each model, without copies.
fn input_by_model(sandbox: &Sandbox) -> String {
    sandbox.ok(&["import"]);
    let sql = "SELECT group_concat(model || ' ' || input, ', ' ORDER BY model) FROM (
        SELECT coalesce(r.model, 'none') AS model, sum(r.input) AS input FROM requests r
        JOIN messages m ON m.session = r.session AND m.key = r.message
        WHERE NOT m.inherited GROUP BY 1)";
    query(&sandbox.database(), sql)
}

fn helpers(sandbox: &Sandbox) -> String {
    sandbox.ok(&["import"]);
    let sql = "SELECT group_concat(native_id, ' ' ORDER BY native_id) FROM sessions WHERE helper";
    query(&sandbox.database(), sql)
}

#[test]
fn a_blank_summary_of_any_agent_hides_nothing() {
    let sandbox = Sandbox::new();
    Chat::new(&sandbox, 1)
        .turn("first-apples", "OK.")
        .compact("readable-summary")
        .turn("second-bananas", "OK.")
        .compact(" ")
        .prompt("third-cherries")
        .save();
    assert_eq!(
        field(&sandbox.json(&["load", "last"]), "text"),
        [
            "readable-summary",
            "second-bananas",
            "OK.",
            "third-cherries"
        ]
    );
}

#[test]
fn a_list_of_messages_counts_cached_tokens_once_in_every_form() {
    let anthropic = json!({
        "input_tokens": 30, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 30,
        "output_tokens": 10,
    });
    let details = json!({ "cached_tokens": 40, "cache_write_tokens": 30 });
    let responses =
        json!({ "input_tokens": 100, "input_tokens_details": details, "output_tokens": 10 });
    let gateway = json!({
        "prompt_tokens": 100, "prompt_tokens_details": { "cached_tokens": 40 },
        "cache_read_input_tokens": 40, "cache_creation_input_tokens": 30, "completion_tokens": 10,
    });
    for usage in [anthropic, responses, gateway] {
        let sandbox = Sandbox::new();
        let list = json!([{ "role": "assistant", "content": "OK.", "usage": usage }]);
        write(&sandbox.project.join("chat.json"), list.to_string());
        sandbox.ok(&["import", "chat.json"]);
        assert_eq!(
            sandbox.first_json(&["list"])["tokens"],
            json!({ "input": 30, "output": 10, "cache_read": 40, "cache_write": 30 })
        );
    }
}

#[test]
fn a_copied_folder_gives_every_agent_that_keeps_history_in_it() {
    let agents_in = |folder: &std::path::Path| {
        let sandbox = Sandbox::new();
        sandbox.ok(&["import", folder.to_str().unwrap()]);
        views::rows(&sandbox, "SELECT DISTINCT agent FROM sessions ORDER BY 1")
    };
    let old = Sandbox::with_agent_samples(&[".config", ".gemini"]);
    let gemini = repository().join("samples/home/.gemini");
    copy_tree(&gemini, &old.home.join(".gemini"));
    for (folder, agents) in [
        (".config/Code/User", &["cline", "roo", "vscode"][..]),
        (".config/Cursor/User/globalStorage", &["cursor"]),
        (".gemini", &["antigravity", "gemini"]),
    ] {
        assert_eq!(agents_in(&old.home.join(folder)), agents);
    }
}

/// All that a reader decides about the sessions and their messages, by id and key.
fn reading(sandbox: &Sandbox) -> BTreeMap<String, Vec<Value>> {
    sandbox.ok(&["import"]);
    let export = sandbox.ok(&["export", "--all", "--format", "jsonl"]);
    let fields = [
        "kind",
        "text",
        "tool",
        "parent",
        "usage",
        "requests",
        "model",
        "inherited",
        "is_helper",
    ];
    let mut reading = BTreeMap::new();
    let mut session = Value::Null;
    for line in export.lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        if record["type"] == "session" {
            session = record["id"].clone();
        } else if record["type"] != "message" {
            continue;
        }
        let mut facts = fields.map(|field| record[field].clone()).to_vec();
        facts.push(record["head"]["value"].clone());
        reading.insert(format!("{session} {}", record["key"]), facts);
    }
    reading
}

#[test]
#[ignore = "needs the binary of release 1"]
fn what_release_1_misread_comes_right_without_the_agents_files() {
    let binary = provided("SESSIONS_TOOLS").join("release-1/bin/sessions");
    let inputs = [
        codex::save_wrapped_prompts,
        codex::save_encrypted_task,
        codex::save_replay,
        codex::save_remote_compaction,
        codex::save_helpers,
        gemini::save_wrapped_prompts,
        hermes::save_wrapped_prompts,
    ];
    for save in inputs {
        let fresh = Sandbox::new();
        save(&fresh);
        let expected = reading(&fresh);

        let upgraded = Sandbox::new();
        save(&upgraded);
        Ran::of(upgraded.program(&binary).arg("import"), b"").ok();
        upgraded.shell("cd && rm -rf .codex .gemini .hermes").ok();
        assert_eq!(reading(&upgraded), expected);
        save(&upgraded);
        assert_eq!(reading(&upgraded), expected);
        upgraded.assert_sound();
    }
}
