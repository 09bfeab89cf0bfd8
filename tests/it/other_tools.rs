//! `setup` leaves alone what belongs to the user, or to another tool.

use crate::support::*;

#[test]
fn only_a_hook_that_just_starts_us_is_replaced_or_removed() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".claude/settings.json");
    let others = [
        "/usr/local/bin/notifier hook --agent claude",
        "my-sessions hook --agent claude",
        "make lint && sessions hook --agent claude",
    ];
    let moved = "SESSIONS_HOME='/a b' '/old place/sessions' hook --agent claude";
    let mut hooks = others.map(|command| json!({ "command": command })).to_vec();
    hooks.push(json!({ "command": moved }));
    let settings = json!({ "hooks": { "Stop": [{ "hooks": hooks }] } });
    write(&path, settings.to_string());

    sandbox.ok(&["setup", "claude"]);
    has_all(&read(&path), &others);
    lacks(&read(&path), "old place");
    sandbox.ok(&["setup", "claude", "--remove"]);
    let left = read_json(&path);
    assert_eq!(items(&left["hooks"]["Stop"]).len(), 1);
    let left = items(&left["hooks"]["Stop"][0]["hooks"]);
    assert_eq!(field(left, "command"), others);
}

#[test]
fn a_server_or_plugin_that_has_our_name_is_neither_replaced_nor_removed() {
    let usual = r#"{"mcpServers":{"sessions":{"command":"npx","args":["sessions","mcp"]}}}"#;
    let remote = r#"{"mcpServers":{"sessions":{"url":"https://example.com"}}}"#;
    let listed = r#"{"mcp":{"sessions":{"command":["npx","tmux-sessions"]}}}"#;
    let table = "[mcp_servers.sessions]\ncommand = 'npx'\n";
    for (agent, name, text) in [
        ("claude", ".claude.json", usual),
        ("gemini", ".gemini/settings.json", remote),
        ("codex", ".codex/config.toml", table),
        ("opencode", ".config/opencode/opencode.json", listed),
        ("opencode", ".config/opencode/plugins/sessions.js", "mine()"),
    ] {
        let sandbox = Sandbox::new();
        write(&sandbox.home.join(name), text);
        let before = contents(&sandbox.home);
        sandbox.run(&["setup", agent]).fails("another p");
        sandbox.ok(&["setup", agent, "--remove"]);
        assert_eq!(contents(&sandbox.home), before, "{name}");
    }
}

#[test]
fn what_the_user_added_to_our_server_stays_when_the_program_moves() {
    let usual = r#"{"mcpServers":{"sessions":{"command":"/old/sessions", /* why */
        "args":["mcp","--no-import"],"env":{"KEY":"v","SESSIONS_HOME":"/old"}}}}"#;
    let listed = r#"{"mcp":{"sessions":{"command":["/old/sessions","mcp","--no-import"], /* why */
        "environment":{"KEY":"v"}}}}"#;
    let table = "[mcp_servers.sessions]\ncommand = '/old/sessions'\n\
        args = ['mcp', '--no-import'] # why\nenv = { KEY = 'v', SESSIONS_HOME = '/old' }\n";
    for (agent, name, text) in [
        ("gemini", ".gemini/settings.json", usual),
        ("opencode", ".config/opencode/opencode.jsonc", listed),
        ("codex", ".codex/config.toml", table),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.home.join(name);
        write(&path, text);
        sandbox.ok(&["setup", agent]);
        names_our_program(&read(&path));
        has_all(&read(&path), &["--no-import", "KEY", "why"]);
        lacks(&read(&path), "/old");
    }
}

#[test]
fn settings_that_are_not_text_are_not_rewritten() {
    let sandbox = Sandbox::new();
    write(
        &sandbox.home.join(".claude.json"),
        b"{\"name\":\"Ren\xe9\"}",
    );
    let before = contents(&sandbox.home);
    sandbox.run(&["setup", "claude"]).fails("not UTF-8");
    assert_eq!(contents(&sandbox.home), before);
}
