//! What an agent is told first: where the conversation came from, and what the work is now.

use std::path::Path;

use crate::model::{Kind, Message, Session};
use crate::ops::context::snapshot::Snapshot;
use crate::ops::context::tokens;
use crate::text::{Redactor, clean, one_line, shorten};

/// The opening takes at most half of a small budget, and the state of the work an eighth of any.
const OPENING_DIVISOR: usize = 2;
const STATE_DIVISOR: usize = 8;
/// A shorter prompt, such as "yes, do that", seldom says what the work is.
const SHORTEST_GOAL_BYTES: usize = 30;
const GOAL_CHARS: usize = 240;
/// Masking is slow, so only the start of a prompt gets it. That start is much longer than what is
/// shown, so that a secret which begins in the part shown is seen whole.
const MASKED_BYTES: usize = 40 * GOAL_CHARS;

/// The session that is handed over.
pub struct Origin<'a> {
    pub session: &'a Session,
    pub snapshot: Snapshot,
    /// Where the work goes on.
    pub folder: &'a Path,
}

impl Origin<'_> {
    /// What matters most comes first, since a small budget cuts the end.
    pub(super) fn opening(&self, messages: &[&Message], budget: usize) -> Message {
        let product = self.session.agent().product();
        let id = self.session.id().short();
        let mut lines = vec![format!(
            "This conversation began in {product}, as session {id}."
        )];
        if let Some(earlier) = &self.session.header.cwd
            && Path::new(earlier) != self.folder
        {
            lines.push(format!(
                "It ran in {} and now goes on in {}. Paths below may name the old folder.",
                one_line(earlier),
                self.folder.display()
            ));
        }
        lines.extend(self.goals(messages));
        let flag = if self.session.is_from_team() {
            " --team"
        } else {
            ""
        };
        lines.push(format!(
            "Square brackets tell what was done there with other tools; use your own from now on. \
             What did not fit is left out, and `sessions export {id}{flag}` prints it all."
        ));
        let text = tokens::cut(&clean(&lines.join("\n")), budget / OPENING_DIVISOR);
        Message::new(Kind::Summary, self.session.started(), text)
    }

    /// The latest request that says something, and the first if that is another.
    fn goals(&self, messages: &[&Message]) -> Vec<String> {
        let first = excerpt(&self.snapshot.goal);
        let latest = messages.iter().rfind(|message| {
            message.kind == Kind::Prompt && message.text.trim().len() >= SHORTEST_GOAL_BYTES
        });
        match latest.map(|prompt| excerpt(&prompt.text)) {
            Some(latest) if latest != first => vec![
                format!("Current goal: {latest}"),
                format!("First request: {first}"),
            ],
            _ if first.is_empty() => Vec::new(),
            _ => vec![format!("Current goal: {first}")],
        }
    }

    /// Stands in for the tool calls, where not even the dialogue fits.
    pub(super) fn state_of_work(&self, budget: usize) -> String {
        let sections = [
            ("In progress", &self.snapshot.in_progress),
            ("Blockers", &self.snapshot.blockers),
            ("Next steps", &self.snapshot.next_steps),
            ("Completed", &self.snapshot.completed),
        ];
        let mut text = String::new();
        for (heading, items) in sections {
            if !items.is_empty() {
                text += &format!("\n\n{heading}:\n- {}", items.join("\n- "));
            }
        }
        tokens::cut(&text, budget / STATE_DIVISOR)
    }
}

fn excerpt(prompt: &str) -> String {
    let start = &prompt[..prompt.floor_char_boundary(MASKED_BYTES)];
    shorten(&one_line(&Redactor::masking().filter(start)), GOAL_CHARS).into_owned()
}
