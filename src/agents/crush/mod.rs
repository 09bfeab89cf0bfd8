//! Crush, which keeps a database in each project, and a list of those projects in its own folder.

mod read;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::support::database::Database;
use super::support::decisions::Wording;
use super::support::json::{Lenient, json_file};
use super::support::lines;
use super::tools::ToolKind;
use super::{Descriptor, Dump, Files, Place, Probe, Reader, Sink, Source, SourceFile, Walk};
use crate::error::Result;
use crate::model::Agent;

const AGENT: Agent = Agent::other("crush");
const DATA_FOLDER: &str = ".crush";
const DATABASE: &str = "crush.db";
const IN_PROJECT: &str = ".crush/crush.db";
const PROJECTS: &str = "projects.json";
/// Any project may have a file of that name, and a large one is not worth reading at every scan.
const LARGEST_LIST: u64 = 1 << 20;
/// Our name for the path of the project, where its database lies outside it.
const PROJECT_PATH: &str = "crush.db.project";

pub static CRUSH: Descriptor = Descriptor {
    place: Some(Place {
        others: &["AppData/Local/crush"],
        overrides: &[
            ("CRUSH_GLOBAL_DATA", ""),
            ("XDG_DATA_HOME", "crush"),
            ("LOCALAPPDATA", "crush"),
        ],
        ..Place::in_home(".local/share/crush")
    }),
    // Older releases keep no list.
    is_in_projects: true,
    tools: &[
        ("bash", ToolKind::Shell),
        ("view", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("multiedit", ToolKind::Edit),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todos", ToolKind::TodoList),
    ],
    decisions: Wording {
        refusals: &["User denied permission"],
        ..Wording::NONE
    },
    ..Descriptor::new(AGENT, "Crush", &Crush)
};

struct Crush;

impl Reader for Crush {
    /// The root is a project, or the folder with the list of them.
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let own = Source::database(agent, &walk.root, IN_PROJECT);
        // Several projects may share one database.
        let mut by_path = BTreeMap::new();
        for source in own.into_iter().chain(listed_in(&walk.root)) {
            by_path.entry(source.path(source.name())).or_insert(source);
        }
        walk.sources.extend(by_path.into_values());
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.has_tables(&["sessions", "messages", "files", "goose_db_version"]) {
            return None;
        }
        let file = Source::single(AGENT, path, &[DATA_FOLDER])?;
        Source::database(AGENT, &file.root, file.name())
    }

    fn dump(&self, source: &Source, dump: &mut Dump) -> Result<()> {
        // Times are whole seconds, so the length must show a message that grew within one.
        const PROGRESS: &str = "SELECT count(*) AS count, max(updated_at) AS updated,
            sum(octet_length(parts)) AS bytes FROM messages WHERE session_id = ?";
        const MESSAGES: &str = "SELECT * FROM messages WHERE session_id = ? ORDER BY rowid";
        let database = Database::open(&source.path(source.name()))?;
        let project = json!({ "path": project_of(source) });
        for session in database.rows("SELECT * FROM sessions ORDER BY rowid", [])? {
            let id = session["id"].text();
            let state = json!([session, project, database.rows(PROGRESS, [id])?]);
            dump.session(source, id, &state, || {
                let messages = database.rows(MESSAGES, [id])?;
                let mut rows = vec![("project", project.clone())];
                rows.extend(messages.into_iter().map(|row| ("messages", row)));
                rows.push(("sessions", session.clone()));
                Ok(rows)
            })?;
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

/// No row names the project.
fn project_of(source: &Source) -> Option<String> {
    if source.name() == IN_PROJECT {
        return source.root.to_str().map(Into::into);
    }
    lines::whole(source, PROJECT_PATH).ok()
}

fn listed_in(root: &Path) -> Vec<Source> {
    if SourceFile::find(root, PROJECTS, true).is_none_or(|list| list.size > LARGEST_LIST) {
        return Vec::new();
    }
    let list = json_file(&root.join(PROJECTS));
    let projects = list["projects"].items().iter();
    projects.filter_map(database_of).collect()
}

fn database_of(project: &Value) -> Option<Source> {
    let path = project["path"].as_str()?;
    let data = Path::new(path).join(project["data_dir"].as_str()?);
    if !data.is_absolute() {
        return None;
    }
    if data.ends_with(DATA_FOLDER) {
        return Source::database(AGENT, data.parent()?, IN_PROJECT);
    }
    let mut source = Source::database(AGENT, &data, DATABASE)?;
    source.add(SourceFile::in_memory(PROJECT_PATH.into(), false, path));
    Some(source)
}
