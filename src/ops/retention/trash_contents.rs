//! Looks inside the trash's bundles, and rewrites them.
//!
//! A bundle is named for one session, but holds that session's sub-agents too.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::trash::{self, OperationKind, open_bundle, write_bundle};
use crate::bundle::{self, Emit, Record};
use crate::error::{At, Result};
use crate::files;
use crate::home::{Home, LockedHome};
use crate::model::{Header, SessionId};

/// How we begin a session's record. It spares us parsing the messages.
const SESSION_LINE_START: &[u8] = br#"{"type":"session""#;

/// Is given each record of a bundle after the first line, and emits what is to stand in its place.
pub type RecordFilter<'a> = &'a mut dyn FnMut(Record, Emit) -> Result<()>;

/// The sessions in one bundle.
struct Listing {
    /// As far as the file could be read.
    headers: Vec<Header>,
    is_damaged: bool,
}

impl Listing {
    fn of(path: &Path) -> Self {
        let mut headers = Vec::new();
        let is_damaged = read_headers(path, &mut headers).is_err();
        Self {
            headers,
            is_damaged,
        }
    }
}

fn read_headers(path: &Path, headers: &mut Vec<Header>) -> std::io::Result<()> {
    for line in BufReader::new(open_bundle(path)?).split(b'\n') {
        let line = line?;
        if line.starts_with(SESSION_LINE_START)
            && let Record::Session(header) = serde_json::from_slice(&line)?
        {
            headers.push(*header);
        }
    }
    Ok(())
}

/// Every bundle in the trash. A rewind's journal is none.
pub fn bundles(home: &Home) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for operation in trash::all(home)? {
        if operation.kind != OperationKind::Rewind {
            paths.extend(operation.sessions()?.into_iter().map(|(_, path)| path));
        }
    }
    Ok(paths)
}

/// The headers of all sessions in the trash, sub-agents included. One may come more than once.
pub fn headers(home: &Home) -> Result<Vec<Header>> {
    let mut headers = Vec::new();
    for path in bundles(home)? {
        headers.extend(Listing::of(&path).headers);
    }
    Ok(headers)
}

/// Whether a session goes by this id, start of an id, or name.
pub fn goes_by(header: &Header, wanted: &str) -> bool {
    let name = header.name.value.as_ref().or(header.title.value.as_ref());
    name.is_some_and(|name| name == wanted)
        || header.id.to_string().starts_with(wanted)
        || header.native_id.starts_with(wanted)
}

/// A filter may keep state between records, so it must never be shown half a bundle.
fn is_readable(path: &Path) -> bool {
    let read =
        || -> Result<()> { bundle::read_from(open_bundle(path).at(path)?, path, &mut |_| Ok(())) };
    read().is_ok()
}

fn rewrite(path: &Path, filter: RecordFilter) -> Result<()> {
    let input = open_bundle(path).at(path)?;
    write_bundle(path, |emit| {
        bundle::read_from(input, path, &mut |record| match record {
            Record::Bundle { .. } => Ok(()),
            record => filter(record, emit),
        })
    })
}

/// Takes sessions out of the trash, with their sub-agents. Returns the damaged bundles that may
/// still hold one.
pub fn remove_sessions(home: &LockedHome, ids: &BTreeSet<SessionId>) -> Result<Vec<PathBuf>> {
    let mut damaged = Vec::new();
    if ids.is_empty() {
        return Ok(damaged);
    }
    for operation in trash::all(home)? {
        for (id, path) in operation.sessions()? {
            if ids.contains(&id) {
                files::remove(&path)?;
            }
        }
    }
    for path in bundles(home)? {
        let listing = Listing::of(&path);
        let mut going = ids.clone();
        add_sub_agents(&mut going, &listing.headers);
        let holds_any = listing
            .headers
            .iter()
            .any(|header| going.contains(&header.id));
        if listing.is_damaged || (holds_any && !is_readable(&path)) {
            damaged.push(path);
        } else if holds_any {
            rewrite_without(&path, &going)?;
        }
    }
    Ok(damaged)
}

fn rewrite_without(path: &Path, ids: &BTreeSet<SessionId>) -> Result<()> {
    let mut is_kept = true;
    rewrite(path, &mut |record, emit| {
        if let Record::Session(header) = &record {
            is_kept = !ids.contains(&header.id);
        }
        if is_kept { emit(record) } else { Ok(()) }
    })
}

/// Adds to `ids` those of `headers` that worked for one of them, at any depth.
pub fn add_sub_agents(ids: &mut BTreeSet<SessionId>, headers: &[Header]) {
    loop {
        let count_before = ids.len();
        for header in headers {
            if header.supervisor().is_some_and(|id| ids.contains(&id)) {
                ids.insert(header.id);
            }
        }
        if ids.len() == count_before {
            return;
        }
    }
}
