//! Paths that the user names: transcripts, folders, homes, exports and backups.

use std::path::{Path, PathBuf};

use super::pipeline::{self, Job};
use super::reading::Rules;
use super::{Progress, Report, known_roots};
use crate::agents::{self, Files, Probe, Source, Walk};
use crate::bundle::{self, Merger, Trust};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::LockedHome;
use crate::home::{self, Environment};
use crate::model::{Agent, Filter};
use crate::store::{Depth, Store, Texts};

const FORMATS: &str = "we read Claude Code, CrabCode, Codex, Gemini CLI, OpenCode, EdgeCrab, Hermes and Contxt, \
    OpenAI- and Anthropic-style message lists, and our own exports and backups";
const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "zst", "db", "sqlite"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// The user says that it is theirs.
    Mine,
    /// Theirs if it lies in their agents' folders or is a backup of this archive.
    Inferred,
    /// Nobody's: it is only being looked at.
    Foreign,
}

enum Found {
    Source(Source),
    Bundle(PathBuf),
    Backup(PathBuf),
}

pub fn import_paths(
    home: &LockedHome,
    environment: &Environment,
    paths: &[PathBuf],
    ownership: Ownership,
    progress: Progress,
) -> Result<Report> {
    let (mut report, mut jobs) = (Report::default(), Vec::new());
    let roots: Vec<_> = known_roots(home, environment)?
        .iter()
        .map(|(_, root)| files::real_path(root))
        .collect();
    for path in paths {
        let mut search = Search::default();
        search.start(&environment.resolve(path));
        report.failures.extend(search.failures);
        report.found += search.found.len();
        for found in search.found {
            let merged = match found {
                Found::Source(source) => {
                    let is_in_root = roots
                        .iter()
                        .any(|root| source.path(source.name()).starts_with(root));
                    let is_own = ownership == Ownership::Mine
                        || (ownership == Ownership::Inferred && is_in_root);
                    jobs.push(Job::named(source, !is_own));
                    Ok(())
                }
                Found::Bundle(path) => import_bundle(home, &path, ownership, &mut report),
                Found::Backup(path) => import_backup(home, &path, ownership, progress, &mut report),
            };
            match merged {
                Err(error @ Error::Database(_)) if !error.is_damage() => return Err(error),
                other => report.failures.extend(other.err()),
            }
        }
    }
    pipeline::run(
        home,
        &Rules::named(home, environment),
        jobs,
        progress,
        &mut report,
    )?;
    Ok(report)
}

#[derive(Default)]
struct Search {
    found: Vec<Found>,
    failures: Vec<Error>,
    /// Files that came with a transcript, and are none themselves.
    side_files: foldhash::HashSet<PathBuf>,
}

impl Search {
    fn start(&mut self, path: &Path) {
        let refusal =
            |problem: &str| Error::invalid(format!("{}: {problem}", path.display()), FORMATS);
        match path.metadata().at(path) {
            Ok(metadata) if metadata.is_dir() => {
                self.folder(path, 12);
                if self.found.is_empty() && self.failures.is_empty() {
                    self.failures.push(refusal("it holds no transcripts"));
                }
            }
            Ok(_) => match identify(path) {
                Ok(Some(found)) => self.found.push(found),
                Ok(None) => {
                    let cause = agents::flaw(path)
                        .map(|flaw| format!(": {flaw}"))
                        .unwrap_or_default();
                    self.failures
                        .push(refusal(&format!("this is no transcript{cause}")));
                }
                Err(error) => self.failures.push(error),
            },
            Err(error) => self.failures.push(error),
        }
    }

    fn folder(&mut self, folder: &Path, depth: usize) {
        if folder.join(home::DATABASE).is_file() {
            return self.found.push(Found::Backup(folder.join(home::DATABASE)));
        }
        let before = self.found.len();
        for &agents::Descriptor {
            agent,
            reader: format,
            ..
        } in agents::all()
        {
            let as_home = agents::place(agent).map(|place| (folder.join(place.default), true));
            for (root, is_certain) in as_home.into_iter().chain([(folder.to_owned(), false)]) {
                let mut walk = Walk::new(&root);
                format.discover(agent, &mut walk);
                // Any folder can have a `sessions/` or `projects/` in it.
                let is_theirs = |source: &Source| matches!(identify(&source.path(source.name())), Ok(Some(Found::Source(found))) if found.agent == agent);
                if !walk.sources.is_empty()
                    && (is_certain || walk.sources.iter().take(20).any(is_theirs))
                {
                    self.failures.extend(walk.failures);
                    self.found
                        .extend(walk.sources.into_iter().map(Found::Source));
                }
            }
        }
        if self.found.len() > before {
            return;
        }
        let mut walk = Walk::new(folder);
        let listing = walk.list("");
        self.failures.extend(walk.failures);
        for path in listing.files.iter().map(|file| folder.join(&file.name)) {
            let may_be_one = path.extension().is_some_and(|found| {
                EXTENSIONS
                    .iter()
                    .any(|known| found.eq_ignore_ascii_case(known))
            });
            match (may_be_one && !self.side_files.contains(&path))
                .then(|| identify(&path))
                .transpose()
                .map(Option::flatten)
            {
                Ok(Some(found)) => {
                    if let Found::Source(source) = &found {
                        self.side_files
                            .extend(source.files.iter().map(|file| source.path(&file.name)));
                    }
                    self.found.push(found);
                }
                Ok(None) => {}
                Err(error) => self.failures.push(error),
            }
        }
        for below in listing
            .folders
            .iter()
            .filter(|name| depth > 0 && ![".git", "node_modules"].contains(&name.as_str()))
        {
            if !folder.join(below).is_symlink() {
                self.folder(&folder.join(below), depth - 1);
            }
        }
    }
}

