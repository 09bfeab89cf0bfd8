//! `sessions check`.

use super::undo::note_interrupted_rewind;
use crate::archive::Archive;
use crate::archive::health::{CheckDepth, Checkup, FoundAgent, Repair, Sources};
use crate::archive::meaning::ModelHealth;
use crate::cli::Exit;
use crate::cli::app::{App, warn_of};
use crate::cli::console::{Meter, note};
use crate::error::{Error, Result};
use crate::render::human::{self, count};
use crate::render::json::upkeep::CheckJson;

/// Verify the archive, and say what was found of each agent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessions check --deep\n  sessions check --repair")]
pub struct Check {
    /// Also read every original and compare it with its hash
    #[arg(long)]
    deep: bool,
    /// Rebuild the index; keep a file that is damaged beyond that aside, and save what can be read
    #[arg(long)]
    repair: bool,
}

impl Check {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let mut losses = Vec::new();
        if self.repair {
            let sources = if app.globals.no_import || app.globals.db.is_some() {
                Sources::Originals
            } else {
                Sources::OriginalsAndAgents
            };
            let repair = Archive::repair(&app.location()?, &app.environment, sources)?;
            report_repair(&repair);
            losses = repair.losses();
        }
        let depth = if self.deep {
            CheckDepth::Deep
        } else {
            CheckDepth::Usual
        };
        let archive = app.archive()?;
        let checkup = archive.check(depth, &Meter::of_bytes("Importing").report())?;
        if checkup.undid_interrupted_rewind {
            note_interrupted_rewind();
        }
        warn_of(&checkup.imported);
        if app.globals.json {
            app.console.json([CheckJson::of(&checkup, &losses)])?;
        } else {
            let mut lines = describe_archive(app, &checkup, depth);
            lines.extend(checkup.agents.iter().flat_map(describe_agent));
            app.console.line(lines.join("\n"))?;
        }

        if !checkup.health.is_sound() {
            let faults = checkup.health.faults().count();
            Err(Error::Damaged(count(faults, "fault")))
        } else if checkup.imported.failures.is_empty() && losses.is_empty() {
            Ok(Exit::Done)
        } else {
            Ok(Exit::SourceUnread)
        }
    }
}

fn report_repair(repair: &Repair) {
    let Repair::Salvaged(salvage) = repair else {
        note("Rebuilt the index and the totals.");
        return;
    };
    note(format!(
        "The database was damaged beyond its index. It is kept as {}.",
        salvage.aside.display()
    ));
    let sessions = count(salvage.sessions, "session");
    if salvage.losses.is_empty() {
        note(format!("A new one holds {sessions}. Nothing was lost."));
        return;
    }
    note(format!("A new one holds {sessions}. This was lost:"));
    for loss in repair.losses() {
        note(format!("  {loss}"));
    }
    note("To get it back:");
    note("  1. sessions import --mine BACKUP   your newest backup, if you have one");
    note("  2. sessions import                 what the agents still have");
    note("  3. sessions sync REMOTE            if you use one");
}

fn describe_archive(app: &App, checkup: &Checkup, depth: CheckDepth) -> Vec<String> {
    let health = &checkup.health;
    let path = human::path(&checkup.database, &app.environment);
    let size = human::bytes(checkup.bytes);
    let mut lines = vec![format!("Archive      {path}, {size}")];
    for fault in health.faults() {
        lines.push(format!("Fault        {fault}"));
    }
    if health.is_sound() {
        let originals = match depth {
            CheckDepth::Usual => String::new(),
            CheckDepth::Deep => format!(" and {}", count(health.originals, "original")),
        };
        lines.push(format!("Verified     database, index, texts{originals}"));
    }
    let last_backup = match checkup.last_backup {
        Some(time) => time.on_screen(),
        None => "never; see `sessions backup`".into(),
    };
    lines.push(format!("Last backup  {last_backup}"));
    for copy in &checkup.old_copies {
        let copy = human::path(copy, &app.environment);
        lines.push(format!(
            "Old copy     {copy}, from before an upgrade; you may remove it"
        ));
    }
    if let Some(model) = &checkup.model {
        lines.push(format!("Meaning      {}", describe_model(model)));
    }
    lines
}

fn describe_model(model: &ModelHealth) -> String {
    let coverage = match &model.coverage {
        Ok(coverage) => coverage,
        Err(error) => return error.with_hint(),
    };
    let texts = count(coverage.texts, "text");
    let mut line = format!("{}, {} of {texts} embedded", model.name, coverage.embedded);
    if coverage.embedded < coverage.texts {
        line += "; `sessions import` does the rest";
    }
    line
}

fn describe_agent(found: &FoundAgent) -> Vec<String> {
    let product = found.agent.product();
    let sessions = count(found.sessions, "session");
    let mut lines = vec![String::new(), format!("{product}: {sessions}")];
    if !found.is_known {
        lines.push("  unknown to this release, which keeps its sessions as they are".into());
    }
    for root in &found.roots {
        lines.push(format!("  {}: {}", root.path.display(), root.retention));
    }
    if !found.skipped.is_empty() {
        lines.push(format!("  not understood, but kept: {}", found.skipped));
    }
    lines
}
