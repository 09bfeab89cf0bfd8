//! What agents did in a shell. All of it is derived from calls and results when someone asks, so
//! it takes no room, and better rules reach old sessions.

pub mod commits;
pub mod fix;
pub mod history;
mod outcome;
mod pattern;
pub mod pull_requests;
pub mod runs;
mod script;
mod step;
