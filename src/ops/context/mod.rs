//! What an agent goes on from: recorded messages, summaries, events, snapshots and memories.

pub mod compact;
mod digest;
pub mod events;
pub mod label;
pub mod memory;
pub mod record;
pub mod snapshot;
pub mod summarizer;
pub mod tokens;
pub mod window;
