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

    fn path(&self, name: &str) -> PathBuf {
        self.files.path(name)
    }

    fn modified(&self, name: &str) -> Timestamp {
        self.files.modified(name)
    }
}
