//! Finds what has changed in the agents' folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::checkpoint::Check;
use super::missed::{self, Missed};
use super::pipeline::{self, Job};
use super::reading::Rules;
use super::unread::{self, Unread};
use super::{Progress, Report};
use crate::agents::{self, Source, Walk};
use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::home::{Environment, Home, LockedHome};
use crate::model::Agent;

const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// Folders to look in, each with the agent whose files may be there.
type Roots = BTreeSet<(Agent, PathBuf)>;

#[derive(Clone, Copy)]
pub enum Scan<'a> {
    /// What changed. A file that was refused is left until it changes.
    CatchUp,
    /// Also the files that were refused, so that the user hears of them.
    Thorough,
    /// Only the sources whose name holds this, for a hook that must be quick, and those that
    /// earlier hooks missed. They are looked for in this agent's folders first.
    Only(Agent, &'a str),
}

impl Scan<'_> {
    fn covers(self, source: &Source) -> bool {
        match self {
            Self::CatchUp | Self::Thorough => true,
            Self::Only(_, part) => source.name().contains(part),
        }
    }
}

/// Every root that is looked in, whether or not it exists: the defaults, those seen before, and
/// the config's.
pub fn known_roots(home: &Home, environment: &Environment) -> Result<Roots> {
    let mut roots = Roots::new();
    if home.config.scan_defaults {
        roots.extend(default_roots(environment));
        roots.extend(home.store.connection()?.roots()?);
    }
    for (agent, paths) in &home.config.sources {
        for path in paths {
            roots.insert((*agent, home.folder().join(environment.expand(path))));
        }
    }
    // A later release may have remembered the root of an agent that this one cannot read.
    roots.retain(|(agent, _)| agents::descriptor(*agent).is_some());
    Ok(roots)
}

fn default_roots(environment: &Environment) -> Roots {
    let user_home = environment.user_home();
    let mut roots = Roots::new();
    for descriptor in agents::all() {
        let Some(place) = &descriptor.place else {
            continue;
        };
        for root in place.roots(user_home.as_deref(), &|name| environment.variable(name)) {
            roots.insert((descriptor.agent, root));
        }
    }
    roots
}

/// The current project and the archived ones, for each agent that keeps its history in there.
fn project_roots(home: &Home, environment: &Environment) -> Result<Roots> {
    let mut roots = Roots::new();
    if !home.config.scan_defaults {
        return Ok(roots);
    }
    let archived = home.store.connection()?.projects()?;
    let mut projects: Vec<_> = archived.into_iter().map(PathBuf::from).collect();
    projects.push(Project::of(&environment.cwd, environment.user_home().as_deref()).root);
    projects.retain(|project| project.is_absolute());
    for agent in agents::in_projects() {
        roots.extend(projects.iter().map(|project| (agent, project.clone())));
    }
    Ok(roots)
}

/// Imports the sources whose name holds `name_part`. It waits for another importer no longer than
/// `patience`, and then leaves them to the next import or hook.
pub fn import_for_hook(
    home: &Home,
    environment: &Environment,
    agent: Agent,
    name_part: &str,
    patience: Duration,
) -> Result<()> {
    if home.store.is_read_only() {
        return Ok(());
    }
    let mut locked = home.try_lock()?;
    if locked.is_none() {
        // The note comes first, since the agent may end this process while it waits.
        missed::note(home, name_part)?;
    }
    let deadline = Instant::now() + patience;
    while locked.is_none() && Instant::now() < deadline {
        std::thread::sleep(LOCK_RETRY_INTERVAL);
        locked = home.try_lock()?;
    }
    let home = locked.ok_or_else(|| {
        Error::busy(
            "another import is running, so the newest messages are not archived yet",
            "the next hook or import will archive them",
        )
    })?;
    import_agents(&home, environment, Scan::Only(agent, name_part), &|_, _| {})?;
    Ok(())
}

pub fn import_agents(
    home: &LockedHome,
    environment: &Environment,
    scan: Scan,
    progress: Progress,
) -> Result<Report> {
    let mut report = Report::default();
    let roots = known_roots(home, environment)?;
    let missed = Missed::read(home)?;
    let mut sources = Vec::new();
    if let Scan::Only(caller, _) = scan
        && missed.name_parts.is_empty()
    {
        let mut own_roots = roots.clone();
        own_roots.retain(|(agent, _)| *agent == caller);
        sources = discover(home, &own_roots, scan, &missed, &mut report)?;
    }
    // An agent may call the hooks that were set up for another.
    if sources.is_empty() {
        sources = discover(home, &roots, scan, &missed, &mut report)?;
    }
    import_changed(home, environment, scan, &sources, progress, &mut report)?;
    missed.clear()?;
    if !matches!(scan, Scan::Only(..)) {
        // These come second, as the sessions that were just read may have named new projects.
        let mut projects = project_roots(home, environment)?;
        projects.retain(|root| !roots.contains(root));
        let sources = discover(home, &projects, scan, &missed, &mut report)?;
        import_changed(home, environment, scan, &sources, progress, &mut report)?;
    }
    let unread = std::mem::take(&mut report.unread);
    report.failures.extend(unread::failures(unread));
    if report.sessions.is_empty() {
        // An import that was killed may have left this undone.
        let mut writer = home.store.writer()?;
        writer.link_new_sessions(Agent::fork_style)?;
        writer.commit()?;
    }
    Ok(report)
}

