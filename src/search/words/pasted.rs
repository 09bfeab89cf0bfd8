//! Tells a pasted query from one in a person's own words.
//!
//! An error or a line of code stands in some text nearly as it was typed, but for a path or a
//! number. That text is the answer, wherever it is, and no talk about the subject may outrank it.

use foldhash::HashSet;

use super::matches::{Match, Matches};
use crate::error::Result;
use crate::search::scope::Scope;
use crate::text::{Role, words};

/// How many of the best texts are compared with the query.
const TEXTS_READ: usize = 3;
const MOST_BYTES_OF_A_TEXT: usize = 64 << 10;
/// Fewer pairs are too easily met by chance.
const LEAST_PAIRS: usize = 3;

/// True if a text has the whole query as a phrase, or one of the best has most of the query's pairs of neighbouring words.
pub fn is_pasted(scope: &mut Scope, typed: &str, matches: &Matches) -> Result<bool> {
    for found in matches.texts.iter().filter(|found| found.is_phrase) {
        if scope.holds(found.text, found.facts)? {
            return Ok(true);
        }
    }
    let mut wanted = HashSet::default();
    each_pair(typed, |pair| {
        wanted.insert(pair.to_owned());
    });
    // A text with only half of the words cannot have more than half of the pairs.
    let has_most_words = |found: &&Match| found.clauses.count() * 2 > matches.weights.len();
    let mut best: Vec<_> = matches.texts.iter().filter(has_most_words).collect();
    best.sort_by(|a, b| b.score.total_cmp(&a.score));

    let mut texts_read = 0;
    for found in best {
        if !scope.holds(found.text, found.facts)? {
            continue;
        }
        let text = scope.corpus.searchable_text(found.text)?;
        let mut held: HashSet<&String> = HashSet::default();
        each_pair(
            &text[..text.floor_char_boundary(MOST_BYTES_OF_A_TEXT)],
            |pair| {
                held.extend(wanted.get(pair));
            },
        );
        if held.len() >= LEAST_PAIRS && held.len() * 2 > wanted.len() {
            return Ok(true);
        }
        texts_read += 1;
        if texts_read == TEXTS_READ {
            break;
        }
    }
    Ok(false)
}

/// Visits each two neighbouring words, with a space between them. Numbers are passed over, since
/// they change from one run to the next.
fn each_pair(text: &str, mut visit: impl FnMut(&str)) {
    let mut pair = String::new();
    words(text, |word| {
        if word.role != Role::Part || word.folded.bytes().all(|byte| byte.is_ascii_digit()) {
            return;
        }
        let has_first = !pair.is_empty();
        pair.push(' ');
        pair.push_str(word.folded);
        if has_first {
            visit(&pair);
        }
        pair.replace_range(..pair.len() - word.folded.len(), "");
    });
}
