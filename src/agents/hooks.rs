//! What agents and our hooks say to each other.

/// Starts the text that our hooks give to an agent, so that it is known when it comes back in a
/// transcript.
pub const HOOK_MARK: &str = "[sessions]";

/// What an agent's event means to us. Every event also archives the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    /// A session begins, is resumed, or goes on after a compaction.
    SessionStart,
    /// A prompt is about to be answered. It stands in where no event follows a compaction.
    BeforePrompt,
    BeforeCompaction,
    SessionEnd,
    /// There is nothing more to do than to archive, as at the end of a turn.
    ArchiveOnly,
}

/// How an agent calls `sessions hook`.
pub struct Hooks {
    /// The events that we listen to, by the agent's names for them.
    pub events: &'static [(&'static str, HookEvent)],
    /// Text in the name of every source that may hold the calling session. It is needed where
    /// sources are named after neither the transcript nor the session.
    pub source_name_part: Option<&'static str>,
    /// True if it looks for the context at the top of our answer, and not in `hookSpecificOutput`.
    pub takes_bare_context: bool,
}

impl Hooks {
    pub const NONE: Self = Self::on(&[]);

    pub const fn on(events: &'static [(&'static str, HookEvent)]) -> Self {
        Self {
            events,
            source_name_part: None,
            takes_bare_context: false,
        }
    }

    pub(super) fn event(&self, name: &str) -> Option<HookEvent> {
        let (_, event) = self.events.iter().find(|(known, _)| *known == name)?;
        Some(*event)
    }
}
