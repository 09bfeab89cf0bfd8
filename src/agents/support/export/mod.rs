//! The data exports of chat services: a JSON list of all of an account's conversations, in one or
//! several files, zipped or not.
//!
//! An export may be larger than memory, so it is split as it streams. Each conversation's own bytes
//! become a source of their own, and so its original. Nothing else in an export is read, since the
//! rest holds the account's personal details.

mod items;
pub mod tree;
mod zipped;

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::json::Lenient;
use super::lines::{self, LONGEST_LINE};
use super::source::{Source, SourceFile};
use crate::agents::{self, Files, Sink, is_safe_id};
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Agent, Digest};
use items::{Item, Items, LARGEST_ITEM};
use tree::{Tree, read_tree};

/// How many items are looked at to tell whose export a file is. The first may be damaged.
const MOST_ITEMS_SAMPLED: usize = 8;
const NO_CONVERSATION: &str = "it is no valid conversation";

/// How a service's conversations are told from any other JSON.
pub struct ExportFormat {
    /// The field that holds the messages, as an object or a list.
    pub messages_field: &'static str,
    /// The fields that may hold the conversation's id, the best first.
    pub id_fields: &'static [&'static str],
}

impl ExportFormat {
    /// Reads the conversations that [`split_export`] has passed on. `tree_of` is given each one's id
    /// and fields.
    pub fn read(
        &self,
        files: &dyn Files,
        tree_of: fn(&str, &Fields) -> Tree,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        for name in files.transcripts() {
            let json = lines::whole(files, &name)?;
            let fields = Fields::parse(&json).unwrap_or_default();
            let Some(id) = self.id_in(&fields) else {
                let label = files.path(&name).display().to_string();
                return Err(problem(&label, &NO_CONVERSATION, ""));
            };
            let tree = tree_of(&id, &fields);
            // A long conversation need not be in memory once more while it is stored.
            drop(json);
            read_tree(tree, sink)?;
        }
        Ok(())
    }

    /// `None` for anything but one of this service's conversations.
    fn id_in(&self, fields: &Fields) -> Option<String> {
        let messages = fields.raw(self.messages_field)?;
        if !messages.starts_with(['{', '[']) {
            return None;
        }
        let mut names = self.id_fields.iter();
        names.find_map(|name| fields.value(name).filled())
    }
}

/// A JSON object whose values are parsed when they are asked for. A whole conversation as a
/// [`Value`] would take many times the memory of its text.
#[derive(Default)]
pub struct Fields<'a>(pub BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Self)
    }

    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.get())
    }

    /// Null for a field that is absent.
    pub fn value(&self, name: &str) -> Value {
        let parsed = self.raw(name).map(serde_json::from_str);
        parsed.and_then(Result::ok).unwrap_or_default()
    }
}

/// One conversation of an export.
pub struct Exported {
    pub native_id: String,
    pub source: Source,
    /// About how many bytes of the export's file it took.
    pub packed_bytes: u64,
}

/// One file's list of conversations.
struct Part<'a> {
    /// How to call it in a message to the user.
    label: String,
    content: &'a mut dyn Read,
    /// How many times smaller it is on the disk.
    ratio: f64,
}

type VisitPart<'a> = &'a mut dyn FnMut(Part) -> Result<ControlFlow<()>>;

fn each_part(path: &Path, visit: VisitPart) -> Result<()> {
    if is_zip(path) {
        return zipped::each_part(path, visit);
    }
    let part = Part {
        label: path.display().to_string(),
        content: &mut files::open_regular(path).at(path)?,
        ratio: 1.0,
    };
    visit(part).map(drop)
}

