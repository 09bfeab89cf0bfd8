//! The folder that holds an archive, its settings, and the surroundings that a front end passes in.

mod config;
mod environment;
mod lock;
pub mod project;

use std::path::{Path, PathBuf};

pub use config::{Config, SummarizerConfig};
pub use environment::Environment;
pub use lock::{ArchiveLock, LockedHome};

use crate::error::Result;
use crate::files;
use crate::store::Store;

pub const DATABASE: &str = "sessions.db";
pub const CONFIG: &str = "config.toml";
pub const MEMORIES: &str = "memories";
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

    pub fn trash(&self) -> PathBuf {
        beside(self.store.path(), TRASH)
    }

    /// WAL mode needs memory that all users of the file share, which these cannot give.
    #[cfg(target_os = "linux")]
    pub fn network_file_system(&self) -> Option<&'static str> {
        let kind = rustix::fs::statfs(self.folder()).ok()?.f_type as u32;
        let is_virtiofs = || {
            let (mounts, folder) = (
                files::read_text(Path::new("/proc/mounts")).ok()??,
                self.folder().canonicalize().ok()?,
            );
            let holds_us = |line: &str| matches!(line.split(' ').collect::<Vec<_>>()[..], [_, at, "virtiofs" | "fuse.sshfs", ..] if folder.starts_with(at));
            mounts
                .lines()
                .any(holds_us)
                .then_some("a shared FUSE mount")
        };
        match kind {
            0x6969 => Some("NFS"),
            0x517b | 0xfe53_4d42 | 0xff53_4d42 => Some("SMB"),
            0x0102_1997 => Some("9P"),
            0x00c3_6400 => Some("Ceph"),
            0x6573_5546 => is_virtiofs(),
            _ => None,
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn network_file_system(&self) -> Option<&'static str> {
        self.folder()
            .to_string_lossy()
            .starts_with(r"\\")
            .then_some("a network share")
    }
}

/// A database by another name may share its folder with others, so what belongs to it carries that name.
pub fn beside(database: &Path, name: &str) -> PathBuf {
    if files::name_of(database) == DATABASE {
        files::folder_of(database).join(name)
    } else {
        files::with_suffix(database, &format!(".{name}"))
    }
}
