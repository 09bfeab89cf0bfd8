//! Which messages a search may return, and the top-level session that each counts for.

use foldhash::{HashMap, HashSet};

use super::corpus::Corpus;
use super::options::SearchOptions;
use super::query::Query;
use crate::agents::tools::ToolGroup;
use crate::error::Result;
use crate::model::{Filter, Kind, SessionId, Timestamp};
use crate::store::{Db, Holder, Node, SessionRow, TextFacts, TextId};

/// After this many single lookups, reading all sessions is cheaper.
const MOST_LOOKUPS: usize = 100;

/// A search's options, resolved against the archive.
pub struct Scope<'a> {
    pub corpus: &'a Corpus<'a>,
    options: &'a SearchOptions,
    /// The sessions that have been read so far.
    nodes: HashMap<SessionRow, Node>,
    has_all_nodes: bool,
    /// The top-level sessions that pass the filter. `None` allows every one.
    allowed: Option<HashSet<SessionRow>>,
    /// Set for a search of one session.
    family: Option<Family>,
    excluded_sessions: HashSet<SessionRow>,
    excluded_texts: HashSet<TextId>,
}

/// One session with its sub-agents.
struct Family {
    head: SessionRow,
    members: Vec<SessionRow>,
}

/// A session that holds a text, and as what.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub session: SessionRow,
    /// The session that it counts for: the same one, or the one that a sub-agent worked for.
    pub top_level: SessionRow,
    pub kind: Kind,
    /// False only where a period was asked for, and the message lies outside it.
    pub is_in_period: bool,
}

/// How much work is spent on a text that several sessions hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedText {
    /// It counts for the one session that its facts name, which needs no lookup.
    OneHolder,
    /// All its holders are looked up.
    AllHolders,
}

impl Family {
    fn of(db: &Db, id: SessionId) -> Result<Self> {
        let head = db.row_of(id)?;
        let mut members = Vec::new();
        for member in db.family(id)? {
            members.push(db.row_of(member.id())?);
        }
        Ok(Self { head, members })
    }
}

impl<'a> Scope<'a> {
    pub fn new(corpus: &'a Corpus<'a>, options: &'a SearchOptions) -> Result<Self> {
        let allowed = if options.filter == Filter::default() {
            None
        } else {
            let rows = corpus.top_level_rows(&options.filter)?;
            Some(HashSet::from_iter(rows))
        };
        let family = options
            .session
            .map(|id| Family::of(corpus.db, id))
            .transpose()?;
        let mut scope = Self {
            corpus,
            options,
            nodes: HashMap::default(),
            has_all_nodes: false,
            allowed,
            family,
            excluded_sessions: HashSet::default(),
            excluded_texts: HashSet::default(),
        };
        let unwanted = texts_with_any(corpus, &options.without)?;
        if scope.is_one_session() {
            scope.excluded_texts = unwanted;
        } else {
            scope.exclude_sessions_holding(unwanted)?;
        }
        Ok(scope)
    }

