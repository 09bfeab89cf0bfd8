//! Search by words. A query is loosened where the archive lacks a word ([`relax`], [`spelling`]).
//! Its [`postings`] give the texts that match, which are scored ([`matches`], [`bm25`]), gathered
//! by session ([`candidate`]) and put in order ([`rank`]).

mod bm25;
pub mod candidate;
pub mod matches;
mod postings;
pub mod rank;
pub mod relax;
mod spelling;
