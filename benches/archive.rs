//! Measures the release binary on a generated history, and prints a Markdown table.
//!
//!     cargo bench -- [--megabytes 500] [--seed 1] [--corpus DIR]
//!
//! It needs Python 3 and Rust's own documentation, from which the corpus takes its words. With ripgrep on the PATH it
//! measures that too. Memory is read from /proc, so only on Linux.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::{Value, json};
use sessions::{Archive, Message, NewSession};

const RUNS: usize = 21;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value = "500")]
    megabytes: String,
    #[arg(long, default_value = "1")]
    seed: String,
    /// Where the corpus is, or is to be written [default: below target/]
    #[arg(long)]
    corpus: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    corpus: PathBuf,
    manifest: Value,
    home: tempfile::TempDir,
}

fn row(what: &str, figure: String) {
    println!("| {what} | {figure} |");
}

fn median(runs: usize, mut work: impl FnMut() -> Duration) -> String {
    let mut times: Vec<_> = (0..runs).map(|_| work()).collect();
    times.sort();
    format!("{:.2} ms", times[runs / 2].as_secs_f64() * 1000.0)
}

fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    assert!(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success(),
        "{command:?}"
    );
    started.elapsed()
}

impl Bench {
    fn new(options: Options) -> Self {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let corpus = options
            .corpus
            .unwrap_or(scratch.join(format!("corpus-{}-{}", options.megabytes, options.seed)));
        if !corpus.exists() {
            let mut python = Command::new("python3");
            python
                .arg(concat!(
                    env!("CARGO_MANIFEST_DIR"),
                    "/benches/make_corpus.py"
                ))
                .arg(&corpus);
            python
                .args(["--megabytes", &options.megabytes, "--seed", &options.seed])
                .stdout(std::io::stderr());
            assert!(python.status().expect("python3 is needed").success());
        }
        let manifest = std::fs::read(corpus.join("manifest.json"))
            .expect("the corpus is unfinished: remove it");
        let (manifest, home) = (
            serde_json::from_slice(&manifest).unwrap(),
            tempfile::tempdir_in(scratch).unwrap(),
        );
        Self {
            corpus,
            manifest,
            home,
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessions"));
        command
            .args(arguments)
            .env_clear()
            .env("HOME", &self.corpus)
            .env("SESSIONS_HOME", self.home.path());
        command
    }

    fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self
            .command(&[&["--json", "--no-import"], arguments].concat())
            .output()
            .unwrap();
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    fn measure(&self, what: &str, arguments: &[&str]) {
        row(what, median(RUNS, || time(&mut self.command(arguments))));
    }

    fn import(&self) {
        let (started, mut peak) = (Instant::now(), None);
        let mut child = self.command(&["import", "--quiet"]).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let kilobytes = |line: &str| {
                line.strip_prefix("VmHWM:")?
                    .split_whitespace()
                    .next()?
                    .parse::<u64>()
                    .ok()
            };
            peak = peak.max(status.lines().find_map(kilobytes));
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(child.wait().unwrap().success());
        row(
            "Full import",
            format!("{:.1} s", started.elapsed().as_secs_f64()),
        );
        row(
            "Its peak resident memory",
            peak.map_or("not measured".into(), |it| {
                format!("{} MB", it * 1024 / 1_000_000)
            }),
        );
        let size = self
            .home
            .path()
            .join("sessions.db")
            .metadata()
            .unwrap()
            .len() as f64;
        row(
            "Database, as a share of the source",
            format!("{:.3}", size / self.manifest["bytes"].as_f64().unwrap()),
        );
    }

    fn search(&self) {
        let needles = self.manifest["needles"].as_array().unwrap();
        let is_found = |needle: &&Value| {
            let results = self.json(&[
                "search",
                "--limit",
                "10",
                "--",
                needle["query"].as_str().unwrap(),
            ]);
            results
                .iter()
                .any(|result| result["native_id"] == needle["session"])
        };
        row(
            "Needles in the top 10",
            format!(
                "{} of {}",
                needles.iter().filter(is_found).count(),
                needles.len()
            ),
        );
        for (name, query) in self.manifest["queries"].as_object().unwrap() {
            let query = query.as_str().unwrap();
            self.measure(
                &format!("Search, {}: `{query}`", name.replace('_', " ")),
                &["search", "--no-import", query],
            );
        }
        let rare = self.manifest["queries"]["rare"].as_str().unwrap();
        let ripgrep = |rg| {
            median(5, || {
                time(
                    Command::new(&rg)
                        .args(["-liF", rare])
                        .arg(self.corpus.join(".claude")),
                )
            })
        };
        row(
            "`rg -liF`, the rare word",
            which::which("rg").map_or("not installed".into(), ripgrep),
        );
    }

    fn everyday(&self) {
        self.measure("`list`, every session", &["list", "--no-import"]);
        self.measure("Catching up: nothing changed", &["import", "--quiet"]);
        let entries = |folder: PathBuf| {
            std::fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
        };
        let transcripts = entries(self.corpus.join(".claude/projects")).flat_map(entries);
        let largest = transcripts
            .max_by_key(|path| path.metadata().unwrap().len())
            .unwrap();
        let id = largest.file_stem().unwrap().to_str().unwrap();
        self.measure(
            "`export` of the largest session",
            &["export", "--no-import", id],
        );

        let mut file = std::fs::File::options()
            .append(true)
            .open(&largest)
            .unwrap();
        let length = file.metadata().unwrap().len();
        let last = std::fs::read_to_string(&largest)
            .unwrap()
            .lines()
            .next_back()
            .map(serde_json::from_str::<Value>);
        let mut record = last.unwrap().unwrap();
        let add_a_line = || {
            (record["parentUuid"], record["uuid"]) = (
                record["uuid"].clone(),
                json!(uuid::Uuid::new_v4().to_string()),
            );
            (record["type"], record["message"]) =
                (json!("user"), json!({ "role": "user", "content": "go on" }));
            writeln!(file, "{record}").unwrap();
            time(&mut self.command(&["import", "--quiet"]))
        };
        row(
            "Catching up: one line added to the largest file",
            median(RUNS, add_a_line),
        );
        file.set_len(length).unwrap();
    }

    fn append(&self) {
        let archive = Archive::open(self.home.path()).unwrap();
        let session = archive.create(&NewSession::default()).unwrap();
        let mut messages = (0..).map(|number| {
            Message::prompt(format!("Message {number} is about the connection pool."))
        });
        archive
            .append_all(session, messages.by_ref().take(100_000))
            .unwrap();
        let append = || {
            let started = Instant::now();
            archive.append(session, messages.next().unwrap()).unwrap();
            started.elapsed()
        };
        row(
            "`Archive::append` to a session of 100,000 messages",
            median(1001, append),
        );
    }
}

fn main() {
    let bench = Bench::new(Options::parse());
    println!(
        "| {} bytes in {} sessions | |\n|---|---|",
        bench.manifest["bytes"], bench.manifest["sessions"]
    );
    bench.import();
    bench.search();
    bench.everyday();
    bench.append();
}