pub fn is_zip(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = files::open_regular(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && matches!(&start, b"PK\x03\x04" | b"PK\x05\x06")
}

/// True for a file that is named as an export's conversations are, or a zip file that may hold one.
pub fn may_be_export(path: &Path) -> bool {
    if is_zip(path) {
        !zipped::is_unrelated(path)
    } else {
        zipped::is_part_name(files::name_of(path))
    }
}

/// Why a zip file is no export.
pub fn flaw_of_zip(path: &Path) -> String {
    zipped::flaw(path).unwrap_or_else(|| "it holds no conversation in a known format".into())
}

/// The service whose conversations a file holds, if any.
pub fn service_of(path: &Path) -> Result<Option<Agent>> {
    let is_zipped = is_zip(path);
    // A folder may hold any number of zip files that have nothing to do with us.
    if is_zipped && zipped::flaw(path).is_some() {
        return Ok(None);
    }
    let is_meant_as_export = is_zipped || zipped::is_part_name(files::name_of(path));
    let mut service = None;
    let mut refusal = None;
    each_part(path, &mut |part| {
        for item in Items::new(part.content.take(LONGEST_LINE)).take(MOST_ITEMS_SAMPLED) {
            match item {
                Ok(Item::Whole(json)) => service = service_of_conversation(&json),
                Ok(Item::TooLarge) => refusal = Some(problem(&part.label, &too_large(), "")),
                Err(cause) if is_zipped => refusal = Some(problem(&part.label, &cause, "")),
                // Any other reader may still make something of the file.
                Err(_) => {}
            }
            if service.is_some() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    match refusal {
        Some(refusal) if service.is_none() && is_meant_as_export => Err(refusal),
        _ => Ok(service),
    }
}

fn service_of_conversation(json: &[u8]) -> Option<Agent> {
    let json = String::from_utf8_lossy(json);
    let fields = Fields::parse(&json)?;
    agents::all().find_map(|descriptor| {
        descriptor.export.as_ref()?.id_in(&fields)?;
        Some(descriptor.agent)
    })
}

/// Passes on each conversation, and returns the failures of the parts that were not read whole.
pub fn split_export(
    export: &Source,
    format: &ExportFormat,
    take: &mut dyn FnMut(Exported) -> Result<()>,
) -> Result<Vec<Error>> {
    const HINT: &str = "the other conversations were read; keep this file";
    let mut failures = Vec::new();
    each_part(&export.path(export.name()), &mut |part| {
        let mut first_left_out = None;
        let mut left_out = 0_u64;
        for (item, number) in Items::new(part.content).zip(1_u64..) {
            let conversation = match item {
                Ok(Item::Whole(json)) => {
                    exported(export, format, json, part.ratio).ok_or_else(|| NO_CONVERSATION.into())
                }
                Ok(Item::TooLarge) => Err(too_large()),
                Err(cause) => {
                    let hint = "what came before was read; download the export again";
                    failures.push(problem(&part.label, &cause, hint));
                    break;
                }
            };
            match conversation {
                Ok(conversation) => take(conversation)?,
                Err(reason) => {
                    left_out += 1;
                    first_left_out.get_or_insert((number, reason));
                }
            }
        }
        if let Some((number, reason)) = first_left_out {
            let reason = match left_out - 1 {
                0 => format!("item {number} was left out: {reason}"),
                more => format!("item {number} and {more} more were left out: {reason}"),
            };
            failures.push(problem(&part.label, &reason, HINT));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(failures)
}

fn exported(export: &Source, format: &ExportFormat, json: Vec<u8>, ratio: f64) -> Option<Exported> {
    let native_id = format.id_in(&Fields::parse(&String::from_utf8_lossy(&json))?)?;
    // The name is the same in every export, so that a later one gives the next generation.
    let name = if is_safe_id(&native_id) {
        format!("conversations/{native_id}.json")
    } else {
        format!("conversations/{}.json", Digest::of(native_id.as_bytes()))
    };
    let packed_bytes = (json.len() as f64 / ratio) as u64;
    let file = SourceFile::in_memory(name, true, json);
    Some(Exported {
        native_id,
        source: Source::new(export.agent, &export.root, vec![file]),
        packed_bytes,
    })
}

fn too_large() -> String {
    let megabytes = LARGEST_ITEM >> 20;
    format!("a conversation of more than {megabytes} MB is over the limit")
}

fn problem(label: &str, reason: &dyn std::fmt::Display, hint: &str) -> Error {
    Error::invalid(format!("{label}: {reason}"), hint)
}
