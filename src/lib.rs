//! A session store for coding agents: one SQLite file that records conversations, finds any line of them, and keeps a
//! model's context within its limit.
//!
//! ```
//! use sessions::{Archive, Message, NewSession, SearchOptions};
//!
//! # fn main() -> sessions::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! let archive = Archive::open(&folder)?;
//! let session = archive.create(&NewSession::default())?;
//! archive.append(session, Message::prompt("Why does the connection pool leak?"))?;
//! archive.append(session, Message::reply("A guard is never dropped."))?;
//!
//! // Memories, the summary and recent messages: what to send to the model.
//! assert_eq!(archive.context(session)?.len(), 2);
//! assert_eq!(archive.search("leaking pools", &SearchOptions::default())?[0].session.id(), session);
//! archive.end(session)?;
//! # Ok(())
//! # }
//! ```
//!
//! Depend on it with `default-features = false` to leave out the command line. The `http` feature adds summaries from
//! an OpenAI-compatible endpoint, and `meaning` adds search by meaning, with a model that runs in this process.

// Much of the lower layers serves only the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod agents;
mod archive;
mod bundle;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod embedding;
mod error;
mod files;
#[cfg(fuzzing)]
pub mod fuzz;
mod home;
#[cfg(feature = "cli")]
mod hook;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "cli")]
mod mcp;
mod model;
mod ops;
#[cfg(feature = "cli")]
mod picker;
mod platform;
#[cfg(feature = "cli")]
mod reader;
mod render;
mod search;
mod store;
#[cfg(feature = "cli")]
mod team;
#[cfg(feature = "cli")]
mod terminal;
mod text;
#[cfg(feature = "cli")]
mod web;

pub use archive::Archive;
pub use archive::importing::{ImportAs, ImportReport};
pub use archive::opening::Options;
pub use archive::usage::{Usage, UsageBy};
pub use error::{Error, ErrorKind, Result};
pub use model::Parent;
pub use model::{
    Agent, AgentName, EventType, Filter, Kind, Message, Session, SessionId, Timestamp, Tokens,
};
pub use ops::context::compact::CompactOptions;
pub use ops::context::record::NewSession;
pub use ops::context::summarizer::Summarizer;
pub use render::{ExportFormat, ExportOptions};
pub use search::{Hit, MatchKind, SearchBasis, SearchMode, SearchOptions, SearchResult};

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
