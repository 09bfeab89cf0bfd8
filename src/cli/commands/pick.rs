//! Opens the picker, and carries out what was chosen there.

use super::resume::Resume;
use super::rewind::Rewind;
use crate::cli::app::App;
use crate::error::Result;
use crate::picker::{self, Choice};

pub fn run(app: &App, query: &str, resume: &Resume) -> Result<()> {
    let options = picker::Options {
        query,
        catches_up: app.archive()?.imports_by_itself(),
        is_styled: app.console.is_styled,
    };
    let (home, environment) = (app.archive()?.home(), &app.environment);
    match picker::pick(home, environment, options)? {
        None => app.explain_if_empty().map(drop),
        Some(Choice::Resume(session)) => resume.reopen(app, session),
        Some(Choice::Fork(session, prompt)) => {
            let end = home
                .store
                .read()?
                .outline(session.id())?
                .end_of_turn(prompt);
            resume.reopen(app, super::fork::fork(app, &session, end, None)?)
        }
        Some(Choice::Rewind(session, prompt, scope)) => {
            match Rewind::to(scope).at(app, &session, prompt)? {
                Some(child) => resume.reopen(app, child),
                None => Ok(()),
            }
        }
    }
}
