//! Search by words: a query is parsed into clauses, loosened where the archive lacks a word,
//! looked up word by word, and ranked by session.

pub mod matches;
pub mod query;
pub mod rank;
pub mod relax;
