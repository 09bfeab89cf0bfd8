//! `sessions rewind`: takes a conversation, its code or both back to before a prompt.

use std::path::PathBuf;

use clap::builder::PossibleValue;

use super::fork::announce;
use super::import::catch_up_fully;
use crate::archive::rewind::{
    CodePlan, FileChange, OnObstacle, Reason, RewindPlan, Rewound, Scope,
};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{note, warn};
use crate::cli::table::Column::{Number, Text, Wide};
use crate::cli::table::Table;
use crate::error::{Error, Result};
use crate::model::{Message, Session};
use crate::render::human::count;
use crate::render::json;
use crate::text::{one_line, shorten};

const MOST_PROMPT_CHARS: usize = 200;

/// Take a conversation, its code or both back to before a prompt
#[derive(clap::Args, Default)]
#[command(
    after_help = "The conversation goes on in a fork. `sessions undo` reverses a code rewind.

Examples:
  sessions rewind last
  sessions rewind 3f2a91c0:42 --scope both --dry-run"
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

impl clap::ValueEnum for Scope {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Conversation,
            Self::Code,
            Self::Both,
            Self::Summarize,
            Self::SummarizeUpTo,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Conversation => PossibleValue::new("conversation"),
            Self::Code => PossibleValue::new("code"),
            Self::Both => PossibleValue::new("both"),
            Self::Summarize => PossibleValue::new("summarize"),
            Self::SummarizeUpTo => PossibleValue::new("summarize-up-to").alias("summarize_up_to"),
        })
    }
}

impl Rewind {
    pub fn with_scope(scope: Scope) -> Self {
        Self {
            scope,
            ..Self::default()
        }
    }

    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let (session, mut prompt) = archive.find_reference(&self.session)?;
        if prompt.is_none() {
            prompt = choose_prompt(app, &session)?;
        }
        if let Some(prompt) = prompt
            && let Some(next) = self.rewind_to(app, &session, prompt)?
        {
            announce(app, &next)?;
        }
        Ok(())
    }

    /// Returns the session in which the conversation goes on, if there is one.
    pub fn rewind_to(&self, app: &App, session: &Session, prompt: u32) -> Result<Option<Session>> {
        let archive = app.archive()?;
        // Edits that another import kept out of the archive would be left in place.
        if self.scope.includes_code() && !self.consent.dry_run {
            catch_up_fully(archive)?;
        }
        let plan = archive.plan_rewind(session.id(), prompt, self.scope, self.cwd.as_deref())?;
        let text = one_line(&plan.prompt.text);
        let text = shorten(&text, MOST_PROMPT_CHARS);
        note(format!("Prompt {prompt}: {text}"));

        if self.scope.includes_code() && !self.rewind_code(app, &plan)? {
            return Ok(None);
        }
        if self.consent.dry_run {
            if self.scope != Scope::Code {
                note("Dry run: nothing was changed.");
            }
            return Ok(None);
        }
        match app.summarizing(|archive| archive.rewind_conversation(&plan))? {
            Rewound::GoesOn(next) => Ok(Some(*next)),
            Rewound::Untouched => Ok(None),
            Rewound::NothingLeft => {
                note("Nothing was said before that prompt, so start a new session.");
                Ok(None)
            }
        }
    }

    /// Returns false if the user only wanted to see the plan.
    fn rewind_code(&self, app: &App, rewind: &RewindPlan) -> Result<bool> {
        let archive = app.archive()?;
        // A new plan must not start from files that are half rewound.
        if !self.consent.dry_run && archive.undo_interrupted_rewind()? {
            note("A code rewind had been cut short. Its files are as they were before it.");
        }
        let plan = archive.plan_code_rewind(rewind)?;
        for change in &plan.changes {
            self.print_change(app, change)?;
        }
        let on_obstacle = if self.force {
            OnObstacle::Force
        } else {
            OnObstacle::Refuse
        };
        plan.check(on_obstacle)?;
        warn_of_obstacles(&plan);
        if plan.changes.is_empty() {
            note("No file needs to change.");
            return Ok(true);
        }
        let files = count(plan.changes.len(), "file");
        let question = format!("Change {files}?");
        let is_agreed = self
            .consent
            .is_given(app, &question, Unattended::NeedsYes)?;
        if is_agreed {
            archive.rewind_code(&plan, on_obstacle)?;
            note(format!("Rewound {files}. `sessions undo` reverses that."));
        }
        Ok(is_agreed)
    }

    fn print_change(&self, app: &App, change: &FileChange) -> Result<()> {
        let step = match change.to {
            Some(_) => "restore",
            None => "delete",
        };
        let line = format!("{step:8} {}", change.path.display());
        if self.scope == Scope::Code || self.consent.dry_run {
            return app.console.line(line);
        }
        // With a new session on stdout, a script wants its id alone.
        note(line);
        Ok(())
    }
}

fn warn_of_obstacles(plan: &CodePlan) {
    for obstacle in &plan.obstacles {
        let outcome = match obstacle.reason {
            Reason::Changed => "overwriting it",
            Reason::Unknown | Reason::OutOfBounds => "leaving it",
        };
        warn(format!("{obstacle}; {outcome}"));
    }
}

/// Lists the prompts, and at a terminal asks for the number of one.
fn choose_prompt(app: &App, session: &Session) -> Result<Option<u32>> {
    let prompts = app.archive()?.prompts(session.id())?;
    if app.globals.json {
        app.console.json(prompts.iter().map(json::message))?;
        return Ok(None);
    }
    print_prompts(app, session, &prompts)?;
    if !app.console.can_pick() || prompts.is_empty() {
        return Ok(None);
    }
    let question = "Back to just before which N? (Enter for none)";
    let answer = app.console.ask(question)?;
    if answer.is_empty() {
        return Ok(None);
    }
    match answer.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(Error::invalid(
            format!("\"{answer}\" is not a number"),
            "choose one from the N column",
        )),
    }
}

fn print_prompts(app: &App, session: &Session, prompts: &[Message]) -> Result<()> {
    let columns = [Text("Where"), Number("N"), Text("When"), Wide("Prompt")];
    let mut table = Table::new(&app.console, columns);
    for prompt in prompts {
        table.row([
            format!("{}:{}", table.id(session), prompt.number),
            prompt.number.to_string(),
            prompt.time.on_screen(),
            shorten(&prompt.text, MOST_PROMPT_CHARS).into(),
        ]);
    }
    app.console.print(&table.render())
}
