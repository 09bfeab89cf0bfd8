//! Gemini CLI.

mod content;
mod decisions;
mod header;
#[cfg(feature = "cli")]
mod install;
mod log;
mod message;
mod read;
mod user_text;
mod write;

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::place::Sandboxed;
use super::support::json::json_file;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Links, Place, Probe, Reader, Restorer, Sink,
    Source, SourceFile, Walk, Written,
};
use super::{Loss, Retention};
use crate::error::Result;
use crate::model::{Agent, Session, Timestamp, tool};

/// In each project's folder, the file that holds the project's path.
const MARKER: &str = ".project_root";
/// The chats of sub-agents lie in folders below those of their sessions.
const CHAT_DEPTH: usize = 3;

pub static GEMINI_CLI: Descriptor = Descriptor {
    executable: Some("gemini"),
    place: Some(Place {
        overrides: &[("GEMINI_CLI_HOME", ".gemini")],
        // Seatbelt, on macOS, keeps the client from writing to its usual folder.
        sandboxed: Some(Sandboxed {
            folder: ".cache/.gemini",
            setting: ("GEMINI_SANDBOX", "sandbox-exec"),
        }),
        ..Place::in_home(".gemini")
    }),
    session_variable: Some("GEMINI_SESSION_ID"),
    decisions: decisions::WORDING,
    tools: &[
        ("run_shell_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("write_file", ToolKind::Write),
        ("replace", ToolKind::Edit),
        ("glob", ToolKind::Search),
        ("grep_search", ToolKind::Search),
        ("search_file_content", ToolKind::Search),
        ("write_todos", ToolKind::TodoList),
        ("exit_plan_mode", ToolKind::Plan),
        ("ask_user", ToolKind::Question),
    ],
    hooks: Hooks::on(&[
        ("SessionStart", HookEvent::SessionStart),
        // No event follows a compression, so the next prompt's serves.
        ("BeforeAgent", HookEvent::BeforePrompt),
        ("AfterAgent", HookEvent::ArchiveOnly),
        ("PreCompress", HookEvent::ArchiveOnly),
        ("SessionEnd", HookEvent::SessionEnd),
    ]),
    reader_version: 1,
    restorer: Some(&Gemini),
    #[cfg(feature = "cli")]
    installer: Some(&Gemini),
    ..Descriptor::new(Agent::Gemini, "Gemini CLI", &Gemini)
};

struct Gemini;

fn project_hash(cwd: &str) -> String {
    Sha256::digest(cwd)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn marker_of(transcript: &str) -> Option<String> {
    Some(format!("{}/{MARKER}", transcript.split_once("/chats/")?.0))
}

/// Reads an age such as `30d`, in which `m` stands for months.
fn hours_in(age: &str) -> Option<u64> {
    const UNITS: [(char, u64); 4] = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)];
    UNITS.into_iter().find_map(|(unit, hours)| {
        let number: u64 = age.strip_suffix(unit)?.parse().ok()?;
        number.checked_mul(hours)
    })
}

impl Reader for Gemini {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for project in walk.list("tmp").folders {
            let mut chats =
                walk.files_below(&format!("{project}/chats"), Links::Follow, CHAT_DEPTH);
            chats.retain(|file| file.name.ends_with(".json") || file.name.ends_with(".jsonl"));
            // Resuming a `.json` leaves a `.jsonl` twin beside it.
            for twins in chats.chunk_by(|a, b| b.name.strip_prefix(&a.name) == Some("l")) {
                walk.found(
                    agent,
                    twins.iter().cloned().map(SourceFile::transcript).collect(),
                );
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|record| {
            record["sessionId"].is_string() && record["projectHash"].is_string()
        });
        if !is_ours {
            return None;
        }
        match Source::single(Agent::Gemini, path, &["tmp"]) {
            Some(source) if source.name().contains("/chats/") => Some(source),
            _ => Source::single(Agent::Gemini, path, &[]),
        }
    }

