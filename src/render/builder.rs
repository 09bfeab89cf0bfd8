//! Turns messages into blocks: joins each call to its result, and filters all text.

use foldhash::HashMap;

use super::block::{Block, Body, Code, Detail, Note, ToolUse};
use super::form::{Form, TaskSubjects};
use crate::agents::diff;
use crate::agents::is_declined;
use crate::agents::tools::{Action, Call, Edit, ToolKind};
use crate::archive::export::Images;
use crate::model::{Kind, Label, Message, tool};
use crate::text::{Redactor, one_line, shorten};

/// A call's subject is cut to this length.
const SUBJECT_CHARS: usize = 100;

pub struct Builder<'a> {
    pub detail: Detail,
    pub redactor: &'a Redactor,
    /// Paths below this folder are shown relative to it.
    pub cwd: Option<&'a str>,
    pub images: Images,
}

impl Builder<'_> {
    pub fn blocks(&self, messages: &[&Message]) -> Vec<Block> {
        if self.detail == Detail::Dialogue {
            return self.dialogue(messages);
        }
        let mut blocks: Vec<Block> = Vec::new();
        // Each call that has no result yet, with its position in `blocks`.
        let mut open_calls: HashMap<&Option<String>, (usize, &Message)> = HashMap::default();
        let mut subjects = TaskSubjects::default();
        for (index, &message) in messages.iter().enumerate() {
            if message.kind == Kind::ToolResult
                && let Some((position, call)) = open_calls.remove(&message.call_id)
            {
                subjects.learn(call, message);
                let next = messages.get(index + 1).copied();
                self.add_result(&mut blocks[position].body, message, next);
                continue;
            }
            if message.kind == Kind::ToolCall {
                open_calls.insert(&message.call_id, (blocks.len(), message));
                // Whoever asks for the injected context too wants the arguments as they were.
                if self.detail == Detail::Full
                    && let Some(form) = Form::of(&Call::of(message), &subjects, self.redactor)
                {
                    blocks.push(Block::of(message, Body::Form(form, None)));
                    continue;
                }
            }
            blocks.extend(self.body(message).map(|body| Block::of(message, body)));
        }
        blocks
    }

    /// `next` is the message after the result.
    fn add_result(&self, call: &mut Body, result: &Message, next: Option<&Message>) {
        match call {
            Body::Tool(call) => {
                call.output = Some(self.filter(&result.text));
                call.failed = result.failed;
            }
            Body::Form(form, output) => {
                // An answer follows as the person's own message, and a list is only acknowledged.
                let says_more = match form {
                    Form::Questions(_) => !next.is_some_and(Message::is_decision),
                    Form::Tasks(_) => result.failed,
                };
                *output = says_more.then(|| self.filter(&result.text));
            }
            _ => {}
        }
    }

    /// Of the calls, only plans are dialogue, and those that the person declined with a reason,
    /// without which the reason would answer nothing.
    fn dialogue(&self, messages: &[&Message]) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut calls: HashMap<&Option<String>, &Message> = HashMap::default();
        for (index, &message) in messages.iter().enumerate() {
            let body = match message.kind {
                Kind::ToolCall => {
                    calls.insert(&message.call_id, message);
                    let call = Call::of(message);
                    call.plan().map(|plan| Body::Reply(self.filter(plan)))
                }
                Kind::ToolResult => {
                    let has_reason = messages
                        .get(index + 1)
                        .is_some_and(|next| next.is_decision());
                    let call = calls.remove(&message.call_id);
                    call.filter(|_| has_reason && is_declined(message))
                        .map(|call| Body::Note(Note::Declined, self.in_one_line(call)))
                }
                kind if kind.is_dialogue() => self.body(message),
                _ => None,
            };
            blocks.extend(body.map(|body| Block::of(message, body)));
        }
        blocks
    }

    /// A call's tool, and its command or its subject.
    fn in_one_line(&self, message: &Message) -> String {
        let call = Call::of(message);
        let subject = call.command().or(call.subject()).unwrap_or_default();
        let subject = self.filter(tool::relative(&subject, self.cwd));
        let line = one_line(&format!("{} {subject}", message.tool_name()));
        shorten(&line, SUBJECT_CHARS).into()
    }

    fn filter(&self, text: &str) -> String {
        let filtered = self.redactor.filter(text);
        filtered.trim_end().trim_start_matches('\n').into()
    }

    /// `None` for a message that is not shown. Its text is not filtered either, so that the count
    /// of masked secrets is of those that the reader would have seen.
    fn body(&self, message: &Message) -> Option<Body> {
        let text = || self.filter(&message.text);
        let body = match message.kind {
            Kind::Prompt => Body::Prompt(text()),
            Kind::Reply => Body::Reply(text()),
            Kind::Thinking => Body::Thinking(text()),
            Kind::Summary => Body::Summary(text()),
            Kind::Attachment => Body::Attachment {
                description: text(),
                url: self.images.get(&message.key).cloned(),
            },
            Kind::ToolCall => Body::Tool(self.call(message)),
            // Its call is not among these messages.
            Kind::ToolResult => Body::Tool(ToolUse {
                name: one_line(&self.filter(message.tool_name())),
                subject: String::new(),
                input: None,
                output: Some(text()),
                failed: message.failed,
            }),
            Kind::Event => {
                let kind = one_line(message.tool_name());
                Body::Note(Note::Event, format!("{kind}: {}", text()))
            }
            Kind::Snapshot => Body::Note(Note::Snapshot, text()),
            Kind::Context | Kind::Title => match message.label() {
                Some(Label::Command) => Body::Note(Note::Command, text()),
                Some(Label::Shell) => Body::Note(Note::ShellCommand, text()),
                Some(Label::ShellOutput) => Body::Note(Note::Output, text()),
                Some(Label::Interrupted) => Body::Note(Note::Interrupted, String::new()),
                Some(Label::Error) => Body::Note(Note::Error, text()),
                None if self.detail == Detail::WithContext => Body::Note(Note::Context, text()),
                None => return None,
            },
        };
        Some(body)
    }

    fn call(&self, message: &Message) -> ToolUse {
        let call = Call::of(message);
        let edits = call.edits();
        let subject = call
            .subject()
            .or(edits.first().map(|edit| edit.path.as_str().into()))
            .unwrap_or_default();
        let subject = one_line(&self.filter(tool::relative(&subject, self.cwd)));
        ToolUse {
            name: one_line(&self.filter(message.tool_name())),
            input: self.input(message, &call, &edits, &subject),
            subject: shorten(&subject, SUBJECT_CHARS).into(),
            output: None,
            failed: false,
        }
    }

    /// A call's arguments in the form that reads best. `None` where the subject says it all.
    fn input(&self, message: &Message, call: &Call, edits: &[Edit], subject: &str) -> Option<Code> {
        if edits.iter().any(|edit| edit.action != Action::Opaque) {
            return Some(Code {
                language: Code::DIFF,
                text: diff(edits, self.cwd, self.redactor),
            });
        }
        let code = |language, text: &str| {
            let text = self.filter(text);
            Some(Code { language, text })
        };
        // Codex's `exec` takes a script in place of arguments.
        if call.kind() == ToolKind::Script {
            return code("js", &message.text);
        }
        if let Some(command) = call.command() {
            return code(Code::SHELL, &command);
        }
        let is_subject_whole = (1..=SUBJECT_CHARS).contains(&subject.len());
        match call.arguments.as_object().map(serde_json::Map::len) {
            Some(0) => None,
            Some(1) if is_subject_whole => None,
            Some(_) => code("json", &format!("{:#}", call.arguments)),
            None => code("", &message.text),
        }
    }
}
