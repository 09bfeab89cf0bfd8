//! Text as it is indexed, searched and shown. One analyzer serves the index, queries and snippets.

mod anonymizer;
mod characters;
mod clean;
pub mod marker;
mod passages;
mod redaction;
mod redactor;
mod secrets;
mod stem;
mod subject;
mod terms;
mod words;

pub use anonymizer::{Anonymizer, People};
pub use characters::is_unspaced;
pub use clean::{clean, is_unsafe, one_line, shorten, slug};
pub use passages::{PASSAGES_VERSION, passages};
pub use redaction::{Redaction, Redactions};
pub use redactor::Redactor;
pub use secrets::find_secrets;
pub use stem::stem;
pub use subject::{request_in, subject_of};
pub use terms::{Analyzer, IN_DIALOGUE, REPEATED, Source, is_stop_word};
pub use words::{Role, Word, words};

/// Raise this whenever the same text would give other terms. The index is then rebuilt on
/// start-up.
pub const ANALYZER_VERSION: u32 = 3;
