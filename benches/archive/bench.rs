//! The release binary with an archive of its own, and the import that fills that.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::corpus::Corpus;
use crate::timing::{peak_kilobytes, print_median, print_ratio, print_row, time};

/// How often each thing is timed. The numbers are odd, so that one run is the median.
pub const RUNS: usize = 21;
pub const BASELINE_RUNS: usize = 5;
const MEMORY_POLL: Duration = Duration::from_millis(10);

pub struct Bench {
    pub corpus: Corpus,
    pub home: tempfile::TempDir,
}

impl Bench {
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessions"));
        command
            .args(arguments)
            .env_clear()
            .env("HOME", &self.corpus.home)
            .env("SESSIONS_HOME", self.home.path());
        command
    }

    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self
            .command(&[&["--json", "--no-import"], arguments].concat())
            .output()
            .unwrap();
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    pub fn measure(&self, what: &str, arguments: &[&str]) -> Duration {
        print_median(what, RUNS, || time(&mut self.command(arguments)))
    }

    pub fn import(&self) {
        let started = Instant::now();
        let mut child = self.command(&["import", "--quiet"]).spawn().unwrap();
        let mut peak = None;
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(peak_kilobytes(child.id()));
            std::thread::sleep(MEMORY_POLL);
        }
        assert!(child.wait().unwrap().success());
        let elapsed = started.elapsed();
        print_row("Full import", &format!("{:.2} s", elapsed.as_secs_f64()));
        self.compare_with_zstd(elapsed);

        let memory = match peak {
            Some(kilobytes) => format!("{} MB", kilobytes * 1024 / 1_000_000),
            None => "not measured".into(),
        };
        print_row("Its peak resident memory", &memory);

        let database = self.home.path().join("sessions.db");
        let database_bytes = database.metadata().unwrap().len() as f64;
        let share = database_bytes / self.corpus.manifest.bytes as f64;
        print_row("Database, as a share of the source", &format!("{share:.3}"));
    }

    fn compare_with_zstd(&self, import: Duration) {
        let what = "`zstd -3` of the same files, on one thread";
        let Ok(program) = which::which("zstd") else {
            print_row(what, "not installed");
            return;
        };
        let mut command = Command::new(program);
        command.args(["-3", "--single-thread", "-q", "-c", "-r"]);
        command.arg(self.corpus.projects());
        let zstd = print_median(what, BASELINE_RUNS, || time(&mut command));
        print_ratio("The import, over that", import, zstd);
    }
}
