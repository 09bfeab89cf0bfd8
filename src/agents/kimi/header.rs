//! The facts about a session that its log does not hold: its id, parent, title and folder.

use std::path::Path;

use serde_json::{Value, json};

use super::AGENT;
use crate::agents::support::json::{Lenient, json_file};
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, SourceFile};
use crate::error::Result;
use crate::model::{Header, Relation};

pub const MAIN_AGENT: &str = "main";
/// Our name for what a sub-agent needs of its session's state. The client has no such file.
pub const EXCERPT: &str = "state.excerpt.json";
/// The title of a session that has none yet.
const NO_TITLE: &str = "New Session";

/// What the name of a log tells.
pub struct Location<'a> {
    session_folder: &'a str,
    pub agent: &'a str,
}

impl<'a> Location<'a> {
    pub fn of(log: &'a str) -> Option<Self> {
        let (session_folder, below) = log.rsplit_once("/agents/")?;
        let (agent, _) = below.split_once('/')?;
        Some(Self {
            session_folder,
            agent,
        })
    }

    pub fn state(&self) -> String {
        format!("{}/state.json", self.session_folder)
    }

    pub fn agent_folder(&self) -> String {
        format!("{}/agents/{}", self.session_folder, self.agent)
    }

    fn excerpt(&self) -> String {
        format!("{}/{EXCERPT}", self.agent_folder())
    }

    /// Sub-agents are numbered anew in each session.
    fn id_of(&self, agent: &str) -> String {
        let (_, session) = split_name(self.session_folder);
        if agent == MAIN_AGENT {
            session.into()
        } else {
            format!("{session}.{agent}")
        }
    }
}

fn folder_in(state: &Value) -> Option<String> {
    state["cwd"].filled().or_else(|| state["workDir"].filled())
}

pub fn excerpt_of_state(root: &Path, location: &Location) -> Option<SourceFile> {
    let state = json_file(&root.join(location.state()));
    let excerpt = json!({
        "cwd": folder_in(&state)?,
        "parentAgentId": state["agents"][location.agent]["parentAgentId"],
    });
    let text = excerpt.to_string();
    Some(SourceFile::in_memory(location.excerpt(), false, text))
}

pub fn of_log(files: &dyn Files, name: &str) -> Result<Header> {
    let Some(location) = Location::of(name) else {
        return of_loose_log(files, name);
    };
    let json_in = |name: String| -> Value {
        let text = lines::whole(files, &name).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    };
    let mut header = Header::new(AGENT, &location.id_of(location.agent));
    if location.agent == MAIN_AGENT {
        let state = json_in(location.state());
        header.cwd = folder_in(&state);
        header.title.value = title_in(&state);
        if let Some(parent) = state["forkedFrom"].as_str() {
            header.link(Relation::Fork, parent);
        }
    } else {
        let excerpt = json_in(location.excerpt());
        header.cwd = folder_in(&excerpt);
        let parent = excerpt["parentAgentId"].as_str().unwrap_or(MAIN_AGENT);
        header.link(Relation::Subagent, &location.id_of(parent));
    }
    Ok(header)
}

/// A title that the client will replace is only the first prompt, or the id of a fork's parent.
fn title_in(state: &Value) -> Option<String> {
    let is_stand_in = state["titleKind"] == "replaceable" || state["title"] == NO_TITLE;
    state["title"].filled().filter(|_| !is_stand_in)
}

/// Every log has the same name and none states its id, so one that was taken out of its folder
/// goes by the millisecond at which it was begun.
fn of_loose_log(files: &dyn Files, name: &str) -> Result<Header> {
    let mut begun = 0;
    lines::each_record(files, name, |line| {
        let record: Value = serde_json::from_str(line).unwrap_or_default();
        begun = record["created_at"].count();
        Ok(Outcome::Stop)
    })?;
    Ok(Header::new(AGENT, &format!("wire-{begun}")))
}
