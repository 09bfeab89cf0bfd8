//! Redacts what lies beside the database: the trash and the memories.

use std::path::{Path, PathBuf};

use super::bundles::{Scratch, Search};
use crate::bundle;
use crate::error::{At, Result};
use crate::files;
use crate::home::{Home, LockedHome};
use crate::ops::context::memory;
use crate::ops::resume;
use crate::ops::retention::trash::{self, OperationKind};
use crate::ops::retention::trash_contents;
use crate::store::Texts;
use crate::text::Redactions;

/// The files that a redaction would change.
pub fn holding(home: &Home, redactions: &Redactions) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in trash_contents::bundles(home)? {
        if matches!(is_in_bundle(home, &path, redactions), Ok(true)) {
            paths.push(path);
        }
    }
    for path in memory::paths(&home.memories())? {
        if redactions.is_in(files::read_text(&path)?.unwrap_or_default()) {
            paths.push(path);
        }
    }
    Ok(paths)
}

pub fn redact_memories(home: &Home, redactions: &Redactions) -> Result<()> {
    for path in memory::paths(&home.memories())? {
        let mut text = files::read_text(&path)?.unwrap_or_default();
        if redactions.redact_text(&mut text) {
            files::write(&files::real_path(&path), text)?;
        }
    }
    Ok(())
}

/// Returns the files that it had to leave, in words.
pub fn redact_trash(home: &LockedHome, redactions: &Redactions) -> Result<Vec<String>> {
    let mut survivors = Vec::new();
    for path in trash_contents::bundles(home)? {
        let is_clean = match is_in_bundle(home, &path, redactions) {
            Ok(true) => redact_bundle(home, &path, redactions)?,
            Ok(false) => true,
            Err(_) => false,
        };
        if !is_clean {
            survivors.push(format!("a damaged file in the trash: {}", path.display()));
        }
    }
    // Undoing a code rewind writes these back into the project, so they must stay as they were.
    for operation in trash::all(home)? {
        if operation.kind != OperationKind::Rewind {
            continue;
        }
        for (_, path) in operation.sessions()? {
            let contents = resume::journal_contents(&path);
            if contents.is_ok_and(|all| all.iter().any(|content| redactions.is_in(content))) {
                let path = path.display();
                survivors.push(format!("your files, as a code rewind saved them: {path}"));
            }
        }
    }
    Ok(survivors)
}

fn is_in_bundle(home: &Home, path: &Path, redactions: &Redactions) -> Result<bool> {
    let input = trash::open_bundle(path).at(path)?;
    Search::new(home, redactions).is_in_bundle(input, path)
}

/// False for a bundle that cannot be written anew without loss, which is left as it is.
fn redact_bundle(home: &LockedHome, path: &Path, redactions: &Redactions) -> Result<bool> {
    let scratch = Scratch::new(home)?;
    let mut merger = scratch.merger()?;
    let mut ids = Vec::new();
    bundle::read_from(trash::open_bundle(path).at(path)?, path, &mut |record| {
        if let bundle::Record::Session(header) = &record {
            ids.push(header.id);
        }
        merger.take(record)
    })?;
    merger.finish()?;
    if merger.verify(path).is_err() {
        return Ok(false);
    }
    let db = scratch.redact(redactions)?;
    trash::write_bundle(path, |emit| {
        for id in ids {
            bundle::session(&db, id, Texts::Verified, None, emit)?;
        }
        Ok(())
    })?;
    Ok(true)
}
