//! An agent's files as they are read and archived: with a marker for each redacted secret.

use std::io::{self, Read};
use std::path::PathBuf;

use crate::agents::Files;
use crate::model::Timestamp;
use crate::text::Redactions;

pub struct RedactedFiles<'a> {
    pub files: &'a dyn Files,
    pub redactions: &'a Redactions,
}

impl Files for RedactedFiles<'_> {
    fn transcripts(&self) -> Vec<String> {
        self.files.transcripts()
    }

    fn side_files(&self) -> Vec<String> {
        self.files.side_files()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        self.redactions.redact_file(self.files.open(name)?)
    }

    fn open_at(&self, name: &str, start: u64) -> io::Result<Box<dyn Read + '_>> {
        // A secret may begin before `start`.
        let lead = start.min(self.redactions.longest_form() as u64);
        let raw = self.files.open_at(name, start - lead)?;
        let mut content = self.redactions.redact_file(raw)?;
        io::copy(&mut content.by_ref().take(lead), &mut io::sink())?;
        Ok(content)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.files.path(name)
    }

    fn modified(&self, name: &str) -> Timestamp {
        self.files.modified(name)
    }
}
