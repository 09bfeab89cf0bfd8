//! Reads from the index the postings that a query needs: for each expression, the texts that match.
//!
//! In a large archive, nearly all postings belong to common words in tool output, where they count
//! least. Those can be spared: such a word is then looked for in all dialogue, in the latest texts,
//! and in the texts that have every keyword.

use crate::error::Result;
use crate::search::corpus::Corpus;
use crate::search::query::{Clause, Query};
use crate::search::term::quote;
use crate::store::{Db, TextId};
use crate::text::{REPEATED, stem};

const MOST_THREADS: usize = 4;

/// How much of a common word's postings is read.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// A word is common if it is in more than this many texts, to judge by that many of the latest.
    SparingAbove(u32),
}

/// Text ids in ascending order, with a cursor that only moves forward.
#[derive(Default)]
pub struct Postings {
    ids: Vec<TextId>,
    cursor: usize,
}

impl Postings {
    fn of(ids: Vec<TextId>) -> Self {
        Self { ids, cursor: 0 }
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

    fn add(&mut self, ids: &[TextId]) {
        self.ids.extend(ids);
        // This sort merges runs that are in order already.
        self.ids.sort();
        self.ids.dedup();
    }
}

pub struct KeywordPostings {
    /// The texts that have the keyword.
    pub holding: Postings,
    /// Those of them in which it is marked as [`REPEATED`].
    pub repeating: Postings,
    /// How many texts have it. An estimate, where some were spared.
    pub document_frequency: f32,
    pub is_spared: bool,
}

impl KeywordPostings {
    fn read(db: &Db, keyword: &Clause, extent: Extent) -> Result<Self> {
        let repeating = match repeated_expression(keyword) {
            Some(expression) => db.matches(&expression)?,
            None => Vec::new(),
        };
        let mut postings = Self {
            holding: Postings::default(),
            repeating: Postings::of(repeating),
            document_frequency: 0.0,
            is_spared: false,
        };
        if let Extent::SparingAbove(most) = extent
            && let Some(in_dialogue) = keyword.expression_in_dialogue()
            && let (text_count, _) = db.index_size()?
            && text_count > most
        {
            let first = TextId(db.last_text()?.0.saturating_sub(most) + 1);
            let latest = db.matches_from(&keyword.expression(), first)?;
            postings.document_frequency = latest.len() as f32 / most as f32 * text_count as f32;
            if postings.document_frequency > most as f32 {
                postings.holding = Postings::of(db.matches(&in_dialogue)?);
                postings.holding.add(&latest);
                postings.is_spared = true;
                return Ok(postings);
            }
        }
        postings.holding = Postings::of(db.matches(&keyword.expression())?);
        postings.document_frequency = postings.holding.ids.len() as f32;
        Ok(postings)
    }

    fn add_teams(&mut self, corpus: &Corpus, keyword: &Clause) -> Result<()> {
        let theirs = corpus.team_matches(&keyword.expression())?;
        self.holding.add(&theirs.texts);
        self.document_frequency += theirs.texts.len() as f32;
        self.is_spared |= theirs.is_cut;
        if let Some(expression) = repeated_expression(keyword).filter(|_| !theirs.texts.is_empty())
        {
            self.repeating.add(&corpus.team_matches(&expression)?.texts);
        }
        Ok(())
    }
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
    pub fn read(corpus: &Corpus, query: &Query, extent: Extent) -> Result<Self> {
        let (store, db) = (corpus.store, corpus.db);
        let clauses = query.keywords();
        let mut keywords = store.read_each(db, &clauses, MOST_THREADS, |db, keyword| {
            KeywordPostings::read(db, keyword, extent)
        })?;
        if corpus.team.is_some() {
            for (postings, keyword) in keywords.iter_mut().zip(&clauses) {
                postings.add_teams(corpus, keyword)?;
            }
        }
        let mut with_every_keyword = in_all_unspared(&keywords);
        let is_any_spared = keywords.iter().any(|keyword| keyword.is_spared);
        if is_any_spared && keywords.len() > 1 && with_every_keyword != Some(Vec::new()) {
            let expressions: Vec<_> = clauses.iter().map(|clause| clause.expression()).collect();
            let texts = corpus.matches(&expressions.join(" AND "))?;
            for keyword in keywords.iter_mut().filter(|keyword| keyword.is_spared) {
                keyword.holding.add(&texts);
            }
            with_every_keyword = Some(texts);
        }

        // Stop words have the longest lists of all, and are not read where no text can have them all.
        let has_stop_words = query.clauses.iter().any(Clause::is_stop_word);
        let mut expressions = [
            has_stop_words.then(|| query.expression()),
            query.phrase_expression(),
        ];
        if with_every_keyword == Some(Vec::new()) {
            expressions = [None, None];
        }
        let threads = expressions.iter().flatten().count();
        let mut lists = store.read_each(db, &expressions, threads, |db, expression| {
            expression
                .as_ref()
                .map_or(Ok(Vec::new()), |expression| db.matches(expression))
        })?;
        for (list, expression) in lists.iter_mut().zip(&expressions) {
            if let Some(expression) = expression {
                list.extend(corpus.team_matches(expression)?.texts);
            }
        }
        let phrase = lists.pop().unwrap_or_default();
        let every_clause = lists.pop().unwrap_or_default();
        // With one keyword, a text that has all the words may be among those that were spared.
        if let [keyword] = &mut keywords[..] {
            keyword.holding.add(&phrase);
        }
        Ok(Self {
            every_clause: has_stop_words.then_some(Postings::of(every_clause)),
            phrase: Postings::of(phrase),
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

/// The texts that have every keyword whose postings are whole. `None` if there is no such keyword.
fn in_all_unspared(keywords: &[KeywordPostings]) -> Option<Vec<TextId>> {
    let whole = keywords.iter().filter(|keyword| !keyword.is_spared);
    let mut lists: Vec<_> = whole.map(|keyword| &keyword.holding.ids).collect();
    lists.sort_by_key(|ids| ids.len());
    let (shortest, others) = lists.split_first()?;
    let is_in_others = |id: &TextId| others.iter().all(|ids| ids.binary_search(id).is_ok());
    Some(shortest.iter().copied().filter(is_in_others).collect())
}

/// The expression for texts that repeat a keyword. Only single words are marked as repeated.
fn repeated_expression(keyword: &Clause) -> Option<String> {
    match keyword.plain_term()?.parts.as_slice() {
        [word] => Some(quote(&[format!("{REPEATED}{}", stem(word))])),
        _ => None,
    }
}
