//! Which sessions belong to a project that is on this disk.
//!
//! Its path and its git remote select most. But a folder may have moved, a worktree may have been
//! removed, and another machine has other paths, all before a remote could be noted. Such a folder
//! is recognised by what its sessions wrote: the same lines stand in the same files here.

use std::io::Read;
use std::path::Path;

use foldhash::HashSet;

use crate::agents::tools::{Action, Call};
use crate::error::Result;
use crate::files;
use crate::home::project::Project;
use crate::model::tool::file_name;
use crate::model::{Filter, folder};
use crate::store::Db;

const EDITS_LOOKED_AT: usize = 40;
const FILES_COMPARED: usize = 6;
const LINES_COMPARED_IN_EACH: usize = 8;
const BYTES_READ_OF_EACH: u64 = 1 << 20;
/// Shorter lines, such as imports and closing brackets, are the same in many projects.
const SHORTEST_TELLING_LINE: usize = 32;
const FEWEST_LINES_FOUND: usize = 3;

/// What a folder's edits say about its being this project.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    For,
    None,
    Against,
}

/// Selects the sessions of a project, wherever they ran.
pub fn filter(db: &Db, project: &Project) -> Result<Filter> {
    Ok(Filter {
        project: Some(project.root.clone()),
        remote: project.remote.clone(),
        other_folders: other_folders(db, project)?,
        ..Filter::default()
    })
}

fn other_folders(db: &Db, project: &Project) -> Result<Vec<String>> {
    let root = project.root.to_string_lossy();
    let mut others = Vec::new();
    let mut undecided = Vec::new();
    for known in db.known_projects()? {
        if folder::key(&known.folder) == folder::key(&root) {
            others.push(known.folder);
        } else if !Path::new(&known.folder).exists() {
            let has_other_remote = known.remote.is_some()
                && project.remote.is_some()
                && known.remote != project.remote;
            match evidence(db, &known.folder, &project.root)? {
                Evidence::For => others.push(known.folder),
                Evidence::None if !has_other_remote => undecided.push(known.folder),
                _ => {}
            }
        }
    }
    // Where nothing speaks against it, the name of a folder that is gone is enough, and so is its
    // lying inside one that belongs.
    let mut names: HashSet<_> = others.iter().map(|other| file_name(other)).collect();
    names.insert(file_name(&root));
    undecided.retain(|gone| {
        let is_inside = |other: &String| folder::below(gone, other).is_some();
        names.contains(file_name(gone))
            || others.iter().filter(|other| **other != root).any(is_inside)
    });
    others.append(&mut undecided);
    Ok(others)
}

fn evidence(db: &Db, gone: &str, root: &Path) -> Result<Evidence> {
    let mut seen = HashSet::default();
    let mut files_missing = 0;
    let mut files_here = 0;
    let mut lines_compared = 0;
    let mut lines_found = 0;
    let mut header = None;
    for edited in db.recently_edited(gone, EDITS_LOOKED_AT)? {
        if files_here == FILES_COMPARED || !seen.insert(edited.path.clone()) {
            continue;
        }
        let header = match &mut header {
            Some((id, header)) if *id == edited.session => header,
            other => {
                &mut other
                    .insert((edited.session, db.session(edited.session)?.header))
                    .1
            }
        };
        let names = header.names_in_repository(&edited.path);
        let Some(content) = names.iter().find_map(|name| start_of_file(root, name)) else {
            files_missing += usize::from(!names.is_empty());
            continue;
        };
        files_here += 1;
        let Some(call) = db.call_before(edited.session, edited.result)? else {
            continue;
        };
        for line in telling_lines(&Call::of(&call), &edited.path) {
            lines_compared += 1;
            lines_found += usize::from(content.contains(&line));
        }
    }
    // Code changes, so a third of the lines is much.
    Ok(
        if lines_found >= FEWEST_LINES_FOUND && 3 * lines_found >= lines_compared {
            Evidence::For
        } else if files_missing > files_here
            || (lines_found == 0 && lines_compared >= FEWEST_LINES_FOUND)
        {
            Evidence::Against
        } else {
            Evidence::None
        },
    )
}

/// A transcript names the file, so it must lie inside the project.
fn start_of_file(root: &Path, name: &str) -> Option<String> {
    if !files::stays_inside(name) {
        return None;
    }
    let file = files::open_regular(&root.join(name)).ok()?;
    files::text_of(file.take(BYTES_READ_OF_EACH)).ok()
}

/// Some of the longer lines that a call left in a file.
fn telling_lines(call: &Call, path: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for edit in call.edits() {
        if let Action::Create(text) | Action::Write(text) | Action::Replace { new: text, .. } =
            &edit.action
            && file_name(&edit.path) == file_name(path)
        {
            let long = text
                .lines()
                .map(str::trim)
                .filter(|line| line.len() >= SHORTEST_TELLING_LINE);
            lines.extend(long.map(String::from));
        }
    }
    // A file begins with what many projects share: a licence, or imports.
    lines.split_off(lines.len().saturating_sub(LINES_COMPARED_IN_EACH))
}
