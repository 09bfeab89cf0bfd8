//! What a member does with their own rows.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rows::{ChangeRow, MessageRecord, MessageRow, RequestRow, Summary, TermRow};
use super::server::{Server, Value};
use crate::error::Result;
use crate::model::{Digest, Message, MessageKey, ReaderVersion, Session, SessionId, Timestamp};

/// How much JSON one statement carries.
const BATCH_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
pub struct OwnSession {
    pub id: SessionId,
    pub owner: Option<SessionId>,
    /// The state in which this archive last sent it.
    pub stamp: Option<String>,
    pub redacted_for: Vec<String>,
}

/// What the server has of a message, without its text.
#[derive(Deserialize)]
pub struct HeldMessage {
    pub key: MessageKey,
    pub number: u32,
    pub digest: Digest,
    pub markers: usize,
    pub reader: ReaderVersion,
    pub partial: bool,
}

/// Keeps all of a member's machines from sending a session.
#[derive(Serialize, Deserialize)]
pub struct Withdrawal {
    pub id: SessionId,
    pub reason: Reason,
    pub since: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// It is tagged so, and may return when the tag is removed.
    Private,
    Withdrawn,
}

impl Server {
    /// `archive` is the UUID of the one that asks.
    pub fn own_sessions(&self, archive: &str) -> Result<Vec<OwnSession>> {
        let sql = "SELECT id, owner, stamps ->> $1 AS stamp, redacted_for
            FROM sessions.session_rows WHERE author = session_user";
        self.records(sql, &[Value::text(archive)])
    }

    /// Own sessions under the ids that they have in their archive, newest first. `None` asks for all.
    pub fn own_summaries(&self, only: Option<SessionId>) -> Result<Vec<Session>> {
        #[derive(Deserialize)]
        struct Record {
            summary: Summary,
            messages: u64,
        }
        let sql = "SELECT summary, messages FROM sessions.session_rows
            WHERE author = session_user AND (id = ANY($1) OR cardinality($1) = 0)
            ORDER BY last_active DESC";
        let records: Vec<Record> = self.records(sql, &[Value::texts(only)])?;
        let into_session = |record: Record| record.summary.into_session(record.messages);
        Ok(records.into_iter().map(into_session).collect())
    }

    pub fn own_messages(&self, id: SessionId) -> Result<Vec<Message>> {
        let sql = "SELECT session, number, text, rest FROM sessions.message_rows
            WHERE author = session_user AND session = $1 AND number > 0 ORDER BY number";
        let records: Vec<MessageRecord> = self.records(sql, &[Value::text(id)])?;
        Ok(records
            .into_iter()
            .map(MessageRecord::into_message)
            .collect())
    }

    pub fn withdrawals(&self) -> Result<Vec<Withdrawal>> {
        let sql = "SELECT id, reason, since FROM sessions.withdrawals WHERE author = session_user";
        self.records(sql, &[])
    }

    /// Makes this member's other machines wait until the transaction ends.
    pub fn take_turn(&self) -> Result<()> {
        self.run("SELECT pg_advisory_xact_lock(hashtext('sessions'), hashtext(session_user))")
    }

    pub fn is_withdrawn(&self, session: &Session) -> Result<bool> {
        let sql = "SELECT FROM sessions.withdrawals WHERE author = session_user AND id = ANY($1)";
        let ids = Value::texts([session.id()].into_iter().chain(session.owner));
        Ok(!self.rows(sql, &[ids])?.is_empty())
    }

    /// Removes sessions with their sub-agents. Another machine may send them again.
    pub fn remove(&self, ids: &[SessionId]) -> Result<()> {
        let sql = "DELETE FROM sessions.session_rows
            WHERE author = session_user AND (id = ANY($1) OR owner = ANY($1))";
        self.rows(sql, &[Value::texts(ids)]).map(drop)
    }

    /// Removes sessions for good. Each may be named once.
    pub fn withdraw(&self, withdrawals: &[Withdrawal]) -> Result<()> {
        self.write(|| {
            self.take_turn()?;
            self.remove(&Vec::from_iter(withdrawals.iter().map(|each| each.id)))?;
            let sql = "INSERT INTO sessions.withdrawals AS held
                SELECT session_user, id, reason, since
                FROM json_populate_recordset(NULL::sessions.withdrawals, $1::json)
                ON CONFLICT (author, id) DO UPDATE
                SET reason = excluded.reason, since = greatest(excluded.since, held.since)
                WHERE held.reason = 'private'";
            self.rows(sql, &[Value::json(&withdrawals)]).map(drop)
        })
    }

    /// For private sessions, each with the time at which its tag was removed. A machine that has
    /// only seen an earlier removal lifts nothing.
    pub fn release(&self, untagged: &[(SessionId, Timestamp)]) -> Result<()> {
        let sql = "DELETE FROM sessions.withdrawals w USING unnest($1, $2) AS u (id, millis)
            WHERE w.author = session_user AND w.id = u.id AND w.reason = 'private'
                AND w.since < to_timestamp(u.millis / 1000.0)";
        let ids = Value::texts(untagged.iter().map(|(id, _)| id));
        let times = Value::Numbers(untagged.iter().map(|(_, time)| time.millis()).collect());
        self.rows(sql, &[ids, times]).map(drop)
    }

