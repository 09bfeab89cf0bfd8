//! Completions and man pages, drawn from the same definitions as `--help`.

use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::help::{self, Listing};
use crate::error::{At, Result};

/// Print the script that completes commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  sessions completions bash > ~/.local/share/bash-completion/completions/sessions")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessions man | man -l -\n  sessions man -o ~/.local/share/man/man1"
)]
pub struct Man {
    /// Write a page for every command into this folder
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Completions {
    pub fn run(self, app: &App) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut help::command(Listing::Full),
            "sessions",
            &mut script,
        );
        app.console.print(&String::from_utf8_lossy(&script))
    }
}

impl Man {
    pub fn run(self, app: &App) -> Result<()> {
        if let Some(folder) = &self.output {
            std::fs::create_dir_all(folder).at(folder)?;
            return clap_mangen::generate_to(help::command(Listing::Full), folder).at(folder);
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(help::command(Listing::Full))
            .render(&mut page)
            .at("stdout")?;
        app.console.print(&String::from_utf8_lossy(&page))
    }
}
