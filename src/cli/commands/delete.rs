use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::{self, count};
use crate::cli::table::Table;
use crate::error::{Error, Result};
use crate::model::{Session, SessionId};
use crate::ops::retention::remove::{Removed, erase_from_trash, find_in_trash, remove};
use crate::ops::retention::trash::KEPT_DAYS;
use crate::render::json;
use crate::search::lookup;
use crate::store::Removal;

/// Move sessions to the trash, or erase them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessions delete 3f2a91c0\n  sessions delete 3f2a91c0 --permanent --yes"
)]
pub struct Delete {
    /// Ids, their starts, or exact names
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    /// Leave no trace in the archive's home, the trash included
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.caught_up_writable_archive()?.home();
        let (sessions, in_trash) = self.targets(app)?;
        show_plan(app, &sessions)?;
        in_trash
            .iter()
            .for_each(|id| note(format!("{id} is in the trash.")));
        if !ask(
            app,
            self.consent,
            sessions.len() + in_trash.len(),
            self.permanent,
        )? {
            return Ok(());
        }
        let home = &home.lock()?;
        let mut removed = remove(home, &sessions, Removal::Delete, self.permanent)?;
        if !in_trash.is_empty() {
            removed.survivors.extend(erase_from_trash(home, &in_trash)?);
            removed.sessions += in_trash.len();
        }
        report("Deleted", &removed);
        Ok(())
    }

    fn targets(&self, app: &App) -> Result<(Vec<Session>, Vec<SessionId>)> {
        let (home, mut sessions, mut in_trash) =
            (app.archive()?.home(), Vec::<Session>::new(), Vec::new());
        for wanted in &self.sessions {
            match lookup::exactly(&home.store.read()?, wanted) {
                Ok(session) if sessions.iter().any(|other| other.id() == session.id()) => {}
                Ok(session) => sessions.push(session),
                Err(Error::NotFound(_)) => match find_in_trash(home, wanted)?[..] {
                    [id] if self.permanent => in_trash.push(id),
                    [_] => {
                        return Err(Error::conflict(
                            format!("{wanted} is in the trash"),
                            "--permanent erases it",
                        ));
                    }
                    _ => {
                        let hint =
                            "delete takes an id or an exact name, as `sessions list` shows them";
                        return Err(Error::not_found(
                            Error::NotFound(wanted.clone()).to_string(),
                            hint,
                        ));
                    }
                },
                Err(other) => return Err(other),
            }
        }
        Ok((sessions, in_trash))
    }
}

pub fn show_plan(app: &App, sessions: &[Session]) -> Result<()> {
    if app.globals.json {
        app.console.json(sessions.iter().map(json::session))
    } else {
        app.console
            .print(&Table::of_sessions(&app.console, sessions).render())
    }
}

pub fn ask(app: &App, consent: Consent, sessions: usize, is_permanent: bool) -> Result<bool> {
    let sessions = count(sessions, "session");
    if is_permanent {
        consent.is_given(
            app,
            &format!("Erase {sessions} for good?"),
            Unattended::NeedsYes,
        )
    } else {
        consent.is_given(
            app,
            &format!("Move {sessions} to the trash?"),
            Unattended::GoAhead,
        )
    }
}

pub fn report(verb: &str, removed: &Removed) {
    let sessions = count(removed.sessions, "session");
    let freed = match removed.bytes_freed {
        0 => String::new(),
        bytes => format!(" and freed {}", human::bytes(bytes)),
    };
    match &removed.operation {
        Some(_) => note(format!(
            "{verb} {sessions}{freed}. `sessions undo` works for {KEPT_DAYS} days."
        )),
        None => {
            note(format!(
                "{verb} {sessions} for good{freed}. Copies may remain in:"
            ));
            removed
                .survivors
                .iter()
                .for_each(|place| note(format!("  {place}")));
            note("  backups, exports and sync remotes made before now");
        }
    }
}
