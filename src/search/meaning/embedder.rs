//! A loaded model, with the key that its vectors are stored under.

use std::sync::Arc;

use crate::embedding::layout::ModelFiles;
use crate::embedding::{Model, Vector};
use crate::error::{Error, Result};
use crate::store::{Coverage, Db, ModelKey};
use crate::text::PASSAGES_VERSION;

const UNRELATED: [&str; 2] = ["The linker failed again.", "We had soup for lunch."];
const HIGHEST_CHANCE: f32 = 0.9;

/// Clones share the model. Its methods are spread over the files of this module.
#[derive(Clone)]
pub struct Embedder {
    pub(super) model: Arc<Model>,
    pub(super) key: ModelKey,
    /// The similarity of unrelated texts, which is about 0 for some models and 0.7 for others.
    chance: f32,
}

impl Embedder {
    /// The model has run once when this returns.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let key = blake3::keyed_hash(files.hash.as_bytes(), &PASSAGES_VERSION.to_le_bytes());
        let [a, b, c, d, ..] = *key.as_bytes();
        let model = Model::load(files)?;
        // This also brings out the faults of a network that show only when it runs.
        let chance = match &model.embed(&UNRELATED)?[..] {
            [first, second] => first.similarity(second.as_bytes()),
            _ => None,
        };
        Ok(Self {
            model: Arc::new(model),
            key: ModelKey(u32::from_le_bytes([a, b, c, d])),
            chance: chance.unwrap_or(0.0).clamp(0.0, HIGHEST_CHANCE),
        })
    }

    /// A similarity on a scale that is the same for every model: 0 is unrelated, and 1 the same.
    pub fn above_chance(&self, similarity: f32) -> f32 {
        ((similarity - self.chance) / (1.0 - self.chance)).max(0.0)
    }

    pub fn embed_query(&self, query: &str) -> Result<Vector> {
        let vector = self.model.embed(&[query])?.pop();
        vector.ok_or_else(|| Error::unavailable("the model gave no vector", ""))
    }

    pub fn coverage(&self, db: &Db) -> Result<Coverage> {
        db.coverage(self.key)
    }
}
