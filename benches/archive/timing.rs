//! Times commands, and prints the figures as rows of a Markdown table.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn print_row(what: &str, figure: &str) {
    println!("| {what} | {figure} |");
}

/// Prints and returns the median of the times that `work` returns.
pub fn print_median(what: &str, runs: usize, mut work: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<_> = (0..runs).map(|_| work()).collect();
    times.sort();
    let median = times[runs / 2];
    print_row(what, &format!("{:.2} ms", median.as_secs_f64() * 1000.0));
    median
}

pub fn print_ratio(what: &str, time: Duration, baseline: Duration) {
    print_row(what, &format!("{:.3}", time.div_duration_f64(baseline)));
}

/// How long a command takes, which must succeed.
pub fn time(command: &mut Command) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().unwrap();
    let elapsed = started.elapsed();
    assert!(status.success(), "{command:?}");
    elapsed
}

/// The most memory that a running process has had resident so far.
pub fn peak_kilobytes(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let figure = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    figure.split_whitespace().next()?.parse().ok()
}
