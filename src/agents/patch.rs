//! Edits to files, and the `*** Begin Patch` documents in which several agents write them.

pub const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";

/// One thing that a call does to one file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// Creates a file that was not there.
    Create(String),
    /// Sets the content, whether or not the file was there.
    Write(String),
    /// Replaces text. A patch gives one of these for each hunk.
    Replace {
        old: String,
        new: String,
        all: bool,
    },
    Delete,
    /// Changes the file in a way that the arguments do not spell out.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edit {
    pub path: String,
    pub action: Action,
}

/// A replacement whose lines are still to come.
const EMPTY_HUNK: Action = Action::Replace {
    old: String::new(),
    new: String::new(),
    all: false,
};

pub fn parse(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    // The file that further hunks belong to.
    let mut updated = "";
    for line in patch.lines().take_while(|line| *line != END) {
        let directive = line
            .strip_prefix("*** ")
            .and_then(|rest| rest.split_once(": "));
        match directive {
            Some(("Add File", path)) => edits.push(edit(path, Action::Create(String::new()))),
            Some(("Delete File", path)) => edits.push(edit(path, Action::Delete)),
            Some(("Update File", path)) => {
                edits.push(edit(path, EMPTY_HUNK));
                updated = path;
            }
            Some(("Move to", path)) => {
                edits.push(edit(updated, Action::Delete));
                edits.push(edit(path, Action::Opaque));
                edits.push(edit(path, EMPTY_HUNK));
                updated = path;
            }
            _ if line.starts_with("@@") && !updated.is_empty() => {
                edits.push(edit(updated, EMPTY_HUNK))
            }
            _ => {
                if let Some(last) = edits.last_mut() {
                    add_line(&mut last.action, line);
                }
            }
        }
    }
    edits.retain(|edit| edit.action != EMPTY_HUNK);
    edits
}

fn edit(path: &str, action: Action) -> Edit {
    Edit {
        path: path.trim().into(),
        action,
    }
}

/// Adds a line of a hunk to the old text, the new text or both, as its first character says.
fn add_line(action: &mut Action, line: &str) {
    let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
    match (action, mark) {
        (Action::Create(new) | Action::Replace { new, .. }, "+") => new.extend([text, "\n"]),
        (Action::Replace { old, .. }, "-") => old.extend([text, "\n"]),
        (Action::Replace { old, new, .. }, " ") => {
            old.extend([text, "\n"]);
            new.extend([text, "\n"]);
        }
        _ => {}
    }
}
