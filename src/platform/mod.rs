//! What differs between Linux, macOS and Windows.
//!
//! A rule takes the [`Platform`] as a value wherever it can, so that each system's rules are
//! compiled and tested on all of them.

pub mod disk;
mod names;
#[cfg(feature = "cli")]
mod syntax;

use std::ffi::OsStr;
use std::process::Command;

#[cfg(feature = "cli")]
pub use syntax::{POWERSHELL_QUOTES, Syntax, powershell_string};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Any other Unix counts as this too.
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    /// The one that this build runs on.
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// The variable that names the user's home folder.
    pub fn home_variable(self) -> &'static str {
        match self {
            Self::Linux | Self::MacOs => "HOME",
            Self::Windows => "USERPROFILE",
        }
    }

    /// Windows ignores case in a variable's name, and spells `PATH` as `Path`.
    pub fn is_same_variable(self, name: &OsStr, wanted: &str) -> bool {
        match self {
            Self::Linux | Self::MacOs => name == wanted,
            Self::Windows => name.eq_ignore_ascii_case(wanted),
        }
    }
}

/// Starts a program that the user named, as a shell would find it. By itself, Windows looks only
/// for an `.exe`, and so misses the `.cmd` files that npm installs.
pub fn command(program: &str) -> Command {
    #[cfg(feature = "cli")]
    if Platform::CURRENT == Platform::Windows
        && let Ok(file) = which::which(program)
    {
        return Command::new(file);
    }
    Command::new(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_ignores_case_in_variables() {
        let usual = OsStr::new("Path");
        assert!(Platform::Windows.is_same_variable(usual, "PATH"));
        assert!(!Platform::Windows.is_same_variable(usual, "PATHEXT"));
        assert!(!Platform::MacOs.is_same_variable(usual, "PATH"));
        assert!(Platform::Linux.is_same_variable(usual, "Path"));
    }
}
