//! Token counts. These agents keep only running totals, and nothing about a single request.

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::support::database::{Database, Tables};
use crate::agents::support::json::Lenient;
use crate::error::Result;
use crate::model::{MessageKey, Request, Timestamp, Tokens};

/// Hermes's totals for each session, model and task.
pub const TABLE: &str = "session_model_usage";
const MILLIONTHS: f64 = 1e6;

/// The rows for tasks beside the conversation, such as compaction or describing an image, by the
/// id of their session. A session's own totals leave these out.
pub fn side_request_rows(database: &Database) -> Result<HashMap<String, Vec<Value>>> {
    let mut by_session = HashMap::<_, Vec<_>>::default();
    if !database.tables()?.iter().any(|table| table == TABLE) {
        return Ok(by_session);
    }
    for row in database.rows(&format!("SELECT * FROM {TABLE}"), [])? {
        if row["task"].filled().is_some() {
            let session = row["session_id"].verbatim();
            by_session.entry(session).or_default().push(row);
        }
    }
    Ok(by_session)
}

/// One request for each such row, at the time of the first that it sums up.
pub fn side_requests(tables: &Tables, started: Timestamp) -> Vec<Request> {
    let request = |row: &Value| {
        let columns = ["session_id", "task", "model", "first_seen"];
        let identity = columns.map(|column| row[column].verbatim()).join("\n");
        Request {
            id: Some(MessageKey::of(&identity)),
            time: row["first_seen"].time().unwrap_or(started),
            model: row["model"].filled(),
            tokens: tokens(row),
            cost: cost(row),
            ..Request::default()
        }
    };
    tables.all(TABLE).iter().map(request).collect()
}

/// Hermes writes 0 for a cost that it does not know.
fn cost(row: &Value) -> Option<u64> {
    let dollars = ["actual_cost_usd", "estimated_cost_usd"]
        .iter()
        .filter_map(|column| row[column].as_f64())
        .find(|dollars| *dollars > 0.0)?;
    Some((dollars * MILLIONTHS).round() as u64)
}

pub fn tokens(row: &Value) -> Tokens {
    Tokens::new(
        row["input_tokens"].count(),
        row["output_tokens"].count(),
        row["cache_read_tokens"].count(),
        row["cache_write_tokens"].count(),
    )
}
