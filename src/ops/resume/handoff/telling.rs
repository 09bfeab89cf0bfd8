//! Puts each message of a conversation into words, as parts.

use foldhash::HashMap;

use super::part::{Part, Topic, both_ends};
use crate::agents::diff;
use crate::agents::tools::{Action, Call, Edit, ToolKind};
use crate::model::{Kind, Label, Message, Timestamp, tool};
use crate::text::{Redactor, one_line, shorten};

/// The most that is told of a command or of a call's arguments on the call's own line.
const LINE_CHARS: usize = 160;
/// However much room there is, no more is told of what a tool returned.
const OUTPUT_BYTES: usize = 2000;

/// The parts in the order of the conversation, where each result stands with its call.
pub fn parts(messages: &[&Message], cwd: Option<&str>) -> Vec<Part> {
    let results = results_of_calls(messages);
    let mut teller = Teller {
        cwd,
        parts: Vec::new(),
    };
    for (index, message) in messages.iter().enumerate() {
        let time = message.time;
        match message.kind {
            Kind::Prompt => teller.add(Topic::Prompt, time, &message.text),
            Kind::Reply => teller.add(Topic::Remark, time, &message.text),
            Kind::Summary => teller.add(Topic::Summary, time, &message.text),
            Kind::ToolCall => teller.call(message, results.get(&index).copied()),
            Kind::Attachment => teller.deed_of_user("attached", message),
            Kind::Context if message.label() == Some(Label::Shell) => {
                teller.deed_of_user("ran", message);
            }
            Kind::Context if message.label() == Some(Label::Interrupted) => {
                teller.add(Topic::Action, time, "[The user interrupted]");
            }
            _ => {}
        }
    }
    mark_answers(&mut teller.parts);
    teller.parts
}

/// The result of each call, by the call's position. Some providers use an id again and again.
fn results_of_calls<'a>(messages: &[&'a Message]) -> HashMap<usize, &'a Message> {
    let mut waiting = HashMap::default();
    let mut results = HashMap::default();
    for (index, &message) in messages.iter().enumerate() {
        if message.kind == Kind::ToolCall {
            waiting.insert(&message.call_id, index);
        } else if message.kind == Kind::ToolResult
            && let Some(call) = waiting.remove(&message.call_id)
        {
            results.insert(call, message);
        }
    }
    results
}

fn mark_answers(parts: &mut [Part]) {
    let mut is_answered = false;
    for part in parts.iter_mut().rev() {
        if part.topic == Topic::Prompt {
            is_answered = false;
        } else if part.topic == Topic::Remark && !is_answered {
            part.topic = Topic::Answer;
            is_answered = true;
        }
    }
}

struct Teller<'a> {
    cwd: Option<&'a str>,
    parts: Vec<Part>,
}

impl Teller<'_> {
    fn add(&mut self, topic: Topic, time: Timestamp, text: &str) {
        let part = Part::new(topic, time, text);
        if !part.is_blank() {
            self.parts.push(part);
        }
    }

    fn add_below(&mut self, heading: usize, topic: Topic, text: &str) {
        let mut part = Part::new(topic, self.parts[heading].time, text.trim_end());
        part.heading = Some(heading);
        if !part.is_blank() {
            self.parts.push(part);
        }
    }

    fn deed_of_user(&mut self, verb: &str, message: &Message) {
        let text = format!("[The user {verb} {}]", line(&message.text));
        self.add(Topic::Action, message.time, &text);
    }

    fn call(&mut self, message: &Message, result: Option<&Message>) {
        let call = Call::of(message);
        let time = message.time;
        let has_failed = result.is_some_and(|result| result.failed);
        let outcome = match result {
            None => "no result",
            Some(_) if has_failed => "failed",
            Some(_) => "ok",
        };
        let heading = self.parts.len();
        let edits = call.edits();
        // That an edit or a plan went through is all that its result has to say.
        let mut output_topic = None;
        if !edits.is_empty() {
            let text = format!("[{}: {outcome}]", self.edited(&edits));
            self.add(Topic::Action, time, &text);
            if !has_failed {
                self.add_below(heading, Topic::Diff, &self.changes(&edits));
            }
        } else if let Some(command) = call.command() {
            let start = line(&command);
            self.add(Topic::Action, time, &format!("[Ran `{start}`: {outcome}]"));
            if start != one_line(&command) {
                self.add_below(heading, Topic::Script, &command);
            }
            output_topic = Some(Topic::Output);
        } else if call.kind() == ToolKind::Plan
            && let Some(plan) = call.arguments["plan"].as_str()
        {
            let text = format!("[Proposed this plan: {outcome}]\n{plan}");
            self.add(Topic::Plan, time, &text);
        } else {
            let (topic, result_topic) = match call.kind() {
                ToolKind::Other | ToolKind::Script => (Topic::Action, Topic::Output),
                _ => (Topic::Lookup, Topic::Finding),
            };
            let name = line(message.tool_name());
            let subject = self.subject(&call, message);
            self.add(
                topic,
                time,
                &format!("[Called {name}({subject}): {outcome}]"),
            );
            output_topic = Some(result_topic);
        }
        if has_failed {
            output_topic = Some(Topic::Failure);
        }
        if let (Some(topic), Some(result)) = (output_topic, result) {
            self.add_below(heading, topic, &both_ends(&result.text, OUTPUT_BYTES));
        }
    }

    /// What a call did to which files, as in "Edited a.rs; Deleted b.rs".
    fn edited(&self, edits: &[Edit]) -> String {
        let mut deeds = Vec::new();
        for edit in edits {
            let verb = match edit.action {
                Action::Create(_) | Action::Write(_) => "Wrote",
                Action::Delete => "Deleted",
                Action::Replace { all: true, .. } => "Replaced every match in",
                Action::Replace { .. } | Action::Opaque => "Edited",
            };
            let path = line(tool::relative(&edit.path, self.cwd));
            deeds.push(format!("{verb} {path}"));
        }
        deeds.dedup();
        deeds.join("; ")
    }

    /// The diff of a single file needs no heading, since the line before it names the file.
    fn changes(&self, edits: &[Edit]) -> String {
        const HEADING_LINES: usize = 2;
        let diff = diff(edits, self.cwd, &Redactor::verbatim());
        if edits.windows(2).any(|pair| pair[0].path != pair[1].path) {
            return diff;
        }
        let changes: Vec<_> = diff.lines().skip(HEADING_LINES).collect();
        changes.join("\n")
    }

    fn subject(&self, call: &Call, message: &Message) -> String {
        match call.subject() {
            Some(subject) => line(tool::relative(&subject, self.cwd)),
            None => line(&tool::argument_values(&message.text)),
        }
    }
}

fn line(text: &str) -> String {
    shorten(&one_line(text), LINE_CHARS).into_owned()
}
