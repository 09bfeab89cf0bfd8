//! The flags that bring in the team's sessions.

use super::app::App;
use crate::archive::Archive;
use crate::error::Result;
use crate::model::Filter;

#[derive(clap::Args, Default)]
pub struct TeamFlag {
    /// Your team's sessions too; see `sessions team`
    #[arg(long)]
    pub team: bool,
}

impl TeamFlag {
    /// [`App::caught_up_archive`], with the team if that was asked for.
    pub fn archive<'a>(&self, app: &'a App) -> Result<&'a Archive> {
        let archive = app.caught_up_archive()?;
        if self.team {
            app.include_team()
        } else {
            Ok(archive)
        }
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct TeamFilter {
    #[command(flatten)]
    flag: TeamFlag,
    /// Only this member's sessions; implies --team
    #[arg(long, value_name = "LOGIN")]
    author: Option<String>,
}

impl TeamFilter {
    pub fn archive<'a>(&self, app: &'a App) -> Result<&'a Archive> {
        let team = self.flag.team || self.author.is_some();
        TeamFlag { team }.archive(app)
    }

    pub fn narrow(&self, app: &App, filter: Filter) -> Result<Filter> {
        let archive = app.archive()?;
        Ok(Filter {
            author: self
                .author
                .as_deref()
                .map(|name| archive.author_named(name)),
            ..filter
        })
    }
}
