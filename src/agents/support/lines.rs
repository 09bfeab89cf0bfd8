//! Reads JSON lines so that a bad line costs that line only.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::value::RawValue;

use crate::agents::Files;
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::Skipped;

/// The longest line, and the largest file that must be read whole.
pub const LONGEST_LINE: u64 = 256 << 20;
/// How far a compressed file may expand beyond [`LONGEST_LINE`]. Real transcripts expand 5 to 30
/// times.
const HIGHEST_RATIO: u64 = 200;
const BUFFER_BYTES: usize = 256 << 10;
/// How much of the buffer for one line is kept for the next.
const MOST_KEPT_BYTES: usize = 4 << 20;
/// How many times over a damaged line may be scanned for records.
const MOST_SALVAGE_PASSES: usize = 16;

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

impl Passed {
    /// Counts a line that broke a limit.
    fn refuse(&mut self, reason: String) {
        self.skipped.invalid += 1;
        self.refusal.get_or_insert(reason);
    }
}

/// A transcript's text, unpacked if need be.
pub fn open<'a>(files: &'a dyn Files, name: &str) -> Result<Box<dyn Read + 'a>> {
    let path = files.path(name);
    let raw = || files.open(name).at(&path);
    if !name.ends_with(".zst") {
        return Ok(Box::new(files::decoded(raw()?)));
    }
    let packed_size = io::copy(&mut raw()?, &mut io::sink()).at(&path)?;
    let limit = LONGEST_LINE.max(HIGHEST_RATIO * packed_size);
    let unpacked = || zstd::Decoder::new(raw()?).at(&path);
    // A damaged frame is no failure yet. It is met again after the lines before it have been read.
    let unpacked_size = io::copy(&mut unpacked()?.take(limit + 1), &mut io::sink());
    if unpacked_size.is_ok_and(|size| size > limit) {
        let reason = format!("it expands to more than {} MB", limit >> 20);
        return Err(over_limit(&path, &reason));
    }
    Ok(Box::new(files::decoded(unpacked()?)))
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
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    match mend_surrogates(&text) {
        Cow::Owned(mended) => Ok(mended),
        Cow::Borrowed(_) => Ok(text),
    }
}

/// Passes each record of a file to `read`, and counts the rest.
pub fn each_record(
    files: &dyn Files,
    name: &str,
    mut read: impl FnMut(&str) -> Result<Outcome>,
) -> Result<Passed> {
    let path = files.path(name);
    let mut input = BufReader::with_capacity(BUFFER_BYTES, open(files, name)?);
    let mut line = Vec::new();
    let mut passed = Passed::default();
    for number in 1_u64.. {
        line.clear();
        // The memory of a very long line is given back before its message is stored.
        line.shrink_to(MOST_KEPT_BYTES);
        let mut limited = input.by_ref().take(LONGEST_LINE + 1);
        if limited.read_until(b'\n', &mut line).at(&path)? == 0 {
            break;
        }
        if line.len() as u64 > LONGEST_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n').at(&path)?;
            passed.refuse(format!("line {number} is over the limit of 256 MB"));
        } else if read_line(&line, number, &mut passed, &mut read)?.is_break() {
            break;
        }
    }
    Ok(passed)
}

fn read_line(
    line: &[u8],
    number: u64,
    passed: &mut Passed,
    read: &mut impl FnMut(&str) -> Result<Outcome>,
) -> Result<ControlFlow<()>> {
    // The strict check is much the faster of the two, and nearly always passes.
    let text = match str::from_utf8(line) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(line),
    };
    let text = mend_surrogates(text.trim_matches(is_padding));
    if text.is_empty() {
        return Ok(ControlFlow::Continue(()));
    }
    let outcome = if text.starts_with('{') {
        read(&text)?
    } else {
        Outcome::Invalid
    };
    match outcome {
        Outcome::Read => {}
        Outcome::Stop => return Ok(ControlFlow::Break(())),
        Outcome::Unknown(kind) => passed.skipped.note_unknown(&kind),
        Outcome::Invalid if is_too_deep(&text) => passed.refuse(format!(
            "line {number} is nested deeper than the limit of 128 levels"
        )),
        Outcome::Invalid => return salvage(&text, &mut passed.skipped, read),
    }
    Ok(ControlFlow::Continue(()))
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
    let mut budget = MOST_SALVAGE_PASSES * line.len();
    let mut rest = line.as_str();
    let mut is_torn = false;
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
                if !is_torn {
                    skipped.invalid += 1;
                }
                is_torn = true;
                let next = memchr::memmem::find(&rest.as_bytes()[1..], b"{\"");
                rest = next.map_or("", |at| &rest[at + 1..]);
            }
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Replaces escapes for half a surrogate pair, which JSON allows and Rust's strings do not.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));
    const HIGH: Range<u16> = 0xd800..0xdc00;
    const LOW: Range<u16> = 0xdc00..0xe000;
    let mut mended = Cow::Borrowed(json);
    let mut pair_end = 0;
    for at in ESCAPE.find_iter(json.as_bytes()) {
        let Some(unit) = escaped_unit(json, at) else {
            continue;
        };
        let is_surrogate = HIGH.contains(&unit) || LOW.contains(&unit);
        if !is_surrogate || at < pair_end || is_escaped(json, at) {
            continue;
        }
        let end = at + ESCAPE_BYTES;
        let next = escaped_unit(json, end);
        if HIGH.contains(&unit) && next.is_some_and(|next| LOW.contains(&next)) {
            pair_end = end + ESCAPE_BYTES;
        } else {
            mended.to_mut().replace_range(at..end, r"\ufffd");
        }
    }
    mended
}

const ESCAPE_BYTES: usize = r"\u0000".len();

/// The UTF-16 unit of the escape that starts at `at`, if one does.
fn escaped_unit(json: &str, at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}

/// True if the backslash at `at` is the second of a pair, and so starts no escape.
fn is_escaped(json: &str, at: usize) -> bool {
    let before = json.as_bytes()[..at].iter().rev();
    before.take_while(|byte| **byte == b'\\').count() % 2 == 1
}
