//! Brings an embedding model from its hub into the home.

mod hub;
mod listing;

use std::path::Path;

pub use hub::Hub;
use listing::Listing;

use crate::embedding::layout::ModelFiles;
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::HubName;
use crate::ops::import::Progress;
use crate::platform::disk;
use crate::search::meaning::{CHECKSUM, Embedder};

/// The files that would be fetched, and from where.
pub struct Download {
    hub: Hub,
    name: HubName,
    listing: Listing,
}

impl Download {
    /// The default model's files are known. For any other, this asks the hub which it has.
    pub fn plan(hub: Hub, name: &HubName) -> Result<Self> {
        Ok(Self {
            listing: Listing::of(&hub, name)?,
            name: name.clone(),
            hub,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.listing.files.iter().map(|file| file.bytes).sum()
    }

    /// The address of the model's page.
    pub fn source(&self) -> String {
        self.hub.shown_address(self.name.as_str())
    }

    /// `folder` appears only once its files match their hashes and have embedded a text.
    pub fn fetch_into(&self, folder: &Path, progress: Progress) -> Result<()> {
        let models = files::folder_of(folder);
        files::create_dir(models)?;
        let _lock = files::lock(&models.join(".lock"))?;
        files::remove_unfinished(models)?;
        let unfinished = tempfile::Builder::new()
            .prefix(files::UNFINISHED)
            .tempdir_in(models)
            .at(models)?;
        let staged = unfinished.path().join("model");

        let mut done = 0;
        for file in &self.listing.files {
            let revision = self.listing.revision;
            let address = format!("{}/resolve/{revision}/{}", self.name.as_str(), file.path);
            files::write_with(&staged.join(file.path), |out| {
                let progress = |bytes| progress(done + bytes, self.bytes());
                let mut body = self.hub.get(&address, file.bytes)?;
                file.copy_checked(&mut body, out, &staged, &progress)
            })?;
            done += file.bytes;
        }

        let model = ModelFiles::find(&staged)?;
        Embedder::load(&model).map_err(|cause| {
            Error::unavailable(
                format!("the model {} cannot be used: {cause}", self.name.as_str()),
                "name another under [meaning] model in config.toml",
            )
        })?;
        files::write(&staged.join(CHECKSUM), model.hash.to_hex().as_str())?;
        // Whatever lies there could not be used.
        files::remove(folder)?;
        disk::rename(&staged, folder).at(folder)?;
        files::sync_dir(models)
    }
}

/// Tells a fetched model, or what is left of one, from a folder that the user put beside it.
pub fn was_fetched(folder: &Path) -> bool {
    folder.join(CHECKSUM).exists() || files::name_of(folder).starts_with(files::UNFINISHED)
}
