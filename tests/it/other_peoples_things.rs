//! `setup` and a code rewind change nothing that is not theirs.

use crate::support::*;

#[test]
fn setup_leaves_another_tools_hook_with_the_same_arguments() {
    let sandbox = Sandbox::new();
    let settings = sandbox.home.join(".claude/settings.json");
    let hook = json!({ "type": "command", "command": "/opt/notifier hook --agent claude" });
    write(
        &settings,
        json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string(),
    );
    sandbox.ok(&["setup", "claude"]);
    has(&read(&settings), "/opt/notifier");
    has(&read(&settings), "sessions hook --agent claude");
    sandbox.ok(&["setup", "claude", "--remove"]);
    has(&read(&settings), "/opt/notifier");
    lacks(&read(&settings), "sessions hook");
}

#[test]
fn setup_leaves_another_programs_server_of_the_same_name() {
    let json_server = r#"{"mcpServers":{"sessions":{"command":"npx","args":["tmux"]}}}"#;
    for (agent, file, content) in [
        ("claude", ".claude.json", json_server),
        ("gemini", ".gemini/settings.json", json_server),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.sessions]\ncommand = 'npx'\n",
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            r#"{"mcp":{"sessions":{"command":["npx"]}}}"#,
        ),
    ] {
        let sandbox = Sandbox::new();
        write(&sandbox.home.join(file), content);
        let before = contents(&sandbox.home);
        sandbox
            .run(&["setup", agent])
            .fails("another program's MCP server");
        sandbox.ok(&["setup", agent, "--remove"]);
        assert_eq!(contents(&sandbox.home), before, "{agent}");
    }
}

#[test]
fn the_cron_lines_name_the_last_remote() {
    let sandbox = Sandbox::new();
    lacks(&sandbox.ok(&["setup", "cron"]), " sync ");
    assert!(!sandbox.database().exists());
    let remote = sandbox.path("my remote");
    sandbox.ok(&["sync", &remote]);
    has(
        &sandbox.ok(&["setup", "cron"]),
        &format!(" sync '{remote}' --quiet"),
    );
}

fn rewind_code(sandbox: &Sandbox, chat: &Chat, prompt: &str) -> Ran {
    let reference = sandbox.reference(&chat.id, prompt);
    sandbox.run(&["rewind", &reference, "--scope", "code", "--yes"])
}

#[test]
fn a_hand_edit_between_two_of_the_agents_stops_a_rewind() {
    let sandbox = Sandbox::new();
    let file = sandbox.project.join("a.py");
    write(&file, "x=0\ny=0\n");
    let chat = Chat::new(&sandbox, 1)
        .prompt("set x")
        .edit("a.py", "x=0", "x=1");
    write(&file, "x=1\ny=0\nmine\n");
    let chat = chat.prompt("set y").edit("a.py", "y=0", "y=1").save();

    rewind_code(&sandbox, &chat, "set x").fails("a.py was changed outside the session");
    assert_eq!(read(&file), "x=1\ny=1\nmine\n");
    rewind_code(&sandbox, &chat, "set y").ok();
    assert_eq!(read(&file), "x=1\ny=0\nmine\n");
}

#[test]
fn a_rewind_keeps_mixed_line_ends() {
    let sandbox = Sandbox::new();
    let file = sandbox.project.join("a.txt");
    let before = "a\r\nb\r\nold\nz\r\n";
    write(&file, before);
    let chat = Chat::new(&sandbox, 1)
        .prompt("change it")
        .edit("a.txt", "old", "new")
        .save();
    rewind_code(&sandbox, &chat, "change it").ok();
    assert_eq!(read(&file), before);
}

#[test]
fn a_rewind_takes_back_what_a_background_subagent_did_after_the_prompt() {
    let sandbox = Sandbox::new();
    let file = sandbox.project.join("a.txt");
    write(&file, "third");
    let chat = Chat::new(&sandbox, 1)
        .turn("start a job", "Started.")
        .turn("go on", "Done.")
        .save();
    let prompt_time =
        sandbox.json(&["show", &sandbox.reference(&chat.id, "go on")])[0]["time"].clone();

    // The sub-agent edits the file once long before the prompt, and once at the same moment.
    let mut lines = String::new();
    let mut parent = Value::Null;
    for (time, old, new) in [
        (json!("2001-01-01T00:00:00Z"), "first", "second"),
        (prompt_time, "second", "third"),
    ] {
        let input = json!({ "file_path": file, "old_string": old, "new_string": new });
        let call = json!({ "type": "tool_use", "id": new, "name": "Edit", "input": input });
        let result = json!({ "type": "tool_result", "tool_use_id": new, "content": "ok" });
        for (role, block) in [("assistant", call), ("user", result)] {
            let uuid = json!(format!("{role}-{new}"));
            let mut line = json!({ "type": role, "uuid": uuid, "parentUuid": parent });
            line["message"] = json!({ "role": role, "content": [block] });
            line["toolUseResult"] = json!({ "originalFile": old });
            line["timestamp"] = time.clone();
            line["cwd"] = json!(sandbox.project);
            lines += &format!("{line}\n");
            parent = uuid;
        }
    }
    write(
        &chat
            .path
            .with_extension("")
            .join("subagents/agent-a1.jsonl"),
        lines,
    );

    rewind_code(&sandbox, &chat, "go on").ok();
    assert_eq!(read(&file), "second");
}

#[test]
fn a_rewind_writes_no_redaction_marker_into_code() {
    let sandbox = Sandbox::new();
    let file = sandbox.project.join("a.env");
    write(&file, format!("KEY={}\n", api_key()));
    let chat = Chat::new(&sandbox, 1)
        .prompt("remove the key")
        .edit("a.env", &api_key(), "none")
        .save();
    sandbox.ok(&["import"]);
    sandbox.feed(&["redact", "--yes"], &api_key()).ok();
    rewind_code(&sandbox, &chat, "remove the key").fails("a.env cannot be rebuilt exactly");
    assert_eq!(read(&file), "KEY=none\n");
}
