//! One module for each agent: where its files are, how to read them, and how to write and resume a session.
//!
//! A reader sees only [`Files`] and a [`Sink`], so the same code reads an agent's folder and our stored originals.

mod claude;
mod codex;
mod contxt;
mod descriptor;
mod gemini;
mod hooks;
pub mod message_list;
mod opencode;
mod place;
mod registry;
mod state_db;
mod support;
pub mod tools;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use descriptor::{Descriptor, Recognition};
pub use hooks::{HOOK_MARK, HookEvent, Hooks};
pub use place::Place;
pub use registry::{
    all, descriptor, formats, hook_event, hook_source_name_part, in_projects, place, reader,
    reader_version, recognise, restorer, writable,
};
pub use support::conversation::Calls;
pub use support::database::Dump;
pub use support::lines::open as open_transcript;
pub use support::probe::{flaw, probe};
pub use support::source::{Links, Source, SourceFile, Walk};

use crate::error::Result;
use crate::model::{Agent, Header, Message, MessageKey, Session, SessionId, Timestamp, Transcript};

/// Finds and reads an agent's conversations.
pub trait Reader: Sync {
    /// Finds the sources under a root, without opening any.
    fn discover(&self, _agent: Agent, _walk: &mut Walk) {}

    /// Claims a file that the user named, from its path and its first bytes or its tables.
    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source>;

    /// Adds the files that a changed source depends on, which would be too slow to look for each time.
    fn gather(&self, _source: &mut Source) -> Result<()> {
        Ok(())
    }

    /// For an agent with a database: passes on the rows of each session that `dump` wants.
    fn dump(&self, _source: &Source, _dump: &mut Dump) -> Result<()> {
        Ok(())
    }

    /// The first session that is opened becomes the owner of the files.
    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()>;

    /// How long the agent keeps history, in words.
    fn retention(&self, _agent: Agent, _root: &Path) -> String {
        "keeps sessions until they are deleted".into()
    }
}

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

    /// A new session in the agent's own format.
    fn write(&self, _draft: &Draft) -> Option<Written> {
        None
    }

    /// Where below the root an original goes: where it was, or given a `cwd`, where the agent looks when it runs
    /// there. `None` for a file that has no place.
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

/// What a file looks like inside.
pub enum Probe {
    /// Its first records, where it is JSON lines or one JSON value.
    Records(Vec<serde_json::Value>),
    /// Its tables, where it is a SQLite database.
    Tables(Vec<String>),
}

/// The files of one session, by their names below the agent's root.
pub trait Files {
    /// Those that hold conversation, in the order of their names.
    fn transcripts(&self) -> Vec<String> {
        self.names(true)
    }

    fn side_files(&self) -> Vec<String> {
        self.names(false)
    }

    /// Implement either this, or both `transcripts` and `side_files`.
    fn names(&self, of_transcripts: bool) -> Vec<String> {
        if of_transcripts {
            self.transcripts()
        } else {
            self.side_files()
        }
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>>;
    /// How to call a file in a message to the user.
    fn path(&self, name: &str) -> PathBuf;
    /// The time for content that states none.
    fn modified(&self, name: &str) -> Timestamp;
}

/// Receives what a reader finds.
pub trait Sink {
    fn open(&mut self, header: &Header) -> Result<()>;
    fn message(&mut self, session: SessionId, message: Message) -> Result<()>;
    fn close(&mut self, header: Header) -> Result<()>;

    /// A title for whichever session in `folder` holds the message `key`.
    fn title_hint(&mut self, _folder: &str, _key: MessageKey, _title: &str) -> Result<()> {
        Ok(())
    }

    /// What the archive holds of a session, for a source that has no stable ids to be aligned with.
    fn held(&mut self, _session: SessionId) -> Result<Option<Transcript>> {
        Ok(None)
    }

    /// Part of a file broke a limit and was passed over.
    fn refuse(&mut self, _path: PathBuf, _reason: String) {}

    /// Where to put what is left in the originals until it is asked for. With it, attachments hold their data.
    fn evidence(&mut self) -> Option<&mut Evidence> {
        None
    }
}

/// What only the originals hold. Among file contents, `None` is a file that did not exist.
#[derive(Default)]
pub struct Evidence {
    /// Who served the model.
    pub provider: String,
    /// What a file held before an edit, by the id of the call.
    pub before_call: foldhash::HashMap<String, Option<Vec<u8>>>,
    /// An exact copy from before a prompt, by the prompt's key and the file's absolute path.
    pub before_prompt: foldhash::HashMap<(MessageKey, String), Option<Vec<u8>>>,
}

/// A conversation to be written in an agent's format.
pub struct Draft {
    pub cwd: String,
    pub title: Option<String>,
    pub model: Option<String>,
    /// Who serves the model, for an agent that records it.
    pub provider: String,
    /// History that the summary at the start of `messages` stands in for. The model does not see it.
    pub compacted: Vec<Message>,
    /// Prompts, replies, summaries, and tool calls that each have their result.
    pub messages: Vec<Message>,
}

impl Draft {
    /// Every message, with whether it is the summary at which the model's view begins.
    fn all(&self) -> impl Iterator<Item = (&Message, bool)> {
        let begins = |index: usize, message: &Message| {
            index == self.compacted.len() && message.compaction.is_some()
        };
        self.compacted
            .iter()
            .chain(&self.messages)
            .enumerate()
            .map(move |(index, m)| (m, begins(index, m)))
    }
}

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
    /// The agent takes them in itself: run `command` with the path of a file that holds `document`.
    Import {
        command: Vec<String>,
        document: String,
    },
}

/// Native ids become file names and arguments, so they hold nothing that could mean more.
pub fn is_safe_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
