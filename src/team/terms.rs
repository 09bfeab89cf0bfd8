//! Our analyzer's terms and our queries, as PostgreSQL writes them. Its own parser and stemmers are
//! never used, so a word finds the same here as in a local archive.

use std::fmt::Write;

use crate::text::IN_DIALOGUE;

/// In every piece of dialogue. It has a space, so it is no term.
pub(super) const DIALOGUE: &str = "'in dialogue'";
/// A tsvector keeps 256 positions of each term, which a longer piece would often exceed.
const TERMS_PER_PIECE: usize = 4000;
/// A piece repeats the end of the one before, so that a phrase is found across the cut.
const OVERLAP: usize = 16;
/// PostgreSQL refuses terms of 2 kB. Longer ones are cut, in texts and in queries alike.
const LONGEST_TERM: usize = 200;

/// The tsvectors of one of the analyzer's documents.
pub fn vectors_of(document: &str, is_dialogue: bool) -> Vec<String> {
    let terms = document.split_ascii_whitespace();
    let terms: Vec<_> = terms
        .filter(|term| !term.starts_with(IN_DIALOGUE))
        .collect();
    let mut vectors = Vec::new();
    for start in (0..terms.len()).step_by(TERMS_PER_PIECE) {
        let mut vector = String::from(if is_dialogue { DIALOGUE } else { "" });
        let piece = terms[start..].iter().take(TERMS_PER_PIECE + OVERLAP);
        for (position, term) in (1..).zip(piece) {
            // Writing to a string cannot fail.
            let _ = write!(vector, " {}:{position}", quoted(term));
        }
        vectors.push(vector);
    }
    vectors
}

/// The tsquery for one of our FTS5 expressions. Those have only phrases in double quotes, each with
/// perhaps a star after it, `AND`, `OR` and parentheses.
pub(super) fn query_of(expression: &str) -> String {
    let pieces: Vec<_> = expression.split('"').collect();
    let mut query = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index % 2 == 0 {
            let operators = piece.trim_start_matches('*');
            query += &operators.replace("AND", "&").replace("OR", "|");
            continue;
        }
        let terms: Vec<_> = piece.split_ascii_whitespace().map(quoted).collect();
        let is_prefix = pieces
            .get(index + 1)
            .is_some_and(|next| next.starts_with('*'));
        let ending = if is_prefix { ":*" } else { "" };
        query += &format!("({}{ending})", terms.join(" <-> "));
    }
    query
}

fn quoted(term: &str) -> String {
    let term = &term[..term.floor_char_boundary(LONGEST_TERM)];
    if term.contains(['\\', '\'']) {
        return format!("'{}'", term.replace('\\', "\\\\").replace('\'', "''"));
    }
    ["'", term, "'"].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_keeps_its_phrases_prefixes_and_operators() {
        assert_eq!(
            query_of(r#"("src tax" OR "conf"*) AND ("OR it's\")"#),
            r"(('src' <-> 'tax') | ('conf':*)) & (('OR' <-> 'it''s\\'))"
        );
    }

    #[test]
    fn a_long_text_is_cut_into_pieces_that_overlap() {
        let document: String = (0..4001).map(|number| format!("w{number} ")).collect();
        let vectors = vectors_of(&document, false);
        assert!(vectors[0].ends_with(" 'w3999':4000 'w4000':4001"));
        assert_eq!(vectors[1..], [" 'w4000':1"]);
        assert_eq!(
            vectors_of("a ^ #a ^a", true),
            ["'in dialogue' 'a':1 '^':2 '^a':3"]
        );
    }
}
