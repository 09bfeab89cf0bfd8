//! The folder that holds an archive, its settings, and the surroundings that a front end passes in.

mod config;
mod environment;
mod host;
mod lock;
mod model;
mod network;
mod prices;
pub mod project;

use std::path::{Path, PathBuf};

pub use config::{Config, SummarizerConfig};
pub use environment::Environment;
pub use lock::{ArchiveLock, LockedHome};
pub use model::{DEFAULT_MODEL, HubName, ModelChoice};

use crate::error::Result;
use crate::files;
use crate::store::Store;

pub const DATABASE: &str = "sessions.db";
pub const CONFIG: &str = "config.toml";
pub const MEMORIES: &str = "memories";
/// Holds the embedding models that were fetched. A backup leaves them out.
const MODELS: &str = "models";
/// Holds the page that `open` last showed.
pub const PAGES: &str = "pages";
pub const TRASH: &str = "trash";

/// An open archive with what lies beside it.
#[derive(Clone)]
pub struct Home {
    pub store: Store,
    pub config: Config,
}

impl Home {
    pub fn open(folder: &Path) -> Result<Self> {
        let config = Config::load(&folder.join(CONFIG))?;
        Ok(Self {
            store: Store::open(&folder.join(DATABASE))?,
            config,
        })
    }

    pub fn folder(&self) -> &Path {
        files::folder_of(self.store.path())
    }

    pub fn memories(&self) -> PathBuf {
        beside(self.store.path(), MEMORIES)
    }

    pub fn models(&self) -> PathBuf {
        beside(self.store.path(), MODELS)
    }

    pub fn trash(&self) -> PathBuf {
        beside(self.store.path(), TRASH)
    }

    /// The name of the network file system that the archive is on, if it is on one.
    pub fn network_file_system(&self) -> Option<&'static str> {
        network::file_system_of(self.folder())
    }
}

/// The path of something that belongs to a database, such as its trash. A database that lacks the
/// usual name may share its folder with others, so the path then starts with the database's name.
pub fn beside(database: &Path, name: &str) -> PathBuf {
    if files::name_of(database) == DATABASE {
        files::folder_of(database).join(name)
    } else {
        files::with_suffix(database, &format!(".{name}"))
    }
}
