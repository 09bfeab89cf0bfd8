//! The calls to the file system that need more care on one system than on the others.

use std::fs::{self, DirEntry, File, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::Platform;

/// Windows' `ERROR_ACCESS_DENIED` and `ERROR_SHARING_VIOLATION`.
const HELD_OPEN: [i32; 2] = [5, 32];
/// The pauses between attempts, which come to about two seconds.
const PAUSES_IN_MILLISECONDS: [u64; 6] = [5, 20, 75, 200, 500, 1200];

/// Renames a file or a folder, and replaces a file that has the new name.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let attempt = || fs::rename(from, to);
    outlast_readers(Platform::CURRENT, attempt, std::thread::sleep)
}

/// Windows does not move what another program has open, and its virus scanner and its indexer open
/// each new file for a moment.
fn outlast_readers(
    platform: Platform,
    mut attempt: impl FnMut() -> io::Result<()>,
    mut wait: impl FnMut(Duration),
) -> io::Result<()> {
    let may_pass = |error: &io::Error| {
        let code = error.raw_os_error();
        platform == Platform::Windows && code.is_some_and(|code| HELD_OPEN.contains(&code))
    };
    for pause in PAUSES_IN_MILLISECONDS {
        match attempt() {
            Err(error) if may_pass(&error) => wait(Duration::from_millis(pause)),
            outcome => return outcome,
        }
    }
    attempt()
}

/// Waits until a file's content is on the disk.
pub fn flush(file: &File) -> io::Result<()> {
    let flushed = file.sync_all();
    // On macOS that also empties the drive's own cache, which a network share cannot do.
    #[cfg(unix)]
    if Platform::CURRENT == Platform::MacOs && flushed.as_ref().is_err_and(is_unsupported) {
        return Ok(rustix::fs::fsync(file)?);
    }
    flushed
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|code| refusals.contains(&code))
}

/// What an entry of a folder is now, without following a link. In a listing, Windows gives the size
/// and time from before a file was opened, and an agent may keep its transcript open for hours.
pub fn current_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    match Platform::CURRENT {
        Platform::Linux | Platform::MacOs => entry.metadata(),
        Platform::Windows => fs::symlink_metadata(entry.path()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a rename succeeds that first meets these errors, and how often it has waited.
    fn after(platform: Platform, codes: &[i32]) -> (bool, usize) {
        let mut errors = codes.iter().copied().map(io::Error::from_raw_os_error);
        let mut waits = 0;
        let attempt = || errors.next().map_or(Ok(()), Err);
        let outcome = outlast_readers(platform, attempt, |_| waits += 1);
        (outcome.is_ok(), waits)
    }

    #[test]
    fn only_windows_waits_for_a_reader_and_not_for_ever() {
        const NOT_FOUND: i32 = 2;
        assert_eq!(after(Platform::Windows, &[32, 5]), (true, 2));
        assert_eq!(after(Platform::Windows, &[5; 100]), (false, 6));
        assert_eq!(after(Platform::Windows, &[NOT_FOUND]), (false, 0));
        assert_eq!(after(Platform::Linux, &[5]), (false, 0));
    }

    #[cfg(unix)]
    #[test]
    fn a_failing_disk_is_not_taken_for_one_that_cannot_flush_fully() {
        use rustix::io::Errno;
        assert!(is_unsupported(&Errno::NOTSUP.into()));
        assert!(!is_unsupported(&Errno::IO.into()));
        assert!(!is_unsupported(&Errno::NOSPC.into()));
    }
}
