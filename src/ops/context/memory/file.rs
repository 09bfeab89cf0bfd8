//! Reads the memories' files.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::model::Timestamp;
use crate::text::slug;

/// What tells a memory's id from a session's.
pub const ID_PREFIX: &str = "memory/";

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

impl Memory {
    /// What stands in a search result in place of a session's id.
    pub fn id(&self) -> String {
        format!("{ID_PREFIX}{}", self.name)
    }
}

/// The files that are memories, by name.
pub fn paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| is_memory(path));
    Ok(paths)
}

fn is_memory(path: &Path) -> bool {
    let is_markdown = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    let is_hidden = files::name_of(path).starts_with('.');
    is_markdown && !is_hidden && path.is_file()
}

pub fn list(folder: &Path) -> Result<Vec<Memory>> {
    let mut memories = Vec::new();
    for path in paths(folder)? {
        if let Some(memory) = read(path)? {
            memories.push(memory);
        }
    }
    Ok(memories)
}

/// By name, id or file name. An exact name wins over one that matches only as a slug.
pub fn find(folder: &Path, name: &str) -> Result<Memory> {
    let wanted = name.trim_start_matches(ID_PREFIX).trim_end_matches(".md");
    let memories = list(folder)?;
    let named = |name: &str| memories.iter().find(|memory| memory.name == name);
    match named(wanted).or_else(|| named(&slug(wanted))) {
        Some(memory) => Ok(memory.clone()),
        None => Err(Error::not_found(
            format!("there is no memory \"{name}\""),
            "`sessions memory list` shows them",
        )),
    }
}

/// `None` if the file has gone since it was listed.
fn read(path: PathBuf) -> Result<Option<Memory>> {
    let Some(content) = files::read_text(&path)? else {
        return Ok(None);
    };
    let Ok(metadata) = path.metadata() else {
        return Ok(None);
    };
    let content = content.replace("\r\n", "\n");
    let (project, text) = match split_project(&content) {
        Some((project, body)) => (Some(project.to_owned()), body),
        // Front matter that names no project is the author's own, and so part of the text.
        None => (None, content.as_str()),
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Some(Memory {
        name: name.into_owned(),
        path,
        project,
        text: text.trim().to_owned(),
        bytes: metadata.len(),
        modified: metadata.modified().map(Into::into).unwrap_or_default(),
    }))
}

/// The project that the front matter names, and the text below it.
fn split_project(content: &str) -> Option<(&str, &str)> {
    let rest = content.trim_start().strip_prefix("---\n")?;
    let (front_matter, body) = rest.split_once("\n---")?;
    let (_, value) = front_matter
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim().eq_ignore_ascii_case("project"))?;
    Some((value.trim().trim_matches(['"', '\'']), body))
}
