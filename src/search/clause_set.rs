//! A set of a query's clauses that needs no allocation, since every matching text has one.

/// A query keeps no more clauses than a [`ClauseSet`] can hold.
pub const MOST_CLAUSES: usize = u64::BITS as usize;

/// Positions in a list of clauses, one bit for each. Every position is below [`MOST_CLAUSES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClauseSet(u64);

impl ClauseSet {
    pub const EMPTY: Self = Self(0);
    /// The set of the first clause alone.
    pub const FIRST: Self = Self(1);

    pub fn insert(&mut self, clause: usize) {
        self.0 |= 1 << clause;
    }

    pub fn insert_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn contains(self, clause: usize) -> bool {
        self.0 & (1 << clause) != 0
    }

    pub fn contains_all(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }
}
