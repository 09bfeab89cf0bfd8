//! What the person decided in the middle of a turn: the words with which they refused a call, and
//! their answers to the agent's questions. Agents record both inside a tool's result.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::Lenient;
use crate::agents::tools::{Call, ToolKind};
use crate::model::{Agent, Kind, Message};

/// How far into a result its agent says that the call was declined. It may first repeat the
/// command.
const REFUSAL_REACH: usize = 1024;
/// More questions than any client lets one call ask.
const MOST_QUESTIONS: usize = 32;

/// How an agent records the person's decisions.
pub struct Wording {
    /// What stands near the start of the result of a call that the person declined.
    pub refusals: &'static [&'static str],
    /// The words that the person gave with a refusal, in the result of any tool.
    pub reason: fn(&Message) -> Option<String>,
    /// The answers in the result of a [`ToolKind::Question`], given the call's arguments.
    pub answers: fn(&Value, &str) -> Vec<Answer>,
}

impl Wording {
    pub const NONE: Self = Self {
        refusals: &[],
        reason: |_| None,
        answers: |_, _| Vec::new(),
    };
}

pub struct Answer {
    pub question: String,
    /// Blank for a question that was passed over.
    pub text: String,
}

/// True for the result of a call that never ran, because the person did not allow it. The wording
/// may be any agent's, since a session that moves to another agent keeps its calls.
pub fn is_declined(result: &Message) -> bool {
    let start = &result.text[..result.text.floor_char_boundary(REFUSAL_REACH)];
    crate::agents::all()
        .flat_map(|descriptor| descriptor.decisions.refusals)
        .any(|refusal| start.contains(refusal))
}

/// Finds the decisions in one conversation.
#[derive(Serialize, Deserialize)]
pub struct Decisions {
    agent: Agent,
    /// The arguments of the questions that await their results, by the id of the call.
    asked: HashMap<String, Value>,
    /// What was decided since the model last spoke.
    latest: foldhash::HashSet<String>,
}

impl Decisions {
    pub fn of(agent: Agent) -> Self {
        Self {
            agent,
            asked: HashMap::default(),
            latest: foldhash::HashSet::default(),
        }
    }

    /// Sees every message in turn. For a result that holds the person's words, returns them.
    pub fn follow(&mut self, message: &Message) -> Option<Message> {
        match message.kind {
            Kind::ToolResult => return self.decision_in(message),
            Kind::Reply => self.latest.clear(),
            Kind::ToolCall => {
                self.latest.clear();
                if ToolKind::named(message.tool_name()) == ToolKind::Question {
                    let arguments = Call::of(message).arguments;
                    self.asked.insert(message.call_id.clone()?, arguments);
                }
            }
            _ => {}
        }
        None
    }

    /// A fork that we wrote holds a decision twice: in the result, and as the prompt after it.
    pub fn is_repeated_by(&mut self, message: &Message) -> bool {
        message.kind == Kind::Prompt && self.latest.remove(message.text.trim())
    }

    fn decision_in(&mut self, result: &Message) -> Option<Message> {
        let descriptor = crate::agents::descriptor(self.agent);
        let wording = descriptor.map_or(&Wording::NONE, |descriptor| &descriptor.decisions);
        let arguments = self.asked.remove(result.call_id.as_ref()?);
        let answers = arguments.map(|arguments| (wording.answers)(&arguments, &result.text));
        let words = answers
            .and_then(|answers| written_out(&answers))
            .or_else(|| (wording.reason)(result))?;
        let words = words.trim();
        if words.is_empty() {
            return None;
        }
        self.latest.insert(words.into());
        Some(Message::decision(result.time, words))
    }
}

/// Each answer below its question, which is quoted because the words are the agent's.
fn written_out(answers: &[Answer]) -> Option<String> {
    let mut paragraphs = Vec::new();
    for Answer { question, text } in answers {
        if text.trim().is_empty() {
            continue;
        }
        if !question.trim().is_empty() {
            paragraphs.push(format!("> {}", question.trim().replace('\n', "\n> ")));
        }
        paragraphs.push(text.trim().into());
    }
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}

/// The entries of the `questions` argument.
pub fn questions_in(arguments: &Value) -> impl Iterator<Item = &Value> {
    arguments["questions"].items().iter().take(MOST_QUESTIONS)
}

/// Reads a list of the form `"Question"="Answer", "Question"="Answer"`. Nothing in it is escaped,
/// so it is cut where the call's questions stand. Each answer is returned with its quotes.
pub fn listed_answers(arguments: &Value, list: &str) -> Vec<Answer> {
    let mut found = Vec::new();
    for entry in questions_in(arguments) {
        let question = entry["question"].text();
        let label = format!("\"{question}\"=");
        if let Some(start) = list.find(&label) {
            found.push((start, start + label.len(), question));
        }
    }
    found.sort_unstable();
    let mut answers = Vec::new();
    for (index, &(_, start, question)) in found.iter().enumerate() {
        let end = found.get(index + 1).map_or(list.len(), |next| next.0);
        let text = list.get(start..end).unwrap_or_default();
        answers.push(Answer {
            question: question.into(),
            text: text.trim_end_matches(", ").into(),
        });
    }
    answers
}

/// `None` for a text that does not stand in double quotes.
pub fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

/// A text up to the first of `marks`, or all of it.
pub fn up_to<'a>(text: &'a str, marks: &[&str]) -> &'a str {
    let end = marks.iter().filter_map(|mark| text.find(mark)).min();
    &text[..end.unwrap_or(text.len())]
}
