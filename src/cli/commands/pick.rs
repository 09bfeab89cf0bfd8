//! Opens the picker, and carries out what was chosen there.

use super::reopening::{go_on, reopen};
use super::rewind::Rewind;
use crate::archive::resume::ResumeOptions;
use crate::cli::app::App;
use crate::error::Result;
use crate::picker::{self, Choice};

pub fn pick(app: &App, query: &str, resume: &ResumeOptions) -> Result<()> {
    let archive = app.archive()?;
    // Later imports run behind the picker. The first has something to say, and nothing to show yet.
    if app.is_first_run() {
        app.caught_up_archive()?;
    }
    let options = picker::Options {
        query,
        colours: app.console.colours(),
    };
    let Some(choice) = picker::pick(archive, options)? else {
        app.explain_if_empty()?;
        return Ok(());
    };
    let session = match choice {
        Choice::GoOn(how) => return go_on(app, how, resume),
        Choice::Fork { session, prompt } => archive.fork_after_turn(&session, prompt)?,
        Choice::Rewind {
            session,
            prompt,
            scope,
        } => match Rewind::with_scope(scope).rewind_to(app, &session, prompt)? {
            Some(next) => next,
            None => return Ok(()),
        },
    };
    reopen(app, session, resume)
}
