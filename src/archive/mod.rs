//! The service layer: everything that a front end or an embedding program can ask for.
//!
//! Each file is one area of [`Archive`]'s methods, with the types of its requests and answers. What
//! removes or overwrites anything comes in two steps: a `plan_…` method that changes nothing, and
//! a method that takes the plan, takes the lock and applies it.

#[cfg(feature = "cli")]
pub(crate) mod annotations;
#[cfg(feature = "cli")]
pub(crate) mod backup;
#[cfg(feature = "cli")]
pub(crate) mod blame;
#[cfg(feature = "cli")]
mod borrowing;
#[cfg(feature = "cli")]
pub(crate) mod browsing;
pub(crate) mod catching_up;
pub(crate) mod export;
#[cfg(feature = "cli")]
pub(crate) mod findings;
#[cfg(feature = "cli")]
pub(crate) mod fork;
#[cfg(feature = "cli")]
pub(crate) mod health;
#[cfg(feature = "cli")]
pub(crate) mod hooks;
pub(crate) mod importing;
#[cfg(feature = "cli")]
pub(crate) mod journal;
pub(crate) mod labels;
pub(crate) mod meaning;
pub(crate) mod memories;
#[cfg(feature = "cli")]
pub(crate) mod models;
pub(crate) mod opening;
#[cfg(feature = "cli")]
pub(crate) mod ordering;
pub(crate) mod reading;
pub(crate) mod recording;
#[cfg(feature = "cli")]
pub(crate) mod redaction;
#[cfg(feature = "cli")]
pub(crate) mod removal;
#[cfg(feature = "cli")]
pub(crate) mod restore;
#[cfg(feature = "cli")]
pub(crate) mod resume;
#[cfg(feature = "cli")]
pub(crate) mod rewind;
pub(crate) mod search;
#[cfg(feature = "cli")]
pub(crate) mod secrets;
pub(crate) mod sessions;
#[cfg(feature = "cli")]
pub(crate) mod setup;
#[cfg(feature = "cli")]
pub(crate) mod sharing;
pub(crate) mod shell;
#[cfg(feature = "cli")]
pub(crate) mod sql;
#[cfg(feature = "cli")]
pub(crate) mod stats;
#[cfg(feature = "cli")]
pub(crate) mod sync;
#[cfg_attr(not(feature = "cli"), path = "no_teammates.rs")]
mod teammates;
#[cfg(feature = "cli")]
pub(crate) mod thread;
#[cfg(feature = "cli")]
pub(crate) mod undo;
pub(crate) mod usage;
#[cfg(feature = "cli")]
pub(crate) mod usage_over_time;

use std::path::Path;
use std::sync::Arc;

pub(crate) use crate::home::Environment;
use crate::home::Home;
use crate::model::SessionId;
use crate::ops::context::summarizer::SummaryWriter;
pub(crate) use crate::ops::import::Progress;
use crate::search::meaning::Meaning;
use catching_up::AutoImport;

/// An archive of sessions. Clones share one pool of connections, and any thread may use one.
///
/// Other processes may use the same archive meanwhile. A write that returned survives a crash of
/// the process.
#[derive(Clone)]
pub struct Archive {
    home: Arc<Home>,
    /// Empty for an embedding program: the library does not read the environment.
    environment: Arc<Environment>,
    summary_writer: Arc<SummaryWriter>,
    meaning: Arc<Meaning>,
    auto_import: AutoImport,
    /// The session that the request being served says that it comes from.
    caller: Option<SessionId>,
    /// Set where the team's sessions were asked for too.
    team: Option<Arc<teammates::Team>>,
    /// The folder of an archive that keeps nothing. It comes last, so the database closes first.
    throwaway: Option<Arc<tempfile::TempDir>>,
}

impl std::fmt::Debug for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Archive").field(&self.home.folder()).finish()
    }
}

impl Archive {
    pub(crate) fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The path of the database file.
    pub(crate) fn database(&self) -> &Path {
        self.home.store.path()
    }

    /// True for an archive that was made to look at one path, and keeps nothing.
    pub(crate) fn is_throwaway(&self) -> bool {
        self.throwaway.is_some()
    }

    /// How many secrets were kept from the summarizer since the archive was opened.
    pub(crate) fn secrets_kept_from_summarizer(&self) -> usize {
        self.summary_writer.masked()
    }
}
