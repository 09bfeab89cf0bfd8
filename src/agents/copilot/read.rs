//! Reads a log of events. Those of sub-agents stand among the session's own, and go to sessions of
//! their own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::content::Assets;
use super::side_files::{self, Name};
use super::thread::{Event, Thread};
use super::usage::Ledger;
use super::{AGENT, SESSIONS, own_folder};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, MessageKey, Relation};

pub fn session(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let folder = own_folder(name);
    let mut reader = Reader {
        main: Thread::new(Header::new(AGENT, &native_id(files, name)?)),
        subagents: BTreeMap::new(),
        name: folder.and_then(|folder| Name::of(files, folder)),
        assets: Assets::default(),
        ledger: Ledger::default(),
    };
    reader.main.conversation.clock = files.modified(name);
    let passed = lines::each_record(files, name, |line| match serde_json::from_str(line) {
        Ok(event) => reader.read(&event, line, sink),
        Err(_) => Ok(Outcome::Invalid),
    })?;
    if let Some(folder) = folder
        && let Some(evidence) = sink.evidence()
    {
        side_files::note_snapshots(evidence, files, folder);
    }

    let mut conversation = reader.main.conversation;
    conversation.note_passed(sink, files, name, passed);
    conversation.header.title.value = reader.name.map(|name| name.text);
    conversation.finish(sink)?;
    for thread in reader.subagents.into_values() {
        // A sub-agent that failed to start has events but no message.
        if thread.conversation.tip.is_some() {
            thread.conversation.finish(sink)?;
        }
    }
    Ok(())
}

/// The client goes by the folder. A file that was taken out of that still says whose it is.
fn native_id(files: &dyn Files, name: &str) -> Result<String> {
    if let [SESSIONS, id, _] = Vec::from_iter(name.split('/'))[..] {
        return Ok(id.into());
    }
    let mut stated = None;
    lines::each_record(files, name, |line| {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        if event["type"] != "session.start" {
            return Ok(Outcome::Read);
        }
        stated = event["data"]["sessionId"].filled();
        Ok(Outcome::Stop)
    })?;
    Ok(stated.unwrap_or_else(|| split_name(name).1.trim_end_matches(".jsonl").into()))
}

struct Reader {
    main: Thread,
    subagents: BTreeMap<String, Thread>,
    name: Option<Name>,
    assets: Assets,
    ledger: Ledger,
}

impl Reader {
    fn read(&mut self, record: &Value, line: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        let Some(kind) = record["type"].as_str() else {
            return Ok(Outcome::Invalid);
        };
        let data = &record["data"];
        let event = Event {
            kind,
            data,
            key: MessageKey::of(record["id"].as_str().unwrap_or(line)),
            time: self.main.conversation.time(record["timestamp"].time()),
        };
        let subagent = record["agentId"]
            .filled()
            .or_else(|| data["parentToolCallId"].filled());
        if kind == "session.binary_asset" {
            self.assets.add(data, sink.evidence().is_some());
            return Ok(Outcome::Read);
        }
        let thread = match subagent {
            None => {
                self.note_about_session(&event);
                &mut self.main
            }
            Some(id) => {
                self.main.conversation.open(sink)?;
                let parent = &self.main.conversation.header;
                let entry = self.subagents.entry(id);
                entry.or_insert_with_key(|id| Thread::new(subagent_header(parent, id)))
            }
        };
        let request = self.ledger.request_in(record, event.key, event.time);
        thread.unbilled.extend(request);
        thread.read(&event, &self.assets, sink)
    }

    fn note_about_session(&mut self, event: &Event) {
        let header = &mut self.main.conversation.header;
        let data = event.data;
        match event.kind {
            "session.start" | "session.resume" => {
                self.ledger.begin_run();
                if let Some(folder) = data["context"]["cwd"].filled() {
                    move_to(header, folder);
                }
                header.branch = data["context"]["branch"].filled().or(header.branch.take());
            }
            "session.context_changed" => {
                if let Some(folder) = data["cwd"].filled() {
                    move_to(header, folder);
                }
                header.branch = data["branch"].filled().or(header.branch.take());
            }
            "session.info" if data["infoType"] == "fork" => {
                if let Some(parent) = forked_from(data["message"].text(), &header.native_id) {
                    header.link(Relation::Fork, parent);
                }
            }
            "session.shutdown" => header.reported = self.ledger.end_run(data),
            "user.message" => {
                self.name
                    .take_if(|name| name.only_repeats(data["content"].text()));
            }
            _ => {}
        }
    }
}

/// A fork names its parent only in a notice: `Forked from "NAME" (ID) as "NAME" (ID).`
fn forked_from<'a>(notice: &'a str, own_id: &str) -> Option<&'a str> {
    let names = notice.strip_prefix("Forked from ")?;
    let names = names.strip_suffix(&format!("({own_id})."))?;
    let (parent, _) = names.split_once(") as ")?;
    Some(parent.rsplit_once('(')?.1)
}

fn move_to(header: &mut Header, folder: String) {
    if let Some(previous) = header.cwd.replace(folder.clone())
        && previous != folder
    {
        header.folders.extend([previous, folder]);
    }
}

/// A fork copies its parent's sub-agents, so the session's id is part of theirs. It comes last, or
/// the start of that id would no longer name the session alone.
fn subagent_header(parent: &Header, id: &str) -> Header {
    let mut header = Header::new(AGENT, &format!("{id}.{}", parent.native_id));
    header.link(Relation::Subagent, &parent.native_id);
    header.cwd.clone_from(&parent.cwd);
    header.branch.clone_from(&parent.branch);
    header
}
