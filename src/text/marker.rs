//! What stands in the archive where a secret was redacted.
//!
//! A marker has as many bytes as what it replaces, so that an original keeps its offsets. It needs
//! no escaping in JSON, so that a redacted transcript is still one that its agent can read.

use memchr::memmem;

const OPENING: &str = "[REDACTED**";
const FILLER: u8 = b'*';
const CLOSING: u8 = b']';

/// The length of the shortest marker, and so of the shortest value that can be redacted.
pub const SHORTEST: usize = OPENING.len() + 1;

/// A marker of `length` bytes, or of [`SHORTEST`] if that is more.
pub fn of_length(length: usize) -> Vec<u8> {
    let mut marker = OPENING.as_bytes().to_vec();
    marker.resize(length.max(SHORTEST) - 1, FILLER);
    marker.push(CLOSING);
    marker
}

pub fn count_in(text: &str) -> usize {
    text.matches(OPENING).count()
}

/// True when `bytes` hold a marker. A plain `[REDACTED]`, which programs often print, is none.
pub fn is_in(bytes: &[u8]) -> bool {
    memmem::find_iter(bytes, OPENING).any(|start| {
        let rest = &bytes[start + OPENING.len()..];
        rest.iter().find(|byte| **byte != FILLER) == Some(&CLOSING)
    })
}

/// True when a marker holds all of `text`, so that redacting it would never end.
pub fn could_contain(text: &str) -> bool {
    let around_fillers = text.replace(char::from(FILLER), "");
    "[REDACTED]".contains(&around_fillers)
}

/// The text with each marker at its shortest, for comparing two that were redacted apart.
pub fn shortened(text: &str) -> String {
    let mut parts = text.split(OPENING);
    let mut out = parts.next().unwrap_or_default().to_owned();
    for after_opening in parts {
        out += OPENING;
        out += after_opening.trim_start_matches(char::from(FILLER));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_told_from_what_programs_print() {
        assert_eq!(of_length(14), b"[REDACTED****]");
        assert!(is_in(&of_length(SHORTEST)));
        assert!(is_in(b"key = \"[REDACTED********]\""));
        assert!(!is_in(b"log(\"[REDACTED]\")"));
        assert!(!is_in(b"[REDACTED api-key] [REDACTED***"));
    }
}
