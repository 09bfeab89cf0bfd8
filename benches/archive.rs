//! Measures the release binary on a generated history, and prints a Markdown table.
//!
//!     cargo bench --bench archive -- [--megabytes 500] [--seed 1] [--corpus DIR]
//!
//! It needs Python 3 and Rust's own documentation, from which the corpus takes its words. With
//! ripgrep on the PATH it measures that too. Memory is read from /proc, so only on Linux.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::{Value, json};
use sessions::{Archive, Message, NewSession};

/// How often each thing is timed. The numbers are odd, so that one run is the median.
const RUNS: usize = 21;
const RIPGREP_RUNS: usize = 5;
const APPEND_RUNS: usize = 1001;
const MEMORY_POLL: Duration = Duration::from_millis(20);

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

fn print_row(what: &str, figure: &str) {
    println!("| {what} | {figure} |");
}

/// Prints the median of the times that `work` returns.
fn print_median(what: &str, runs: usize, mut work: impl FnMut() -> Duration) {
    let mut times: Vec<_> = (0..runs).map(|_| work()).collect();
    times.sort();
    let millis = times[runs / 2].as_secs_f64() * 1000.0;
    print_row(what, &format!("{millis:.2} ms"));
}

/// How long a command takes, which must succeed.
fn time(command: &mut Command) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().unwrap();
    let elapsed = started.elapsed();
    assert!(status.success(), "{command:?}");
    elapsed
}

/// The most memory that a running process has had resident so far.
fn peak_kilobytes(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let figure = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    figure.split_whitespace().next()?.parse().ok()
}

fn entries_of(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn make_corpus(corpus: &Path, options: &Options) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/make_corpus.py");
    let status = Command::new("python3")
        .arg(script)
        .arg(corpus)
        .args(["--megabytes", &options.megabytes, "--seed", &options.seed])
        .stdout(std::io::stderr())
        .status()
        .expect("python3 is needed");
    assert!(status.success());
}

impl Bench {
    fn new(options: &Options) -> Self {
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let corpus = match &options.corpus {
            Some(corpus) => corpus.clone(),
            None => scratch.join(format!("corpus-{}-{}", options.megabytes, options.seed)),
        };
        if !corpus.exists() {
            make_corpus(&corpus, options);
        }
        let manifest = std::fs::read(corpus.join("manifest.json"))
            .expect("the corpus is unfinished: remove it");
        Self {
            corpus,
            manifest: serde_json::from_slice(&manifest).unwrap(),
            home: tempfile::tempdir_in(scratch).unwrap(),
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
        print_median(what, RUNS, || time(&mut self.command(arguments)));
    }

    fn import(&self) {
        let started = Instant::now();
        let mut child = self.command(&["import", "--quiet"]).spawn().unwrap();
        let mut peak = None;
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(peak_kilobytes(child.id()));
            std::thread::sleep(MEMORY_POLL);
        }
        assert!(child.wait().unwrap().success());
        let seconds = started.elapsed().as_secs_f64();
        print_row("Full import", &format!("{seconds:.1} s"));

        let memory = match peak {
            Some(kilobytes) => format!("{} MB", kilobytes * 1024 / 1_000_000),
            None => "not measured".into(),
        };
        print_row("Its peak resident memory", &memory);

        let database = self.home.path().join("sessions.db");
        let database_bytes = database.metadata().unwrap().len() as f64;
        let share = database_bytes / self.manifest["bytes"].as_f64().unwrap();
        print_row("Database, as a share of the source", &format!("{share:.3}"));
    }

    /// A needle is a query with the one session that the corpus planted its answer in.
    fn needles(&self) {
        let needles = self.manifest["needles"].as_array().unwrap();
        let mut found = 0;
        for needle in needles {
            let query = needle["query"].as_str().unwrap();
            let results = self.json(&["search", "--limit", "10", "--", query]);
            if results
                .iter()
                .any(|result| result["native_id"] == needle["session"])
            {
                found += 1;
            }
        }
        print_row(
            "Needles in the top 10",
            &format!("{found} of {}", needles.len()),
        );
    }

    fn search(&self) {
        for (name, query) in self.manifest["queries"].as_object().unwrap() {
            let query = query.as_str().unwrap();
            let what = format!("Search, {}: `{query}`", name.replace('_', " "));
            self.measure(&what, &["search", "--no-import", query]);
        }
    }

    fn ripgrep(&self) {
        let what = "`rg -liF`, the rare word";
        let Ok(program) = which::which("rg") else {
            print_row(what, "not installed");
            return;
        };
        let rare = self.manifest["queries"]["rare"].as_str().unwrap();
        let mut command = Command::new(program);
        command
            .args(["-liF", rare])
            .arg(self.corpus.join(".claude"));
        print_median(what, RIPGREP_RUNS, || time(&mut command));
    }

    fn everyday(&self) {
        self.measure("`list`, every session", &["list", "--no-import"]);
        self.measure("`list -n 20`", &["list", "-n", "20", "--no-import"]);
        self.measure("`stats`", &["stats", "--no-import"]);
        self.measure("Catching up: nothing changed", &["import", "--quiet"]);
        let transcripts = entries_of(self.corpus.join(".claude/projects")).flat_map(entries_of);
        let largest = transcripts
            .max_by_key(|path| path.metadata().unwrap().len())
            .unwrap();
        let id = largest.file_stem().unwrap().to_str().unwrap();
        self.measure(
            "`export` of the largest session",
            &["export", "--no-import", id],
        );
        self.catch_up_with_one_line(&largest);
    }

    /// Adds a prompt to `transcript` before each import, and takes them all away at the end.
    fn catch_up_with_one_line(&self, transcript: &Path) {
        let text = std::fs::read_to_string(transcript).unwrap();
        let last_line = text.lines().next_back().unwrap();
        let mut record: Value = serde_json::from_str(last_line).unwrap();
        record["type"] = json!("user");
        record["message"] = json!({ "role": "user", "content": "go on" });

        let mut file = std::fs::File::options()
            .append(true)
            .open(transcript)
            .unwrap();
        let what = "Catching up: one line added to the largest file";
        print_median(what, RUNS, || {
            record["parentUuid"] = record["uuid"].clone();
            record["uuid"] = json!(uuid::Uuid::new_v4().to_string());
            writeln!(file, "{record}").unwrap();
            time(&mut self.command(&["import", "--quiet"]))
        });
        file.set_len(text.len() as u64).unwrap();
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
        let what = "`Archive::append` to a session of 100,000 messages";
        print_median(what, APPEND_RUNS, || {
            let started = Instant::now();
            archive.append(session, messages.next().unwrap()).unwrap();
            started.elapsed()
        });
    }
}

fn main() {
    let bench = Bench::new(&Options::parse());
    println!(
        "| {} bytes in {} sessions | |\n|---|---|",
        bench.manifest["bytes"], bench.manifest["sessions"]
    );
    bench.import();
    bench.needles();
    bench.search();
    bench.ripgrep();
    bench.everyday();
    bench.append();
}
