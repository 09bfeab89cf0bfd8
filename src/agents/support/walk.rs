//! Looks through an agent's folders for sources, without opening any file.

use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::source::{Source, SourceFile};
use crate::error::Error;
use crate::model::Agent;
use crate::platform::disk;

/// How deep a session's side files are looked for.
const SIDE_FILE_DEPTH: usize = 6;

/// The entries of one folder, named from the root and sorted.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<SourceFile>,
    pub folders: Vec<String>,
}

/// What a walk does at a symbolic link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Follow,
    Skip,
}

/// A search of one root. A folder that cannot be read is noted, and the rest go on.
pub struct Walk {
    pub root: PathBuf,
    pub sources: Vec<Source>,
    pub failures: Vec<Error>,
    /// The last file to be written in the sub-folders that were listed, be it a source or not.
    pub newest_nested: Option<SourceFile>,
    /// Unless this is empty, only the sources whose names hold one of these need to be found.
    pub wanted: Vec<String>,
}

impl Walk {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.into(),
            sources: Vec::new(),
            failures: Vec::new(),
            newest_nested: None,
            wanted: Vec::new(),
        }
    }

    pub fn found(&mut self, agent: Agent, files: Vec<SourceFile>) {
        self.sources.push(Source::new(agent, &self.root, files));
    }

    /// Follows links: people move projects and transcripts to other disks.
    pub fn list(&mut self, folder: &str) -> Listing {
        self.entries(folder, Links::Follow, &[])
    }

    /// For a folder whose entries are named after sessions' UUIDs. If those are all that is wanted,
    /// it leaves out the other entries, without a look at any of them.
    pub fn list_sessions(&mut self, folder: &str) -> Listing {
        let is_uuid = |part: &String| uuid::Uuid::try_parse(part).is_ok();
        let mut parts = self.wanted.clone();
        if !parts.iter().all(is_uuid) {
            parts.clear();
        }
        self.entries(folder, Links::Follow, &parts)
    }

    /// The regular files below a folder. Links are skipped, so nothing outside it is ever archived.
    pub fn side_files(&mut self, folder: &str) -> Vec<SourceFile> {
        match fs::symlink_metadata(self.root.join(folder)) {
            Ok(metadata) if metadata.is_dir() => {
                self.files_below(folder, Links::Skip, SIDE_FILE_DEPTH)
            }
            _ => Vec::new(),
        }
    }

    /// The files in a folder and its sub-folders. A `depth` of 1 is the folder alone.
    pub fn files_below(&mut self, folder: &str, links: Links, depth: usize) -> Vec<SourceFile> {
        let Listing { mut files, folders } = self.entries(folder, links, &[]);
        if depth > 1 {
            for folder in &folders {
                files.extend(self.files_below(folder, links, depth - 1));
            }
        }
        files
    }

    /// With `name_parts`, only the entries whose names hold one of them.
    fn entries(&mut self, folder: &str, links: Links, name_parts: &[String]) -> Listing {
        let path = self.root.join(folder);
        let mut listing = Listing::default();
        let entries = match fs::read_dir(&path) {
            Ok(entries) => entries,
            Err(source) => {
                if !matches!(
                    source.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory
                ) {
                    self.failures.push(Error::Io { path, source });
                }
                return listing;
            }
        };
        let is_wanted = |entry: &DirEntry| {
            let holds = |part: &String| entry.file_name().to_string_lossy().contains(part);
            name_parts.is_empty() || name_parts.iter().any(holds)
        };
        for entry in entries.flatten().filter(is_wanted) {
            if let Err(source) = listing.add(folder, &entry, links) {
                let path = entry.path();
                self.failures.push(Error::Io { path, source });
            }
        }
        listing.files.sort_by(|a, b| a.name.cmp(&b.name));
        listing.folders.sort();
        if !folder.is_empty() {
            let written = listing.files.iter().filter(|file| file.size > 0);
            let candidates = written.chain(&self.newest_nested);
            self.newest_nested = candidates.max_by_key(|file| file.modified).cloned();
        }
        listing
    }
}

impl Listing {
    fn add(&mut self, folder: &str, entry: &DirEntry, links: Links) -> io::Result<()> {
        let Ok(own_name) = entry.file_name().into_string() else {
            return Err(io::Error::other("its name is not Unicode"));
        };
        let name = if folder.is_empty() {
            own_name
        } else {
            format!("{folder}/{own_name}")
        };
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        let metadata = if is_link && links == Links::Follow {
            fs::metadata(entry.path())
        } else {
            disk::current_metadata(entry)
        };
        match metadata {
            Ok(metadata) if metadata.is_dir() => self.folders.push(name),
            Ok(metadata) if metadata.is_file() => self
                .files
                .push(SourceFile::described(name, false, &metadata)),
            Ok(_) => {}
            // The agent removed it since the folder was read. A broken link is worth a report.
            Err(error) if error.kind() == ErrorKind::NotFound && !is_link => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
