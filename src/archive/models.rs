//! Fetching the model for search by meaning, and removing it.

use std::path::PathBuf;

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::files;
use crate::home::ModelChoice;
pub(crate) use crate::ops::models::Download;
use crate::ops::models::{Hub, was_fetched};
use crate::search::meaning::ModelState;

pub(crate) struct ModelPlan {
    pub name: String,
    pub folder: PathBuf,
    /// `None` if the model is there and works.
    pub download: Option<Download>,
}

pub(crate) struct ModelRemoval {
    /// Those of fetched models. One that the user put beside them stays.
    pub folders: Vec<PathBuf>,
    pub has_vectors: bool,
    /// The config names a model, and so goes on asking for one.
    pub is_configured: bool,
}

impl Archive {
    /// Downloads nothing, but may ask the hub for a list of the model's files.
    pub(crate) fn plan_model(&self) -> Result<ModelPlan> {
        let download = match (self.meaning.state(), self.meaning.choice()) {
            (ModelState::Ready(_), _) => None,
            (ModelState::Unusable(error), ModelChoice::Folder(_)) => return Err(error),
            (_, ModelChoice::Hub(name)) => {
                Some(Download::plan(Hub::new(&self.environment)?, name)?)
            }
            (ModelState::NotSetUp, ModelChoice::Folder(_)) => None,
        };
        Ok(ModelPlan {
            name: self.meaning.choice().to_string(),
            folder: self.meaning.folder().into(),
            download,
        })
    }

    pub(crate) fn fetch_model(&self, download: &Download, progress: Progress) -> Result<()> {
        download.fetch_into(self.meaning.folder(), progress)
    }

    pub(crate) fn plan_model_removal(&self) -> Result<ModelRemoval> {
        let mut folders = files::list(&self.home.models())?;
        let is_ours = matches!(self.meaning.choice(), ModelChoice::Hub(_));
        folders.retain(|folder| {
            if folder == self.meaning.folder() {
                is_ours
            } else {
                was_fetched(folder)
            }
        });
        Ok(ModelRemoval {
            folders,
            has_vectors: self.home.store.connection()?.has_vectors()?,
            is_configured: self.home.config.meaning.model.is_some(),
        })
    }

    pub(crate) fn remove_model(&self, removal: &ModelRemoval) -> Result<()> {
        let Some(_lock) = self.home.try_lock_embedding()? else {
            let problem = "an import is embedding with this model";
            return Err(Error::busy(problem, "stop it, or wait until it is done"));
        };
        // Vectors go first, because without their model they would tell of a missing one.
        self.home.store.remove_vectors()?;
        for folder in &removal.folders {
            files::remove(folder)?;
        }
        if removal.has_vectors {
            self.home.store.shrink()?;
        }
        Ok(())
    }
}