/// Lists the sources that a scan covers. A default root that has any is remembered, so that it is
/// found again without the variable that named it, as under cron.
fn discover(
    home: &LockedHome,
    roots: &Roots,
    scan: Scan,
    missed: &Missed,
    report: &mut Report,
) -> Result<Vec<Source>> {
    let remembered = home.store.connection()?.roots()?;
    let mut visited = BTreeSet::new();
    let mut sources = Vec::new();
    for (agent, root) in roots {
        let agent = *agent;
        // There may be thousands of projects, too many to resolve or to remember.
        let is_project = agents::in_projects().any(|other| other == agent);
        // Most roots are of agents that are not installed, and each must cost as little as can be.
        if !is_project && matches!(root.try_exists(), Ok(false)) {
            continue;
        }
        // Through a link, two roots may be one folder.
        if !is_project && !visited.insert((agent, files::real_path(root))) {
            continue;
        }
        let mut walk = Walk::new(root);
        if let Scan::Only(_, part) = scan {
            walk.wanted = [missed.name_parts.as_slice(), &[part.into()]].concat();
        }
        agents::reader(agent)?.discover(agent, &mut walk);

        // The config's roots are not remembered, so that taking one out of it is enough.
        let is_default =
            !is_project && home.config.scan_defaults && !is_configured(home, agent, root);
        if is_default && !walk.sources.is_empty() && !remembered.contains(&(agent, root.clone())) {
            home.store
                .write(|writer| writer.remember_root(agent, &root.to_string_lossy()))?;
        }
        if matches!(scan, Scan::Thorough) && !is_project {
            report.unread.extend(Unread::passed_over(agent, &walk));
        }
        report.found += walk.sources.len();
        report.failures.extend(walk.failures);
        sources.extend(walk.sources);
    }
    sources.retain(|source| scan.covers(source) || missed.includes(source.name()));
    Ok(sources)
}

fn is_configured(home: &Home, agent: Agent, root: &Path) -> bool {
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
    if sources.is_empty() {
        return Ok(());
    }
    let lifted_a_tombstone = import_pass(home, environment, scan, sources, progress, report)?;
    if lifted_a_tombstone {
        // The first pass only noticed that a pruned session has a new message. This one reads it.
        import_pass(home, environment, scan, sources, progress, report)?;
    }
    Ok(())
}

/// Reads the sources whose fingerprint has changed. Returns whether a tombstone was lifted.
fn import_pass(
    home: &LockedHome,
    environment: &Environment,
    scan: Scan,
    sources: &[Source],
    progress: Progress,
    report: &mut Report,
) -> Result<bool> {
    let refused_count_as_seen = !matches!(scan, Scan::Thorough);
    let rules = Rules {
        overrides_tombstones: false,
        check: match scan {
            Scan::Only(..) => Check::Samples,
            Scan::CatchUp | Scan::Thorough => Check::Whole,
        },
        seen: home.store.connection()?.sources(refused_count_as_seen)?,
        ..Rules::named(home, environment)
    };
    let mut latest_writes = BTreeMap::new();
    for source in sources {
        let latest = latest_writes.entry(source.agent).or_default();
        *latest = last_write(source).max(*latest);
    }
    let mut jobs = Vec::new();
    for source in sources {
        let state = pipeline::state_of(&rules, source, source.name(), &sizes_and_times(source));
        if rules.seen.get(&state.key) != Some(&state.fingerprint) {
            jobs.push(Job {
                source: source.clone(),
                is_foreign: false,
                state: Some(state),
                is_latest: latest_writes.get(&source.agent) == Some(&last_write(source)),
            });
        }
    }
    if jobs.is_empty() {
        return Ok(false);
    }
    pipeline::run(home, &rules, jobs, progress, report)
}

fn last_write(source: &Source) -> Option<SystemTime> {
    let transcripts = source.files.iter().filter(|file| file.is_transcript);
    transcripts.map(|file| file.modified).max()
}

/// What tells of a change without opening a file.
fn sizes_and_times(source: &Source) -> Vec<u8> {
    let mut bytes = Vec::new();
    // The originals hold only the rows that a reader knew of, so a later one must look again.
    if source.is_database {
        bytes.extend(agents::reader_version(source.agent).0.to_le_bytes());
    }
    for file in &source.files {
        let modified = file.modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        bytes.extend(file.name.bytes());
        bytes.extend(file.size.to_le_bytes());
        bytes.extend(modified.as_nanos().to_le_bytes());
        bytes.extend(file.content.iter().flatten());
    }
    bytes
}
