//! What was typed, in a form that can be looked for in any text, indexed or not.

use std::ops::Range;

use super::marks::Mark;
use super::options::SearchMode;
use super::query::Query;
use super::scan::Matcher;
use super::{marks, scan, snippet};
use crate::error::{Error, Result};
use crate::text::passages;

const LONGEST_WHOLE_COMMAND: usize = 1000;

pub enum Pattern {
    Words(Query),
    Regex(Matcher),
}

/// Reads `text` as `mode` says. Nothing is loosened or corrected yet.
pub fn pattern(text: &str, mode: SearchMode) -> Result<Pattern> {
    if text.trim().is_empty() {
        return Err(Error::invalid(
            "there is nothing to search for",
            "give a word or a few",
        ));
    }
    match mode {
        SearchMode::Regex => scan::regex(text).map(Pattern::Regex),
        SearchMode::Literal => scan::literal(text).map(Pattern::Regex),
        SearchMode::Smart | SearchMode::Exact => {
            let query = Query::parse(text);
            if query.clauses.is_empty() {
                // Punctuation alone, such as `=>`, is in no index.
                scan::literal(text).map(Pattern::Regex)
            } else {
                Ok(Pattern::Words(query))
            }
        }
    }
}

impl Pattern {
    /// Whether `text` matches. Of words, it needs at least one, and all that are not stop words.
    pub fn is_in(&self, text: &str) -> bool {
        let query = match self {
            Self::Regex(matcher) => return matcher.is_match(text),
            Self::Words(query) => query,
        };
        let marks = marks::of_query(query, text);
        let is_marked = |index| marks.iter().any(|mark| mark.clause == index);
        let mut clauses = query.clauses.iter().enumerate();
        !marks.is_empty()
            && clauses.all(|(index, clause)| clause.is_stop_word() || is_marked(index))
    }

    /// One line of clean `text`, and the bytes of that line that matched.
    pub fn snippet(&self, text: &str) -> (String, Vec<Range<usize>>) {
        self.snippet_of_passage(text, None)
    }

    /// The same from the passage at this position, which need not have any of the words.
    pub fn snippet_of_passage(
        &self,
        text: &str,
        passage: Option<usize>,
    ) -> (String, Vec<Range<usize>>) {
        let range = passage.and_then(|index| passages(text).into_iter().nth(index));
        let range = range.unwrap_or(0..text.len());
        let mut marks = self.marks(&text[range.clone()]);
        for mark in &mut marks {
            mark.range = mark.range.start + range.start..mark.range.end + range.start;
        }
        snippet::cut(text, &marks, range.start)
    }

    /// A command of one line is shown whole and as it was typed, so that it can be pasted.
    pub fn snippet_of_command(&self, command: &str) -> (String, Vec<Range<usize>>) {
        if command.len() > LONGEST_WHOLE_COMMAND || command.contains(['\n', '\t']) {
            return self.snippet(command);
        }
        (command.into(), snippet::highlights(&self.marks(command)))
    }

    pub(super) fn marks(&self, text: &str) -> Vec<Mark> {
        match self {
            Self::Words(query) => marks::of_query(query, text),
            Self::Regex(matcher) => matcher.marks(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(query: &str, text: &str) -> String {
        let (mut line, highlights) = Pattern::Words(Query::parse(query)).snippet(text);
        for range in highlights.into_iter().rev() {
            line.insert(range.end, ']');
            line.insert(range.start, '[');
        }
        line
    }

    #[test]
    fn matches_are_marked_as_they_were_written() {
        assert_eq!(
            marked("retry cafe", "max_retries\n  in the Café"),
            "max_[retries] in the [Café]"
        );
        assert_eq!(marked("库存", "检查库存同步"), "检查[库存]同步");
        assert_eq!(
            marked("tax.rs", "tax is in src/tax.rs"),
            "tax is in src/[tax.rs]"
        );
        assert_eq!(
            marked("maxretries conf*", "maxRetries, configured"),
            "[maxRetries], [configured]"
        );
    }

    #[test]
    fn the_window_is_where_most_words_meet() {
        let text = format!("pool {0}\nthe pool leaks {0}", "filler ".repeat(60));
        assert!(marked("pool leak", &text).starts_with("…the [pool] [leaks] filler"));
    }
}
