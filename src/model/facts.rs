//! What the library tells about a session's circumstances: its model, its folder and its parent.

use super::id::SessionId;
use super::session::{Relation, Session};

/// The session that another one came from, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parent {
    /// It began as a copy of this session's messages.
    ForkOf(SessionId),
    /// It did a task that this session handed to it.
    SubagentOf(SessionId),
}

impl Parent {
    /// The parent's id. That session need not be in the archive.
    pub fn id(self) -> SessionId {
        match self {
            Self::ForkOf(id) | Self::SubagentOf(id) => id,
        }
    }
}

impl Session {
    /// The model that it talked to, where known. Each message also names its own.
    ///
    /// ```
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let archive = sessions::Archive::open(&folder)?;
    /// let mut new = sessions::NewSession::default();
    /// new.model = Some("qwen3".into());
    /// let id = archive.create(&new)?;
    /// assert_eq!(archive.find(&id.to_string())?.model(), Some("qwen3"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn model(&self) -> Option<&str> {
        self.header.model.as_deref()
    }

    /// The folder that it ran in, which may lie below its [`project`](Self::project). It is text,
    /// because it may be a path on another kind of system.
    ///
    /// ```
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let archive = sessions::Archive::open(&folder)?;
    /// let mut new = sessions::NewSession::default();
    /// new.cwd = Some(folder.path().join("shop"));
    /// let session = archive.find(&archive.create(&new)?.to_string())?;
    /// assert!(session.folder().is_some_and(|folder| folder.ends_with("shop")));
    /// # Ok(())
    /// # }
    /// ```
    pub fn folder(&self) -> Option<&str> {
        self.header.cwd.as_deref()
    }

    /// The name of the machine that it was first archived on. The first release did not note it.
    ///
    /// ```
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// std::fs::write(folder.path().join("config.toml"), "machine = 'laptop'").unwrap();
    /// let archive = sessions::Archive::open(&folder)?;
    /// let id = archive.create(&sessions::NewSession::default())?;
    /// assert_eq!(archive.find(&id.to_string())?.machine(), Some("laptop"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn machine(&self) -> Option<&str> {
        self.header.machine.as_deref()
    }

    /// The session that it was forked from, or that it worked for as a sub-agent.
    ///
    /// ```
    /// use sessions::{Filter, Parent};
    ///
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let archive = sessions::Archive::open(&folder)?;
    /// for session in archive.list(&Filter::default())? {
    ///     if let Some(Parent::ForkOf(original)) = session.parent() {
    ///         println!("{} is a fork of {original}", session.id());
    ///     }
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn parent(&self) -> Option<Parent> {
        let link = self.header.parent?;
        Some(match link.relation {
            Relation::Fork => Parent::ForkOf(link.id),
            Relation::Subagent => Parent::SubagentOf(link.id),
        })
    }
}
