//! Claude Code, and CrabCode, which keeps the same files in another root.

mod content;
mod decisions;
mod header;
mod history;
#[cfg(feature = "cli")]
mod install;
mod progress;
mod queue;
mod read;
mod record;
mod state;
mod thread;
mod tree;
mod usage;
mod user_text;
mod write;

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use serde_json::Value;

use super::support::json::json_file;
use super::support::shell::ShellWording;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Continuation, Descriptor, Draft, Files, HookEvent, Hooks, Place, Probe, Reader, Recognition,
    Restorer, Sink, Source, SourceFile, Walk, Written,
};
use super::{Loss, Retention};
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Session};

pub static CLAUDE_CODE: Descriptor = Descriptor {
    executable: Some("claude"),
    place: Some(Place {
        overrides: &[("CLAUDE_CONFIG_DIR", "")],
        ..Place::in_home(".claude")
    }),
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    #[cfg(feature = "cli")]
    installer: Some(&install::Settings {
        state_file: ".claude.json",
        root_variable: "CLAUDE_CONFIG_DIR",
    }),
    ..family_member(Agent::Claude, "Claude Code")
};

pub static CRABCODE: Descriptor = Descriptor {
    executable: Some("crabcode"),
    place: Some(Place {
        overrides: &[("CRABCODE_CONFIG_DIR", ""), ("CRABCODE_HOME", ".crabcode")],
        ..Place::in_home(".crabcode")
    }),
    #[cfg(feature = "cli")]
    installer: Some(&install::Settings {
        state_file: ".crabcode.json",
        root_variable: "CRABCODE_CONFIG_DIR",
    }),
    ..family_member(Agent::Crabcode, "CrabCode")
};

/// What the two agents have in common.
const fn family_member(agent: Agent, product: &'static str) -> Descriptor {
    Descriptor {
        forks: ForkStyle::KeepsKeys,
        decisions: decisions::WORDING,
        shell: ShellWording {
            not_started: &["<tool_use_error>"],
            still_running: &["Command running in background"],
        },
        tools: TOOLS,
        hooks: Hooks::on(EVENTS),
        recognition: Recognition::Loose,
        reader_version: 3,
        restorer: Some(&Claude),
        ..Descriptor::new(agent, product, &Claude)
    }
}

const TOOLS: &[(&str, ToolKind)] = &[
    ("bash", ToolKind::Shell),
    ("read", ToolKind::Read),
    ("write", ToolKind::Write),
    ("edit", ToolKind::Edit),
    ("multiedit", ToolKind::Edit),
    ("notebookedit", ToolKind::Edit),
    ("grep", ToolKind::Search),
    ("glob", ToolKind::Search),
    ("todowrite", ToolKind::TodoList),
    ("taskcreate", ToolKind::TaskCreate),
    ("taskupdate", ToolKind::TaskUpdate),
    ("exitplanmode", ToolKind::Plan),
    ("askuserquestion", ToolKind::Question),
];

const EVENTS: &[(&str, HookEvent)] = &[
    ("SessionStart", HookEvent::SessionStart),
    ("Stop", HookEvent::ArchiveOnly),
    ("PreCompact", HookEvent::BeforeCompaction),
    ("SessionEnd", HookEvent::SessionEnd),
];

struct Claude;

impl Reader for Claude {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let histories: HashSet<_> = walk
            .list_sessions("file-history")
            .folders
            .into_iter()
            .collect();
        for project in walk.list("projects").folders {
            discover_project(agent, walk, &project, &histories);
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.any_record(is_transcript_line) {
            return None;
        }
        let is_crabcode = path.iter().any(|part| part == ".crabcode");
        let agent = if is_crabcode {
            Agent::Crabcode
        } else {
            Agent::Claude
        };
        let mut source = Source::single(agent, path, &["projects"])?;
        let stem = source.name().trim_end_matches(".jsonl").to_owned();
        let mut walk = Walk::new(&source.root);
        let mut beside = walk.side_files(&stem);
        beside.retain(|file| subagent_stem(&file.name).is_none());
        beside.extend(walk.side_files(&history_folder(&stem)));
        beside.extend(SourceFile::find(
            &source.root,
            &format!("{stem}.meta.json"),
            false,
        ));
        source.files.extend(beside);
        Some(source)
    }

    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::transcript(agent, files, name, sink))
    }

    fn can_continue(&self) -> bool {
        true
    }

    fn read_on(
        &self,
        agent: Agent,
        files: &dyn Files,
        state: Option<&[u8]>,
        sink: &mut dyn Sink,
    ) -> Result<Continuation> {
        match files.transcripts().as_slice() {
            [name] => read::growing_transcript(agent, files, name, state, sink),
            _ => Ok(Continuation::Failed),
        }
    }

    fn retention(&self, _: Agent, root: &Path) -> Retention {
        const DEFAULT_DAYS: u64 = 30;
        let settings = json_file(&root.join("settings.json"));
        let days = settings["cleanupPeriodDays"]
            .as_u64()
            .unwrap_or(DEFAULT_DAYS);
        Retention::new(
            Loss::after_hours(days.saturating_mul(24)),
            format!("deletes a transcript {days} days after its last change (cleanupPeriodDays)"),
        )
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "projects/shop/1.jsonl"
    }
}

