//! Looks inside a file that the user named, to tell whose it is.

use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::database::Database;
use super::lines::{self, Outcome};
use super::source::Source;
use crate::agents::{Files, Probe};
use crate::error::{At, Error, Result};
use crate::model::Agent;

const RECORDS: usize = 200;

pub fn probe(path: &Path) -> Result<Probe> {
    let refuse = |reason: &str| Error::invalid(format!("{}: {reason}", path.display()), "");
    let source =
        Source::single(Agent::Sessions, path, &[]).ok_or_else(|| refuse("not a regular file"))?;
    // A live database must not be opened outside SQLite, so SQLite is asked first.
    match Database::open(path).and_then(|database| database.tables()) {
        Ok(tables) if !tables.is_empty() => return Ok(Probe::Tables(tables)),
        Err(error) if error.sqlite_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) => {
            return Err(refuse("the database is damaged"));
        }
        _ => {}
    }
    let mut start = Vec::new();
    lines::open(&source, source.name())?
        .take(1 << 16)
        .read_to_end(&mut start)
        .at(source.path(source.name()))?;
    let first_line = start
        .trim_ascii_start()
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default()
        .trim_ascii_end();
    let spans_lines = first_line.starts_with(b"{")
        && serde_json::from_slice::<Value>(first_line).is_err_and(|e| e.is_eof());
    if first_line.starts_with(b"[")
        || (spans_lines
            && path
                .extension()
                .is_none_or(|extension| extension != "jsonl"))
    {
        let text = lines::whole(&source, source.name())?;
        if let Ok(value) = serde_json::from_str(&text) {
            return Ok(Probe::Records(vec![value]));
        } else if lines::is_too_deep(&text) {
            return Err(refuse("it is nested deeper than the limit of 128 levels"));
        }
    }
    let mut records = Vec::new();
    let read = lines::each_record(&source, source.name(), |line| {
        let Ok(record) = serde_json::from_str(line) else {
            return Ok(Outcome::Invalid);
        };
        records.push(record);
        if records.len() < RECORDS {
            Ok(Outcome::Read)
        } else {
            Ok(Outcome::Stop)
        }
    });
    match read {
        Ok(lines::Passed {
            refusal: Some(reason),
            ..
        }) if records.is_empty() => Err(refuse(&reason)),
        Err(error) if records.is_empty() => Err(error),
        _ => Ok(Probe::Records(records)),
    }
}

/// Why a file that no reader knows could not be any reader's, where that can be told.
pub fn flaw(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() == 0 {
        return Some("it is empty".into());
    }
    path.extension()
        .filter(|extension| extension.eq_ignore_ascii_case("json"))?;
    let source = Source::single(Agent::Sessions, path, &[])?;
    let text = lines::whole(&source, source.name()).ok()?;
    let cause = serde_json::Deserializer::from_str(&text)
        .into_iter::<IgnoredAny>()
        .find_map(Result::err)?;
    Some(format!("it is not valid JSON ({cause})"))
}

impl Probe {
    pub fn any_record(&self, test: impl Fn(&Value) -> bool) -> bool {
        matches!(self, Self::Records(records) if records.iter().any(test))
    }

    pub fn has_tables(&self, wanted: &[&str]) -> bool {
        matches!(self, Self::Tables(tables) if wanted.iter().all(|name| tables.iter().any(|table| table == name)))
    }
}
