//! English words that say little about what a prompt is for. In another language every word
//! counts, so its first prompt of two words or more is taken as it stands.

use crate::text::is_stop_word;

/// What people put before a request. The longer of two that begin alike comes first.
pub const COURTESIES: &[&str] = &[
    "can you",
    "could you",
    "would you",
    "will you",
    "can we",
    "could we",
    "i'd like you to",
    "i would like you to",
    "i want you to",
    "i need you to",
    "i'd like to",
    "i would like to",
    "i want to",
    "i need to",
    "we need to",
    "help me to",
    "help me",
    "let's",
    "lets",
    "let us",
    "please",
    "pls",
    "okay",
    "ok",
    "alright",
    "hey",
    "hi",
    "hello",
    "so",
    "now",
];

/// Greetings, assent, and words that point at something said elsewhere.
const FILLERS: &[&str] = &[
    "again", "ahead", "all", "alright", "also", "both", "carry", "continue", "cool", "done",
    "fine", "first", "go", "good", "great", "hello", "here", "hey", "hi", "just", "keep", "last",
    "let", "lets", "lgtm", "more", "next", "no", "nope", "now", "ok", "okay", "one", "option",
    "other", "please", "pls", "proceed", "right", "same", "second", "some", "sounds", "sure",
    "thank", "thanks", "third", "too", "two", "up", "yeah", "yep", "yes",
];

/// The chores of any project. Sessions that are described by these alone look alike.
const CHORES: &[&str] = &[
    "address",
    "branch",
    "build",
    "change",
    "check",
    "ci",
    "code",
    "comment",
    "commit",
    "conflict",
    "current",
    "diff",
    "error",
    "fail",
    "failing",
    "failure",
    "feedback",
    "fix",
    "following",
    "got",
    "implement",
    "issue",
    "lint",
    "local",
    "look",
    "main",
    "merge",
    "open",
    "parent",
    "plan",
    "pr",
    "push",
    "rebase",
    "request",
    "respond",
    "review",
    "run",
    "take",
    "task",
    "test",
    "work",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Filler,
    Chore,
    Telling,
}

/// `word` is in lower case.
pub fn weight_of(word: &str) -> Weight {
    let singular = word.strip_suffix('s').unwrap_or(word);
    if is_stop_word(word) || FILLERS.contains(&word) || word.chars().all(char::is_numeric) {
        Weight::Filler
    } else if CHORES.contains(&word) || CHORES.contains(&singular) {
        Weight::Chore
    } else {
        Weight::Telling
    }
}
