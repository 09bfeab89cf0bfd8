//! Numbers that name rows in this database. They mean nothing in any other.

/// A session's row in this database. Unlike its id, it means nothing elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionRow(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OriginalId(pub u32);

/// A short hash, to tell whether something has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub u64);
