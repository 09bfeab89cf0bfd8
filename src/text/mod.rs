//! Text as it is indexed, searched and shown. One analyzer serves the index, queries and snippets.

mod clean;
mod secrets;
mod terms;
mod words;

pub use clean::{clean, is_unsafe, one_line, shorten, slug};
pub use secrets::{Redactor, find_secrets};
pub use terms::{Analyzer, REPEATED, is_stop_word, stem};
pub use words::{Role, is_unspaced, words};

/// Raise this whenever the same text would give other terms: the index is then rebuilt on start-up.
pub const ANALYZER_VERSION: u32 = 1;
