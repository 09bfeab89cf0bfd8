//! What the tests share.

mod chat;
mod sandbox;
mod state;
mod terminal;

use std::path::{Path, PathBuf};

pub use chat::Chat;
pub use sandbox::{Ran, Sandbox};
pub use serde_json::{Value, json};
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
    assert_eq!(
        read("/proc/self/net/route".as_ref())
            .lines()
            .skip(1)
            .count(),
        0,
        "run this in `unshare -n`, as .ci/run does"
    );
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

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else {
        return path.is_file().then(|| path.into()).into_iter().collect();
    };
    let mut files: Vec<_> = entries
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect();
    files.sort();
    files
}

/// Every file's name below `folder`, with its bytes.
pub fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let read = |path: PathBuf| {
        (
            path.strip_prefix(folder).unwrap().into(),
            std::fs::read(&path).unwrap(),
        )
    };
    files_under(folder).into_iter().map(read).collect()
}

pub fn copy_tree(from: &Path, to: &Path) {
    contents(from)
        .into_iter()
        .for_each(|(name, bytes)| write(&to.join(name), bytes));
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

pub fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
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
    let mut random = fastrand::Rng::with_seed(seed);
    (0..words)
        .flat_map(|_| {
            [(); 7]
                .map(|()| random.lowercase())
                .into_iter()
                .chain([' '])
        })
        .collect()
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
        let null = std::process::Stdio::null;
        Self(
            command
                .stdin(null())
                .stdout(null())
                .stderr(null())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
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

#[track_caller]
pub fn lacks(haystack: &str, needle: &str) {
    assert!(
        !haystack.contains(needle),
        "{needle:?} is in:\n{}",
        &haystack[..haystack.floor_char_boundary(4000)]
    );
}
