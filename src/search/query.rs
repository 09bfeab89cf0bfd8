//! What the user typed, as clauses. Any text is a query: only words reach the index, and always in
//! quotes.

use super::clause_set::MOST_CLAUSES;
use super::term::{Term, quote};
use crate::text::{clean, is_stop_word, stem};

const MOST_ALTERNATIVES: usize = 32;

/// Alternatives joined by `OR`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub terms: Vec<Term>,
    pub is_corrected: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub clauses: Vec<Clause>,
    /// It asks for less than was typed.
    pub is_loosened: bool,
    /// It was typed as words of a language, and so has a meaning beyond them.
    pub is_prose: bool,
    /// It was typed with no number, path or identifier at all.
    pub has_only_words: bool,
}

/// A term as it was typed, before it is known which clause it belongs to.
struct Token {
    term: Term,
    /// It is the word `OR`, which joins its neighbours if it has one on each side.
    is_or: bool,
}

impl Clause {
    pub fn of(term: Term) -> Self {
        Self {
            terms: vec![term],
            is_corrected: false,
        }
    }

    /// The FTS5 expression for any of its terms.
    pub fn expression(&self) -> String {
        let alternatives: Vec<_> = self.terms.iter().map(Term::expression).collect();
        format!("({})", alternatives.join(" OR "))
    }

    /// The same in dialogue alone, where the index can tell that.
    pub fn expression_in_dialogue(&self) -> Option<String> {
        let alternatives = self.terms.iter().map(Term::expression_in_dialogue);
        Some(alternatives.collect::<Option<Vec<_>>>()?.join(" OR "))
    }

    /// The term, where it is alone and neither quoted nor a prefix.
    pub fn plain_term(&self) -> Option<&Term> {
        match self.terms.as_slice() {
            [term] if !term.is_prefix && !term.is_quoted => Some(term),
            _ => None,
        }
    }

    /// Says nothing about a text's subject: `the`, or `it's`. Any other clause is a keyword.
    pub fn is_stop_word(&self) -> bool {
        self.plain_term()
            .is_some_and(|term| term.parts.iter().all(|part| is_stop_word(part)))
    }
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut clauses: Vec<Clause> = Vec::new();
        let mut tokens = tokens_of(text).into_iter();
        while let Some(token) = tokens.next() {
            if token.is_or
                && let Some(clause) = clauses.last_mut()
                && let Some(alternative) = tokens.next()
            {
                if clause.terms.len() < MOST_ALTERNATIVES {
                    clause.terms.push(alternative.term);
                }
            } else {
                clauses.push(Clause::of(token.term));
            }
        }
        let is_loosened = clauses.len() > MOST_CLAUSES;
        clauses.truncate(MOST_CLAUSES);
        let has_operator = |clause: &Clause| {
            clause.terms.len() > 1 || clause.terms.iter().any(|term| term.is_quoted)
        };
        let pieces = text.split_whitespace().count();
        let words = text
            .split_whitespace()
            .filter(|piece| is_word(piece))
            .count();
        Self {
            has_only_words: words == pieces,
            is_prose: words * 2 > pieces && !clauses.iter().any(has_operator),
            clauses,
            is_loosened,
        }
    }

    /// The distinct clauses that are not stop words. Only these add to a score.
    pub fn keywords(&self) -> Vec<&Clause> {
        let mut keywords = Vec::new();
        for clause in &self.clauses {
            if !clause.is_stop_word() && !keywords.contains(&clause) {
                keywords.push(clause);
            }
        }
        keywords
    }

    /// The FTS5 expression for every clause in one text.
    pub fn expression(&self) -> String {
        let clauses: Vec<_> = self.clauses.iter().map(Clause::expression).collect();
        clauses.join(" AND ")
    }

    /// The FTS5 expression for all words in the order that they were typed. `None` for one clause,
    /// which asks that already, and where an alternative or a prefix leaves the words open.
    pub fn phrase_expression(&self) -> Option<String> {
        if self.clauses.len() < 2 {
            return None;
        }
        let mut stems = Vec::new();
        for clause in &self.clauses {
            match clause.terms.as_slice() {
                [term] if !term.is_prefix => {
                    stems.extend(term.parts.iter().map(|part| stem(part).into_owned()));
                }
                _ => return None,
            }
        }
        Some(quote(&stems))
    }
}

