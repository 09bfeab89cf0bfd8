//! Continue, whose CLI and editor extension keep each session as one JSON file, and rewrite it whole.

mod content;
mod read;

use std::path::Path;

use serde_json::Value;

use super::support::decisions::{Answer, Wording};
use super::support::json::Lenient;
use super::support::shell::ShellWording;
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{Descriptor, Files, Place, Probe, Reader, Restorer, Sink, Source, SourceFile, Walk};
use super::{Loss, Retention};
use crate::error::Result;
use crate::files;
use crate::model::{Agent, Session};

const AGENT: Agent = Agent::other("continue");
const SESSIONS: &str = "sessions";
/// It lies among the sessions, and alone knows when each began.
const INDEX: &str = "sessions.json";

pub static CONTINUE: Descriptor = Descriptor {
    executable: Some("cn"),
    place: Some(Place {
        overrides: &[("CONTINUE_GLOBAL_DIR", "")],
        ..Place::in_home(".continue")
    }),
    tools: &[
        ("bash", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("multiedit", ToolKind::Edit),
        ("search", ToolKind::Search),
        ("askquestion", ToolKind::Question),
        // The extension has other names for them.
        ("run_terminal_command", ToolKind::Shell),
        ("read_file", ToolKind::Read),
        ("create_new_file", ToolKind::Write),
        ("edit_existing_file", ToolKind::Edit),
        ("single_find_and_replace", ToolKind::Edit),
        ("multi_edit", ToolKind::Edit),
        ("grep_search", ToolKind::Search),
        ("file_glob_search", ToolKind::Search),
    ],
    arguments: &[
        ("filepath", Argument::Path),
        ("contents", Argument::Content),
    ],
    decisions: Wording {
        refusals: &["Permission denied by user"],
        answers,
        ..Wording::NONE
    },
    shell: ShellWording {
        not_started: &["Command blocked by security policy"],
        ..ShellWording::NONE
    },
    restorer: Some(&Continue),
    ..Descriptor::new(AGENT, "Continue", &Continue)
};

struct Continue;

/// A call asks one question, and its result ends with the answer in quotes.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let quoted = result.split_once(": \"").map(|(_, rest)| rest);
    let answer = quoted.and_then(|rest| rest.strip_suffix('"'));
    vec![Answer {
        question: arguments["question"].text().into(),
        text: answer.unwrap_or_default().into(),
    }]
}

/// Our name for the time that the index has for a session. The client has no such file.
fn start_time_of(transcript: &str) -> String {
    format!("{transcript}.created")
}

/// There may be thousands of entries, and each changed session asks, so only its own is parsed.
fn date_in_index(index: &str, id: &str) -> Option<String> {
    let (before, _) = index.split_once(&format!("\"{id}\""))?;
    let from_entry = index.get(before.rfind('{')?..)?;
    let mut values = serde_json::Deserializer::from_str(from_entry).into_iter::<Value>();
    let entry = values.next()?.ok()?;
    Some(entry["dateCreated"].verbatim())
}

impl Reader for Continue {
    fn retention(&self, _: Agent, _: &Path) -> Retention {
        let description = "destroys older messages whenever its CLI compacts: import often";
        Retention::new(Loss::AnyTime, description)
    }

    fn discover(&self, agent: Agent, walk: &mut Walk) {
        for file in walk.list(SESSIONS).files {
            if file.name.ends_with(".json") && split_name(&file.name).1 != INDEX {
                walk.found(agent, vec![file.transcript()]);
            }
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        let is_ours = probe.any_record(|record| {
            record["sessionId"].is_string()
                && record["workspaceDirectory"].is_string()
                && record["history"].is_array()
        });
        let is_in_place = path.parent().map(files::name_of) == Some(SESSIONS);
        let anchors: &[&str] = if is_in_place { &[SESSIONS] } else { &[] };
        is_ours.then(|| Source::single(AGENT, path, anchors))?
    }

    fn gather(&self, source: &mut Source) -> Result<()> {
        let (folder, file) = split_name(source.name());
        let index = files::read_text(&source.path(&format!("{folder}{INDEX}")));
        let index = index.ok().flatten().unwrap_or_default();
        if let Some(date) = date_in_index(&index, file.trim_end_matches(".json")) {
            let name = start_time_of(source.name());
            source.add(SourceFile::in_memory(name, false, date));
        }
        Ok(())
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::session(files, name, sink))
    }

    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "sessions/1.json"
    }
}

impl Restorer for Continue {
    fn destination(&self, _: &Path, name: &str, _: Option<&str>) -> Option<String> {
        let (_, file) = split_name(name);
        (file.ends_with(".json") && file != INDEX).then(|| format!("{SESSIONS}/{file}"))
    }

    /// `--resume` takes no id, and would open whichever session was written last.
    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        let id = session.native_id();
        Some(vec!["cn".into(), "--fork".into(), id.into()])
    }
}
