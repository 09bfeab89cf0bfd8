//! Wiring into agents' settings.

use crate::support::*;

const SETTINGS: [(&str, &str, &str); 6] = [
    (
        "claude",
        ".claude.json",
        "{\n  \"mcpServers\": {\n    \"mine\": {\n      \"command\": \"x\"\n    }\n  }\n}\n",
    ),
    (
        "claude",
        ".claude/settings.json",
        "{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"command\": \"mine\" }] }\n    ]\n  }\n}\n",
    ),
    (
        "crabcode",
        ".crabcode/settings.json",
        "{\r\n  \"theme\": \"mine\"\r\n}\r\n",
    ),
    (
        "codex",
        ".codex/config.toml",
        "# mine\nmodel = \"o9\" # why\n\n[mcp_servers.other]\ncommand = \"x\"\n",
    ),
    (
        "gemini",
        ".gemini/settings.json",
        "{\n  // mine\n  \"theme\": \"dark\"\n}\n",
    ),
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  /* mine */\n  \"model\": \"m\"\n}\n",
    ),
];

#[test]
fn setup_keeps_the_users_settings_is_idempotent_and_can_be_removed() {
    for (agent, name, settings) in SETTINGS {
        let sandbox = Sandbox::new();
        write(&sandbox.home.join(name), settings);
        let before = contents(&sandbox.home);
        let shown = sandbox.ok(&["setup", agent, "--dry-run"]);
        assert_eq!(contents(&sandbox.home), before);
        assert_eq!(sandbox.ok(&["setup", agent]), shown);
        ["mcp", "hook", env!("CARGO_BIN_EXE_sessions")]
            .iter()
            .for_each(|part| has(&shown, part));
        has(&read(&sandbox.home.join(name)), "mine");
        let after = contents(&sandbox.home);
        assert_eq!(sandbox.ok(&["setup", agent]), "");
        assert_eq!(contents(&sandbox.home), after);
        sandbox.ok(&["setup", agent, "--remove"]);
        assert_eq!(read(&sandbox.home.join(name)), settings);
        assert_eq!(contents(&sandbox.home), before);
    }
}

#[test]
fn settings_that_cannot_be_read_stop_every_change() {
    let sandbox = Sandbox::new();
    write(&sandbox.home.join(".claude/settings.json"), "{ \"hooks\": ");
    let before = contents(&sandbox.home);
    sandbox.run(&["setup", "claude"]).fails("settings.json");
    assert_eq!(contents(&sandbox.home), before);
}

#[test]
fn the_cron_lines_work_without_the_users_variables() {
    let mut sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "hello");
    sandbox.set("SESSIONS_HOME", sandbox.path("it's mine"));
    let lines = sandbox.ok(&["setup", "cron"]);
    sandbox.variables.pop();
    for line in lines.lines() {
        let ran = sandbox.shell(line.splitn(6, ' ').last().unwrap());
        assert_eq!((ran.code, ran.out + &ran.err), (0, String::new()));
    }
    let backup = files_under(&sandbox.home.join("sessions-backups"))
        .into_iter()
        .find(|it| it.ends_with("sessions.db"));
    assert_eq!(
        sandbox.ids(&["list", "--db", backup.unwrap().to_str().unwrap()]),
        [chat.id]
    );
}
