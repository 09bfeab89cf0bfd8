//! One file for each command, or for a few that share their work.

mod append;
mod backup;
mod blame;
mod check;
mod compact;
mod delete;
mod event;
mod export;
mod fix;
mod fork;
mod hook;
mod import;
mod journal;
mod label;
mod list;
mod load;
mod manual;
mod mcp;
mod memory;
mod note;
mod open;
mod pick;
mod prune;
mod read;
mod record;
mod redact;
mod reopening;
mod restore;
mod resume;
mod rewind;
mod search;
mod secrets;
mod serve;
mod setup;
mod shell_history;
mod shortcuts;
mod show;
mod sql;
mod stats;
mod sync;
mod tag;
mod team;
mod team_clearing;
mod undo;
mod usage;

pub use shortcuts::Shortcuts;

use super::Exit;
use super::app::App;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Search(search::Search),
    #[command(alias = "ls")]
    List(list::List),
    Load(load::Load),
    Export(export::Export),
    Prune(prune::Prune),
    Backup(backup::Backup),
    Read(read::Read),
    Show(show::Show),
    Serve(serve::Serve),
    Open(open::Open),
    Blame(blame::Blame),
    Fix(fix::Fix),
    Commands(shell_history::Commands),
    Stats(stats::Stats),
    Usage(usage::Usage),
    Journal(journal::Journal),
    Sql(sql::Sql),
    Secrets(secrets::Secrets),
    Resume(resume::Resume),
    Restore(restore::Restore),
    Fork(fork::Fork),
    Rewind(rewind::Rewind),
    Import(import::Import),
    Rename(label::Rename),
    Pin(label::Pin),
    Unpin(label::Unpin),
    Tag(tag::Tag),
    Note(note::Note),
    Notes(note::Notes),
    Delete(delete::Delete),
    Redact(redact::Redact),
    Undo(undo::Undo),
    Check(check::Check),
    Sync(sync::Sync),
    Team(team::Team),
    #[command(alias = "start")]
    New(record::New),
    Append(append::Append),
    End(record::End),
    Current(record::Current),
    Compact(compact::Compact),
    Event(event::Event),
    Snapshot(event::Snapshot),
    Memory(memory::Memory),
    Setup(setup::Setup),
    Mcp(mcp::Mcp),
    Hook(hook::Hook),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let outcome = match self {
            // These choose their own exit code.
            Self::Search(command) => return command.run(app),
            Self::Import(command) => return command.run(app),
            Self::Fix(command) => return command.run(app),
            Self::Commands(command) => return command.run(app),
            Self::Check(command) => return command.run(app),
            Self::Blame(command) => return command.run(app),

            Self::List(command) => command.run(app),
            Self::Load(command) => command.run(app),
            Self::Export(command) => command.run(app),
            Self::Prune(command) => command.run(app),
            Self::Backup(command) => command.run(app),
            Self::Read(command) => command.run(app),
            Self::Show(command) => command.run(app),
            Self::Serve(command) => command.run(app),
            Self::Open(command) => command.run(app),
            Self::Stats(command) => command.run(app),
            Self::Usage(command) => command.run(app),
            Self::Journal(command) => command.run(app),
            Self::Sql(command) => command.run(app),
            Self::Secrets(command) => command.run(app),
            Self::Resume(command) => command.run(app),
            Self::Restore(command) => command.run(app),
            Self::Fork(command) => command.run(app),
            Self::Rewind(command) => command.run(app),
            Self::Rename(command) => command.run(app),
            Self::Pin(command) => command.run(app),
            Self::Unpin(command) => command.run(app),
            Self::Tag(command) => command.run(app),
            Self::Note(command) => command.run(app),
            Self::Notes(command) => command.run(app),
            Self::Delete(command) => command.run(app),
            Self::Redact(command) => command.run(app),
            Self::Undo(command) => command.run(app),
            Self::Sync(command) => command.run(app),
            Self::Team(command) => return command.run(app),
            Self::New(command) => command.run(app),
            Self::Append(command) => command.run(app),
            Self::End(command) => command.run(app),
            Self::Current(command) => command.run(app),
            Self::Compact(command) => command.run(app),
            Self::Event(command) => command.run(app),
            Self::Snapshot(command) => command.run(app),
            Self::Memory(command) => command.run(app),
            Self::Setup(command) => command.run(app),
            Self::Mcp(command) => command.run(app),
            Self::Hook(command) => command.run(app),
            Self::Completions(command) => command.run(app),
            Self::Man(command) => command.run(app),
        };
        outcome.map(|()| Exit::Done)
    }
}
