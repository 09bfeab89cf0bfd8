//! The key with which objects are encrypted.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use age::secrecy::ExposeSecret;
use age::stream::StreamWriter;

use crate::error::{At, Error, Result};
use crate::files;
use crate::platform::disk;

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
        disk::flush(&file).at(path)
    }

    pub(super) fn encrypt(&self, out: File) -> io::Result<StreamWriter<File>> {
        let recipients = self
            .recipients
            .iter()
            .map(|recipient| recipient.as_ref() as &dyn age::Recipient);
        let encryptor = age::Encryptor::with_recipients(recipients).map_err(io::Error::other)?;
        encryptor.wrap_output(out)
    }

    pub(super) fn decrypt(&self, sealed: File) -> Result<impl Read + use<>, age::DecryptError> {
        let identities = self
            .identities
            .iter()
            .map(|identity| identity.as_ref() as &dyn age::Identity);
        age::Decryptor::new_buffered(BufReader::new(sealed))?.decrypt(identities)
    }
}
