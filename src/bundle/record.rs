//! The records of a bundle, and their JSON form.

use base64::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Digest, Header, Kind, Message, MessageForm};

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
    /// One generation of a source file. Its chunks follow, less those at its start that the
    /// receiver has in another generation.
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
    /// A line that only a later release understands, as it was read.
    #[serde(skip)]
    Unknown(String),
}

fn to_base64<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map_err(serde::de::Error::custom)
}

impl Record {
    /// `None` for a line that is damaged.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Labels {
            r#type: String,
            #[serde(default)]
            kind: serde_json::Value,
        }
        const KNOWN_TYPES: [&str; 6] = ["bundle", "session", "message", "original", "chunk", "end"];

        if let Ok(record) = serde_json::from_slice(line) {
            return Some(record);
        }
        let labels: Labels = serde_json::from_slice(line).ok()?;
        let has_unknown_kind = labels
            .kind
            .as_str()
            .is_some_and(|kind| kind.parse::<Kind>().is_err());
        let is_unknown = !KNOWN_TYPES.contains(&labels.r#type.as_str())
            || (labels.r#type == "message" && has_unknown_kind);
        let text = str::from_utf8(line).ok()?.trim();
        is_unknown.then(|| Self::Unknown(text.into()))
    }
}
