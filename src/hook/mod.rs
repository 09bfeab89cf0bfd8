//! The JSON that an agent sends to a hook, and the JSON that it takes back. The agents agree on
//! these fields.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agents;
use crate::archive::hooks::HookRequest;
use crate::error::{Error, Result};
use crate::model::Agent;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Call {
    hook_event_name: String,
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    /// Why a session starts.
    source: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    HookSpecificOutput(Output),
    AdditionalContext(String),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    hook_event_name: String,
    additional_context: String,
}

impl Call {
    pub fn parse(input: &str) -> Result<Self> {
        serde_json::from_str(input)
            .map_err(|cause| Error::invalid(format!("stdin is not a hook's JSON ({cause})"), ""))
    }

    pub fn request(&self, agent: Agent) -> HookRequest {
        HookRequest {
            agent,
            event: agents::hook_event(agent, &self.hook_event_name),
            native_id: self.session_id.clone(),
            transcript: self.transcript_path.clone(),
            cwd: self.cwd.clone(),
            follows_compaction: self.source.as_deref() == Some("compact"),
        }
    }

    /// The answer that adds `context` to what the agent's model is told.
    pub fn answer(self, agent: Agent, context: String) -> Answer {
        if agents::descriptor(agent).is_some_and(|known| known.hooks.takes_bare_context) {
            return Answer::AdditionalContext(context);
        }
        Answer::HookSpecificOutput(Output {
            hook_event_name: self.hook_event_name,
            additional_context: context,
        })
    }
}
