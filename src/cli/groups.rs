//! The names of the commands, in the groups in which the help lists them.

pub struct Group {
    pub title: &'static str,
    pub commands: &'static [&'static str],
}

pub const GROUPS: [Group; 7] = [
    Group {
        title: "Every day",
        commands: &["search", "list", "load", "export", "prune", "backup"],
    },
    Group {
        title: "Read",
        commands: &["read", "serve", "show", "open", "secrets"],
    },
    Group {
        title: "Ask",
        commands: &[
            "blame", "fix", "commands", "usage", "journal", "stats", "sql",
        ],
    },
    Group {
        title: "Put back to work",
        commands: &["resume", "restore", "fork", "rewind"],
    },
    Group {
        title: "Keep",
        commands: &[
            "import", "rename", "pin", "unpin", "tag", "note", "notes", "delete", "redact", "undo",
            "check", "sync", "team",
        ],
    },
    Group {
        title: "Record and remember",
        commands: &[
            "new", "append", "end", "current", "compact", "event", "snapshot", "memory",
        ],
    },
    Group {
        title: "Connect",
        commands: &["setup", "mcp", "hook", "completions", "man"],
    },
];

/// A hint that points to the help of the command that the process was started with.
pub fn see_help() -> String {
    let command = std::env::args_os()
        .filter_map(|word| word.into_string().ok())
        .find(|word| is_command(word));
    match command {
        Some(command) => format!("see `sessions {command} --help`"),
        None => "see `sessions --help`".into(),
    }
}

pub fn is_command(word: &str) -> bool {
    GROUPS.iter().any(|group| group.commands.contains(&word))
}
