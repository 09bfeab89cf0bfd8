//! GitHub Copilot CLI.

use std::path::PathBuf;

use super::{context, exported, input_by_model};
use crate::support::*;

const ID: &str = "5f1c7a52-3b0e-4d6a-9c41-7e2d8b90a613";
const PROMPTS: [&str; 2] = [
    "The kiln overheats, lower its limit",
    "Hand off the sensor count",
];

fn sample() -> Sandbox {
    Sandbox::with_agent_samples(&[".copilot"])
}

fn file(sandbox: &Sandbox, name: &str) -> PathBuf {
    let sessions = sandbox.home.join(".copilot/session-state");
    sessions.join(ID).join(name)
}

/// Events with ids of their own, one second apart.
fn events(series: &str, events: &[(&str, Value)]) -> String {
    let line = |(index, (kind, data)): (usize, &(&str, Value))| {
        let id = format!("{series}-{index}");
        let time = format!("2026-12-29T09:31:{index:02}Z");
        json!({ "type": kind, "data": data, "id": id, "timestamp": time }).to_string() + "\n"
    };
    events.iter().enumerate().map(line).collect()
}

fn with_events(list: &[(&str, Value)]) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&file(&sandbox, "events.jsonl"), events("made", list));
    sandbox
}

fn says(text: &str) -> Value {
    json!({ "content": text })
}

#[test]
fn a_session_is_read_with_its_tools_compaction_and_subagent() {
    let sandbox = sample();
    let secret = api_key();
    for name in ["config.json", "mcp-secrets/token.json"] {
        write(&sandbox.home.join(".copilot").join(name), &secret);
    }
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["unknown"], json!({}));
    sandbox.assert_archive_lacks(&secret);

    let session = sandbox.show(&ID[..8]);
    assert_eq!(session["cwd"], "/home/dev/kiln");
    assert_eq!(session["branch"], "fix/limit");
    assert_eq!(sandbox.texts(ID, "prompt"), PROMPTS);
    assert_eq!(sandbox.texts(ID, "attachment"), ["image/png, 1 kB"]);
    assert_eq!(
        context(&sandbox)
            .matches("(the agent's instructions)")
            .count(),
        1
    );
    assert_eq!(sandbox.first_json(&["load", ID])["kind"], "summary");

    // Eight requests of its own, one for the summary, and two of the sub-agent's.
    assert_eq!(
        session["tokens"],
        json!({ "input": 9000, "output": 720, "cache_read": 1800, "cache_write": 0 })
    );
    assert_eq!(input_by_model(&sandbox), "qwen3-coder 11000");
    let mut subagents = sandbox.ids(&["list", "--subagents"]);
    subagents.retain(|id| id != ID);
    assert_eq!(subagents.len(), 1);
    assert_eq!(sandbox.texts(&subagents[0], "reply"), ["There are three."]);

    let messages = exported(&sandbox, "message");
    let changes = messages.iter().filter_map(|one| one["changes"].as_array());
    assert_eq!(
        json!(Vec::from_iter(changes.flatten())),
        json!([
            { "path": "/home/dev/kiln/kiln.py", "change": "modified" },
            { "path": "/home/dev/kiln/NOTES.md", "change": "created" },
        ])
    );
    let failed = sandbox.json(&["commands", "--failed"]);
    assert_eq!(field(&failed, "command"), ["grep -n LIMIT missing.py"]);
    sandbox.ok(&["resume", ID, "--to", "claude", "--cwd", ".", "--print"]);
    let continued = sandbox.ids(&["list", "--agent", "claude"]);
    has(&sandbox.ok(&["export", &continued[0]]), PROMPTS[1]);
}

