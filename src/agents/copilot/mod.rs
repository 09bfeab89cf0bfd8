//! GitHub Copilot CLI. Each session is a folder with a log of events.

mod content;
mod decisions;
#[cfg(feature = "cli")]
mod install;
mod read;
mod side_files;
mod thread;
mod usage;
mod write;

use std::path::Path;

use super::support::shell::ShellWording;
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Place, Probe, Reader, Restorer, Sink, Source,
    SourceFile, Walk, Written,
};
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Session};

const AGENT: Agent = Agent::other("copilot");
/// Nothing else in the root is opened, since the login may lie there.
const SESSIONS: &str = "session-state";
const EVENTS: &str = "events.jsonl";

pub static COPILOT_CLI: Descriptor = Descriptor {
    executable: Some("copilot"),
    place: Some(Place {
        overrides: &[("COPILOT_HOME", "")],
        ..Place::in_home(".copilot")
    }),
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    forks: ForkStyle::KeepsKeys,
    tools: &[
        ("bash", ToolKind::Shell),
        ("powershell", ToolKind::Shell),
        ("view", ToolKind::Read),
        ("create", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("grep", ToolKind::Search),
        ("rg", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("ask_user", ToolKind::Question),
    ],
    arguments: &[
        ("file_text", Argument::Content),
        ("old_str", Argument::Old),
        ("new_str", Argument::New),
    ],
    decisions: decisions::WORDING,
    shell: ShellWording {
        not_started: &["Permission denied and could not request permission from user"],
        still_running: &["<command started in "],
    },
    hooks: Hooks {
        takes_bare_context: true,
        // Under these names for its events, the client sends the same fields as other agents do.
        ..Hooks::on(&[
            ("SessionStart", HookEvent::SessionStart),
            // No event follows a compaction, so the next prompt's serves.
            ("UserPromptSubmit", HookEvent::BeforePrompt),
            ("Stop", HookEvent::ArchiveOnly),
            ("PreCompact", HookEvent::BeforeCompaction),
            ("SessionEnd", HookEvent::SessionEnd),
        ])
    },
    restorer: Some(&Copilot),
    #[cfg(feature = "cli")]
    installer: Some(&Copilot),
    ..Descriptor::new(AGENT, "Copilot CLI", &Copilot)
};

struct Copilot;

/// A transcript's folder, with its closing slash, if that belongs to its session alone.
fn own_folder(transcript: &str) -> Option<&str> {
    let (folder, file) = split_name(transcript);
    (file == EVENTS).then_some(folder)
}

impl Reader for Copilot {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let listing = walk.list_sessions(SESSIONS);
        for folder in listing.folders {
            let Some(events) = SourceFile::find(&walk.root, &format!("{folder}/{EVENTS}"), true)
            else {
                continue;
            };
            let mut files = vec![events];
            files.extend(side_files::edited_by_hand(
                &walk.root,
                &format!("{folder}/"),
            ));
            walk.found(agent, files);
        }
        // Early releases gave a session no folder.
        for file in listing.files {
            if file.name.ends_with(".jsonl") {
                walk.found(agent, vec![file.transcript()]);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|event| {
            event["type"] == "session.start" && event["data"]["sessionId"].is_string()
        });
        if !is_ours {
            return None;
        }
        Source::single(AGENT, path, &[SESSIONS])
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        if let Some(folder) = own_folder(source.name()) {
            for file in side_files::all(&source.root, folder) {
                source.add(file);
            }
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::session(files, name, sink))
    }
}

impl Restorer for Copilot {
    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::session(draft))
    }

    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        let (top, _) = name.split_once('/')?;
        (top == SESSIONS).then(|| name.into())
    }

    fn folder_option(&self) -> Option<&'static str> {
        Some("-C")
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        let option = format!("--resume={}", session.native_id());
        Some(vec!["copilot".into(), option])
    }
}