fn identify(path: &Path) -> Result<Option<Found>> {
    let probe = agents::probe(path)?;
    Ok(if probe.has_tables(&["sessions", "texts", "tombstones"]) {
        Some(Found::Backup(path.into()))
    } else if matches!(&probe, Probe::Records(records) if records.iter().any(bundle::is_first_line))
    {
        Some(Found::Bundle(path.into()))
    } else {
        // Claude Code's test is loose, and that for a plain list is the loosest.
        let order = [
            Agent::Codex,
            Agent::Gemini,
            Agent::Opencode,
            Agent::Edgecrab,
            Agent::Contxt,
            Agent::Claude,
            Agent::Sessions,
        ];
        order
            .iter()
            .find_map(|agent| agents::reader(*agent).ok()?.recognise(path, &probe))
            .map(Found::Source)
    })
}

fn import_bundle(
    home: &LockedHome,
    path: &Path,
    ownership: Ownership,
    report: &mut Report,
) -> Result<()> {
    let trust = match ownership {
        Ownership::Mine => Trust::Own,
        Ownership::Inferred if path.starts_with(files::real_path(&home.trash())) => Trust::AsStored,
        _ => Trust::Foreign,
    };
    let source = Source::single(Agent::Sessions, path, &[])
        .ok_or(std::io::ErrorKind::NotFound)
        .at(path)?;
    let mut merger = Merger::new(&home.store, trust)?;
    let read = bundle::read_from(
        agents::open_transcript(&source, source.name())?,
        path,
        &mut |record| merger.take(record),
    );
    if !matches!(read, Err(Error::Database(_))) {
        merger.finish()?;
        report.add(&mut merger.writer.tally);
    }
    read.and_then(|()| merger.verify(path))
}

pub fn import_backup(
    home: &LockedHome,
    path: &Path,
    ownership: Ownership,
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    if files::real_path(home.store.path()) == path {
        return Err(Error::invalid(
            format!("{} is this archive itself", path.display()),
            "name a backup",
        ));
    }
    let (mut backup, scratch) = (
        Store::open_read_only(path)?,
        tempfile::tempdir().at(std::env::temp_dir())?,
    );
    if !backup.is_current()? {
        backup.copy_to(&scratch.path().join(home::DATABASE))?;
        backup = Store::open(&scratch.path().join(home::DATABASE))?;
    }
    let (from, ours) = (backup.read()?, home.store.connection()?);
    let kin = format!("kin {}", from.uuid()?);
    // An empty archive has nothing to protect, and is what a person has after losing theirs.
    let is_ours =
        from.uuid()? == ours.uuid()? || ours.meta(&kin)?.is_some() || ours.revisions()?.is_empty();
    let is_trusted = ownership == Ownership::Mine || (ownership == Ownership::Inferred && is_ours);
    let mut merger = Merger::new(
        &home.store,
        if is_trusted {
            Trust::AsStored
        } else {
            Trust::Foreign
        },
    )?;
    if is_trusted {
        merger.writer.set_meta(&kin, "")?;
        if ours.revisions()?.is_empty() {
            merger.writer.copy_tombstones(&from)?;
        }
    } else if ownership == Ownership::Inferred {
        report.notes.push(format!(
            "{} is another archive's backup; if it is yours, import it with --mine",
            path.display()
        ));
    }
    let sessions = from.sessions(&Filter::default(), Depth::Everything, None)?;
    for (done, session) in (1..).zip(sessions.iter().rev()) {
        let mut copy = |texts| {
            bundle::session(&from, session.id(), texts, None, &mut |record| {
                merger.take(record)
            })
        };
        match copy(Texts::Verified) {
            Err(error) if error.is_damage() => {
                copy(Texts::Salvaged).or_else(|again| {
                    if again.is_damage() {
                        Ok(false)
                    } else {
                        Err(again)
                    }
                })?;
                report.failures.push(Error::damaged_input(
                    format!("{}: session {}: {error}", path.display(), session.id()),
                    "",
                ));
            }
            other => drop(other?),
        }
        progress(
            done * backup.bytes()? / sessions.len() as u64,
            backup.bytes()?,
        );
    }
    merger.finish()?;
    report.add(&mut merger.writer.tally);
    if is_trusted {
        restore_memories(&home::beside(path, home::MEMORIES), &home.memories())?;
    }
    merger.verify(path)
}

/// Only those that are missing: an old backup undoes no edit.
fn restore_memories(from: &Path, to: &Path) -> Result<()> {
    for file in Walk::new(from)
        .side_files("")
        .into_iter()
        .filter(|file| !to.join(&file.name).exists())
    {
        files::write(
            &to.join(&file.name),
            files::read_bytes(&from.join(&file.name))?.unwrap_or_default(),
        )?;
    }
    Ok(())
}