#[test]
fn a_rewind_leaves_a_branch_and_a_damaged_line_costs_only_itself() {
    let sandbox = sample();
    sandbox.ok(&["import"]);
    let path = file(&sandbox, "events.jsonl");
    let whole = read(&path);
    let kept = Vec::from_iter(whole.lines().take_while(|line| !line.contains(PROMPTS[1])));
    let added = [
        ("user.message", says("Try the damper")),
        ("session.novelty", json!({})),
        ("assistant.message", says("It is open.")),
    ];
    let (kept, added) = (kept.join("\r\n"), events("later", &added));
    write(
        &path,
        format!("\u{feff}{kept}\r\n{{\"type\":\"user.me\n{added}"),
    );
    let report = sandbox.first_json(&["import"]);
    assert_eq!(report["unknown"], json!({ "session.novelty": 1 }));
    assert_eq!(sandbox.texts(ID, "prompt"), [PROMPTS[0], "Try the damper"]);
    assert_eq!(sandbox.ids(&["search", "sensor count"]).len(), 1);
    assert_eq!(input_by_model(&sandbox), "qwen3-coder 11000");
    sandbox.assert_sound();
}

#[test]
fn a_session_that_is_read_as_it_grows_comes_out_the_same() {
    let (whole, growing) = (sample(), sample());
    let path = file(&growing, "events.jsonl");
    let text = read(&path);
    for (end, _) in text.match_indices("\n{\"type\":\"assistant.message\"") {
        write(&path, &text[..=end]);
        growing.ok(&["import"]);
    }
    write(&path, &text);
    assert_eq!(super::reading(&growing), super::reading(&whole));
}

#[test]
fn the_clients_own_fork_names_its_parent_and_is_billed_only_for_what_it_adds() {
    let sandbox = sample();
    let fork = "00000000-0000-4000-8000-00000000f02c";
    let notice = format!("Forked from \"Kiln (old)\" ({ID}) as \"Kiln (fork)\" ({fork}).");
    let added = [
        (
            "session.info",
            json!({ "infoType": "fork", "message": notice }),
        ),
        ("user.message", says("Try the damper")),
    ];
    let path = file(&sandbox, "events.jsonl");
    let shared = read(&path);
    let sessions = sandbox.home.join(".copilot/session-state");
    write(
        &sessions.join(fork).join("events.jsonl"),
        shared.clone() + &events("fork", &added),
    );
    // The parent goes on after the fork did, so their times do not tell which is which.
    let later = events("later", &[("user.message", says("Go on"))]).replace("09:31", "09:32");
    write(&path, shared + &later);

    assert_eq!(sandbox.show(fork)["parent"], sandbox.show(ID)["id"]);
    assert_eq!(sandbox.show(fork)["tokens"]["input"], 0);
    assert_eq!(sandbox.first_json(&["stats"])["tokens"]["input"], 11000);
}

#[test]
fn only_a_name_that_is_no_prompt_is_a_title() {
    let sandbox = sample();
    let path = file(&sandbox, "workspace.yaml");
    write(&path, "name: Hand off the sensor...\nuser_named: false\n");
    assert_eq!(sandbox.show(ID)["title"], PROMPTS[0]);
    write(&path, "name: 'Kiln: the limit'\nuser_named: true\n");
    assert_eq!(sandbox.show(ID)["title"], "Kiln: the limit");
}

#[test]
fn what_the_person_said_is_told_from_what_was_injected() {
    let call = |id, name, arguments| {
        let request = json!({ "toolCallId": id, "name": name, "arguments": arguments });
        ("assistant.message", json!({ "toolRequests": [request] }))
    };
    let sent = "<current_datetime>now</current_datetime>\n\nFire it\n\nA reminder";
    let refusal = json!({ "message": "The user rejected this tool call. User feedback: Not yet" });
    let done = "tool.execution_complete";
    let sandbox = with_events(&[
        (
            "user.message",
            json!({ "content": "Fire it", "transformedContent": sent }),
        ),
        (
            "user.message",
            json!({ "content": "A skill", "source": "skill-glaze" }),
        ),
        ("session.compaction_start", json!({})),
        call("a", "create", json!({ "path": "/x", "file_text": "x" })),
        (
            done,
            json!({ "toolCallId": "a", "success": false, "error": refusal }),
        ),
        (
            "session.compaction_complete",
            json!({ "summaryContent": "So far" }),
        ),
        call("b", "ask_user", json!({ "question": "Which cone?" })),
        (
            done,
            json!({ "toolCallId": "b", "result": says("User responded: Six") }),
        ),
    ]);
    assert_eq!(
        sandbox.texts(ID, "prompt"),
        ["Fire it", "Not yet", "> Which cone?\n\nSix"]
    );
    assert_eq!(context(&sandbox), "A reminder\nA skill");
    let seen = sandbox.json(&["load", ID]);
    assert_eq!(field(&seen, "kind")[..2], ["summary", "tool_call"]);
    lacks(
        &json!(exported(&sandbox, "message")).to_string(),
        "\"change\"",
    );
}

