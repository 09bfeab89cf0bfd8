//! Numbers, spans and paths as people read them.

use std::path::Path;
use std::time::Duration;

use crate::archive::Environment;
use crate::model::Session;
use crate::text::one_line;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// A number with its noun, which must make its plural with an `s`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", indicatif::HumanCount(number)),
    }
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes, [" B", " kB", " MB", " GB", " TB"])
}

pub fn tokens(tokens: u64) -> String {
    scaled(tokens, ["", "k", "M", "G", "T"])
}

/// The number in the largest unit that it fills. Each unit is a thousand of the one before.
fn scaled(number: u64, units: [&str; 5]) -> String {
    let power = (number.max(1).ilog(1000) as usize).min(units.len() - 1);
    let value = number as f64 / 1000_f64.powi(power as i32);
    let unit = units[power];
    if power > 0 && value < 10.0 {
        format!("{value:.1}{unit}")
    } else {
        format!("{value:.0}{unit}")
    }
}

pub fn span(span: Duration) -> String {
    let seconds = span.as_secs();
    match seconds {
        ..MINUTE => format!("{seconds}s"),
        MINUTE..HOUR => format!("{}m", seconds / MINUTE),
        HOUR..DAY => format!("{}h{:02}", seconds / HOUR, seconds % HOUR / MINUTE),
        DAY.. => format!("{}d", seconds / DAY),
    }
}

/// The path with `~` for the user's home folder.
pub fn path(path: &Path, environment: &Environment) -> String {
    if let Some(user_home) = environment.user_home()
        && let Ok(below) = path.strip_prefix(user_home)
    {
        return Path::new("~").join(below).display().to_string();
    }
    path.display().to_string()
}

/// A session's agent, after its author where it has one.
pub fn maker(session: &Session) -> String {
    match &session.header.author {
        Some(author) => format!("{} with {}", one_line(author), session.agent()),
        None => session.agent().to_string(),
    }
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
