//! Compares a redacted original with an agent's file, which may still have the secrets.
//!
//! A marker is as long as what it replaced, so the two agree in every offset.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use memchr::memmem;

use crate::bundle::originals::damage;
use crate::error::{At, Result};
use crate::files;
use crate::store::{Db, Original};
use crate::text::marker;

/// How a file stands to an original, whatever it has in the places of markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// It begins with the original.
    FileIsLonger,
    /// The original begins with it.
    FileIsShorter,
    Different,
}

pub fn has_marker(db: &Db, original: &Original) -> Result<bool> {
    for line in BufReader::new(db.open_original(original)).split(b'\n') {
        if marker::is_in(&line.map_err(damage)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn compare(db: &Db, original: &Original, path: &Path) -> Result<Likeness> {
    let mut archived = BufReader::new(db.open_original(original));
    let mut file = BufReader::new(files::open_regular(path).at(path)?);
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    loop {
        ours.clear();
        theirs.clear();
        // No marker spans two lines.
        let length = archived.read_until(b'\n', &mut ours).map_err(damage)?;
        if length == 0 {
            let is_at_end = file.fill_buf().at(path)?.is_empty();
            return Ok(if is_at_end {
                Likeness::Same
            } else {
                Likeness::FileIsLonger
            });
        }
        let mut same_range = file.by_ref().take(length as u64);
        same_range.read_to_end(&mut theirs).at(path)?;
        if !ours.starts_with(&theirs) {
            copy_markers(&ours, &mut theirs);
            if !ours.starts_with(&theirs) {
                return Ok(Likeness::Different);
            }
        }
        if theirs.len() < length {
            return Ok(Likeness::FileIsShorter);
        }
    }
}

/// Writes each marker of `line` over the same place in `other`.
fn copy_markers(line: &[u8], other: &mut [u8]) {
    let shortest = marker::of_length(marker::SHORTEST);
    let opening = &shortest[..marker::SHORTEST - 1];
    for start in memmem::find_iter(line, opening) {
        let after_opening = line[start + opening.len()..].iter();
        let filling = after_opening.take_while(|byte| Some(*byte) == opening.last());
        let expected = marker::of_length(marker::SHORTEST + filling.count());
        if line[start..].starts_with(&expected)
            && let Some(place) = other.get_mut(start..start + expected.len())
        {
            place.copy_from_slice(&expected);
        }
    }
}
