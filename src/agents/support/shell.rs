//! What the result of a shell call says besides the command's output.

use super::decisions::is_declined;
use crate::model::Message;

/// How many of a result's first lines may be the agent's own.
const STATUS_LINES: usize = 4;

/// How an agent starts a line near the top of a result that tells of no finished command.
pub struct ShellWording {
    /// The agent itself did not start the command.
    pub not_started: &'static [&'static str],
    /// The command goes on in the background.
    pub still_running: &'static [&'static str],
}

impl ShellWording {
    pub const NONE: Self = Self {
        not_started: &[],
        still_running: &[],
    };
}

/// True if the person or the agent kept the command from starting.
pub fn never_ran(result: &Message) -> bool {
    is_declined(result) || says(result, |wording| wording.not_started)
}

pub fn is_still_running(result: &Message) -> bool {
    says(result, |wording| wording.still_running)
}

/// The wording may be any agent's, since a session that moves to another agent keeps its calls.
fn says(result: &Message, marks: fn(&ShellWording) -> &'static [&'static str]) -> bool {
    result.text.lines().take(STATUS_LINES).any(|line| {
        let mut marks = crate::agents::all().flat_map(|descriptor| marks(&descriptor.shell));
        marks.any(|mark| line.starts_with(mark))
    })
}
