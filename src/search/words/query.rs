//! What the user typed, as clauses. Any text is a query: only words reach the index, and always in quotes.

use crate::text::{Role, clean, is_stop_word, is_unspaced, stem, words};

/// One bit of a mask each.
pub const MOST_CLAUSES: usize = 64;
const MOST_ALTERNATIVES: usize = 32;
const MOST_PARTS: usize = 128;

/// One thing that was typed without a space, or in quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Folded words that must follow each other.
    pub parts: Vec<String>,
    /// The last part may go on.
    pub is_prefix: bool,
    /// Never split or corrected, and required even of a relaxed result.
    pub is_quoted: bool,
}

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
}

impl Term {
    pub fn of(parts: Vec<String>) -> Self {
        Self {
            parts,
            is_prefix: false,
            is_quoted: false,
        }
    }

    fn parse(text: &str, is_quoted: bool) -> Option<Self> {
        let mut parts = Vec::new();
        words(text, |word| {
            parts.extend(
                (word.role == Role::Part && parts.len() < MOST_PARTS)
                    .then(|| word.folded.to_owned()),
            )
        });
        let is_prefix = !is_quoted
            && text
                .strip_suffix('*')
                .is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
            && !text.starts_with('*');
        (!parts.is_empty()).then_some(Self {
            parts,
            is_prefix,
            is_quoted,
        })
    }

    /// The sequences of index terms that match. In the first, the last term of a prefix is not stemmed.
    pub fn spellings(&self) -> Vec<Vec<String>> {
        let Some((last, before)) = self.parts.split_last() else {
            return Vec::new();
        };
        let ending = |last: String| {
            before
                .iter()
                .map(|part| stem(part).into_owned())
                .chain([last])
                .collect()
        };
        let mut spellings = vec![ending(if self.is_prefix {
            last.clone()
        } else {
            stem(last).into()
        })];
        if self.is_prefix {
            // The index has `configur` for "configuration", which `configurat*` would miss.
            const ENDINGS: &str =
                " e d s n g y ed es ng on ly er al ing ion ies ive ity ent tion ment ation";
            let stems: std::collections::BTreeSet<_> = ENDINGS
                .split(' ')
                .map(|end| stem(&format!("{last}{end}")).into_owned())
                .collect();
            spellings.extend(
                stems
                    .into_iter()
                    .filter(|stem| stem.len() > 3 && !stem.starts_with(last.as_str()))
                    .map(ending),
            );
        } else if !before.is_empty()
            && !self.is_quoted
            && !self.parts.concat().contains(is_unspaced)
        {
            // `maxRetries` also finds `MAXRETRIES`.
            spellings.push(vec![stem(&self.parts.concat()).into()]);
        }
        spellings
    }

    fn expression(&self) -> String {
        let star = |index: usize| {
            if self.is_prefix && index == 0 {
                "*"
            } else {
                ""
            }
        };
        let phrases = self
            .spellings()
            .into_iter()
            .enumerate()
            .map(|(index, terms)| quote(&terms) + star(index));
        phrases.collect::<Vec<_>>().join(" OR ")
    }
}

pub fn quote(terms: &[String]) -> String {
    format!("\"{}\"", terms.join(" ").replace('"', " "))
}

impl Clause {
    pub fn of(term: Term) -> Self {
        Self {
            terms: vec![term],
            is_corrected: false,
        }
    }

    pub fn expression(&self) -> String {
        format!(
            "({})",
            self.terms
                .iter()
                .map(Term::expression)
                .collect::<Vec<_>>()
                .join(" OR ")
        )
    }

    /// The term, where it is alone and neither quoted nor a prefix.
    pub fn plain(&self) -> Option<&Term> {
        self.terms
            .first()
            .filter(|term| self.terms.len() == 1 && !term.is_prefix && !term.is_quoted)
    }

    /// Says nothing about a text's subject: `the`, or `it's`.
    pub fn is_filler(&self) -> bool {
        self.plain()
            .is_some_and(|term| term.parts.iter().all(|part| is_stop_word(part)))
    }
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let (text, mut clauses, mut joins) = (
            clean(text).replace(['“', '”'], "\""),
            Vec::<Clause>::new(),
            false,
        );
        let quotes = text.matches('"').count();
        let pieces = text.split('"').enumerate().flat_map(|(index, piece)| {
            let is_quoted = index % 2 == 1 && index < quotes;
            let pieces: Vec<_> = if is_quoted {
                vec![piece]
            } else {
                piece.split_whitespace().collect()
            };
            pieces.into_iter().map(move |piece| (piece, is_quoted))
        });
        let mut terms = pieces
            .filter_map(|(piece, is_quoted)| {
                Some((piece == "OR" && !is_quoted, Term::parse(piece, is_quoted)?))
            })
            .peekable();
        while let Some((is_or, term)) = terms.next() {
            match clauses.last_mut() {
                Some(last) if std::mem::take(&mut joins) => last
                    .terms
                    .extend((last.terms.len() < MOST_ALTERNATIVES).then_some(term)),
                Some(_) if is_or && terms.peek().is_some() => joins = true,
                _ => clauses.push(Clause::of(term)),
            }
        }
        let is_loosened = clauses.len() > MOST_CLAUSES;
        clauses.truncate(MOST_CLAUSES);
        Self {
            clauses,
            is_loosened,
        }
    }

    /// Every clause in one message.
    pub fn all(&self) -> String {
        self.clauses
            .iter()
            .map(Clause::expression)
            .collect::<Vec<_>>()
            .join(" AND ")
    }

    /// All words in the order that they were typed, where that is more than each clause asks already.
    pub fn phrase(&self) -> Option<String> {
        let is_simple = self
            .clauses
            .iter()
            .all(|clause| matches!(&clause.terms[..], [term] if !term.is_prefix));
        let parts = self
            .clauses
            .iter()
            .flat_map(|clause| &clause.terms)
            .flat_map(|term| &term.parts);
        (is_simple && self.clauses.len() > 1)
            .then(|| quote(&parts.map(|part| stem(part).into()).collect::<Vec<_>>()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
            assert_eq!(Query::parse(typed).all(), expression);
        }
    }

    #[test]
    fn a_prefix_that_is_longer_than_the_stem_still_matches() {
        assert!(Query::parse("configurat*").all().contains(r#""configur""#));
    }

    proptest! {
        #![proptest_config(crate::seeded(400))]

        #[test]
        fn a_text_is_found_by_itself_and_no_query_is_an_error(text in r#"([a-cA-C0-9_ "*()^:+#\\'-]|OR|\PC|\x00|\x1b){0,24}"#) {
            let index = rusqlite::Connection::open_in_memory().unwrap();
            index.execute_batch("CREATE VIRTUAL TABLE t USING fts5 (d, tokenize = \"ascii tokenchars '+#^'\")").unwrap();
            index.execute("INSERT INTO t VALUES (?)", [crate::text::Analyzer::default().document(&text, true)]).unwrap();
            let query = Query::parse(&text);
            let count = |expression: String| index.query_row("SELECT count(*) FROM t(?)", [expression], |row| row.get::<_, u32>(0));
            if !query.clauses.is_empty() {
                prop_assert_eq!(count(query.all()).unwrap(), 1, "{:?}", query);
            }
            prop_assert!(query.phrase().map(count).transpose().is_ok());
        }
    }
}
