use super::{context, exported, helpers, input_by_model};
use crate::support::*;

/// The id of a thread or a turn. A higher number is later.
fn id(number: u32) -> String {
    format!("01a09f00-{number:04}-7000-8000-000000000000")
}

fn line(kind: &str, payload: Value) -> Value {
    json!({ "timestamp": "2026-09-14T09:00:00Z", "type": kind, "payload": payload })
}

fn said(role: &str, texts: &[&str]) -> Value {
    let parts: Vec<_> = texts.iter().map(|text| json!({ "text": text })).collect();
    line(
        "response_item",
        json!({ "type": "message", "role": role, "content": parts }),
    )
}

fn turn(number: u32, model: &str) -> Value {
    line(
        "turn_context",
        json!({ "turn_id": id(number), "model": model }),
    )
}

fn running_total(total: u64, last: u64) -> Value {
    let info = json!({
        "total_token_usage": { "input_tokens": total },
        "last_token_usage": { "input_tokens": last },
    });
    line("event_msg", json!({ "type": "token_count", "info": info }))
}

fn save(sandbox: &Sandbox, number: u32, mut meta: Value, lines: &[Value]) {
    meta["id"] = json!(id(number));
    meta["cwd"] = json!(sandbox.project);
    let mut text = format!("{}\n", line("session_meta", meta));
    for line in lines {
        text += &format!("{line}\n");
    }
    let name = format!("rollout-2026-09-14T09-00-00-{}.jsonl", id(number));
    write(&sandbox.home.join(".codex/sessions").join(name), text);
}

fn spawned_by(parent: u32) -> Value {
    let spawn = json!({ "thread_spawn": { "parent_thread_id": id(parent) } });
    json!({ "source": { "subagent": spawn }, "forked_from_id": id(parent) })
}

const QUESTION: &str = "Why is <heartbeat>this</heartbeat> sent?\n## My request:\nand this";

pub fn save_wrapped_prompts(sandbox: &Sandbox) {
    let plugins = "<recommended_plugins>narwhal</recommended_plugins>";
    let prompts: [&[&str]; 9] = [
        &[plugins, "<environment_context>x</environment_context>"],
        &[
            "# Context from my IDE setup:\n\n## Open tabs: manatee.py\n\n## My request for Codex:\none\n",
        ],
        &["Warning: apply_patch was requested via exec_command."],
        &[
            plugins,
            "two",
            "<hook_prompt hook_run_id=\"1\">lint</hook_prompt>",
        ],
        &["<codex_internal_context source=\"goal\">go on</codex_internal_context>"],
        &[
            "Generate a file named AGENTS.md that serves as a contributor guide for this repository.",
        ],
        &[QUESTION],
        &["<realtime_delegation><input>three</input></realtime_delegation>"],
        &["# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nfour"],
    ];
    let lines = prompts.map(|parts| said("user", parts));
    save(sandbox, 1, json!({}), &lines);
}

#[test]
fn only_the_typed_words_are_a_prompt() {
    let sandbox = Sandbox::new();
    save_wrapped_prompts(&sandbox);
    assert_eq!(
        sandbox.texts("last", "prompt"),
        ["one", "two", QUESTION, "three", "four"]
    );
    let context = context(&sandbox);
    has_all(
        &context,
        &["narwhal", "manatee.py", "lint", "/init", "a.png"],
    );
}

pub fn save_encrypted_task(sandbox: &Sandbox) {
    let from_parent = |kind: &str, content: &str| {
        let envelope = format!("Message Type: {kind}\nTask name: /root/scan\nPayload:\n");
        let parts = json!([{ "text": envelope }, { "encrypted_content": content }]);
        line(
            "response_item",
            json!({ "type": "agent_message", "content": parts }),
        )
    };
    let ciphertext = format!("gAAAAA{}", "x_7-".repeat(30));
    let lines = [
        from_parent("NEW_TASK", &ciphertext),
        from_parent("MESSAGE", &ciphertext),
        from_parent("NEW_TASK", "Count the walruses"),
    ];
    save(sandbox, 2, json!({ "parent_thread_id": id(1) }), &lines);
}

