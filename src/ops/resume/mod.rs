//! Puts a session back to work. This is the only code, beside `setup`, that writes in an agent's
//! folder.

mod bounds;
pub mod code;
mod draft;
pub mod fork;
mod handoff;
mod journal;
pub mod launch;
mod place;
pub mod restore;
pub mod rewind;

pub use journal::{FileChange, LaterChanges, journal_contents, recover, rewound_files, undo};
