//! `sessions redact`.

use std::io::{self, IsTerminal};

use super::delete::show_plan;
use crate::archive::Archive;
use crate::archive::redaction::{FoundSecret, SecretValue};
use crate::archive::secrets::IN_TITLE;
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{note, warn};
use crate::error::{At, Error, Result};
use crate::files;
use crate::render::human::count;

/// Replace secrets with a marker everywhere, and keep their sessions
#[derive(clap::Args)]
#[command(
    after_help = "The secrets are read from stdin, one a line. This cannot be undone.

Examples:
  sessions redact --dry-run < leaked.txt
  sessions redact --yes < leaked.txt
  sessions redact --found 3f2a91c0"
)]
pub struct Redact {
    /// Take what `sessions secrets` lists, in one session or in all, and ask about each
    #[arg(long, value_name = "SESSION")]
    found: Option<Option<String>>,
    #[command(flatten)]
    consent: Consent,
}

impl Redact {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let secrets = match &self.found {
            Some(session) => self.choose_found(app, archive, session.as_deref())?,
            None => read_secrets()?,
        };
        if secrets.is_empty() {
            note("There is nothing to redact.");
            return Ok(());
        }

        let plan = archive.plan_redaction(&secrets)?;
        if plan.sessions.is_empty() && plan.files.is_empty() {
            note("Nothing here holds that now. Redacting it keeps it out from now on.");
        } else {
            show_plan(app, &plan.sessions)?;
        }
        for path in &plan.files {
            note(format!("Also in {}", path.display()));
        }
        let secrets = count(secrets.len(), "secret");
        let question = format!("Redact {secrets} for good?");
        if !self
            .consent
            .is_given(app, &question, Unattended::NeedsYes)?
        {
            return Ok(());
        }

        let survivors = archive.redact(&plan)?;
        let sessions = count(plan.sessions.len(), "session");
        note(format!(
            "Redacted {secrets} in {sessions}. Revoke what has leaked, as copies may remain in:"
        ));
        for place in survivors {
            note(format!("  {place}"));
        }
        note("  the agents' logs and prompt histories");
        note("  backups and exports made before now");
        note("  sync remotes and other machines, until each has synced");
        super::team_clearing::clear_from_team(archive);
        Ok(())
    }

    fn choose_found(
        &self,
        app: &App,
        archive: &Archive,
        session: Option<&str>,
    ) -> Result<Vec<SecretValue>> {
        let session = session.map(|name| archive.find(name)).transpose()?;
        let asks = !self.consent.yes && !self.consent.dry_run && app.console.can_ask();
        let mut chosen = Vec::new();
        for found in archive.found_secrets(session.as_ref())? {
            let description = describe(&found);
            let value = match found.value {
                Ok(value) => value,
                Err(refusal) => {
                    warn(format!("{description} is left, as {refusal}"));
                    continue;
                }
            };
            note(description);
            if !asks || is_yes(&app.console.ask("Redact this one? [y/N]")?) {
                chosen.push(value);
            }
        }
        Ok(chosen)
    }
}

fn is_yes(answer: &str) -> bool {
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}

fn describe(found: &FoundSecret) -> String {
    let finding = &found.finding;
    let id = finding.session.id().short();
    let place = match finding.message {
        IN_TITLE => format!("the title of {id}"),
        number => format!("{id}:{number}"),
    };
    let others = match found.places - 1 {
        0 => String::new(),
        others => format!(" and {}", count(others, "other place")),
    };
    format!("{} {} in {place}{others}", finding.kind, finding.masked)
}

/// From stdin, because arguments are kept by the shell's history and shown to other processes.
fn read_secrets() -> Result<Vec<SecretValue>> {
    if io::stdin().is_terminal() {
        note("Paste the secrets, one a line, and end with Ctrl-D.");
    }
    let text = files::text_of(io::stdin()).at("stdin")?;
    let mut secrets = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty() {
            secrets.push(SecretValue::new(line, &format!("line {number}"))?);
        }
    }
    if secrets.is_empty() {
        return Err(Error::invalid(
            "no secret was given",
            "pipe them in, one a line, or add --found",
        ));
    }
    Ok(secrets)
}
