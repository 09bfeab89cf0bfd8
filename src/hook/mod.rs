//! What happens when an agent's hook fires: the session is archived, and context may go back.

use std::path::PathBuf;

use crate::agents::HOOK_MARK;
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::{Agent, Kind, Session, SessionId};
use crate::ops::context::memory::{self, Audience};
use crate::ops::context::snapshot::Snapshot;
use crate::ops::context::{events, record};
use crate::ops::import::{self, Scan};
use crate::text::Redactor;

/// In bytes. Claude Code puts more than 10,000 characters in a file instead of the context.
const LONGEST_CONTEXT: usize = 9000;

/// The agents agree on these fields.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Call {
    pub hook_event_name: String,
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    source: Option<String>,
}

#[derive(Default)]
pub struct Answer {
    pub context: Option<String>,
    pub masked: usize,
    /// Failures that did not stop the rest.
    pub troubles: Vec<Error>,
}

impl Call {
    pub fn answer(&self, home: &Home, environment: &Environment, agent: Agent) -> Result<Answer> {
        let mut answer = Answer::default();
        answer
            .troubles
            .extend(self.archive(home, environment, agent).err());
        let session = home
            .store
            .read()?
            .find_session(SessionId::derive(agent, &self.session_id))?;
        let snapshot_of = match (self.hook_event_name.as_str(), session) {
            ("SessionStart", Some(session)) if session.is_ended() => {
                answer
                    .troubles
                    .extend(record::set_ended(&home.store, session.id(), false).err());
                Some(session).filter(|_| self.follows_compaction())
            }
            ("SessionStart", session) => session.filter(|_| self.follows_compaction()),
            // Gemini CLI has no hook after a compression, so the next prompt's serves.
            ("BeforeAgent", Some(session)) if was_just_compacted(home, &session)? => Some(session),
            ("SessionEnd", Some(session)) => {
                return record::set_ended(&home.store, session.id(), true).map(|()| answer);
            }
            ("PreCompact", Some(session)) => {
                return home
                    .store
                    .write(|writer| events::store_snapshot(writer, session.id()))
                    .map(|()| answer);
            }
            _ => return Ok(answer),
        };
        let (mut parts, redactor) = (Vec::new(), Redactor::masking());
        if let Some(session) = snapshot_of {
            let snapshot = Snapshot::of(&home.store.read()?, session.id())?;
            answer.masked += snapshot.masked;
            parts.push(format!(
                "Where session {} stood before it was compacted, quoted from its history. \
                 The `search` and `read` tools of `sessions` reach all of it.\n\n{snapshot}",
                session.id().short()
            ));
        }
        let project = Project::of(
            self.cwd.as_ref().unwrap_or(&environment.cwd),
            environment.user_home().as_deref(),
        );
        parts.extend(memory::briefing(
            &home.memories(),
            Audience::in_project(&project),
        )?);
        answer.context =
            (!parts.is_empty()).then(|| within_limit(&redactor.filter(&parts.join("\n"))));
        answer.masked += redactor.masked();
        Ok(answer)
    }

    fn follows_compaction(&self) -> bool {
        self.source.as_deref() == Some("compact")
    }

    /// Only this session's files: the agent is waiting.
    fn archive(&self, home: &Home, environment: &Environment, agent: Agent) -> Result<()> {
        let stem = self
            .transcript_path
            .as_ref()
            .and_then(|path| path.file_stem()?.to_str());
        let part = if agent == Agent::Opencode {
            "opencode"
        } else {
            stem.unwrap_or(&self.session_id)
        };
        if part.is_empty() {
            return Ok(());
        }
        import::catch_up(home, environment, Scan::Only(part), &|_, _| {}).map(drop)
    }
}

fn was_just_compacted(home: &Home, session: &Session) -> Result<bool> {
    if session.compactions == 0 {
        return Ok(false);
    }
    let outline = home.store.read()?.outline(session.id())?;
    let latest = |kind| outline.of_kind(kind).map(|message| message.number).max();
    Ok(latest(Kind::Summary) > latest(Kind::Reply))
}

fn within_limit(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_CONTEXT);
    let rest = if end < text.len() {
        "\n[Cut to fit. `sessions memory list` shows all memories.]"
    } else {
        ""
    };
    format!("{HOOK_MARK} {}{rest}", &text[..end])
}
