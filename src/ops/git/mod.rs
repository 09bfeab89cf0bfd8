//! Reads a repository through the `git` program.
//!
//! It runs plumbing commands where there are any, since they ignore how the user likes diffs shown.
//! There is no shell, and what the user typed stands only after `--` or `--end-of-options`.

mod commit;
mod diff;
mod origins;
mod program;
mod repository;

pub use commit::{Commit, CommitId};
pub use diff::{DiffLine, FileDiff};
pub use origins::Origin;
pub use repository::Repository;
