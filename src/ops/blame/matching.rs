//! Compares the lines that an edit changed with those that a diff changed.
//!
//! White space is ignored, since formatters change it. A line such as `}` says nothing by itself, so
//! each line is also compared together with its neighbours.

use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use similar::{ChangeTag, TextDiff};

use crate::ops::git::{DiffLine, FileDiff};

/// Text of this weight is seldom written twice by chance. See [`weight_of`].
pub const TELLING: usize = 30;
/// One long line must not outweigh many others.
const HEAVIEST_LINE: usize = 40;
/// How many lines above and below a line are compared with it. The first is the line alone.
const SPANS: [(usize, usize); 6] = [(0, 0), (1, 0), (0, 1), (1, 1), (3, 0), (0, 3)];
/// After this long, a diff that is not the shortest will do.
const PATIENCE: Duration = Duration::from_millis(200);

/// The letters and digits of a line, and one for the line itself.
pub fn weight_of(text: &str) -> usize {
    let letters = text.chars().filter(|c| c.is_alphanumeric());
    1 + letters.take(HEAVIEST_LINE).count()
}

pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Added,
    Removed,
}

/// A line that was added or removed, and is not blank.
pub struct Line {
    pub side: Side,
    /// See [`DiffLine::number`]. An edit's lines have 0.
    pub number: u32,
    /// Without white space.
    pub text: String,
    pub weight: usize,
    /// The hash and the weight of each of its [`SPANS`] that is there in full.
    spans: Vec<(u64, usize)>,
    /// No other line was changed in the same way.
    pub is_unique: bool,
}

/// The changed lines of an edit, or of one file in a diff.
pub struct Lines {
    pub all: Vec<Line>,
    hashes: HashSet<u64>,
}

impl Lines {
    pub fn of_diff(diff: &FileDiff) -> Self {
        Self::of_sides(&diff.before, &diff.after)
    }

    pub fn of_replacement(old: &str, new: &str) -> Self {
        let old: Vec<_> = old.lines().collect();
        let new: Vec<_> = new.lines().collect();
        let diff = TextDiff::configure()
            .timeout(PATIENCE)
            .diff_slices(&old, &new);
        let side_without = |other_side: ChangeTag| -> Vec<DiffLine> {
            let changes = diff.iter_all_changes();
            let changes = changes.filter(|change| change.tag() != other_side);
            changes
                .map(|change| DiffLine {
                    number: 0,
                    text: change.value().into(),
                    is_changed: change.tag() != ChangeTag::Equal,
                })
                .collect()
        };
        Self::of_sides(
            &side_without(ChangeTag::Insert),
            &side_without(ChangeTag::Delete),
        )
    }

    fn of_sides(before: &[DiffLine], after: &[DiffLine]) -> Self {
        let mut all = changed_lines(Side::Added, after);
        all.extend(changed_lines(Side::Removed, before));
        let mut counts: HashMap<u64, usize> = HashMap::default();
        for (hash, _) in all.iter().flat_map(|line| &line.spans) {
            *counts.entry(*hash).or_default() += 1;
        }
        for line in &mut all {
            line.is_unique = counts.get(&hash_alone(line.side, &line.text)) == Some(&1);
        }
        let hashes = counts.into_keys().collect();
        Self { all, hashes }
    }

    pub fn has(&self, side: Side, text: &str) -> bool {
        self.hashes.contains(&hash_alone(side, text))
    }

    /// If another's line is among these, the weight of the most text around it that is the same.
    pub fn agreement_with(&self, line: &Line) -> Option<usize> {
        let (alone, _) = line.spans.first()?;
        if !self.hashes.contains(alone) {
            return None;
        }
        let shared = line.spans.iter();
        let shared = shared.filter(|(hash, _)| self.hashes.contains(hash));
        shared.map(|(_, weight)| *weight).max()
    }

    /// A replacement may begin or end inside a line. This gives one for each whole line of a diff
    /// that it seems to have made: the piece is telling, or `existed` knows the line as it was.
    pub fn widened(&self, old: &str, new: &str, existed: impl Fn(&str) -> bool) -> Vec<Self> {
        let mut ends = vec![
            (old.lines().next(), new.lines().next()),
            (old.lines().next_back(), new.lines().next_back()),
        ];
        ends.dedup();
        let mut widened = Vec::new();
        for (old_piece, new_piece) in ends {
            let old_piece = squeezed(old_piece.unwrap_or_default());
            let new_piece = squeezed(new_piece.unwrap_or_default());
            if new_piece.is_empty() || new_piece == old_piece {
                continue;
            }
            let is_telling = weight_of(&new_piece) >= TELLING;
            for line in self.all.iter().filter(|line| line.side == Side::Added) {
                if line.text == new_piece || !line.text.contains(&new_piece) {
                    continue;
                }
                let former = line.text.replace(&new_piece, &old_piece);
                if is_telling || existed(&former) {
                    widened.push(Self::of_replacement(&former, &line.text));
                }
            }
        }
        widened
    }
}

fn changed_lines(side: Side, lines: &[DiffLine]) -> Vec<Line> {
    let lines: Vec<_> = lines
        .iter()
        .filter(|line| !line.text.trim().is_empty())
        .collect();
    let texts: Vec<_> = lines.iter().map(|line| squeezed(&line.text)).collect();
    let weights: Vec<_> = texts.iter().map(|text| weight_of(text)).collect();
    let hashes: Vec<_> = texts.iter().map(|text| hash_alone(side, text)).collect();

    let mut changed = Vec::new();
    for (index, text) in texts.into_iter().enumerate() {
        if !lines[index].is_changed {
            continue;
        }
        let span = |(above, below): (usize, usize)| {
            let range = index.checked_sub(above)?..=index + below;
            let hash = match hashes.get(range.clone())? {
                [alone] => *alone,
                several => FixedState::default().hash_one((above, several)),
            };
            Some((hash, weights[range].iter().sum()))
        };
        changed.push(Line {
            side,
            number: lines[index].number,
            text,
            weight: weights[index],
            spans: SPANS.into_iter().filter_map(span).collect(),
            is_unique: false,
        });
    }
    changed
}

fn hash_alone(side: Side, text: &str) -> u64 {
    FixedState::default().hash_one((side, text))
}
