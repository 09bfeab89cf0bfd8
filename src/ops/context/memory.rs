//! Memories: Markdown files that people may also write, edit or remove by hand. No copy of them is kept elsewhere.
//!
//! A memory for one project begins with front matter: `project:` and the project's name, folder or git remote.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::model::{Session, Timestamp, tool};
use crate::search::{self, SearchMode, SearchOptions};
use crate::text::{Redactor, slug};

pub const ID_PREFIX: &str = "memory/";
/// A memory is given whole to every session.
const LARGEST: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    pub path: PathBuf,
    /// `None` for every project.
    pub project: Option<String>,
    pub text: String,
    pub bytes: u64,
    pub modified: Timestamp,
}

/// The project that memories are chosen for.
#[derive(Clone, Default)]
pub struct Audience {
    folder: Option<String>,
    remote: Option<String>,
}

impl Memory {
    /// What stands in a search result in place of a session's id.
    pub fn id(&self) -> String {
        format!("{ID_PREFIX}{}", self.name)
    }
}

impl Audience {
    pub fn of(session: &Session) -> Self {
        Self {
            folder: session.header.project.clone(),
            remote: session.header.remote.clone(),
        }
    }

    pub fn in_project(project: &Project) -> Self {
        Self {
            folder: Some(project.root.to_string_lossy().into()),
            remote: project.remote.clone(),
        }
    }

    pub fn gets(&self, memory: &Memory) -> bool {
        let names = [
            self.folder.as_deref(),
            self.folder.as_deref().map(tool::file_name),
            self.remote.as_deref(),
        ];
        memory
            .project
            .as_deref()
            .is_none_or(|project| names.contains(&Some(project.trim_end_matches('/'))))
    }

    /// The remote where there is one, since it is the same on every machine.
    pub fn label(&self) -> Option<&str> {
        self.remote.as_deref().or(self.folder.as_deref())
    }
}

/// The files that are memories, by name.
pub fn paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_memory = |path: &PathBuf| {
        path.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case("md"))
            && path.is_file()
    };
    Ok(files::list(folder)?
        .into_iter()
        .filter(|path| is_memory(path) && !files::name_of(path).starts_with('.'))
        .collect())
}

pub fn list(folder: &Path) -> Result<Vec<Memory>> {
    let mut memories = Vec::new();
    for path in paths(folder)? {
        let Some((text, metadata)) = files::read_text(&path)?.zip(path.metadata().ok()) else {
            continue;
        };
        let text = text.replace("\r\n", "\n");
        let front = text
            .trim_start()
            .strip_prefix("---\n")
            .and_then(|rest| rest.split_once("\n---"));
        let field = |line: &str| {
            line.split_once(':')
                .filter(|(key, _)| key.trim().eq_ignore_ascii_case("project"))
                .map(|(_, value)| value.trim().trim_matches(['"', '\'']).to_owned())
        };
        let project = front.and_then(|(front, _)| front.lines().find_map(field));
        let text = front
            .filter(|_| project.is_some())
            .map_or(&*text, |(_, body)| body)
            .trim()
            .into();
        let (name, modified) = (
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            metadata.modified().map(Into::into),
        );
        memories.push(Memory {
            name,
            path,
            project,
            text,
            bytes: metadata.len(),
            modified: modified.unwrap_or_default(),
        });
    }
    Ok(memories)
}

pub struct MemoryHit {
    pub memory: Memory,
    pub snippet: String,
    pub highlights: Vec<std::ops::Range<usize>>,
}

