//! What the agents' modules share.

pub mod anthropic;
pub mod calls;
pub mod checklist;
pub mod conversation;
pub mod database;
pub mod decisions;
mod echo;
pub mod export;
pub mod json;
pub mod lines;
pub mod parents;
pub mod probe;
pub mod recent;
mod redacted;
pub mod repeats;
pub mod shell;
pub mod source;
pub mod title;
pub mod uri;
pub mod walk;
