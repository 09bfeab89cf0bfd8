//! Recognises redacted secrets without holding them, and replaces them with markers.
//!
//! A secret is written in several ways, and each gets a [`Redaction`]: its length, a salted hash,
//! and a few bits of a salted rolling hash that tell where the other hash is worth computing. The
//! recipes are part of the stored format.

mod forms;
mod records;
mod stream;

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::marker;
use crate::model::Digest;

/// A form's hint covers as many of its first bytes as the longest of these that fits. Each length
/// in use costs one pass over the text. A single short one would cost less, but would let a secret
/// be guessed piece by piece.
const WINDOWS: [usize; 5] = [marker::SHORTEST, 16, 24, 32, 48];
/// Bounds what a reader must hold back, whatever a remote or a backup claims.
const LONGEST_FORM: usize = 1 << 20;

/// What recognises one written form of one secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Redaction {
    pub salt: Digest,
    pub length: usize,
    pub hint: u16,
    pub hash: Digest,
}

impl Redaction {
    fn of(form: &[u8], salt: Digest) -> Option<Self> {
        let window = window_for(form.len())?;
        let mut hint = 0;
        each_hint(&form[..window], window, salt, |_, only| hint = only);
        Some(Self {
            salt,
            length: form.len(),
            hint,
            hash: salted_hash(salt, form),
        })
    }

    fn is_at_start_of(&self, bytes: &[u8]) -> bool {
        let candidate = bytes.get(..self.length);
        candidate.is_some_and(|candidate| salted_hash(self.salt, candidate) == self.hash)
    }
}

fn window_for(length: usize) -> Option<usize> {
    if length > LONGEST_FORM {
        return None;
    }
    WINDOWS.into_iter().rfind(|window| *window <= length)
}

fn salted_hash(salt: Digest, bytes: &[u8]) -> Digest {
    Digest::from(&*blake3::Hasher::new().update(&salt.0).update(bytes))
}

/// Visits each run of `window` bytes with where it starts and its hint, which is the top of a
/// polynomial hash whose base comes from the salt.
fn each_hint(bytes: &[u8], window: usize, salt: Digest, mut visit: impl FnMut(usize, u16)) {
    let base = u128::from_le_bytes(salt.0) as u64 | 1;
    let weight_of_first = base.wrapping_pow(window as u32);
    let mut hash = 0_u64;
    for (position, byte) in bytes.iter().enumerate() {
        hash = hash.wrapping_add(u64::from(*byte)).wrapping_mul(base);
        if let Some(start) = (position + 1).checked_sub(window) {
            visit(start, (hash >> (u64::BITS - u16::BITS)) as u16);
            hash = hash.wrapping_sub(u64::from(bytes[start]).wrapping_mul(weight_of_first));
        }
    }
}

/// The redactions that one pass over a text can look for together.
#[derive(Clone)]
struct Pass {
    salt: Digest,
    window: usize,
    /// By hint: whether any of the redactions has it.
    has_hint: Vec<bool>,
    redactions: Vec<Redaction>,
}

impl Pass {
    fn find(&self, bytes: &[u8], found: &mut Vec<Range<usize>>) {
        if bytes.len() < self.window {
            return;
        }
        each_hint(bytes, self.window, self.salt, |start, hint| {
            if !self.has_hint[usize::from(hint)] {
                return;
            }
            for redaction in &self.redactions {
                if redaction.hint == hint && redaction.is_at_start_of(&bytes[start..]) {
                    found.push(start..start + redaction.length);
                }
            }
        });
    }
}

/// A set of redactions, ready to be applied. An empty one costs nothing.
#[derive(Clone, Default)]
pub struct Redactions {
    passes: Vec<Pass>,
}

impl FromIterator<Redaction> for Redactions {
    fn from_iter<I: IntoIterator<Item = Redaction>>(redactions: I) -> Self {
        let mut set = Self::default();
        for redaction in redactions {
            set.add(redaction);
        }
        set
    }
}

impl Redactions {
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Redaction> {
        self.passes.iter().flat_map(|pass| pass.redactions.clone())
    }

    /// How many bytes a secret can take.
    pub fn longest_form(&self) -> usize {
        self.iter().map(|each| each.length).max().unwrap_or(0)
    }

