//! How an agent's history is read.
//!
//! A reader sees only [`Files`] and a [`Sink`], so the same code reads an agent's folder and our
//! stored originals.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::retention::{Loss, Retention};
use super::support::database::count_history_rows;
use super::{Dump, Probe, Source, Walk};
use crate::error::Result;
use crate::model::{Agent, Header, Message, MessageKey, SessionId, Timestamp, Transcript, folder};

/// Finds and reads an agent's conversations.
pub trait Reader: Sync {
    /// Finds the sources under a root, without opening any.
    fn discover(&self, _agent: Agent, _walk: &mut Walk) {}

    /// Claims a file that the user named, from its path and its first bytes or its tables.
    fn recognise(&self, path: &Path, probe: &Probe) -> Option<Source>;

    /// Adds the files that a changed source depends on. Looking for them at every scan is too slow.
    fn gather(&self, _source: &mut Source) -> Result<()> {
        Ok(())
    }

    /// For an agent with a database: passes on the rows of each session that `dump` wants.
    fn dump(&self, _source: &Source, _dump: &mut Dump) -> Result<()> {
        Ok(())
    }

    /// How many records of conversation the source of [`Reader::dump`] holds, understood or not.
    /// A reader whose source of many sessions is not SQLite must answer this itself.
    fn count_history(&self, source: &Source) -> Result<u64> {
        count_history_rows(&source.path(source.name()))
    }

    /// The first session that is opened becomes the owner of the files.
    fn read(&self, agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()>;

    /// Whether [`Reader::read_on`] can ever give a state.
    fn can_continue(&self) -> bool {
        false
    }

    /// Like [`Reader::read`], for a source with one transcript, which may grow. With a `state` from
    /// an earlier call, the transcript is only the lines that were added since.
    fn read_on(
        &self,
        _agent: Agent,
        _files: &dyn Files,
        _state: Option<&[u8]>,
        _sink: &mut dyn Sink,
    ) -> Result<Continuation> {
        Ok(Continuation::Failed)
    }

    /// How long the agent keeps history in this root.
    fn retention(&self, _agent: Agent, _root: &Path) -> Retention {
        Retention::new(Loss::Never, "keeps sessions until they are deleted")
    }

    /// A name under which this reader takes a file for a transcript.
    #[cfg(fuzzing)]
    fn typical_name(&self) -> &'static str {
        "session.jsonl"
    }
}

/// How a reading may go on when its transcript has grown.
pub enum Continuation {
    /// With this state.
    From(Vec<u8>),
    /// Only from the start.
    Impossible,
    /// The state that was given did not suffice. What the sink has received must be discarded.
    Failed,
}

/// The files of one session, by their names below the agent's root.
pub trait Files {
    /// Those that hold conversation, in the order of their names.
    fn transcripts(&self) -> Vec<String>;
    fn side_files(&self) -> Vec<String>;
    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>>;
    /// A file without its first `start` bytes.
    fn open_at(&self, name: &str, start: u64) -> io::Result<Box<dyn Read + '_>> {
        let mut content = self.open(name)?;
        io::copy(&mut content.by_ref().take(start), &mut io::sink())?;
        Ok(content)
    }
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

    /// Opens a session for a reading that goes on from a saved state. The messages `repeated` were
    /// given before, and will be again.
    fn reopen(&mut self, header: &Header, _repeated: &[Message]) -> Result<()> {
        self.open(header)
    }

    /// A title for whichever session in `folder` holds the message `key`.
    fn title_hint(&mut self, _folder: &str, _key: MessageKey, _title: &str) -> Result<()> {
        Ok(())
    }

    /// What the archive holds of a session, to align a source that has no stable ids with.
    fn held(&mut self, _session: SessionId) -> Result<Option<Transcript>> {
        Ok(None)
    }

    /// Part of a file broke a limit and was passed over.
    fn refuse(&mut self, _path: PathBuf, _reason: String) {}

    /// Where to put what is left in the originals until it is asked for. With it, attachments hold
    /// their data.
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
    /// An exact copy from before a prompt, by the prompt's key and the file's absolute path in
    /// its normal spelling.
    pub before_prompt: foldhash::HashMap<(MessageKey, String), Option<Vec<u8>>>,
}

impl Evidence {
    /// The first copy of a file that is noted for a prompt counts.
    pub fn note_copy(&mut self, prompt: MessageKey, path: &str, content: Option<Vec<u8>>) {
        let noted = self.before_prompt.entry((prompt, folder::normal(path)));
        noted.or_insert(content);
    }

    /// On Windows, a tool call and the agent's list of copies may spell one path differently.
    pub fn copy_before(&self, prompt: MessageKey, path: &str) -> Option<&Option<Vec<u8>>> {
        self.before_prompt.get(&(prompt, folder::normal(path)))
    }
}

#[test]
fn a_copy_is_found_by_any_spelling_of_a_windows_path() {
    let prompt = MessageKey::of("prompt");
    let mut evidence = Evidence::default();
    evidence.note_copy(prompt, r"c:\shop/src\a.rs", None);
    evidence.note_copy(prompt, "/shop/a/b", None);
    assert!(evidence.copy_before(prompt, r"C:\shop\src\a.rs").is_some());
    // Elsewhere a backslash is a letter like any other.
    assert!(evidence.copy_before(prompt, r"/shop/a\b").is_none());
}
