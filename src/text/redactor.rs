//! The filter that text passes on its way out of the archive.

use std::borrow::Cow;
use std::cell::Cell;

use super::clean::{clean, one_line};
use super::secrets::find_secrets;
use crate::model::Session;

/// Removes terminal controls, and masks and counts secrets.
#[derive(Default)]
pub struct Redactor {
    keeps_secrets: bool,
    masked: Cell<usize>,
}

impl Redactor {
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

    /// How many secrets it has masked so far.
    pub fn masked(&self) -> usize {
        self.masked.get()
    }

    /// A session's titles and folders, each on one line.
    pub fn session(&self, session: &Session) -> Session {
        session.filtered(|text| one_line(&self.filter(text)))
    }

    pub fn filter<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = clean(text);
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
            out.extend(["[REDACTED ", secret.kind, "]"]);
            copied = secret.range.end;
        }
        (out + &text[copied..]).into()
    }
}
