//! Which messages a search may return, and the top-level session that each counts for.

use foldhash::{HashMap, HashSet};

use super::SearchOptions;
use super::words::query::Query;
use crate::error::Result;
use crate::model::{Filter, Kind};
use crate::store::{Db, Depth, FactReader, Holder, Node, SessionRow, TextFacts, TextId};

/// After this many single lookups, reading all sessions is cheaper.
const MOST_LOOKUPS: usize = 100;

pub struct Scope<'a> {
    pub db: &'a Db,
    options: &'a SearchOptions,
    nodes: HashMap<SessionRow, Node>,
    has_all_nodes: bool,
    /// `None` allows every top-level session.
    allowed: Option<HashSet<SessionRow>>,
    /// For a search of one session: its row, and those of its family.
    family: Option<(SessionRow, Vec<SessionRow>)>,
    unwanted_sessions: HashSet<SessionRow>,
    unwanted_texts: HashSet<TextId>,
}

impl<'a> Scope<'a> {
    pub fn new(db: &'a Db, options: &'a SearchOptions) -> Result<Self> {
        let rows = (options.filter != Filter::default())
            .then(|| db.session_rows(&options.filter, Depth::TopLevel))
            .transpose()?;
        let family = |id| {
            Ok::<_, crate::Error>((
                db.row_of(id)?,
                db.family(id)?
                    .iter()
                    .map(|member| db.row_of(member.id()))
                    .collect::<Result<_>>()?,
            ))
        };
        let (nodes, has_all_nodes, unwanted_sessions, unwanted_texts) = Default::default();
        let (allowed, family) = (
            rows.map(HashSet::from_iter),
            options.session.map(family).transpose()?,
        );
        let mut scope = Self {
            db,
            options,
            nodes,
            has_all_nodes,
            allowed,
            family,
            unwanted_sessions,
            unwanted_texts,
        };
        for query in options
            .without
            .iter()
            .map(|word| Query::parse(word))
            .filter(|query| !query.clauses.is_empty())
        {
            db.each_match(&query.all(), |text| _ = scope.unwanted_texts.insert(text))?;
        }
        if !scope.is_one_session() {
            let (mut facts, mut texts) = (
                FactReader::new(db),
                Vec::from_iter(scope.unwanted_texts.drain()),
            );
            texts.sort();
            for text in texts {
                let holders = match facts.get(text)? {
                    Some(facts) if !facts.shared => vec![facts.session],
                    _ => db
                        .holders(text)?
                        .iter()
                        .map(|holder| holder.session)
                        .collect(),
                };
                for session in holders {
                    let top = scope.node(session)?.map(|node| node.top);
                    scope.unwanted_sessions.extend(top);
                }
            }
        }
        Ok(scope)
    }

    pub fn is_one_session(&self) -> bool {
        self.family.is_some()
    }

    /// True when a text that one holder is ruled out of may still count for another.
    pub fn is_narrowed(&self) -> bool {
        let SearchOptions {
            kinds,
            tool,
            without,
            ..
        } = self.options;
        self.allowed.is_some()
            || self.is_one_session()
            || !kinds.is_empty()
            || tool.is_some()
            || !without.is_empty()
    }

    /// True when this many sessions are more than the search will return.
    pub fn is_filled_by(&self, sessions: usize) -> bool {
        sessions > self.options.limit && !self.options.by_recency
    }

    pub fn node(&mut self, row: SessionRow) -> Result<Option<Node>> {
        if let Some(node) = self.nodes.get(&row) {
            return Ok(Some(*node));
        }
        if !self.has_all_nodes {
            self.has_all_nodes = self.nodes.len() >= MOST_LOOKUPS;
            self.db
                .each_node((!self.has_all_nodes).then_some(row), |row, node| {
                    _ = self.nodes.insert(row, node)
                })?;
        }
        Ok(self.nodes.get(&row).copied())
    }

    fn top_of(&mut self, row: SessionRow) -> Result<Option<SessionRow>> {
        if let Some((top, members)) = &self.family {
            return Ok(members.contains(&row).then_some(*top));
        }
        let top = self
            .node(row)?
            .map(|node| node.top)
            .filter(|top| !self.unwanted_sessions.contains(top));
        Ok(top.filter(|top| {
            self.allowed
                .as_ref()
                .is_none_or(|allowed| allowed.contains(top))
        }))
    }

    fn admits_kind(&self, kind: Kind) -> bool {
        self.options.kinds.is_empty() || self.options.kinds.contains(&kind)
    }

    pub fn admits(&self, holder: &Holder) -> bool {
        let is_tool = |wanted: &String| {
            holder
                .tool
                .as_ref()
                .is_some_and(|tool| tool.eq_ignore_ascii_case(wanted))
        };
        self.admits_kind(holder.kind) && self.options.tool.as_ref().is_none_or(is_tool)
    }

    /// Visits where a text counts: the session, its top-level session, and the kind. Unless `thorough`, a text that
    /// several sessions hold counts for one of them, which needs no lookup.
    pub fn each_place(
        &mut self,
        text: TextId,
        facts: TextFacts,
        thorough: bool,
        mut visit: impl FnMut(SessionRow, SessionRow, Kind),
    ) -> Result<()> {
        if self.unwanted_texts.contains(&text) {
            return Ok(());
        }
        if !(facts.shared && thorough) {
            let Some(top) = self
                .top_of(facts.session)?
                .filter(|_| self.admits_kind(facts.kind))
            else {
                return Ok(());
            };
            if self.options.tool.is_none() {
                visit(facts.session, top, facts.kind);
                return Ok(());
            }
        }
        let mut places = Vec::new();
        for holder in self.db.holders(text)? {
            if let Some(top) = self
                .top_of(holder.session)?
                .filter(|_| self.admits(&holder))
            {
                places.push((holder.inherited, holder.session, top, holder.kind));
            }
        }
        // What forks have copied counts for its author, or failing that for one of them.
        places.sort_by_key(|place| (place.0, place.1));
        places.dedup_by_key(|place| (place.1, place.3));
        let kept = places.iter().filter(|place| !place.0).count().max(1);
        places
            .into_iter()
            .take(kept)
            .for_each(|(_, session, top, kind)| visit(session, top, kind));
        Ok(())
    }
}
