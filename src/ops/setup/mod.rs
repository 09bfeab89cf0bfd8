//! Plans the edits that register `sessions` with an agent, or take it out. The user's own settings stay as they are.

mod json;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::error::{At, Error, Result};
use crate::home::Environment;
use crate::model::Agent;
use crate::{agents, files};
use json::Settings;

const SERVER: &str = "sessions";
const HOOK_SECONDS: u64 = 10;
const EVENTS: [&str; 4] = ["SessionStart", "Stop", "PreCompact", "SessionEnd"];
const GEMINI_EVENTS: [&str; 5] = [
    "SessionStart",
    "BeforeAgent",
    "AfterAgent",
    "PreCompress",
    "SessionEnd",
];

/// How another program starts this one.
pub struct Invocation {
    pub program: PathBuf,
    /// Where the archive is not in its default place: agents and cron do not pass on the user's variables.
    pub home: Option<PathBuf>,
}

pub struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Invocation {
    fn in_shell(&self) -> String {
        let home = self
            .home
            .as_ref()
            .filter(|_| cfg!(unix))
            .map(|home| format!("SESSIONS_HOME={} ", quoted(home)));
        home.unwrap_or_default() + &quoted(&self.program)
    }

    fn variables(&self) -> Value {
        self.home
            .iter()
            .map(|home| ("SESSIONS_HOME", home.to_string_lossy()))
            .collect()
    }

    pub fn crontab(&self, backups: &Path) -> String {
        let (run, backups) = (self.in_shell(), quoted(backups));
        // To cron, a bare % is a new line.
        format!(
            "17 * * * * {run} import --quiet\n43 12 * * 1 {run} backup {backups} --keep 8 --quiet"
        )
        .replace('%', "\\%")
    }
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy())
        .map(String::from)
        .unwrap_or_default()
}

/// The files that would change. Without an invocation, they are cleared of `sessions`.
pub fn plan(
    agent: Agent,
    environment: &Environment,
    with: Option<&Invocation>,
) -> Result<Vec<Edit>> {
    let home = environment
        .user_home()
        .ok_or_else(|| Error::unavailable("there is no home folder", "set HOME"))?;
    let roots = agents::place(agent)
        .map(|place| place.roots(Some(&home), &|name| environment.variable(name)));
    let root = roots.into_iter().flatten().next().unwrap_or_default();
    let server =
        with.map(|run| json!({ "command": run.program.to_string_lossy(), "args": ["mcp"], "env": run.variables() }));
    let hooks = |settings: &Settings, events: &[&str], timeout: u64| {
        let ending = format!(" hook --agent {agent}");
        let hook =
            with.map(|run| json!({ "type": "command", "command": run.in_shell() + &ending, "timeout": timeout }));
        events
            .iter()
            .try_for_each(|event| settings.set_hook(event, &ending, hook.as_ref()))
    };
    let edits = match agent {
        Agent::Codex => vec![
            Edit::of(root.join("config.toml"), |text| codex_config(text, with))?,
            Edit::of_json(root.join("hooks.json"), |settings| {
                let [others @ .., session_end] = EVENTS;
                // Codex warns at every start of a longer wait for this one.
                hooks(settings, &others, HOOK_SECONDS)
                    .and_then(|()| hooks(settings, &[session_end], 3))
            })?,
        ],
        Agent::Gemini => vec![Edit::of_json(root.join("settings.json"), |settings| {
            settings.set("mcpServers", SERVER, server.as_ref())?;
            hooks(settings, &GEMINI_EVENTS, HOOK_SECONDS * 1000)
        })?],
        Agent::Opencode => opencode(
            environment
                .variable("XDG_CONFIG_HOME")
                .map_or(home.join(".config"), PathBuf::from),
            with,
        )?,
        _ => {
            let is_moved = environment
                .variable(&format!("{agent}_CONFIG_DIR").to_uppercase())
                .is_some();
            let state = if is_moved {
                &root
            } else {
                files::folder_of(&root)
            }
            .join(format!(".{agent}.json"));
            vec![
                Edit::of_json(state, |settings| {
                    settings.set("mcpServers", SERVER, server.as_ref())
                })?,
                Edit::of_json(root.join("settings.json"), |settings| {
                    hooks(settings, &EVENTS, HOOK_SECONDS)
                })?,
            ]
        }
    };
    Ok(edits
        .into_iter()
        .filter(|edit| edit.before != edit.after)
        .collect())
}

