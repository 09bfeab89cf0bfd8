//! Arguments that several commands share.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use strum::VariantArray;

use super::app::App;
use super::console::note;
use crate::error::{Error, Result, choose_from};
use crate::model::{Agent, Filter, Moment};
use crate::search::lookup;

#[derive(clap::Args)]
#[command(next_help_heading = "Everywhere", next_display_order = 900)]
pub struct Globals {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Do not first import what changed in the agents' folders
    #[arg(long, global = true)]
    pub no_import: bool,
    /// Use this database, and import nothing unless asked
    #[arg(long, global = true, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// Work on a transcript, folder or copied home, and keep nothing
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "db")]
    pub from: Option<PathBuf>,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        ignore_case = true
    )]
    pub color: clap::ColorChoice,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only these agents: claude, crabcode, codex, gemini, opencode, edgecrab, hermes, contxt, sessions
    #[arg(long, value_delimiter = ',', value_parser = variant::<Agent>)]
    agent: Vec<Agent>,
    /// Only this project
    #[arg(long, value_name = "PATH|NAME", conflicts_with = "here")]
    project: Option<PathBuf>,
    /// Only the project of the current folder
    #[arg(long)]
    here: bool,
    /// Only this git branch
    #[arg(long)]
    branch: Option<String>,
    /// Only models whose name holds this
    #[arg(long)]
    model: Option<String>,
    /// Only sessions active since then: 90d, 2w, 2026-04-02, yesterday
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Only sessions begun by then; a date includes its whole day
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
    /// Only sessions that changed this file
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Filters {
    pub fn resolve(&self, app: &App) -> Result<Filter> {
        let place = match &self.project {
            Some(project) => lookup::project(&app.environment, project),
            None if self.here => lookup::here(&app.environment),
            None => Filter::default(),
        };
        let locate = |file: &PathBuf| {
            crate::ops::resume::blame::locate(&app.home()?.store.read()?, &app.environment, file)
        };
        Ok(Filter {
            agents: self.agent.clone(),
            branch: self.branch.clone(),
            model: self.model.clone(),
            since: self.since.map(|moment| moment.start),
            until: self.until.map(|moment| moment.end),
            file: self.file.as_ref().map(locate).transpose()?,
            ..place
        })
    }
}

pub fn positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().or(Err("give a whole number from 1 up"))
}

/// Parses a name in any case and with either `-` or `_`. A wrong one gets the list.
pub fn variant<T: VariantArray + FromStr + Display>(text: &str) -> Result<T, String> {
    text.trim()
        .replace('-', "_")
        .parse()
        .map_err(|_| choose_from(T::VARIANTS))
}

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
