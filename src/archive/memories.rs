//! Memories: the notes that every new session is given.

use std::path::Path;

use super::{Archive, Environment};
use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::ops::context::memory::{self, Audience};
pub(crate) use crate::ops::context::memory::{ID_PREFIX, Memory};

/// The projects that a request about memories concerns.
pub(crate) struct MemoryScope {
    /// `None` for all projects.
    audience: Option<Audience>,
}

impl MemoryScope {
    pub fn all_projects() -> Self {
        Self { audience: None }
    }

    /// The project of the current folder.
    pub fn here(environment: &Environment) -> Self {
        Self::of_folder(environment, &environment.cwd)
    }

    /// The project of a folder that the user named, which must exist.
    pub fn project(environment: &Environment, given: &Path) -> Result<Self> {
        let folder = environment.resolve(given);
        if !folder.is_dir() {
            return Err(Error::not_found(
                format!("{} is no folder", given.display()),
                "give the project's path",
            ));
        }
        Ok(Self::of_folder(environment, &folder))
    }

    fn of_folder(environment: &Environment, folder: &Path) -> Self {
        let project = Project::of(folder, environment.user_home().as_deref());
        Self {
            audience: Some(Audience::in_project(&project)),
        }
    }
}

/// A memory whose file is to be removed for good.
pub(crate) struct MemoryRemoval {
    memory: Memory,
}

impl MemoryRemoval {
    pub fn path(&self) -> &Path {
        &self.memory.path
    }
}

impl Archive {
    /// The memories that sessions in the scope are given, by name.
    pub(crate) fn memories(&self, scope: &MemoryScope) -> Result<Vec<Memory>> {
        let mut memories = memory::list(&self.home.memories())?;
        if let Some(audience) = &scope.audience {
            memories.retain(|memory| audience.gets(memory));
        }
        Ok(memories)
    }

    /// The memory with this name, or with the id that a search gave.
    pub(crate) fn memory(&self, name: &str) -> Result<Memory> {
        memory::find(&self.home.memories(), name)
    }

    /// Saves a memory, and returns its name. Text for a name that is taken is added to that file.
    pub(crate) fn remember(
        &self,
        name: Option<&str>,
        text: &str,
        scope: &MemoryScope,
    ) -> Result<String> {
        let project = scope.audience.as_ref().and_then(Audience::label);
        let mut text = text.to_owned();
        let redactions = self.home.store.connection()?.redactions()?;
        redactions.redact_text(&mut text);
        memory::add(&self.home.memories(), name, &text, project)
    }

    pub(crate) fn plan_memory_removal(&self, name: &str) -> Result<MemoryRemoval> {
        let memory = self.memory(name)?;
        Ok(MemoryRemoval { memory })
    }

    pub(crate) fn remove_memory(&self, plan: MemoryRemoval) -> Result<()> {
        files::remove(plan.path())
    }
}
