//! Cursor: the editor's database, and the transcripts that the editor and the command line write.
//!
//! A conversation has one id in both. The transcript is a lossy copy, so its messages are previews,
//! which the editor's rows replace. [`keys`] tells how the two meet.

mod editor;
mod index;
#[cfg(feature = "cli")]
mod install;
mod keys;
mod rows;
mod stored;
mod tool;
mod transcript;

use std::path::Path;

use serde_json::Value;

use super::support::decisions::Wording;
use super::support::json::{Lenient, text_of};
use super::support::lines::mend_surrogates;
use super::tools::{Argument, ToolKind};
use super::{
    Descriptor, Dump, Files, Links, Place, Probe, Reader, Sink, Source, Walk, editors, is_rows,
};
use crate::error::Result;
use crate::model::Agent;

const AGENT: Agent = Agent::other("cursor");

pub static CURSOR: Descriptor = Descriptor {
    place: Some(Place {
        default: Some(".cursor"),
        ..Place::in_editors(&[editors::CURSOR], "")
    }),
    tools: &[
        // As the editor names them.
        ("run_terminal_command_v2", ToolKind::Shell),
        ("run_terminal_cmd", ToolKind::Shell),
        ("read_file_v2", ToolKind::Read),
        ("read_file", ToolKind::Read),
        ("edit_file_v2", ToolKind::Edit),
        ("edit_file", ToolKind::Edit),
        ("search_replace", ToolKind::Edit),
        ("delete_file", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("ripgrep_raw_search", ToolKind::Search),
        ("glob_file_search", ToolKind::Search),
        ("grep_search", ToolKind::Search),
        ("file_search", ToolKind::Search),
        ("codebase_search", ToolKind::Search),
        ("semantic_search_full", ToolKind::Search),
        ("todo_write", ToolKind::TodoList),
        ("create_plan", ToolKind::Plan),
        // As the transcripts name them.
        ("shell", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("strreplace", ToolKind::Edit),
        ("delete", ToolKind::Edit),
        ("applypatch", ToolKind::Patch),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("semanticsearch", ToolKind::Search),
        ("todowrite", ToolKind::TodoList),
        ("createplan", ToolKind::Plan),
    ],
    arguments: &[
        ("relativeWorkspacePath", Argument::Path),
        ("targetFile", Argument::Path),
        ("target_file", Argument::Path),
        ("contents", Argument::Content),
    ],
    decisions: Wording {
        refusals: &[tool::REFUSAL],
        ..Wording::NONE
    },
    #[cfg(feature = "cli")]
    installer: Some(&Cursor),
    ..Descriptor::new(AGENT, "Cursor", &Cursor)
};

/// Below the editor's `User` folder.
const DATABASE: &str = "globalStorage/state.vscdb";
/// In each project's folder below `.cursor/projects`.
const TRANSCRIPTS: &str = "agent-transcripts";
/// Beside [`TRANSCRIPTS`]. It names the project's folder, once the user has trusted that.
const TRUST_FILE: &str = ".workspace-trusted";
/// A sub-agent's transcript is `PARENT/subagents/ID.jsonl`.
const TRANSCRIPT_DEPTH: usize = 3;

struct Cursor;

impl Reader for Cursor {
    /// The root is `.cursor`, or the editor's `User` folder.
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        walk.sources
            .extend(Source::database(agent, &walk.root, DATABASE));
        for project in walk.list("projects").folders {
            let folder = format!("{project}/{TRANSCRIPTS}");
            for file in walk.files_below(&folder, Links::Follow, TRANSCRIPT_DEPTH) {
                if file.name.ends_with(".jsonl") {
                    walk.found(agent, vec![file.transcript()]);
                }
            }
        }
        // Older versions wrote the copy as plain text, which is no sign of a new format.
        walk.newest_nested
            .take_if(|file| file.name.ends_with(".txt"));
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if probe.has_tables(&[rows::TABLE]) {
            let file = Source::single(AGENT, path, &["globalStorage"])?;
            return Source::database(AGENT, &file.root, file.name());
        }
        let is_in_place = path.iter().any(|part| part == TRANSCRIPTS);
        let is_ours = probe.any_record(|record| {
            let content = &record["message"]["content"];
            record["role"].is_string()
                && record["type"].is_null()
                && content.is_array()
                && (is_in_place || text_of(content).contains(transcript::QUERY_START))
        });
        if !is_ours {
            return None;
        }
        let anchors: &[&str] = if is_in_place { &["projects"] } else { &[] };
        Source::single(AGENT, path, anchors)
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        if let Some(project) = project_of(source.name()) {
            source.add_side_file(&format!("{project}/{TRUST_FILE}"));
        }
        Ok(())
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        rows::dump(source, dump)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        for name in files.transcripts() {
            if is_rows(&name) {
                editor::read(files, &name, sink)?;
            } else {
                transcript::read(files, &name, sink)?;
            }
        }
        Ok(())
    }
}

/// The folder below the root that holds a transcript's project.
fn project_of(name: &str) -> Option<&str> {
    name.split_once(TRANSCRIPTS)?.0.strip_suffix('/')
}

/// The JSON in a string, or any other value as it is. The editor cuts long texts in the middle of
/// a character, which a strict parser refuses.
fn unpack(value: &Value) -> Value {
    match value.as_str() {
        Some(json) => serde_json::from_str(&mend_surrogates(json)).unwrap_or_default(),
        None => value.unpacked(),
    }
}
