//! OpenCode: the databases of versions 1 and 2, and the folder of JSON files that came before.
//!
//! Version 2 copies the sessions of version 1 into tables of its own. So that a message has the same
//! key in both, everything is read in the shape of version 1.

mod commands;
mod content;
mod decisions;
mod from_v2;
#[cfg(feature = "cli")]
mod install;
mod load;
mod message;
mod read;
mod restore;
mod rows;
mod stored;
mod to_v2;
mod upgrade;
mod write;

use std::path::Path;

use super::support::json::Lenient;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Dump, Files, HookEvent, Hooks, Links, Place, Probe, Reader, Sink, Source,
    SourceFile, Walk,
};
use crate::error::Result;
use crate::files;
use crate::model::{Agent, ForkStyle};
use stored::Stored;

pub static OPENCODE: Descriptor = Descriptor {
    executable: Some("opencode"),
    session_meta_key: Some("ai.opencode/sessionID"),
    place: Some(Place {
        overrides: &[("XDG_DATA_HOME", "opencode")],
        file_variable: Some("OPENCODE_DB"),
        ..Place::in_home(".local/share/opencode")
    }),
    forks: ForkStyle::KeepsKeysWithDescendingIds,
    decisions: decisions::WORDING,
    tools: &[
        ("bash", ToolKind::Shell),
        ("shell", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("multiedit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("patch", ToolKind::EditOrPatch),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todowrite", ToolKind::TodoList),
        ("question", ToolKind::Question),
    ],
    hooks: Hooks {
        // It has no hooks of its own. These are the names that our plugin gives to its events.
        events: &[
            ("SessionStart", HookEvent::SessionStart),
            ("Stop", HookEvent::ArchiveOnly),
            ("PreCompact", HookEvent::BeforeCompaction),
        ],
        source_name_part: Some(DATABASE_PREFIX),
        ..Hooks::NONE
    },
    reader_version: 1,
    restorer: Some(&Opencode),
    #[cfg(feature = "cli")]
    installer: Some(&Opencode),
    ..Descriptor::new(Agent::Opencode, "OpenCode", &Opencode)
};

/// Each release channel has a database whose name starts with this.
const DATABASE_PREFIX: &str = "opencode";

/// Stands where a message must name a model or a provider, and we know of none.
const UNKNOWN: &str = "unknown";

struct Opencode;

/// The databases of all release channels. The root itself is one where `OPENCODE_DB` named it.
fn databases(walk: &mut Walk) -> Vec<Source> {
    if walk.root.is_file() {
        return Vec::from_iter(Source::database(
            Agent::Opencode,
            files::folder_of(&walk.root),
            files::name_of(&walk.root),
        ));
    }
    let names = walk.list("").files.into_iter().map(|file| file.name);
    let names = names.filter(|name| name.starts_with(DATABASE_PREFIX) && name.ends_with(".db"));
    names
        .filter_map(|name| Source::database(Agent::Opencode, &walk.root, &name))
        .collect()
}

fn stem(name: &str) -> &str {
    split_name(name).1.trim_end_matches(".json")
}

/// In the folder of JSON files, the messages of the session that has this file.
fn message_files(walk: &mut Walk, session: &str) -> Vec<SourceFile> {
    walk.side_files(&format!("storage/message/{}", stem(session)))
}

impl Reader for Opencode {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let databases = databases(walk);
        walk.sources.extend(databases);
        for session in walk.files_below("storage/session", Links::Follow, 2) {
            if session.name.ends_with(".json") {
                let mut files = message_files(walk, &session.name);
                files.insert(0, session.transcript());
                walk.found(agent, files);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if probe.has_tables(&["session", "message", "part"])
            || probe.has_tables(&["session_v2", "session_message"])
        {
            return Source::database(Agent::Opencode, path.parent()?, files::name_of(path));
        }
        let is_stored = probe.any_record(|record| {
            record["id"].text().starts_with("ses_") && record["time"].is_object()
        });
        if is_stored && let Some(mut source) = Source::single(Agent::Opencode, path, &["storage"]) {
            let messages = message_files(&mut Walk::new(&source.root), source.name());
            source.files.extend(messages);
            return Some(source);
        }
        let is_export = probe.any_record(|record| {
            record["info"]["id"].text().starts_with("ses_") && record["messages"].is_array()
        });
        if !is_export {
            return None;
        }
        Source::single(Agent::Opencode, path, &[])
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        let mut walk = Walk::new(&source.root);
        let messages = source
            .files
            .iter()
            .filter(|file| file.name.starts_with("storage/message/"));
        let parts: Vec<SourceFile> = messages
            .flat_map(|file| walk.side_files(&format!("storage/part/{}", stem(&file.name))))
            .collect();
        source.files.extend(parts);
        walk.failures.pop().map_or(Ok(()), Err)
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        rows::dump(source, dump)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::session(&Stored::load(files, name)?, sink))
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "opencode.db.rows/1.jsonl"
    }
}
