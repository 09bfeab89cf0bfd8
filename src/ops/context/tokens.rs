//! Counts tokens with the `o200k_base` vocabulary. Other models' tokenizers differ by some percent.

use crate::model::Message;

/// What an API adds around each message.
pub const PER_MESSAGE: usize = 4;
/// The tokenizer is quadratic in the length of an unbroken run, so it gets text in slices.
const SLICE_BYTES: usize = 2048;
const CUT_MARK: &str = "\n[… cut to fit]";
/// Two texts may take more tokens when joined than apart.
const JOIN_SLACK: usize = 2;

fn slices(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (slice, after) = rest.split_at(first_slice_len(rest));
        rest = after;
        Some(slice)
    })
}

/// A slice ends before a space where it can, so that no word is counted in two halves.
fn first_slice_len(text: &str) -> usize {
    if text.len() <= SLICE_BYTES {
        return text.len();
    }
    let longest = text.floor_char_boundary(SLICE_BYTES);
    match text[..longest].rfind(' ') {
        Some(space) if space > 0 => space,
        _ => longest,
    }
}

pub fn count(text: &str) -> usize {
    slices(text).map(count_slice).sum()
}

fn count_slice(slice: &str) -> usize {
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    tokenizer.encode_ordinary(slice).len()
}

/// What a message costs beside its text.
pub fn overhead(message: &Message) -> usize {
    PER_MESSAGE + message.tool.as_deref().map_or(0, count)
}

pub fn of(message: &Message) -> usize {
    overhead(message) + count(&message.text)
}

pub fn total(messages: &[Message]) -> usize {
    messages.iter().map(of).sum()
}

/// Whether the messages take more than `limit` tokens.
pub fn exceed(messages: &[Message], limit: usize) -> bool {
    // No token is shorter than a byte, so a short conversation needs no tokenizer, which is slow
    // to load.
    if messages.iter().map(upper_bound).sum::<usize>() <= limit {
        return false;
    }
    let mut used = 0;
    for message in messages {
        used += of(message);
        if used > limit {
            return true;
        }
    }
    false
}

fn upper_bound(message: &Message) -> usize {
    PER_MESSAGE + message.text.len() + message.tool.as_ref().map_or(0, String::len)
}

/// The longest start of `text` that has at most `limit` tokens, give or take a word.
pub fn start_of(text: &str, limit: usize) -> &str {
    let mut end = 0;
    let mut left = limit;
    for slice in slices(text) {
        let needed = count_slice(slice);
        if needed > left {
            end += shrink(slice, left).len();
            break;
        }
        end += slice.len();
        left -= needed;
    }
    &text[..end]
}

/// Shortens a slice in proportion to its excess, and by at least a character, until it fits.
fn shrink(mut slice: &str, limit: usize) -> &str {
    loop {
        let needed = count(slice);
        if needed <= limit {
            return slice;
        }
        let estimate = slice.len() * limit / needed;
        slice = &slice[..slice.floor_char_boundary(estimate)];
    }
}

/// Cuts text to `limit` tokens, and says so where there is room.
pub fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let start = start_of(text, limit);
    if start.len() == text.len() {
        return text.into();
    }
    if let Some(room) = limit.checked_sub(count(CUT_MARK) + JOIN_SLACK) {
        let marked = format!("{}{CUT_MARK}", start_of(text, room));
        if count(&marked) <= limit {
            return marked;
        }
    }
    start.into()
}
