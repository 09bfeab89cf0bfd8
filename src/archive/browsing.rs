//! What a front end needs that answers while a person types, and offers choices.

use std::collections::BTreeSet;

use super::Archive;
use super::search::{Matches, SearchOptions};
use crate::error::Result;
use crate::model::{Agent, tool};
use crate::text::Redactor;

/// One or two letters begin too many words to be worth looking up.
const SHORTEST_PREFIX: usize = 3;

impl Archive {
    /// The last part of each project's folder, which a filter takes as its name.
    pub(crate) fn project_names(&self) -> Result<BTreeSet<String>> {
        let projects = self.home.store.read()?.known_projects()?;
        let names = projects.iter().map(|known| tool::file_name(&known.folder));
        Ok(names.map(String::from).collect())
    }

    /// The agents that the archive has sessions of.
    pub(crate) fn agents_held(&self) -> Result<Vec<Agent>> {
        self.home.store.read()?.agents()
    }

    /// Whether a model for search by meaning was set up. This does not load it.
    pub(crate) fn has_model(&self) -> bool {
        self.meaning.is_set_up()
    }

    /// A search in which a last word that no session has is taken for the start of a word.
    pub(crate) fn search_while_typing(
        &self,
        typed: &str,
        options: &SearchOptions,
        redactor: &Redactor,
    ) -> Result<Matches> {
        let matches = self.search_with_memories(typed, options, redactor)?;
        let last_word = typed.rsplit(|c: char| !c.is_alphanumeric()).next();
        let last_word = last_word.unwrap_or_default().to_lowercase();
        let found = &matches.sessions;
        let corrected = found.corrections.iter().map(|correction| &correction.typed);
        let mut unknown = corrected.chain(&found.missing);
        let is_unknown = unknown.any(|word| word.to_lowercase().ends_with(&last_word));
        if last_word.chars().count() < SHORTEST_PREFIX || !(is_unknown || matches.is_empty()) {
            return Ok(matches);
        }
        let completed = self.search_with_memories(&format!("{typed}*"), options, redactor)?;
        let is_the_start = |word: &String| word.to_lowercase().contains(&last_word);
        if completed.is_empty() || completed.sessions.missing.iter().any(is_the_start) {
            return Ok(matches);
        }
        Ok(completed)
    }
}
