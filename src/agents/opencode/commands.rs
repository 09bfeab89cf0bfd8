//! Slash commands. The client keeps only the template that a command expands to, so the person's
//! own words can be found only in the templates that are built in.

use crate::model::{Kind, Message, Timestamp};

struct Template {
    command: &'static str,
    opening: &'static str,
    before_arguments: &'static str,
    after_arguments: &'static str,
}

const BUILT_IN: [Template; 2] = [
    Template {
        command: "review",
        opening: "You are a code reviewer.",
        before_arguments: "\n\n---\n\nInput: ",
        after_arguments: "\n\n---",
    },
    Template {
        command: "init",
        opening: "Create or update `AGENTS.md` for this repository.",
        before_arguments: "(honor these):\n",
        after_arguments: "\n\n## ",
    },
];

impl Template {
    fn arguments_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        let rest = text.strip_prefix(self.opening)?;
        let (_, rest) = rest.split_once(self.before_arguments)?;
        Some(rest.split_once(self.after_arguments)?.0)
    }
}

/// What the person typed, and then any template that it stood for. `command` is the name that the
/// client noted, which it does only for a command that a sub-agent carries out.
pub fn prompt_messages(text: &str, command: Option<&str>, time: Timestamp) -> Vec<Message> {
    let typed = |command: &str, arguments: &str| {
        Message::new(
            Kind::Prompt,
            time,
            format!("/{command} {arguments}").trim_end(),
        )
    };
    for template in &BUILT_IN {
        if let Some(arguments) = template.arguments_in(text) {
            let expanded = Message::new(Kind::Context, time, text);
            return vec![typed(template.command, arguments), expanded];
        }
    }
    match command {
        Some(command) => vec![typed(command, text)],
        None => vec![Message::new(Kind::Prompt, time, text)],
    }
}
