//! What is typed in the picker: words, and among them `agent:`, `project:` and `tag:`.

use std::path::Path;

use crate::archive::Archive;
use crate::error::Result;
use crate::model::{Filter, Session};

#[derive(Default)]
pub struct Query {
    pub words: String,
    pub limits: Limits,
}

/// Names in lower case. Each may be only the start of one, since it is matched while it is typed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Limits {
    /// Any of these.
    agents: Vec<String>,
    /// A name, or a path as it was typed.
    pub project: Option<String>,
    /// All of these.
    tags: Vec<String>,
}

impl Query {
    pub fn parse(typed: &str) -> Self {
        let mut limits = Limits::default();
        let mut words = String::new();
        let mut is_quoted = false;
        for piece in typed.split_inclusive(' ') {
            match piece.trim_end().split_once(':').filter(|_| !is_quoted) {
                Some(("agent", names)) => limits.agents.extend(listed(names)),
                Some(("tag", names)) => limits.tags.extend(listed(names)),
                Some(("project", "")) => {}
                Some(("project", name)) => limits.project = Some(name.into()),
                _ => {
                    is_quoted ^= piece.matches('"').count() % 2 == 1;
                    words += piece;
                }
            }
        }
        Self { words, limits }
    }
}

fn listed(names: &str) -> impl Iterator<Item = String> {
    let names = names.split(',').filter(|name| !name.is_empty());
    names.map(str::to_lowercase)
}

impl Limits {
    /// Narrows the filter that gave `sessions`, whose names complete those that were typed. `None`
    /// if one of them fits no session.
    pub fn narrow(
        &self,
        archive: &Archive,
        mut filter: Filter,
        sessions: &[Session],
    ) -> Result<Option<Filter>> {
        if let Some(typed) = &self.project {
            let is_path = typed.contains(['/', '\\']) || matches!(typed.as_str(), "." | ".." | "~");
            let names = sessions.iter().map(Session::project_name);
            let project = if is_path {
                Some(typed.as_str())
            } else {
                completed(&typed.to_lowercase(), names)
            };
            let Some(project) = project else {
                return Ok(None);
            };
            filter = archive.filter_for_project(Path::new(project))?;
        }
        for typed in &self.tags {
            let Some(tag) = completed(typed, sessions.iter().flat_map(Session::tags)) else {
                return Ok(None);
            };
            filter.tags.push(tag.into());
        }
        let mut agents = Vec::new();
        for session in sessions {
            if !agents.contains(&session.agent()) {
                agents.push(session.agent());
            }
        }
        for typed in &self.agents {
            let mut fitting = agents.clone();
            fitting.retain(|agent| agent.to_string().starts_with(typed));
            match fitting.iter().find(|agent| agent.to_string() == *typed) {
                Some(exact) => filter.agents.push(*exact),
                None => filter.agents.extend(fitting),
            }
        }
        let fits_no_agent = filter.agents.is_empty() && !self.agents.is_empty();
        Ok((!fits_no_agent).then_some(filter))
    }
}

/// The name that was typed, else the first that begins so, which is that of the latest session.
fn completed<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let fitting: Vec<_> = names
        .filter(|name| name.to_lowercase().starts_with(typed))
        .collect();
    let exact = fitting.iter().find(|name| name.to_lowercase() == typed);
    exact.or(fitting.first()).copied()
}
