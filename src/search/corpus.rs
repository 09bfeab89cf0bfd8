//! All that a search reads: the archive, and perhaps a team's sessions too. One ranking covers both,
//! so their scores can be compared. The team's texts and sessions get numbers above all local ones.

use std::cell::RefCell;

use crate::error::Result;
use crate::model::{Filter, Session, UserNote};
use crate::store::{Db, Depth, FactReader, Holder, Node, SessionRow, Store, TextFacts, TextId};

/// The first number of a teammate's text or session.
pub const FIRST_OF_TEAM: u32 = 1 << 31;

/// Sessions that lie on a server. Each question is a round trip, so answers come in bulk. A text
/// belongs to one message, and is known once [`Teammates::matches`] has given it.
pub trait Teammates {
    fn matches(&self, expression: &str) -> Result<TeamMatches>;
    /// Asks about these at once, so that [`Teammates::holds`] need not.
    fn will_ask(&self, expressions: &[String]) -> Result<()>;
    /// Whether any text matches, also outside the filter.
    fn holds(&self, expression: &str) -> Result<bool>;
    /// Fetches these at once, so that [`Teammates::text`] and [`Teammates::session`] need not.
    fn will_read(&self, texts: &[TextId], sessions: &[SessionRow]) -> Result<()>;
    fn text(&self, text: TextId) -> Result<String>;
    fn session(&self, row: SessionRow) -> Result<Session>;
    fn facts(&self, text: TextId) -> Option<TextFacts>;
    fn holder(&self, text: TextId) -> Option<Holder>;
    fn prompt_before(&self, text: TextId) -> Option<TextId>;
    fn nodes(&self) -> &[Node];
    /// The top-level sessions that pass the search's filter.
    fn allowed(&self) -> Vec<SessionRow>;
    /// How many texts there are, and how many of them are dialogue.
    fn size(&self) -> (u32, u32);
}

#[derive(Clone, Default)]
pub struct TeamMatches {
    /// In ascending order.
    pub texts: Vec<TextId>,
    /// There were too many to fetch them all.
    pub is_cut: bool,
}

pub struct Corpus<'a> {
    pub store: &'a Store,
    pub db: &'a Db,
    pub team: Option<&'a dyn Teammates>,
    fact_reader: RefCell<FactReader<'a>>,
}

impl<'a> Corpus<'a> {
    pub fn new(store: &'a Store, db: &'a Db, team: Option<&'a dyn Teammates>) -> Self {
        Self {
            store,
            db,
            team,
            fact_reader: RefCell::new(FactReader::new(db)),
        }
    }

