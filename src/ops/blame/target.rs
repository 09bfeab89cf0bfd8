//! What blame is asked about.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::home::Environment;

pub enum Target {
    /// A file, or the end of its path.
    File(PathBuf),
    /// Lines of a file on the disk.
    Lines(PathBuf, LineRange),
    /// A revision of the current repository.
    Commit(String),
}

impl Target {
    /// Reads `PATH`, `PATH:LINE` or `PATH:A-B`, unless a file has that very name.
    pub fn of_path(environment: &Environment, typed: &Path) -> Result<Self> {
        let is_numeric = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_digit())
                && text
                    .chars()
                    .all(|c| c.is_ascii_digit() || ",-+".contains(c))
        };
        match typed.to_str().and_then(|text| text.rsplit_once(':')) {
            Some((path, lines)) if is_numeric(lines) && !environment.resolve(typed).exists() => {
                let invalid = |advice| Error::invalid(format!("invalid lines \"{lines}\""), advice);
                Ok(Self::Lines(path.into(), lines.parse().map_err(invalid)?))
            }
            _ => Ok(Self::File(typed.into())),
        }
    }
}

/// Lines count from 1, and both ends belong to the range.
#[derive(Clone, Copy)]
pub struct LineRange {
    pub first: u32,
    pub last: u32,
}

impl FromStr for LineRange {
    type Err = &'static str;

    /// Reads `A`, `A,B`, `A-B`, or as git does, `A,+COUNT`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const ADVICE: &str = "give a line from 1 up, or the first and the last, such as 10,20";
        let number = |text: &str| text.trim().parse::<u32>().or(Err(ADVICE));
        let (first, last) = text.split_once([',', '-']).unwrap_or((text, text));
        let first = number(first)?;
        let last = match last.strip_prefix('+') {
            Some(count) => first.saturating_sub(1).saturating_add(number(count)?),
            None => number(last)?,
        };
        if first == 0 || last < first {
            return Err(ADVICE);
        }
        Ok(Self { first, last })
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}
