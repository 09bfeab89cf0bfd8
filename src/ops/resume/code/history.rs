//! Works out what one file held before a prompt. It gives no answer where it would have to guess.

use super::line_ends::{LineEnds, with_crlf, with_lf};
use super::touches::Touch;
use crate::agents::Evidence;
use crate::agents::tools::Action;
use crate::model::MessageKey;
use crate::text::marker;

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
    /// Whether all that has happened to the file since then is the session's own edits.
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
        let copy = self
            .copy_before_prompt(prompt, first)
            .or_else(|| self.copy_before_prompt(first.prompt, first));
        let before = match copy {
            Some(copy) => copy,
            None => self.recorded_before(first, now)?,
        };
        // The archive no longer knows what stood in a marker's place.
        if before != *now && before.as_deref().is_some_and(marker::is_in) {
            return None;
        }
        Some(Rebuilt {
            is_as_left: self.explains(&before, now),
            before,
        })
    }

    /// The file before the `first` touch as the calls tell of it, with the line ends that it had.
    fn recorded_before(&self, first: &Touch, now: &Content) -> Option<Content> {
        let recorded = self
            .seen_by_call(first)
            .or_else(|| self.replay(None, self.earlier))
            .or_else(|| self.replay_backwards(now))?;
        // A record that has a CRLF was not converted, and one that leads to the file needs no mend.
        let is_exact = line_ends(&recorded) != LineEnds::Lf
            || self.replay(Some(recorded.clone()), self.later).as_ref() == Some(now);
        if is_exact || recorded.is_none() {
            return Some(recorded);
        }
        match line_ends(now) {
            LineEnds::Lf => Some(recorded),
            LineEnds::Crlf => Some(recorded.as_deref().map(with_crlf)),
            LineEnds::Mixed if is_same_text(&recorded, now) => Some(now.clone()),
            // Only the file itself still tells which line ended how.
            LineEnds::Mixed => self
                .replay_backwards(now)
                .filter(|before| is_same_text(before, &recorded)),
        }
    }

    /// Whether the session's own edits lead from `before` to `now`, and each found the file as the
    /// one before had left it. Otherwise a rewind would discard what someone else did.
    fn explains(&self, before: &Content, now: &Content) -> bool {
        let mut content = before.clone();
        let mut last_prompt = None;
        for touch in self.later {
            let mut found = self.seen_by_call(touch);
            if found.is_none() && last_prompt != Some(touch.prompt) {
                found = self.copy_before_prompt(touch.prompt, touch);
            }
            last_prompt = Some(touch.prompt);
            if let Some(found) = found {
                if !is_same_text(&found, &content) {
                    return false;
                }
                content = found;
            }
            for action in &touch.actions {
                match after(action, Some(content)) {
                    Some(next) => content = next,
                    None => return false,
                }
            }
        }
        // An agent may change the line ends of a file that has CRLF, but gives none to any other.
        let had_only_lf = before.is_some() && line_ends(before) == LineEnds::Lf;
        content == *now || (!had_only_lf && is_same_text(&content, now))
    }

    fn copy_before_prompt(&self, prompt: MessageKey, touch: &Touch) -> Option<Content> {
        self.evidence.copy_before(prompt, &touch.path).cloned()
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
            let is_mixed = LineEnds::of(&bytes) == LineEnds::Mixed;
            bytes = match action {
                // Nothing tells how the lines that it took out had ended.
                Action::Replace { old, .. } if is_mixed && old.contains('\n') => return None,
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
    // An edit may have matched the secret that a marker hides, or may make the marker unknowable.
    if old.is_empty() || marker::is_in(bytes) || marker::is_in(new.as_bytes()) {
        return None;
    }
    let text = str::from_utf8(bytes).ok()?;
    let is_crlf = match LineEnds::of(bytes) {
        LineEnds::Lf => false,
        LineEnds::Crlf => true,
        LineEnds::Mixed => !text.contains(old),
    };
    let as_in_file = |part: &str| {
        if is_crlf {
            String::from_utf8(with_crlf(part.as_bytes())).ok()
        } else {
            Some(part.to_owned())
        }
    };
    let old = as_in_file(old)?;
    let new = as_in_file(new)?;
    let count = text.matches(&old).count();
    if count == 0 || (count > 1 && occurrences == Occurrences::ExactlyOne) {
        return None;
    }
    Some(text.replace(&old, &new).into_bytes())
}

fn line_ends(content: &Content) -> LineEnds {
    LineEnds::of(content.as_deref().unwrap_or_default())
}

/// Whether two contents differ by nothing but their line ends.
fn is_same_text(one: &Content, other: &Content) -> bool {
    one.as_deref().map(with_lf) == other.as_deref().map(with_lf)
}