fn codex_config(text: &str, with: Option<&Invocation>) -> Result<String, String> {
    let mut document: toml_edit::DocumentMut = text
        .parse()
        .map_err(|cause: toml_edit::TomlError| cause.message().to_owned())?;
    let mut unwritten = toml_edit::Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(unwritten.into());
    let servers = servers
        .as_table_like_mut()
        .ok_or("mcp_servers is not a table")?;
    match with {
        None => drop(servers.remove(SERVER)),
        Some(run) => {
            let server = servers.entry(SERVER).or_insert(toml_edit::table());
            let server = server
                .as_table_like_mut()
                .ok_or("mcp_servers.sessions is not a table")?;
            server.insert("command", toml_edit::value(&*run.program.to_string_lossy()));
            server.insert(
                "args",
                toml_edit::value(toml_edit::Array::from_iter(["mcp"])),
            );
            match &run.home {
                Some(home) => {
                    let variables = toml_edit::InlineTable::from_iter([(
                        "SESSIONS_HOME",
                        &*home.to_string_lossy(),
                    )]);
                    server.insert("env", toml_edit::value(variables))
                }
                None => server.remove("env"),
            };
        }
    }
    let edited = document.to_string();
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

fn opencode(config: PathBuf, with: Option<&Invocation>) -> Result<Vec<Edit>> {
    let folder = config.join("opencode");
    let file = Some(folder.join("opencode.jsonc"))
        .filter(|file| file.exists())
        .unwrap_or(folder.join("opencode.json"));
    let program = |run: &Invocation| json!(run.program.to_string_lossy());
    let server =
        with.map(|run| json!({ "type": "local", "command": [program(run), "mcp"], "environment": run.variables() }));
    let plugin = with.map(|run| {
        format!(
            "const program = {};\nconst variables = {};\n{}",
            program(run),
            run.variables(),
            include_str!("opencode.js")
        )
    });
    Ok(vec![
        Edit::of_json(file, |settings| {
            settings.set("mcp", SERVER, server.as_ref())
        })?,
        Edit::of(folder.join("plugins/sessions.js"), |_| {
            Ok(plugin.unwrap_or_default())
        })?,
    ])
}

impl Edit {
    fn of(path: PathBuf, change: impl FnOnce(&str) -> Result<String, String>) -> Result<Self> {
        let before = files::read_text(&path)?;
        let refusal = |cause| {
            Error::invalid(
                format!("{}: {cause}", path.display()),
                "nothing was changed; mend that file first",
            )
        };
        let after = change(before.as_deref().unwrap_or_default()).map_err(refusal)?;
        // A file that held nothing but our entries goes with them.
        let is_left_empty = matches!(after.trim(), "" | "{}") && before.as_ref() != Some(&after);
        Ok(Self {
            path,
            before,
            after: (!is_left_empty).then_some(after),
        })
    }

    fn of_json(
        path: PathBuf,
        change: impl FnOnce(&Settings) -> Result<(), String>,
    ) -> Result<Self> {
        Self::of(path, |text| {
            let settings = Settings::parse(text)?;
            change(&settings).map(|()| settings.to_string())
        })
    }

    pub fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let (diff, name) = (
            similar::TextDiff::from_lines(before, after),
            self.path.to_string_lossy(),
        );
        diff.unified_diff()
            .context_radius(1)
            .missing_newline_hint(false)
            .header(&name, &name)
            .to_string()
    }

    pub fn carry_out(&self) -> Result<()> {
        // Settings are often links into a repository of dotfiles.
        let path = files::real_path(&self.path);
        let text = match &self.after {
            Some(text) => text,
            None if self.path.is_symlink()
                && self.path.extension().is_some_and(|kind| kind == "json") =>
            {
                "{}\n"
            }
            None if self.path.is_symlink() => "",
            None => return files::remove(&path),
        };
        let permissions = path.metadata().map(|metadata| metadata.permissions());
        files::create_dir(files::folder_of(&path))?;
        files::write(&path, text)?;
        permissions.map_or(Ok(()), |permissions| {
            std::fs::set_permissions(&path, permissions).at(&path)
        })
    }
}
