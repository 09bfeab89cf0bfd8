//! Counts tokens with the `o200k_base` vocabulary. Other models' tokenizers differ by some percent.

use crate::model::Message;

/// What an API adds around each message.
pub const PER_MESSAGE: usize = 4;
/// The tokenizer is quadratic in the length of an unbroken run, so it gets text in slices.
const SLICE: usize = 2048;

fn slices(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = text.floor_char_boundary(SLICE);
        let end = text[..most]
            .rfind(' ')
            .filter(|at| *at > 0 && most < text.len())
            .unwrap_or(most);
        let slice;
        (slice, text) = text.split_at(end);
        Some(slice).filter(|slice| !slice.is_empty())
    })
}

pub fn count(text: &str) -> usize {
    slices(text)
        .map(|slice| {
            tiktoken_rs::o200k_base_singleton()
                .encode_ordinary(slice)
                .len()
        })
        .sum()
}

/// What a message costs beside its text.
pub fn overhead(message: &Message) -> usize {
    PER_MESSAGE + message.tool.as_deref().map_or(0, count)
}

pub fn of(message: &Message) -> usize {
    overhead(message) + count(&message.text)
}

/// No token is shorter than a byte, so short conversations need no tokenizer, which is slow to load.
pub fn exceed(messages: &[Message], limit: usize) -> bool {
    let bytes = |message: &Message| {
        PER_MESSAGE + message.text.len() + message.tool.as_ref().map_or(0, String::len)
    };
    messages.iter().map(bytes).sum::<usize>() > limit
        && messages
            .iter()
            .scan(0, |total, message| {
                *total += of(message);
                Some(*total)
            })
            .any(|total| total > limit)
}

/// The longest start of `text` that has at most `limit` tokens, give or take a word.
pub fn start_of(text: &str, limit: usize) -> &str {
    let (mut end, mut left) = (0, limit);
    for mut slice in slices(text) {
        let whole = slice.len();
        while count(slice) > left {
            slice = &slice[..slice
                .floor_char_boundary((slice.len() * left / count(slice)).min(slice.len() - 1))];
        }
        (end, left) = (end + slice.len(), left - count(slice));
        if slice.len() < whole {
            break;
        }
    }
    &text[..end]
}

/// Cuts text to `limit` tokens, and says so where there is room.
pub fn cut(text: &str, limit: usize) -> String {
    const MARK: &str = "\n[… cut to fit]";
    if text.len() <= limit || start_of(text, limit).len() == text.len() {
        return text.into();
    }
    let marked = limit
        .checked_sub(count(MARK) + 2)
        .map(|room| start_of(text, room).to_owned() + MARK);
    marked
        .filter(|marked| count(marked) <= limit)
        .unwrap_or_else(|| start_of(text, limit).into())
}
