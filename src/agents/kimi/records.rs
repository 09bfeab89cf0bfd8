//! The records that say nothing of their own about the conversation.

/// The part of a type before its first dot. `turn.*` and `agent.*` repeat the `context.*` records.
const BOOKKEEPING: [&str; 25] = [
    "agent",
    "config",
    "cron",
    "file_history",
    "forked",
    "full_compaction",
    "goal",
    "interaction",
    "interruptionReminder",
    "llm",
    "mcp",
    "permission",
    "plan",
    "plan_mode",
    "plugin",
    "profile",
    "prompt",
    "runtime",
    "subagent",
    "swarm_mode",
    "task",
    "token_counting",
    "tools",
    "tower_mode",
    "turn",
];

pub fn is_bookkeeping(record_type: &str) -> bool {
    let family = record_type.split('.').next().unwrap_or_default();
    BOOKKEEPING.contains(&family) || record_type == "context.undone"
}
