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
    /// Whether to carry out the plan that was just shown.
    pub fn is_given(self, app: &App, question: &str, unattended: Unattended) -> Result<bool> {
        if self.dry_run {
            note("Dry run: nothing was changed.");
            return Ok(false);
        }
        match unattended {
            _ if self.yes => Ok(true),
            _ if app.console.can_ask() => {
                let is_yes = matches!(
                    &*app
                        .console
                        .ask(&format!("{question} [y/N]"))?
                        .to_lowercase(),
                    "y" | "yes"
                );
                if is_yes {
                    Ok(true)
                } else {
                    Err(Error::invalid("nothing was changed", ""))
                }
            }
            Unattended::GoAhead => Ok(true),
            Unattended::NeedsYes => Err(Error::unavailable(
                "there is no terminal to ask at",
                "add --yes to go ahead",
            )),
        }
    }
}
