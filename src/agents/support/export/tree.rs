//! Makes a session of a conversation's steps. An edited prompt or a retried reply is a second
//! child of the same step.

use foldhash::HashMap;

use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::error::Result;
use crate::model::{Header, Kind, Message, MessageKey, Timestamp};

pub struct Tree {
    pub header: Header,
    pub steps: Vec<Step>,
    /// The step on which the person left the conversation. Without it, the newest is taken.
    pub current: Option<String>,
}

/// What the service takes for one message.
pub struct Step {
    pub id: String,
    pub parent: Option<String>,
    pub time: Option<Timestamp>,
    /// Their times are set here. A call or a result that has no id is given an empty one.
    pub messages: Vec<Message>,
}

/// The state of a branch after one of its steps.
#[derive(Clone, Default)]
struct Branch {
    tip: Option<MessageKey>,
    time: Timestamp,
    model: Option<String>,
    unanswered_call: Option<String>,
}

pub fn read_tree(tree: Tree, sink: &mut dyn Sink) -> Result<()> {
    let Tree {
        header,
        mut steps,
        current,
    } = tree;
    // A deleted conversation may be exported with all its texts blank. No session is opened for it,
    // so it does not become an original either.
    let says_something =
        |message: &Message| message.kind.is_counted() && !message.text.trim().is_empty();
    let mut messages = steps.iter().flat_map(|step| &step.messages);
    if !messages.any(says_something) && header.skipped.is_empty() {
        return Ok(());
    }

    let earliest = steps.iter().filter_map(|step| step.time).min();
    let start = Branch {
        time: header.started.or(earliest).unwrap_or_default(),
        ..Branch::default()
    };
    let mut conversation = Conversation::new(header);
    let mut after_step: HashMap<String, Branch> = HashMap::default();
    let mut newest = start.clone();
    for index in parents_first(&steps) {
        let Some(step) = steps.get_mut(index) else {
            continue;
        };
        let before = step.parent.as_ref().and_then(|id| after_step.get(id));
        let mut branch = before.unwrap_or(&start).clone();
        // A reply may be dated a little before its prompt.
        let continues_newest = branch.tip == newest.tip;
        push_step(&mut conversation, &mut branch, step, sink)?;
        if continues_newest || branch.time >= newest.time {
            newest = branch.clone();
        }
        after_step.insert(step.id.clone(), branch);
    }
    let active = current.and_then(|id| after_step.remove(&id));
    let active = active.filter(|branch| branch.tip.is_some());
    let active = active.unwrap_or(newest);
    conversation.tip = active.tip;
    conversation.header.model = active.model.or(conversation.header.model);
    conversation.finish(sink)
}

fn push_step(
    conversation: &mut Conversation,
    branch: &mut Branch,
    step: &mut Step,
    sink: &mut dyn Sink,
) -> Result<()> {
    branch.time = step.time.unwrap_or(branch.time);
    conversation.tip = branch.tip;
    // Keys are counted by kind, so that they stay when a later reader learns another kind of block.
    let mut counts: HashMap<Kind, usize> = HashMap::default();
    for mut message in std::mem::take(&mut step.messages) {
        let count = counts.entry(message.kind).or_default();
        let kind: &str = message.kind.into();
        let key = MessageKey::of(&step.id).join(kind).nth(*count);
        *count += 1;
        message.time = branch.time;
        branch.model = message.model.clone().or(branch.model.take());
        branch.pair_with_call(&mut message, key);
        conversation.push(sink, key, message)?;
    }
    branch.tip = conversation.tip;
    Ok(())
}

impl Branch {
    /// A result without an id answers the call before it.
    fn pair_with_call(&mut self, message: &mut Message, key: MessageKey) {
        let given_id = message.call_id.take().filter(|id| !id.is_empty());
        let own_id = || format!("call_{key}");
        match message.kind {
            Kind::ToolCall => {
                message.call_id = Some(given_id.unwrap_or_else(own_id));
                self.unanswered_call.clone_from(&message.call_id);
            }
            Kind::ToolResult => {
                let id = given_id.or(self.unanswered_call.take());
                message.call_id = Some(id.unwrap_or_else(own_id));
            }
            Kind::Prompt => self.unanswered_call = None,
            _ => {}
        }
    }
}

/// The index of every step once: depth first, and older siblings first. A step whose parent is
/// missing is a root, and so is the oldest of those that no root leads to, as in a circle.
fn parents_first(steps: &[Step]) -> Vec<usize> {
    let mut by_age: Vec<_> = steps.iter().enumerate().collect();
    by_age.sort_by_key(|(_, step)| step.time);
    let ids: foldhash::HashSet<&str> = steps.iter().map(|step| step.id.as_str()).collect();
    let mut children: HashMap<&str, Vec<(usize, &Step)>> = HashMap::default();
    let mut roots = Vec::new();
    for &(index, step) in &by_age {
        match step.parent.as_deref().filter(|id| ids.contains(id)) {
            Some(parent) => children.entry(parent).or_default().push((index, step)),
            None => roots.push((index, step)),
        }
    }

    let mut stack: Vec<_> = roots.into_iter().chain(by_age).rev().collect();
    let mut visited = foldhash::HashSet::default();
    let mut order = Vec::new();
    while let Some((index, step)) = stack.pop() {
        if visited.insert(&step.id) {
            order.push(index);
            let own_children = children.remove(step.id.as_str()).unwrap_or_default();
            stack.extend(own_children.into_iter().rev());
        }
    }
    order
}
