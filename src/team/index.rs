//! What a search asks of the server: which messages have some terms, and a few of their texts.

use super::reading::Selection;
use super::rows::SessionRecord;
use super::server::{Server, Value};
use super::terms::{DIALOGUE, query_of};
use crate::error::Result;
use crate::model::{Kind, Session, Timestamp};

/// What ranking needs to know about a session.
pub struct SessionNode {
    /// Its author and its id in their archive. Its id among the team costs the server a hash.
    pub key: String,
    /// The key of the top-level session that a sub-agent worked for.
    pub owner: Option<String>,
    pub messages: u32,
    pub texts: u32,
    pub dialogue: u32,
    pub started: Timestamp,
    pub last_active: Timestamp,
}

/// A message that matches.
pub struct Posting<'a> {
    /// A [`SessionNode::key`].
    pub session: &'a str,
    pub number: u32,
    pub kind: Kind,
    pub length: u8,
    pub time: Timestamp,
    pub tool: Option<&'a str>,
    pub prompt: Option<u32>,
}

impl Server {
    pub fn nodes(&self, selection: &Selection) -> Result<Vec<SessionNode>> {
        let millis =
            |column| format!("(date_part('epoch', least({column}, now())) * 1000)::bigint");
        let sql = format!(
            "SELECT s.author || ':' || s.id, s.author || ':' || s.owner,
                s.messages, s.texts, s.dialogue, {}, {}
            FROM sessions.session_rows s WHERE isfinite(s.started) AND isfinite(s.last_active) AND {}",
            millis("s.started"),
            millis("s.last_active"),
            selection.condition()
        );
        let mut nodes = Vec::new();
        for row in self.rows(&sql, &selection.values)? {
            let count = |column| row.get(column).map(i32::unsigned_abs);
            nodes.push(SessionNode {
                key: row.get(0)?,
                owner: row.get(1)?,
                messages: count(2)?,
                texts: count(3)?,
                dialogue: count(4)?,
                started: Timestamp::from_millis(row.get(5)?),
                last_active: Timestamp::from_millis(row.get(6)?),
            });
        }
        Ok(nodes)
    }

    /// The [`SessionNode::key`] of each.
    pub fn session_keys(&self, selection: &Selection) -> Result<Vec<String>> {
        let condition = selection.condition();
        let sql = format!(
            "SELECT s.author || ':' || s.id FROM sessions.session_rows s WHERE {condition}"
        );
        let rows = self.rows(&sql, &selection.values)?;
        rows.iter().map(|row| row.get(0)).collect()
    }

    /// Those that can be read, each with its key.
    pub fn sessions_with_keys(&self, keys: &[&str]) -> Result<Vec<(String, Session)>> {
        let sql = format!(
            "SELECT {} FROM sessions.session_rows s JOIN unnest($1, $2) AS wanted (author, id) USING (author, id)",
            SessionRecord::COLUMNS
        );
        let records: Vec<SessionRecord> =
            self.records(&sql, &authors_and_ids(keys.iter().copied()))?;
        Ok(records
            .into_iter()
            .map(|record| (record.key.clone(), record.into_session()))
            .collect())
    }

    /// Visits up to `most` matches of an expression, in these sessions if any are given. A long
    /// message may come more than once. Returns whether there may be more.
    pub fn each_posting(
        &self,
        expression: &str,
        only_dialogue: bool,
        sessions: Option<&[String]>,
        most: usize,
        mut visit: impl FnMut(Posting),
    ) -> Result<bool> {
        let mut query = query_of(expression);
        if only_dialogue {
            query = format!("({query}) & {DIALOGUE}");
        }
        let mut values = vec![Value::Text(query)];
        values.extend(sessions.map(Value::texts));
        let in_sessions = sessions.map_or("", |_| "AND author || ':' || session = ANY($2)");
        let sql = format!(
            "SELECT author || ':' || session, number, kind, length, millis, tool, prompt
            FROM sessions.term_rows WHERE terms @@ $1::tsquery {in_sessions} LIMIT {most}"
        );
        let rows = self.rows(&sql, &values)?;
        for row in &rows {
            let Ok(kind) = row.get::<&str>(2)?.parse() else {
                self.note_unreadable_row();
                continue;
            };
            visit(Posting {
                session: row.get(0)?,
                number: row.get::<i32>(1)?.unsigned_abs(),
                kind,
                length: row.get::<i32>(3)?.try_into().unwrap_or(u8::MAX),
                time: Timestamp::from_millis(row.get(4)?),
                tool: row.get(5)?,
                prompt: row.get::<Option<i32>>(6)?.map(i32::unsigned_abs),
            });
        }
        Ok(rows.len() >= most)
    }

    /// For each expression, whether any message matches it.
    pub fn are_held(&self, expressions: &[String]) -> Result<Vec<bool>> {
        let sql = "SELECT EXISTS (SELECT FROM sessions.term_rows WHERE terms @@ query)
            FROM unnest($1::tsquery[]) WITH ORDINALITY AS asked (query, position) ORDER BY position";
        let queries = Value::texts(expressions.iter().map(|each| query_of(each)));
        let rows = self.rows(sql, &[queries])?;
        rows.iter().map(|row| row.get(0)).collect()
    }

    /// The texts of messages, each named by its [`SessionNode::key`] and its number, in that order.
    pub fn texts(&self, wanted: &[(&str, u32)]) -> Result<Vec<String>> {
        let sql = "SELECT coalesce((SELECT text FROM sessions.message_rows m
                WHERE (m.author, m.session, m.number) = (w.author, w.session, w.number)), '')
            FROM unnest($1, $2, $3::integer[]) WITH ORDINALITY AS w (author, session, number, position)
            ORDER BY position";
        let [authors, sessions] = authors_and_ids(wanted.iter().map(|(key, _)| *key));
        let numbers = wanted
            .iter()
            .map(|(_, number)| i64::from(*number))
            .collect();
        let values = [authors, sessions, Value::Numbers(numbers)];
        let rows = self.rows(sql, &values)?;
        rows.iter().map(|row| row.get(0)).collect()
    }
}

fn authors_and_ids<'a>(keys: impl Iterator<Item = &'a str>) -> [Value; 2] {
    let pairs = keys.map(|key| key.rsplit_once(':').unwrap_or_default());
    let (authors, ids): (Vec<_>, Vec<_>) = pairs.unzip();
    [Value::texts(authors), Value::texts(ids)]
}
