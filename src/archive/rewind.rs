//! Taking a conversation, its code or both back to before a prompt.

use std::path::{Path, PathBuf};

use super::Archive;
use crate::error::Result;
use crate::model::{Message, Session, SessionId, Transcript};
use crate::ops::context::record::is_recorded;
pub(crate) use crate::ops::resume::FileChange;
use crate::ops::resume::code;
pub(crate) use crate::ops::resume::code::{OnObstacle, Plan as CodePlan, Reason};
use crate::ops::resume::rewind::{self, Point, Side, Summary};

/// What a rewind takes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Conversation,
    Code,
    Both,
    /// Puts a summary in place of the prompt and all after it.
    Summarize,
    /// Puts a summary in place of all before the prompt.
    SummarizeUpTo,
}

impl Scope {
    pub fn includes_code(self) -> bool {
        matches!(self, Self::Code | Self::Both)
    }
}

/// A rewind to a message that is known to be a prompt.
pub(crate) struct RewindPlan {
    transcript: Transcript,
    pub prompt: Message,
    scope: Scope,
    cwd: Option<PathBuf>,
}

impl RewindPlan {
    fn point(&self) -> Result<Point<'_>> {
        Point::at(&self.transcript, self.prompt.number)
    }
}

/// What became of the conversation.
pub(crate) enum Rewound {
    /// It goes on in this session: a fork, or one that was recorded here with its head moved.
    GoesOn(Box<Session>),
    /// The scope was the code alone.
    Untouched,
    /// Nothing was said before the prompt, so there is nothing to fork.
    NothingLeft,
}

impl Archive {
    /// `cwd` is the project's folder, if it has moved.
    pub(crate) fn plan_rewind(
        &self,
        session: SessionId,
        prompt: u32,
        scope: Scope,
        cwd: Option<&Path>,
    ) -> Result<RewindPlan> {
        let transcript = self.home.store.read()?.transcript(session)?;
        let prompt = Point::at(&transcript, prompt)?.prompt().clone();
        Ok(RewindPlan {
            transcript,
            prompt,
            scope,
            cwd: cwd.map(Into::into),
        })
    }

    /// The files that a rewind would change, and those that stand in its way.
    pub(crate) fn plan_code_rewind(&self, plan: &RewindPlan) -> Result<CodePlan> {
        let session = &plan.transcript.session;
        let cwd = plan.cwd.as_deref();
        code::plan(&self.home, &self.environment, session, &plan.point()?, cwd)
    }

    /// Changes all the plan's files or none. It can be undone.
    pub(crate) fn rewind_code(&self, plan: &CodePlan, on_obstacle: OnObstacle) -> Result<()> {
        plan.apply(&self.home.lock()?, on_obstacle)
    }

    /// Applies the part of a rewind that concerns the conversation. It may use the summarizer.
    pub(crate) fn rewind_conversation(&self, plan: &RewindPlan) -> Result<Rewound> {
        let session = &plan.transcript.session;
        let point = plan.point()?;
        let next = match plan.scope {
            Scope::Code => return Ok(Rewound::Untouched),
            Scope::Summarize => self.summarize_side(plan, &point, Side::From)?,
            Scope::SummarizeUpTo => self.summarize_side(plan, &point, Side::UpTo)?,
            Scope::Conversation | Scope::Both if is_recorded(session) => {
                rewind::move_head(&self.home, session.id(), point.prompt().parent)?
            }
            // The code has been rewound by now, so a refusal would mislead.
            Scope::Both if !point.has_conversation_before() => return Ok(Rewound::NothingLeft),
            Scope::Conversation | Scope::Both => {
                self.fork_branch(session, point.before(), plan.cwd.as_deref())?
            }
        };
        Ok(Rewound::GoesOn(Box::new(next)))
    }

    fn summarize_side(&self, plan: &RewindPlan, point: &Point, side: Side) -> Result<Session> {
        let session = &plan.transcript.session;
        let summary = Summary::write(&self.home, &self.summary_writer, point, side)?;
        if is_recorded(session) {
            return summary.store(&self.home, session.id(), point);
        }
        let summary = summary.into_message();
        let mut branch = point.branch.clone();
        branch.push(&summary);
        self.fork_branch(session, &branch, plan.cwd.as_deref())
    }
}
