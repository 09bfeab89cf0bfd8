//! Compares a query with passages of dialogue by what they mean.
//!
//! [`Meaning`] finds and loads the home's model, which gives an [`Embedder`]. That scores passages
//! by their stored vectors, makes the vectors that a search needs at once, and works off the rest.

mod backlog;
mod batch;
mod embedder;
mod similarity;
#[cfg(test)]
#[cfg(feature = "meaning")]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use embedder::Embedder;

use crate::embedding::layout::ModelFiles;
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Environment, Home, ModelChoice};
use crate::store::Store;

/// The file in a fetched model's folder that has the hash of the others.
pub const CHECKSUM: &str = "checksum";

pub enum ModelState {
    /// Nobody has asked for a model, so there is nothing to say.
    NotSetUp,
    /// The model is missing or damaged. The error's hint has the cure.
    Unusable(Error),
    Ready(Embedder),
}

/// A home's model, which is loaded when it is first needed.
pub struct Meaning {
    choice: ModelChoice,
    is_configured: bool,
    folder: PathBuf,
    store: Store,
    /// Only a success is remembered, so a server sees a model that is set up or mended later.
    loaded: Mutex<Option<Embedder>>,
}

impl Meaning {
    pub fn new(home: &Home, environment: &Environment) -> Self {
        let configured = &home.config.meaning.model;
        let choice = configured.clone().unwrap_or_default();
        let folder = match &choice {
            ModelChoice::Hub(name) => home.models().join(name.folder_name()),
            ModelChoice::Folder(path) => home.folder().join(environment.expand(path)),
        };
        Self {
            choice,
            is_configured: configured.is_some(),
            folder,
            store: home.store.clone(),
            loaded: Mutex::default(),
        }
    }

    pub fn choice(&self) -> &ModelChoice {
        &self.choice
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a model is wanted. This loads nothing. Vectors without a model show that it has gone
    /// missing, as it has in a backup.
    pub fn is_set_up(&self) -> bool {
        let has_vectors = || self.store.connection()?.has_vectors();
        cfg!(feature = "meaning")
            && (self.is_configured || self.folder.exists() || has_vectors().unwrap_or(false))
    }

    pub fn state(&self) -> ModelState {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        match &*loaded {
            Some(embedder) if self.folder.exists() => return ModelState::Ready(embedder.clone()),
            _ => *loaded = None,
        }
        if !self.is_set_up() {
            return ModelState::NotSetUp;
        }
        match self.load() {
            Ok(embedder) => ModelState::Ready(loaded.insert(embedder).clone()),
            Err(cause) => ModelState::Unusable(self.explain(&cause)),
        }
    }

    fn load(&self) -> Result<Embedder> {
        if !self.folder.exists() {
            return Err(Error::not_found("it is missing", ""));
        }
        let files = ModelFiles::find(&self.folder)?;
        if let ModelChoice::Hub(_) = self.choice {
            let checksum = files::read_text(&self.folder.join(CHECKSUM))?;
            if checksum.as_deref() != Some(files.hash.to_hex().as_str()) {
                return Err(Error::damaged_input("its files are damaged", ""));
            }
        }
        Embedder::load(&files)
    }

    /// Names the model and the cure, for a failure to load it or to run it.
    pub fn explain(&self, cause: &Error) -> Error {
        let hint = match self.choice {
            ModelChoice::Hub(_) => "`sessions setup meaning` fetches it",
            ModelChoice::Folder(_) => "check [meaning] model in config.toml",
        };
        let problem = format!("the model {} cannot be used: {cause}", self.choice);
        Error::unavailable(problem, hint)
    }
}
