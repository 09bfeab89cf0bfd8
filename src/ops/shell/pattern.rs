//! A regular expression that is compiled when it is first used.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::{Captures, Regex};

pub struct Pattern {
    source: &'static str,
    regex: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            regex: OnceLock::new(),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    pub fn captures<'a>(&self, text: &'a str) -> Vec<Captures<'a>> {
        let found = self.regex().map(|regex| regex.captures_iter(text));
        found.into_iter().flatten().collect()
    }

    /// The text with a space in place of each match.
    pub fn blank<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.regex() {
            Some(regex) => regex.replace_all(text, " "),
            None => text.into(),
        }
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = || {
            let regex = Regex::new(self.source);
            debug_assert!(regex.is_ok(), "{regex:?}");
            regex.ok()
        };
        self.regex.get_or_init(compile).as_ref()
    }
}
