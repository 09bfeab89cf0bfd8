//! The model for search by meaning: embedding with it, and telling how far that has come.

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::search::meaning::ModelState;
pub(crate) use crate::store::Coverage;

/// What [`Archive::embed_backlog`] did.
pub(crate) enum Backlog {
    /// There is no model, or the archive cannot be written.
    NotWanted,
    /// Another process is at it.
    Busy,
    /// So many passages were embedded, and none is left.
    Embedded(usize),
}

/// A model that was set up.
pub(crate) struct ModelHealth {
    pub name: String,
    /// How much is embedded, or why the model cannot be used.
    pub coverage: Result<Coverage, Error>,
}

impl Archive {
    /// Gives vectors to the dialogue that lacks them, newest first, on all cores. Returns how many
    /// passages that were.
    ///
    /// A search by meaning works without this, but then reaches only passages that share a word
    /// with the query. The call holds up no reader or writer, and what it has done survives an
    /// interruption. It does nothing without a model, or while another process does the same.
    ///
    /// # Errors
    ///
    /// When the archive cannot be written, or its model is missing or damaged.
    #[cfg(feature = "meaning")]
    pub fn embed(&self) -> Result<usize> {
        match self.embed_backlog(&|_, _| {})? {
            Backlog::Embedded(passages) => Ok(passages),
            Backlog::NotWanted | Backlog::Busy => Ok(0),
        }
    }

    /// This can take hours, so the caller must not hold the import lock.
    pub(crate) fn embed_backlog(&self, progress: Progress) -> Result<Backlog> {
        let store = &self.home.store;
        if store.is_read_only() {
            return Ok(Backlog::NotWanted);
        }
        let embedder = match self.meaning.state() {
            ModelState::NotSetUp => return Ok(Backlog::NotWanted),
            ModelState::Unusable(error) => return Err(error),
            ModelState::Ready(embedder) => embedder,
        };
        let Some(_lock) = self.home.try_lock_embedding()? else {
            return Ok(Backlog::Busy);
        };
        embedder.work_off(store, progress).map(Backlog::Embedded)
    }

    /// `None` if no model was set up.
    pub(crate) fn model_health(&self) -> Result<Option<ModelHealth>> {
        let coverage = match self.meaning.state() {
            ModelState::NotSetUp => return Ok(None),
            ModelState::Unusable(error) => Err(error),
            ModelState::Ready(embedder) => Ok(embedder.coverage(&self.home.store.read()?)?),
        };
        Ok(Some(ModelHealth {
            name: self.meaning.choice().to_string(),
            coverage,
        }))
    }
}
