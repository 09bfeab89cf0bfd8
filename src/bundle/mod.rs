//! The lossless form of a session: JSON lines that hold its header, messages and originals.
//!
//! Exports, the trash and sync objects are bundles, and a backup is read as a stream of the same records. Fields may be
//! added. Anything that an older release would lose by ignoring it needs a new [`VERSION`].

mod merge;
pub mod originals;
mod write;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use base64::prelude::*;
use serde::{Deserialize, Serialize};

pub use merge::{Merger, Trust};
pub use write::{Holdings, family, session};

use crate::error::{At, Error, Result};
use crate::model::{
    Compaction, Digest, FileChange, Header, Kind, Message, MessageKey, Timestamp, Tokens,
};

const FORMAT: &str = "sessions";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every record is a message"
)]
pub enum Record {
    /// The first line.
    Bundle {
        format: String,
        version: u32,
    },
    Session(Box<Header>),
    Message(#[serde(with = "MessageForm")] Message),
    /// One generation of a source file. Its chunks follow; in a sync object, only those of its new tail.
    Original {
        path: String,
        transcript: bool,
        size: u64,
        hash: Digest,
    },
    Chunk {
        start: u64,
        #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
        zstd: Vec<u8>,
    },
    /// Ends a session, so that a bundle that was cut short is known.
    End,
}

/// A message without its number, which means nothing in another archive.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Message")]
struct MessageForm {
    #[serde(skip)]
    number: u32,
    key: MessageKey,
    parent: Option<MessageKey>,
    kind: Kind,
    time: Timestamp,
    text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    tool: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    call_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    usage: Tokens,
    #[serde(default, skip_serializing_if = "is_default")]
    inherited: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    partial: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    echo: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    changes: Vec<FileChange>,
    #[serde(default, skip_serializing_if = "is_default")]
    compaction: Option<Compaction>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn to_base64<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map_err(serde::de::Error::custom)
}

/// Receives the records of a bundle.
pub type Emit<'a> = &'a mut dyn FnMut(Record) -> Result<()>;

/// Writes the first line, then whatever `fill` emits. `path` names the output in errors.
pub fn write_to<T>(
    out: &mut dyn Write,
    path: &Path,
    fill: impl FnOnce(Emit) -> Result<T>,
) -> Result<T> {
    let mut emit = |record: Record| {
        serde_json::to_writer(&mut *out, &record).at(path)?;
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

/// Passes on each record. A bad line costs that line only: the rest is read, and then the first fault is returned.
pub fn read_from(input: impl Read, path: &Path, emit: Emit) -> Result<()> {
    /// The longest text, with room for its escapes.
    const LONGEST_LINE: u64 = 2 << 30;
    let (mut input, mut line) = (BufReader::new(crate::files::decoded(input)), Vec::new());
    let (mut fault, mut is_inside) = (None, false);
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
        match serde_json::from_slice(&line) {
            _ if line.trim_ascii().is_empty() => {}
            Ok(Record::Bundle { version, .. }) if version > VERSION => {
                return Err(Error::TooNew {
                    path: path.into(),
                    found: version,
                    supported: VERSION,
                });
            }
            Ok(record) => {
                is_inside = !matches!(record, Record::End | Record::Bundle { .. });
                emit(record)?;
            }
            Err(_) => fault = fault.or(Some(format!("line {number} is damaged"))),
        }
    }
    if is_inside {
        emit(Record::End)?;
    }
    let fault = fault.or(is_inside.then(|| "it is cut short".into()));
    fault.map_or(Ok(()), |fault| {
        Err(Error::damaged_input(
            format!("{}: {fault}", path.display()),
            "the rest was read",
        ))
    })
}
