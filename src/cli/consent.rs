//! Asking before a plan is carried out.

use super::app::App;
use super::console::note;
use crate::error::{Error, Result};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Consent {
    /// Show the plan and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
}

/// What happens to a plan when there is no terminal to ask at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unattended {
    GoAhead,
    NeedsYes,
}

impl Consent {
    /// Whether to carry out the plan that was just shown. A "no" is an error, so that a script
    /// which goes on after the command does not take the plan for done.
    pub fn is_given(self, app: &App, question: &str, unattended: Unattended) -> Result<bool> {
        if self.dry_run {
            note("Dry run: nothing was changed.");
            return Ok(false);
        }
        if self.yes {
            return Ok(true);
        }
        if app.console.can_ask() {
            return if says_yes(app, question)? {
                Ok(true)
            } else {
                Err(Error::invalid("nothing was changed", ""))
            };
        }
        match unattended {
            Unattended::GoAhead => Ok(true),
            Unattended::NeedsYes => Err(needs_yes()),
        }
    }

    /// For one of several parts, any of which the user may pass over.
    pub fn accepts_offer(self, app: &App, question: &str) -> Result<bool> {
        if self.dry_run || self.yes {
            Ok(!self.dry_run)
        } else if app.console.can_ask() {
            says_yes(app, question)
        } else {
            Err(needs_yes())
        }
    }
}

fn says_yes(app: &App, question: &str) -> Result<bool> {
    let answer = app.console.ask(&format!("{question} [y/N]"))?;
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

fn needs_yes() -> Error {
    Error::unavailable("there is no terminal to ask at", "add --yes to go ahead")
}
