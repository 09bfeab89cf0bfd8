//! Decides which edit made each changed line of a file. The edits are replayed from the oldest on,
//! and each may claim lines, or take them from an earlier one.

use foldhash::HashSet;

use super::candidates::{Candidate, Standing};
use super::matching::{Line, Lines, Side, TELLING, squeezed};
use crate::agents::tools::{Action, Edit};

/// A call that may have made part of a file's diff, with what it did to that file.
pub struct Attempt<'a> {
    pub candidate: &'a Candidate,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Part,
    /// It wrote the whole file, and so repeats lines that were there already.
    WholeFile,
}

#[derive(Clone, Copy)]
struct Claim {
    attempt: usize,
    standing: Standing,
    extent: Extent,
    /// See [`Lines::agreement_with`].
    agreement: usize,
    /// The edit's line can hardly be another one than this.
    is_certain: bool,
    /// A later edit removed such a line, so one that adds it again is the author.
    is_undone: bool,
}

impl Claim {
    fn beats(&self, held: &Self) -> bool {
        if self.standing == Standing::Late && held.standing == Standing::Recent {
            return !held.is_certain && self.is_certain;
        }
        if held.is_undone {
            return self.is_certain || !held.is_certain;
        }
        if held.standing == Standing::Doubtful && self.standing != Standing::Doubtful {
            return self.is_certain || self.agreement >= held.agreement;
        }
        match self.extent {
            Extent::WholeFile => !held.is_certain && self.agreement > held.agreement,
            Extent::Part => self.agreement >= held.agreement,
        }
    }
}

/// For each line of the diff, the position of the attempt that made it. Give the oldest first.
pub fn authors(diff: &Lines, attempts: &[Attempt]) -> Vec<Option<usize>> {
    let removed = diff.all.iter().filter(|line| line.side == Side::Removed);
    let mut replay = Replay {
        diff,
        claims: vec![None; diff.all.len()],
        known: removed.map(|line| line.text.clone()).collect(),
    };
    for (position, attempt) in attempts.iter().enumerate() {
        for edit in &attempt.edits {
            replay.act(position, attempt.candidate.standing, &edit.action);
        }
    }
    let claims = replay.claims.into_iter();
    claims.map(|claim| Some(claim?.attempt)).collect()
}

struct Replay<'a> {
    diff: &'a Lines,
    /// One for each line of the diff.
    claims: Vec<Option<Claim>>,
    /// Lines that the file has had: those that the diff removes, and those that edits have added.
    known: HashSet<String>,
}

impl Replay<'_> {
    fn act(&mut self, attempt: usize, standing: Standing, action: &Action) {
        let (extent, old, new) = match action {
            Action::Create(new) | Action::Write(new) => (Extent::WholeFile, "", new.as_str()),
            Action::Delete => (Extent::WholeFile, "", ""),
            Action::Replace { old, new, .. } => (Extent::Part, old.as_str(), new.as_str()),
            Action::Opaque => return,
        };
        let mut readings = vec![Lines::of_replacement(old, new)];
        if extent == Extent::Part {
            let existed =
                |line: &str| self.diff.has(Side::Removed, line) || self.known.contains(line);
            readings.extend(self.diff.widened(old, new, existed));
            readings.extend(self.within_known_line(old, new));
        }
        for edit in readings {
            self.apply(attempt, standing, extent, &edit);
            let added = edit.all.into_iter().filter(|line| line.side == Side::Added);
            self.known.extend(added.map(|line| line.text));
        }
    }

    /// A replacement of a piece of a line that the file had, if only one fits. This follows a line
    /// through forms that were changed again, and so are not in the diff.
    fn within_known_line(&self, old: &str, new: &str) -> Option<Lines> {
        let piece = squeezed(old);
        if piece.is_empty() || old.contains('\n') || new.contains('\n') {
            return None;
        }
        let is_longer_line = |line: &&String| line.contains(&piece) && **line != piece;
        let mut fitting = self.known.iter().filter(is_longer_line);
        let line = fitting.next()?;
        let became = line.replace(&piece, &squeezed(new));
        let is_only_one = fitting.next().is_none();
        is_only_one.then(|| Lines::of_replacement(line, &became))
    }

    fn apply(&mut self, attempt: usize, standing: Standing, extent: Extent, edit: &Lines) {
        let presence = Presence::of(edit, self.diff);
        for (line, held) in self.diff.all.iter().zip(&mut self.claims) {
            let Some(agreement) = edit.agreement_with(line) else {
                if let Some(held) = held {
                    held.is_undone |= removes(edit, extent, line);
                }
                continue;
            };
            let claim = Claim {
                attempt,
                standing,
                extent,
                agreement,
                is_certain: agreement >= TELLING || line.is_unique,
                is_undone: false,
            };
            let is_placed = claim.is_certain || agreement > line.weight;
            // An edit that only moved a line says nothing of who put one like it elsewhere.
            let is_moved = edit.has(Side::Added, &line.text) && edit.has(Side::Removed, &line.text);
            let is_telling = agreement >= TELLING && !is_moved;
            let is_credible = match standing {
                Standing::Recent => presence.is_mostly || is_telling,
                Standing::Late => presence.is_convincing() || is_telling,
                Standing::Doubtful => presence.is_convincing(),
            };
            if is_placed && is_credible && held.is_none_or(|held| claim.beats(&held)) {
                *held = Some(claim);
            }
        }
    }
}

/// Whether an edit that did not add a line took it out of the file.
fn removes(edit: &Lines, extent: Extent, line: &Line) -> bool {
    line.side == Side::Added && (extent == Extent::WholeFile || edit.has(Side::Removed, &line.text))
}

/// How much of an edit is in a diff.
struct Presence {
    /// At least half of it is, and that is more than punctuation.
    is_mostly: bool,
    /// What is there is telling, or is a whole replacement with both its sides.
    is_beyond_chance: bool,
}

impl Presence {
    fn is_convincing(&self) -> bool {
        self.is_mostly && self.is_beyond_chance
    }

    fn of(edit: &Lines, diff: &Lines) -> Self {
        let is_found = |line: &&Line| diff.agreement_with(line).is_some();
        let found: Vec<_> = edit.all.iter().filter(is_found).collect();
        let found_weight: usize = found.iter().map(|line| line.weight).sum();
        let whole_weight: usize = edit.all.iter().map(|line| line.weight).sum();
        let has_words = found.iter().any(|line| line.weight > 1);
        let has = |side| found.iter().any(|line| line.side == side);
        let is_replacement = has(Side::Added) && has(Side::Removed);
        Self {
            is_mostly: has_words && 2 * found_weight >= whole_weight,
            is_beyond_chance: found_weight >= TELLING
                || (is_replacement && found_weight == whole_weight),
        }
    }
}
