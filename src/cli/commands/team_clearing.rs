//! Carries an erasure or a redaction to the team's server at once.

use crate::archive::Archive;
use crate::archive::sharing::Pushed;
use crate::cli::console::{note, warn};
use crate::render::human::count;

/// The archive itself is clear by now, so a server that is away is only worth a warning.
pub fn clear_from_team(archive: &Archive) {
    match archive.clear_from_team() {
        Ok(pushed) => pushed.iter().for_each(report_clearing),
        Err(error) => warn(format!(
            "what was shared stays on the team's server until `sessions team push` reaches it: {}",
            error.with_hint()
        )),
    }
}

pub fn report_clearing(pushed: &Pushed) {
    if pushed.removed > 0 {
        note(format!(
            "Removed {} from the team's server.",
            count(pushed.removed, "session")
        ));
    }
    if pushed.redacted > 0 {
        note(format!(
            "Redacted {} on the team's server.",
            count(pushed.redacted, "session")
        ));
    }
}
