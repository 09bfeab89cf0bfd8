//! OpenCode: its database, and the folder of JSON files that came before it. Only the tables `session`, `message`
//! and `part` are ever read: others hold credentials.

#[cfg(feature = "cli")]
mod install;
mod read;
mod stored;
mod write;

use std::path::Path;

use super::support::database::Database;
use super::support::json::Lenient;
use super::support::source::split_name;
use super::tools::ToolKind;
use super::{
    Descriptor, Draft, Dump, Files, HookEvent, Hooks, Place, Probe, Reader, Restorer, Rows, Sink,
    Source, SourceFile, Walk, Written,
};
use crate::error::Result;
use crate::files;
use crate::model::{Agent, ForkStyle, Session};
use stored::Stored;

pub static OPENCODE: Descriptor = Descriptor {
    executable: Some("opencode"),
    place: Some(Place {
        default: ".local/share/opencode",
        overrides: &[("XDG_DATA_HOME", "opencode")],
        file_variable: Some("OPENCODE_DB"),
    }),
    forks: ForkStyle::KeepsKeysWithDescendingIds,
    tools: &[
        ("bash", ToolKind::Shell),
        ("read", ToolKind::Read),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("multiedit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("patch", ToolKind::EditOrPatch),
        ("grep", ToolKind::Search),
        ("glob", ToolKind::Search),
        ("todowrite", ToolKind::TodoList),
    ],
    hooks: Hooks {
        // It has no hooks of its own. These are the names that our plugin gives to its events.
        events: &[
            ("SessionStart", HookEvent::SessionStart),
            ("Stop", HookEvent::ArchiveOnly),
            ("PreCompact", HookEvent::BeforeCompaction),
        ],
        source_name_part: Some(DATABASE_PREFIX),
    },
    reader_version: 0,
    restorer: Some(&Opencode),
    #[cfg(feature = "cli")]
    installer: Some(&Opencode),
    ..Descriptor::new(Agent::Opencode, "OpenCode", &Opencode)
};

/// Each release channel has a database whose name starts with this.
const DATABASE_PREFIX: &str = "opencode";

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
    let names = names.filter(|name| name.starts_with("opencode") && name.ends_with(".db"));
    names
        .filter_map(|name| Source::database(Agent::Opencode, &walk.root, &name))
        .collect()
}

fn stem(name: &str) -> &str {
    split_name(name).1.trim_end_matches(".json")
}

impl Reader for Opencode {
    fn discover(&self, agent: Agent, walk: &mut Walk) {
        let databases = databases(walk);
        walk.sources.extend(databases);
        for session in walk
            .below("storage/session", true, 2)
            .into_iter()
            .filter(|file| file.name.ends_with(".json"))
        {
            let messages = walk.side_files(&format!("storage/message/{}", stem(&session.name)));
            walk.found(
                agent,
                [session.transcript()].into_iter().chain(messages).collect(),
            );
        }
    }

    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source> {
        if probe.has_tables(&["session", "message", "part"]) {
            return Source::database(Agent::Opencode, path.parent()?, files::name_of(path));
        }
        let is_stored = probe.any_record(|record| {
            record["id"].text().starts_with("ses_") && record["time"].is_object()
        });
        if let Some(mut source) =
            Source::single(Agent::Opencode, path, &["storage"]).filter(|_| is_stored)
        {
            source.files.extend(
                Walk::new(&source.root)
                    .side_files(&format!("storage/message/{}", stem(source.name()))),
            );
            return Some(source);
        }
        let is_export = probe.any_record(|record| {
            record["info"]["id"].text().starts_with("ses_") && record["messages"].is_array()
        });
        Source::single(Agent::Opencode, path, &[]).filter(|_| is_export)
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
        let database = Database::open(&source.path(source.name()))?;
        for session in database.rows("SELECT * FROM session", [])? {
            let id = session["id"].verbatim();
            let rows = |sql: &str| database.rows(sql, [&id]);
            let state = |table| {
                rows(&format!(
                    "SELECT count(*), total(time_updated) FROM {table} WHERE session_id = ?"
                ))
            };
            dump.session(
                source,
                &id,
                &serde_json::json!([session, state("message")?, state("part")?]),
                || {
                    let messages = rows("SELECT * FROM message WHERE session_id = ? ORDER BY id")?;
                    let parts =
                        rows("SELECT * FROM part WHERE session_id = ? ORDER BY message_id, id")?;
                    let tagged =
                        |table, rows: Vec<_>| rows.into_iter().map(move |row| (table, row));
                    Ok(tagged("part", parts)
                        .chain(tagged("message", messages))
                        .chain([("session", session.clone())])
                        .collect())
                },
            )?;
        }
        Ok(())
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

impl Restorer for Opencode {
    fn has_database(&self) -> bool {
        true
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, draft: &Draft) -> Option<Written> {
        Some(write::export(draft))
    }

    /// Today's client reads neither our rows nor the old folder, but it imports a document of its own.
    fn restore_rows(
        &self,
        root: &Path,
        files: &dyn Files,
        cwd: Option<&str>,
    ) -> Result<Option<Rows>> {
        let Some(name) = files
            .transcripts()
            .into_iter()
            .min_by_key(|name| !name.contains(".rows/"))
        else {
            return Ok(None);
        };
        let mut stored = Stored::load(files, &name)?;
        for source in databases(&mut Walk::new(root)) {
            let database = Database::open(&source.path(source.name()))?;
            match database
                .rows(
                    "SELECT directory FROM session WHERE id = ?",
                    [stored.info["id"].text()],
                )?
                .first()
            {
                Some(row) if cwd.is_none_or(|cwd| row["directory"] == cwd) => {
                    return Ok(Some(Rows::Present));
                }
                // It would run in its old folder. An import, even of no messages, moves it to the current one.
                Some(_) => stored.messages.clear(),
                None => {}
            }
        }
        Ok(Some(Rows::Import {
            command: vec!["opencode".into(), "import".into()],
            document: stored.document().to_string(),
        }))
    }

    fn resume_command(&self, session: &Session, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "opencode".into(),
            "--session".into(),
            session.native_id().into(),
        ])
    }
}
