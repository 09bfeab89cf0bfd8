//! What the tests share.

mod chat;
mod client;
mod mocks;
mod models;
mod postgres;
mod sandbox;
mod served;
mod state;
mod terminal;
mod tiny_model;

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub use chat::Chat;
pub use client::{RealClient, in_order};
pub use mocks::{Mock, free_address};
pub use models::{MockHub, real_model};
pub use postgres::Postgres;
pub use sandbox::{Ran, Sandbox};
pub use serde_json::{Value, json};
pub use served::Served;
pub use state::SessionState;
pub use terminal::Terminal;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A place that `.ci/run` provides for an ignored test.
pub fn provided(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("set {variable}, as .ci/run does"))
        .into()
}

/// Other people's programs run only where loopback is the whole network.
pub fn assert_offline() {
    let table = read("/proc/self/net/route".as_ref());
    let routes = table.lines().skip(1).count();
    assert_eq!(routes, 0, "run this in `unshare -n`, as .ci/run does");
}

/// The first value of a statement, run behind the product's back.
pub fn query<T: rusqlite::types::FromSql>(database: &Path, sql: &str) -> T {
    rusqlite::Connection::open(database)
        .unwrap()
        .query_row(sql, [], |row| row.get(0))
        .unwrap()
}

pub fn execute(database: &Path, sql: &str) {
    rusqlite::Connection::open(database)
        .unwrap()
        .execute_batch(sql)
        .unwrap();
}

/// A seeded test's number of rounds: few, unless SESSIONS_LONG_RUN is set.
pub fn rounds(quick: u64, long: u64) -> u64 {
    if std::env::var_os("SESSIONS_LONG_RUN").is_some() {
        long
    } else {
        quick
    }
}

/// What lies directly in a folder, in the order of names.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = listing.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every file at or below `path`, in the order of names.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.into()];
    }
    let Ok(listing) = std::fs::read_dir(path) else {
        return Vec::new();
    };
    let mut files: Vec<_> = listing
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect();
    files.sort();
    files
}

/// A path with this system's separators.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

#[cfg(unix)]
pub fn link_folder(folder: &Path, link: &Path) {
    std::os::unix::fs::symlink(folder, link).unwrap();
}

/// A junction, since only an administrator may make a symbolic link.
#[cfg(windows)]
pub fn link_folder(folder: &Path, link: &Path) {
    let mut cmd = std::process::Command::new("cmd");
    Ran::of(cmd.args(["/C", "mklink", "/J"]).args([link, folder]), b"").ok();
}

/// Changes bytes in the middle of a file.
pub fn overwrite(path: &Path, offset: u64, bytes: &[u8]) {
    let mut file = std::fs::File::options().write(true).open(path).unwrap();
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.write_all(bytes).unwrap();
}

/// Windows has no modes. There a file is as private as the folder that it is in.
#[cfg(unix)]
#[track_caller]
pub fn assert_private(path: &Path) {
    use std::os::unix::fs::PermissionsExt;
    let mode = path.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0, "others may use {path:?}");
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Every file's name below `folder`, with its bytes.
pub fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for path in files_under(folder) {
        let name = path.strip_prefix(folder).unwrap().to_owned();
        files.push((name, std::fs::read(&path).unwrap()));
    }
    files
}

pub fn copy_tree(from: &Path, to: &Path) {
    for (name, bytes) in contents(from) {
        write(&to.join(name), bytes);
    }
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

pub fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no text"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn field<'a>(objects: &'a [Value], name: &str) -> Vec<&'a str> {
    objects.iter().map(|object| text(&object[name])).collect()
}

/// Words that neither compress nor repeat.
pub fn noise(seed: u64, words: usize) -> String {
    const WORD_LENGTH: usize = 7;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::new();
    for _ in 0..words {
        for _ in 0..WORD_LENGTH {
            text.push(random.lowercase());
        }
        text.push(' ');
    }
    text
}

/// Put together here, so that no scanner takes this file for a leak.
pub fn api_key() -> String {
    format!(
        "sk-ant-{}-{}",
        "api03", "Zq8xT2mK9vLp4Rw7Yb3Nc6Hd1Fg5Js0AeUiOo2Xx7Vv4Bn8M"
    )
}

/// Polls until `attempt` gives something.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let started = std::time::Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(state) if started.elapsed().as_secs() > 90 => panic!("it never happened:\n{state}"),
            Err(_) => std::thread::sleep(std::time::Duration::from_millis(40)),
        }
    }
}

/// A child process that ends with the test.
pub struct Running(pub std::process::Child);

impl Running {
    pub fn quietly(command: &mut std::process::Command) -> Self {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Either fails only if the child has already ended.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn has(haystack: &str, needle: &str) {
    assert!(
        haystack.contains(needle),
        "{needle:?} is not in:\n{}",
        &haystack[..haystack.floor_char_boundary(4000)]
    );
}

/// Settings name this build's program, with either separator, and escaped or not.
#[track_caller]
pub fn names_our_program(settings: &str) {
    let with_slashes = |text: &str| text.replace(r"\\", "/").replace('\\', "/");
    has(
        &with_slashes(settings),
        &with_slashes(env!("CARGO_BIN_EXE_sessions")),
    );
}

#[track_caller]
pub fn has_all(haystack: &str, needles: &[&str]) {
    for needle in needles {
        has(haystack, needle);
    }
}

#[track_caller]
pub fn lacks_all(haystack: &str, needles: &[&str]) {
    for needle in needles {
        lacks(haystack, needle);
    }
}

#[track_caller]
pub fn lacks(haystack: &str, needle: &str) {
    assert!(
        !haystack.contains(needle),
        "{needle:?} is in:\n{}",
        &haystack[..haystack.floor_char_boundary(4000)]
    );
}