#[test]
fn an_older_clients_totals_count_once_whether_or_not_it_carries_them_over() {
    let exit = |input: u64, output: u64| {
        let usage = json!({ "inputTokens": input, "outputTokens": output });
        (
            "session.shutdown",
            json!({ "modelMetrics": { "m": { "usage": usage } } }),
        )
    };
    for last_exit in [exit(400, 30), exit(300, 20)] {
        let sandbox = with_events(&[
            (
                "assistant.message",
                json!({ "content": "One", "outputTokens": 10 }),
            ),
            exit(100, 10),
            ("session.resume", json!({})),
            (
                "assistant.message",
                json!({ "content": "Two", "outputTokens": 20 }),
            ),
            last_exit,
        ]);
        assert_eq!(
            sandbox.show(ID)["tokens"],
            json!({ "input": 400, "output": 30, "cache_read": 0, "cache_write": 0 })
        );
    }
}

#[test]
fn code_is_rewound_from_the_clients_own_copies() {
    let sandbox = sample();
    let project = sandbox.project.display().to_string();
    for name in ["events.jsonl", "rewind-file-snapshots/index.json"] {
        let path = file(&sandbox, name);
        write(
            &path,
            read(&path).replace("/home/dev/kiln", &project.replace('\\', "/")),
        );
    }
    let backups = entries(&file(&sandbox, "rewind-file-snapshots/backups"));
    // Undoing the edit would not bring back this comment.
    write(&backups[0], "LIMIT = 1400\n# hot\n");
    write(&sandbox.project.join("kiln.py"), "LIMIT = 1280\n");
    write(&sandbox.project.join("NOTES.md"), "Cone 9 is the limit.\n");
    let prompt = sandbox.reference(ID, PROMPTS[0]);
    sandbox.ok(&["rewind", &prompt, "--scope", "code", "--yes", "--force"]);
    assert_eq!(
        read(&sandbox.project.join("kiln.py")),
        "LIMIT = 1400\n# hot\n"
    );
    assert!(!sandbox.project.join("NOTES.md").exists());
}

#[test]
fn a_hook_archives_its_own_session_alone() {
    let sandbox = sample();
    let other = sandbox
        .home
        .join(".copilot/session-state/other/events.jsonl");
    write(&other, events("other", &[("user.message", says("Hello"))]));
    let transcript = file(&sandbox, "events.jsonl");
    let call =
        json!({ "hook_event_name": "Stop", "session_id": ID, "transcript_path": transcript });
    sandbox
        .feed(&["hook", "--agent", "copilot"], &call.to_string())
        .ok();
    let listed = sandbox.json(&["list", "--no-import"]);
    assert_eq!(field(&listed, "native_id"), [ID]);
}

#[test]
#[ignore = "needs the public samples in SESSIONS_SHARED"]
fn other_peoples_sessions_are_read() {
    let sandbox = Sandbox::with_public_sample("copilot-cli");
    assert_eq!(sandbox.first_json(&["import"])["unknown"], json!({}));
    let compacted = sandbox.show("ab0d12c0-ab1d-44dc-bb64-24a18b6dfe45");
    assert_eq!(compacted["compactions"], 1);
    // The totals at its exit, and the request for the summary.
    assert_eq!(
        compacted["tokens"],
        json!({ "input": 13430, "output": 1322, "cache_read": 20352, "cache_write": 0 })
    );
    let delegating = "fcf48e4f-66a8-4157-a7ea-69ef91674c6e";
    assert_eq!(sandbox.texts(delegating, "prompt").len(), 1);
    assert_eq!(sandbox.texts(delegating, "tool_result").len(), 3);
    assert_eq!(sandbox.show(delegating)["tokens"]["output"], 2133 - 261);
    assert_eq!(sandbox.ids(&["list", "--subagents"]).len(), 3);
}

