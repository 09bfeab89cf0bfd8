//! Looks inside a file that the user named, to tell whose it is.

use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::database::Database;
use super::export;
use super::lines::{self, Outcome};
use super::source::Source;
use crate::agents::Files;
use crate::error::{At, Error, Result};
use crate::model::Agent;

/// How many records of a file of JSON lines are looked at.
const MOST_RECORDS: usize = 200;
/// How much of a file is read to tell one JSON value from JSON lines.
const START_BYTES: u64 = 64 << 10;

/// What a file looks like inside.
pub enum Probe {
    /// Its first records, where it is JSON lines or one JSON value.
    Records(Vec<serde_json::Value>),
    /// Its tables, where it is a SQLite database.
    Tables(Vec<String>),
    /// The chat service whose data export it is.
    Export(Agent),
}

pub fn probe(path: &Path) -> Result<Probe> {
    let source = Source::single(Agent::Sessions, path, &[])
        .ok_or_else(|| refusal(path, "not a regular file"))?;
    // A live database must not be opened outside SQLite, so SQLite is asked first.
    match Database::open(path).and_then(|database| database.tables()) {
        Ok(tables) if !tables.is_empty() => return Ok(Probe::Tables(tables)),
        Err(error) if error.sqlite_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) => {
            return Err(refusal(path, "the database is damaged"));
        }
        Err(error) if error.sqlite_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
            return Err(refusal(path, "the database is locked"));
        }
        _ => {}
    }
    // An export is known by its start, and may be far too large to be read whole.
    if let Some(service) = export::service_of(path)? {
        return Ok(Probe::Export(service));
    }
    if export::is_zip(path) {
        return Ok(Probe::Records(Vec::new()));
    }
    if may_be_one_value(&source, path)? {
        let text = lines::whole(&source, source.name())?;
        if let Ok(value) = serde_json::from_str(&text) {
            return Ok(Probe::Records(vec![value]));
        }
        if lines::is_too_deep(&text) {
            return Err(refusal(
                path,
                "it is nested deeper than the limit of 128 levels",
            ));
        }
    }
    first_records(&source, path).map(Probe::Records)
}

/// True if the file starts with a list, or with an object that goes on after the first line.
fn may_be_one_value(source: &Source, path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    lines::open(source, source.name())?
        .take(START_BYTES)
        .read_to_end(&mut start)
        .at(source.path(source.name()))?;
    let mut start_lines = start.trim_ascii_start().split(|byte| *byte == b'\n');
    let first_line = start_lines.next().unwrap_or_default().trim_ascii_end();
    let spans_lines = first_line.starts_with(b"{")
        && serde_json::from_slice::<Value>(first_line).is_err_and(|error| error.is_eof());
    let is_named_as_lines = path.extension().is_some_and(|found| found == "jsonl");
    Ok(first_line.starts_with(b"[") || (spans_lines && !is_named_as_lines))
}

fn first_records(source: &Source, path: &Path) -> Result<Vec<Value>> {
    let mut records = Vec::new();
    let passed = lines::each_record(source, source.name(), |line| {
        let Ok(record) = serde_json::from_str(line) else {
            return Ok(Outcome::Invalid);
        };
        records.push(record);
        if records.len() < MOST_RECORDS {
            Ok(Outcome::Read)
        } else {
            Ok(Outcome::Stop)
        }
    });
    // Damage further on is for the file's reader to report.
    if records.is_empty()
        && let Some(reason) = passed?.refusal
    {
        return Err(refusal(path, &reason));
    }
    Ok(records)
}

fn refusal(path: &Path, reason: &str) -> Error {
    Error::invalid(format!("{}: {reason}", path.display()), "")
}

/// Why a file that no reader knows could not be any reader's, where that can be told.
pub fn flaw(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() == 0 {
        return Some("it is empty".into());
    }
    if export::is_zip(path) {
        return Some(export::flaw_of_zip(path));
    }
    if !path.extension()?.eq_ignore_ascii_case("json") {
        return None;
    }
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

    /// The file as a source, if it is an export of this service.
    pub fn export_of(&self, service: Agent, path: &Path) -> Option<Source> {
        match self {
            Self::Export(found) if *found == service => Source::single(service, path, &[]),
            _ => None,
        }
    }

    pub fn has_tables(&self, wanted: &[&str]) -> bool {
        let Self::Tables(tables) = self else {
            return false;
        };
        wanted
            .iter()
            .all(|name| tables.iter().any(|table| table == name))
    }
}
