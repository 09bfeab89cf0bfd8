//! Adds our entries to a JSON settings file, or takes them out.
//!
//! An entry is ours by the program that it starts. Other tools have hooks with the same arguments,
//! and servers with the same name.

use serde_json::{Value, json};

use super::json::Settings;
use super::shell;
use crate::agents::installer::{
    Change, HOME_VARIABLE, Invocation, JsonEntry, NAME_IS_TAKEN, SERVER_NAME, Shell,
};
use crate::model::Agent;

/// Makes the file's new text from its old one, or says what is wrong with that.
pub fn edit(
    text: &str,
    entries: &[JsonEntry],
    agent: Agent,
    hook_shell: Shell,
    invocation: &Invocation,
    change: Change,
) -> Result<String, String> {
    let settings = Settings::parse(text)?;
    let arguments = format!(" hook --agent {agent}");
    let is_ours = |command: &str| is_our_hook(command, &arguments, invocation);
    for entry in entries {
        match (entry, change) {
            (JsonEntry::Server { section, value }, Change::Install) => {
                let server = match settings.get(section, SERVER_NAME) {
                    None => value.clone(),
                    Some(held) if is_our_server(&held, invocation) => updated(held, value),
                    Some(_) => return Err(NAME_IS_TAKEN.into()),
                };
                settings.set(section, SERVER_NAME, &server)?;
            }
            (JsonEntry::Server { section, .. }, Change::Remove) => {
                let held = settings.get(section, SERVER_NAME);
                if held.is_some_and(|held| is_our_server(&held, invocation)) {
                    settings.remove(section, SERVER_NAME);
                }
            }
            (JsonEntry::Hook { event, timeout }, Change::Install) => {
                let command = shell::start(hook_shell, invocation) + &arguments;
                let hook = json!({ "type": "command", "command": command, "timeout": timeout });
                settings.set_hook(event, is_ours, &hook)?;
            }
            (JsonEntry::Hook { event, .. }, Change::Remove) => settings.remove_hook(event, is_ours),
        }
    }
    Ok(settings.to_string())
}

/// True only for a command as we write it. One that does more than start us is the user's.
fn is_our_hook(command: &str, arguments: &str, invocation: &Invocation) -> bool {
    let program = command.strip_suffix(arguments).and_then(shell::program_in);
    program.is_some_and(|program| invocation.is_our_program(&program))
}

/// Agents give a server's command either as one list, or as a program and its `args`.
fn is_our_server(server: &Value, invocation: &Invocation) -> bool {
    let mut words = Vec::new();
    for field in [&server["command"], &server["args"]] {
        match field {
            Value::String(word) => words.push(word.as_str()),
            Value::Array(list) => words.extend(list.iter().filter_map(Value::as_str)),
            _ => {}
        }
    }
    invocation.is_our_server(&words)
}

/// Our entry with the program and the archive that are `wanted`. The arguments, variables and
/// settings that the user gave it stay.
fn updated(mut held: Value, wanted: &Value) -> Value {
    for (key, wanted) in wanted.as_object().into_iter().flatten() {
        match (&mut held[key], wanted) {
            (Value::Array(_), _) if key == "args" => {}
            (Value::Array(words), Value::Array(_)) if !words.is_empty() => {
                words[0] = wanted[0].clone();
            }
            (Value::Object(variables), Value::Object(ours)) => {
                variables.remove(HOME_VARIABLE);
                variables.extend(ours.clone());
            }
            (Value::String(_) | Value::Bool(_), _) if key != "command" && key != "type" => {}
            (field, _) => *field = wanted.clone(),
        }
    }
    held
}
