//! Qwen Code. Its lines look like Claude Code's, and the messages in them like Gemini CLI's.

mod content;
mod decisions;
mod header;
#[cfg(feature = "cli")]
mod install;
mod read;
mod usage;
mod user_text;
mod write;

use std::path::Path;

use serde_json::{Value, json};

use super::support::shell::ShellWording;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Links, Place, Probe, Reader, Restorer, Sink,
    Source, Walk, Written,
};
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Session};

const AGENT: Agent = Agent::other("qwen");
const DEFAULT_ROOT: &str = ".qwen";
const ROOT_VARIABLE: &str = "QWEN_HOME";
/// Archived chats lie in a folder below the others, and sub-agents in one for each session.
const TRANSCRIPT_DEPTH: usize = 2;
/// Ends the name of the file that says where a session is running.
const STATUS_SUFFIX: &str = ".runtime.json";

pub static QWEN_CODE: Descriptor = Descriptor {
    executable: Some("qwen"),
    place: Some(Place {
        overrides: &[("QWEN_RUNTIME_DIR", ""), (ROOT_VARIABLE, "")],
        ..Place::in_home(DEFAULT_ROOT)
    }),
    session_variable: Some("QWEN_CODE_SESSION_ID"),
    forks: ForkStyle::KeepsKeys,
    tools: &[
        ("run_shell_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("write_file", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("notebook_edit", ToolKind::Edit),
        ("glob", ToolKind::Search),
        ("grep_search", ToolKind::Search),
        ("todo_write", ToolKind::TodoList),
        ("exit_plan_mode", ToolKind::Plan),
        ("ask_user_question", ToolKind::Question),
    ],
    decisions: decisions::WORDING,
    shell: ShellWording {
        not_started: &[],
        still_running: &["Background shell started."],
    },
    hooks: Hooks::on(&[
        ("SessionStart", HookEvent::SessionStart),
        ("Stop", HookEvent::ArchiveOnly),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("SessionEnd", HookEvent::SessionEnd),
    ]),
    restorer: Some(&Qwen),
    #[cfg(feature = "cli")]
    installer: Some(&Qwen),
    ..Descriptor::new(AGENT, "Qwen Code", &Qwen)
};

struct Qwen;

/// Claude Code has the same ids, but neither `parts` nor a `systemPayload`.
fn is_transcript_line(line: &Value) -> bool {
    line["uuid"].is_string()
        && line["sessionId"].is_string()
        && (line["message"]["parts"].is_array() || line["systemPayload"].is_object())
}

/// The id in the name of a chat. Other files beside it, such as `ID.ledger.jsonl`, give none.
fn chat_id(name: &str) -> Option<&str> {
    let id = split_name(name).1.strip_suffix(".jsonl")?;
    (!id.contains('.')).then_some(id)
}

/// For the transcript of a sub-agent, the name of the file that describes it.
fn description_of(name: &str) -> Option<String> {
    let stem = name.strip_suffix(".jsonl")?;
    let is_subagent = split_name(stem).1.starts_with("agent-");
    is_subagent.then(|| format!("{stem}.meta.json"))
}

impl Reader for Qwen {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for project in walk.list("projects").folders {
            let mut files_in = |folder: &str| {
                let folder = format!("{project}/{folder}");
                walk.files_below(&folder, Links::Follow, TRANSCRIPT_DEPTH)
            };
            let mut chats = files_in("chats");
            chats.retain(|file| chat_id(&file.name).is_some());
            let mut subagents = files_in("subagents");
            subagents.retain(|file| description_of(&file.name).is_some());
            for file in chats.into_iter().chain(subagents) {
                walk.found(agent, vec![file.transcript()]);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.any_record(is_transcript_line) {
            return None;
        }
        let is_in_place =
            |name: &str| matches!(name.split('/').nth(2), Some("chats" | "subagents"));
        match Source::single(AGENT, path, &["projects"]) {
            Some(source) if is_in_place(source.name()) => Some(source),
            _ => Source::single(AGENT, path, &[]),
        }
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        if let Some(name) = description_of(source.name()) {
            source.add_side_file(&name);
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::transcript(files, name, sink))
    }
}

impl Restorer for Qwen {
    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::transcript(draft))
    }

    fn destination(&self, _: &Path, name: &str, cwd: Option<&str>) -> Option<String> {
        if name.ends_with(STATUS_SUFFIX) {
            return None;
        }
        let in_project = name
            .strip_prefix("projects/")
            .and_then(|rest| rest.split_once('/'));
        let Some(cwd) = cwd else {
            return in_project.is_some().then(|| name.into());
        };
        let project = project_folder(cwd);
        Some(match in_project {
            Some((_, below)) => format!("projects/{project}/{below}"),
            None => format!("projects/{project}/chats/{name}"),
        })
    }

    /// The client opens a chat that began in another folder only if its status names this one.
    fn companion(&self, destination: &str, cwd: &str) -> Option<(String, String)> {
        let (folder, _) = split_name(destination);
        let id = chat_id(destination).filter(|_| folder.ends_with("/chats/"))?;
        let status = json!({
            "schema_version": 1,
            "session_id": id,
            "work_dir": cwd,
            // The client wants these too, and no process has the session yet.
            "pid": 0,
            "hostname": "",
            "started_at": 0,
            "qwen_version": null,
        });
        Some((format!("{folder}{id}{STATUS_SUFFIX}"), status.to_string()))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "qwen".into(),
            "--resume".into(),
            session.native_id().into(),
        ])
    }
}

/// The folder under `projects/` for a working directory.
fn project_folder(cwd: &str) -> String {
    let letter = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let name: String = cwd.encode_utf16().map(letter).collect();
    if cfg!(windows) {
        name.to_lowercase()
    } else {
        name
    }
}
