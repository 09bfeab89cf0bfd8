//! What can go wrong, with the cause kept and the cure beside it.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. [`Error::hint`] says what to try.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
    /// The database reported an error.
    #[error("database: {0}")]
    Database(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// Stored data does not hold what it should.
    #[error("the archive is damaged: {0}")]
    Damaged(String),
    /// The database or export was written by a later release.
    #[error("{} has format {found}, and this release reads up to {supported}", path.display())]
    #[non_exhaustive]
    TooNew {
        /// The file.
        path: PathBuf,
        /// Its format version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// No session goes by that id or name.
    #[error("no session matches \"{0}\"")]
    NotFound(String),
    /// Several sessions go by that prefix or name.
    #[error("\"{wanted}\" matches several sessions:\n  {}", candidates.join("\n  "))]
    #[non_exhaustive]
    Ambiguous {
        /// What was asked for.
        wanted: String,
        /// One line for each session, with its id first.
        candidates: Vec<String>,
    },
    /// The summarizer failed, hung or returned nothing. Nothing was changed.
    #[error("the summarizer failed: {0}")]
    Summarizer(String),
    /// The request or its input cannot be honoured as it stands.
    #[error("{problem}")]
    #[non_exhaustive]
    Refused {
        /// What is wrong.
        problem: String,
        /// What to try.
        hint: String,
        /// What sort of refusal it is.
        kind: ErrorKind,
    },
}

/// What sort of failure an [`Error`] is, for a program that acts on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// What was asked for does not exist.
    NotFound,
    /// Several things go by the name that was given.
    Ambiguous,
    /// The request or its input is wrong, and would be refused again.
    Invalid,
    /// The request is sound, but would overwrite or contradict what is there now.
    Conflict,
    /// Another process is in the way. The same request may succeed later.
    Busy,
    /// Stored or received data does not hold what it should.
    Damaged,
    /// Something that the request needs cannot be used: a disk, a program or a server.
    Unavailable,
}

/// The advice for a name that is none of `choices`.
pub(crate) fn choose_from(choices: &[impl ToString]) -> String {
    format!(
        "choose from {}",
        choices
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

impl Error {
    fn refusal(kind: ErrorKind, problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused {
            problem: problem.into(),
            hint: hint.into(),
            kind,
        }
    }

    pub(crate) fn not_found(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::NotFound, problem, hint)
    }

    pub(crate) fn ambiguous(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Ambiguous, problem, hint)
    }

    pub(crate) fn invalid(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Invalid, problem, hint)
    }

    pub(crate) fn conflict(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Conflict, problem, hint)
    }

    pub(crate) fn busy(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Busy, problem, hint)
    }

    /// For a file or a remote object. Damage to the archive itself is [`Error::Damaged`].
    pub(crate) fn damaged_input(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Damaged, problem, hint)
    }

    pub(crate) fn unavailable(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::refusal(ErrorKind::Unavailable, problem, hint)
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused { kind, .. } => *kind,
            Self::NotFound(_) => ErrorKind::NotFound,
            Self::Ambiguous { .. } => ErrorKind::Ambiguous,
            Self::Damaged(_) => ErrorKind::Damaged,
            Self::TooNew { .. } | Self::Summarizer(_) => ErrorKind::Unavailable,
            Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound => {
                ErrorKind::NotFound
            }
            Self::Io { .. } => ErrorKind::Unavailable,
            Self::Database(_) => match self.sqlite_code() {
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => ErrorKind::Damaged,
                Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => ErrorKind::Busy,
                _ => ErrorKind::Unavailable,
            },
        }
    }

    /// What the user could try next, where we know.
    pub fn hint(&self) -> Option<&str> {
        const FULL: &str = "free some disk space and run it again; nothing was lost";
        const READ_ONLY: &str =
            "check that you may write to the folder, and that its disk is not read-only or full";
        match self {
            Self::Refused { hint, .. } => Some(hint.as_str()).filter(|hint| !hint.is_empty()),
            Self::TooNew { .. } => Some("upgrade sessions; the file was left as it is"),
            Self::NotFound(wanted)
                if wanted
                    .rsplit_once(':')
                    .is_some_and(|(_, n)| n.parse::<u32>().is_ok()) =>
            {
                Some(
                    "this takes a whole session, so leave out the number; `sessions show` takes one message",
                )
            }
            Self::NotFound(_) => {
                Some("`sessions list` shows the ids, and `sessions search WORDS` finds one")
            }
            Self::Summarizer(_) => Some("nothing was changed; check [summarizer] in config.toml"),
            Self::Io { source, .. } if source.kind() == io::ErrorKind::StorageFull => Some(FULL),
            Self::Io { source, .. } if source.kind() == io::ErrorKind::ReadOnlyFilesystem => {
                Some(READ_ONLY)
            }
            _ if self.is_damage() => Some("run `sessions check --repair`"),
            _ => match self.sqlite_code()? {
                ErrorCode::DiskFull => Some(FULL),
                ErrorCode::SystemIoFailure => {
                    Some("the disk may be full; nothing that was stored is lost")
                }
                ErrorCode::ReadOnly | ErrorCode::CannotOpen => Some(READ_ONLY),
                _ => None,
            },
        }
    }

    /// What is wrong and what to try, in one line.
    pub(crate) fn with_hint(&self) -> String {
        self.hint()
            .map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }

    /// True for damage to a database of ours, which `check --repair` can act on.
    pub(crate) fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged(_))
            || matches!(
                self.sqlite_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            )
    }

    pub(crate) fn sqlite_code(&self) -> Option<ErrorCode> {
        match self {
            Self::Database(cause) => cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code(),
            _ => None,
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database(Box::new(cause))
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            path: path.as_ref().to_owned(),
            source: source.into(),
        })
    }
}
