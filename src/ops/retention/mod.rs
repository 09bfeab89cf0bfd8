//! What stays and what goes: pruning, deleting, the trash, backups, and checking what is kept.

pub mod backup;
pub mod check;
pub mod erase;
pub mod policy;
pub mod remove;
pub mod repair;
pub mod scrub;
pub mod secrets;
pub mod trash;
pub mod trash_contents;
