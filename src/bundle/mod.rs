//! The lossless form of a session: JSON lines that hold its header, messages and originals.
//!
//! Exports, the trash and sync objects are bundles, and a backup is read as a stream of the same
//! records. A field may be added if an older release loses nothing by ignoring it. Anything else
//! needs a record of a new type, which releases after the first keep and pass on.

pub mod block_hasher;
mod merge;
pub mod originals;
mod record;
mod tails;
mod write;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

pub use merge::{Merger, Trust};
pub use record::Record;
pub use write::{Holdings, additions, family, is_known_to_release_1, session};

use crate::error::{At, Error, Result};

const FORMAT: &str = "sessions";
const VERSION: u32 = 1;

/// Receives the records of a bundle.
pub type Emit<'a> = &'a mut dyn FnMut(Record) -> Result<()>;

/// Writes the first line, then whatever `fill` emits. `path` names the output in errors.
pub fn write_to<T>(
    out: &mut dyn Write,
    path: &Path,
    fill: impl FnOnce(Emit) -> Result<T>,
) -> Result<T> {
    let mut emit = |record: Record| {
        match record {
            Record::Unknown(line) => out.write_all(line.as_bytes()).at(path)?,
            known => serde_json::to_writer(&mut *out, &known).at(path)?,
        }
        out.write_all(b"\n").at(path)
    };
    emit(Record::Bundle {
        format: FORMAT.into(),
        version: VERSION,
    })?;
    fill(&mut emit)
}

pub fn is_first_line(record: &serde_json::Value) -> bool {
    record["type"] == "bundle" && record["format"] == FORMAT
}

/// Passes on each record. A bad line costs that line only: the rest is read, and then the first
/// fault is returned.
pub fn read_from(input: impl Read, path: &Path, emit: Emit) -> Result<()> {
    /// The longest text, with room for its escapes.
    const LONGEST_LINE: u64 = 2 << 30;
    let mut input = BufReader::new(crate::files::decoded(input));
    let mut line = Vec::new();
    let mut first_fault = None;
    let mut is_inside_session = false;
    for number in 1_u64.. {
        line.clear();
        if input
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .at(path)?
            == 0
        {
            break;
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let Some(record) = Record::parse(&line) else {
            first_fault.get_or_insert_with(|| format!("line {number} is damaged"));
            continue;
        };
        match record {
            Record::Bundle { version, .. } if version > VERSION => {
                return Err(Error::TooNew {
                    path: path.into(),
                    found: version,
                    supported: VERSION,
                });
            }
            Record::Bundle { .. } | Record::End => is_inside_session = false,
            Record::Unknown(_) => {}
            _ => is_inside_session = true,
        }
        emit(record)?;
    }
    if is_inside_session {
        emit(Record::End)?;
        first_fault.get_or_insert_with(|| "it is cut short".into());
    }
    match first_fault {
        Some(fault) => Err(Error::damaged_input(
            format!("{}: {fault}", path.display()),
            "the rest was read",
        )),
        None => Ok(()),
    }
}