/// False for identifiers, paths, hashes and the like, which mean nothing but themselves.
fn is_word(typed: &str) -> bool {
    let word = typed.trim_matches(|c: char| c.is_ascii_punctuation());
    let may_follow = |c: char| c.is_ascii_lowercase() || !c.is_ascii() || "'-".contains(c);
    let is_acronym = word.chars().all(|c| c.is_ascii_uppercase());
    word.starts_with(char::is_alphabetic) && (is_acronym || word.chars().skip(1).all(may_follow))
}

/// Splits at quotes, and outside them at white space. A quote that is never closed is ignored.
fn tokens_of(text: &str) -> Vec<Token> {
    let text = clean(text).replace(['“', '”'], "\"");
    let quotes = text.matches('"').count();
    let mut tokens = Vec::new();
    for (quotes_before, piece) in text.split('"').enumerate() {
        let is_quoted = quotes_before % 2 == 1 && quotes_before < quotes;
        if is_quoted {
            if let Some(term) = Term::parse_quoted(piece) {
                tokens.push(Token { term, is_or: false });
            }
            continue;
        }
        for typed in piece.split_whitespace() {
            if let Some(term) = Term::parse_unquoted(typed) {
                tokens.push(Token {
                    term,
                    is_or: typed == "OR",
                });
            }
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::{Analyzer, Source};

    #[test]
    fn only_words_reach_the_index() {
        for (typed, expression) in [
            ("NOT NULL", r#"("not") AND ("null")"#),
            ("a OR b c", r#"("a" OR "b") AND ("c")"#),
            ("OR a OR", r#"("or") AND ("a") AND ("or")"#),
            (r#""falls back" "open"#, r#"("fall back") AND ("open")"#),
            ("src/tax.rs", r#"("src tax rs" OR "srctaxr")"#),
            ("conf* **bold**", r#"("conf"*) AND ("bold")"#),
            ("库存", r#"("库 存")"#),
            ("C++ NEAR(x", r#"("c++") AND ("near x" OR "nearx")"#),
        ] {
            assert_eq!(Query::parse(typed).expression(), expression);
        }
    }

    #[test]
    fn a_prefix_that_is_longer_than_the_stem_still_matches() {
        assert!(
            Query::parse("configurat*")
                .expression()
                .contains(r#""configur""#)
        );
    }

    /// An index with the archive's tokenizer that holds `text` alone.
    fn index_of(text: &str) -> rusqlite::Connection {
        let index = rusqlite::Connection::open_in_memory().unwrap();
        let create = "CREATE VIRTUAL TABLE t USING fts5 (d, tokenize = \"ascii tokenchars '+#^'\")";
        index.execute_batch(create).unwrap();
        let document = Analyzer::default().document(text, Source::Dialogue);
        index
            .execute("INSERT INTO t VALUES (?)", [document])
            .unwrap();
        index
    }

    fn count(index: &rusqlite::Connection, expression: &str) -> rusqlite::Result<u32> {
        index.query_row("SELECT count(*) FROM t(?)", [expression], |row| row.get(0))
    }

    proptest! {
        #![proptest_config(crate::seeded(400))]

        #[test]
        fn a_text_is_found_by_itself_and_no_query_is_an_error(
            text in r#"([a-cA-C0-9_ "*()^:+#\\'-]|OR|\PC|\x00|\x1b){0,24}"#,
        ) {
            let index = index_of(&text);
            let query = Query::parse(&text);
            if !query.clauses.is_empty() {
                prop_assert_eq!(count(&index, &query.expression()).unwrap(), 1, "{:?}", query);
            }
            if let Some(phrase) = query.phrase_expression() {
                prop_assert!(count(&index, &phrase).is_ok());
            }
        }
    }
}
