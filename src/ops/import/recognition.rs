//! Finds out what a named path is, or what a named folder holds. The readers' own tests decide.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::agents::{self, Descriptor, Files, Probe, Source, Walk};
use crate::bundle;
use crate::error::{At, Error, Result};
use crate::home;
use crate::model::Agent;

/// In a folder, other files are not opened.
const EXTENSIONS: [&str; 8] = [
    "json", "jsonl", "ndjson", "zst", "db", "sqlite", "vscdb", "zip",
];
const SKIPPED_FOLDERS: [&str; 2] = [".git", "node_modules"];
const DEEPEST_FOLDER: usize = 12;
/// How many files are opened to tell an agent's root from a folder that only looks like one.
const FILES_SAMPLED: usize = 20;
/// The tables by which a database is known as one of ours.
const OUR_TABLES: [&str; 3] = ["sessions", "texts", "tombstones"];

pub enum Found {
    Source(Source),
    Bundle(PathBuf),
    /// The database of a backup, or of any other archive.
    Backup(PathBuf),
}

#[derive(Default)]
pub struct Search {
    pub found: Vec<Found>,
    pub failures: Vec<Error>,
    /// Files that came with a transcript, and are none themselves.
    side_files: foldhash::HashSet<PathBuf>,
}

/// All that can be imported at or below a path. Where there is nothing, a failure says why.
pub fn search(path: &Path) -> Search {
    let mut search = Search::default();
    if let Err(error) = search.add_named(path) {
        search.failures.push(error);
    }
    search
}

impl Search {
    fn add_named(&mut self, path: &Path) -> Result<()> {
        if path.metadata().at(path)?.is_dir() {
            self.add_folder(path, DEEPEST_FOLDER);
            if self.found.is_empty() && self.failures.is_empty() {
                return Err(refusal(path, "it holds no transcripts"));
            }
            return Ok(());
        }
        let Some(found) = identify(path)? else {
            return Err(match agents::flaw(path) {
                Some(flaw) => refusal(path, &format!("this is no transcript: {flaw}")),
                None => refusal(path, "this is no transcript"),
            });
        };
        self.found.push(found);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, levels_left: usize) {
        let database = folder.join(home::DATABASE);
        if database.is_file() {
            self.found.push(Found::Backup(database));
            return;
        }
        let found_before = self.found.len();
        for descriptor in agents::all() {
            self.add_sources_of(descriptor, folder);
        }
        if self.found.len() > found_before {
            self.add_nested_roots(folder);
            return;
        }

        let mut walk = Walk::new(folder);
        let listing = walk.list("");
        self.failures.extend(walk.failures);
        for file in &listing.files {
            self.add_loose_file(&folder.join(&file.name));
        }
        for name in &listing.folders {
            let below = folder.join(name);
            let is_skipped = SKIPPED_FOLDERS.contains(&name.as_str()) || below.is_symlink();
            if levels_left > 0 && !is_skipped {
                self.add_folder(&below, levels_left - 1);
            }
        }
    }

    /// Tries the folder as someone's home, and then as the agent's root itself.
    fn add_sources_of(&mut self, descriptor: &Descriptor, folder: &Path) {
        if let Some(place) = &descriptor.place {
            for root in place.roots(Some(folder), &|_| None) {
                let walk = discover(descriptor, &root);
                if !walk.sources.is_empty() {
                    self.add_walk(walk);
                }
            }
            // Loose files are identified one by one, since other agents' may lie among them.
            if let Some(bare) = &place.bare_folder
                && (bare.is_one)(folder)
            {
                return;
            }
        }
        // Any folder can have a `sessions/` or `projects/` in it, so the files must bear it out.
        let walk = discover(descriptor, folder);
        let mut sample = walk.sources.iter().take(FILES_SAMPLED);
        if sample.any(|source| is_written_by(descriptor.agent, source)) {
            self.add_walk(walk);
        }
    }

    /// An agent's root is not searched, but may hold another agent's, as an editor's folder holds
    /// those of its extensions.
    fn add_nested_roots(&mut self, folder: &Path) {
        // Only how the roots lie to each other matters, so any folder can stand for the home.
        let roots_of = |descriptor: &Descriptor| {
            let places = descriptor.place.iter();
            Vec::from_iter(places.flat_map(|place| place.roots(Some(folder), &|_| None)))
        };
        let all_roots: BTreeSet<_> = agents::all().flat_map(roots_of).collect();
        for descriptor in agents::all() {
            let mut nested = BTreeSet::new();
            for root in roots_of(descriptor) {
                let outer = root
                    .ancestors()
                    .skip(1)
                    .find(|above| all_roots.contains(*above));
                let below = outer.and_then(|outer| root.strip_prefix(outer).ok());
                nested.extend(below.map(|below| folder.join(below)));
            }
            for root in nested {
                self.add_walk(discover(descriptor, &root));
            }
        }
    }

    fn add_walk(&mut self, walk: Walk) {
        self.failures.extend(walk.failures);
        self.found
            .extend(walk.sources.into_iter().map(Found::Source));
    }

    /// A file that nobody named, so it is no failure if it is something else.
    fn add_loose_file(&mut self, path: &Path) {
        let extension = path.extension().unwrap_or_default();
        let has_known_extension = EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known));
        if !has_known_extension || self.side_files.contains(path) {
            return;
        }
        match identify(path) {
            Ok(Some(found)) => {
                if let Found::Source(source) = &found {
                    let paths = source.files.iter().map(|file| source.path(&file.name));
                    self.side_files.extend(paths);
                }
                self.found.push(found);
            }
            // A download that broke off must not pass for an export that was imported.
            Ok(None) if agents::may_be_export(path) => {
                if let Some(flaw) = agents::flaw(path) {
                    let problem = format!("{}: {flaw}", path.display());
                    self.failures.push(Error::invalid(problem, ""));
                }
            }
            Ok(None) => {}
            Err(error) => self.failures.push(error),
        }
    }
}

fn discover(descriptor: &Descriptor, root: &Path) -> Walk {
    let mut walk = Walk::new(root);
    descriptor.reader.discover(descriptor.agent, &mut walk);
    walk
}

fn is_written_by(agent: Agent, source: &Source) -> bool {
    match identify(&source.path(source.name())) {
        Ok(Some(Found::Source(recognised))) => recognised.agent == agent,
        _ => false,
    }
}

fn identify(path: &Path) -> Result<Option<Found>> {
    let probe = agents::probe(path)?;
    if probe.has_tables(&OUR_TABLES) {
        return Ok(Some(Found::Backup(path.into())));
    }
    if let Probe::Records(records) = &probe
        && records.iter().any(bundle::is_first_line)
    {
        return Ok(Some(Found::Bundle(path.into())));
    }
    Ok(agents::recognise(path, &probe).map(Found::Source))
}

fn refusal(path: &Path, problem: &str) -> Error {
    let formats = agents::formats();
    Error::invalid(
        format!("{}: {problem}", path.display()),
        format!("we read {formats}, and our own exports and backups"),
    )
}