    fn add(&mut self, redaction: Redaction) {
        let Some(window) = window_for(redaction.length) else {
            return;
        };
        let fits = |pass: &Pass| pass.salt == redaction.salt && pass.window == window;
        let position = self.passes.iter().position(fits).unwrap_or_else(|| {
            self.passes.push(Pass {
                salt: redaction.salt,
                window,
                has_hint: vec![false; 1 << u16::BITS],
                redactions: Vec::new(),
            });
            self.passes.len() - 1
        });
        let pass = &mut self.passes[position];
        if !pass.redactions.contains(&redaction) {
            pass.has_hint[usize::from(redaction.hint)] = true;
            pass.redactions.push(redaction);
        }
    }

    /// What recognises these secrets in an archive that has applied this set. They share a salt
    /// with it, so that they add no passes.
    pub fn for_secrets<'a>(&self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let held_salt = self.passes.iter().map(|pass| pass.salt).min();
        let salt = held_salt.unwrap_or_else(|| Digest::of(uuid::Uuid::new_v4().as_bytes()));
        let mut new = Self::default();
        for form in secrets.into_iter().flat_map(forms::of) {
            let mut form = form.into_bytes();
            if let Some(whole) = Redaction::of(&form, salt) {
                new.add(whole);
            }
            // Where a part of it was redacted before, the archive holds the rest around a marker.
            if self.redact(&mut form)
                && form != marker::of_length(form.len())
                && let Some(rest) = Redaction::of(&form, salt)
            {
                new.add(rest);
            }
        }
        new
    }

    /// Where the secrets are, in order. Of two that overlap, the earlier and then the longer wins.
    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for pass in &self.passes {
            pass.find(bytes, &mut found);
        }
        found.sort_by_key(|range| (range.start, Reverse(range.end)));
        found.dedup_by(|later, earlier| later.start < earlier.end);
        found
    }

    pub fn is_in(&self, bytes: impl AsRef<[u8]>) -> bool {
        !self.find(bytes.as_ref()).is_empty()
    }

    /// Returns whether there was anything to replace.
    pub fn redact(&self, bytes: &mut [u8]) -> bool {
        let found = self.find(bytes);
        for range in &found {
            bytes[range.clone()].copy_from_slice(&marker::of_length(range.len()));
        }
        !found.is_empty()
    }

    /// Returns whether there was anything to replace.
    pub fn redact_text(&self, text: &mut String) -> bool {
        if !self.is_in(&*text) {
            return false;
        }
        let mut bytes = std::mem::take(text).into_bytes();
        self.redact(&mut bytes);
        *text = String::from_utf8_lossy(&bytes).into_owned();
        true
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    const SECRET: &str = "pa\"ss/wörd+<of>=17";

    fn redacted(text: &str) -> String {
        let mut text = text.to_owned();
        let redactions = Redactions::default().for_secrets([SECRET]);
        redactions.redact_text(&mut text);
        marker::shortened(&text)
    }

    #[test]
    fn every_written_form_is_recognised_and_a_near_miss_is_not() {
        for form in [
            SECRET,
            r#"pa\"ss/wörd+<of>=17"#,
            r#"pa\\\"ss/wörd+<of>=17"#,
            r#"pa\"ss\/w\u00f6rd+<of>=17"#,
            r#"pa\"ss/wörd+\u003cof\u003e=17"#,
            "pa%22ss%2Fw%C3%B6rd%2B%3Cof%3E%3D17",
        ] {
            assert_eq!(redacted(&format!("a{form}z")), "a[REDACTED**]z", "{form}");
        }
        let near_miss = SECRET.replace("17", "18");
        assert_eq!(redacted(&near_miss), near_miss);
    }

    #[test]
    fn a_stream_is_redacted_wherever_its_blocks_end() {
        let redactions = Redactions::default().for_secrets([SECRET]);
        for before in (stream::BLOCK - 70..stream::BLOCK + 2).step_by(3) {
            let mut bytes = [&vec![b'.'; before], SECRET.as_bytes(), SECRET.as_bytes()].concat();
            let mut streamed = Vec::new();
            let mut file = redactions.redact_file(bytes.as_slice()).unwrap();
            file.read_to_end(&mut streamed).unwrap();
            drop(file);
            assert!(redactions.redact(&mut bytes));
            assert!(streamed == bytes, "{before}");
        }
    }

    #[test]
    fn a_secret_is_recognised_around_a_part_that_was_redacted_before() {
        let earlier = Redactions::default().for_secrets(["inner-part-of-it"]);
        let mut text = "user:inner-part-of-it:host".to_owned();
        let later = earlier.for_secrets([text.as_str()]);
        assert!(earlier.redact_text(&mut text));
        assert!(later.redact_text(&mut text));
        assert_eq!(marker::shortened(&text), "[REDACTED**]");
    }
}
