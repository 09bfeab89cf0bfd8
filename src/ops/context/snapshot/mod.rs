//! Where a session stands, from its events and its transcript, without a model.
//!
//! `replay` goes through the session and tracks the state of the work, with `tasks` and `blockers`
//! for its two harder parts. `sections` words that state.

mod blockers;
mod replay;
mod sections;
mod tasks;

pub use sections::Snapshot;
