//! Takes credentials out of a launch before anything else sees it.
//!
//! Aider logs its command line, and on `/settings` or `--verbose` all its options. It hides only
//! the keys of OpenAI and Anthropic there.

use std::sync::LazyLock;

use regex::Regex;

use super::entries::{Launch, Speaker};
use crate::text::find_secrets;

const MASK: &str = "[removed]";

/// Each has what is to stay as its first group, and the value after it.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        // An option may be abbreviated. Arguments are logged without their quotes, so a value may
        // reach to the next option.
        r"((?:^|\s)--(?:[a-z-]*api(?:-|-k|-ke|-key)?|set(?:-|-e|-en|-env)?)[ =]+)\S+(?: +[^\s-]\S*)*",
        // A line in the list of settings, of variables or of a config file's values.
        r"(?m)(^[ \t>-]*[A-Za-z_-]*(?:api[_-]key|API_KEY|set[_-]env|SET_ENV): *)\S+(?: +\S+)*",
    ]
    .iter()
    .filter_map(|pattern| Regex::new(pattern).ok())
    .collect()
});

/// The launch's text. What the person and the model wrote stays as it is, as for every agent.
pub fn masked(launch: &Launch) -> String {
    let mut text = String::from(launch.heading());
    let mut has_begun = false;
    // Aider's entries are taken together, since a trimmed file does not show where one ends.
    let mut notices = String::new();
    for entry in launch.entries() {
        has_begun |= entry.speaker == Speaker::Person;
        let written = entry.lines.concat();
        if !has_begun || entry.speaker == Speaker::Aider || lists_settings(&written) {
            notices.push_str(&written);
        } else {
            text.push_str(&without_credentials(std::mem::take(&mut notices)));
            text.push_str(&written);
        }
    }
    text + &without_credentials(notices)
}

/// In a trimmed file, the later lines of that list look like a reply.
fn lists_settings(text: &str) -> bool {
    text.contains("\nOption settings:")
}

fn without_credentials(mut text: String) -> String {
    if text.is_empty() {
        return text;
    }
    for secret in find_secrets(&text).into_iter().rev() {
        if text.get(secret.range.clone()).is_some() {
            text.replace_range(secret.range, MASK);
        }
    }
    for pattern in PATTERNS.iter() {
        text = pattern.replace_all(&text, format!("${{1}}{MASK}")).into();
    }
    text
}
