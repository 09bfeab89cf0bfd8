//! What the model was answered: the results of its calls, the person's words and the extension's
//! notes, all in one record of the user's role.

use std::collections::VecDeque;

use super::reply::speech_of;
use super::wording::{ENVIRONMENT, has_failed, titled_result, typed_in};
use crate::model::{Kind, Message};

/// A call of the model's last record that has no result yet.
pub struct OpenCall {
    pub id: String,
    pub tool: String,
}

/// Sorts the plain reading of a record's blocks, in which all text is a prompt.
pub fn sort_out(blocks: Vec<Message>, open: &mut VecDeque<OpenCall>) -> Vec<Message> {
    let mut parts = Vec::new();
    let mut blocks = blocks.into_iter().peekable();
    while let Some(block) = blocks.next() {
        let titled = titled_result(&block.text);
        match (block.kind, titled) {
            (Kind::ToolResult, _) => {
                let call = take(open, |call| block.call_id.as_ref() == Some(&call.id));
                let output = titled.map_or(block.text.as_str(), |(_, output)| output);
                parts.extend(outcome(&block, call, output));
            }
            (Kind::Prompt, Some((tool, output))) => {
                let call = take(open, |call| call.tool == tool);
                // Older releases put the output in a block of its own.
                let body = blocks.next_if(|next| output.is_empty() && is_output(next));
                let output = body.as_ref().map_or(output, |body| &body.text);
                parts.extend(outcome(&block, call, output));
            }
            (Kind::Prompt, None) => parts.extend(words_and_notes(&block, &block.text)),
            _ => parts.push(block),
        }
    }
    parts
}

fn take(open: &mut VecDeque<OpenCall>, is_it: impl Fn(&OpenCall) -> bool) -> Option<OpenCall> {
    let position = open.iter().position(is_it)?;
    open.remove(position)
}

fn is_output(block: &Message) -> bool {
    block.kind == Kind::Prompt
        && !block.text.starts_with(ENVIRONMENT)
        && titled_result(&block.text).is_none()
}

fn outcome(block: &Message, call: Option<OpenCall>, output: &str) -> Vec<Message> {
    match call {
        Some(call) if speech_of(&call.tool).is_none() => {
            let failed = block.failed || has_failed(output);
            vec![Message::result(block.time, &call.id, output, failed)]
        }
        // What follows the model's final words is the next prompt.
        _ => words_and_notes(block, output),
    }
}

fn words_and_notes(block: &Message, text: &str) -> Vec<Message> {
    let note = |text: &str| Message::new(Kind::Context, block.time, text.trim());
    match typed_in(text) {
        Some(typed) => {
            let prompt = Message::new(Kind::Prompt, block.time, typed.words);
            vec![note(typed.before), prompt, note(typed.after)]
        }
        None => vec![note(text)],
    }
}
