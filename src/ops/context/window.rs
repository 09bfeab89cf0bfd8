//! Fits messages to a number of tokens without parting a tool call from its result.

use foldhash::HashMap;

use super::tokens;
use crate::error::Result;
use crate::model::{Kind, Message, Session, SessionId, Transcript};
use crate::store::Db;

/// The active branch with each summary in place of what it covers. What is covered is never read.
pub fn view(db: &Db, id: SessionId) -> Result<(Session, Vec<Message>)> {
    let outline = db.outline(id)?;
    let messages = db.fill(id, &Transcript::compacted(&outline.branch()))?;
    Ok((outline.session, messages))
}

/// The positions before which a list may be cut, in order. Its end is one, unless a call there awaits its result.
pub fn seams(messages: &[Message]) -> Vec<usize> {
    let (mut waiting, mut reach) = (HashMap::default(), vec![0; messages.len()]);
    for (index, message) in messages.iter().enumerate() {
        match message.kind {
            Kind::ToolCall => drop(waiting.insert(&message.call_id, index)),
            Kind::ToolResult => waiting
                .remove(&message.call_id)
                .into_iter()
                .for_each(|call| reach[call] = index),
            _ => {}
        }
    }
    // A call that the conversation has moved past will never be answered.
    let last_spoken = messages
        .iter()
        .rposition(|message| matches!(message.kind, Kind::Prompt | Kind::Reply));
    waiting
        .into_values()
        .filter(|call| Some(*call) > last_spoken)
        .for_each(|call| reach[call] = messages.len());
    let (mut seams, mut bound) = (vec![0], 0);
    for (index, reach) in reach.into_iter().enumerate() {
        bound = bound.max(reach);
        seams.extend((bound <= index).then_some(index + 1));
    }
    seams
}

/// Each run of calls followed at once by its results, as APIs demand. Results without a call are left out, and so are
/// calls without a result, unless they are last and `keeps_pending`.
pub fn paired(messages: &[Message], keeps_pending: bool) -> Vec<&Message> {
    let (mut waiting, mut results) = (HashMap::default(), HashMap::default());
    for (index, message) in messages.iter().enumerate() {
        match message.kind {
            Kind::ToolCall => drop(waiting.insert(&message.call_id, index)),
            Kind::ToolResult => {
                results.extend(waiting.remove(&message.call_id).map(|call| (call, message)))
            }
            _ => {}
        }
    }
    let settled = if keeps_pending {
        seams(messages).pop().unwrap_or(0)
    } else {
        messages.len()
    };
    let (mut ordered, mut due) = (Vec::new(), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        if message.kind != Kind::ToolCall {
            ordered.append(&mut due);
        }
        due.extend(results.get(&index));
        match message.kind {
            Kind::ToolCall if !results.contains_key(&index) && index < settled => {}
            Kind::ToolResult => {}
            _ => ordered.push(message),
        }
    }
    ordered.append(&mut due);
    ordered
}

/// Where the most recent messages begin that fit in `budget`. The last step is kept whatever its size.
pub fn recent_start(messages: &[Message], budget: usize) -> usize {
    let (mut start, mut used) = (messages.len(), 0);
    for seam in seams(messages)
        .into_iter()
        .rev()
        .filter(|seam| *seam < messages.len())
    {
        used += messages[seam..start].iter().map(tokens::of).sum::<usize>();
        if used > budget && start < messages.len() {
            break;
        }
        start = seam;
    }
    start
}

/// Keeps the leading summary and as much of the end as fits. Texts are cut only when the last step alone is too large.
pub fn fit(mut messages: Vec<Message>, budget: usize) -> Vec<Message> {
    if !tokens::exceed(&messages, budget) {
        return messages;
    }
    let mut recent = messages.split_off(usize::from(
        messages
            .first()
            .is_some_and(|first| first.kind == Kind::Summary),
    ));
    let mut kept = squeeze(
        messages,
        if recent.is_empty() {
            budget
        } else {
            budget / 2
        },
    );
    let left = budget - kept.iter().map(tokens::of).sum::<usize>();
    kept.extend(squeeze(recent.split_off(recent_start(&recent, left)), left));
    kept
}

/// Cuts the longest texts until all fit. Returns nothing where even empty ones would not.
pub fn squeeze(mut messages: Vec<Message>, budget: usize) -> Vec<Message> {
    let Some(mut left) = budget.checked_sub(messages.iter().map(tokens::overhead).sum()) else {
        return Vec::new();
    };
    let mut by_size: Vec<_> = messages.iter_mut().collect();
    by_size.sort_by_cached_key(|message| tokens::count(&message.text));
    for (remaining, message) in (1..=by_size.len()).rev().zip(by_size) {
        message.text = tokens::cut(&message.text, left / remaining);
        left = left.saturating_sub(tokens::count(&message.text));
    }
    messages
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Timestamp;

    fn conversation(steps: &[(u8, usize)]) -> Vec<Message> {
        let (time, mut messages) = (Timestamp::default(), Vec::new());
        for (index, &(shape, words)) in steps.iter().enumerate() {
            let (text, ids) = (
                "数据 word ".repeat(words),
                [format!("a{index}"), format!("b{index}")],
            );
            match shape {
                0 => messages.push(Message::new(
                    if index == 0 {
                        Kind::Summary
                    } else {
                        Kind::Prompt
                    },
                    time,
                    text,
                )),
                1 => messages.push(Message::new(Kind::Reply, time, text)),
                _ => {
                    messages.extend(ids.iter().map(|id| Message::call(time, "read", id, "{}")));
                    messages.extend(
                        ids.iter()
                            .map(|id| Message::result(time, id, text.clone(), false)),
                    );
                }
            }
        }
        messages
    }

    proptest! {
        #![proptest_config(crate::seeded(60))]

        #[test]
        fn a_window_is_within_its_budget_and_keeps_calls_with_results(
            steps in prop::collection::vec((0..3_u8, 0..150_usize), 1..12),
            budget in 0..900_usize,
        ) {
            let fitted = fit(conversation(&steps), budget);
            prop_assert!(fitted.iter().map(tokens::of).sum::<usize>() <= budget);
            prop_assert!(budget < 60 || !fitted.is_empty());
            let ids = |kind| fitted.iter().filter(|m| m.kind == kind).map(|m| m.call_id.clone()).collect::<Vec<_>>();
            prop_assert_eq!(ids(Kind::ToolCall), ids(Kind::ToolResult));
        }
    }
}
