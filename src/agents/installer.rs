//! How this program is wired into an agent.
//!
//! An installer only says which entries of which files are ours. `ops::setup` adds or removes them,
//! so removing always undoes what installing did.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::model::tool;

/// The name under which agents know our MCP server.
pub const SERVER_NAME: &str = "sessions";
/// Why we cannot be installed where the user has given that name to something else.
pub const NAME_IS_TAKEN: &str = "another program's MCP server is named \"sessions\"";
/// The variable that tells this program where its archive is.
pub const HOME_VARIABLE: &str = "SESSIONS_HOME";
/// How long an agent waits for our hook.
pub const HOOK_SECONDS: u64 = 10;

/// Names an agent's settings that start our MCP server and our hooks.
pub trait Installer: Sync {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile>;

    /// What the user must still do in the agent after installing.
    fn next_step(&self) -> Option<&'static str> {
        None
    }

    /// The shell that runs its hooks on Windows. Everywhere else it is a POSIX one.
    fn windows_shell(&self) -> Shell {
        Shell::PowerShell
    }
}

/// The language that a hook's command is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is a name")]
pub enum Shell {
    Posix,
    /// A POSIX shell that is given Windows paths.
    GitBash,
    PowerShell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Install,
    Remove,
}

/// What an installer is told.
pub struct Installation<'a> {
    pub invocation: &'a Invocation,
    /// The root that the agent uses.
    pub root: &'a Path,
    pub user_home: &'a Path,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub entries: Entries,
}

/// Our part of a settings file.
pub enum Entries {
    Json(Vec<JsonEntry>),
    /// For any other format: makes the file's new text from its old one, or says what is wrong
    /// with that. A file that is left empty is removed.
    Text(fn(&str, &Invocation, Change) -> Result<String, String>),
}

pub enum JsonEntry {
    /// Our MCP server, among those in a section at the top of the file.
    Server { section: &'static str, value: Value },
    /// Our hook for one event. The timeout is in the agent's own unit.
    Hook { event: &'static str, timeout: u64 },
}

impl SettingsFile {
    pub fn json(path: PathBuf, entries: impl IntoIterator<Item = JsonEntry>) -> Self {
        let entries = Entries::Json(entries.into_iter().collect());
        Self { path, entries }
    }
}

impl JsonEntry {
    /// Our MCP server in the form that most agents take.
    pub fn usual_server(invocation: &Invocation) -> Self {
        Self::usual_server_with(invocation, &[])
    }

    /// The same, with settings of the agent's own.
    pub fn usual_server_with(invocation: &Invocation, settings: &[(&str, Value)]) -> Self {
        let mut value = json!({
            "command": invocation.program.to_string_lossy(),
            "args": ["mcp"],
            "env": invocation.variables(),
        });
        for (name, setting) in settings {
            value[name] = setting.clone();
        }
        Self::Server {
            section: "mcpServers",
            value,
        }
    }
}

/// JavaScript that does the work of hooks, for an agent that has none.
pub struct Plugin {
    /// Stands in every version of it that any release has written.
    pub signature: &'static str,
    /// It is given the constants `program` and `variables`.
    pub body: &'static str,
}

impl Plugin {
    /// For [`Entries::Text`]. The file is either all ours, or all someone else's.
    pub fn text(
        &self,
        old: &str,
        invocation: &Invocation,
        change: Change,
    ) -> Result<String, String> {
        if !old.is_empty() && !old.contains(self.signature) {
            return match change {
                Change::Install => Err("another plugin has this name".into()),
                Change::Remove => Ok(old.into()),
            };
        }
        if change == Change::Remove {
            return Ok(String::new());
        }
        let program = json!(invocation.program.to_string_lossy());
        let variables = invocation.variables();
        let body = self.body;
        Ok(format!(
            "const program = {program};\nconst variables = {variables};\n{body}"
        ))
    }
}

/// How another program starts this one.
pub struct Invocation {
    pub program: PathBuf,
    /// The archive's folder, where that is not the default one. Agents and cron do not pass on the
    /// user's variables.
    pub home: Option<PathBuf>,
}

impl Invocation {
    /// Whether a path in an agent's settings names this program, wherever it lay at the time.
    pub fn is_our_program(&self, path: &str) -> bool {
        let name = tool::file_name(path);
        matches!(name, "sessions" | "sessions.exe")
            || self.program.file_name().is_some_and(|own| own == name)
    }

    /// Whether a program and its arguments start our MCP server. A server's name does not tell.
    pub fn is_our_server(&self, words: &[&str]) -> bool {
        words.split_first().is_some_and(|(program, arguments)| {
            self.is_our_program(program) && arguments.contains(&"mcp")
        })
    }

    /// The variables that the program needs, as a JSON object.
    pub fn variables(&self) -> Value {
        match &self.home {
            Some(home) => json!({ HOME_VARIABLE: home.to_string_lossy() }),
            None => json!({}),
        }
    }
}