    /// The team, if a text or a session of this number is theirs.
    fn team_of(&self, number: u32) -> Option<&'a dyn Teammates> {
        self.team.filter(|_| number >= FIRST_OF_TEAM)
    }

    pub fn team_matches(&self, expression: &str) -> Result<TeamMatches> {
        let matches = self.team.map(|team| team.matches(expression));
        Ok(matches.transpose()?.unwrap_or_default())
    }

    /// The texts that match an expression, by ascending id.
    pub fn matches(&self, expression: &str) -> Result<Vec<TextId>> {
        let mut texts = self.db.matches(expression)?;
        texts.extend(self.team_matches(expression)?.texts);
        Ok(texts)
    }

    /// Visits the archive's matches from the newest back while `visit` returns true, and then the team's.
    pub fn latest_matches(
        &self,
        expression: &str,
        mut visit: impl FnMut(TextId) -> Result<bool>,
    ) -> Result<()> {
        self.db.latest_matches(expression, &mut visit)?;
        for text in self.team_matches(expression)?.texts {
            if !visit(text)? {
                break;
            }
        }
        Ok(())
    }

    pub fn will_ask(&self, expressions: &[String]) -> Result<()> {
        self.team.map_or(Ok(()), |team| team.will_ask(expressions))
    }

    /// How many texts match, counting no further than `most`.
    pub fn count_matches(&self, expression: &str, most: u32) -> Result<u32> {
        let local = self.db.count_matches(expression, most)?;
        match self.team {
            Some(team) if local < most && team.holds(expression)? => {
                let theirs = team.matches(expression)?.texts.len().max(1);
                Ok(most.min(local + theirs as u32))
            }
            _ => Ok(local),
        }
    }

    pub fn will_read(&self, texts: &[TextId], sessions: &[SessionRow]) -> Result<()> {
        self.team
            .map_or(Ok(()), |team| team.will_read(texts, sessions))
    }

    /// It is fastest when asked in the order of the ids.
    pub fn facts(&self, text: TextId) -> Result<Option<TextFacts>> {
        match self.team_of(text.0) {
            Some(team) => Ok(team.facts(text)),
            None => self.fact_reader.borrow_mut().get(text),
        }
    }

    pub fn holders(&self, text: TextId) -> Result<Vec<Holder>> {
        match self.team_of(text.0) {
            Some(team) => Ok(Vec::from_iter(team.holder(text))),
            None => self.db.holders(text),
        }
    }

    pub fn holders_in(&self, text: TextId, session: SessionRow) -> Result<Vec<Holder>> {
        match self.team_of(text.0) {
            Some(_) => self.holders(text),
            None => self.db.holders_in(text, session),
        }
    }

    /// The prompt that a session's text follows.
    pub fn prompt_before(&self, text: TextId, session: SessionRow) -> Result<Option<TextId>> {
        if let Some(team) = self.team_of(text.0) {
            return Ok(team.prompt_before(text));
        }
        match self.db.number_of_text(text, session)? {
            Some(number) => self.db.prompt_before(session, number),
            None => Ok(None),
        }
    }

    pub fn text(&self, text: TextId) -> Result<String> {
        match self.team_of(text.0) {
            Some(team) => team.text(text),
            None => self.db.text(text),
        }
    }

    pub fn searchable_text(&self, text: TextId) -> Result<String> {
        let Some(team) = self.team_of(text.0) else {
            return self.db.searchable_text(text);
        };
        let whole = team.text(text)?;
        Ok(match team.facts(text).map(|facts| facts.kind) {
            Some(crate::model::Kind::ToolCall) => {
                crate::model::tool::argument_values(&whole).into()
            }
            _ => whole,
        })
    }

    pub fn session_at(&self, row: SessionRow) -> Result<Session> {
        match self.team_of(row.0) {
            Some(team) => team.session(row),
            None => self.db.session_at(row),
        }
    }

    /// Nobody shares their notes.
    pub fn notes(&self, row: SessionRow) -> Result<Vec<UserNote>> {
        match self.team_of(row.0) {
            Some(_) => Ok(Vec::new()),
            None => self.db.notes(row),
        }
    }

    pub fn top_level_rows(&self, filter: &Filter) -> Result<Vec<SessionRow>> {
        let mut rows = self.db.session_rows(filter, Depth::TopLevel)?;
        rows.extend(self.team.into_iter().flat_map(Teammates::allowed));
        Ok(rows)
    }

    /// `None` for one of the archive's own sessions.
    pub fn team_node(&self, row: SessionRow) -> Option<Node> {
        let nodes = self.team_of(row.0)?.nodes();
        nodes.get((row.0 - FIRST_OF_TEAM) as usize).copied()
    }

    /// Roughly how many texts are indexed, and how many sessions hold them.
    pub fn index_size(&self) -> Result<(u32, u32)> {
        let (texts, sessions) = self.db.index_size()?;
        Ok(match self.team {
            Some(team) => (
                texts.saturating_add(team.size().0),
                sessions + team.nodes().len() as u32,
            ),
            None => (texts, sessions),
        })
    }

    /// Roughly how many of the texts are dialogue.
    pub fn dialogue_size(&self) -> Result<f32> {
        let local = self.db.index_size()?.0 as f32 * self.db.share_of_dialogue()?;
        Ok(local + self.team.map_or(0, |team| team.size().1) as f32)
    }
}
