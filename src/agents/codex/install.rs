//! The settings of Codex that start this program.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, TomlError, value};

use super::{CODEX, Codex};
use crate::agents::HookEvent;
use crate::agents::installer::{
    Change, Entries, HOME_VARIABLE, HOOK_SECONDS, Installation, Installer, Invocation, JsonEntry,
    NAME_IS_TAKEN, SERVER_NAME, SettingsFile,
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
    let is_taken = servers
        .get(SERVER_NAME)
        .is_some_and(|server| !invocation.is_our_server(&words_of(server)));
    match change {
        Change::Install if is_taken => return Err(NAME_IS_TAKEN.into()),
        Change::Remove if is_taken => return Ok(text.into()),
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

/// The program that a server's entry starts, and its arguments.
fn words_of(server: &Item) -> Vec<&str> {
    let program = server.get("command").and_then(Item::as_str);
    let mut words = vec![program.unwrap_or_default()];
    if let Some(arguments) = server.get("args").and_then(Item::as_array) {
        words.extend(arguments.iter().filter_map(|word| word.as_str()));
    }
    words
}

/// An entry that is there keeps the arguments, variables and settings that the user gave it.
fn add_server(servers: &mut dyn TableLike, invocation: &Invocation) -> Result<(), String> {
    let server = servers
        .entry(SERVER_NAME)
        .or_insert(toml_edit::table())
        .as_table_like_mut()
        .ok_or("mcp_servers.sessions is not a table")?;
    set_text(server, "command", &invocation.program.to_string_lossy());
    server
        .entry("args")
        .or_insert(value(Array::from_iter(["mcp"])));
    if let Some(home) = &invocation.home {
        let variables = server
            .entry("env")
            .or_insert(value(InlineTable::new()))
            .as_table_like_mut()
            .ok_or("mcp_servers.sessions.env is not a table")?;
        set_text(variables, HOME_VARIABLE, &home.to_string_lossy());
    } else if let Some(variables) = server.get_mut("env").and_then(Item::as_table_like_mut) {
        variables.remove(HOME_VARIABLE);
        if variables.is_empty() {
            server.remove("env");
        }
    }
    Ok(())
}

/// A value that is right already is left, with its comment.
fn set_text(table: &mut dyn TableLike, key: &str, text: &str) {
    if table.get(key).and_then(Item::as_str) != Some(text) {
        table.insert(key, value(text));
    }
}
