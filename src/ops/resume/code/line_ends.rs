//! Line ends. Agents edit a file with CRLF as if it had LF, and record it so.

use memchr::{memchr_iter, memmem};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineEnds {
    /// Also for a text of one line.
    Lf,
    Crlf,
    Mixed,
}

impl LineEnds {
    pub fn of(bytes: &[u8]) -> Self {
        match memmem::find_iter(bytes, b"\r\n").count() {
            0 => Self::Lf,
            count if count == memchr_iter(b'\n', bytes).count() => Self::Crlf,
            _ => Self::Mixed,
        }
    }
}

pub fn with_lf(bytes: &[u8]) -> Vec<u8> {
    with_line_end(bytes, b"\n")
}

pub fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    with_line_end(bytes, b"\r\n")
}

fn with_line_end(bytes: &[u8], line_end: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
            Some(text) => {
                converted.extend(text);
                converted.extend(line_end);
            }
            None => converted.extend(line),
        }
    }
    converted
}
