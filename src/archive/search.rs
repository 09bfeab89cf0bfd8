//! Finding sessions by what was said in them.

use super::Archive;
use crate::error::Result;
use crate::search::{self, SearchOptions, SearchResult};
use crate::text::Redactor;

impl Archive {
    /// The sessions that match a query, best first.
    pub fn search(&self, query: &str, options: &SearchOptions) -> Result<Vec<SearchResult>> {
        Ok(search::search(&self.home.store, query, options, &Redactor::verbatim())?.results)
    }
}
