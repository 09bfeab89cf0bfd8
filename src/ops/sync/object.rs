//! A remote's objects: listing, fetching, packing and uploading them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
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
    /// Those whose size is not the one in their name. They are in no group.
    truncated: RefCell<BTreeSet<Name>>,
    /// Those that were fetched, and did not have the hash in their name.
    rotten: RefCell<BTreeSet<Name>>,
}

impl<'a> Objects<'a> {
    pub fn list(
        remote: &'a Remote,
        key: Option<&'a Key>,
        scratch: &'a Path,
        outcome: &mut Outcome,
    ) -> Result<Self> {
        let mut groups = BTreeMap::<String, Vec<Name>>::new();
        let mut truncated = BTreeSet::new();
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
                    _ if size != name.size => {
                        truncated.insert(name);
                    }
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
            truncated: RefCell::new(truncated),
            rotten: RefCell::default(),
        };
        if key.is_some() {
            objects.try_key()?;
        }
        Ok(objects)
    }

    /// The wrong key must be noticed before anything is sent with it.
    fn try_key(&self) -> Result<()> {
        let mut smallest_first: Vec<_> = self.all().collect();
        smallest_first.sort_by_key(|name| name.size);
        for name in smallest_first {
            if self.fetch(name)?.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// In the order of their names.
    pub fn all(&self) -> impl Iterator<Item = &Name> {
        self.groups.values().flatten()
    }

    pub fn rotten(&self) -> BTreeSet<Name> {
        self.rotten.borrow().clone()
    }

    /// Those that are known to be truncated or rotten.
    pub fn damaged(&self) -> BTreeSet<Name> {
        &*self.truncated.borrow() | &*self.rotten.borrow()
    }

    /// Takes the rotten objects out of their groups, so that they count as lost.
    pub fn set_rotten_aside(&mut self) {
        for name in self.rotten() {
            self.unlist(&name);
        }
    }

    /// Removes those of the `lost` objects that are still there, but damaged. Their content must
    /// have been sent again.
    pub fn discard_damaged(&self, lost: &BTreeSet<String>) -> Result<()> {
        for name in self.damaged() {
            if lost.contains(&name.to_string()) {
                self.remote.delete(&name.path())?;
                self.forget_damage(&name);
            }
        }
        Ok(())
    }

    fn forget_damage(&self, name: &Name) {
        self.truncated.borrow_mut().remove(name);
        self.rotten.borrow_mut().remove(name);
    }

    /// Removes an object from the remote, and from this listing.
    pub fn delete(&mut self, name: &Name) -> Result<()> {
        self.remote.delete(&name.path())?;
        self.forget_damage(name);
        self.unlist(name);
        Ok(())
    }

    fn unlist(&mut self, name: &Name) {
        if let Some(names) = self.groups.get_mut(&name.group) {
            names.retain(|listed| listed != name);
        }
    }

    /// Adds an object that has just been uploaded to this listing.
    pub fn enlist(&mut self, name: Name) {
        let names = self.groups.entry(name.group.clone()).or_default();
        if let Err(index) = names.binary_search(&name) {
            names.insert(index, name);
        }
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

    /// The object as it is stored, or `None` if it does not match its name.
    pub fn download(&self, name: &Name) -> Result<Option<File>> {
        let path = name.path();
        let mut file = tempfile::tempfile_in(self.scratch).at(self.scratch)?;
        self.remote.get(&path, &mut file)?;
        file.rewind().at(&path)?;
        if digest_of(&file).at(&path)? != (name.size, name.hash) {
            self.rotten.borrow_mut().insert(name.clone());
            return Ok(None);
        }
        file.rewind().at(&path)?;
        Ok(Some(file))
    }

    /// The content, or `None` if the object does not match its name.
    pub fn fetch(&self, name: &Name) -> Result<Option<impl Read + use<>>> {
        let Some(file) = self.download(name)? else {
            return Ok(None);
        };
        let packed: Box<dyn Read> = match self.key {
            None => Box::new(file),
            Some(key) => Box::new(key.decrypt(file).map_err(|cause| {
                Error::invalid(
                    format!("{} cannot be decrypted ({cause})", self.remote),
                    "every machine needs the same key file",
                )
            })?),
        };
        zstd::Decoder::new(packed).map(Some).at(name.path())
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
        file: File,
        outcome: &mut Outcome,
    ) -> Result<Name> {
        let last_sequence = self.of(group).last().map_or(0, |last| last.sequence);
        let name = self.put(layout, group, last_sequence.saturating_add(1), file)?;
        outcome.sent += 1;
        outcome.bytes_sent += name.size;
        Ok(name)
    }

    pub fn put(&self, layout: Layout, group: &str, sequence: u32, mut file: File) -> Result<Name> {
        file.rewind().at(self.scratch)?;
        let (size, hash) = digest_of(&file).at(self.scratch)?;
        let name = Name {
            group: group.into(),
            sequence,
            layout,
            size,
            hash,
            is_encrypted: self.key.is_some(),
        };
        file.rewind().at(self.scratch)?;
        self.remote.put(&name.path(), file, size)?;
        // The same content gets the same name, and so has replaced a damaged copy.
        self.forget_damage(&name);
        Ok(name)
    }
}
