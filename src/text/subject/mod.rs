//! Finds what a conversation is about in its first prompts, without a model.
//!
//! The result is always a stretch of the person's own words, and is longer than any title. That way
//! a secret in it can still be recognised, and masked before the title is cut.

mod vocabulary;

use super::{Role, clean, is_unspaced, one_line, words};
use vocabulary::{COURTESIES, Weight, weight_of};

const LONGEST_CHARS: usize = 400;
/// A subject comes early, so the rest of a long paste is not looked at.
const BYTES_LOOKED_AT: usize = 8 * LONGEST_CHARS;
/// A paragraph that is shorter than this goes on with the next.
const SHORTEST_PARAGRAPH_CHARS: usize = 32;
/// Branches that do not tell one piece of work from another.
const TRUNKS: &[&str] = &["main", "master", "trunk", "develop", "HEAD"];

/// How well some words would serve as a title.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// "181", "do both please"
    Nothing,
    /// "walrus"
    OneWord,
    /// "review the changes in this branch"
    Chore,
    Subject,
}

/// What a conversation is about, given its first prompts, its first reply and its git branch.
pub fn subject_of(prompts: &[String], reply: Option<&str>, branch: Option<&str>) -> Option<String> {
    let mut gists: Vec<String> = prompts.iter().map(|prompt| gist(prompt)).collect();
    gists.retain(|gist| !gist.is_empty());
    let first_with = |least| gists.iter().position(|gist| strength(gist) >= least);

    let subject = match first_with(Strength::Chore) {
        Some(index) if is_bare_command(&gists[index]) => {
            with_argument(&gists[index], gists.get(index + 1))
        }
        Some(index) => gists[index].clone(),
        None => {
            let one_word = first_with(Strength::OneWord).map(|index| gists[index].clone());
            let reply = reply.map(gist).filter(|reply| !reply.is_empty());
            let telling_reply = reply
                .clone()
                .filter(|reply| strength(reply) >= Strength::Chore);
            one_word
                .or(telling_reply)
                .or(gists.first().cloned())
                .or(reply)?
        }
    };
    let subject = match branch {
        Some(branch) if !TRUNKS.contains(&branch) && is_common(&subject) => {
            format!("{subject} ({})", one_line(branch))
        }
        _ => subject,
    };
    Some(subject.chars().take(LONGEST_CHARS).collect())
}

/// What one prompt asks for, if it has a subject of its own.
pub fn request_in(prompt: &str) -> Option<String> {
    Some(gist(prompt)).filter(|gist| strength(gist) == Strength::Subject)
}

/// True for what many sessions begin with.
fn is_common(subject: &str) -> bool {
    let has_number = subject.contains(|c: char| c.is_ascii_digit());
    is_bare_command(subject) || (strength(subject) == Strength::Chore && !has_number)
}

/// A skill or a slash command without arguments.
fn is_bare_command(text: &str) -> bool {
    let is_of_name = |c: char| c.is_alphanumeric() || "-_:.".contains(c);
    text.strip_prefix('/')
        .is_some_and(|name| !name.is_empty() && name.chars().all(is_of_name))
}

/// A bare command makes the agent ask what it is for. The answer is a subject, or the number of a
/// ticket. A single digit is more likely a choice from a list.
fn with_argument(command: &str, answer: Option<&String>) -> String {
    let is_ticket = |text: &str| {
        let digits = text.trim_start_matches('#');
        digits.len() > 1 && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    match answer {
        Some(answer) if is_ticket(answer) => format!("{command} {answer}"),
        Some(answer) if strength(answer) == Strength::Subject => format!("{command}: {answer}"),
        _ => command.into(),
    }
}

fn strength(text: &str) -> Strength {
    if is_bare_command(text) {
        return Strength::Chore;
    }
    let mut telling = 0;
    let mut chores = 0;
    let mut unspaced_characters = 0;
    words(text, |word| match weight_of(word.folded) {
        _ if word.role == Role::Alias => {}
        _ if word.folded.starts_with(is_unspaced) => unspaced_characters += 1,
        Weight::Telling => telling += 1,
        Weight::Chore => chores += 1,
        Weight::Filler => {}
    });
    // In such scripts a word has about two characters.
    telling += unspaced_characters / 2;
    let has_arguments = text
        .split_once(' ')
        .is_some_and(|(first, _)| is_bare_command(first));
    match telling + chores {
        0 => Strength::Nothing,
        1 if !has_arguments => Strength::OneWord,
        _ if telling == 0 => Strength::Chore,
        _ => Strength::Subject,
    }
}

/// A paragraph or a heading, on one line.
struct Block {
    text: String,
    is_heading: bool,
}

fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut is_in_paragraph = false;
    for line in text.lines().map(str::trim) {
        let after_hashes = line.trim_start_matches('#');
        let is_heading = line.starts_with('#') && after_hashes.starts_with(' ');
        if line.is_empty() || line.starts_with("```") {
            is_in_paragraph = false;
        } else if is_in_paragraph
            && !is_heading
            && let Some(paragraph) = blocks.last_mut()
        {
            paragraph.text += " ";
            paragraph.text += &one_line(line);
        } else {
            let text = one_line(if is_heading { after_hashes } else { line });
            blocks.push(Block { text, is_heading });
            is_in_paragraph = !is_heading;
        }
    }
    blocks
}

/// The part of one text that says most about it, on one line.
fn gist(text: &str) -> String {
    let text = clean(&text[..text.floor_char_boundary(BYTES_LOOKED_AT)]);
    let blocks = blocks(&text);
    let start = blocks.iter().position(|block| !is_preamble(block));
    let mut rest = blocks[start.unwrap_or(0)..].iter();
    let Some(first) = rest.next() else {
        return String::new();
    };
    if first.is_heading {
        let heading = without_prefix(&first.text, "plan:").unwrap_or(&first.text);
        return heading.into();
    }
    let mut gist = without_courtesies(&first.text).to_owned();
    for block in rest {
        if gist.chars().count() >= SHORTEST_PARAGRAPH_CHARS && !gist.ends_with(':') {
            break;
        }
        gist += " ";
        gist += &block.text;
    }
    gist
}

/// True for what only leads up to the request: a greeting, "Implement the following plan:", a
/// heading such as "Context", or a role for the model to play.
fn is_preamble(block: &Block) -> bool {
    let roles = ["you are a", "you are an", "act as"];
    let text = &block.text;
    if roles
        .iter()
        .any(|role| without_prefix(text, role).is_some())
    {
        return true;
    }
    match strength(text) {
        Strength::Nothing => true,
        Strength::OneWord => block.is_heading,
        Strength::Chore => block.is_heading || text.ends_with(':'),
        Strength::Subject => false,
    }
}

/// In a narrow column, "can you please" would leave no room for the request.
fn without_courtesies(mut text: &str) -> &str {
    while let Some(rest) = COURTESIES
        .iter()
        .find_map(|courtesy| without_prefix(text, courtesy))
        && strength(rest) >= Strength::Chore
    {
        text = rest;
    }
    text
}

/// What follows the words of `prefix`, in any case, and the space or comma after them.
fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    let is_whole = start.eq_ignore_ascii_case(prefix) && rest.starts_with([' ', ',']);
    is_whole.then(|| rest.trim_start_matches([' ', ',']))
}

#[cfg(test)]
mod tests;
