//! Works out what one file held before a prompt. It gives no answer where it would have to guess.

use super::touches::Touch;
use crate::agents::Evidence;
use crate::agents::tools::Action;
use crate::model::MessageKey;

/// A file's bytes. `None` is no file, so an `Option<Content>` tells "unknown" from "absent".
type Content = Option<Vec<u8>>;

const NO_FILE: Content = None;

/// All that is known about one file.
pub struct History<'a> {
    /// The touches before the prompt.
    pub earlier: &'a [Touch],
    /// The touches from the prompt on.
    pub later: &'a [Touch],
    pub evidence: &'a Evidence,
}

pub struct Rebuilt {
    /// The file before the prompt.
    pub before: Content,
    /// Whether the file is still as the session left it.
    pub is_as_left: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occurrences {
    ExactlyOne,
    All,
}

impl History<'_> {
    pub fn rebuild(&self, prompt: MessageKey, now: &Content) -> Option<Rebuilt> {
        let first = self.later.first()?;
        let before = self
            .copy_before_prompt(prompt, first)
            .or_else(|| self.copy_before_prompt(first.prompt, first))
            .or_else(|| self.seen_by_call(first))
            .or_else(|| self.replay(None, self.earlier))
            .or_else(|| self.replay_backwards(now))?;
        let left = self.replay(Some(before.clone()), self.later);

        // Agents edit a file with CRLF line ends as if it had LF, and record it so.
        let differs_by_line_ends = |content: &Content| content != now && with_crlf(content) == *now;
        if left.as_ref().is_some_and(differs_by_line_ends) || differs_by_line_ends(&before) {
            return Some(Rebuilt {
                before: with_crlf(&before),
                is_as_left: true,
            });
        }
        Some(Rebuilt {
            before,
            is_as_left: left.as_ref() == Some(now),
        })
    }

    fn copy_before_prompt(&self, prompt: MessageKey, touch: &Touch) -> Option<Content> {
        let copies = &self.evidence.before_prompt;
        copies.get(&(prompt, touch.path.clone())).cloned()
    }

    /// The file as a call found it.
    fn seen_by_call(&self, touch: &Touch) -> Option<Content> {
        match self.evidence.before_call.get(&touch.call_id) {
            Some(content) => Some(content.clone()),
            None if touch.is_creation => Some(NO_FILE),
            None => None,
        }
    }

    /// The content after `touches`, or `None` where it cannot be known.
    fn replay(&self, mut content: Option<Content>, touches: &[Touch]) -> Option<Content> {
        for touch in touches {
            // What the call itself saw includes what a formatter did between calls.
            content = self.seen_by_call(touch).or(content);
            for action in &touch.actions {
                content = after(action, content);
            }
        }
        content
    }

    /// Takes the edits back one by one, where each leaves no doubt.
    fn replay_backwards(&self, now: &Content) -> Option<Content> {
        let mut bytes = now.clone()?;
        for action in self.later.iter().flat_map(|touch| &touch.actions).rev() {
            bytes = match action {
                Action::Replace { old, new, all } if !all => {
                    replace(&bytes, new, old, Occurrences::ExactlyOne)?
                }
                _ => return None,
            };
        }
        Some(Some(bytes))
    }
}

/// The content after one action, or `None` where it cannot be known.
fn after(action: &Action, content: Option<Content>) -> Option<Content> {
    let bytes = match action {
        Action::Opaque => return None,
        Action::Delete => return Some(NO_FILE),
        Action::Create(text) | Action::Write(text) => text.clone().into_bytes(),
        Action::Replace { old, new, all } => {
            let occurrences = if *all {
                Occurrences::All
            } else {
                Occurrences::ExactlyOne
            };
            replace(&content.flatten()?, old, new, occurrences)?
        }
    };
    Some(Some(bytes))
}

fn replace(bytes: &[u8], old: &str, new: &str, occurrences: Occurrences) -> Option<Vec<u8>> {
    if old.is_empty() {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?;
    let is_crlf = !text.contains(old) && text.contains("\r\n");
    let line_end = if is_crlf { "\r\n" } else { "\n" };
    let old = old.replace('\n', line_end);
    let new = new.replace('\n', line_end);
    let count = text.matches(&old).count();
    if count == 0 || (count > 1 && occurrences == Occurrences::ExactlyOne) {
        return None;
    }
    Some(text.replace(&old, &new).into_bytes())
}

fn with_crlf(content: &Content) -> Content {
    let bytes = content.as_ref()?;
    match str::from_utf8(bytes) {
        Ok(text) => Some(text.replace("\r\n", "\n").replace('\n', "\r\n").into()),
        Err(_) => Some(bytes.clone()),
    }
}
