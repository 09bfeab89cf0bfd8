//! What happens when an agent's hook fires: its session is archived, and context may go back.

use std::path::PathBuf;
use std::time::Duration;

use super::Archive;
use crate::agents::{self, HOOK_MARK, HookEvent};
use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::model::{Agent, Kind, Session, SessionId};
use crate::ops::context::memory::{self, Audience};
use crate::ops::context::{events, record};
use crate::ops::import;
use crate::text::Redactor;

/// An agent may put more than 10,000 characters in a file instead of the model's context.
const MAX_CONTEXT_BYTES: usize = 9000;
const CUT_NOTICE: &str = "\n[Cut to fit. `sessions memory list` shows all memories.]";

pub(crate) struct HookRequest {
    pub agent: Agent,
    pub event: HookEvent,
    /// The agent's own id for the session. It may be empty.
    pub native_id: String,
    pub transcript: Option<PathBuf>,
    /// The agent's working folder, if it gave one.
    pub cwd: Option<PathBuf>,
    /// Whether a session starts because it was just compacted.
    pub follows_compaction: bool,
}

#[derive(Default)]
pub(crate) struct HookOutcome {
    /// What the agent should add to its model's context.
    pub context: Option<String>,
    /// How many secrets were masked in that.
    pub masked: usize,
    /// Failures that did not stop the rest.
    pub failures: Vec<Error>,
}

impl Archive {
    pub(crate) fn on_hook(&self, request: &HookRequest) -> Result<HookOutcome> {
        let store = &self.home.store;
        let mut outcome = HookOutcome::default();
        if let Err(failure) = self.import_caller(request) {
            outcome.failures.push(failure);
        }
        let id = SessionId::derive(request.agent, &request.native_id);
        let session = store.read()?.find_session(id)?;

        match (request.event, session) {
            (HookEvent::SessionStart, None) => self.brief(request, None, &mut outcome)?,
            (HookEvent::SessionStart, Some(session)) => {
                if session.is_ended()
                    && let Err(failure) = record::set_ended(store, id, false)
                {
                    outcome.failures.push(failure);
                }
                let compacted = request.follows_compaction.then_some(id);
                self.brief(request, compacted, &mut outcome)?;
            }
            (HookEvent::BeforePrompt, Some(session)) if self.was_just_compacted(&session)? => {
                self.brief(request, Some(id), &mut outcome)?;
            }
            (HookEvent::BeforeCompaction, Some(_)) => {
                store.write(|writer| events::store_snapshot(writer, id))?;
            }
            (HookEvent::SessionEnd, Some(_)) => self.end(id)?,
            _ => {}
        }
        Ok(outcome)
    }

    /// Imports only the calling session's files, since the agent is waiting.
    fn import_caller(&self, request: &HookRequest) -> Result<()> {
        let transcript_name = request
            .transcript
            .as_deref()
            // Where each session has a folder, all transcripts have the same name.
            .filter(|path| files::name_of(files::folder_of(path)) != request.native_id)
            .and_then(|path| path.file_stem()?.to_str());
        let name_part = agents::hook_source_name_part(request.agent)
            .or(transcript_name)
            .unwrap_or(&request.native_id);
        if !name_part.is_empty() {
            let patience = patience_at(request.event);
            import::import_for_hook(
                &self.home,
                &self.environment,
                request.agent,
                name_part,
                patience,
            )?;
        }
        Ok(())
    }

    /// True when the agent has not replied since the latest summary.
    fn was_just_compacted(&self, session: &Session) -> Result<bool> {
        if session.compactions == 0 {
            return Ok(false);
        }
        let outline = self.home.store.read()?.outline(session.id())?;
        let latest = |kind| outline.of_kind(kind).map(|message| message.number).max();
        Ok(latest(Kind::Summary) > latest(Kind::Reply))
    }

    /// Gives the agent the snapshot of a session that was `compacted`, and its project's memories.
    fn brief(
        &self,
        request: &HookRequest,
        compacted: Option<SessionId>,
        outcome: &mut HookOutcome,
    ) -> Result<()> {
        let mut parts = Vec::new();
        if let Some(id) = compacted {
            let snapshot = self.snapshot_of(id)?;
            outcome.masked += snapshot.masked;
            parts.push(format!(
                "Where session {} stood before it was compacted, quoted from its history. \
                 The `search` and `read` tools of `sessions` reach all of it.\n\n{snapshot}",
                id.short()
            ));
        }
        let cwd = request.cwd.as_ref().unwrap_or(&self.environment.cwd);
        let project = Project::of(cwd, self.environment.user_home().as_deref());
        let audience = Audience::in_project(&project);
        if let Some(memories) = memory::briefing(&self.home.memories(), audience)? {
            parts.push(memories);
        }
        if !parts.is_empty() {
            let redactor = Redactor::masking();
            outcome.context = Some(marked_and_cut(&redactor.filter(&parts.join("\n"))));
            outcome.masked += redactor.masked();
        }
        Ok(())
    }
}

/// How long a hook waits for another importer. It is less where the user is waiting to go on or to
/// leave, and an agent may allow only three seconds at a session's end.
fn patience_at(event: HookEvent) -> Duration {
    match event {
        HookEvent::ArchiveOnly | HookEvent::BeforeCompaction => Duration::from_secs(4),
        HookEvent::SessionStart | HookEvent::BeforePrompt | HookEvent::SessionEnd => {
            Duration::from_secs(2)
        }
    }
}

fn marked_and_cut(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_CONTEXT_BYTES);
    let mut context = format!("{HOOK_MARK} {}", &text[..end]);
    if end < text.len() {
        context += CUT_NOTICE;
    }
    context
}
