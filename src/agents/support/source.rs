//! The files of a session on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::agents::Files;
use crate::error::Error;
use crate::files;
use crate::model::{Agent, Timestamp};

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Below the root, with forward slashes.
    pub name: String,
    pub is_transcript: bool,
    /// No more than this is read, so that the messages and the original agree while the agent goes on writing.
    pub size: u64,
    pub modified: SystemTime,
    /// For what is no file of its own: the rows of a database, or one session's line in a shared index.
    pub content: Option<Vec<u8>>,
}

impl SourceFile {
    /// `None` unless it is a regular file. Only a transcript may be a link to one.
    pub fn find(root: &Path, name: &str, is_transcript: bool) -> Option<Self> {
        let path = root.join(name);
        let metadata = if is_transcript {
            fs::metadata(path)
        } else {
            fs::symlink_metadata(path)
        };
        metadata
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|metadata| Self::described(name.into(), is_transcript, &metadata))
    }

    fn described(name: String, is_transcript: bool, metadata: &fs::Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self {
            name,
            is_transcript,
            size: metadata.len(),
            modified,
            content: None,
        }
    }

    pub fn in_memory(name: String, is_transcript: bool, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        Self {
            name,
            is_transcript,
            size: content.len() as u64,
            modified: SystemTime::UNIX_EPOCH,
            content: Some(content),
        }
    }

    pub fn transcript(self) -> Self {
        Self {
            is_transcript: true,
            ..self
        }
    }
}

/// The files of one session, or one database of many.
#[derive(Clone, Debug)]
pub struct Source {
    pub agent: Agent,
    pub root: PathBuf,
    /// The first one names the source.
    pub files: Vec<SourceFile>,
    pub is_database: bool,
}

impl Source {
    pub fn new(agent: Agent, root: &Path, files: Vec<SourceFile>) -> Self {
        Self {
            agent,
            root: root.into(),
            files,
            is_database: false,
        }
    }

    /// A database with its WAL, whose size and time tell of a change without opening either.
    pub fn database(agent: Agent, root: &Path, name: &str) -> Option<Self> {
        let wal = SourceFile::find(root, &format!("{name}-wal"), false).filter(|wal| wal.size > 0);
        let files = [SourceFile::find(root, name, true)?]
            .into_iter()
            .chain(wal)
            .collect();
        Some(Self {
            is_database: true,
            ..Self::new(agent, root, files)
        })
    }

    /// A transcript, named from its ancestor `folder` on where it has one, as it would be below the agent's root.
    pub fn single(agent: Agent, path: &Path, folders: &[&str]) -> Option<Self> {
        let anchor = path
            .ancestors()
            .skip(1)
            .take(6)
            .find(|folder| folders.contains(&files::name_of(folder)));
        let root = anchor.unwrap_or(path).parent()?;
        let name = path
            .strip_prefix(root)
            .ok()?
            .to_str()?
            .replace(std::path::MAIN_SEPARATOR, "/");
        Some(Self::new(
            agent,
            root,
            vec![SourceFile::find(root, &name, true)?],
        ))
    }

    pub fn name(&self) -> &str {
        self.files.first().map_or("", |file| &file.name)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    pub fn add(&mut self, file: SourceFile) {
        if self.files.iter().all(|held| held.name != file.name) {
            self.files.push(file);
        }
    }
}

impl Files for Source {
    fn names(&self, of_transcripts: bool) -> Vec<String> {
        let mut names: Vec<_> = self
            .files
            .iter()
            .filter(|file| file.is_transcript == of_transcripts)
            .map(|file| file.name.clone())
            .collect();
        names.sort();
        names
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        let file = self.files.iter().find(|file| file.name == name);
        if let Some(content) = file.and_then(|file| file.content.as_deref()) {
            return Ok(Box::new(content));
        }
        let size = match file {
            Some(file) => Some(file.size),
            // A transcript can name any file: it must be a regular one, and no link may lead out of the root.
            None if files::stays_inside(name)
                && self
                    .path(name)
                    .canonicalize()?
                    .starts_with(self.root.canonicalize()?) =>
            {
                SourceFile::find(&self.root, name, false).map(|file| file.size)
            }
            None => None,
        };
        let size = size.ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(File::open(self.path(name))?.take(size)))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn modified(&self, name: &str) -> Timestamp {
        self.files
            .iter()
            .find(|file| file.name == name)
            .map(|file| file.modified.into())
            .unwrap_or_default()
    }
}

/// The entries of one folder, named from the root.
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
}

impl Walk {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.into(),
            sources: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn found(&mut self, agent: Agent, files: Vec<SourceFile>) {
        self.sources.push(Source::new(agent, &self.root, files));
    }

    /// Follows links: people move projects and transcripts to other disks.
    pub fn list(&mut self, folder: &str) -> Listing {
        self.entries(folder, true)
    }

    /// The regular files below a folder. Links are not followed, so nothing outside it is ever archived.
    pub fn side_files(&mut self, folder: &str) -> Vec<SourceFile> {
        if !fs::symlink_metadata(self.root.join(folder)).is_ok_and(|metadata| metadata.is_dir()) {
            return Vec::new();
        }
        self.below(folder, false, 6)
    }

    /// The files in a folder and its sub-folders. A `depth` of 1 is the folder alone.
    pub fn files_below(&mut self, folder: &str, links: Links, depth: usize) -> Vec<SourceFile> {
        self.below(folder, links == Links::Follow, depth)
    }

    pub fn below(&mut self, folder: &str, follows_links: bool, depth: usize) -> Vec<SourceFile> {
        let Listing { mut files, folders } = self.entries(folder, follows_links);
        for folder in folders.iter().filter(|_| depth > 1) {
            files.extend(self.below(folder, follows_links, depth - 1));
        }
        files
    }

    fn entries(&mut self, folder: &str, follows_links: bool) -> Listing {
        let (path, mut listing) = (self.root.join(folder), Listing::default());
        let entries = match fs::read_dir(&path) {
            Ok(entries) => entries,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return listing;
            }
            Err(source) => {
                self.failures.push(Error::Io { path, source });
                return listing;
            }
        };
        for entry in entries.flatten() {
            let Ok(own_name) = entry.file_name().into_string() else {
                self.failures.push(Error::Io {
                    path: entry.path(),
                    source: io::Error::other("its name is not Unicode"),
                });
                continue;
            };
            let name = if folder.is_empty() {
                own_name
            } else {
                format!("{folder}/{own_name}")
            };
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            match if is_link && follows_links {
                fs::metadata(entry.path())
            } else {
                entry.metadata()
            } {
                Ok(metadata) if metadata.is_dir() => listing.folders.push(name),
                Ok(metadata) if metadata.is_file() => listing
                    .files
                    .push(SourceFile::described(name, false, &metadata)),
                Err(source) if is_link || source.kind() != io::ErrorKind::NotFound => {
                    self.failures.push(Error::Io {
                        path: entry.path(),
                        source,
                    });
                }
                _ => {}
            }
        }
        listing.files.sort_by(|a, b| a.name.cmp(&b.name));
        listing.folders.sort();
        listing
    }
}

/// A name's folder, with its closing slash, and its last part.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}
