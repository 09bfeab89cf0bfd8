//! The full-text index, and the lookups that turn its text ids into sessions and messages.

use super::texts::Class;
use super::{Db, SessionRow, TextFacts, TextId, Writer};
use crate::error::Result;
use crate::model::{Kind, Timestamp};

/// Made anew rather than emptied, which a damaged index may not survive.
const EMPTY_INDEX: &str = "DROP TABLE IF EXISTS terms; DELETE FROM text_facts;
CREATE VIRTUAL TABLE terms USING fts5 (
    document, content = '', contentless_delete = 1, tokenize = \"ascii tokenchars '+#^'\"
);
INSERT INTO terms (terms, rank) VALUES ('hashsize', 33554432), ('automerge', 16), ('crisismerge', 32)";

/// A message that holds a given text.
#[derive(Clone, Debug)]
pub struct Holder {
    pub session: SessionRow,
    pub number: u32,
    pub kind: Kind,
    pub time: Timestamp,
    pub tool: Option<String>,
    pub inherited: bool,
}

/// What ranking needs to know about a session.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The top-level session that its matches count for.
    pub top: SessionRow,
    pub messages: u32,
    pub started: Timestamp,
    pub last_active: Timestamp,
}

impl Db {
    /// The texts that match an FTS5 expression, by ascending id.
    pub fn matches(&self, expression: &str) -> Result<Vec<TextId>> {
        self.values("SELECT rowid FROM terms(?)", [expression])
    }

    /// The same, from `first` on.
    pub fn matches_from(&self, expression: &str, first: TextId) -> Result<Vec<TextId>> {
        self.values(
            "SELECT rowid FROM terms(?) WHERE rowid >= ?",
            (expression, first),
        )
    }

    /// The prompt that a message follows, going by the order in which they were stored.
    pub fn prompt_before(&self, session: SessionRow, number: u32) -> Result<Option<TextId>> {
        let sql = "SELECT text FROM messages WHERE session = ? AND number < ? AND kind = 'prompt'
            ORDER BY number DESC LIMIT 1";
        self.value(sql, (session, number))
    }

    /// Visits matches from the newest text back, while `visit` returns true.
    pub fn latest_matches(
        &self,
        expression: &str,
        mut visit: impl FnMut(TextId) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self
            .0
            .prepare_cached("SELECT rowid FROM terms(?) ORDER BY rowid DESC")?;
        let mut rows = statement.query([expression])?;
        while let Some(row) = rows.next()?
            && visit(row.get(0)?)?
        {}
        Ok(())
    }

    /// How many texts match, counting no further than `most`.
    pub fn count_matches(&self, expression: &str, most: u32) -> Result<u32> {
        Ok(self
            .value(
                "SELECT count(*) FROM (SELECT 1 FROM terms(?) LIMIT ?)",
                (expression, most),
            )?
            .unwrap_or(0))
    }

    /// One of the messages in which a session holds a text, by its number.
    pub fn number_of_text(&self, text: TextId, session: SessionRow) -> Result<Option<u32>> {
        let sql = "SELECT number FROM messages INDEXED BY messages_by_text
            WHERE text = ? AND session = ? LIMIT 1";
        self.value(sql, (text, session))
    }

    pub fn holders(&self, text: TextId) -> Result<Vec<Holder>> {
        self.holders_where("", [text.0])
    }

    pub fn holders_in(&self, text: TextId, session: SessionRow) -> Result<Vec<Holder>> {
        self.holders_where("AND session = ?", [text.0, session.0])
    }

    fn holders_where(&self, also: &str, params: impl rusqlite::Params) -> Result<Vec<Holder>> {
        let columns = "session, number, kind, time, tool, inherited";
        let sql = format!(
            "SELECT {columns} FROM messages INDEXED BY messages_by_text WHERE text = ? {also}"
        );
        self.all(&sql, params, |row| {
            let (session, number, kind, time, tool, inherited) = row.try_into()?;
            Ok(Holder {
                session,
                number,
                kind,
                time,
                tool,
                inherited,
            })
        })
    }

    /// Visits every session, or the one given.
    pub fn each_node(
        &self,
        only: Option<SessionRow>,
        mut visit: impl FnMut(SessionRow, Node),
    ) -> Result<()> {
        let sql = format!(
            "SELECT s.row, iif(s.owner IS NULL, s.row, coalesce((SELECT row FROM sessions WHERE id = s.owner), s.row)),
                    s.messages, coalesce(s.started, 0), coalesce({}, 0) FROM sessions s {}",
            super::columns::credible_activity(),
            if only.is_some() { "WHERE s.row = ?" } else { "" }
        );
        self.each(&sql, rusqlite::params_from_iter(only), |row| {
            let (session, top, messages, started, last_active) = row.try_into()?;
            visit(
                session,
                Node {
                    top,
                    messages,
                    started,
                    last_active,
                },
            );
            Ok(())
        })
    }

    /// Roughly how many texts are indexed, and how many sessions hold them. Both are cheap to get.
    pub fn index_size(&self) -> Result<(u32, u32)> {
        let sql =
            "SELECT coalesce((SELECT max(id) FROM texts) - (SELECT min(id) FROM texts) + 1, 0),
                          (SELECT count(*) FROM sessions)";
        Ok(self
            .first(sql, [], |row| Ok(row.try_into()?))?
            .unwrap_or_default())
    }
}

impl Writer {
    pub(super) fn index(&mut self, id: TextId, document: &str, facts: TextFacts) -> Result<()> {
        self.execute(
            "INSERT INTO terms (rowid, document) VALUES (?, ?)",
            (id, document),
        )?;
        self.note_if_index_is_newer(id)?;
        self.facts.update(&self.db, id, |_| Some(facts))
    }

    /// Points a text's facts at the messages that hold it now. Returns 0, 1, or 2 for more.
    pub(super) fn refresh_holders(&mut self, id: TextId) -> Result<usize> {
        let sql = "SELECT DISTINCT session, kind FROM messages INDEXED BY messages_by_text WHERE text = ? LIMIT 2";
        let holders: Vec<(SessionRow, Kind)> = self.all(sql, [id], |row| Ok(row.try_into()?))?;
        self.facts.update(&self.db, id, |facts| {
            let &(session, kind) = holders.first()?;
            Some(TextFacts {
                session,
                kind,
                shared: holders.len() > 1,
                ..facts?
            })
        })?;
        Ok(holders.len())
    }

    fn text_after(&self, id: TextId) -> Result<Option<(TextId, Class, String)>> {
        let sql = "SELECT id, class, body, hash FROM texts WHERE id > ? ORDER BY id LIMIT 1";
        self.first(sql, [id], |row| {
            let class = Class::from_column(row.get(1)?)?;
            Ok((row.get(0)?, class, self.verified(row, 1)?))
        })
    }

    pub fn rebuild_index(&mut self) -> Result<()> {
        self.begin()?;
        self.facts = Default::default();
        self.db.0.execute_batch(EMPTY_INDEX)?;
        self.set_outdated_texts(None)?;
        let mut last = TextId(0);
        while let Some((id, class, text)) = self.text_after(last)? {
            let document = self.encoder.document(class, &text);
            // Releasing the text finds the session and the kind that take the place of these.
            let placeholder = TextFacts::new(SessionRow(u32::MAX), Kind::Context, document.len());
            self.index(id, &document, placeholder)?;
            self.release(id)?;
            last = id;
        }
        Ok(())
    }
}
