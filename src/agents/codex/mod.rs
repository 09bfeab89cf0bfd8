//! Codex CLI.

#[cfg(feature = "cli")]
mod install;
mod read;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::support::database::Database;
use super::support::json::Lenient;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Place, Probe, Reader, Restorer, Sink, Source,
    SourceFile, Walk, Written,
};
use crate::error::Result;
use crate::model::{Agent, Session};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Among a session's originals, this holds only the line with its own name.
const INDEX: &str = "session_index.jsonl";

pub static CODEX: Descriptor = Descriptor {
    executable: Some("codex"),
    place: Some(Place {
        overrides: &[("CODEX_HOME", "")],
        ..Place::in_home(".codex")
    }),
    session_variable: Some("CODEX_THREAD_ID"),
    tools: &[
        ("shell", ToolKind::Shell),
        ("shell_command", ToolKind::Shell),
        ("exec_command", ToolKind::Shell),
        ("exec", ToolKind::Script),
        ("apply_patch", ToolKind::Patch),
        ("update_plan", ToolKind::TodoList),
    ],
    hooks: Hooks::on(&[
        ("SessionStart", HookEvent::SessionStart),
        ("Stop", HookEvent::ArchiveOnly),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("SessionEnd", HookEvent::SessionEnd),
    ]),
    reader_version: 0,
    restorer: Some(&Codex),
    #[cfg(feature = "cli")]
    installer: Some(&Codex),
    ..Descriptor::new(Agent::Codex, "Codex", &Codex)
};

struct Codex;

/// The ids in `rollout-<time>-<thread>[_<segment>].jsonl[.zst]`. A thread's first segment has the thread's own id.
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

/// The rollouts under a root, by thread and then by segment. A plain file wins over its compressed twin.
fn rollouts(walk: &mut Walk) -> BTreeMap<String, BTreeMap<String, SourceFile>> {
    let mut threads: BTreeMap<String, BTreeMap<String, SourceFile>> = BTreeMap::new();
    for file in FOLDERS
        .iter()
        .flat_map(|folder| walk.below(folder, true, 4))
    {
        let is_rollout = file.name.trim_end_matches(".zst").ends_with(".jsonl");
        if let Some((thread, segment)) =
            ids_of(&file.name).or(is_rollout.then_some((&file.name, &file.name)))
        {
            threads
                .entry(thread.into())
                .or_default()
                .entry(segment.into())
                .or_insert(file);
        }
    }
    threads
}

impl Reader for Codex {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let index = crate::files::read_text(&walk.root.join(INDEX))
            .ok()
            .flatten()
            .unwrap_or_default();
        let entry = |line| {
            Some((
                serde_json::from_str::<Value>(line).ok()?["id"].filled()?,
                line,
            ))
        };
        let names: foldhash::HashMap<String, &str> = index.lines().filter_map(entry).collect();
        for (thread, segments) in rollouts(walk) {
            let name = names
                .get(&thread)
                .map(|line| SourceFile::in_memory(INDEX.into(), false, format!("{line}\n")));
            walk.found(
                agent,
                segments
                    .into_values()
                    .map(SourceFile::transcript)
                    .chain(name)
                    .collect(),
            );
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours =
            |line: &Value| line["type"] == "session_meta" || line["record_type"] == "state";
        Source::single(Agent::Codex, path, &FOLDERS).filter(|_| probe.any_record(is_ours))
    }

    /// A fork holds only its own turns, so the files that it builds on are archived with it.
    fn gather(&self, source: &mut Source) -> Result<()> {
        let (mut next, mut all) = (0, None);
        while let Some(file) = source.files.get(next) {
            next += 1;
            if let Some((base, _)) = read::header(source, &file.name)
                .ok()
                .as_ref()
                .and_then(read::base_of)
            {
                let all = all.get_or_insert_with(|| rollouts(&mut Walk::new(&source.root)));
                all.values()
                    .find_map(|segments| segments.get(&base))
                    .into_iter()
                    .for_each(|file| source.add(file.clone()));
            }
        }
        if let Some(name) =
            ids_of(source.name()).and_then(|(thread, _)| name_in_database(&source.root, thread))
        {
            source.add(SourceFile::in_memory(
                INDEX.into(),
                false,
                format!("{}\n", json!({ "thread_name": name })),
            ));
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
    let database = Database::open(&root.join("state_5.sqlite")).ok()?;
    database
        .rows("SELECT name FROM threads WHERE id = ?", [thread])
        .ok()?
        .first()?["name"]
        .filled()
}
