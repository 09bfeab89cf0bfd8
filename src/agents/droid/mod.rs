//! Factory Droid.

mod read;

use std::path::Path;

use super::support::decisions::Wording;
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{
    Descriptor, Files, Links, Place, Probe, Reader, Restorer, Sink, Source, SourceFile, Walk,
};
use crate::error::Result;
use crate::model::{Agent, Session};

const AGENT: Agent = Agent::other("droid");
/// Ends the name of the file beside a transcript that holds its model and its token counts.
const SETTINGS: &str = ".settings.json";
/// Transcripts lie in a folder for each project, and older ones in `sessions` itself.
const SESSION_DEPTH: usize = 2;

pub static DROID: Descriptor = Descriptor {
    executable: Some("droid"),
    place: Some(Place {
        overrides: &[("FACTORY_HOME_OVERRIDE", ".factory")],
        ..Place::in_home(".factory")
    }),
    tools: &[
        ("execute", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("create", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("applypatch", ToolKind::Patch),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todowrite", ToolKind::TodoList),
        ("exitspecmode", ToolKind::Plan),
    ],
    arguments: &[("old_str", Argument::Old), ("new_str", Argument::New)],
    decisions: Wording {
        refusals: &["Tool execution cancelled by user"],
        ..Wording::NONE
    },
    restorer: Some(&Droid),
    ..Descriptor::new(AGENT, "Factory Droid", &Droid)
};

struct Droid;

fn settings_of(transcript: &str) -> Option<String> {
    Some(format!("{}{SETTINGS}", transcript.strip_suffix(".jsonl")?))
}

impl Reader for Droid {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for file in walk.files_below("sessions", Links::Follow, SESSION_DEPTH) {
            let Some(settings) = settings_of(&file.name) else {
                continue;
            };
            // The counts are written after the turn, so a change of them alone must be seen.
            let mut files = vec![file.transcript()];
            files.extend(SourceFile::find(&walk.root, &settings, false));
            walk.found(agent, files);
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|record| {
            record["type"] == "session_start"
                && record["id"].is_string()
                && record["title"].is_string()
        });
        if !is_ours {
            return None;
        }
        let mut source = Source::single(AGENT, path, &["sessions"])?;
        let settings = settings_of(source.name())
            .and_then(|settings| SourceFile::find(&source.root, &settings, false));
        source.files.extend(settings);
        Some(source)
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        let names = files.transcripts();
        names
            .iter()
            .try_for_each(|name| read::transcript(files, name, sink))
    }
}

impl Restorer for Droid {
    /// The client finds a session by its id, from any folder.
    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        if name.starts_with("sessions/") {
            return Some(name.into());
        }
        Some(format!("sessions/{}", split_name(name).1))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        let words = ["droid", "--resume", session.native_id()];
        Some(words.map(Into::into).into())
    }
}
