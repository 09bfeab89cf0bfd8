//! The public handle.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{EventType, Filter, Message, Session, SessionId};
use crate::ops::context::compact::{self, CompactOptions};
use crate::ops::context::events;
use crate::ops::context::record::{self, NewSession};
use crate::ops::context::snapshot::Snapshot;
use crate::ops::context::summarizer::{Scribe, Summarizer};
use crate::search::{self, SearchOptions, SearchResult, lookup};
use crate::store::Depth;
use crate::text::Redactor;

/// Settings that win over `config.toml`. Start from `Options::default()`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// No context is larger.
    pub max_context_tokens: Option<usize>,
    /// A context that is larger has its older messages summarized.
    pub compression_threshold: Option<usize>,
    /// Your own summarizer.
    pub summarizer: Option<Arc<dyn Summarizer>>,
    /// The key for the endpoint in `config.toml`. The library does not read the environment.
    pub api_key: Option<String>,
}

/// An archive of sessions. Clones share one pool of connections, and any thread may use one.
///
/// Other processes may use the same archive meanwhile. A write that returned survives a crash of the process.
#[derive(Clone)]
pub struct Archive {
    home: Arc<Home>,
    scribe: Arc<Scribe>,
}

impl std::fmt::Debug for Archive {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Archive").field(&self.home.folder()).finish()
    }
}

impl Archive {
    /// Opens the archive in a folder, and creates both if need be.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Options::default())
    }

    /// Like [`Archive::open`], with settings of the program's own.
    pub fn open_with(folder: impl AsRef<Path>, options: Options) -> Result<Self> {
        let mut home = Home::open(folder.as_ref())?;
        let config = &mut home.config;
        if let Some(limit) = options.max_context_tokens {
            config.max_context_tokens = limit;
            config
                .compression_threshold
                .take_if(|threshold| *threshold > limit);
        }
        config.compression_threshold = options
            .compression_threshold
            .or(config.compression_threshold);
        if let Some(fault) = config.fault() {
            return Err(Error::invalid(fault, ""));
        }
        let scribe = match options.summarizer {
            Some(own) => Scribe::own(own, &config.summarizer),
            None => Scribe::configured(&config.summarizer, options.api_key),
        };
        Ok(Self {
            home: Arc::new(home),
            scribe: Arc::new(scribe),
        })
    }

    /// Starts recording a session.
    pub fn create(&self, new: &NewSession) -> Result<SessionId> {
        Ok(record::create(&self.home.store, new)?.id())
    }

    /// Adds a message to a recorded session, and returns its number. It never waits for a summarizer.
    pub fn append(&self, session: SessionId, message: Message) -> Result<u32> {
        Ok(self
            .append_all(session, [message])?
            .pop()
            .unwrap_or_default())
    }

    /// Adds several messages, all or none.
    pub fn append_all(
        &self,
        session: SessionId,
        messages: impl IntoIterator<Item = Message>,
    ) -> Result<Vec<u32>> {
        record::append(&self.home.store, session, messages.into_iter().collect())
    }

    /// What to send to a model: memories, the summary, and recent messages, within `max_context_tokens`.
    ///
    /// A recorded session that has passed `compression_threshold` is compacted first.
    pub fn context(&self, session: SessionId) -> Result<Vec<Message>> {
        compact::context(
            &self.home,
            &self.scribe,
            session,
            self.home.config.max_context_tokens,
        )
    }

    /// The whole active branch, with the summaries and all that they cover.
    pub fn history(&self, session: SessionId) -> Result<Vec<Message>> {
        Ok(self
            .home
            .store
            .read()?
            .transcript(session)?
            .branch()
            .into_iter()
            .cloned()
            .collect())
    }

    /// Summarizes the older messages now. Returns the summary, or `None` if there was nothing to cover.
    pub fn compact(&self, session: SessionId, options: &CompactOptions) -> Result<Option<Message>> {
        compact::compact(&self.home, &self.scribe, session, options)
    }

    /// Marks a session as ended. An append opens it again.
    pub fn end(&self, session: SessionId) -> Result<()> {
        record::set_ended(&self.home.store, session, true)
    }

    /// Logs an event, which the session's snapshot then reflects.
    pub fn log_event(&self, session: SessionId, kind: EventType, text: &str) -> Result<()> {
        events::log(&self.home.store, session, kind, text)
    }

    /// Where a session stands, as Markdown: Goal, Completed, In progress, Blockers and Next steps.
    pub fn snapshot(&self, session: SessionId) -> Result<String> {
        Ok(Snapshot::of(&self.home.store.read()?, session)?.to_string())
    }

    /// The sessions that match a query, best first.
    pub fn search(&self, query: &str, options: &SearchOptions) -> Result<Vec<SearchResult>> {
        Ok(search::search(&self.home.store, query, options, &Redactor::verbatim())?.results)
    }

    /// Top-level sessions, newest activity first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Session>> {
        self.home
            .store
            .read()?
            .sessions(filter, Depth::TopLevel, None)
    }

    /// The session with this id (ours or its agent's), name, or unique prefix of an id.
    pub fn find(&self, wanted: &str) -> Result<Session> {
        lookup::exactly(&self.home.store.read()?, wanted)
    }
}
