//! Fits messages to a number of tokens without parting a tool call from its result.

use foldhash::HashMap;

use super::tokens;
use crate::error::Result;
use crate::model::{Kind, Message, Session, SessionId, Transcript};
use crate::store::Db;

/// The active branch with each summary in place of what it covers. What is covered is never read.
pub fn view(db: &Db, id: SessionId) -> Result<(Session, Vec<Message>)> {
    let mut outline = db.outline(id)?;
    // Whether an agent's summary covers anything depends on its text.
    for message in &mut outline.messages {
        if let Some(compaction) = &message.compaction
            && compaction.author.is_none()
            && let Some(summary) = db.fill(id, &[message])?.pop()
        {
            *message = summary;
        }
    }
    let messages = db.fill(id, &Transcript::compacted(&outline.branch()))?;
    Ok((outline.session, messages))
}

/// Which result answers which call, by position.
struct Pairs {
    result_of_call: HashMap<usize, usize>,
    unanswered_calls: Vec<usize>,
}

impl Pairs {
    fn of(messages: &[Message]) -> Self {
        let mut waiting = HashMap::default();
        let mut result_of_call = HashMap::default();
        for (index, message) in messages.iter().enumerate() {
            if message.kind == Kind::ToolCall {
                waiting.insert(&message.call_id, index);
            } else if message.kind == Kind::ToolResult
                && let Some(call) = waiting.remove(&message.call_id)
            {
                result_of_call.insert(call, index);
            }
        }
        Self {
            result_of_call,
            unanswered_calls: waiting.into_values().collect(),
        }
    }
}

/// The positions before which a list may be cut, in order. Its end is one, unless a call there
/// awaits its result.
pub fn seams(messages: &[Message]) -> Vec<usize> {
    let pairs = Pairs::of(messages);
    // A call that the conversation has moved past will never be answered, so it binds nothing.
    let last_spoken = messages
        .iter()
        .rposition(|message| matches!(message.kind, Kind::Prompt | Kind::Reply));
    let first_pending_call = pairs
        .unanswered_calls
        .into_iter()
        .filter(|call| last_spoken.is_none_or(|spoken| *call > spoken))
        .min();

    let mut seams = vec![0];
    let mut furthest_result = 0;
    for index in 0..first_pending_call.unwrap_or(messages.len()) {
        if let Some(&result) = pairs.result_of_call.get(&index) {
            furthest_result = furthest_result.max(result);
        }
        if furthest_result <= index {
            seams.push(index + 1);
        }
    }
    seams
}

/// Each run of calls followed at once by its results, as APIs demand. Results without a call are
/// left out, and so are calls without a result, unless they are last and `keeps_pending`.
pub fn paired(messages: &[Message], keeps_pending: bool) -> Vec<&Message> {
    let pairs = Pairs::of(messages);
    let pending_from = if keeps_pending {
        seams(messages).pop().unwrap_or(0)
    } else {
        messages.len()
    };
    let mut ordered = Vec::new();
    let mut results_of_run = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        if message.kind != Kind::ToolCall {
            ordered.append(&mut results_of_run);
            if message.kind != Kind::ToolResult {
                ordered.push(message);
            }
        } else if let Some(&result) = pairs.result_of_call.get(&index) {
            ordered.push(message);
            results_of_run.push(&messages[result]);
        } else if index >= pending_from {
            ordered.push(message);
        }
    }
    ordered.append(&mut results_of_run);
    ordered
}

/// Where the most recent messages begin that fit in `budget`. The last step is kept whatever its
/// size.
pub fn recent_start(messages: &[Message], budget: usize) -> usize {
    let mut start = messages.len();
    let mut used = 0;
    for seam in seams(messages).into_iter().rev() {
        used += tokens::total(&messages[seam..start]);
        let has_a_step = start < messages.len();
        if used > budget && has_a_step {
            break;
        }
        start = seam;
    }
    start
}

/// Keeps the leading summary, which may take half the budget, and as much of the end as fits.
/// Recent texts are cut only when the last step alone is too large.
pub fn fit(mut messages: Vec<Message>, budget: usize) -> Vec<Message> {
    if !tokens::exceed(&messages, budget) {
        return messages;
    }
    let mut kept = Vec::new();
    if messages
        .first()
        .is_some_and(|first| first.kind == Kind::Summary)
    {
        let summary = messages.remove(0);
        let share = if messages.is_empty() {
            budget
        } else {
            budget / 2
        };
        kept = squeeze(vec![summary], share);
    }
    let left = budget.saturating_sub(tokens::total(&kept));
    let recent = messages.split_off(recent_start(&messages, left));
    kept.extend(squeeze(recent, left));
    kept
}

/// Cuts the longest texts until all fit. Returns nothing where even empty ones would not.
pub fn squeeze(mut messages: Vec<Message>, budget: usize) -> Vec<Message> {
    let overhead = messages.iter().map(tokens::overhead).sum();
    let Some(mut left) = budget.checked_sub(overhead) else {
        return Vec::new();
    };
    // Each text gets an equal share of what is left, so what the short ones spare goes to the long.
    let mut shortest_first: Vec<_> = messages.iter_mut().collect();
    shortest_first.sort_by_cached_key(|message| tokens::count(&message.text));
    let mut remaining = shortest_first.len();
    for message in shortest_first {
        message.text = tokens::cut(&message.text, left / remaining);
        left = left.saturating_sub(tokens::count(&message.text));
        remaining -= 1;
    }
    messages
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Timestamp;

    #[derive(Clone, Copy, Debug)]
    enum Step {
        /// At the very start it is a summary.
        Prompt,
        Reply,
        TwoCalls,
    }

    fn any_step() -> impl Strategy<Value = Step> {
        prop::sample::select(vec![Step::Prompt, Step::Reply, Step::TwoCalls])
    }

    fn conversation(steps: &[(Step, usize)]) -> Vec<Message> {
        let time = Timestamp::default();
        let mut messages = Vec::new();
        for (index, &(step, words)) in steps.iter().enumerate() {
            let text = "数据 word ".repeat(words);
            match step {
                Step::Prompt if index == 0 => {
                    messages.push(Message::new(Kind::Summary, time, text));
                }
                Step::Prompt => messages.push(Message::new(Kind::Prompt, time, text)),
                Step::Reply => messages.push(Message::new(Kind::Reply, time, text)),
                Step::TwoCalls => {
                    let ids = [format!("a{index}"), format!("b{index}")];
                    for id in &ids {
                        messages.push(Message::call(time, "read", id, "{}"));
                    }
                    for id in &ids {
                        messages.push(Message::result(time, id, text.clone(), false));
                    }
                }
            }
        }
        messages
    }

    fn call_ids(messages: &[Message], kind: Kind) -> Vec<Option<&str>> {
        let of_kind = messages.iter().filter(|message| message.kind == kind);
        of_kind.map(|message| message.call_id.as_deref()).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(60))]

        #[test]
        fn a_window_is_within_its_budget_and_keeps_calls_with_results(
            steps in prop::collection::vec((any_step(), 0..150_usize), 1..12),
            budget in 0..900_usize,
        ) {
            let fitted = fit(conversation(&steps), budget);
            prop_assert!(tokens::total(&fitted) <= budget);
            prop_assert!(budget < 60 || !fitted.is_empty());
            prop_assert_eq!(call_ids(&fitted, Kind::ToolCall), call_ids(&fitted, Kind::ToolResult));
        }
    }
}
