//! The few messages that blame needs of the team's sessions.

use super::reading::{Selection, TEAM_ID, as_suffix};
use super::rows::MessageRecord;
use super::server::{Server, Value};
use super::terms::query_of;
use crate::error::Result;
use crate::model::{Message, SessionId, Timestamp};

/// Blame shows a prompt's start.
const PROMPT_CHARS: usize = 4000;

/// What may be evidence.
#[derive(Default)]
pub struct Sought {
    /// The ends of paths, each with the time after which no edit counts.
    pub files: Vec<(String, Timestamp)>,
    /// Only so many of the latest edits to each. `None` is all.
    pub most_edits: Option<u32>,
    /// When a command may have made a commit.
    pub periods: Vec<(Timestamp, Timestamp)>,
    /// Expressions for the commits' hashes.
    pub hashes: Vec<String>,
}

impl Server {
    /// The results that are sought, each with its call and, without its text, what the agent said
    /// before that; and the prompts of those sessions and of their owners. By session and number.
    pub fn excerpts(
        &self,
        among: &Selection,
        sought: &Sought,
    ) -> Result<Vec<(SessionId, Message)>> {
        let mut among = among.clone();
        let millis = |times: &mut dyn Iterator<Item = Timestamp>| {
            Value::Numbers(times.map(Timestamp::millis).collect())
        };
        let paths = among.bind(Value::texts(
            sought.files.iter().map(|(path, _)| as_suffix(path)),
        ));
        let latest = among.bind(millis(&mut sought.files.iter().map(|(_, time)| *time)));
        let starts = among.bind(millis(&mut sought.periods.iter().map(|(start, _)| *start)));
        let ends = among.bind(millis(&mut sought.periods.iter().map(|(_, end)| *end)));
        let hashes = among.bind(Value::texts(
            sought.hashes.iter().map(|hash| query_of(hash)),
        ));
        let most_edits = sought.most_edits.unwrap_or(u32::MAX);
        let condition = among.condition();
        let sql = format!(
            "WITH edits AS (
                SELECT c.author, c.session, c.number,
                    row_number() OVER (PARTITION BY w.path, w.latest ORDER BY c.time DESC) AS age
                FROM unnest({paths}, {latest}) AS w (path, latest)
                JOIN sessions.change_rows c ON c.name = substring(w.path FROM '[^/]*$')
                WHERE right('/' || c.path, length(w.path)) = w.path
                    AND c.time <= to_timestamp(w.latest / 1000.0)
            ), found AS (
                SELECT author, session, number FROM edits WHERE age <= {most_edits}
                UNION SELECT m.author, m.session, m.number
                FROM unnest({starts}, {ends}) AS w (first, last) JOIN sessions.message_rows m
                    ON m.is_of_git
                    AND m.time BETWEEN to_timestamp(w.first / 1000.0) AND to_timestamp(w.last / 1000.0)
                UNION SELECT t.author, t.session, t.number
                FROM unnest({hashes}::tsquery[]) AS w (hash) JOIN sessions.term_rows t ON t.terms @@ w.hash
                WHERE t.kind = 'tool_result'
            ), results AS MATERIALIZED (
                SELECT m.author, m.session, m.number, m.call, s.owner
                FROM found JOIN sessions.message_rows m USING (author, session, number)
                JOIN sessions.session_rows s ON (s.author, s.id) = (m.author, m.session)
                WHERE {condition}
            ), wanted AS MATERIALIZED (
                SELECT author, session, unnest(ARRAY[number, call, (
                    SELECT max(said.number) FROM sessions.message_rows said
                    WHERE (said.author, said.session) = (r.author, r.session)
                        AND said.number < r.call AND said.kind IN ('reply', 'thinking'))]) AS number
                FROM results r
                UNION SELECT m.author, m.session, m.number
                FROM (SELECT DISTINCT author, unnest(ARRAY[session, owner]) AS session FROM results) r
                JOIN sessions.message_rows m USING (author, session) WHERE m.kind = 'prompt'
            )
            SELECT {TEAM_ID} AS session, m.number, m.rest,
                CASE WHEN m.kind = 'prompt' THEN left(m.text, {PROMPT_CHARS})
                    WHEN m.kind = 'tool_call' OR m.is_of_git THEN m.text ELSE '' END AS text
            FROM wanted JOIN sessions.message_rows m USING (author, session, number)
            JOIN sessions.session_rows s ON (s.author, s.id) = (m.author, m.session)
            ORDER BY m.author, m.session, m.number"
        );
        let records: Vec<MessageRecord> = self.records(&sql, &among.values)?;
        let with_session = |record: MessageRecord| (record.session, record.into_message());
        Ok(records.into_iter().map(with_session).collect())
    }
}
