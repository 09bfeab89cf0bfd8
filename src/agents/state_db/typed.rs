//! Finds the person's words among what Hermes adds to them.

/// How the texts begin that hold nothing of the person's.
const NOTICES: &[&str] = &[
    "[IMPORTANT: Background process ",
    "[IMPORTANT: MCP servers have been reloaded",
    "[SYSTEM: Background process ",
    "[Background process ",
    "[ASYNC DELEGATION ",
    "[Continuing toward this kanban task",
    "You've reached the maximum number of tool-calling iterations",
    "You just executed tool calls but returned an empty response.",
];
/// How the notes begin that are put in front of a prompt, each in brackets.
const NOTES: &[&str] = &[
    "[System note: ",
    "[Note: model was just switched ",
    "[USER INITIATED SKILLS RELOAD:",
    "[IMPORTANT: You are running as a scheduled cron job.",
    "[IMPORTANT: The following skill(s) were listed for this job",
    "[The user attached an image",
    "[The user sent an image",
];
const NOTE_END: &str = "]\n\n";
/// What follows this says which of the files named with `@` could not be read.
const WARNINGS: &str = "\n\n--- Context Warnings ---\n";

/// The name of the skill, or of several, follows in quotes.
const INVOCATIONS: [&str; 2] = [
    "[IMPORTANT: The user has invoked the \"",
    "[SYSTEM: The user has invoked the \"",
];
const SKILL_ARGUMENTS: &str =
    "The user has provided the following instruction alongside the skill invocation: ";
const SKILL_ARGUMENTS_END: &str = "\n\n[Runtime note:";
const BUNDLE_ARGUMENTS: &str = "\nUser instruction: ";
const BUNDLE_ARGUMENTS_END: &str = "\n\n[Loaded as part of the ";
/// A skill that is bound to a channel is sent in front of the first prompt, and ends like this.
const AUTO_LOADED: &str = "[IMPORTANT: The \"";
const AUTO_LOADED_END: &str = "with the terminal tool using the absolute path.";

const STEER_START: &str = "\n\n[OUT-OF-BAND USER MESSAGE";
const STEER_END: &str = "\n[/OUT-OF-BAND USER MESSAGE]";

/// What the person typed of a user's message. A skill reads `/name arguments`.
pub fn words_in_prompt(text: &str) -> String {
    let text = without_notes(text);
    if NOTICES.iter().any(|mark| text.starts_with(mark)) {
        return String::new();
    }
    if let Some(command) = skill_command(text) {
        return command;
    }
    let typed = match text.rsplit_once(AUTO_LOADED_END) {
        Some((_, typed)) if text.starts_with(AUTO_LOADED) => typed,
        _ => text,
    };
    let typed = typed
        .rsplit_once(WARNINGS)
        .map_or(typed, |(typed, _)| typed);
    typed.trim().into()
}

/// What the person typed while a tool ran, which is added to the end of its result.
pub fn words_in_result(text: &str) -> Option<&str> {
    let (_, marked) = text.strip_suffix(STEER_END)?.rsplit_once(STEER_START)?;
    let (_, words) = marked.split_once('\n')?;
    Some(words.trim()).filter(|words| !words.is_empty())
}

fn without_notes(mut text: &str) -> &str {
    while NOTES.iter().any(|mark| text.starts_with(mark)) {
        text = match text.split_once(NOTE_END) {
            Some((_, rest)) => rest.trim_start(),
            None if text.ends_with(']') => "",
            None => break,
        };
    }
    text
}

fn skill_command(text: &str) -> Option<String> {
    let invocation = INVOCATIONS
        .iter()
        .find_map(|mark| text.strip_prefix(mark))?;
    let (name, rest) = invocation.split_once('"')?;
    let is_bundle = rest.starts_with(" skill bundle") || rest.starts_with(" stacked skill bundle");
    // A skill may quote the marks. The arguments come before a bundle's skills, but after a single
    // skill.
    let marked = if is_bundle {
        before(rest, BUNDLE_ARGUMENTS_END).split_once(BUNDLE_ARGUMENTS)
    } else {
        rest.rsplit_once(SKILL_ARGUMENTS)
    };
    let arguments = marked.map_or("", |(_, marked)| before(marked, SKILL_ARGUMENTS_END));
    let name = name.trim_start_matches('/');
    let command = format!("/{name} {}", without_notes(arguments.trim()));
    Some(command.trim_end().into())
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}
