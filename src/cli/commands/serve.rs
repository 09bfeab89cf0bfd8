//! `sessions serve`: starts the web app, and the browser on it.

use super::open::start_browser;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::web::Server;

/// Search and read in the browser, and follow running sessions
#[derive(clap::Args)]
#[command(
    after_help = "It listens on this machine only, and prints an address with a token that lasts until it ends.

Examples:
  sessions serve
  sessions serve --port 7377 --no-open"
)]
pub struct Serve {
    /// The port, or 0 for any free one [default: 7377 if that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Do not start the browser
    #[arg(long)]
    no_open: bool,
}

impl Serve {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.archive()?;
        let server = Server::bind(archive.clone(), self.port, program(app))?;
        app.console.line(server.address())?;
        note("Keep that address to yourself. Ctrl-C ends the server.");
        if !self.no_open {
            let page = server.write_opening_page()?;
            let archive = archive.clone();
            // Some launchers wait for the browser to end, and the browser waits for us.
            std::thread::spawn(move || {
                if start_browser(archive.environment(), &page).is_err() {
                    note("No browser could be started, so open the address in one.");
                }
            });
        }
        server.run()
    }
}

/// How a command that the page offers for copying begins, so that it reaches this archive.
fn program(app: &App) -> String {
    let Some(database) = &app.globals.db else {
        return "sessions".into();
    };
    let database = app.environment.resolve(database);
    let syntax = app.environment.shell_syntax();
    let quoted = syntax.word(&database.to_string_lossy());
    format!("sessions --db {quoted}")
}
