//! Where an agent keeps its history: its root.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::editors::Editor;

/// How an agent's root is found.
pub struct Place {
    /// Below the home folder. `None` for an agent that lives in editors alone.
    pub default: Option<&'static str>,
    /// Further folders below the home folder: those of other systems, or of older versions.
    pub others: &'static [&'static str],
    pub in_editors: Option<InEditors>,
    /// Variables that name a folder to use instead, the strongest first, each with what is joined
    /// to its value.
    pub overrides: &'static [(&'static str, &'static str)],
    /// A variable that names the agent's one database file. It is stronger than the others, and
    /// a relative name starts from the folder that the agent would otherwise use.
    pub file_variable: Option<&'static str>,
    pub sandboxed: Option<Sandboxed>,
    pub bare_folder: Option<BareFolder>,
}

/// A root that has the transcripts directly in it, and none of the agent's settings.
pub struct BareFolder {
    /// The variable that names such a folder. It is stronger than [`Place::overrides`].
    pub variable: &'static str,
    /// Tells it from a root of the usual kind.
    pub is_one: fn(&Path) -> bool,
}

/// A root in the `User` folder of each of these editors.
pub struct InEditors {
    pub editors: &'static [Editor],
    /// Empty for that folder itself.
    pub below: &'static str,
}

/// A second root, which an agent uses while it runs in its own sandbox.
pub struct Sandboxed {
    /// What stands in place of [`Place::default`].
    pub folder: &'static str,
    /// The variable, with its value, that starts the agent in that sandbox.
    pub setting: (&'static str, &'static str),
}

impl Place {
    const NOWHERE: Self = Self {
        default: None,
        others: &[],
        in_editors: None,
        overrides: &[],
        file_variable: None,
        sandboxed: None,
        bare_folder: None,
    };

    /// A folder below the home folder that no variable moves.
    pub const fn in_home(default: &'static str) -> Self {
        Self {
            default: Some(default),
            ..Self::NOWHERE
        }
    }

    pub const fn in_editors(editors: &'static [Editor], below: &'static str) -> Self {
        Self {
            in_editors: Some(InEditors { editors, below }),
            ..Self::NOWHERE
        }
    }

    /// The roots that the variables and the home folder name. The agent itself uses the first.
    pub fn roots(
        &self,
        home: Option<&Path>,
        variable: &dyn Fn(&str) -> Option<OsString>,
    ) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        if let Some(bare) = &self.bare_folder {
            roots.extend(variable(bare.variable).map(PathBuf::from));
        }
        for (name, below) in self.overrides {
            if let Some(folder) = variable(name) {
                roots.push(Path::new(&folder).join(below));
            }
        }
        if let Some(home) = home {
            let defaults = self.default.iter().chain(self.others);
            roots.extend(defaults.map(|default| home.join(default)));
        }
        if let Some(InEditors { editors, below }) = self.in_editors {
            for editor in editors {
                let folders = editor.user_folders(std::env::consts::OS, home, variable);
                roots.extend(folders.iter().map(|folder| folder.join(below)));
            }
        }
        if let Some(sandboxed) = &self.sandboxed {
            let homes = roots.iter().filter_map(|root| root.parent());
            let twins: Vec<_> = homes.map(|home| home.join(sandboxed.folder)).collect();
            roots.extend(twins);
        }
        if let Some(file) = self.file_variable.and_then(variable) {
            let folder = roots.first().cloned().unwrap_or_default();
            roots.insert(0, folder.join(file));
        }
        roots.iter().filter_map(|root| normalised(root)).collect()
    }

    /// The variable, with its value, that makes the agent take the folder `root` for its own.
    pub fn variable_for(&self, root: &Path) -> Option<(&'static str, OsString)> {
        if let Some(sandboxed) = &self.sandboxed
            && root.ends_with(sandboxed.folder)
        {
            let (name, value) = sandboxed.setting;
            return Some((name, value.into()));
        }
        if let Some(bare) = &self.bare_folder
            && (bare.is_one)(root)
        {
            return Some((bare.variable, root.into()));
        }
        self.overrides.iter().find_map(|&(name, below)| {
            let value = if below.is_empty() {
                root
            } else if root.ends_with(below) {
                root.parent()?
            } else {
                return None;
            };
            Some((name, value.into()))
        })
    }
}

/// Absolute and without a closing separator, so that one folder is always spelt the same.
fn normalised(path: &Path) -> Option<PathBuf> {
    Some(std::path::absolute(path).ok()?.components().collect())
}
