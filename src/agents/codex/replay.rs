//! Finds the copy of its parent's history with which a sub-agent's rollout may open.

use serde_json::Value;
use uuid::Uuid;

use crate::agents::support::json::Lenient;

/// Where the copy ends.
pub enum Replay {
    Over,
    /// Newer clients state the first ordinal that is the thread's own.
    UntilOrdinal(u64),
    /// The others give the copied lines new times. But the id of a turn tells when the turn began,
    /// and a copied one began before this thread did.
    UntilTurnFrom(IdTime),
}

/// Seconds and nanoseconds since 1970.
type IdTime = (u64, u32);

impl Replay {
    pub fn of(meta: &Value) -> Self {
        if let Some(ordinal) = meta["subagent_history_start_ordinal"].as_u64() {
            return Self::UntilOrdinal(ordinal);
        }
        let has_copy = !meta["source"]["subagent"].is_null()
            && meta["forked_from_id"].is_string()
            && meta["history_base"].is_null();
        match time_in(meta["id"].text()) {
            Some(started) if has_copy => Self::UntilTurnFrom(started),
            _ => Self::Over,
        }
    }

    /// Whether a line is part of the copy. It must be given every line, in order.
    pub fn includes(&mut self, line: &Value) -> bool {
        match *self {
            Self::Over => false,
            Self::UntilOrdinal(first_own) => line["ordinal"].count() < first_own,
            Self::UntilTurnFrom(started) => {
                let payload = &line["payload"];
                let begins_turn =
                    line["type"] == "turn_context" || payload["type"] == "task_started";
                // A turn whose id tells nothing is taken for the thread's own.
                let begins_own_turn = begins_turn
                    && time_in(payload["turn_id"].text()).is_none_or(|time| time >= started);
                if begins_own_turn {
                    *self = Self::Over;
                }
                !begins_own_turn
            }
        }
    }
}

fn time_in(id: &str) -> Option<IdTime> {
    Some(Uuid::try_parse(id).ok()?.get_timestamp()?.to_unix())
}
