//! The prompts of a session, as links.

use maud::{Markup, html};

use super::reading::Reading;
use crate::error::Result;
use crate::web::pages::pieces::request;

/// A longer outline shows so many around the reader's place, and links to the rest.
const MOST_PROMPTS: usize = 300;
const PROMPT_CHARS: usize = 70;

pub fn panel(reading: &Reading) -> Result<Markup> {
    let steps = reading.thread.steps.iter().enumerate();
    let prompts: Vec<_> = steps.filter(|(_, step)| step.starts_turn).collect();
    let current = prompts.partition_point(|(position, _)| *position <= reading.here);
    let first = current.saturating_sub(MOST_PROMPTS / 2);
    let first = first.min(prompts.len().saturating_sub(MOST_PROMPTS));
    let shown = prompts.iter().skip(first).take(MOST_PROMPTS);
    let messages = reading
        .archive
        .messages_of(reading.id(), shown.map(|(_, step)| *step))?;
    let previous = first.checked_sub(1).and_then(|index| prompts.get(index));
    let next = prompts.get(first + MOST_PROMPTS);
    Ok(html! {
        @if let Some((_, step)) = previous {
            a href=(reading.address_of(step.number)) { (first) " earlier prompts" }
        }
        @if prompts.is_empty() { p { "No prompts." } }
        ol start=(first + 1) {
            @for message in &messages {
                @let label = request(&message.text, PROMPT_CHARS);
                li {
                    a href=(reading.address_of(message.number)) data-prompt=(message.number) {
                        @if label.is_empty() { "(empty)" } @else { (label) }
                    }
                }
            }
        }
        @if let Some((_, step)) = next {
            a href=(reading.address_of(step.number)) {
                (prompts.len() - first - MOST_PROMPTS) " later prompts"
            }
        }
    })
}
