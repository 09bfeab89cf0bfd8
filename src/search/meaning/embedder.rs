//! A loaded model, with the key that its vectors are stored under.

use std::sync::Arc;

use crate::embedding::layout::ModelFiles;
use crate::embedding::{Model, Vector};
use crate::error::{Error, Result};
use crate::store::{Coverage, Db, ModelKey};
use crate::text::PASSAGES_VERSION;

/// Clones share the model. Its methods are spread over the files of this module.
#[derive(Clone)]
pub struct Embedder {
    pub(super) model: Arc<Model>,
    pub(super) key: ModelKey,
}

impl Embedder {
    /// The model has embedded a word when this returns.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let key = blake3::keyed_hash(files.hash.as_bytes(), &PASSAGES_VERSION.to_le_bytes());
        let [a, b, c, d, ..] = *key.as_bytes();
        let embedder = Self {
            model: Arc::new(Model::load(files)?),
            key: ModelKey(u32::from_le_bytes([a, b, c, d])),
        };
        // Some faults of a network show only when it runs.
        embedder.embed_query("ready")?;
        Ok(embedder)
    }

    pub fn embed_query(&self, query: &str) -> Result<Vector> {
        let vector = self.model.embed(&[query])?.pop();
        vector.ok_or_else(|| Error::unavailable("the model gave no vector", ""))
    }

    pub fn coverage(&self, db: &Db) -> Result<Coverage> {
        db.coverage(self.key)
    }
}
