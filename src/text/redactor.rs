//! The filter that text passes on its way out of the archive.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use super::anonymizer::Anonymizer;
use super::clean::{clean, one_line};
use super::secrets::find_secrets;
use crate::model::Session;

/// Removes terminal controls, and masks and counts secrets. It may also anonymize.
#[derive(Default)]
pub struct Redactor {
    keeps_secrets: bool,
    masked: Cell<usize>,
    anonymizer: Option<Arc<Anonymizer>>,
}

impl Redactor {
    /// How the text that stands for a secret begins.
    pub const MASK_START: &str = "[REDACTED ";

    pub fn masking() -> Self {
        Self::default()
    }

    /// Removes terminal controls only.
    pub fn verbatim() -> Self {
        Self {
            keeps_secrets: true,
            ..Self::default()
        }
    }

    pub fn with_anonymizer(self, anonymizer: Anonymizer) -> Self {
        Self {
            anonymizer: Some(Arc::new(anonymizer)),
            ..self
        }
    }

    /// This redactor, anonymizing as `other` does.
    pub fn with_anonymizer_of(self, other: &Self) -> Self {
        Self {
            anonymizer: other.anonymizer.clone(),
            ..self
        }
    }

    pub fn is_anonymizing(&self) -> bool {
        self.anonymizer.is_some()
    }

    /// How many secrets it has masked so far.
    pub fn masked(&self) -> usize {
        self.masked.get()
    }

    /// A session's titles and folders, each on one line.
    pub fn session(&self, session: &Session) -> Session {
        session.filtered(|text| one_line(&self.filter(text)))
    }

    pub fn filter<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = self.mask(clean(text));
        match &self.anonymizer {
            Some(anonymizer) => anonymizer.apply(&text).into(),
            None => text,
        }
    }

    fn mask<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        if self.keeps_secrets {
            return text;
        }
        let secrets = find_secrets(&text);
        if secrets.is_empty() {
            return text;
        }
        self.masked.set(self.masked.get() + secrets.len());
        let mut out = String::with_capacity(text.len());
        let mut copied = 0;
        for secret in secrets {
            out.push_str(&text[copied..secret.range.start]);
            out.extend([Self::MASK_START, secret.kind, "]"]);
            copied = secret.range.end;
        }
        (out + &text[copied..]).into()
    }
}
