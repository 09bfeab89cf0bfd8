//! The steps of a branch: what a reader sees as one thing each.

use foldhash::HashMap;

use crate::agents::tools::ToolKind;
use crate::model::{Kind, Message, MessageKey, Timestamp, Transcript};

/// A message, or a tool's call together with its result.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub number: u32,
    pub kind: Kind,
    pub time: Timestamp,
    /// The number of a call's result, once that has come.
    pub result: Option<u32>,
    /// True for a prompt, unless it only answers the agent's question or refuses its call.
    pub starts_turn: bool,
    /// True for what is shown when only the dialogue is wanted.
    pub is_dialogue: bool,
    /// The kind of tool that a call is of.
    pub(super) tool: Option<ToolKind>,
    pub(super) key: MessageKey,
}

impl Step {
    fn of(message: &Message) -> Self {
        let is_call = message.kind == Kind::ToolCall;
        let tool = is_call.then(|| ToolKind::named(message.tool_name()));
        Self {
            number: message.number,
            kind: message.kind,
            time: message.time,
            result: None,
            starts_turn: message.starts_turn(),
            is_dialogue: message.kind.is_dialogue() || tool == Some(ToolKind::Plan),
            tool,
            key: message.key,
        }
    }

    pub fn shows(&self, number: u32) -> bool {
        self.number == number || self.result == Some(number)
    }

    pub fn awaits_result(&self) -> bool {
        self.kind == Kind::ToolCall && self.result.is_none()
    }
}

/// The branch with the session's events among it. Injected context and snapshots are left out,
/// unless one is the message that was asked for.
pub fn of(skeleton: &Transcript, branch: &[&Message], asked_for: Option<u32>) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::with_capacity(branch.len());
    let mut open_calls: HashMap<&Option<String>, usize> = HashMap::default();
    let mut just_answered: Option<usize> = None;
    for &message in branch {
        // A decision answers nothing without the call that it is about.
        if let Some(call) = just_answered.take().filter(|_| message.is_decision()) {
            steps[call].is_dialogue = true;
        }
        match message.kind {
            Kind::ToolResult => just_answered = open_calls.remove(&message.call_id),
            Kind::ToolCall => {
                open_calls.insert(&message.call_id, steps.len());
            }
            Kind::Context if message.label().is_none() && asked_for != Some(message.number) => {
                continue;
            }
            _ => {}
        }
        match just_answered {
            Some(call) => steps[call].result = Some(message.number),
            None => steps.push(Step::of(message)),
        }
    }

    let mut beside = skeleton.events();
    let snapshots = skeleton.of_kind(Kind::Snapshot);
    beside.extend(snapshots.filter(|snapshot| asked_for == Some(snapshot.number)));
    beside.sort_by_key(|message| message.time);
    merged_by_time(steps, &beside)
}

fn merged_by_time(steps: Vec<Step>, beside: &[&Message]) -> Vec<Step> {
    if beside.is_empty() {
        return steps;
    }
    let mut beside = beside.iter().peekable();
    let mut merged = Vec::new();
    for step in steps {
        while let Some(earlier) = beside.next_if(|message| message.time < step.time) {
            merged.push(Step::of(earlier));
        }
        merged.push(step);
    }
    merged.extend(beside.map(|message| Step::of(message)));
    merged
}
