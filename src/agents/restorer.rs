//! How a session is put back for its agent, or written anew for it.

use std::path::Path;

use super::Files;
use crate::error::Result;
use crate::model::{Message, Session};

/// Puts sessions back where an agent finds them, and writes new ones for it.
pub trait Restorer: Sync {
    /// True where sessions are rows in a database, and [`Restorer::restore_rows`] puts them back.
    fn has_database(&self) -> bool {
        false
    }

    /// True where [`Restorer::write`] gives something.
    fn can_write(&self) -> bool {
        false
    }

    /// True where [`Restorer::write`] has a use for [`Draft::provider`], which takes a reading of
    /// the originals.
    fn records_provider(&self) -> bool {
        self.has_database()
    }

    /// A new session in the agent's own format.
    fn write(&self, _draft: &Draft) -> Option<Written> {
        None
    }

    /// Where below the root an original goes: where it was, or given a `cwd`, where the agent looks
    /// when it runs there. `None` for a file that has no place.
    fn destination(&self, _root: &Path, _name: &str, _cwd: Option<&str>) -> Option<String> {
        None
    }

    /// A file that must stand beside a transcript for the agent to find it: its name and content.
    fn companion(&self, _destination: &str, _cwd: &str) -> Option<(String, String)> {
        None
    }

    /// What to add to a restored transcript so that the agent's clean-up leaves it alone.
    fn renewal(&self, _name: &str, _session: &Session) -> Option<String> {
        None
    }

    /// For an agent with a database: puts a session's rows back unless it has them.
    fn restore_rows(
        &self,
        _root: &Path,
        _files: &dyn Files,
        _cwd: Option<&str>,
    ) -> Result<Option<Rows>> {
        Ok(None)
    }

    /// For an agent that would go back to the folder it recorded, the option that names another.
    fn folder_option(&self) -> Option<&'static str> {
        None
    }

    /// The command that reopens a session. `transcript` is the name of one of its originals.
    fn resume_command(&self, _session: &Session, _transcript: &str) -> Option<Vec<String>> {
        None
    }
}

/// A conversation to be written in an agent's format.
pub struct Draft<'a> {
    pub cwd: String,
    pub title: Option<String>,
    pub model: Option<String>,
    /// Who serves the model, for an agent that records it.
    pub provider: String,
    /// History that the summary at the start of `messages` replaces. The model does not see it.
    pub compacted: Vec<&'a Message>,
    /// Prompts, replies, summaries, and tool calls that each have their result. The results of
    /// a run of calls follow it at once.
    pub messages: Vec<&'a Message>,
}

impl Draft<'_> {
    /// Every message, with whether it is the summary at which the model's view begins.
    pub(super) fn all(&self) -> impl Iterator<Item = (&Message, bool)> {
        let first_seen = self.compacted.len();
        let messages = self.compacted.iter().chain(&self.messages).copied();
        messages.enumerate().map(move |(index, message)| {
            let begins_view = index == first_seen && message.compaction.is_some();
            (message, begins_view)
        })
    }
}

/// A new session in an agent's format.
pub struct Written {
    pub native_id: String,
    /// The transcript's name below the root.
    pub name: String,
    pub text: String,
}

/// The outcome of [`Restorer::restore_rows`].
pub enum Rows {
    Present,
    Restored,
    /// The agent must take them in itself.
    Import(Import),
}

/// Has an agent take in a session, and says whether that was [`Rows::Present`] after all.
pub type Import = Box<dyn FnOnce(&dyn Client) -> Result<Rows>>;

/// An agent's own program, which runs in the folder of the session.
pub trait Client {
    /// Runs it to its end, and gives what it printed.
    fn run(&self, arguments: &[&str]) -> Result<String>;

    /// Runs it with one more argument: the path of a file that holds `document`.
    fn import(&self, arguments: &[&str], document: &str) -> Result<()>;
}

/// Native ids become file names and arguments, so they hold nothing that could mean more.
pub fn is_safe_id(id: &str) -> bool {
    const LONGEST: usize = 128;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    id.len() <= LONGEST
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(is_plain)
}
