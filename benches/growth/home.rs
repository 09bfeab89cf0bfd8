//! Runs the binary in a scratch home with an empty environment, and measures what that costs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const MEMORY_POLL: Duration = Duration::from_millis(1);
/// The unit of the times in /proc.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Cost {
    pub what: &'static str,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
    pub written_bytes: Option<u64>,
}

impl Cost {
    /// Adds the size of the file or folder that the command wrote.
    pub fn writing(self, path: &Path) -> Self {
        Self {
            written_bytes: Some(bytes_in(path)),
            ..self
        }
    }
}

pub struct Home {
    pub binary: PathBuf,
    folder: tempfile::TempDir,
}

impl Home {
    pub fn new(binary: &Path) -> Self {
        Self {
            binary: binary.into(),
            folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
        }
    }

    /// A path in the home, whose parent is made.
    pub fn path(&self, below: &str) -> PathBuf {
        let path = self.folder.path().join(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(arguments)
            .env_clear()
            .env("HOME", self.folder.path())
            .env("SESSIONS_HOME", self.path("archive"))
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command
    }

    /// Runs a command that must succeed, and returns its output.
    pub fn run(&self, arguments: &[&str]) -> Vec<u8> {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{arguments:?}: {errors}");
        output.stdout
    }

    pub fn measure(&self, what: &'static str, arguments: &[&str]) -> Cost {
        self.measure_ending(what, arguments, &[0])
    }

    /// Measures a command that reads `input`.
    pub fn measure_fed(&self, what: &'static str, arguments: &[&str], input: &str) -> Cost {
        let path = self.path("input.txt");
        fs::write(&path, input).unwrap();
        let mut command = self.command(arguments);
        command.stdin(fs::File::open(path).unwrap());
        self.measure_command(what, command, &[0])
    }

    /// Measures a command that must end with one of `exit_codes`.
    pub fn measure_ending(
        &self,
        what: &'static str,
        arguments: &[&str],
        exit_codes: &[i32],
    ) -> Cost {
        self.measure_command(what, self.command(arguments), exit_codes)
    }

    fn measure_command(
        &self,
        what: &'static str,
        mut command: Command,
        exit_codes: &[i32],
    ) -> Cost {
        let errors = self.path("errors.txt");
        command
            .stdout(Stdio::null())
            .stderr(fs::File::create(&errors).unwrap());
        let cpu_before = cpu_seconds_of_children();
        let start = Instant::now();
        let mut child = command.spawn().unwrap();
        let mut peak = None;
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(peak_bytes(child.id()));
            std::thread::sleep(MEMORY_POLL);
        }
        let wall_seconds = start.elapsed().as_secs_f64();
        let status = child.wait().unwrap();
        let is_expected = status.code().is_some_and(|code| exit_codes.contains(&code));
        assert!(
            is_expected,
            "{what}: {status}: {}",
            fs::read_to_string(errors).unwrap()
        );
        Cost {
            what,
            wall_seconds,
            cpu_seconds: cpu_seconds_of_children() - cpu_before,
            peak_bytes: peak.unwrap_or(0),
            written_bytes: None,
        }
    }
}

/// The user and system time of all the children that have been waited for.
fn cpu_seconds_of_children() -> f64 {
    /// How many fields stand between the program's name and these two times.
    const FIELDS_BEFORE: usize = 13;
    let stat = fs::read_to_string("/proc/self/stat").expect("this benchmark needs Linux");
    let (_, fields) = stat.rsplit_once(')').unwrap();
    let times = fields.split_whitespace().skip(FIELDS_BEFORE).take(2);
    let ticks: f64 = times.map(|time| time.parse::<f64>().unwrap()).sum();
    ticks / TICKS_PER_SECOND
}

/// The most memory that a running process has had resident so far.
fn peak_bytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let figure = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kilobytes: u64 = figure.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024)
}

fn bytes_in(path: &Path) -> u64 {
    if !path.is_dir() {
        return path.metadata().unwrap().len();
    }
    let entries = fs::read_dir(path).unwrap();
    entries.map(|entry| bytes_in(&entry.unwrap().path())).sum()
}
