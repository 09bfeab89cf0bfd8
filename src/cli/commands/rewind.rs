use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{note, warn};
use crate::cli::human::count;
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{Session, Transcript};
use crate::ops::context::record::is_recorded;
use crate::ops::resume::code::{self, Obstacle};
use crate::ops::resume::fork::Forker;
use crate::ops::resume::rewind::{self, Point, Scope, Side};
use crate::render::json;
use crate::text::shorten;

/// Take a conversation, its code or both back to before a prompt
#[derive(clap::Args, Default)]
#[command(
    after_help = "The conversation goes on in a fork. `sessions undo` reverses a code rewind.

Examples:\n  sessions rewind last\n  sessions rewind 3f2a91c0:42 --scope both --dry-run"
)]
pub struct Rewind {
    /// The session, and after a colon the prompt's number [default: list the prompts]
    #[arg(value_name = "SESSION[:N]")]
    session: String,
    /// What to take back
    #[arg(long, default_value = "conversation", ignore_case = true)]
    scope: Scope,
    /// Overwrite files changed outside the session, and pass over those that cannot be put back
    #[arg(long)]
    force: bool,
    /// The project's folder, if it has moved
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

impl Rewind {
    pub fn to(scope: Scope) -> Self {
        Self {
            scope,
            ..Self::default()
        }
    }

    pub fn run(self, app: &App) -> Result<()> {
        app.caught_up_writable_archive()?;
        let (session, number) = app.archive()?.find_reference(&self.session)?;
        let Some(number) =
            number.map_or_else(|| choose_prompt(app, &session), |number| Ok(Some(number)))?
        else {
            return Ok(());
        };
        self.at(app, &session, number)?
            .map_or(Ok(()), |child| super::fork::announce(app, &child))
    }

    /// Returns the session in which the conversation goes on.
    pub(super) fn at(&self, app: &App, session: &Session, number: u32) -> Result<Option<Session>> {
        let home = app.archive()?.home();
        let transcript = home.store.read()?.transcript(session.id())?;
        let point = Point::at(&transcript, number)?;
        note(format!(
            "Prompt {number}: {}",
            shorten(&crate::text::one_line(&point.prompt().text), 200)
        ));
        let cwd = self.cwd.as_ref().map(|cwd| app.environment.resolve(cwd));
        if matches!(self.scope, Scope::Code | Scope::Both)
            && !self.code(app, &transcript, &point, cwd.as_deref())?
        {
            return Ok(None);
        }
        let forker = Forker {
            home,
            environment: &app.environment,
            parent: session,
            cwd: cwd.as_deref(),
        };
        let summarize = |side| {
            app.with_summary_writer(|summary_writer| {
                rewind::summarize(&forker, summary_writer, &point, side)
            })
            .map(Some)
        };
        match self.scope {
            Scope::Code => Ok(None),
            _ if self.consent.dry_run => self
                .consent
                .is_given(app, "", Unattended::GoAhead)
                .map(|_| None),
            Scope::Both if !point.has_conversation_before() && !is_recorded(session) => {
                note("Nothing was said before that prompt, so start a new session.");
                Ok(None)
            }
            Scope::Conversation | Scope::Both => rewind::conversation(&forker, &point).map(Some),
            Scope::Summarize => summarize(Side::From),
            Scope::SummarizeUpTo => summarize(Side::UpTo),
        }
    }

    /// False if the user only wanted to look.
    fn code(
        &self,
        app: &App,
        transcript: &Transcript,
        point: &Point,
        cwd: Option<&std::path::Path>,
    ) -> Result<bool> {
        let home = app.archive()?.home();
        if !self.consent.dry_run {
            let home = &home.lock()?;
            recover(home)?;
        }
        let plan = code::plan(home, &app.environment, transcript, point, cwd)?;
        for change in &plan.changes {
            let step = if change.to.is_some() {
                "restore"
            } else {
                "delete"
            };
            let line = format!("{step:8} {}", plan.project.join(&change.path).display());
            // With a new session on stdout, a script wants its id alone.
            if self.scope == Scope::Code || self.consent.dry_run {
                app.console.line(line)?
            } else {
                note(line)
            }
        }
        let named = |(name, obstacle): &(String, Obstacle)| format!("{name} {obstacle}");
        if !plan.obstacles.is_empty() && !self.force {
            let problem = format!(
                "nothing was changed: {}",
                plan.obstacles
                    .iter()
                    .map(named)
                    .collect::<Vec<_>>()
                    .join("; ")
            );
            return Err(Error::conflict(
                problem,
                "--force overwrites what was changed, and leaves the others alone",
            ));
        }
        for entry in &plan.obstacles {
            warn(format!(
                "{}; {}",
                named(entry),
                if entry.1 == Obstacle::Changed {
                    "overwriting it"
                } else {
                    "leaving it"
                }
            ));
        }
        if plan.changes.is_empty() {
            note("No file needs to change.");
            return Ok(true);
        }
        let files = count(plan.changes.len(), "file");
        if !self
            .consent
            .is_given(app, &format!("Change {files}?"), Unattended::NeedsYes)?
        {
            return Ok(false);
        }
        let home = &home.lock()?;
        plan.carry_out(home, &transcript.session)?;
        note(format!("Rewound {files}. `sessions undo` reverses that."));
        Ok(true)
    }
}

/// Takes back a code rewind that was cut short. The caller holds the turn.
pub fn recover(home: &Home) -> Result<bool> {
    let was_needed = crate::ops::resume::recover(home)?;
    if was_needed {
        note("A code rewind had been cut short. Its files are as they were before it.");
    }
    Ok(was_needed)
}

fn choose_prompt(app: &App, session: &Session) -> Result<Option<u32>> {
    let prompts = app.archive()?.home().store.read()?.prompts(session.id())?;
    if app.globals.json {
        return app
            .console
            .json(prompts.iter().map(json::message))
            .map(|()| None);
    }
    let mut table = Table::new(
        &app.console,
        [Text("Where"), Number("N"), Text("When"), Wide("Prompt")],
    );
    for prompt in &prompts {
        let reference = format!("{}:{}", table.id(session), prompt.number);
        table.row([
            reference,
            prompt.number.to_string(),
            prompt.time.on_screen(),
            shorten(&prompt.text, 200).into(),
        ]);
    }
    app.console.print(&table.render())?;
    if !app.console.can_pick() || prompts.is_empty() {
        return Ok(None);
    }
    let answer = app
        .console
        .ask("Back to just before which N? (Enter for none)")?;
    let number = (!answer.is_empty()).then(|| answer.parse());
    number.transpose().map_err(|_| {
        Error::invalid(
            format!("\"{answer}\" is not a number"),
            "choose one from the N column",
        )
    })
}
