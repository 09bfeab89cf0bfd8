//! Antigravity's command line: the transcript that it logs for each conversation.
//!
//! Its real store is a database of protobuf messages, which is not read.

mod read;
mod step;

use std::path::Path;

use serde_json::{Value, json};

use super::support::json::Lenient;
use super::support::lines::{self, Outcome};
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{Descriptor, Files, Place, Probe, Reader, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, tool};

const AGENT: Agent = Agent::other("antigravity");

pub static ANTIGRAVITY: Descriptor = Descriptor {
    place: Some(Place::in_home(".gemini/antigravity-cli")),
    tools: &[
        ("run_command", ToolKind::Shell),
        ("view_file", ToolKind::Read),
        ("write_to_file", ToolKind::Write),
        ("replace_file_content", ToolKind::Edit),
        ("multi_replace_file_content", ToolKind::Edit),
        ("grep_search", ToolKind::Search),
        ("find_by_name", ToolKind::Search),
    ],
    arguments: &[
        ("CommandLine", Argument::Command),
        ("AbsolutePath", Argument::Path),
        ("TargetFile", Argument::Path),
        ("CodeContent", Argument::Content),
        ("TargetContent", Argument::Old),
        ("ReplacementContent", Argument::New),
    ],
    ..Descriptor::new(AGENT, "Antigravity CLI", &Antigravity)
};

/// Below a conversation's folder.
const LOGS: &str = "/.system_generated/logs/";
/// It has long texts cut short.
const SHORT: &str = "transcript.jsonl";
const FULL: &str = "transcript_full.jsonl";
/// The prompts of all conversations, each with its folder.
const HISTORY: &str = "history.jsonl";

struct Antigravity;

/// The id in the name of a transcript that lies in its own place.
fn conversation_of(name: &str) -> Option<&str> {
    Some(tool::file_name(name.split_once(LOGS)?.0))
}

fn transcripts_in(root: &Path, logs: &str) -> Vec<SourceFile> {
    let find = |name| SourceFile::find(root, &format!("{logs}{name}"), true);
    [SHORT, FULL].into_iter().filter_map(find).collect()
}

impl Reader for Antigravity {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for folder in walk.list_sessions("brain").folders {
            let files = transcripts_in(&walk.root, &format!("{folder}{LOGS}"));
            if !files.is_empty() {
                walk.found(agent, files);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.any_record(|step| step["step_index"].is_u64() && step["source"].is_string()) {
            return None;
        }
        let mut source = Source::single(AGENT, path, &["brain"])?;
        if conversation_of(source.name()).is_some() {
            for file in transcripts_in(&source.root, split_name(source.name()).0) {
                source.add(file);
            }
        }
        Some(source)
    }

    /// Of the shared history, only this conversation's folder is kept.
    fn gather(&self, source: &mut Source) -> Result<()> {
        let Some(id) = conversation_of(source.name()) else {
            return Ok(());
        };
        let Some(history) = SourceFile::find(&source.root, HISTORY, false) else {
            return Ok(());
        };
        let history = Source::new(AGENT, &source.root, vec![history]);
        let mut entry = None;
        lines::each_record(&history, HISTORY, |line| {
            if line.contains(id)
                && let Ok(record) = serde_json::from_str::<Value>(line)
                && record["conversationId"] == id
                && let Some(workspace) = record["workspace"].filled()
            {
                entry = Some(json!({ "conversationId": id, "workspace": workspace }));
                return Ok(Outcome::Stop);
            }
            Ok(Outcome::Read)
        })?;
        if let Some(entry) = entry {
            let line = format!("{entry}\n");
            source.add(SourceFile::in_memory(HISTORY.into(), false, line));
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        read::session(files, sink)
    }
}
