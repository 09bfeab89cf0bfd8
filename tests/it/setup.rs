//! Wiring into agents' settings.

use crate::support::*;

/// A settings file that the user already has.
struct Settings {
    agent: &'static str,
    name: &'static str,
    text: &'static str,
}

const CLAUDE_HOOKS: &str = r#"{
  "hooks": {
    "Stop": [
      { "hooks": [{ "command": "mine" }] }
    ]
  }
}
"#;

const CLAUDE_SERVERS: &str = r#"{
  "mcpServers": {
    "mine": {
      "command": "x"
    }
  }
}
"#;

const SETTINGS: [Settings; 8] = [
    Settings {
        agent: "claude",
        name: ".claude.json",
        text: CLAUDE_SERVERS,
    },
    Settings {
        agent: "claude",
        name: ".claude/settings.json",
        text: CLAUDE_HOOKS,
    },
    Settings {
        agent: "crabcode",
        name: ".crabcode/settings.json",
        text: "{\r\n  \"theme\": \"mine\"\r\n}\r\n",
    },
    Settings {
        agent: "codex",
        name: ".codex/config.toml",
        text: "# mine\nmodel = \"o9\" # why\n\n[mcp_servers.other]\ncommand = \"x\"\n",
    },
    Settings {
        agent: "gemini",
        name: ".gemini/settings.json",
        text: "{\n  // mine\n  \"theme\": \"dark\"\n}\n",
    },
    Settings {
        agent: "opencode",
        name: ".config/opencode/opencode.jsonc",
        text: "{\n  /* mine */\n  \"model\": \"m\"\n}\n",
    },
    Settings {
        agent: "pi",
        name: ".pi/agent/mcp.json",
        text: CLAUDE_SERVERS,
    },
    Settings {
        agent: "qwen",
        name: ".qwen/settings.json",
        text: CLAUDE_SERVERS,
    },
];

#[test]
fn setup_keeps_the_users_settings_is_idempotent_and_can_be_removed() {
    for Settings { agent, name, text } in SETTINGS {
        let sandbox = Sandbox::new();
        write(&sandbox.home.join(name), text);
        let before = contents(&sandbox.home);
        let shown = sandbox.ok(&["setup", agent, "--dry-run"]);
        assert_eq!(contents(&sandbox.home), before);
        assert_eq!(sandbox.ok(&["setup", agent]), shown);
        has_all(&shown, &["mcp", "hook"]);
        names_our_program(&shown);
        has(&read(&sandbox.home.join(name)), "mine");
        let after = contents(&sandbox.home);
        assert_eq!(sandbox.ok(&["setup", agent]), "");
        assert_eq!(contents(&sandbox.home), after);
        sandbox.ok(&["setup", agent, "--remove"]);
        assert_eq!(read(&sandbox.home.join(name)), text);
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
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
fn the_cron_lines_work_without_the_users_variables() {
    let mut sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "hello");
    sandbox.set("SESSIONS_HOME", sandbox.path("it's mine"));
    let lines = sandbox.ok(&["setup", "cron"]);
    sandbox.variables.pop();
    for line in lines.lines() {
        // The command follows the five fields of the schedule.
        let command = line.splitn(6, ' ').last().unwrap();
        sandbox.shell(command).assert_silent();
    }
    let backup = files_under(&sandbox.home.join("sessions-backups"))
        .into_iter()
        .find(|path| path.ends_with("sessions.db"));
    assert_eq!(
        sandbox.ids(&["list", "--db", backup.unwrap().to_str().unwrap()]),
        [chat.id]
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the scheduler here is not cron")]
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
