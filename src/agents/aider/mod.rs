//! Aider, which appends every launch in a project to one Markdown file there.
//!
//! Each launch is a session, and its part of the file is its original. The file is thus treated as
//! a database is, and is never archived whole.

mod credentials;
mod edits;
mod entries;
mod read;

use std::path::Path;

use foldhash::HashMap;

use super::support::lines;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{Descriptor, Dump, Files, Probe, Reader, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, Digest, MessageKey};
use entries::{Launch, Speaker};

const AGENT: Agent = Agent::other("aider");
const HISTORY: &str = ".aider.chat.history.md";
/// Enough of a file for the heading of its first launch.
const OPENING_BYTES: u64 = 256;

pub static AIDER: Descriptor = Descriptor {
    is_in_projects: true,
    // Aider has no tools. These are the calls as which we give the edits that it applied.
    tools: &[("edit", ToolKind::Edit), ("write", ToolKind::Write)],
    ..Descriptor::new(AGENT, "Aider", &Aider)
};

struct Aider;

impl Reader for Aider {
    /// The root is a project's folder.
    fn discover(&self, _: Agent, walk: &mut Walk) {
        walk.sources.extend(history(&walk.root, HISTORY));
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if matches!(probe, Probe::Tables(_)) {
            return None;
        }
        let source = history(path.parent()?, path.file_name()?.to_str()?)?;
        let mut opening = source.clone();
        for file in &mut opening.files {
            file.size = file.size.min(OPENING_BYTES);
        }
        let text = lines::whole(&opening, opening.name()).ok()?;
        let is_ours = source.name() == HISTORY || text.trim_start().starts_with(entries::HEADING);
        is_ours.then_some(source)
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        let text = lines::whole(source, source.name())?;
        let folder = source.root.to_string_lossy();
        let mut occurrences: HashMap<MessageKey, usize> = HashMap::default();
        for launch in entries::launches(&text) {
            let Some(identity) = identity_of(&launch) else {
                continue;
            };
            let seen = occurrences.entry(identity).or_default();
            let name = format!("{HISTORY}.launches/{:016x}.md", identity.nth(*seen).0);
            *seen += 1;
            let state = Digest::of(launch.text.as_bytes());
            if (dump.wants)(&name, state) {
                let files = vec![
                    SourceFile::in_memory(name.clone(), true, credentials::masked(&launch)),
                    SourceFile::in_memory(folder_file_of(&name), false, folder.as_bytes()),
                ];
                (dump.take)(Source::new(AGENT, &source.root, files), state)?;
            }
        }
        Ok(())
    }

    /// Any text is taken for a reply, so there is no record that is not understood.
    fn count_history(&self, _: &Source) -> Result<u64> {
        Ok(0)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        for name in files.transcripts() {
            let id = split_name(&name).1.trim_end_matches(".md");
            let folder = lines::whole(files, &folder_file_of(&name)).ok();
            for launch in entries::launches(&lines::whole(files, &name)?) {
                read::launch(&launch, id, folder.clone(), sink)?;
            }
        }
        Ok(())
    }
}

fn history(root: &Path, name: &str) -> Option<Source> {
    let file = SourceFile::find(root, name, true)?;
    Some(Source {
        is_database: true,
        ..Source::new(AGENT, root, vec![file])
    })
}

/// Our name for the path of a launch's project, which its text does not state.
fn folder_file_of(launch: &str) -> String {
    format!("{launch}.folder")
}

/// What stays the same while a launch grows, or its project moves. The repository tells apart the
/// worktrees in which a script starts one prompt at once. `None` until something has been typed.
fn identity_of(launch: &Launch) -> Option<MessageKey> {
    let mut identity = MessageKey::of(&launch.started.to_string());
    for entry in launch.without_torn_line().entries() {
        let text = entry.text();
        if entry.speaker == Speaker::Person {
            return Some(identity.join(text));
        }
        if text.starts_with("Git repo: ") {
            identity = identity.join(text);
        }
    }
    None
}
