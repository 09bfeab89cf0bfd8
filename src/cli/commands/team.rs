//! `sessions team`: joining a team's PostgreSQL, and choosing what goes there.

use std::path::{Path, PathBuf};

use super::delete::show_plan;
use super::import::catch_up_fully;
use super::team_clearing::report_clearing;
use crate::archive::sharing::WithdrawalPlan;
use crate::cli::Exit;
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{Meter, note, warn};
use crate::error::{Error, Result};
use crate::model::Annotations;
use crate::render::human::count;
use crate::render::json::team::{PushJson, StatusJson};
use crate::text::{Redactor, one_line};

const ADMINISTRATOR: &str = "this login can change or empty everybody's rows; \
    for daily use, join with a member's login";

/// Share projects with your team, through its PostgreSQL
#[derive(clap::Args)]
#[command(
    after_help = "Then add --team to list, search, show, read, export, blame, usage or resume.

Examples:
  sessions team join postgresql://jo@db.example.com/sessions
  sessions team share .
  sessions search --team retry policy"
)]
pub struct Team {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Prepare or upgrade the database, as its administrator
    #[command(
        after_help = "Example:\n  sessions team init postgresql://admin@db.example.com/sessions"
    )]
    Init {
        /// The database. A password belongs in ~/.pgpass or PGPASSWORD
        url: String,
    },
    /// Remember the database, and your login to it
    #[command(
        after_help = "Example:\n  sessions team join postgresql://jo@db.example.com/sessions"
    )]
    Join {
        /// The database. A password belongs in ~/.pgpass or PGPASSWORD
        url: String,
    },
    /// Show what of a project would leave, and then share it
    #[command(after_help = "Example:\n  sessions team share . --dry-run")]
    Share {
        /// The project
        #[arg(value_name = "PATH|NAME")]
        project: PathBuf,
        /// Stop sharing it, and take its sessions back
        #[arg(long)]
        remove: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Send what is new in the shared projects
    #[command(after_help = "Example:\n  sessions team push --quiet")]
    Push {
        /// Say nothing unless something goes wrong
        #[arg(long, short)]
        quiet: bool,
    },
    /// Take a session back; it stays in your archive
    #[command(after_help = "Example:\n  sessions team withdraw 3f2a91c0")]
    Withdraw {
        /// An id, its start, or an exact name
        session: String,
        /// Let the next push send it again
        #[arg(long, conflicts_with = "dry_run")]
        undo: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Say what is shared
    #[command(after_help = "Example:\n  sessions team status")]
    Status,
}

impl Team {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        match self.action.unwrap_or(Action::Status) {
            Action::Init { url } => init(app, &url)?,
            Action::Join { url } => join(app, &url)?,
            Action::Share {
                project,
                remove: false,
                consent,
            } => share(app, &project, consent)?,
            Action::Share {
                project,
                remove: true,
                consent,
            } => {
                let plan = app.caught_up_writable_archive()?.plan_unshare(&project)?;
                withdraw(app, &plan, consent)?;
            }
            Action::Push { quiet } => return push(app, quiet),
            Action::Withdraw {
                session,
                undo: false,
                consent,
            } => {
                let plan = app
                    .caught_up_writable_archive()?
                    .plan_withdrawal(&session)?;
                withdraw(app, &plan, consent)?;
            }
            Action::Withdraw {
                session,
                undo: true,
                ..
            } => undo_withdrawal(app, &session)?,
            Action::Status => status(app)?,
        }
        Ok(Exit::Done)
    }
}

fn init(app: &App, url: &str) -> Result<()> {
    if !app.writable_archive()?.prepare_team(url)? {
        note("The database is up to date.");
        return Ok(());
    }
    note("The database is ready. Give each member a login of their own:");
    note("  CREATE ROLE jo LOGIN PASSWORD '…' IN ROLE sessions_member;");
    note("Each then runs `sessions team join URL` with it.");
    Ok(())
}

