//! An error and the steps that followed it, as lines for a person or an agent.

use std::cmp::Reverse;

use super::diff;
use crate::agents::tools::Edit;
use crate::archive::shell::{Deed, Fix, FixStep};
use crate::model::tool;
use crate::text::{Redactor, one_line, shorten};

const MOST_STEPS: usize = 20;
const MOST_DIFFS: usize = 6;
const MOST_LINES_OF_A_DIFF: usize = 14;
const MOST_CHARS_OF_A_LINE: usize = 240;
/// Stands before each line of a diff.
pub const DIFF_INDENT: &str = "      ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The steps that are most likely the cure, with the lines that they changed.
    Brief,
    Whole,
}

/// How it ended, in a few words.
pub fn outcome(fix: &Fix) -> String {
    match (fix.is_resolved, fix.steps.len(), fix.gone_at) {
        (true, 0 | 1, _) => "passed on the next try".into(),
        (true, steps, _) => format!("fixed in {steps} steps"),
        (false, _, Some(_)) => "the error went away, but the command never passed".into(),
        (false, _, None) => "not fixed: the command never passed".into(),
    }
}

pub fn story(fix: &Fix, extent: Extent, redactor: &Redactor) -> Vec<String> {
    let fitted = |text: &str| {
        let line = one_line(&redactor.filter(text));
        match extent {
            Extent::Brief => shorten(&line, MOST_CHARS_OF_A_LINE).into(),
            Extent::Whole => line,
        }
    };
    let folder = fix.session.folder();
    let mut lines = vec![format!("$ {}", fitted(&fix.command)), fitted(&fix.error)];
    let ranks = ranks(fix);
    let mut left_out = 0;
    for (step, rank) in fix.steps.iter().zip(ranks) {
        let is_last = fix
            .steps
            .last()
            .is_some_and(|last| last.message == step.message);
        if extent == Extent::Brief && rank >= MOST_STEPS && !is_last {
            left_out += 1;
            continue;
        }
        let number = step.message;
        match &step.deed {
            Deed::Ran { command, failed } => {
                let remark = match failed {
                    _ if is_last && fix.is_resolved => "  (passed)",
                    _ if fix.gone_at == Some(number) => "  (failed, without this error)",
                    Some(true) => "  (failed)",
                    _ => "",
                };
                lines.push(format!("  :{number}  $ {}{remark}", fitted(command)));
            }
            Deed::Edited { paths, edits } => {
                let names: Vec<_> = paths
                    .iter()
                    .map(|path| tool::relative(path, folder))
                    .collect();
                lines.push(format!("  :{number}  edited {}", fitted(&names.join(", "))));
                if extent == Extent::Whole || rank < MOST_DIFFS {
                    let changes = changes(edits, folder, extent, redactor);
                    lines.extend(changes.iter().map(|line| format!("{DIFF_INDENT}{line}")));
                }
            }
        }
    }
    if left_out > 0 {
        lines.push(format!("  ({left_out} of its steps are not shown)"));
    }
    lines
}

/// Each step's place in the order of how likely it is the cure: first what was done while the error
/// lasted, and of that the edits to files that the failure names.
fn ranks(fix: &Fix) -> Vec<usize> {
    let promise = |step: &FixStep| {
        let is_in_time = fix.gone_at.is_none_or(|gone| step.message <= gone);
        match &step.deed {
            Deed::Edited { paths, .. } => {
                let is_named = paths
                    .iter()
                    .any(|path| fix.output.contains(tool::file_name(path)));
                (is_in_time, true, is_named)
            }
            Deed::Ran { .. } => (is_in_time, false, false),
        }
    };
    let mut order: Vec<_> = (0..fix.steps.len()).collect();
    order.sort_by_cached_key(|&index| Reverse(promise(&fix.steps[index])));
    let mut ranks = vec![0; order.len()];
    for (rank, index) in order.into_iter().enumerate() {
        ranks[index] = rank;
    }
    ranks
}

fn changes(
    edits: &[Edit],
    folder: Option<&str>,
    extent: Extent,
    redactor: &Redactor,
) -> Vec<String> {
    let diff = diff(edits, folder, redactor);
    // The first two lines name the file, which the step has done already.
    let lines = diff.lines().skip(2);
    if extent == Extent::Whole {
        return lines.map(String::from).collect();
    }
    let changed = lines.filter(|line| line.starts_with(['+', '-']) && !line[1..].trim().is_empty());
    let mut changed: Vec<String> = changed
        .map(|line| shorten(line, MOST_CHARS_OF_A_LINE).into())
        .collect();
    if changed.len() > MOST_LINES_OF_A_DIFF + 1 {
        // The start tells what was taken out, and the end what was put in.
        let half = MOST_LINES_OF_A_DIFF / 2;
        let middle = half..changed.len() - half;
        let gap = format!(" ({} more lines)", middle.len());
        changed.splice(middle, [gap]);
    }
    changed
}
