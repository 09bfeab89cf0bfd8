//! Finds secrets in bundles, and makes bundles without them.
//!
//! A bundle cannot be redacted record by record: an original states the hash of its whole content,
//! and may bring only a tail that builds on another. So the bundles are merged into a scratch
//! archive, which is redacted like the real one and written out again.

use std::io::{Read, Seek, Write};
use std::path::Path;

use foldhash::HashMap;
use tempfile::{SpooledTempFile, TempDir};

use crate::bundle::{self, Merger, Record, Trust};
use crate::error::{At, Result};
use crate::files;
use crate::home::{self, Home, LockedHome};
use crate::store::{Db, Store, decompress};
use crate::text::Redactions;

/// An original is kept in memory up to this size while it is searched, and in a file beyond it.
const LARGEST_IN_MEMORY: usize = 16 << 20;

/// Searches bundles that build on each other, oldest first.
pub struct Search<'a> {
    redactions: &'a Redactions,
    /// For nameless temporary files.
    folder: &'a Path,
    /// The name of the original whose chunks are arriving, and what has arrived.
    arriving: Option<(String, SpooledTempFile)>,
    /// The last bytes of each original so far. A secret may go on in the next tail.
    ends: HashMap<String, Vec<u8>>,
}

impl<'a> Search<'a> {
    pub fn new(home: &'a Home, redactions: &'a Redactions) -> Self {
        Self {
            redactions,
            folder: home.folder(),
            arriving: None,
            ends: HashMap::default(),
        }
    }

    /// A damaged bundle is an error.
    pub fn is_in_bundle(&mut self, input: impl Read, path: &Path) -> Result<bool> {
        let mut is_found = false;
        bundle::read_from(input, path, &mut |record| {
            is_found |= self.is_in_record(record)?;
            Ok(())
        })?;
        Ok(is_found)
    }

    fn is_in_record(&mut self, record: Record) -> Result<bool> {
        let is_found = match record {
            Record::Chunk { zstd, .. } => return self.is_where_chunk_joins(&decompress(&zstd)?),
            Record::Unknown(line) => return Ok(self.redactions.is_in(line)),
            Record::Session(mut header) => self.redactions.redact_header(&mut header),
            Record::Message(mut message) => self.redactions.redact_message(&mut message),
            Record::Original { path, .. } => {
                let is_in_previous = self.is_in_arrived()?;
                let content = tempfile::spooled_tempfile_in(LARGEST_IN_MEMORY, self.folder);
                self.arriving = Some((path, content));
                return Ok(is_in_previous);
            }
            Record::Bundle { .. } | Record::End => false,
        };
        Ok(self.is_in_arrived()? || is_found)
    }

    /// Keeps the chunk for [`Self::is_in_arrived`], and searches only where it meets the last.
    fn is_where_chunk_joins(&mut self, chunk: &[u8]) -> Result<bool> {
        let Some((name, content)) = &mut self.arriving else {
            return Ok(self.redactions.is_in(chunk));
        };
        content.write_all(chunk).at(self.folder)?;
        let reach = self.redactions.longest_form();
        let end = self.ends.entry(name.clone()).or_default();
        end.extend(chunk);
        let joint_length = end.len() - chunk.len().saturating_sub(reach);
        let is_found = self.redactions.is_in(&end[..joint_length]);
        *end = end.split_off(end.len().saturating_sub(reach));
        Ok(is_found)
    }

    /// The chunks are searched together, since the file may be a compressed one.
    fn is_in_arrived(&mut self) -> Result<bool> {
        let Some((_, mut content)) = self.arriving.take() else {
            return Ok(false);
        };
        content.rewind().at(self.folder)?;
        self.redactions.is_in_file(content).at(self.folder)
    }
}

/// An archive that lives only while some bundles are being redacted.
pub struct Scratch {
    store: Store,
    /// It comes last, so the database closes first.
    _folder: TempDir,
}

impl Scratch {
    /// Removes any that a killed process has left, secrets and all.
    pub fn new(home: &LockedHome) -> Result<Self> {
        Self::remove_leftovers(home)?;
        let folder = tempfile::Builder::new()
            .prefix(&Self::prefix(home))
            .tempdir_in(home.folder())
            .at(home.folder())?;
        Ok(Self {
            store: Store::open(&folder.path().join(home::DATABASE))?,
            _folder: folder,
        })
    }

    pub fn remove_leftovers(home: &LockedHome) -> Result<()> {
        let prefix = Self::prefix(home);
        for path in files::list(home.folder())? {
            if files::name_of(&path).starts_with(&prefix) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// It has the database's name, since another database may share the folder.
    fn prefix(home: &Home) -> String {
        let database = files::name_of(home.store.path());
        format!("{}{database}-redacting-", files::UNFINISHED)
    }

    pub fn merger(&self) -> Result<Merger<'_>> {
        Merger::new(&self.store, Trust::AsStored)
    }

    /// Redacts all that was merged, and returns a connection to read it by.
    pub fn redact(&self, redactions: &Redactions) -> Result<Db> {
        self.store
            .write(|writer| writer.add_redactions(redactions))?;
        let db = self.store.connection()?;
        self.store.redact_held(&db.exposure(redactions)?)?;
        Ok(db)
    }
}
