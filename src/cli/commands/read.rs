//! `sessions read`: opens the reader, and carries out what was chosen there.

use super::reopening::go_on;
use crate::archive::resume::ResumeOptions;
use crate::cli::app::App;
use crate::cli::team_flags::TeamFlag;
use crate::error::{Error, Result};
use crate::reader::{Ending, Reader, Start};
use crate::terminal::Screen;

/// Read a session in the terminal
#[derive(clap::Args)]
#[command(after_help = "In the reader, ? lists the keys.

Examples:
  sessions read last --follow
  sessions read 3f2a91c0:42
  sessions read 3f2a91c0:40-80")]
pub struct Read {
    /// The session; with :N it opens at that message, and with :A-B it shows only those
    #[arg(value_name = "SESSION[:N|:A-B]")]
    session: String,
    /// Start at the end, and show new messages as they come
    #[arg(long, short, conflicts_with = "team")]
    follow: bool,
    #[command(flatten)]
    team: TeamFlag,
}

impl Read {
    pub fn run(self, app: &App) -> Result<()> {
        if !app.console.can_pick() || app.globals.json {
            return Err(Error::invalid(
                "the reader needs a terminal, and prints neither text nor JSON",
                "`sessions load --full SESSION` and `sessions show SESSION:A-B` print messages",
            ));
        }
        let archive = &self.team.archive(app)?.holder_named(&self.session)?;
        let part = archive.find_part(&self.session)?;
        let start = Start {
            id: part.session.id(),
            range: part.range,
            sought: None,
        };
        let mut reader = Reader::open(archive, &start)?;
        if self.follow {
            reader.follow(&start);
        }
        let ending = reader.run(archive, &mut Screen::enter(app.console.colours())?)?;
        match ending {
            Ending::GoOn(how) => go_on(app, *how, &ResumeOptions::default()),
            Ending::Closed | Ending::Quit => Ok(()),
        }
    }
}
