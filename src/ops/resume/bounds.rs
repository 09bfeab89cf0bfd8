//! Which paths a code rewind may write to. They come from transcripts, which may name any file.

use std::path::{Component, Path};

use crate::files;
use crate::platform::Platform;

/// True for a path of plain names below the project, with no link on it and nothing but a file at
/// its end.
pub fn is_in_bounds(project: &Path, below: &Path) -> bool {
    files::stays_inside(below)
        && below.components().all(is_plain_name)
        && !passes_a_link(project, below)
        && is_file_or_missing(&project.join(below))
}

fn is_plain_name(part: Component) -> bool {
    match part {
        Component::Normal(name) => !Platform::CURRENT.may_be_git_folder(&name.to_string_lossy()),
        _ => false,
    }
}

fn passes_a_link(project: &Path, below: &Path) -> bool {
    below
        .ancestors()
        .filter(|part| !part.as_os_str().is_empty())
        .any(|part| project.join(part).is_symlink())
}

fn is_file_or_missing(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(metadata) => metadata.is_file(),
        Err(_) => true,
    }
}