#[test]
fn the_name_of_an_encrypted_task_stands_for_it() {
    let sandbox = Sandbox::new();
    save_encrypted_task(&sandbox);
    assert_eq!(
        sandbox.texts(&id(2), "prompt"),
        ["Task /root/scan (encrypted)", "Count the walruses"]
    );
    has(&context(&sandbox), "Payload:\n\n(encrypted)");
    lacks(&context(&sandbox), "gAAAAA");
}

pub fn save_replay(sandbox: &Sandbox) {
    let parents = [
        turn(2, "large"),
        said("user", &["Map the flow"]),
        said("assistant", &["Three steps."]),
        running_total(4000, 4000),
        running_total(4000, 4000),
    ];
    let own = [
        turn(4, "small"),
        said("user", &["Check the first"]),
        said("assistant", &["It is fine."]),
        running_total(4050, 50),
    ];
    save(sandbox, 1, json!({}), &parents);
    save(sandbox, 3, spawned_by(1), &[&parents[..], &own].concat());
}

#[test]
fn a_sub_agent_is_not_billed_for_its_copy_of_the_parents_turns() {
    let sandbox = Sandbox::new();
    save_replay(&sandbox);
    assert_eq!(input_by_model(&sandbox), "large 4000, small 50");
    assert_eq!(sandbox.show(&id(3))["tokens"]["input"], 50);
    let messages = exported(&sandbox, "message");
    let mut billed = messages
        .iter()
        .filter(|message| message["usage"].is_object());
    assert!(billed.all(|message| message["model"].is_string()));
}

pub fn save_remote_compaction(sandbox: &Sandbox) {
    let request = |id: &str, model: &str| {
        let usage = json!({
            "input_tokens": 100, "cached_input_tokens": 40, "cache_write_input_tokens": 30,
        });
        line(
            "token_usage_record",
            json!({ "response_id": id, "model": model, "usage": usage }),
        )
    };
    let lines = [
        turn(2, "large"),
        said("user", &["Migrate to the walrus ledger"]),
        said("assistant", &["In two phases."]),
        request("resp_1", "large"),
        running_total(100, 100),
        request("resp_2", "compactor"),
        line("compacted", json!({ "message": "" })),
        running_total(100, 0),
        said("user", &["Carry on"]),
    ];
    save(sandbox, 1, json!({}), &lines);
}

#[test]
fn each_request_counts_once_with_its_cache_writes() {
    let sandbox = Sandbox::new();
    save_remote_compaction(&sandbox);
    assert_eq!(input_by_model(&sandbox), "compactor 30, large 30");
    assert_eq!(
        sandbox.show("last")["tokens"],
        json!({ "input": 60, "output": 0, "cache_read": 80, "cache_write": 60 })
    );
}

#[test]
fn load_fork_and_hand_off_keep_what_an_encrypted_summary_covers() {
    let sandbox = Sandbox::new();
    save_remote_compaction(&sandbox);
    let dialogue = ["Migrate to the walrus ledger", "In two phases.", "Carry on"];
    assert_eq!(field(&sandbox.json(&["load", &id(1)]), "text"), dialogue);

    let fork = sandbox.line(&["fork", &id(1)]);
    assert_eq!(
        field(&sandbox.json(&["load", "--full", &fork]), "text"),
        dialogue
    );

    sandbox.ok(&["resume", &id(1), "--to", "claude", "--print"]);
    has_all(
        &read(&files_under(&sandbox.home.join(".claude"))[0]),
        &dialogue,
    );
}

pub fn save_helpers(sandbox: &Sandbox) {
    let sources = [
        json!("cli"),
        spawned_by(1)["source"].clone(),
        json!({ "subagent": { "other": "guardian" } }),
        json!({ "subagent": "review" }),
        json!({ "internal": "memory_consolidation" }),
    ];
    for (number, source) in (1..).zip(sources) {
        let lines = [said("user", &["Judge it"])];
        save(sandbox, number, json!({ "source": source }), &lines);
    }
}

#[test]
fn threads_that_the_client_began_are_helpers() {
    let sandbox = Sandbox::new();
    save_helpers(&sandbox);
    assert_eq!(helpers(&sandbox), [id(3), id(4), id(5)].join(" "));
}
