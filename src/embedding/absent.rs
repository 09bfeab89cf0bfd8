//! Stands in for the model in a build without one, so that its callers need no conditions.

use super::layout::ModelFiles;
use super::vector::Vector;
use crate::error::{Error, Result};

/// It has no values, since none can be loaded.
pub enum Model {}

impl Model {
    pub fn load(_files: &ModelFiles) -> Result<Self> {
        Err(Error::unavailable(
            "this build cannot run a model",
            "turn on the `meaning` feature",
        ))
    }

    pub fn embed(&self, _texts: &[&str]) -> Result<Vec<Vector>> {
        match *self {}
    }
}
