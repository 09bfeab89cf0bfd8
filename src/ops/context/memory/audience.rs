//! Which memories a session is given.

use std::path::Path;

use super::file::{Memory, list};
use crate::error::Result;
use crate::home::project::Project;
use crate::model::{Session, tool};

/// The project that memories are chosen for.
#[derive(Clone, Default)]
pub struct Audience {
    folder: Option<String>,
    remote: Option<String>,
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

    /// True for a memory of every project, or of this one by its folder, name or remote.
    pub fn gets(&self, memory: &Memory) -> bool {
        let Some(project) = &memory.project else {
            return true;
        };
        let folder = self.folder.as_deref();
        let own_names = [folder, folder.map(tool::file_name), self.remote.as_deref()];
        own_names.contains(&Some(project.trim_end_matches('/')))
    }

    /// How a new memory names the project: by the remote where there is one, since that is the
    /// same on every machine.
    pub fn label(&self) -> Option<&str> {
        self.remote.as_deref().or(self.folder.as_deref())
    }
}

/// What a new session is told, if anything. The project's own memories come first, in case the
/// text is cut.
pub fn briefing(folder: &Path, audience: Audience) -> Result<Option<String>> {
    let mut memories = list(folder)?;
    memories.retain(|memory| audience.gets(memory) && !memory.text.is_empty());
    if memories.is_empty() {
        return Ok(None);
    }
    memories.sort_by_key(|memory| memory.project.is_none());
    let mut briefing = String::from("# Memories");
    for memory in &memories {
        briefing += &format!("\n\n## {}\n{}", memory.name, memory.text);
    }
    Ok(Some(briefing))
}
