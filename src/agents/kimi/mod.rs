//! Kimi Code. A session is a folder with a `state.json`, and a log of records for each of its
//! agents in `agents/NAME/wire.jsonl`. The person talks to the one named `main`.

mod content;
mod decisions;
mod header;
mod read;
mod records;

use std::path::Path;

use super::support::source::split_name;
use super::tools::ToolKind;
use super::{Descriptor, Files, Place, Probe, Reader, Restorer, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Session};
use header::{Location, MAIN_AGENT};

const AGENT: Agent = Agent::other("kimi");
const SESSIONS: &str = "sessions";
const LOG: &str = "wire.jsonl";

pub static KIMI_CODE: Descriptor = Descriptor {
    executable: Some("kimi"),
    place: Some(Place {
        overrides: &[("KIMI_CODE_HOME", "")],
        ..Place::in_home(".kimi-code")
    }),
    forks: ForkStyle::KeepsKeys,
    tools: &[
        ("bash", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("readmediafile", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todolist", ToolKind::TodoList),
        ("exitplanmode", ToolKind::Plan),
        ("askuserquestion", ToolKind::Question),
    ],
    decisions: decisions::WORDING,
    restorer: Some(&Kimi),
    ..Descriptor::new(AGENT, "Kimi Code", &Kimi)
};

struct Kimi;

impl Reader for Kimi {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for project in walk.list(SESSIONS).folders {
            // The client keeps its index there, in files that are named after sessions.
            if split_name(&project).1.starts_with('.') {
                continue;
            }
            for session in walk.list(&project).folders {
                for folder in walk.list(&format!("{session}/agents")).folders {
                    let name = format!("{folder}/{LOG}");
                    let Some(log) = SourceFile::find(&walk.root, &name, true) else {
                        continue;
                    };
                    let mut files = vec![log];
                    // A new title changes nothing but the state.
                    files.extend(own_state(&walk.root, &name));
                    walk.found(agent, files);
                }
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|record| {
            record["type"] == "metadata"
                && record["protocol_version"].is_string()
                && record["created_at"].is_number()
        });
        if !is_ours {
            return None;
        }
        // Outside the client's folder, the session's own folder still gives its id and its state.
        let session_folder = path.ancestors().nth(3).map(crate::files::name_of);
        let anchors = [Some(SESSIONS), session_folder].into_iter().flatten();
        anchors
            .filter_map(|anchor| Source::single(AGENT, path, &[anchor]))
            .find(|source| Location::of(source.name()).is_some())
            .or_else(|| Source::single(AGENT, path, &[]))
    }

    /// Adds the state, and what lies beside the log: plans, images and copies of edited files.
    fn gather(&self, source: &mut Source) -> Result<()> {
        let name = source.name().to_owned();
        let Some(location) = Location::of(&name) else {
            return Ok(());
        };
        let state = if location.agent == MAIN_AGENT {
            own_state(&source.root, &name)
        } else {
            header::excerpt_of_state(&source.root, &location)
        };
        let beside = Walk::new(&source.root).side_files(&location.agent_folder());
        for file in state.into_iter().chain(beside) {
            source.add(file);
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::log(files, name, sink))
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "sessions/wd_shop_0/session_1/agents/main/wire.jsonl"
    }
}

/// The session's state, which is archived with the main agent's log alone.
fn own_state(root: &Path, log: &str) -> Option<SourceFile> {
    let location = Location::of(log).filter(|location| location.agent == MAIN_AGENT)?;
    SourceFile::find(root, &location.state(), false)
}

impl Restorer for Kimi {
    /// The client goes by the folder that the state names, so files never change their place.
    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        let (top, _) = name.split_once('/')?;
        (top == SESSIONS && !name.ends_with(header::EXCERPT)).then(|| name.into())
    }

    fn resume_command(&self, session: &Session, transcript: &str) -> Option<Vec<String>> {
        Location::of(transcript).filter(|location| location.agent == MAIN_AGENT)?;
        Some(vec!["kimi".into(), "-S".into(), session.native_id().into()])
    }
}
