//! Reads what `git blame --line-porcelain` prints.

use super::commit::CommitId;
use super::diff::unquote;

/// The commit that brought a line, and where the line stood then.
pub struct Origin {
    /// `None` for a line that is not committed.
    pub commit: Option<CommitId>,
    /// The file's name in that commit.
    pub name: String,
    /// Its name in the commit before.
    pub former_name: Option<String>,
    pub number_then: u32,
    pub number_now: u32,
}

pub fn parse(output: &str) -> Vec<Origin> {
    let lines: Vec<_> = output.split('\n').collect();
    // Each record ends with the line itself, after a tab.
    let records = lines.split(|line| line.starts_with('\t'));
    records.filter_map(origin).collect()
}

fn origin(record: &[&str]) -> Option<Origin> {
    let field = |name: &str| record.iter().find_map(|line| line.strip_prefix(name));
    let mut heading = record.first()?.split(' ');
    let hash = heading.next()?;
    let previous = field("previous ").and_then(|value| value.split_once(' '));
    Some(Origin {
        commit: CommitId::parse(hash).filter(|_| hash.bytes().any(|digit| digit != b'0')),
        name: unquote(field("filename ")?),
        former_name: previous.map(|(_, name)| unquote(name)),
        number_then: heading.next()?.parse().ok()?,
        number_now: heading.next()?.parse().ok()?,
    })
}
