//! A tool call's edits as a diff. A call knows no line numbers, so the hunks have none.

use std::time::Duration;

use similar::TextDiff;

use super::tools::{Action, Edit};
use crate::model::tool;
use crate::text::{Redactor, one_line};

/// Stands for the file before it was made, or after it was deleted.
const NO_FILE: &str = "/dev/null";
/// After this long, a diff that is not the shortest will do.
const PATIENCE: Duration = Duration::from_millis(200);

pub fn diff(edits: &[Edit], cwd: Option<&str>, redactor: &Redactor) -> String {
    let mut lines = Vec::new();
    let mut previous_path = None;
    for Edit { path, action } in edits {
        let name = one_line(&redactor.filter(tool::relative(path, cwd)));
        let (heading, changes) = match action {
            Action::Create(new) | Action::Write(new) => {
                (heading(NO_FILE, &name), changed_lines("", new, redactor))
            }
            Action::Replace { old, new, .. } => {
                (heading(&name, &name), changed_lines(old, new, redactor))
            }
            Action::Delete => (heading(&name, NO_FILE), Vec::new()),
            Action::Opaque => continue,
        };
        if previous_path == Some(path) {
            lines.push("@@".into());
        } else {
            lines.push(heading);
        }
        previous_path = Some(path);
        lines.extend(changes);
    }
    lines.join("\n")
}

fn heading(from: &str, to: &str) -> String {
    format!("--- {from}\n+++ {to}")
}

fn changed_lines(old: &str, new: &str, redactor: &Redactor) -> Vec<String> {
    let old = redactor.filter(old);
    let new = redactor.filter(new);
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&old_lines, &new_lines)
        .iter_all_changes()
        .map(|change| format!("{}{}", change.tag(), change.value()))
        .collect()
}