    /// By the start of its own id, or of the one that it had among the team. Returns whether one fitted.
    pub fn undo_withdrawal(&self, start: &str) -> Result<bool> {
        let sql =
            "DELETE FROM sessions.withdrawals WHERE author = session_user AND reason = 'withdrawn'
            AND (starts_with(id, $1) OR starts_with(sessions.team_id(author, id), $1)) RETURNING 1";
        Ok(!self.rows(sql, &[Value::text(start)])?.is_empty())
    }

    pub fn held_messages(&self, id: SessionId) -> Result<Vec<HeldMessage>> {
        let sql = "SELECT key, number, digest, markers, reader, partial FROM sessions.message_rows
            WHERE author = session_user AND session = $1";
        self.records(sql, &[Value::text(id)])
    }

    pub fn put_session(&self, session: &Session) -> Result<()> {
        const COLUMNS: &str =
            "parent, owner, agent, title, project, remote, branch, model, machine,
            tags, started, last_active, is_conversation, summary";
        let header = &session.header;
        let row = json!({
            "parent": header.parent.map(|link| link.id),
            "owner": session.owner,
            "agent": header.agent,
            "title": session.title(),
            "project": header.project,
            "remote": header.remote,
            "branch": header.branch,
            "model": header.model,
            "machine": header.machine,
            "tags": Vec::from_iter(session.tags().map(str::to_lowercase)),
            "started": session.started(),
            "last_active": session.last_active(),
            "is_conversation": session.is_conversation(),
            "summary": Summary::of(session),
        });
        let sent = "json_populate_record(NULL::sessions.session_rows, $2::json)";
        let sql = format!(
            "INSERT INTO sessions.session_rows (author, id, {COLUMNS})
            SELECT session_user, $1, {COLUMNS} FROM {sent}
            ON CONFLICT (author, id) DO UPDATE SET ({COLUMNS}) = (SELECT {COLUMNS} FROM {sent})"
        );
        self.rows(&sql, &[Value::text(session.id()), Value::json(&row)])
            .map(drop)
    }

    /// Replaces the messages of these numbers, with their terms and changes.
    pub fn put_messages(
        &self,
        id: SessionId,
        messages: &[MessageRow],
        terms: &[TermRow],
        changes: &[ChangeRow],
    ) -> Result<()> {
        let numbers = Value::Numbers(messages.iter().map(|row| row.number.into()).collect());
        let sql = "DELETE FROM sessions.message_rows
            WHERE author = session_user AND session = $1 AND number = ANY($2::integer[])";
        self.rows(sql, &[Value::text(id), numbers])?;
        self.insert("message_rows", id, messages)?;
        self.insert("term_rows", id, terms)?;
        self.insert("change_rows", id, changes)
    }

    /// A complete copy's requests take the place of the server's. Another's only add to them.
    pub fn put_requests(
        &self,
        id: SessionId,
        rows: &[RequestRow],
        is_complete: bool,
    ) -> Result<()> {
        if is_complete {
            let sql =
                "DELETE FROM sessions.request_rows WHERE author = session_user AND session = $1";
            self.rows(sql, &[Value::text(id)])?;
        }
        self.insert("request_rows", id, rows)
    }

    /// Counts a session's messages anew, and notes in which state an archive has sent it.
    pub fn stamp(&self, id: SessionId, archive: &str, stamp: &str) -> Result<()> {
        let of_session = "WHERE (author, session) = (s.author, s.id)";
        let sql = format!(
            "UPDATE sessions.session_rows s SET stamps = stamps || jsonb_build_object($2, $3),
                messages = (SELECT count(*) FROM sessions.message_rows {of_session}
                    AND kind NOT IN ('context', 'event', 'title')),
                (texts, dialogue) = (
                    SELECT count(*), count(*) FILTER (WHERE kind IN ('prompt', 'reply', 'summary', 'event', 'title'))
                    FROM sessions.term_rows {of_session} AND piece = 0),
                redacted_for = '{{}}'
            WHERE author = session_user AND id = $1"
        );
        let values = [Value::text(id), Value::text(archive), Value::text(stamp)];
        self.rows(&sql, &values).map(drop)
    }

    /// Notes that a session holds none of the secrets in a set of redactions.
    pub fn note_redacted(&self, id: SessionId, redactions: &str) -> Result<()> {
        let sql = "UPDATE sessions.session_rows SET redacted_for = redacted_for || $2
            WHERE author = session_user AND id = $1";
        self.rows(sql, &[Value::text(id), Value::text(redactions)])
            .map(drop)
    }

    /// Row security rules out COPY, so rows go as JSON.
    fn insert(&self, table: &str, session: SessionId, rows: &[impl Serialize]) -> Result<()> {
        #[derive(Serialize)]
        struct Keyed<'a, T> {
            author: &'a str,
            session: SessionId,
            #[serde(flatten)]
            row: &'a T,
        }
        let sql = format!(
            "INSERT INTO sessions.{table}
            SELECT * FROM json_populate_recordset(NULL::sessions.{table}, $1::json)
            ON CONFLICT DO NOTHING"
        );
        let author = &self.member;
        let mut batch = Vec::new();
        let mut bytes = 0;
        for (count, row) in (1..).zip(rows) {
            let json = serde_json::to_string(&Keyed {
                author,
                session,
                row,
            })
            .unwrap_or_default();
            bytes += json.len();
            batch.push(json);
            if bytes >= BATCH_BYTES || count == rows.len() {
                self.rows(&sql, &[Value::Text(format!("[{}]", batch.join(",")))])?;
                batch.clear();
                bytes = 0;
            }
        }
        Ok(())
    }
}
