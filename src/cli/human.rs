//! Numbers, spans and paths as people read them.

use std::path::Path;
use std::time::Duration;

use crate::home::Environment;

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(number),
        if number == 1 { "" } else { "s" }
    )
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes, [" B", " kB", " MB", " GB", " TB"])
}

pub fn tokens(tokens: u64) -> String {
    scaled(tokens, ["", "k", "M", "G", "T"])
}

fn scaled(number: u64, units: [&str; 5]) -> String {
    let power = (number.max(1).ilog(1000) as usize).min(units.len() - 1);
    let value = number as f64 / 1000_f64.powi(power as i32);
    format!(
        "{value:.*}{}",
        usize::from(power > 0 && value < 10.0),
        units[power]
    )
}

pub fn span(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h{:02}", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn path(path: &Path, environment: &Environment) -> String {
    let below = environment
        .user_home()
        .and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    below.as_deref().unwrap_or(path).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_short() {
        assert_eq!(
            [0, 999, 1500, 23_400_000].map(bytes),
            ["0 B", "999 B", "1.5 kB", "23 MB"]
        );
        assert_eq!(
            [59, 61, 3725, 200_000].map(|s| span(Duration::from_secs(s))),
            ["59s", "1m", "1h02", "2d"]
        );
        assert_eq!(
            [count(1, "file"), count(1200, "file")],
            ["1 file", "1,200 files"]
        );
    }
}