impl Restorer for Claude {
    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::transcript(draft))
    }

    fn destination(&self, _: &Path, name: &str, cwd: Option<&str>) -> Option<String> {
        if name.starts_with("file-history/") {
            return Some(name.into());
        }
        let in_project = name
            .strip_prefix("projects/")
            .and_then(|rest| rest.split_once('/'));
        let Some(cwd) = cwd else {
            return in_project.is_some().then(|| name.into());
        };
        let below = in_project.map_or(name, |(_project, below)| below);
        Some(format!("projects/{}/{below}", project_folder(cwd)))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            session.agent().to_string(),
            "--resume".into(),
            session.native_id().into(),
        ])
    }
}

fn is_transcript_line(line: &Value) -> bool {
    let ids = ["sessionId", "uuid", "leafUuid"];
    line["type"].is_string() && ids.iter().any(|field| line[field].is_string())
}

/// `histories` are the folders under `file-history/`.
fn discover_project(agent: Agent, walk: &mut Walk, project: &str, histories: &HashSet<String>) {
    let listing = walk.list_sessions(project);
    let mut side_folders: BTreeSet<_> = listing.folders.into_iter().collect();
    for file in listing.files {
        let Some(stem) = file.name.strip_suffix(".jsonl").map(str::to_owned) else {
            continue;
        };
        let mut files = vec![file.transcript()];
        if side_folders.remove(&stem) {
            files.extend(side_files(agent, walk, &stem));
        }
        let history = history_folder(&stem);
        if histories.contains(&history) {
            files.extend(walk.side_files(&history));
        }
        walk.found(agent, files);
    }
    // Sub-agents can outlive their session's transcript.
    for folder in &side_folders {
        if uuid::Uuid::try_parse(split_name(folder).1).is_ok() {
            side_files(agent, walk, folder);
        }
    }
}

/// Where the copies of the files that a session edited are kept.
fn history_folder(transcript_stem: &str) -> String {
    format!("file-history/{}", split_name(transcript_stem).1)
}

/// For the transcript or the description of a sub-agent, the name that the two share.
fn subagent_stem(name: &str) -> Option<&str> {
    let stem = name
        .strip_suffix(".jsonl")
        .or_else(|| name.strip_suffix(".meta.json"))?;
    (stem.contains("/subagents/") && split_name(stem).1.starts_with("agent-")).then_some(stem)
}

/// The side files of a session. Its sub-agents become sources of their own.
fn side_files(agent: Agent, walk: &mut Walk, folder: &str) -> Vec<SourceFile> {
    let (subagents, rest): (Vec<_>, _) = walk
        .side_files(folder)
        .into_iter()
        .partition(|file| subagent_stem(&file.name).is_some());
    for files in subagents.chunk_by(|a, b| subagent_stem(&a.name) == subagent_stem(&b.name)) {
        let files = files.iter().map(|file| SourceFile {
            is_transcript: file.name.ends_with(".jsonl"),
            ..file.clone()
        });
        walk.found(agent, files.collect());
    }
    rest
}

/// The folder under `projects/` for a working directory.
fn project_folder(cwd: &str) -> String {
    const LONGEST: usize = 200;
    let letter = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let name: String = cwd.encode_utf16().map(letter).collect();
    if name.len() <= LONGEST {
        return name;
    }
    // The client shortens the name, and adds Java's hash of the whole path.
    let mut hash = 0_i32;
    for unit in cwd.encode_utf16() {
        hash = hash.wrapping_mul(31).wrapping_add(unit.into());
    }
    format!("{}-{}", &name[..LONGEST], base_36(hash.unsigned_abs()))
}

fn base_36(mut number: u32) -> String {
    let mut digits = Vec::new();
    loop {
        digits.extend(char::from_digit(number % 36, 36));
        number /= 36;
        if number == 0 {
            return digits.iter().rev().collect();
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn project_folders_are_named_as_the_client_names_them() {
        assert_eq!(
            super::project_folder("/home/dev/My Notes v1.2/café 数据库"),
            "-home-dev-My-Notes-v1-2-caf-----"
        );
        assert_eq!(super::project_folder("/🦀"), "---");
    }
}
