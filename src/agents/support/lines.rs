//! Reads JSON lines so that a bad line costs that line only.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::value::RawValue;

use crate::agents::Files;
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::Skipped;

/// The longest line, and the largest file that must be read whole.
pub const LONGEST_LINE: u64 = 256 << 20;
/// How far a compressed file may expand beyond [`LONGEST_LINE`]. Real transcripts expand 5 to 30 times.
const HIGHEST_RATIO: u64 = 200;

/// What a reader made of a record.
pub enum Outcome {
    Read,
    Invalid,
    Unknown(String),
    /// The record was read, and no more are wanted.
    Stop,
}

/// What was passed over in a file.
#[derive(Default)]
pub struct Passed {
    pub skipped: Skipped,
    /// The first limit that was broken.
    pub refusal: Option<String>,
}

/// A transcript's text, unpacked if need be.
pub fn open<'a>(files: &'a dyn Files, name: &str) -> Result<Box<dyn Read + 'a>> {
    let path = files.path(name);
    let raw = || files.open(name).at(&path);
    if !name.ends_with(".zst") {
        return Ok(Box::new(files::decoded(raw()?)));
    }
    let limit = LONGEST_LINE.max(HIGHEST_RATIO * io::copy(&mut raw()?, &mut io::sink()).at(&path)?);
    // A damaged frame is met again below, after the lines before it have been read.
    if io::copy(
        &mut zstd::Decoder::new(raw()?).at(&path)?.take(limit + 1),
        &mut io::sink(),
    )
    .is_ok_and(|size| size > limit)
    {
        return Err(over_limit(
            &path,
            &format!("it expands to more than {} MB", limit >> 20),
        ));
    }
    Ok(Box::new(files::decoded(
        zstd::Decoder::new(raw()?).at(&path)?,
    )))
}

fn over_limit(path: &std::path::Path, reason: &str) -> Error {
    Error::invalid(
        format!("{}: {reason}", path.display()),
        "no agent writes such a file; move it away",
    )
}

/// A whole file as text, fit for a JSON parser.
pub fn whole(files: &dyn Files, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    open(files, name)?
        .take(LONGEST_LINE + 1)
        .read_to_end(&mut bytes)
        .at(files.path(name))?;
    if bytes.len() as u64 > LONGEST_LINE {
        return Err(over_limit(
            &files.path(name),
            "one JSON value of more than 256 MB is over the limit",
        ));
    }
    Ok(mend_surrogates(&String::from_utf8_lossy(&bytes)).into_owned())
}

/// Passes each record of a file to `read`, and counts the rest.
pub fn each_record(
    files: &dyn Files,
    name: &str,
    mut read: impl FnMut(&str) -> Result<Outcome>,
) -> Result<Passed> {
    let mut input = BufReader::with_capacity(256 << 10, open(files, name)?);
    let (mut line, mut passed) = (Vec::new(), Passed::default());
    for number in 1_u64.. {
        line.clear();
        if input
            .by_ref()
            .take(LONGEST_LINE + 1)
            .read_until(b'\n', &mut line)
            .at(files.path(name))?
            == 0
        {
            break;
        }
        if line.len() as u64 > LONGEST_LINE && !line.ends_with(b"\n") {
            line = Vec::new();
            input.skip_until(b'\n').at(files.path(name))?;
            passed.skipped.invalid += 1;
            passed
                .refusal
                .get_or_insert(format!("line {number} is over the limit of 256 MB"));
            continue;
        }
        let text =
            str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Cow::Borrowed);
        let text = mend_surrogates(text.trim_matches(is_padding));
        if text.is_empty() {
            continue;
        }
        match if text.starts_with('{') {
            read(&text)?
        } else {
            Outcome::Invalid
        } {
            Outcome::Read => {}
            Outcome::Stop => break,
            Outcome::Unknown(kind) => passed.skipped.note_unknown(&kind),
            Outcome::Invalid if is_too_deep(&text) => {
                passed.skipped.invalid += 1;
                passed.refusal.get_or_insert(format!(
                    "line {number} is nested deeper than the limit of 128 levels"
                ));
            }
            Outcome::Invalid => {
                if salvage(&text, &mut passed.skipped, &mut read)?.is_break() {
                    break;
                }
            }
        }
    }
    Ok(passed)
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\0' || c == '\u{feff}'
}

pub fn is_too_deep(json: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(json)
        .is_err_and(|error| error.to_string().starts_with("recursion limit"))
}

/// Recovers the whole records in a line that holds several, a torn one, or raw NULs.
fn salvage(
    line: &str,
    skipped: &mut Skipped,
    read: &mut impl FnMut(&str) -> Result<Outcome>,
) -> Result<ControlFlow<()>> {
    let line = line.replace('\0', " ");
    // Each attempt may scan the rest of the line, so the work is capped to stay linear.
    let (mut rest, mut budget, mut is_torn) = (line.as_str(), 16 * line.len(), false);
    while !rest.is_empty() && budget > 0 {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        let value = values.next();
        let scanned = match &value {
            Some(Err(error)) => error.column(),
            _ => values.byte_offset(),
        };
        budget = budget.saturating_sub(scanned.max(1));
        let after = rest
            .get(values.byte_offset()..)
            .unwrap_or_default()
            .trim_start_matches(is_padding);
        match value {
            // An object inside a torn record is followed by more of that record.
            Some(Ok(record))
                if rest.starts_with('{')
                    && (!is_torn || after.is_empty() || after.starts_with('{')) =>
            {
                match read(record.get())? {
                    Outcome::Stop => return Ok(ControlFlow::Break(())),
                    Outcome::Invalid if !is_torn => skipped.invalid += 1,
                    Outcome::Unknown(kind) if !is_torn => skipped.note_unknown(&kind),
                    _ => {}
                }
                rest = after;
            }
            _ => {
                skipped.invalid += u64::from(!std::mem::replace(&mut is_torn, true));
                let next = memchr::memmem::find(&rest.as_bytes()[1..], b"{\"");
                rest = next.map_or("", |at| &rest[at + 1..]);
            }
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Replaces escapes for half a surrogate pair, which JSON allows and Rust's strings do not.
fn mend_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut pair_end) = (Cow::Borrowed(json), 0);
    for at in ESCAPE.find_iter(json.as_bytes()) {
        let is_escaped = || {
            json.as_bytes()[..at]
                .iter()
                .rev()
                .take_while(|byte| **byte == b'\\')
                .count()
                % 2
                == 1
        };
        match unit(at)
            .filter(|unit| at >= pair_end && (0xd800..0xe000).contains(unit) && !is_escaped())
        {
            Some(..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => pair_end = at + 12,
            Some(_) => mended.to_mut().replace_range(at..at + 6, r"\ufffd"),
            None => {}
        }
    }
    mended
}