    fn exclude_sessions_holding(&mut self, texts: HashSet<TextId>) -> Result<()> {
        // Facts are stored in pages by id, so in this order each page is read once.
        let mut texts = Vec::from_iter(texts);
        texts.sort();
        for text in texts {
            match self.corpus.facts(text)? {
                Some(facts) if !facts.shared => self.exclude_session(facts.session)?,
                _ => {
                    for holder in self.corpus.holders(text)? {
                        self.exclude_session(holder.session)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn exclude_session(&mut self, session: SessionRow) -> Result<()> {
        if let Some(node) = self.node(session)? {
            self.excluded_sessions.insert(node.top);
        }
        Ok(())
    }

    pub fn is_one_session(&self) -> bool {
        self.family.is_some()
    }

    /// True when the options rule some messages out. A shared text may then be ruled out for one
    /// holder and still count for another.
    pub fn is_narrowed(&self) -> bool {
        self.allowed.is_some()
            || self.is_one_session()
            || self.options.narrows_messages()
            || !self.options.without.is_empty()
    }

    /// True when this many sessions are more than the search will return. In order of recency no
    /// number is enough, since any further session may be the newest.
    pub fn is_filled_by(&self, sessions: usize) -> bool {
        sessions > self.options.limit && !self.options.by_recency
    }

    /// What ranking needs to know about a session. It is read once.
    pub fn node(&mut self, row: SessionRow) -> Result<Option<Node>> {
        if let Some(node) = self
            .corpus
            .team_node(row)
            .or_else(|| self.nodes.get(&row).copied())
        {
            return Ok(Some(node));
        }
        if !self.has_all_nodes {
            self.has_all_nodes = self.nodes.len() >= MOST_LOOKUPS;
            let only = if self.has_all_nodes { None } else { Some(row) };
            self.corpus.db.each_node(only, |row, node| {
                self.nodes.insert(row, node);
            })?;
        }
        Ok(self.nodes.get(&row).copied())
    }

    /// The session that matches in `row` count for, or `None` if it is out of scope.
    fn top_level_of(&mut self, row: SessionRow) -> Result<Option<SessionRow>> {
        if let Some(family) = &self.family {
            return Ok(family.members.contains(&row).then_some(family.head));
        }
        let Some(Node { top, .. }) = self.node(row)? else {
            return Ok(None);
        };
        let is_admitted = !self.excluded_sessions.contains(&top)
            && self
                .allowed
                .as_ref()
                .is_none_or(|allowed| allowed.contains(&top));
        Ok(is_admitted.then_some(top))
    }

    fn admits_kind(&self, kind: Kind) -> bool {
        self.options.kinds.is_empty() || self.options.kinds.contains(&kind)
    }

    /// Whether a message is of a kind, and from a tool, that was asked for.
    pub fn admits(&self, holder: &Holder) -> bool {
        let is_from_wanted_tool = match (&self.options.tool, &holder.tool) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(wanted), Some(tool)) => tool.eq_ignore_ascii_case(wanted),
        };
        let is_from_wanted_kind = self.options.tool_kind.is_none_or(|wanted| {
            holder.tool.as_deref().and_then(ToolGroup::of_tool) == Some(wanted)
        });
        self.admits_kind(holder.kind) && is_from_wanted_tool && is_from_wanted_kind
    }

    fn asks_for_tool(&self) -> bool {
        self.options.tool.is_some() || self.options.tool_kind.is_some()
    }

    /// The filter chooses whole sessions, which may reach beyond its period.
    pub fn is_in_period(&self, time: Timestamp) -> bool {
        let Filter { since, until, .. } = self.options.filter;
        since.is_none_or(|since| time >= since) && until.is_none_or(|until| time < until)
    }

    fn is_wholly_in_period(&mut self, session: SessionRow) -> Result<bool> {
        if !self.options.filter.has_period() {
            return Ok(true);
        }
        let node = self.node(session)?;
        Ok(node.is_some_and(|node| {
            self.is_in_period(node.started) && self.is_in_period(node.last_active)
        }))
    }

    /// Whether any occurrence of a text is in scope.
    pub fn holds(&mut self, text: TextId, facts: TextFacts) -> Result<bool> {
        let shared = if self.is_narrowed() {
            SharedText::AllHolders
        } else {
            SharedText::OneHolder
        };
        let mut is_held = false;
        self.each_occurrence(text, facts, shared, |_| is_held = true)?;
        Ok(is_held)
    }

    pub fn admits_dialogue(&self) -> bool {
        let kinds = &self.options.kinds;
        !self.asks_for_tool() && (kinds.is_empty() || kinds.iter().any(|kind| kind.is_dialogue()))
    }

    /// Visits each occurrence of a text that is in scope.
    pub fn each_occurrence(
        &mut self,
        text: TextId,
        facts: TextFacts,
        shared: SharedText,
        mut visit: impl FnMut(Occurrence),
    ) -> Result<()> {
        if self.excluded_texts.contains(&text) {
            return Ok(());
        }
        if !facts.shared || shared == SharedText::OneHolder {
            let Some(top_level) = self.top_level_of(facts.session)? else {
                return Ok(());
            };
            if !self.admits_kind(facts.kind) {
                return Ok(());
            }
            // Facts name no tool and no time, so then the messages must be read after all.
            if !self.asks_for_tool() && self.is_wholly_in_period(facts.session)? {
                visit(Occurrence {
                    session: facts.session,
                    top_level,
                    kind: facts.kind,
                    is_in_period: true,
                });
                return Ok(());
            }
        }
        self.each_looked_up_occurrence(text, visit)
    }

    /// What forks have copied counts for its author, or failing that for one of them.
    fn each_looked_up_occurrence(
        &mut self,
        text: TextId,
        mut visit: impl FnMut(Occurrence),
    ) -> Result<()> {
        let mut admitted = Vec::new();
        for holder in self.corpus.holders(text)? {
            if let Some(top_level) = self.top_level_of(holder.session)?
                && self.admits(&holder)
            {
                admitted.push((holder, top_level));
            }
        }
        admitted.sort_by_key(|(holder, _)| {
            (
                holder.inherited,
                holder.session,
                !self.is_in_period(holder.time),
            )
        });
        admitted.dedup_by_key(|(holder, _)| (holder.session, holder.kind));
        let authors = admitted
            .iter()
            .filter(|(holder, _)| !holder.inherited)
            .count();
        admitted.truncate(authors.max(1));
        for (holder, top_level) in admitted {
            visit(Occurrence {
                session: holder.session,
                top_level,
                kind: holder.kind,
                is_in_period: self.is_in_period(holder.time),
            });
        }
        Ok(())
    }
}

/// The texts that match one of `queries`.
fn texts_with_any(corpus: &Corpus, queries: &[String]) -> Result<HashSet<TextId>> {
    let mut texts = HashSet::default();
    for typed in queries {
        let query = Query::parse(typed);
        if !query.clauses.is_empty() {
            texts.extend(corpus.matches(&query.expression())?);
        }
    }
    Ok(texts)
}
