//! A stretch of steps, with the markers at its ends from which the script asks for more.

use maud::{Markup, html};

use super::reading::Reading;
use crate::archive::thread::{Destination, Turnoff};
use crate::error::Result;
use crate::model::{Session, UserNote};
use crate::render::Detail;
use crate::render::block::{Body, Note};
use crate::render::html::blocks;
use crate::render::html::code::Highlighter;
use crate::render::human::count;
use crate::render::stretch::{Shown, stretch};
use crate::text::Redactor;
use crate::web::address::Address;
use crate::web::pages::pieces::{masked, time};

const STEPS_PER_STRETCH: usize = 60;
const STEPS_ABOVE_THE_FIRST_SCREEN: usize = 30;
/// So many of the last steps are looked through for a call that may yet get its result.
const STEPS_THAT_MAY_CHANGE: usize = 20;
// Longer texts are shortened until they are asked for, and the very longest even then.
const PAYLOAD_BYTES: usize = 4_000;
const PROSE_BYTES: usize = 40_000;
const WHOLE_BYTES: usize = 2_000_000;

pub fn first_screen(reading: &Reading) -> Result<Markup> {
    let mut positions: Vec<_> = reading
        .before()
        .take(STEPS_ABOVE_THE_FIRST_SCREEN)
        .collect();
    positions.reverse();
    positions.extend(reading.onwards().take(STEPS_PER_STRETCH));
    // A view may leave out the very step that was asked for. The nearest then stands for it.
    let start = reading.onwards().next().or(reading.before().next());
    let start = start.and_then(|position| reading.thread.steps.get(position));
    Ok(html! {
        (top(reading, &positions))
        (steps(reading, &positions)?)
        (foot(reading, &positions))
        @if let Some(start) = start.filter(|_| reading.here > 0) { template #start data-number=(start.number) {} }
    })
}

pub fn earlier(reading: &Reading) -> Result<Markup> {
    let mut positions: Vec<_> = reading.before().take(STEPS_PER_STRETCH).collect();
    positions.reverse();
    Ok(html! { (top(reading, &positions)) (steps(reading, &positions)?) })
}

/// It begins with the step that was asked for, which the page already has in an older form.
pub fn later(reading: &Reading) -> Result<Markup> {
    let positions: Vec<_> = reading.onwards().take(STEPS_PER_STRETCH).collect();
    Ok(html! { (steps(reading, &positions)?) (foot(reading, &positions)) })
}

pub fn one(reading: &Reading) -> Result<Markup> {
    steps(reading, &[reading.here])
}

fn top(reading: &Reading, positions: &[usize]) -> Markup {
    let first = positions.first().copied().unwrap_or_default();
    let has_more = (0..first).any(|position| reading.is_shown(position));
    html! {
        @if let Some(step) = reading.thread.steps.get(first).filter(|_| has_more) {
            p.more data-earlier=(step.number) { "Loading earlier messages…" }
        }
    }
}

fn foot(reading: &Reading, positions: &[usize]) -> Markup {
    let steps = &reading.thread.steps;
    let number_at = |position: &usize| steps.get(*position).map(|step| step.number);
    let last = positions.last();
    let mut rest = last.map_or(steps.len(), |last| last + 1)..steps.len();
    if rest.any(|position| reading.is_shown(position)) {
        return html! { p.more data-later=[last.and_then(number_at)] { "Loading later messages…" } };
    }
    let recent = &positions[positions.len().saturating_sub(STEPS_THAT_MAY_CHANGE)..];
    let unsettled = recent
        .iter()
        .find(|position| steps[**position].awaits_result());
    html! {
        p.more data-end data-follow=[unsettled.or(last).and_then(number_at)] {
            @if !reading.thread.is_active {
                "This branch ends here. "
                a href=(Address::of_session(reading.id()).and("end", true)) { "Read the one that went on" }
            } @else if reading.thread.session.is_live() {
                span.live { "Live" } " New messages appear here."
            } @else if steps.is_empty() {
                "This session has no messages."
            } @else {
                "The end, so far."
            }
        }
    }
}

fn steps(reading: &Reading, positions: &[usize]) -> Result<Markup> {
    let query = reading.query;
    let thread = &reading.thread;
    let masking = Redactor::masking();
    let verbatim = Redactor::verbatim();
    let is_revealed = query.reveal && positions.len() == 1;
    let redactor = if is_revealed { &verbatim } else { &masking };
    let positions = positions.iter().copied();
    let shown = stretch(
        reading.archive,
        thread,
        positions,
        reading.detail(),
        redactor,
    )?;
    let notes = reading.archive.notes_of(reading.id())?;
    let highlighter = Highlighter::hurried();
    Ok(html! {
        @for one in shown { (step(reading, one, &notes, &highlighter)) }
    })
}

fn step(
    reading: &Reading,
    mut shown: Shown,
    notes: &[UserNote],
    highlighter: &Highlighter,
) -> Markup {
    let step = &reading.thread.steps[shown.position];
    let number = step.number;
    let is_asked_for = reading.query.at.is_some_and(|at| step.shows(at));
    let is_cut = shorten(&mut shown.block.body, is_asked_for);
    let body = &shown.block.body;
    let rendered = blocks::body(body, highlighter);
    let is_masked = !reading.query.reveal && rendered.0.contains(Redactor::MASK_START);
    let is_the_users = matches!(
        body,
        Body::Prompt(_) | Body::Note(Note::Command | Note::ShellCommand, _)
    );
    let asker = match reading.thread.session.header.supervisor() {
        Some(_) => "Parent agent",
        None => "You",
    };
    let is_on_it = |note: &&UserNote| note.message.is_some_and(|on| step.shows(on));
    let content = html! {
        a.number href=(Address::of_message(reading.id(), number)) data-do="message"
            aria-label={ "Message " (number) } title=(step.time.on_screen()) { (number) }
        @if step.starts_turn { h2 { (asker) " " (time(step.time)) } }
        (rendered)
        @if is_cut && is_asked_for {
            p.note { "This is too long to show whole. An export has all of it." }
        }
        @if is_cut && !is_asked_for { button.aside.cut data-do="whole" { "Show all of it" } }
        @if is_masked { button.aside.masked data-do="reveal" { "Show what is masked" } }
        (hidden_by_summary(reading, &shown))
        @for note in notes.iter().filter(is_on_it) {
            p.bookmark data-on=[note.message] { (Redactor::masking().filter(&note.text)) }
        }
        @for turnoff in turnoffs_until_next_shown(reading, shown.position) { (link_to(reading, turnoff)) }
    };
    // The script replaces a step that it already shows only if this differs.
    let version = blake3::hash(content.0.as_bytes()).to_hex();
    html! {
        article.step.user[is_the_users].turn[step.starts_turn].summary[matches!(body, Body::Summary(_))]
            .target[is_asked_for] id={ "m" (number) } data-number=(number) data-version=(&version[..12])
            data-image[matches!(body, Body::Attachment { .. })] tabindex="-1" { (content) }
    }
}

/// Returns whether anything was cut off.
fn shorten(body: &mut Body, is_asked_for: bool) -> bool {
    let (texts, limit) = match body {
        Body::Prompt(text) | Body::Reply(text) | Body::Thinking(text) | Body::Summary(text) => {
            (vec![text], PROSE_BYTES)
        }
        Body::Note(_, text) => (vec![text], PAYLOAD_BYTES),
        Body::Form(_, output) => (output.iter_mut().collect(), PAYLOAD_BYTES),
        Body::Attachment { description, .. } => (vec![description], PAYLOAD_BYTES),
        Body::Tool(tool) => {
            let input = tool.input.iter_mut().map(|input| &mut input.text);
            // Its row counts the lines of a diff, so an input gets more room than an output.
            let is_input_cut = cut(input.collect(), PROSE_BYTES, is_asked_for);
            let output = tool.output.iter_mut().collect();
            return cut(output, PAYLOAD_BYTES, is_asked_for) || is_input_cut;
        }
    };
    cut(texts, limit, is_asked_for)
}

fn cut(texts: Vec<&mut String>, limit: usize, is_asked_for: bool) -> bool {
    let limit = if is_asked_for { WHOLE_BYTES } else { limit };
    let mut is_cut = false;
    for text in texts.into_iter().filter(|text| text.len() > limit) {
        text.truncate(text.floor_char_boundary(limit));
        text.push('…');
        is_cut = true;
    }
    is_cut
}

fn hidden_by_summary(reading: &Reading, shown: &Shown) -> Markup {
    let hidden = reading.thread.steps.get(shown.hidden.clone());
    let hidden = hidden.unwrap_or_default();
    html! {
        @if let (Some(first), Some(last)) = (hidden.first(), hidden.last()) {
            p.note {
                "From here on the model saw this summary in place of "
                a href=(reading.address_of(first.number)) {
                    "messages " (first.number) " to " (last.result.unwrap_or(last.number))
                }
                "."
            }
        }
    }
}

/// A view that leaves steps out still shows where one can turn off among them.
fn turnoffs_until_next_shown<'a>(reading: &'a Reading, position: usize) -> Vec<&'a Turnoff> {
    let thread = &reading.thread;
    let mut turnoffs = Vec::from_iter(thread.turnoffs_after(position));
    if reading.detail() == Detail::Dialogue {
        let left_out = (position + 1..thread.steps.len()).take_while(|at| !reading.is_shown(*at));
        turnoffs.extend(left_out.flat_map(|at| thread.turnoffs_after(at)));
    }
    turnoffs
}

fn link_to(reading: &Reading, turnoff: &Turnoff) -> Markup {
    let to_session = |relation: &str, session: &Session| {
        html! {
            a.turnoff href=(Address::of_session(session.id())) {
                b { (relation) } " " (masked(session).caption()) " "
                small { (count(session.message_count(), "message")) }
            }
        }
    };
    match &turnoff.to {
        Destination::Subagent(session) => to_session("Sub-agent", session),
        Destination::Fork(session) => to_session("Fork", session),
        Destination::Branch { first, is_active } => html! {
            a.turnoff href=(reading.address_of(*first)) data-other-branch {
                b { @if *is_active { "The branch that went on" } @else { "Abandoned branch" } }
                " from message " (first)
            }
        },
    }
}
