//! Private, atomic and durable writes, and the one way that bytes become text.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{At, Result};

/// Starts the name of a file that is still being written. A killed process can leave one behind.
pub const UNFINISHED: &str = ".sessions-unfinished-";

/// Creates a folder and its parents for this user alone.
pub fn create_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// Options that create a file for this user alone.
pub fn private() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A private file beside `path`, to be moved there by [`publish`].
pub fn stage(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    create_dir(folder)?;
    tempfile::Builder::new()
        .prefix(UNFINISHED)
        .tempfile_in(folder)
        .at(path)
}

/// Moves a staged file into place, keeping the permissions of the file that it replaces.
pub fn publish(staged: tempfile::NamedTempFile, path: &Path) -> Result<()> {
    if let Ok(replaced) = fs::metadata(path) {
        staged
            .as_file()
            .set_permissions(replaced.permissions())
            .at(path)?;
    }
    staged.as_file().sync_all().at(path)?;
    staged.persist(path).at(path)?;
    sync_dir(folder_of(path))
}

/// Writes a file whole or not at all.
pub fn write_with<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let staged = stage(path)?;
    let mut out = BufWriter::new(staged.as_file());
    let value = fill(&mut out)?;
    out.into_inner()
        .map_err(io::IntoInnerError::into_error)
        .at(path)?;
    publish(staged, path)?;
    Ok(value)
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| out.write_all(bytes.as_ref()).at(path))
}

/// Makes a rename inside the folder survive a power cut. Windows cannot open a folder, and needs no such step.
pub fn sync_dir(path: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(path)
            .and_then(|folder| folder.sync_all())
            .at(path)
    } else {
        Ok(())
    }
}

/// The entries of a folder, sorted. A missing folder is an empty one.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.at(folder)?,
    };
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()
        .at(folder)?;
    paths.sort();
    Ok(paths)
}

pub fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// `path` with `suffix` added to its last component, as SQLite names its side files.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// True for a path that stays below the folder it is joined to.
pub fn stays_inside(path: impl AsRef<Path>) -> bool {
    let mut parts = path.as_ref().components().peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// Reads UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

pub fn text_of(bytes: impl Read) -> io::Result<String> {
    let mut text = Vec::new();
    decoded(bytes).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// The text of a file, or `None` when there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match File::open(path).and_then(text_of) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at(path),
    }
}

/// Names a database for reading. Without side files, nobody has it open and it is read as immutable: otherwise SQLite
/// would create them in a folder that is not ours, is read-only, or is full.
pub fn sqlite_uri(path: &Path) -> String {
    // An attempt to open it on a full disk leaves side files of a few bytes, which are less than any header.
    let is_in_use = |suffix: &&str| {
        with_suffix(path, suffix)
            .metadata()
            .is_ok_and(|file| file.len() >= 32)
    };
    let is_live = ["-wal", "-shm", "-journal"].iter().any(is_in_use);
    let escaped = path
        .to_string_lossy()
        .replace('%', "%25")
        .replace('?', "%3f")
        .replace('#', "%23");
    let escaped = if cfg!(windows) {
        escaped.replace('\\', "/")
    } else {
        escaped
    };
    let authority = if escaped.starts_with('/') { "//" } else { "" };
    format!(
        "file:{authority}{escaped}?mode=ro{}",
        if is_live { "" } else { "&immutable=1" }
    )
}

/// An absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.into(),
    }
}

/// Removes a file or a folder. One that is already gone is no error.
pub fn remove(path: &Path) -> Result<()> {
    let is_folder = fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir());
    match if is_folder {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.at(path),
    }
}

/// The bytes of a file, or `None` when there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at(path),
    }
}

/// Waits for a lock, which lasts while the file is open.
pub fn lock(path: &Path) -> Result<File> {
    let file = private().create(true).open(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

/// Removes what killed processes have left in a folder.
pub fn remove_unfinished(folder: &Path) -> Result<()> {
    list(folder)?
        .iter()
        .filter(|path| name_of(path).starts_with(UNFINISHED))
        .try_for_each(|path| remove(path))
}
