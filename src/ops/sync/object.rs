//! Objects: their names, which carry their checksums, and their packing.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use age::secrecy::ExposeSecret;

use super::{Outcome, Remote};
use crate::bundle::originals::digest_of;
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::Digest;

/// An age identity file, the same on every machine.
pub struct Key {
    identities: Vec<Box<dyn age::Identity + Send + Sync>>,
    recipients: Vec<Box<dyn age::Recipient + Send>>,
}

impl Key {
    pub fn load(path: &Path) -> Result<Self> {
        let text = File::open(path).and_then(files::text_of).at(path)?;
        let lines = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let read = || {
            let file = age::IdentityFile::from_buffer(lines.as_bytes()).ok()?;
            Some(Self {
                recipients: file.to_recipients().ok()?,
                identities: file.into_identities().ok()?,
            })
        };
        read()
            .filter(|key| !key.identities.is_empty())
            .ok_or_else(|| {
                Error::invalid(
                    format!("{} holds no age key", path.display()),
                    "`sessions sync --new-key FILE` makes one",
                )
            })
    }

    pub fn create(path: &Path) -> Result<()> {
        let identity = age::pq::Identity::generate();
        files::create_dir(files::folder_of(path))?;
        let mut file = files::private().create_new(true).open(path).at(path)?;
        writeln!(
            file,
            "# public key: {}\n{}",
            identity.to_public(),
            identity.to_string().expose_secret()
        )
        .at(path)?;
        file.sync_all().at(path)
    }
}

/// `<group>/<sequence>-<size>-<hash>.zst[.age]`. A group is a session's id, or `memories`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    group: String,
    /// Above that of every object that its writer had seen in the group.
    sequence: u32,
    size: u64,
    hash: Digest,
    is_encrypted: bool,
}

impl Name {
    /// `None` for anything else, such as a file that Syncthing is still receiving.
    fn parse(text: &str) -> Option<Self> {
        let (group, file) = text.split_once('/')?;
        let [sequence, size, hash] = file.split_once('.')?.0.split('-').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (sequence, size, hash) = (
            sequence.parse().ok()?,
            size.parse().ok()?,
            hash.parse().ok()?,
        );
        Some(Self {
            group: group.into(),
            sequence,
            size,
            hash,
            is_encrypted: file.ends_with(".age"),
        })
        .filter(|name| name.to_string() == text)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}/{:06}-{}-{}.zst{}",
            self.group,
            self.sequence,
            self.size,
            self.hash,
            if self.is_encrypted { ".age" } else { "" }
        )
    }
}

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
        for (name, size) in remote
            .list()?
            .iter()
            .filter_map(|(name, size)| Some((Name::parse(name)?, *size)))
        {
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
        groups.values_mut().for_each(|names| names.sort());
        let objects = Self {
            id: remote.to_string(),
            remote,
            key,
            scratch,
            groups,
        };
        // The wrong key must be noticed before anything is sent with it.
        if let Some(smallest) = objects
            .groups
            .values()
            .flatten()
            .min_by_key(|name| name.size)
            .filter(|_| key.is_some())
        {
            objects.fetch(smallest)?;
        }
        Ok(objects)
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

    pub fn of(&self, group: &str) -> &[Name] {
        self.groups.get(group).map_or(&[], Vec::as_slice)
    }

    pub fn is_slow(&self) -> bool {
        matches!(self.remote, Remote::Bucket { .. })
    }

    /// The content, or `None` if the object does not match its name.
    pub fn fetch(&self, name: &Name) -> Result<Option<impl Read + use<>>> {
        let (mut file, text) = (
            tempfile::tempfile_in(self.scratch).at(self.scratch)?,
            name.to_string(),
        );
        self.remote.get(&text, &mut file)?;
        if file.rewind().and_then(|()| digest_of(&file)).at(&text)? != (name.size, name.hash) {
            return Ok(None);
        }
        file.rewind().at(&text)?;
        let packed: Box<dyn Read> = match self.key {
            None => Box::new(file),
            Some(key) => {
                let opened =
                    age::Decryptor::new_buffered(BufReader::new(file)).and_then(|sealed| {
                        sealed.decrypt(key.identities.iter().map(|identity| &**identity as _))
                    });
                let refusal = |cause| {
                    Error::invalid(
                        format!("{} cannot be decrypted ({cause})", self.remote),
                        "every machine needs the same key file",
                    )
                };
                Box::new(opened.map_err(refusal)?)
            }
        };
        zstd::Decoder::new(packed).map(Some).at(&text)
    }

    /// Compresses, and with a key encrypts, what `fill` writes.
    pub fn pack<T>(
        &self,
        fill: impl FnOnce(&mut dyn Write, &Path) -> Result<T>,
    ) -> Result<(File, T)> {
        let (mut file, path) = (
            tempfile::tempfile_in(self.scratch).at(self.scratch)?,
            self.scratch,
        );
        let compress = |out: &mut dyn Write| {
            let mut packed =
                BufWriter::with_capacity(1 << 16, zstd::Encoder::new(out, 3).at(path)?);
            let value = fill(&mut packed, path)?;
            packed
                .into_inner()
                .map_err(io::IntoInnerError::into_error)
                .and_then(zstd::Encoder::finish)
                .at(path)?;
            Ok::<_, Error>(value)
        };
        let Some(key) = self.key else {
            return compress(&mut file).map(|value| (file, value));
        };
        let encryptor = age::Encryptor::with_recipients(
            key.recipients.iter().map(|recipient| &**recipient as _),
        )
        .map_err(io::Error::other);
        let mut sealed = encryptor
            .and_then(|encryptor| encryptor.wrap_output(file))
            .at(path)?;
        let value = compress(&mut sealed)?;
        Ok((sealed.finish().at(path)?, value))
    }

    pub fn upload(&self, group: &str, mut file: File, outcome: &mut Outcome) -> Result<Name> {
        let (size, hash) = file
            .rewind()
            .and_then(|()| digest_of(&file))
            .at(self.scratch)?;
        let sequence = self
            .of(group)
            .last()
            .map_or(0, |last| last.sequence)
            .saturating_add(1);
        let name = Name {
            group: group.into(),
            sequence,
            size,
            hash,
            is_encrypted: self.key.is_some(),
        };
        file.rewind().at(self.scratch)?;
        self.remote.put(&name.to_string(), file, size)?;
        (outcome.sent, outcome.bytes_sent) = (outcome.sent + 1, outcome.bytes_sent + size);
        Ok(name)
    }
}
