//! Which of a hub's files make up a model, and what they must hash to.

use std::io::{BufReader, Read, Write};
use std::path::Path;

use serde::Deserialize;
use sha1::Sha1;
use sha2::digest::DynDigest;
use sha2::{Digest, Sha256};

use super::hub::{Hub, failure};
use crate::embedding::layout::{LARGEST_FILE, NETWORKS, POOLING, TOKENIZER};
use crate::error::{At, Error, Result};
use crate::home::{DEFAULT_MODEL, HubName};

const LONGEST_LISTING: u64 = 4 << 20;

pub struct Listing {
    pub revision: &'static str,
    pub files: Vec<RemoteFile>,
}

pub struct RemoteFile {
    pub path: &'static str,
    pub bytes: u64,
    hash: Hash,
}

/// In hexadecimal.
enum Hash {
    Sha256(String),
    /// The hub knows a small file only by its id in Git.
    GitBlob(String),
}

/// A file or a folder, as the hub lists it.
#[derive(Deserialize)]
struct Entry {
    path: String,
    size: u64,
    oid: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: String,
}

impl Listing {
    pub fn of(hub: &Hub, name: &HubName) -> Result<Self> {
        let name = name.as_str();
        if name == DEFAULT_MODEL {
            return Ok(Self::of_default_model());
        }
        let address = format!("api/models/{name}/tree/main?recursive=true");
        let body = BufReader::new(hub.get(&address, LONGEST_LISTING)?);
        let entries: Vec<Entry> = serde_json::from_reader(body)
            .map_err(|cause| failure(&hub.shown_address(&address), cause))?;
        let find = |path: &'static str| {
            let entry = entries.iter().find(|entry| entry.path == path)?;
            Some(RemoteFile::listed(path, entry))
        };
        let refuse = |problem: &str| {
            let hint = "name another under [meaning] model in config.toml";
            Error::invalid(format!("the model {name} {problem}"), hint)
        };
        let network = NETWORKS.into_iter().find_map(find);
        let mut files = vec![
            network.ok_or_else(|| refuse("has no network in the ONNX format"))?,
            find(TOKENIZER).ok_or_else(|| refuse("has no tokenizer.json"))?,
        ];
        files.extend(find(POOLING));
        if files.iter().any(|file| file.bytes > LARGEST_FILE) {
            return Err(refuse("is larger than 2 GB"));
        }
        Ok(Self {
            revision: "main",
            files,
        })
    }

    /// These are pinned, so that neither the hub nor a mirror can change them.
    fn of_default_model() -> Self {
        let network = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1";
        let tokenizer = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0";
        let pinned = |path, bytes, hash: &str| RemoteFile {
            path,
            bytes,
            hash: Hash::Sha256(hash.into()),
        };
        Self {
            revision: "751bff37182d3f1213fa05d7196b954e230abad9",
            files: vec![
                pinned("onnx/model_quantized.onnx", 22_972_370, network),
                pinned(TOKENIZER, 711_661, tokenizer),
            ],
        }
    }
}

impl RemoteFile {
    fn listed(path: &'static str, entry: &Entry) -> Self {
        let hash = match &entry.lfs {
            Some(large) => Hash::Sha256(large.oid.clone()),
            None => Hash::GitBlob(entry.oid.clone()),
        };
        Self {
            path,
            bytes: entry.size,
            hash,
        }
    }

    /// Copies `body` to `out`, a file in `folder`, and fails if it is not this file.
    pub fn copy_checked(
        &self,
        body: &mut dyn Read,
        out: &mut dyn Write,
        folder: &Path,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let (mut hasher, expected): (Box<dyn DynDigest>, _) = match &self.hash {
            Hash::Sha256(expected) => (Box::new(Sha256::new()), expected),
            Hash::GitBlob(expected) => {
                let header = format!("blob {}\0", self.bytes);
                (Box::new(Sha1::new_with_prefix(header)), expected)
            }
        };
        let mut buffer = vec![0; 64 << 10];
        let mut copied = 0;
        loop {
            let read = body.read(&mut buffer);
            let length = read.map_err(|cause| failure(self.path, cause))?;
            if length == 0 {
                break;
            }
            hasher.update(&buffer[..length]);
            out.write_all(&buffer[..length]).at(folder)?;
            copied += length as u64;
            progress(copied);
        }
        let hash = hasher.finalize();
        let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        if hash == *expected {
            Ok(())
        } else {
            Err(failure(self.path, "what arrived does not match its hash"))
        }
    }
}
