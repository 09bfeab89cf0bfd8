//! Codex CLI.

mod content;
mod decisions;
#[cfg(feature = "cli")]
mod install;
mod read;
mod record;
mod replay;
mod tool;
mod typed;
mod usage;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::support::database::Database;
use super::support::json::Lenient;
use super::support::shell::ShellWording;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Links, Place, Probe, Reader, Restorer, Sink,
    Source, SourceFile, Walk, Written,
};
use crate::error::Result;
use crate::model::{Agent, Session};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Rollouts lie in folders for the year, the month and the day.
const ROLLOUT_DEPTH: usize = 4;
/// Among a session's originals, this holds only the line with its own name.
const INDEX: &str = "session_index.jsonl";

pub static CODEX: Descriptor = Descriptor {
    executable: Some("codex"),
    place: Some(Place {
        overrides: &[("CODEX_HOME", "")],
        ..Place::in_home(".codex")
    }),
    session_variable: Some("CODEX_THREAD_ID"),
    session_meta_key: Some("threadId"),
    decisions: decisions::WORDING,
    shell: ShellWording {
        not_started: &[],
        still_running: &[
            "Process running with session ID",
            "Script running with cell ID",
        ],
    },
    tools: &[
        ("shell", ToolKind::Shell),
        ("shell_command", ToolKind::Shell),
        ("exec_command", ToolKind::Shell),
        ("exec", ToolKind::Script),
        ("apply_patch", ToolKind::Patch),
        ("update_plan", ToolKind::TodoList),
        ("request_user_input", ToolKind::Question),
    ],
    hooks: Hooks::on(&[
        ("SessionStart", HookEvent::SessionStart),
        ("Stop", HookEvent::ArchiveOnly),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("SessionEnd", HookEvent::SessionEnd),
    ]),
    reader_version: 1,
    restorer: Some(&Codex),
    #[cfg(feature = "cli")]
    installer: Some(&Codex),
    ..Descriptor::new(Agent::Codex, "Codex", &Codex)
};

struct Codex;

type Rollouts = BTreeMap<String, BTreeMap<String, SourceFile>>;

/// The ids in `rollout-<time>-<thread>[_<segment>].jsonl[.zst]`. A thread's first segment has the
/// thread's own id.
fn ids_of(name: &str) -> Option<(&str, &str)> {
    let stem = split_name(name)
        .1
        .trim_end_matches(".zst")
        .strip_suffix(".jsonl")?;
    let ids = stem
        .strip_prefix("rollout-")?
        .get("2026-01-01T00-00-00-".len()..)?;
    Some(ids.split_once('_').unwrap_or((ids, ids)))
}

/// The rollouts under a root, by thread and then by segment. A plain file wins over its
/// compressed twin.
fn rollouts(walk: &mut Walk) -> Rollouts {
    let mut threads = Rollouts::new();
    for folder in FOLDERS {
        for file in walk.files_below(folder, Links::Follow, ROLLOUT_DEPTH) {
            let name = file.name.as_str();
            let (thread, segment) = match ids_of(name) {
                Some(ids) => ids,
                // A rollout that was renamed is a thread of its own.
                None if name.trim_end_matches(".zst").ends_with(".jsonl") => (name, name),
                None => continue,
            };
            let segments = threads.entry(thread.into()).or_default();
            segments.entry(segment.into()).or_insert(file);
        }
    }
    threads
}

/// The last line of the index for each thread.
fn index_lines(index: &str) -> HashMap<String, &str> {
    let mut lines = HashMap::default();
    for line in index.lines() {
        let entry: Value = serde_json::from_str(line).unwrap_or_default();
        if let Some(thread) = entry["id"].filled() {
            lines.insert(thread, line);
        }
    }
    lines
}

fn index_file(line: &str) -> SourceFile {
    SourceFile::in_memory(INDEX.into(), false, format!("{line}\n"))
}

/// A fork holds only its own turns, so the files that it builds on are archived with it.
fn add_bases(source: &mut Source) {
    let mut threads = None;
    // The list grows as it is gone through, since a base may itself be a fork.
    let mut next = 0;
    while let Some(file) = source.files.get(next) {
        next += 1;
        let header = read::header(source, &file.name).ok();
        let Some((base, _)) = header.as_ref().and_then(read::base_of) else {
            continue;
        };
        let threads = threads.get_or_insert_with(|| rollouts(&mut Walk::new(&source.root)));
        if let Some(file) = threads.values().find_map(|segments| segments.get(&base)) {
            source.add(file.clone());
        }
    }
}

impl Reader for Codex {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let index = crate::files::read_text(&walk.root.join(INDEX))
            .ok()
            .flatten()
            .unwrap_or_default();
        let index_lines = index_lines(&index);
        for (thread, segments) in rollouts(walk) {
            let mut files: Vec<_> = segments.into_values().map(SourceFile::transcript).collect();
            if let Some(line) = index_lines.get(&thread) {
                files.push(index_file(line));
            }
            walk.found(agent, files);
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours =
            |line: &Value| line["type"] == "session_meta" || line["record_type"] == "state";
        if !probe.any_record(is_ours) {
            return None;
        }
        Source::single(Agent::Codex, path, &FOLDERS)
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        add_bases(source);
        if let Some((thread, _)) = ids_of(source.name())
            && let Some(name) = name_in_database(&source.root, thread)
        {
            source.add(index_file(&json!({ "thread_name": name }).to_string()));
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        read::thread(files, sink)
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "sessions/rollout-2026-01-01T00-00-00-11111111-1111-4111-8111-111111111111.jsonl"
    }
}

impl Restorer for Codex {
    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::rollout(draft))
    }

    /// An archived rollout goes back among the live ones, where it can be resumed.
    fn destination(&self, _: &Path, name: &str, cwd: Option<&str>) -> Option<String> {
        let file = split_name(name).1;
        let day = ids_of(name)
            .and(file.get("rollout-".len().."rollout-2026-01-01".len()))?
            .replace('-', "/");
        let stays = name.starts_with("sessions/")
            || (name.starts_with("archived_sessions/") && cwd.is_none());
        Some(if stays {
            name.into()
        } else {
            format!("sessions/{day}/{file}")
        })
    }

    fn folder_option(&self) -> Option<&'static str> {
        Some("--cd")
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "codex".into(),
            "resume".into(),
            session.native_id().into(),
        ])
    }
}

fn name_in_database(root: &Path, thread: &str) -> Option<String> {
    let path = root.join("state_5.sqlite");
    if !path.is_file() {
        return None;
    }
    let database = Database::open(&path).ok()?;
    database
        .rows("SELECT name FROM threads WHERE id = ?", [thread])
        .ok()?
        .first()?["name"]
        .filled()
}
