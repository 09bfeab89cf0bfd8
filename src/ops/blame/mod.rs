//! Leads from code to the prompts that caused it.
//!
//! For a whole file, the recorded changes are the answer. For lines and commits, git gives a diff,
//! and two kinds of evidence tie that to sessions: a shell call that made the commit (`makers`),
//! and edits that changed the same lines (`credit`). Neither needs the hash to have survived.

mod candidates;
mod cause;
mod change;
mod clues;
mod credit;
mod deeds;
mod explain;
mod file;
mod makers;
mod matching;
mod places;
mod renames;
mod target;
mod traced;
mod tree;

pub use cause::{Cause, Evidence, Grounds};
pub use clues::clues;
pub use file::locate;
pub use target::{LineRange, Target};
pub use traced::of;
