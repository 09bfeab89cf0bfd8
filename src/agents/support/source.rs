//! The files of a session on disk.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::agents::Files;
use crate::files;
use crate::model::{Agent, Timestamp};

/// How many folders above a transcript its agent's root is looked for.
const MOST_ANCESTORS: usize = 6;

/// One file of a session, as it was when it was found.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Below the root, with forward slashes.
    pub name: String,
    pub is_transcript: bool,
    /// No more than this is read, so that the messages and the original agree while the agent goes
    /// on writing.
    pub size: u64,
    pub modified: SystemTime,
    /// For what is no file of its own: the rows of a database, or one session's line in a shared
    /// index.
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

    pub(super) fn described(name: String, is_transcript: bool, metadata: &fs::Metadata) -> Self {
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
        let mut files = vec![SourceFile::find(root, name, true)?];
        // SQLite keeps the WAL beside the file that a link leads to.
        let wal = files::with_suffix(&files::real_path(&root.join(name)), "-wal");
        if let Ok(metadata) = fs::symlink_metadata(wal)
            && metadata.is_file()
            && metadata.len() > 0
        {
            files.push(SourceFile::described(
                format!("{name}-wal"),
                false,
                &metadata,
            ));
        }
        Some(Self {
            is_database: true,
            ..Self::new(agent, root, files)
        })
    }

    /// A transcript, named from its ancestor `folder` on where it has one, as it would be below the
    /// agent's root.
    pub fn single(agent: Agent, path: &Path, folders: &[&str]) -> Option<Self> {
        let anchor = path
            .ancestors()
            .skip(1)
            .take(MOST_ANCESTORS)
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

    /// Adds a file that is no transcript, if it exists.
    pub fn add_side_file(&mut self, name: &str) {
        if let Some(file) = SourceFile::find(&self.root, name, false) {
            self.add(file);
        }
    }

    fn file(&self, name: &str) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.name == name)
    }

    fn sorted_names(&self, is_wanted: impl Fn(&SourceFile) -> bool) -> Vec<String> {
        let wanted = self.files.iter().filter(|file| is_wanted(file));
        let mut names: Vec<_> = wanted.map(|file| file.name.clone()).collect();
        names.sort();
        names
    }

    /// The size of a file that only a transcript names. A transcript can name anything, so it must
    /// be a regular file, and no link may lead out of the root.
    fn size_of_unlisted(&self, name: &str) -> io::Result<u64> {
        let is_inside = files::stays_inside(name)
            && self
                .path(name)
                .canonicalize()?
                .starts_with(self.root.canonicalize()?);
        if is_inside && let Some(file) = SourceFile::find(&self.root, name, false) {
            return Ok(file.size);
        }
        Err(io::ErrorKind::NotFound.into())
    }
}

impl Files for Source {
    fn transcripts(&self) -> Vec<String> {
        self.sorted_names(|file| file.is_transcript)
    }

    fn side_files(&self) -> Vec<String> {
        self.sorted_names(|file| !file.is_transcript)
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        self.open_at(name, 0)
    }

    fn open_at(&self, name: &str, start: u64) -> io::Result<Box<dyn Read + '_>> {
        let size = match self.file(name) {
            Some(SourceFile {
                content: Some(content),
                ..
            }) => return Ok(Box::new(content.get(start as usize..).unwrap_or_default())),
            Some(file) => file.size,
            None => self.size_of_unlisted(name)?,
        };
        let mut file = File::open(self.path(name))?;
        if start > 0 {
            file.seek(SeekFrom::Start(start))?;
        }
        Ok(Box::new(file.take(size.saturating_sub(start))))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn modified(&self, name: &str) -> Timestamp {
        self.file(name)
            .map(|file| file.modified.into())
            .unwrap_or_default()
    }
}

/// A name's folder, with its closing slash, and its last part.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}
