//! Which session a transcript belongs to, and the facts about it that its lines give.

use serde_json::Value;

use super::{AGENT, chat_id, description_of};
use crate::agents::Files;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::support::source::split_name;
use crate::model::{Header, Relation, SessionId};

pub fn of_transcript(files: &dyn Files, name: &str, first_line: &Value) -> Header {
    let stated_id = first_line["sessionId"].as_str();
    let session_id = stated_id.or(chat_id(name)).unwrap_or(split_name(name).1);
    let agent_id = first_line["agentId"].as_str();
    let Some(agent_id) = agent_id.filter(|_| first_line["isSidechain"] == true) else {
        return Header::new(AGENT, session_id);
    };
    // A sub-agent's lines have its parent's session id. Its own id comes from a call's, and some
    // providers count those from zero in each session.
    let mut header = Header::new(AGENT, agent_id);
    header.id = SessionId::derive(AGENT, &format!("{session_id}/{agent_id}"));
    header.link(Relation::Subagent, session_id);
    let description = description(files, name).unwrap_or_default();
    header.title.value = description["description"].filled();
    header.model = description["persistedCliFlags"]["model"].filled();
    header
}

fn description(files: &dyn Files, transcript: &str) -> Option<Value> {
    let text = lines::whole(files, &description_of(transcript)?).ok()?;
    serde_json::from_str(&text).ok()
}

/// Keeps the first folder, the latest branch, model and title, and the origin of a fork.
pub fn update(header: &mut Header, line: &Value) {
    if header.cwd.is_none() {
        header.cwd = line["cwd"].filled();
    }
    if let Some(branch) = line["gitBranch"].filled() {
        header.branch = Some(branch);
    }
    if let Some(model) = line["model"].filled() {
        header.model = Some(model);
    }
    if line["subtype"] == "custom_title" {
        header.title.value = line["systemPayload"]["customTitle"].filled();
    }
    if header.supervisor().is_none()
        && let Some(source) = line["forkedFrom"]["sessionId"].as_str()
    {
        header.link(Relation::Fork, source);
    }
}
