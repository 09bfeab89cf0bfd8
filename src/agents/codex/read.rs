//! Reads a thread from its rollouts.
//!
//! A thread is made of segments, one to a rollout. A segment may go on from part of another, its
//! base, which may be an ancestor thread's. Lines are numbered by an ordinal that runs through
//! all the segments.

use foldhash::HashMap;
use serde_json::Value;

use super::record::RecordReader;
use super::replay::Replay;
use super::{INDEX, ids_of};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Header, MessageKey, Relation};

/// The first record of a rollout: the payload of `session_meta`, or the bare header of the oldest
/// format. It is null for a rollout without records.
pub fn header(files: &dyn Files, name: &str) -> Result<Value> {
    let mut header = Value::Null;
    lines::each_record(files, name, |text| {
        let Ok(line) = serde_json::from_str::<Value>(text) else {
            return Ok(Outcome::Invalid);
        };
        header = if line["type"] == "session_meta" {
            line["payload"].clone()
        } else {
            line
        };
        Ok(Outcome::Stop)
    })?;
    Ok(header)
}

/// The segment that a rollout goes on from, and the first ordinal that is not taken from it.
pub fn base_of(header: &Value) -> Option<(String, u64)> {
    let base = &header["history_base"];
    let segment = base["thread_id"].filled()?;
    let end = base["end_ordinal_exclusive"].as_u64()?;
    Some((segment, end))
}

pub fn thread(files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
    // File names begin with a time. One rollout may be here twice: archived, or compressed.
    let mut names = files.transcripts();
    names.sort_by_key(|name| split_name(name).1.to_owned());
    names.dedup_by_key(|name| split_name(name).1.trim_end_matches(".zst").to_owned());
    let Some(first) = names.first() else {
        return Ok(());
    };
    let conversation = Conversation::new(session_header(files, first)?);
    let mut reader = ThreadReader {
        files,
        records: RecordReader::new(conversation),
        tips: HashMap::default(),
    };
    for name in &names {
        reader.read_segment(name, Extent::Own, sink)?;
    }
    reader.records.conversation.finish(sink)
}

fn session_header(files: &dyn Files, first_rollout: &str) -> Result<Header> {
    let meta = header(files, first_rollout)?;
    let mut header = Header::new(Agent::Codex, &thread_id(&meta, first_rollout));
    let spawned_by = &meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
    if let Some(parent) = meta["parent_thread_id"].as_str().or(spawned_by.as_str()) {
        header.link(Relation::Subagent, parent);
    } else if let Some(parent) = meta["forked_from_id"].as_str() {
        header.link(Relation::Fork, parent);
    }
    header.is_helper = is_helper(&meta);
    header.cwd = meta["cwd"].filled();
    header.started = meta["timestamp"].time();
    header.branch = meta["git"]["branch"].filled();
    header.remote = meta["git"]["repository_url"].filled();
    if let Ok(index_line) = lines::whole(files, INDEX) {
        header.title.value = Value::from(index_line).unpacked()["thread_name"].filled();
    }
    Ok(header)
}

/// Whether the client itself began the thread, to review, to judge an approval or to sort its
/// memories. A sub-agent that the model spawned is none.
fn is_helper(meta: &Value) -> bool {
    let source = &meta["source"];
    let subagent = &source["subagent"];
    !source["internal"].is_null() || (!subagent.is_null() && subagent["thread_spawn"].is_null())
}

fn thread_id(meta: &Value, rollout: &str) -> String {
    // If the header is lost, the first record is a message, and its id is not the thread's.
    let is_header = meta["role"].is_null() && meta["type"].is_null();
    if is_header && let Some(id) = meta["id"].filled() {
        return id;
    }
    match ids_of(rollout) {
        Some((thread, _)) => thread.into(),
        None => split_name(rollout).1.into(),
    }
}

/// How much of a segment belongs to the thread that is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// All of it, since it is one of the thread's own.
    Own,
    /// The lines of an ancestor's segment before this ordinal.
    InheritedUntil(u64),
}

/// Where the conversation stood after one line.
struct TipAfterLine {
    ordinal: u64,
    tip: Option<MessageKey>,
}

struct ThreadReader<'a> {
    files: &'a dyn Files,
    records: RecordReader,
    /// For each segment that has been read, the points from which another may go on.
    tips: HashMap<String, Vec<TipAfterLine>>,
}

impl ThreadReader<'_> {
    fn read_segment(&mut self, name: &str, extent: Extent, sink: &mut dyn Sink) -> Result<()> {
        let meta = header(self.files, name)?;
        let segment = ids_of(name).map_or(name, |(_, segment)| segment);
        // The entry is made first, so that segments that name each other are not read for ever.
        self.tips.insert(segment.into(), Vec::new());
        if let Some((base, mut end)) = base_of(&meta) {
            if let Extent::InheritedUntil(until) = extent {
                end = end.min(until);
            }
            self.continue_from(&base, end, sink)?;
        }
        let mut replay = Replay::of(&meta);
        let mut tips = Vec::new();
        self.records.start_segment();
        let passed = lines::each_record(self.files, name, |text| {
            let Ok(line) = serde_json::from_str::<Value>(text) else {
                return Ok(Outcome::Invalid);
            };
            let ordinal = line["ordinal"].count();
            self.records.conversation.inheriting = match extent {
                Extent::InheritedUntil(until) if ordinal >= until => return Ok(Outcome::Read),
                Extent::InheritedUntil(_) => true,
                Extent::Own => replay.includes(&line),
            };
            let outcome = self.records.read(&line, sink)?;
            tips.push(TipAfterLine {
                ordinal,
                tip: self.records.conversation.tip,
            });
            Ok(outcome)
        })?;
        self.tips.insert(segment.into(), tips);
        self.records
            .conversation
            .note_passed(sink, self.files, name, passed);
        Ok(())
    }

    /// Moves the tip to where `base` stood before the ordinal `end`, and reads `base` if need be.
    fn continue_from(&mut self, base: &str, end: u64, sink: &mut dyn Sink) -> Result<()> {
        let is_base = |name: &String| ids_of(name).is_some_and(|(_, segment)| segment == base);
        if !self.tips.contains_key(base)
            && let Some(name) = self.files.side_files().into_iter().find(is_base)
        {
            self.read_segment(&name, Extent::InheritedUntil(end), sink)?;
        }
        if let Some(tips) = self.tips.get(base) {
            let last_taken = tips.iter().rfind(|line| line.ordinal < end);
            self.records.conversation.tip = last_taken.and_then(|line| line.tip);
        }
        Ok(())
    }
}
