//! What the searches for credentials return, and how they compile their patterns.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// The kind of a value that is known only by its name or its place, as in `password = …`.
pub const CREDENTIAL: &str = "credential";

#[derive(Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// Compiles without Unicode classes, which would take many times as long. No pattern fails here
/// unnoticed: the labelled set has a sample that each must find.
pub fn compile(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).build().ok()
}
