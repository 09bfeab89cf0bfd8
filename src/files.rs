//! What every layer needs of the file system: private, atomic and durable writes, reads that allow
//! for a missing file, and the one way that bytes become text.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{At, Result};
use crate::platform::{Platform, disk};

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

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A private file beside `path`, to be moved there by [`publish`].
pub fn stage(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = folder_of(path);
    create_dir(folder)?;
    // The standard library opens and moves it, since `tempfile` cannot move a file whose path is
    // longer than Windows' old limit of 260 characters.
    let create = |staged: &Path| private().read(true).create_new(true).open(staged);
    tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder, create)
        .at(path)
}

/// Moves a staged file into place, keeping the permissions of the file that it replaces.
pub fn publish(mut staged: tempfile::NamedTempFile, path: &Path) -> Result<()> {
    if let Ok(replaced) = fs::metadata(path) {
        staged
            .as_file()
            .set_permissions(replaced.permissions())
            .at(path)?;
    }
    disk::flush(staged.as_file()).at(path)?;
    disk::rename(staged.path(), path).at(path)?;
    staged.disable_cleanup(true);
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

/// Writes `bytes` as a file, whole or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| out.write_all(bytes.as_ref()).at(path))
}

/// Makes a rename inside the folder survive a power cut. Windows cannot open a folder, and needs no
/// such step.
pub fn sync_dir(path: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(path)
            .and_then(|folder| disk::flush(&folder))
            .at(path)
    } else {
        Ok(())
    }
}

/// Turns the error for a missing file into `None`.
fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The entries of a folder, sorted. A missing folder is an empty one.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let Some(entries) = unless_missing(fs::read_dir(folder)).at(folder)? else {
        return Ok(Vec::new());
    };
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry.at(folder)?.path());
    }
    paths.sort();
    Ok(paths)
}

/// The last component of `path`. Empty if there is none, or it is not valid Unicode.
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

/// True for a path that names an ordinary file below the folder it is joined to.
pub fn stays_inside(path: impl AsRef<Path>) -> bool {
    let mut parts = path.as_ref().components().peekable();
    let is_ordinary = |part| match part {
        Component::Normal(name) => Platform::CURRENT.allows_name(&name.to_string_lossy()),
        _ => false,
    };
    parts.peek().is_some() && parts.all(is_ordinary)
}

/// Reads UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// All of [`decoded`], with invalid bytes replaced.
pub fn text_of(bytes: impl Read) -> io::Result<String> {
    let mut text = Vec::new();
    decoded(bytes).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Opens a file for reading, unless it is a pipe or a device. Opening a pipe waits for a writer,
/// and a device may never end.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if is_special(path) {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

/// True for what exists, and is neither a regular file nor a folder.
fn is_special(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The text of a file, or `None` when there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    unless_missing(open_regular(path).and_then(text_of)).at(path)
}

/// As [`read_text`], for a file of the user's own. It may be `/dev/null`, or a pipe that a
/// secret store fills.
pub fn read_own_text(path: &Path) -> Result<Option<String>> {
    unless_missing(File::open(path).and_then(text_of)).at(path)
}

/// The bytes of a file, or `None` when there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    unless_missing(open_regular(path).and_then(read)).at(path)
}

/// Names a database for reading. One that nobody has open is read as immutable: otherwise SQLite
/// would create side files in a folder that is not ours, is read-only, or is full.
pub fn sqlite_uri(path: &Path) -> String {
    let mut escaped = path
        .to_string_lossy()
        .replace('%', "%25")
        .replace('?', "%3f")
        .replace('#', "%23");
    if cfg!(windows) {
        escaped = escaped.replace('\\', "/");
    }
    let authority = if escaped.starts_with('/') { "//" } else { "" };
    let immutable = if has_side_files(path) {
        ""
    } else {
        "&immutable=1"
    };
    format!("file:{authority}{escaped}?mode=ro{immutable}")
}

/// What SQLite keeps beside a database while it is open. It follows a link to the database first.
fn side_files(database: &Path) -> [PathBuf; 3] {
    let database = real_path(database);
    ["-wal", "-shm", "-journal"].map(|suffix| with_suffix(&database, suffix))
}

/// Refuses to write to a database beside which SQLite would wait on a pipe for ever.
pub fn refuse_special_side_files(database: &Path) -> Result<()> {
    match side_files(database).iter().find(|path| is_special(path)) {
        Some(path) => Err(io::Error::other("not a regular file")).at(path),
        None => Ok(()),
    }
}

/// Whether a database has its side files. A pipe or a device among them makes all count for
/// nothing, since SQLite would wait on it for ever.
fn has_side_files(database: &Path) -> bool {
    /// An attempt to open a database on a full disk leaves side files that are shorter than this.
    const SHORTEST_HEADER: u64 = 32;
    let side_files = side_files(database);
    if side_files.iter().any(|path| is_special(path)) {
        return false;
    }
    side_files.iter().any(|path| {
        let metadata = path.metadata();
        metadata.is_ok_and(|file| file.len() >= SHORTEST_HEADER)
    })
}

/// An absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.into(),
    }
}

/// Removes a file or a folder. One that is already gone is no error.
pub fn remove(path: &Path) -> Result<()> {
    let is_folder = fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir());
    let removal = if is_folder {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    unless_missing(removal).at(path)?;
    Ok(())
}

/// Waits for a lock, which lasts while the file is open.
pub fn lock(path: &Path) -> Result<File> {
    let file = private().create(true).open(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

/// Removes what killed processes have left in a folder.
pub fn remove_unfinished(folder: &Path) -> Result<()> {
    for path in list(folder)? {
        if name_of(&path).starts_with(UNFINISHED) {
            remove(&path)?;
        }
    }
    Ok(())
}
