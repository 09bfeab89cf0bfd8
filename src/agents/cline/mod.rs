//! Cline, and Roo Code, which began as a fork of it.
//!
//! Cline now keeps a folder for each session. Before that it kept a folder for each task, in
//! another format, as Roo Code does.

mod batch;
mod session;
mod task;

use std::path::Path;

use serde_json::Value;

use super::editors;
use super::place::InEditors;
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{Descriptor, Files, Place, Probe, Reader, Restorer, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, Session};

pub static CLINE: Descriptor = Descriptor {
    executable: Some("cline"),
    place: Some(Place {
        overrides: &[("CLINE_DATA_DIR", ""), ("CLINE_DIR", "data")],
        in_editors: Some(InEditors {
            editors: editors::ALL,
            below: "globalStorage/saoudrizwan.claude-dev",
        }),
        ..Place::in_home(".cline/data")
    }),
    tools: &[
        ("run_commands", ToolKind::Shell),
        ("read_files", ToolKind::Read),
        ("editor", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("search_codebase", ToolKind::Search),
        ("execute_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("write_to_file", ToolKind::Write),
        ("replace_in_file", ToolKind::Edit),
        ("search_files", ToolKind::Search),
        ("ask_followup_question", ToolKind::Question),
        ("ask_question", ToolKind::Question),
    ],
    arguments: &[("old_text", Argument::Old), ("new_text", Argument::New)],
    decisions: task::DECISIONS,
    shell: task::SHELL,
    restorer: Some(&Cline),
    ..Descriptor::new(Agent::other("cline"), "Cline", &Cline)
};

pub static ROO: Descriptor = Descriptor {
    place: Some(Place::in_editors(
        editors::ALL,
        "globalStorage/rooveterinaryinc.roo-cline",
    )),
    tools: &[
        ("execute_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("write_to_file", ToolKind::Write),
        ("apply_diff", ToolKind::Edit),
        ("insert_content", ToolKind::Edit),
        ("search_and_replace", ToolKind::Edit),
        ("search_replace", ToolKind::Edit),
        ("edit_file", ToolKind::Edit),
        ("edit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("search_files", ToolKind::Search),
        ("codebase_search", ToolKind::Search),
        ("update_todo_list", ToolKind::TodoList),
        ("ask_followup_question", ToolKind::Question),
    ],
    decisions: task::DECISIONS,
    shell: task::SHELL,
    ..Descriptor::new(task::ROO_CODE, "Roo Code", &Roo)
};

struct Cline;

impl Reader for Cline {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for folder in walk.list("sessions").folders {
            let files = session_files(walk, &folder);
            if !files.is_empty() {
                walk.found(agent, files);
            }
        }
        task::discover(agent, walk);
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_session = |record: &Value| {
            record["sessionId"].is_string()
                && record["agent"].is_string()
                && record["updated_at"].is_string()
                && record["messages"].is_array()
        };
        if !probe.any_record(is_session) {
            return task::recognise(path, probe).filter(|source| source.agent == CLINE.agent);
        }
        let mut source = Source::single(CLINE.agent, path, &["sessions"])?;
        if let Some(folder) = split_name(source.name()).0.strip_suffix('/') {
            let files = session_files(&mut Walk::new(&source.root), folder);
            if files.iter().any(|file| file.name == source.name()) {
                source.files = files;
            }
        }
        Some(source)
    }

    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        if files.transcripts().iter().any(|name| task::has_file(name)) {
            task::read(agent, files, sink)
        } else {
            session::read(agent, files, sink)
        }
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "sessions/1/1.messages.json"
    }
}

/// A session's messages, those of its sub-agents, and its side files. None, without messages.
fn session_files(walk: &mut Walk, folder: &str) -> Vec<SourceFile> {
    let stem = format!("{folder}/{}", split_name(folder).1);
    let mut files = walk.list(folder).files;
    files.retain(|file| file.name.ends_with(session::MESSAGES));
    if files.is_empty() {
        return files;
    }
    files.sort_by_key(|file| !file.name.starts_with(&stem));
    let side_files = [".json", session::COMPACTION]
        .map(|ending| SourceFile::find(&walk.root, &format!("{stem}{ending}"), false));
    let transcripts = files.into_iter().map(SourceFile::transcript);
    transcripts
        .chain(side_files.into_iter().flatten())
        .collect()
}

/// A task reopens only in the extension, and only while the extension's own index has it.
impl Restorer for Cline {
    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        name.starts_with("sessions/").then(|| name.into())
    }

    fn resume_command(&self, session: &Session, transcript: &str) -> Option<Vec<String>> {
        let words = ["cline", "--id", session.native_id()];
        (!task::has_file(transcript)).then(|| words.map(Into::into).into())
    }
}

struct Roo;

impl Reader for Roo {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        task::discover(agent, walk);
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        task::recognise(path, probe).filter(|source| source.agent == ROO.agent)
    }

    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        task::read(agent, files, sink)
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "tasks/1/api_conversation_history.json"
    }
}
