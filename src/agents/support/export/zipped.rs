//! The conversations in a zip file. Its entries are only ever read as streams, so their names
//! never become paths.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use zip::ZipArchive;

use super::{Part, VisitPart, problem};
use crate::error::{At, Result};
use crate::files;

/// An export has an entry for each image and upload.
const MOST_ENTRIES: usize = 100_000;
/// The list of entries is held in memory before they can be counted.
const MOST_DIRECTORY_BYTES: u64 = 32 << 20;
const MOST_UNPACKED_BYTES: u64 = 32 << 30;
/// How far the conversations may expand beyond [`ALWAYS_UNPACKED_BYTES`]. JSON of this kind expands
/// about ten times.
const HIGHEST_RATIO: u64 = 200;
const ALWAYS_UNPACKED_BYTES: u64 = 16 << 20;

const NO_PARTS: &str = "it holds no conversations.json";

/// True for `conversations.json`, and for `conversations-000.json` and so on.
pub fn is_part_name(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or_default();
    match stem.strip_prefix("conversations-") {
        Some(number) => number.parse::<u32>().is_ok(),
        None => stem == "conversations",
    }
}

/// Why the file has no conversations to read, if it has none.
pub fn flaw(path: &Path) -> Option<String> {
    open(path, &Cell::default()).err()
}

/// True for a sound zip file that holds only other things.
pub fn is_unrelated(path: &Path) -> bool {
    flaw(path).is_some_and(|flaw| flaw == NO_PARTS)
}

pub fn each_part(path: &Path, visit: VisitPart) -> Result<()> {
    let zip_label = path.display().to_string();
    let refusal = |reason: &dyn std::fmt::Display| problem(&zip_label, reason, "");
    let allowance = Cell::default();
    let (mut archive, parts) = open(path, &allowance).map_err(|reason| refusal(&reason))?;

    // The zip reader fails on an entry that is longer than it says, so these sizes can be trusted.
    let mut unpacked = 0_u64;
    let mut packed = 0_u64;
    for (_, index) in &parts {
        let entry = archive
            .by_index_data(*index)
            .map_err(|cause| refusal(&cause))?;
        unpacked = unpacked.saturating_add(entry.size());
        packed = packed.saturating_add(entry.compressed_size());
    }
    // Entries may share their bytes, or claim more than the file has.
    let packed = packed.min(path.metadata().at(path)?.len());
    if let Some(reason) = broken_limit(unpacked, packed) {
        let hint = "if you trust it, unpack it and import the folder";
        return Err(problem(&zip_label, &reason, hint));
    }

    for (name, index) in parts {
        let label = format!("{zip_label}: {name}");
        let mut entry = archive
            .by_index(index)
            .map_err(|cause| problem(&label, &cause, "unpack it and import the folder"))?;
        let part = Part {
            label,
            content: &mut entry,
            ratio: unpacked as f64 / packed.max(1) as f64,
        };
        if visit(part)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn broken_limit(unpacked: u64, packed: u64) -> Option<String> {
    if unpacked > MOST_UNPACKED_BYTES {
        let gigabytes = MOST_UNPACKED_BYTES >> 30;
        Some(format!(
            "it expands to more than the limit of {gigabytes} GB"
        ))
    } else if unpacked > ALWAYS_UNPACKED_BYTES.max(packed.saturating_mul(HIGHEST_RATIO)) {
        Some(format!(
            "it expands more than the limit of {HIGHEST_RATIO} times"
        ))
    } else {
        None
    }
}

/// The entries that hold conversations: their names without folders, and their indexes.
type Parts = Vec<(String, usize)>;

/// Fails with the reason in words.
fn open<'a>(
    path: &Path,
    allowance: &'a Cell<u64>,
) -> Result<(ZipArchive<Rationed<'a>>, Parts), String> {
    let file = files::open_regular(path).map_err(|cause| cause.to_string())?;
    allowance.set(MOST_DIRECTORY_BYTES);
    let opened = ZipArchive::new(Rationed {
        file: BufReader::new(file),
        allowance,
    });
    if allowance.replace(u64::MAX) == 0 {
        let megabytes = MOST_DIRECTORY_BYTES >> 20;
        return Err(format!(
            "its list of entries is over the limit of {megabytes} MB"
        ));
    }
    let archive = opened.map_err(|cause| format!("it is damaged or cut short ({cause})"))?;
    if archive.len() > MOST_ENTRIES {
        return Err(format!(
            "it has more than the limit of {MOST_ENTRIES} entries"
        ));
    }
    let mut parts = Parts::new();
    for (index, name) in archive.file_names_raw().enumerate() {
        let name = String::from_utf8_lossy(name);
        let own_name = name.rsplit(['/', '\\']).next().unwrap_or_default();
        if is_part_name(own_name) {
            parts.push((own_name.into(), index));
        }
    }
    if parts.is_empty() {
        return Err(NO_PARTS.into());
    }
    parts.sort();
    Ok((archive, parts))
}

/// A file of which only so many more bytes may be read.
struct Rationed<'a> {
    file: BufReader<File>,
    allowance: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let allowance = self.allowance.get();
        let length = self.file.by_ref().take(allowance).read(buffer)?;
        self.allowance.set(allowance - length as u64);
        Ok(length)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }

    /// A seek would empty the buffer.
    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}

#[test]
fn sizes_are_taken_up_to_each_limit_and_no_further() {
    for (unpacked, packed) in [(16 << 20, 1), (200 << 20, 1 << 20), (32 << 30, 4 << 30)] {
        assert_eq!(broken_limit(unpacked, packed), None);
        assert!(broken_limit(unpacked + 1, packed).is_some());
    }
}