fn join(app: &App, url: &str) -> Result<()> {
    let admission = app.writable_archive()?.join_team(url)?;
    if admission.had_password {
        warn("the password is not stored; put it into ~/.pgpass, or PGPASSWORD");
    }
    if admission.is_administrator {
        warn(ADMINISTRATOR);
    }
    let member = one_line(&admission.member);
    note(format!(
        "Joined as {member}. Only what you choose with `sessions team share PATH` leaves."
    ));
    Ok(())
}

fn share(app: &App, project: &Path, consent: Consent) -> Result<()> {
    let archive = app.writable_archive()?;
    catch_up_fully(archive)?;
    let plan = archive.plan_share(project)?;
    let redactor = Redactor::masking();
    let masked = plan.going.iter().map(|session| redactor.session(session));
    show_plan(app, &Vec::from_iter(masked))?;
    let name = one_line(&plan.project());
    note(format!(
        "{} of {name}, and all later ones, would go to {}.",
        count(plan.going.len(), "session"),
        plan.url
    ));
    note(format!(
        "Every member could read their prompts, replies, tool output, folders and tags, with secrets masked in {}. \
         Originals, images, memories, injected instructions and notes stay here.",
        count(plan.masked_secrets, "place")
    ));
    if !plan.private.is_empty() {
        let kept = count(plan.private.len(), "session");
        note(format!(
            "The tag {} keeps back {kept}.",
            Annotations::PRIVATE_TAG
        ));
    }
    if !plan.excluded.is_empty() {
        note(format!(
            "exclude_projects keeps back {}.",
            count(plan.excluded.len(), "session")
        ));
    }
    if consent.is_given(app, "Share it?", Unattended::NeedsYes)? {
        archive.share(&plan)?;
        note("Shared. `sessions team push` sends it, and `sessions setup cron` keeps doing so.");
    }
    Ok(())
}

fn push(app: &App, quiet: bool) -> Result<Exit> {
    let archive = app.writable_archive()?;
    catch_up_fully(archive)?;
    let pushed = archive.push_to_team(&Meter::of_items("Sending").report())?;
    if app.globals.json {
        app.console.json([PushJson::of(&pushed)])?;
    } else if !quiet {
        let messages = count(pushed.messages, "message");
        note(format!(
            "Sent {messages} of {}.",
            count(pushed.sessions.len(), "session")
        ));
        report_clearing(&pushed);
    }
    for failure in &pushed.failures {
        warn(failure.with_hint());
    }
    Ok(if pushed.failures.is_empty() {
        Exit::Done
    } else {
        Exit::SourceUnread
    })
}

fn withdraw(app: &App, plan: &WithdrawalPlan, consent: Consent) -> Result<()> {
    show_plan(app, &plan.sessions)?;
    let sessions = count(plan.sessions.len(), "session");
    let question = format!("Remove {sessions} from the team's server?");
    if consent.is_given(app, &question, Unattended::NeedsYes)? {
        app.archive()?.withdraw(plan)?;
        note(format!(
            "Withdrew {sessions}. Copies may remain in forks, teammates' exports and the server's backups."
        ));
    }
    Ok(())
}

fn undo_withdrawal(app: &App, wanted: &str) -> Result<()> {
    let archive = app.caught_up_writable_archive()?;
    if !archive.undo_withdrawal(wanted)? {
        return Err(Error::not_found(format!("{wanted} was not withdrawn"), ""));
    }
    note("The next push sends it again, if its project is shared.");
    Ok(())
}

fn status(app: &App) -> Result<()> {
    let status = app.caught_up_archive()?.team_status()?;
    if status.is_administrator {
        warn(ADMINISTRATOR);
    }
    if app.globals.json {
        return app.console.json([StatusJson::of(&status)]);
    }
    let mut lines = vec![
        format!("Server    {}", status.url),
        format!("Member    {}", one_line(&status.member)),
        format!(
            "Sessions  {}, of which {} are yours",
            status.team_sessions, status.own_sessions
        ),
    ];
    for project in &status.projects {
        lines.push(format!(
            "Project   {}: {} shared, {} to push, {} kept back",
            one_line(&project.name),
            project.shared,
            project.waiting,
            project.kept_back
        ));
    }
    if status.projects.is_empty() {
        lines.push("Project   none; `sessions team share PATH` shares one".into());
    }
    app.console.line(lines.join("\n"))
}