/// The files are read each time, since people edit them by hand. A search that is narrowed to sessions finds none.
pub fn search(
    folder: &Path,
    query: &str,
    options: &SearchOptions,
    redactor: &Redactor,
) -> Result<Vec<MemoryHit>> {
    let SearchOptions {
        filter,
        session: None,
        tool: None,
        kinds,
        ..
    } = options
    else {
        return Ok(Vec::new());
    };
    let memories = if kinds.is_empty() && *filter == Default::default() {
        list(folder)?
    } else {
        Vec::new()
    };
    if memories.is_empty() {
        return Ok(Vec::new());
    }
    let wanted = search::pattern(query, options.mode)?;
    let unwanted = options
        .without
        .iter()
        .map(|word| search::pattern(word, SearchMode::Exact));
    let unwanted = unwanted.collect::<Result<Vec<_>>>()?;
    let hit = |memory: Memory| {
        let is_hit =
            wanted.is_in(&memory.text) && !unwanted.iter().any(|word| word.is_in(&memory.text));
        let (snippet, highlights) =
            is_hit.then(|| wanted.snippet(&redactor.filter(&memory.text)))?;
        Some(MemoryHit {
            memory,
            snippet,
            highlights,
        })
    };
    Ok(memories
        .into_iter()
        .filter_map(hit)
        .take(options.limit)
        .collect())
}

pub fn find(folder: &Path, name: &str) -> Result<Memory> {
    let wanted = name.trim_start_matches(ID_PREFIX).trim_end_matches(".md");
    let found = list(folder)?
        .into_iter()
        .filter(|memory| memory.name == wanted || memory.name == slug(wanted));
    let found = found.min_by_key(|memory| memory.name != wanted);
    found.ok_or_else(|| {
        Error::not_found(
            format!("there is no memory \"{name}\""),
            "`sessions memory list` shows them",
        )
    })
}

/// Returns its name. Text for a name that is taken is added to that file, so nothing is overwritten.
pub fn add(folder: &Path, name: Option<&str>, text: &str, project: Option<&str>) -> Result<String> {
    let text = text.trim();
    if text.is_empty() || text.len() > LARGEST {
        return Err(Error::invalid(
            "a memory must have some text, and at most 1 MB",
            "",
        ));
    }
    let opening = Redactor::masking()
        .filter(text)
        .split_whitespace()
        .take(5)
        .collect::<Vec<_>>()
        .join(" ");
    let base = Some(slug(
        name.map_or(&*opening, |name| name.trim_end_matches(".md")),
    ))
    .filter(|slug| !slug.is_empty())
    .unwrap_or("memory".into());
    files::create_dir(folder)?;
    let _lock = files::lock(&files::with_suffix(folder, ".lock"))?;
    let held = list(folder)?;
    let holder = |name: &str| {
        held.iter()
            .find(|memory| memory.name.eq_ignore_ascii_case(name))
    };
    let mut names =
        std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
    let name = names
        .find(|name| holder(name).is_none_or(|memory| memory.project.as_deref() == project))
        .unwrap_or_default();
    match holder(&name) {
        Some(memory)
            if memory.text.split("\n\n").any(|paragraph| paragraph == text)
                || memory.text == text => {}
        Some(memory) => files::write(
            &memory.path,
            format!(
                "{}\n\n{text}\n",
                files::read_text(&memory.path)?
                    .unwrap_or_default()
                    .trim_end()
            ),
        )?,
        None => {
            let front = project
                .map(|project| format!("---\nproject: {project}\n---\n"))
                .unwrap_or_default();
            files::write(
                &folder.join(format!("{name}.md")),
                format!("{front}{text}\n"),
            )?;
        }
    }
    Ok(name)
}

/// What a new session is told, if anything. The project's own memories come first, in case it is cut.
pub fn briefing(folder: &Path, audience: Audience) -> Result<Option<String>> {
    let mut memories = list(folder)?;
    memories.retain(|memory| audience.gets(memory) && !memory.text.is_empty());
    memories.sort_by_key(|memory| memory.project.is_none());
    let sections: Vec<_> = memories
        .iter()
        .map(|memory| format!("## {}\n{}", memory.name, memory.text))
        .collect();
    Ok((!sections.is_empty()).then(|| format!("# Memories\n\n{}", sections.join("\n\n"))))
}