    /// Adds the marker, which is made from the client's list of projects where there is none.
    fn gather(&self, source: &mut Source) -> Result<()> {
        let Some(marker) = marker_of(source.name()) else {
            return Ok(());
        };
        if let Some(file) = SourceFile::find(&source.root, &marker, false) {
            source.files.push(file);
        } else if let Some(folder) = marker.split('/').nth(1)
            && let Some(project) = registered_project(&source.root, folder)
        {
            source
                .files
                .push(SourceFile::in_memory(marker, false, project));
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::chat(files, name, sink))
    }

    fn retention(&self, _: Agent, root: &Path) -> Retention {
        let retention = &json_file(&root.join("settings.json"))["general"]["sessionRetention"];
        if retention["enabled"] == false {
            let description = "keeps sessions (general.sessionRetention is off)";
            return Retention::new(Loss::Never, description);
        }
        let age = retention["maxAge"].as_str().unwrap_or("30d");
        Retention::new(
            hours_in(age).map_or(Loss::AnyTime, Loss::after_hours),
            format!("deletes sessions after {age} (general.sessionRetention)"),
        )
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "tmp/shop/chats/session-1.jsonl"
    }
}

impl Restorer for Gemini {
    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::chat(draft))
    }

    fn destination(&self, root: &Path, name: &str, cwd: Option<&str>) -> Option<String> {
        let Some(cwd) = cwd else {
            return name.starts_with("tmp/").then(|| name.into());
        };
        let chat = name.split_once("/chats/").map_or(name, |(_, chat)| chat);
        (!name.ends_with(MARKER)).then(|| format!("tmp/{}/chats/{chat}", project_folder(root, cwd)))
    }

    fn companion(&self, destination: &str, cwd: &str) -> Option<(String, String)> {
        Some((marker_of(destination)?, cwd.into()))
    }

    /// The clean-up goes by the `lastUpdated` inside the file, not by its time on disk.
    fn renewal(&self, name: &str, session: &Session) -> Option<String> {
        const NEARLY_EXPIRED: Duration = Duration::from_secs(25 * 24 * 3600);
        let is_due = name.ends_with(".jsonl")
            && Timestamp::now().since(session.last_active()) > NEARLY_EXPIRED;
        if !is_due {
            return None;
        }
        let update = json!({ "$set": { "lastUpdated": Timestamp::now() } });
        Some(format!("\n{update}\n"))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "gemini".into(),
            "--resume".into(),
            session.native_id().into(),
        ])
    }
}

/// The path of the project that a folder under `tmp/` is for. Old clients named it by a hash.
fn registered_project(root: &Path, folder: &str) -> Option<String> {
    let registry = json_file(&root.join("projects.json"));
    for (path, name) in registry["projects"].as_object()? {
        if name == folder || project_hash(path) == folder {
            return Some(path.clone());
        }
    }
    None
}

/// The folder under `tmp/` that the client has for a project, or the one that it will adopt by its
/// marker.
fn project_folder(root: &Path, cwd: &str) -> String {
    let registry = json_file(&root.join("projects.json"));
    let projects = &registry["projects"];
    if let Some(folder) = projects[cwd].as_str()
        && super::is_safe_id(folder)
    {
        return folder.into();
    }
    let owner = |folder: &str| {
        let marker = root.join("tmp").join(folder).join(MARKER);
        crate::files::read_text(&marker).ok().flatten()
    };
    let is_taken = |folder: &str| {
        let is_registered = projects
            .as_object()
            .is_some_and(|all| all.values().any(|name| name == folder));
        is_registered || owner(folder).is_some_and(|owner| owner.trim() != cwd)
    };
    for name in Walk::new(root).list("tmp").folders {
        let (_, folder) = split_name(&name);
        if owner(folder).is_some() && !is_taken(folder) {
            return folder.into();
        }
    }
    let mut base = crate::text::slug(tool::file_name(cwd));
    if !super::is_safe_id(&base) {
        base = "project".into();
    }
    let mut folder = base.clone();
    let mut number = 0;
    while is_taken(&folder) {
        number += 1;
        folder = format!("{base}-{number}");
    }
    folder
}
