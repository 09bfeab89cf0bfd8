//! Finds what has changed in the agents' folders.

use std::collections::BTreeSet;
use std::path::PathBuf;

use strum::VariantArray;

use super::pipeline::{self, Job};
use super::reading::Rules;
use super::{Progress, Report};
use crate::agents::{self, Source, Walk};
use crate::error::Result;
use crate::home::LockedHome;
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::Agent;

#[derive(Clone, Copy)]
pub enum Scan<'a> {
    /// What changed. A file that was refused is left until it changes.
    CatchUp,
    /// Also the files that were refused, so that the user hears of them.
    Thorough,
    /// Only the sources whose name holds this, for a hook that must be quick.
    Only(&'a str),
}

/// Every root that is looked in, whether or not it exists: the defaults, those seen before, and the config's.
pub fn known_roots(home: &Home, environment: &Environment) -> Result<BTreeSet<(Agent, PathBuf)>> {
    let mut roots = BTreeSet::new();
    if home.config.scan_defaults {
        for &agent in Agent::VARIANTS {
            let place = agents::place(agent);
            let defaults = place.map(|place| {
                place.roots(environment.user_home().as_deref(), &|name| {
                    environment.variable(name)
                })
            });
            roots.extend(defaults.into_iter().flatten().map(|root| (agent, root)));
        }
        roots.extend(home.store.connection()?.roots()?);
    }
    for (agent, paths) in &home.config.sources {
        roots.extend(
            paths
                .iter()
                .map(|path| (*agent, home.folder().join(environment.expand(path)))),
        );
    }
    Ok(roots)
}

/// Contxt keeps its database inside each project.
fn project_roots(home: &Home, environment: &Environment) -> Result<BTreeSet<(Agent, PathBuf)>> {
    if !home.config.scan_defaults {
        return Ok(BTreeSet::new());
    }
    let here = Project::of(&environment.cwd, environment.user_home().as_deref()).root;
    let known = home
        .store
        .connection()?
        .projects()?
        .into_iter()
        .map(PathBuf::from);
    Ok(known
        .chain([here])
        .filter(|root| root.is_absolute())
        .map(|root| (Agent::Contxt, root))
        .collect())
}

/// Imports unless that would mean waiting for another importer, or the database is read-only.
pub fn catch_up(
    home: &Home,
    environment: &Environment,
    scan: Scan,
    progress: Progress,
) -> Result<Option<Report>> {
    if home.store.is_read_only() {
        return Ok(None);
    }
    match home.try_lock()? {
        Some(home) => import_agents(&home, environment, scan, progress).map(Some),
        None => Ok(None),
    }
}

pub fn import_agents(
    home: &LockedHome,
    environment: &Environment,
    scan: Scan,
    progress: Progress,
) -> Result<Report> {
    let (mut report, mut roots) = (Report::default(), known_roots(home, environment)?);
    let sources = discover(home, &roots, &mut report)?;
    import_changed(home, environment, scan, &sources, progress, &mut report)?;
    if !matches!(scan, Scan::Only(_)) {
        // After the others, which may have named new projects.
        roots = &project_roots(home, environment)? - &roots;
        let sources = discover(home, &roots, &mut report)?;
        import_changed(home, environment, scan, &sources, progress, &mut report)?;
    }
    if report.sessions.is_empty() {
        // An import that was killed may have left this undone.
        let mut writer = home.store.writer()?;
        writer.link_new_sessions(crate::Agent::fork_style)?;
        writer.commit()?;
    }
    Ok(report)
}

fn discover(
    home: &Home,
    roots: &BTreeSet<(Agent, PathBuf)>,
    report: &mut Report,
) -> Result<Vec<Source>> {
    let (mut sources, mut visited, remembered) = (
        Vec::new(),
        BTreeSet::new(),
        home.store.connection()?.roots()?,
    );
    for (agent, root) in roots {
        if *agent != Agent::Contxt && !visited.insert((agent, crate::files::real_path(root))) {
            continue;
        }
        let mut walk = Walk::new(root);
        agents::reader(*agent)?.discover(*agent, &mut walk);
        // The config's roots are not remembered, so that taking one out of it is enough.
        let is_fleeting = *agent != Agent::Contxt
            && home.config.scan_defaults
            && !is_configured(home, *agent, root);
        if is_fleeting && !walk.sources.is_empty() && !remembered.contains(&(*agent, root.clone()))
        {
            home.store
                .write(|writer| writer.remember_root(*agent, &root.to_string_lossy()))?;
        }
        report.found += walk.sources.len();
        report.failures.extend(walk.failures);
        sources.extend(walk.sources);
    }
    Ok(sources)
}

fn is_configured(home: &Home, agent: Agent, root: &std::path::Path) -> bool {
    let mut configured = home.config.sources.get(&agent).into_iter().flatten();
    configured.any(|path| root.ends_with(path.strip_prefix("~").unwrap_or(path)))
}

fn import_changed(
    home: &LockedHome,
    environment: &Environment,
    scan: Scan,
    sources: &[Source],
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    // A second pass reads the sessions whose tombstones the first one lifted.
    for _ in (0..2).filter(|_| !sources.is_empty()) {
        let seen = home
            .store
            .connection()?
            .sources(!matches!(scan, Scan::Thorough))?;
        let rules = Rules {
            overrides_tombstones: false,
            seen,
            ..Rules::named(home, environment)
        };
        let mut jobs = Vec::new();
        for source in sources
            .iter()
            .filter(|source| !matches!(scan, Scan::Only(part) if !source.name().contains(part)))
        {
            let state = pipeline::state_of(&rules, source, source.name(), &outward_state(source));
            if rules.seen.get(&state.key) != Some(&state.fingerprint) {
                jobs.push(Job {
                    source: source.clone(),
                    is_foreign: false,
                    state: Some(state),
                });
            }
        }
        if jobs.is_empty() || !pipeline::run(home, &rules, jobs, progress, report)? {
            break;
        }
    }
    Ok(())
}

/// What tells of a change without opening a file.
fn outward_state(source: &Source) -> Vec<u8> {
    let mut state = Vec::new();
    for file in &source.files {
        let modified = file
            .modified
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap_or_default();
        state.extend(
            file.name
                .bytes()
                .chain(file.size.to_le_bytes())
                .chain(modified.as_nanos().to_le_bytes()),
        );
        state.extend(file.content.iter().flatten());
    }
    state
}
