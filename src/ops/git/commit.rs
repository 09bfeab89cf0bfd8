//! A commit's id, times and subject. The rest of its message is never read.

use crate::model::Timestamp;
use crate::text::one_line;

/// Makes `rev-list` print what [`parse`] reads.
pub const FORMAT: &str = "--format=%P%n%at%n%ct%n%s";

/// A whole hash, of SHA-1 or SHA-256. Being hexadecimal, it is safe as an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitId(String);

impl CommitId {
    pub fn parse(text: &str) -> Option<Self> {
        let is_hash = text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

pub struct Commit {
    pub id: CommitId,
    pub(super) first_parent: Option<CommitId>,
    /// When it was first made. A rebase, a cherry-pick and an amendment keep this.
    pub authored: Timestamp,
    pub committed: Timestamp,
    pub subject: String,
}

impl Commit {
    pub fn is_rewritten(&self) -> bool {
        self.committed != self.authored
    }
}

pub fn parse(output: &str) -> Option<Commit> {
    let time = |seconds: Option<&str>| {
        let seconds: i64 = seconds?.parse().ok()?;
        Some(Timestamp::from_millis(seconds.saturating_mul(1000)))
    };
    let mut lines = output.split('\n');
    Some(Commit {
        id: CommitId::parse(lines.next()?.strip_prefix("commit ")?)?,
        first_parent: lines.next()?.split(' ').next().and_then(CommitId::parse),
        authored: time(lines.next())?,
        committed: time(lines.next())?,
        subject: one_line(lines.next().unwrap_or_default()),
    })
}