fn client() -> RealClient {
    let mut client = RealClient::new("copilot", r#"exec $BIN/copilot --allow-all-tools -s "$@""#);
    let sandbox = &mut client.sandbox;
    sandbox.set("COPILOT_OFFLINE", "true");
    sandbox.set("COPILOT_PROVIDER_BASE_URL", &client.url);
    sandbox.set("COPILOT_PROVIDER_API_KEY", "dummy-key");
    sandbox.set("COPILOT_MODEL", "qwen3-coder");
    client
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn the_real_client_resumes_what_was_lost_moved_forked_or_another_agents() {
    let mut client = client();
    let id = client.start("first-apples");
    client.lose(".copilot");
    let moved = client.sandbox.home.join("moved");
    std::fs::create_dir(&moved).unwrap();
    client.sandbox.project = moved;
    let request = client.resume(&[&id, "--cwd", "."], "second-bananas");
    in_order(&request, &["first-apples", "OK.", "second-bananas"], &[]);
    let folder = client.sandbox.path("moved");
    has(&request, &format!("Current working directory: {folder}"));
    let sandbox = &client.sandbox;
    assert_eq!(
        sandbox.texts(&id, "prompt"),
        ["first-apples", "second-bananas"]
    );

    let sample = repository().join("tests/data/agents/.copilot");
    copy_tree(&sample, &sandbox.home.join(".copilot"));
    let middle = sandbox.reference(ID, "Created file");
    let fork = sandbox.line(&["fork", &middle, "--cwd", "."]);
    in_order(
        &client.resume(&[&fork], "third-cherries"),
        &[
            "lower its limit",
            "exit code 2",
            "ENOENT",
            "Created file",
            "third-cherries",
        ],
        &["Hand off"],
    );
    assert_eq!(
        sandbox.texts(&fork, "prompt"),
        [PROMPTS[0], "third-cherries"]
    );

    let other = sandbox.record("other", &["fourth-dates", "fifth-elders"]);
    in_order(
        &client.resume(&[&other, "--to", "copilot"], "sixth-figs"),
        &["fourth-dates", "fifth-elders", "sixth-figs"],
        &[],
    );
    assert_eq!(sandbox.show("last")["agent"], "copilot");
    assert_eq!(
        sandbox.first_json(&["import", "--reparse"])["unknown"],
        json!({})
    );
}

#[test]
#[ignore = "needs the agents in SESSIONS_TOOLS"]
fn after_setup_the_real_client_gets_tools_and_memories_and_survives_a_compaction() {
    let client = client();
    let sandbox = &client.sandbox;
    sandbox.ok(&["memory", "add", "Prefer-quinces"]);
    sandbox.ok(&["setup", "copilot"]);
    let mut program = sandbox.program(sandbox.path("bin/copilot"));
    Ran::of(&mut program, b"first-apples").ok();
    has_all(
        &client.request("first-apples"),
        &["Prefer-quinces", "sessions-search"],
    );

    // The client may write a whole turn only after its hooks have run, so the next run's must find it.
    let folders = entries(&sandbox.home.join(".copilot/session-state"));
    let session = folders
        .iter()
        .find(|folder| folder.join("events.jsonl").exists());
    let resume = format!(
        "--resume={}",
        session.unwrap().file_name().unwrap().display()
    );
    Ran::of(program.args([&resume, "-p", "/compact"]), b"").ok();
    let found = sandbox.ids(&["search", "--no-import", "first-apples"]);
    assert_eq!(found.len(), 1);
    has(
        &client.resume(&[&found[0]], "second-bananas"),
        "## Goal\\nfirst-apples",
    );
    assert_eq!(
        sandbox.texts(&found[0], "prompt"),
        ["first-apples", "second-bananas"]
    );

    sandbox.ok(&["setup", "copilot", "--remove"]);
    for name in ["mcp-config.json", "hooks/sessions.json"] {
        assert!(!sandbox.home.join(".copilot").join(name).exists());
    }
}
