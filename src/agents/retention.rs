//! How long an agent keeps its own history.

use std::time::Duration;

pub struct Retention {
    pub loss: Loss,
    /// The rule in words, with the agent's setting for it.
    pub description: String,
}

/// When an agent destroys history without being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Never,
    /// This long after a session was last active.
    After(Duration),
    /// At a time that cannot be told beforehand.
    AnyTime,
}

impl Retention {
    pub fn new(loss: Loss, description: impl Into<String>) -> Self {
        Self {
            loss,
            description: description.into(),
        }
    }
}

impl Loss {
    pub fn after_hours(hours: u64) -> Self {
        Self::After(Duration::from_secs(hours.saturating_mul(3600)))
    }
}
