//! The current folder and the environment variables, as a value that can be passed down.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::platform::Platform;
#[cfg(feature = "cli")]
use crate::platform::Syntax;

/// What a process knows of its surroundings. Only a front end fills it in: nothing below reads the
/// real one.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub cwd: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl Environment {
    /// A variable that is set, even to nothing.
    pub fn variable_or_empty(&self, name: &str) -> Option<&OsStr> {
        self.variables
            .iter()
            .find(|(known, _)| Platform::CURRENT.is_same_variable(known, name))
            .map(|(_, value)| value.as_os_str())
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.variable_or_empty(name)
            .filter(|value| !value.is_empty())
            .map(OsString::from)
    }

    /// A variable that is set and is valid Unicode.
    pub fn text(&self, name: &str) -> Option<String> {
        self.variable(name)?.into_string().ok()
    }

    /// The user's home folder.
    pub fn user_home(&self) -> Option<PathBuf> {
        let name = Platform::CURRENT.home_variable();
        self.variable(name).map(PathBuf::from)
    }

    /// A program on the `PATH`.
    #[cfg(feature = "cli")]
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.variable("PATH"), &self.cwd).ok()
    }

    /// The language in which to print a command for the user to paste.
    #[cfg(feature = "cli")]
    pub fn shell_syntax(&self) -> Syntax {
        Syntax::of(Platform::CURRENT, |name| self.variable(name).is_some())
    }

    /// Expands a leading `~`, as a shell would have.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.user_home()) {
            // Going through the components drops the slash that joining a bare `~` leaves.
            (Ok(rest), Some(home)) => home.join(rest).components().collect(),
            _ => path.into(),
        }
    }

    /// An absolute path, with links resolved as far as it exists.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        crate::files::real_path(&self.cwd.join(self.expand(path)))
    }
}
