//! Reads from the index the postings that a query needs: for each expression, the texts that match.

use crate::error::Result;
use crate::search::query::{Clause, Query};
use crate::search::term::quote;
use crate::store::{Db, Store, TextId};
use crate::text::{REPEATED, stem};

const MOST_THREADS: usize = 4;

/// Text ids in ascending order, with a cursor that only moves forward.
#[derive(Default)]
pub struct Postings {
    ids: Vec<TextId>,
    cursor: usize,
}

impl Postings {
    /// Empty where there is no expression.
    fn read(db: &Db, expression: Option<&str>) -> Result<Self> {
        let mut ids = Vec::new();
        if let Some(expression) = expression {
            db.each_match(expression, |id| ids.push(id))?;
        }
        Ok(Self { ids, cursor: 0 })
    }

    /// How many texts there are in all, wherever the cursor is.
    pub fn document_frequency(&self) -> usize {
        self.ids.len()
    }

    /// The lowest id that the cursor has not passed.
    pub fn peek(&self) -> Option<TextId> {
        self.ids.get(self.cursor).copied()
    }

    /// Moves the cursor past `id`, and tells whether it was there. Ask in ascending order.
    pub fn advance_past(&mut self, id: TextId) -> bool {
        while let Some(next) = self.peek()
            && next <= id
        {
            self.cursor += 1;
            if next == id {
                return true;
            }
        }
        false
    }
}

pub struct KeywordPostings {
    /// The texts that have the keyword.
    pub holding: Postings,
    /// Those of them in which it is marked as [`REPEATED`].
    pub repeating: Postings,
}

pub struct QueryPostings {
    /// The texts that have every clause, stop words included. `None` for a query without stop
    /// words, where the keywords' postings tell the same.
    pub every_clause: Option<Postings>,
    /// The texts that have all words in the order that they were typed.
    pub phrase: Postings,
    pub keywords: Vec<KeywordPostings>,
}

impl QueryPostings {
    pub fn read(store: &Store, db: &Db, query: &Query, keywords: &[&Clause]) -> Result<Self> {
        let has_stop_words = query.clauses.iter().any(Clause::is_stop_word);
        // The longest lookups go first, so that the others run beside them.
        let mut expressions = vec![
            has_stop_words.then(|| query.expression()),
            query.phrase_expression(),
        ];
        for keyword in keywords {
            expressions.push(Some(keyword.expression()));
            expressions.push(repeated_expression(keyword));
        }
        let threads = query.clauses.len().min(MOST_THREADS);
        let lists = store.read_each(db, &expressions, threads, |db, expression| {
            Postings::read(db, expression.as_deref())
        })?;

        // The lists come back in the order of their expressions.
        let mut lists = lists.into_iter();
        let every_clause = lists.next().unwrap_or_default();
        let phrase = lists.next().unwrap_or_default();
        let mut keywords = Vec::new();
        while let Some(holding) = lists.next()
            && let Some(repeating) = lists.next()
        {
            keywords.push(KeywordPostings { holding, repeating });
        }
        Ok(Self {
            every_clause: has_stop_words.then_some(every_clause),
            phrase,
            keywords,
        })
    }

    /// The lowest text that has some keyword and has not been passed.
    pub fn next_text(&self) -> Option<TextId> {
        self.keywords
            .iter()
            .filter_map(|keyword| keyword.holding.peek())
            .min()
    }
}

/// The expression for texts that repeat a keyword. Only single words are marked as repeated.
fn repeated_expression(keyword: &Clause) -> Option<String> {
    match keyword.plain_term()?.parts.as_slice() {
        [word] => Some(quote(&[format!("{REPEATED}{}", stem(word))])),
        _ => None,
    }
}
