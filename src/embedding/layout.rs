//! The files that make up a model, by their paths in its repository on the hub.

use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::files;

/// Where publishers put the network. Those with 8-bit weights come first: they are a quarter of
/// the size, and quicker.
pub const NETWORKS: [&str; 5] = [
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
];
pub const TOKENIZER: &str = "tokenizer.json";
/// Says how the tokens' vectors become one. Without it they are averaged.
pub const POOLING: &str = "1_Pooling/config.json";
/// The most that the ONNX format holds in one file.
pub const LARGEST_FILE: u64 = 2 << 30;

/// The files that a model's folder has.
pub struct ModelFiles {
    pub network: PathBuf,
    pub tokenizer: PathBuf,
    pub pooling: Option<PathBuf>,
    /// Of their contents, so it is the same for the same model wherever that lies.
    pub hash: blake3::Hash,
}

impl ModelFiles {
    pub fn find(folder: &Path) -> Result<Self> {
        let lacks = |name| Error::not_found(format!("{} has no {name}", folder.display()), "");
        let existing = |name: &str| Some(folder.join(name)).filter(|path| path.exists());
        let network = NETWORKS.into_iter().find_map(existing);
        let network = network.ok_or_else(|| lacks("model.onnx"))?;
        let tokenizer = existing(TOKENIZER).ok_or_else(|| lacks(TOKENIZER))?;
        let pooling = existing(POOLING);

        let mut hasher = blake3::Hasher::new();
        for path in [&network, &tokenizer].into_iter().chain(&pooling) {
            hasher.update(hash_of(path)?.as_bytes());
        }
        Ok(Self {
            network,
            tokenizer,
            pooling,
            hash: hasher.finalize(),
        })
    }
}

fn hash_of(path: &Path) -> Result<blake3::Hash> {
    let file = files::open_regular(path).at(path)?;
    if file.metadata().at(path)?.len() > LARGEST_FILE {
        let problem = format!("{} is larger than 2 GB", path.display());
        return Err(Error::invalid(problem, ""));
    }
    let mut hasher = blake3::Hasher::new();
    Ok(hasher.update_reader(file).at(path)?.finalize())
}
