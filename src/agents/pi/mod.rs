//! Pi.

mod content;
#[cfg(feature = "cli")]
mod install;
mod read;
mod user_text;
mod write;

use std::path::Path;

use serde_json::Value;

use super::place::BareFolder;
use super::support::source::split_name;
use super::tools::{Argument, ToolKind};
use super::{
    Descriptor, Draft, Files, HookEvent, Hooks, Place, Probe, Reader, Restorer, Sink, Source, Walk,
    Written,
};
use crate::error::Result;
use crate::model::{Agent, ForkStyle, Session};

const AGENT: Agent = Agent::other("pi");
const DEFAULT_ROOT: &str = ".pi/agent";
const ROOT_VARIABLE: &str = "PI_CODING_AGENT_DIR";
/// Below the root. It has a folder for each project.
const SESSIONS: &str = "sessions";

pub static PI: Descriptor = Descriptor {
    executable: Some("pi"),
    place: Some(Place {
        overrides: &[(ROOT_VARIABLE, "")],
        bare_folder: Some(BareFolder {
            variable: "PI_CODING_AGENT_SESSION_DIR",
            is_one: is_bare_folder,
        }),
        ..Place::in_home(DEFAULT_ROOT)
    }),
    session_variable: Some("PI_SESSION_ID"),
    forks: ForkStyle::KeepsKeys,
    tools: &[
        ("bash", ToolKind::Shell),
        ("powershell", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("grep", ToolKind::Search),
        ("find", ToolKind::Search),
    ],
    arguments: &[("oldText", Argument::Old), ("newText", Argument::New)],
    // Our extension chooses these names.
    hooks: Hooks::on(&[
        ("SessionStart", HookEvent::SessionStart),
        ("Stop", HookEvent::ArchiveOnly),
        ("PreCompact", HookEvent::BeforeCompaction),
        ("SessionEnd", HookEvent::SessionEnd),
    ]),
    restorer: Some(&Pi),
    #[cfg(feature = "cli")]
    installer: Some(&Pi),
    ..Descriptor::new(AGENT, "Pi", &Pi)
};

struct Pi;

/// A root of the usual kind passes for one until it has sessions. That does no harm, since the
/// client moves the transcripts that it finds directly in its root to their places.
fn is_bare_folder(root: &Path) -> bool {
    !root.ends_with(DEFAULT_ROOT) && !root.join(SESSIONS).is_dir()
}

fn is_header(line: &Value) -> bool {
    line["type"] == "session"
        && ["id", "timestamp", "cwd"]
            .iter()
            .all(|field| line[field].is_string())
}

/// The session's id in a path that ends in `TIME_ID.jsonl`.
fn id_in_path(path: &str) -> Option<&str> {
    let name = crate::model::tool::file_name(path);
    let (_time, id) = name.strip_suffix(".jsonl")?.split_once("Z_")?;
    Some(id)
}

impl Reader for Pi {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let mut files = Vec::new();
        if is_bare_folder(&walk.root) {
            files = walk.list("").files;
            files.retain(|file| id_in_path(&file.name).is_some());
        } else {
            for project in walk.list(SESSIONS).folders {
                // Other agents have a `sessions` folder too, with other names in it.
                if split_name(&project).1.starts_with("--") {
                    files.extend(walk.list(&project).files);
                }
            }
            files.retain(|file| file.name.ends_with(".jsonl"));
        }
        for file in files {
            walk.found(agent, vec![file.transcript()]);
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if !probe.any_record(is_header) {
            return None;
        }
        match Source::single(AGENT, path, &[SESSIONS]) {
            Some(source) if source.name().starts_with("sessions/--") => Some(source),
            _ => Source::single(AGENT, path, &[]),
        }
    }

    fn read(&self, _: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
        files
            .transcripts()
            .iter()
            .try_for_each(|name| read::transcript(files, name, sink))
    }
}

impl Restorer for Pi {
    fn can_write(&self) -> bool {
        true
    }

    fn records_provider(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::transcript(draft))
    }

    fn destination(&self, root: &Path, name: &str, cwd: Option<&str>) -> Option<String> {
        let (_, own_name) = split_name(name);
        if is_bare_folder(root) {
            return Some(own_name.into());
        }
        match cwd {
            Some(cwd) => Some(format!("{SESSIONS}/{}/{own_name}", project_folder(cwd))),
            None => name.starts_with("sessions/").then(|| name.into()),
        }
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "pi".into(),
            "--session".into(),
            session.native_id().into(),
        ])
    }
}

/// The folder under `sessions/` for a working directory.
fn project_folder(cwd: &str) -> String {
    let path = cwd.strip_prefix(['/', '\\']).unwrap_or(cwd);
    format!("--{}--", path.replace(['/', '\\', ':'], "-"))
}

#[cfg(test)]
mod tests {
    use super::project_folder;

    #[test]
    fn project_folders_are_named_as_the_client_names_them() {
        assert_eq!(
            project_folder("/home/dev/café 1.2"),
            "--home-dev-café 1.2--"
        );
        assert_eq!(project_folder(r"C:\dev\shop"), "--C--dev-shop--");
    }
}
