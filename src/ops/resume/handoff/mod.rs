//! A conversation retold for an agent that has other tools: prompts and replies as they were, and
//! what the tools did as text within the replies.
//!
//! It is first divided into parts, each with a topic. The room is then shared out by topic, so that
//! no log takes the place of a request.

mod opening;
mod part;
mod room;
mod selection;
mod telling;

pub use opening::Origin;
use part::{Part, Topic};

use crate::model::{Kind, Message, Transcript};
use crate::ops::context::tokens;

/// The room for the note that stands where messages are left out, and for a reply that no prompt
/// comes before.
const SPARE_TOKENS: usize = 24;

/// All of `messages`, without a tool call. Paths are given as seen from `cwd`.
pub fn as_text(messages: &[&Message], cwd: Option<&str>) -> Vec<Message> {
    let parts = telling::parts(messages, cwd);
    assemble(&parts, &room::unlimited(&parts))
}

/// An opening, and as much of a branch as fits with it in `budget` tokens.
///
/// The opening is a summary, so that it is never taken for something that the person said.
pub fn within(branch: &[&Message], origin: &Origin, budget: usize) -> Vec<Message> {
    let cwd = origin.session.header.cwd.as_deref();
    let room_beside = |opening: &Message| budget.saturating_sub(tokens::of(opening) + SPARE_TOKENS);
    let mut opening = origin.opening(branch, budget);
    let parts = selection::with_whole_dialogue(branch)
        .iter()
        .map(|messages| telling::parts(messages, cwd))
        .find(|parts| room::holds_dialogue(parts, room_beside(&opening)))
        .unwrap_or_else(|| telling::parts(&Transcript::compacted(branch), cwd));
    if parts.is_empty() {
        return Vec::new();
    }
    // No token is shorter than a byte, so a short conversation needs no tokenizer.
    let most_tokens: usize = parts.iter().map(Part::most_tokens).sum();
    let shares = if opening.text.len() + most_tokens + SPARE_TOKENS <= budget {
        room::unlimited(&parts)
    } else {
        if !room::holds_dialogue(&parts, room_beside(&opening)) {
            opening.text += &origin.state_of_work(budget);
        }
        room::share_out(&parts, room_beside(&opening))
    };

    let mut told = assemble(&parts, &shares);
    if told.first().map(|first| first.kind) == Some(Kind::Summary) {
        let earlier = told.remove(0);
        opening.text = format!("{}\n\n{}", opening.text, earlier.text);
    }
    told.insert(0, opening);
    told
}

/// Makes messages of the parts, each cut to its share. Replies that follow each other are joined,
/// for APIs that want the roles to alternate.
fn assemble(parts: &[Part], shares: &[usize]) -> Vec<Message> {
    let mut messages = Vec::new();
    let mut prompts_left_out = 0;
    for (part, &share) in parts.iter().zip(shares) {
        if share == 0 {
            prompts_left_out += usize::from(part.topic == Topic::Prompt);
            continue;
        }
        if prompts_left_out > 0 {
            let note = format!("[Turns left out here: {prompts_left_out}]");
            add(&mut messages, Message::new(Kind::Reply, part.time, note));
            prompts_left_out = 0;
        }
        let text = part.text_within(share);
        add(&mut messages, Message::new(part.kind(), part.time, text));
    }
    messages
}

fn add(messages: &mut Vec<Message>, message: Message) {
    match messages.last_mut() {
        Some(last) if last.kind == Kind::Reply && message.kind == Kind::Reply => {
            last.text.push_str("\n\n");
            last.text.push_str(&message.text);
        }
        _ => messages.push(message),
    }
}
