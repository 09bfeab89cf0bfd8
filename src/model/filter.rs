//! The conditions by which a listing or a search selects sessions.

use std::path::PathBuf;

use super::{Agent, Timestamp};

/// Selects sessions. Every field that is set must hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Filter {
    /// Any of these agents. Empty means all.
    pub agents: Vec<Agent>,
    /// A project's name, or the absolute path of a project or of the folder that a session ran
    /// in.
    pub project: Option<PathBuf>,
    /// A git branch.
    pub branch: Option<String>,
    /// Part of a model's name.
    pub model: Option<String>,
    /// The name of the machine that it was first archived on, in any case.
    pub machine: Option<String>,
    /// Active at or after this time.
    pub since: Option<Timestamp>,
    /// Begun before this time.
    pub until: Option<Timestamp>,
    /// Changed a file whose path is this one, or ends with it.
    pub file: Option<PathBuf>,
    /// Has all of these tags, in any case.
    pub(crate) tags: Vec<String>,
    pub(crate) only_pinned: bool,
    /// The git remote of `project`, which also selects its clones.
    pub(crate) remote: Option<String>,
    /// Other folders of `project`: where it was before a move, or is on another machine.
    pub(crate) other_folders: Vec<String>,
    pub(crate) author: Option<Author>,
}

/// A member of a team.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Author {
    pub name: String,
    /// True for the user, whose own sessions carry no name.
    pub is_user: bool,
}

impl Filter {
    pub(crate) fn has_period(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }
}
