//! The flags that every command takes.

use std::path::PathBuf;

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
