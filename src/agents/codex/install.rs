//! The settings of Codex that start this program.

use toml_edit::{Array, DocumentMut, InlineTable, Table, TableLike, TomlError, value};

use super::{CODEX, Codex};
use crate::agents::HookEvent;
use crate::agents::installer::{
    Change, Entries, HOME_VARIABLE, HOOK_SECONDS, Installation, Installer, Invocation, JsonEntry,
    SERVER_NAME, SettingsFile,
};

/// Codex warns at every start if this hook may take longer.
const SESSION_END_SECONDS: u64 = 3;

impl Installer for Codex {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let config = SettingsFile {
            path: installation.root.join("config.toml"),
            entries: Entries::Text(edit_config),
        };
        let hooks = CODEX.hooks.events.iter().map(|&(event, meaning)| {
            let timeout = match meaning {
                HookEvent::SessionEnd => SESSION_END_SECONDS,
                _ => HOOK_SECONDS,
            };
            JsonEntry::Hook { event, timeout }
        });
        let hooks = SettingsFile::json(installation.root.join("hooks.json"), hooks);
        vec![config, hooks]
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Codex runs new hooks only after you have trusted them: type /hooks there.")
    }
}

fn edit_config(text: &str, invocation: &Invocation, change: Change) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|cause: TomlError| cause.message().to_owned())?;
    // An implicit table has no heading of its own, so none is left when our server goes.
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(no_servers.into())
        .as_table_like_mut()
        .ok_or("mcp_servers is not a table")?;
    match change {
        Change::Install => add_server(servers, invocation)?,
        Change::Remove => {
            servers.remove(SERVER_NAME);
        }
    }
    let edited = document.to_string();
    if text.contains("\r\n") {
        return Ok(edited.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    Ok(edited)
}

fn add_server(servers: &mut dyn TableLike, invocation: &Invocation) -> Result<(), String> {
    let server = servers
        .entry(SERVER_NAME)
        .or_insert(toml_edit::table())
        .as_table_like_mut()
        .ok_or("mcp_servers.sessions is not a table")?;
    server.insert("command", value(&*invocation.program.to_string_lossy()));
    server.insert("args", value(Array::from_iter(["mcp"])));
    if let Some(home) = &invocation.home {
        let variables = InlineTable::from_iter([(HOME_VARIABLE, &*home.to_string_lossy())]);
        server.insert("env", value(variables));
    } else {
        server.remove("env");
    }
    Ok(())
}
