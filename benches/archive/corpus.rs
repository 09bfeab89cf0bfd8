//! The history that is measured: a HOME with Claude Code's transcripts and a `manifest.json`.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value};

pub struct Corpus {
    pub home: PathBuf,
    pub manifest: Manifest,
}

#[derive(Deserialize)]
pub struct Manifest {
    pub bytes: u64,
    /// The queries that are timed, by name.
    pub queries: Map<String, Value>,
    pub needles: Vec<Needle>,
    #[serde(default)]
    pub questions: Vec<Question>,
}

/// A query with the one session that its answer was planted in.
#[derive(Deserialize)]
pub struct Needle {
    pub query: String,
    pub session: String,
}

/// Two ways to ask for one session.
#[derive(Deserialize)]
pub struct Question {
    pub session: String,
    pub keywords: String,
    pub question: String,
}

impl Corpus {
    pub fn open(home: PathBuf) -> Self {
        let manifest = std::fs::read(home.join("manifest.json"))
            .expect("the history has no manifest.json; if it was generated, remove it");
        Self {
            home,
            manifest: serde_json::from_slice(&manifest).unwrap(),
        }
    }

    pub fn generate(home: &Path, megabytes: u32, seed: u32) {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/make_corpus.py");
        let status = Command::new("python3")
            .arg(script)
            .arg(home)
            .args(["--megabytes", &megabytes.to_string()])
            .args(["--seed", &seed.to_string()])
            .stdout(std::io::stderr())
            .status()
            .expect("python3 is needed");
        assert!(status.success());
    }

    pub fn projects(&self) -> PathBuf {
        self.home.join(".claude/projects")
    }

    pub fn largest_transcript(&self) -> PathBuf {
        entries_of(self.projects())
            .flat_map(entries_of)
            .max_by_key(|path| path.metadata().unwrap().len())
            .unwrap()
    }
}

fn entries_of(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}
