//! What a caller asks of a search.

use crate::agents::tools::ToolGroup;
use crate::model::{Filter, Kind, SessionId};

/// How a query is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchMode {
    /// Words, relaxed and corrected when the archive has too little.
    #[default]
    Smart,
    /// Words, which must all be in one message.
    Exact,
    /// A substring. Case counts only if it has a capital.
    Literal,
    /// A regular expression.
    Regex,
}

/// Whether a search goes by meaning too. That needs a model: see `sessions setup meaning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchBasis {
    /// Where there is a model and it helps: for words of a language that no message has as typed.
    #[default]
    Auto,
    /// Never.
    Words,
    /// For any query that is read as [`SearchMode::Smart`]. Without a usable model, the search fails.
    Meaning,
}

/// Narrows a search. Start from `SearchOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The sessions to search.
    pub filter: Filter,
    /// Search this session alone, and list every hit in it.
    pub session: Option<SessionId>,
    /// The most sessions to return. 20 by default.
    pub limit: usize,
    /// Only messages of these kinds. Empty means all.
    pub kinds: Vec<Kind>,
    /// How the query is read.
    pub mode: SearchMode,
    /// Whether its meaning counts too.
    pub basis: SearchBasis,
    /// Only this tool's calls and results.
    pub(crate) tool: Option<String>,
    /// Only the calls and results of tools of this kind.
    pub(crate) tool_kind: Option<ToolGroup>,
    /// Leaves out the sessions that hold one of these, or within one session, the messages.
    pub(crate) without: Vec<String>,
    /// Orders sessions by their last activity instead of their score.
    pub(crate) by_recency: bool,
    /// A word that more texts have is common, and is not looked for in all old tool output.
    pub(crate) common_from: u32,
}

impl SearchOptions {
    /// True if some of a session's messages are ruled out, by their kind or their tool.
    pub(crate) fn narrows_messages(&self) -> bool {
        !self.kinds.is_empty() || self.tool.is_some() || self.tool_kind.is_some()
    }
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            filter: Filter::default(),
            session: None,
            limit: 20,
            kinds: Vec::new(),
            mode: SearchMode::default(),
            basis: SearchBasis::default(),
            tool: None,
            tool_kind: None,
            without: Vec::new(),
            by_recency: false,
            common_from: 2000,
        }
    }
}
