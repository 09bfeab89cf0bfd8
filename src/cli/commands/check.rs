use serde_json::json;

use crate::agents;
use crate::cli::Exit;
use crate::cli::app::{App, warn_of};
use crate::cli::console::{Meter, note};
use crate::cli::human::{self, count};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{Filter, Skipped, Timestamp};
use crate::ops::import::{self, Report, Scan};
use crate::ops::retention::backup::LAST_BACKUP;
use crate::ops::retention::check::{self, Health};
use crate::store::{Depth, Store};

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
        if self.repair {
            self.mend(app)?;
        }
        let home = app.archive()?.home();
        let mut health = check::examine(&home.store, self.deep)?;
        let mut report = Report::default();
        if health.is_sound() && !home.store.is_read_only() {
            let home = &home.lock()?;
            super::rewind::recover(home)?;
            if app.archive()?.imports_by_itself() {
                let meter = Meter::of_bytes("Importing");
                report =
                    import::import_agents(home, &app.environment, Scan::Thorough, &meter.report())?;
            }
            if !report.sessions.is_empty() {
                health = check::examine(&home.store, self.deep)?;
            }
        }
        warn_of(&report);
        self.describe(app, home, &health)?;
        match (health.is_sound(), report.failures.is_empty()) {
            (false, _) => Err(Error::Damaged(count(
                health.derived.len() + health.damage.len(),
                "fault",
            ))),
            (true, false) => Ok(Exit::SourceUnread),
            (true, true) => Ok(Exit::Done),
        }
    }

    fn mend(&self, app: &App) -> Result<()> {
        let database = app.location()?.database;
        let rebuilt = || {
            let store = Store::open(&database)?;
            let _lock = crate::home::ArchiveLock::wait_for(&database)?;
            check::rebuild(&store)?;
            check::examine(&store, true)
        };
        match rebuilt() {
            Ok(health) if health.is_sound() => note("Rebuilt the index and the totals."),
            Err(error) if !error.is_damage() && error.hint().is_some() => return Err(error),
            _ => {
                let salvage = check::salvage(
                    &database,
                    crate::home::Config::load(&crate::home::beside(
                        &database,
                        crate::home::CONFIG,
                    ))?,
                    &app.environment,
                )?;
                note(format!(
                    "The database was damaged beyond its index. It is kept as {}.",
                    salvage.aside.display()
                ));
                note(format!(
                    "A new one holds the {} that could be read. To get the rest back:",
                    count(salvage.sessions, "session")
                ));
                note("  1. sessions import --mine BACKUP   your newest backup, if you have one");
                note("  2. sessions import                 what the agents still have");
                note("  3. sessions sync REMOTE            if you use one");
            }
        }
        Ok(())
    }

    fn describe(&self, app: &App, home: &Home, health: &Health) -> Result<()> {
        let faults: Vec<_> = health.damage.iter().chain(&health.derived).collect();
        let found = if health.is_sound() {
            agents_found(app, home)?
        } else {
            Vec::new()
        };
        let backup = home
            .store
            .read()?
            .meta(LAST_BACKUP)
            .ok()
            .flatten()
            .and_then(|time| time.parse::<Timestamp>().ok());
        let (path, bytes) = (home.store.path(), home.store.bytes().unwrap_or_default());
        if app.globals.json {
            return app.console.json([json!({
                "database": path.to_string_lossy(), "bytes": bytes, "sound": health.is_sound(), "faults": faults,
                "originals_verified": health.originals, "last_backup": backup, "agents": found,
            })]);
        }
        let mut lines = vec![format!(
            "Archive      {}, {}",
            human::path(path, &app.environment),
            human::bytes(bytes)
        )];
        lines.extend(faults.iter().map(|fault| format!("Fault        {fault}")));
        if health.is_sound() {
            let originals = if self.deep {
                format!(" and {}", count(health.originals, "original"))
            } else {
                String::new()
            };
            lines.push(format!("Verified     database, index, texts{originals}"));
        }
        lines.push(format!(
            "Last backup  {}",
            backup.map_or("never; see `sessions backup`".into(), |time| time
                .on_screen())
        ));
        for agent in &found {
            lines.push(format!(
                "\n{}: {}",
                agent.agent.product(),
                count(agent.sessions, "session")
            ));
            lines.extend(
                agent
                    .roots
                    .iter()
                    .map(|root| format!("  {}: {}", root.path, root.retention)),
            );
            lines.extend(
                (!agent.skipped.is_empty())
                    .then(|| format!("  not understood, but kept: {}", agent.skipped)),
            );
        }
        app.console.line(lines.join("\n"))
    }
}

#[derive(serde::Serialize)]
struct FoundAgent {
    agent: crate::model::Agent,
    sessions: usize,
    roots: Vec<FoundRoot>,
    skipped: Skipped,
}

#[derive(serde::Serialize)]
struct FoundRoot {
    path: String,
    retention: String,
}

fn agents_found(app: &App, home: &Home) -> Result<Vec<FoundAgent>> {
    let roots = if app.globals.from.is_some() {
        Default::default()
    } else {
        import::known_roots(home, &app.environment)?
    };
    let mut found = Vec::new();
    for &agent in <crate::model::Agent as strum::VariantArray>::VARIANTS {
        let filter = Filter {
            agents: vec![agent],
            ..Filter::default()
        };
        let (all, mut skipped) = (
            home.store
                .read()?
                .sessions(&filter, Depth::Everything, None)?,
            Skipped::default(),
        );
        all.iter()
            .for_each(|session| skipped.add(&session.header.skipped));
        let own = roots
            .iter()
            .filter(|(owner, root)| *owner == agent && root.exists());
        let roots = own.map(|(_, root)| FoundRoot {
            path: root.display().to_string(),
            retention: agents::reader(agent)
                .map(|reader| reader.retention(agent, root))
                .unwrap_or_default(),
        });
        let sessions = home
            .store
            .read()?
            .session_rows(&filter, Depth::TopLevel)?
            .len();
        found.push(FoundAgent {
            agent,
            sessions,
            roots: roots.collect(),
            skipped,
        });
    }
    found.retain(|agent| agent.sessions > 0 || !agent.roots.is_empty());
    Ok(found)
}
