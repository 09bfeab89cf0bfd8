//! A remote's objects: listing, fetching, packing and uploading them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use super::key::Key;
use super::name::{Layout, Name};
use super::{Outcome, Remote};
use crate::bundle::originals::digest_of;
use crate::error::{At, Error, Result};

const COMPRESSION_LEVEL: i32 = 3;

/// A remote's objects as they were listed.
pub struct Objects<'a> {
    /// Names the remote in what we remember about it.
    pub id: String,
    remote: &'a Remote,
    key: Option<&'a Key>,
    /// For nameless temporary files.
    scratch: &'a Path,
    groups: BTreeMap<String, Vec<Name>>,
}

impl<'a> Objects<'a> {
    pub fn list(
        remote: &'a Remote,
        key: Option<&'a Key>,
        scratch: &'a Path,
        outcome: &mut Outcome,
    ) -> Result<Self> {
        let mut groups = BTreeMap::<String, Vec<Name>>::new();
        for layout in Layout::ALL {
            for (path, size) in remote.list(layout.folder())? {
                let Some(name) = Name::parse(layout, &path) else {
                    continue;
                };
                match (name.is_encrypted, key) {
                    (true, None) => {
                        return Err(Error::invalid(
                            format!("{remote} is encrypted"),
                            "set key_file under [sync] in config.toml",
                        ));
                    }
                    (false, Some(_)) => outcome.unencrypted += 1,
                    _ if size != name.size => outcome.waiting += 1,
                    _ => groups.entry(name.group.clone()).or_default().push(name),
                }
            }
        }
        for names in groups.values_mut() {
            names.sort();
        }
        let objects = Self {
            id: remote.to_string(),
            remote,
            key,
            scratch,
            groups,
        };
        // The wrong key must be noticed before anything is sent with it.
        let smallest = objects
            .groups
            .values()
            .flatten()
            .min_by_key(|name| name.size);
        if let (Some(_), Some(smallest)) = (key, smallest) {
            objects.fetch(smallest)?;
        }
        Ok(objects)
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

    /// Oldest first.
    pub fn of(&self, group: &str) -> &[Name] {
        self.groups.get(group).map_or(&[], Vec::as_slice)
    }

    pub fn is_slow(&self) -> bool {
        matches!(self.remote, Remote::Bucket(_))
    }

    /// The content, or `None` if the object does not match its name.
    pub fn fetch(&self, name: &Name) -> Result<Option<impl Read + use<>>> {
        let path = name.path();
        let mut file = tempfile::tempfile_in(self.scratch).at(self.scratch)?;
        self.remote.get(&path, &mut file)?;
        file.rewind().at(&path)?;
        if digest_of(&file).at(&path)? != (name.size, name.hash) {
            return Ok(None);
        }
        file.rewind().at(&path)?;
        let packed: Box<dyn Read> = match self.key {
            None => Box::new(file),
            Some(key) => Box::new(key.decrypt(file).map_err(|cause| {
                Error::invalid(
                    format!("{} cannot be decrypted ({cause})", self.remote),
                    "every machine needs the same key file",
                )
            })?),
        };
        zstd::Decoder::new(packed).map(Some).at(&path)
    }

    /// Compresses, and with a key encrypts, what `fill` writes.
    pub fn pack<T>(
        &self,
        fill: impl FnOnce(&mut dyn Write, &Path) -> Result<T>,
    ) -> Result<(File, T)> {
        let path = self.scratch;
        let mut file = tempfile::tempfile_in(path).at(path)?;
        let compress = |out: &mut dyn Write| -> Result<T> {
            let encoder = zstd::Encoder::new(out, COMPRESSION_LEVEL).at(path)?;
            let mut buffered = BufWriter::with_capacity(1 << 16, encoder);
            let value = fill(&mut buffered, path)?;
            let encoder = buffered
                .into_inner()
                .map_err(io::IntoInnerError::into_error);
            encoder.and_then(zstd::Encoder::finish).at(path)?;
            Ok(value)
        };
        let Some(key) = self.key else {
            let value = compress(&mut file)?;
            return Ok((file, value));
        };
        let mut sealed = key.encrypt(file).at(path)?;
        let value = compress(&mut sealed)?;
        Ok((sealed.finish().at(path)?, value))
    }

    /// Puts an object where every release finds it.
    pub fn upload(&self, group: &str, file: File, outcome: &mut Outcome) -> Result<Name> {
        self.upload_to(Layout::V1, group, file, outcome)
    }

    pub fn upload_to(
        &self,
        layout: Layout,
        group: &str,
        mut file: File,
        outcome: &mut Outcome,
    ) -> Result<Name> {
        file.rewind().at(self.scratch)?;
        let (size, hash) = digest_of(&file).at(self.scratch)?;
        let last_sequence = self.of(group).last().map_or(0, |last| last.sequence);
        let name = Name {
            group: group.into(),
            sequence: last_sequence.saturating_add(1),
            layout,
            size,
            hash,
            is_encrypted: self.key.is_some(),
        };
        file.rewind().at(self.scratch)?;
        self.remote.put(&name.path(), file, size)?;
        outcome.sent += 1;
        outcome.bytes_sent += size;
        Ok(name)
    }
}
