//! What a tool call means, whichever agent made it: a command, edits to files, or neither.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::Value;

use super::patch;
pub(crate) use super::patch::{Action, Edit};
use crate::model::Message;
use crate::model::tool::values_of;

/// What an argument of a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    /// The file that is read or changed.
    Path,
    Command,
    /// All that a file is to hold.
    Content,
    /// The text that an edit replaces.
    Old,
    New,
}

/// The names that many agents use. Each agent's descriptor gives those that only it has.
const COMMON_ARGUMENTS: &[(&str, Argument)] = &[
    ("file_path", Argument::Path),
    ("filePath", Argument::Path),
    ("path", Argument::Path),
    ("notebook_path", Argument::Path),
    ("absolute_path", Argument::Path),
    ("command", Argument::Command),
    ("cmd", Argument::Command),
    ("content", Argument::Content),
    ("old_string", Argument::Old),
    ("oldString", Argument::Old),
    ("new_string", Argument::New),
    ("newString", Argument::New),
];

impl Argument {
    /// Its value among a call's arguments, whatever the agent calls it.
    fn value_in(self, arguments: &Value) -> Option<&str> {
        let particular = super::all().flat_map(|descriptor| descriptor.arguments);
        let names = COMMON_ARGUMENTS.iter().chain(particular);
        names
            .filter(|(_, argument)| *argument == self)
            .find_map(|(name, _)| arguments[name].as_str())
    }
}

/// What a tool is for. Each agent's descriptor gives the kinds of its own tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolKind {
    /// Runs a shell command.
    Shell,
    /// Runs JavaScript that calls other tools. Its arguments are that script, and no JSON.
    Script,
    /// Reads a file.
    Read,
    /// Sets a file's whole content.
    Write,
    /// Replaces text in a file.
    Edit,
    /// Applies a `*** Begin Patch` document.
    Patch,
    /// An edit where the call names a file, and otherwise a patch.
    EditOrPatch,
    /// Looks for files, or for text in them.
    Search,
    /// Sets the whole to-do list.
    TodoList,
    /// Adds one task to the to-do list.
    TaskCreate,
    /// Changes one task of the to-do list.
    TaskUpdate,
    /// Puts forward a plan, written in Markdown.
    Plan,
    /// Asks the person, whose answer is its result.
    Question,
    Other,
}

impl ToolKind {
    pub fn named(name: &str) -> Self {
        Self::of(&name.to_lowercase())
    }

    /// The kind of the tool with this name in lower case, whichever agent has it.
    fn of(name: &str) -> Self {
        static KINDS: LazyLock<foldhash::HashMap<&str, ToolKind>> = LazyLock::new(|| {
            let tools = super::all().flat_map(|descriptor| descriptor.tools);
            tools.copied().collect()
        });
        KINDS.get(name).copied().unwrap_or(Self::Other)
    }
}

/// The kinds of tool that a person can ask for, whatever each agent calls them.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum ToolGroup {
    Shell,
    Read,
    Edit,
    Search,
}

impl ToolGroup {
    pub fn of_tool(name: &str) -> Option<Self> {
        match ToolKind::of(&name.to_lowercase()) {
            ToolKind::Shell | ToolKind::Script => Some(Self::Shell),
            ToolKind::Read => Some(Self::Read),
            ToolKind::Write | ToolKind::Edit | ToolKind::Patch | ToolKind::EditOrPatch => {
                Some(Self::Edit)
            }
            ToolKind::Search => Some(Self::Search),
            _ => None,
        }
    }
}

/// A tool call with its arguments decoded.
pub(crate) struct Call<'a> {
    name: String,
    raw: &'a str,
    pub arguments: Value,
}

impl<'a> Call<'a> {
    pub fn of(message: &'a Message) -> Self {
        let arguments = serde_json::from_str(&message.text).unwrap_or(Value::Null);
        Self {
            name: message.tool_name().to_lowercase(),
            raw: &message.text,
            arguments,
        }
    }

    pub fn kind(&self) -> ToolKind {
        ToolKind::of(&self.name)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.raw.contains(text)
    }

    /// The file that it names.
    pub fn path(&self) -> Option<&str> {
        Argument::Path.value_in(&self.arguments)
    }

    /// The plan that it puts forward, unless it only names a file that holds it.
    pub fn plan(&self) -> Option<&str> {
        field(&self.arguments, &["plan"]).filter(|_| self.kind() == ToolKind::Plan)
    }

    /// The shell command that it runs.
    pub fn command(&self) -> Option<Cow<'_, str>> {
        match self.kind() {
            ToolKind::Shell => self.command_in_arguments(),
            ToolKind::Script => command_in_script(self.raw).map(Cow::Owned),
            _ => None,
        }
    }

    /// The command is either one string or a list of words.
    fn command_in_arguments(&self) -> Option<Cow<'_, str>> {
        if let Some(command) = Argument::Command.value_in(&self.arguments) {
            return Some(command.into());
        }
        let words = self.arguments["command"].as_array()?;
        let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
        match words[..] {
            [_shell, "-lc" | "-c", script] => Some(script.into()),
            _ => Some(words.join(" ").into()),
        }
    }

    /// What it does to files, in order.
    pub fn edits(&self) -> Vec<Edit> {
        let actions = self.actions();
        match self.path() {
            Some(path) if !actions.is_empty() => {
                let edit = |action| Edit {
                    path: path.into(),
                    action,
                };
                actions.into_iter().map(edit).collect()
            }
            _ => self
                .patches()
                .iter()
                .flat_map(|text| patch::parse(text))
                .collect(),
        }
    }

    /// What it does to the file that it names.
    fn actions(&self) -> Vec<Action> {
        match self.kind() {
            ToolKind::Write => match Argument::Content.value_in(&self.arguments) {
                Some(content) => vec![Action::Write(content.into())],
                None => vec![Action::Opaque],
            },
            ToolKind::Edit | ToolKind::EditOrPatch => match self.arguments["edits"].as_array() {
                Some(edits) => edits.iter().map(replacement).collect(),
                None => vec![replacement(&self.arguments)],
            },
            _ => Vec::new(),
        }
    }

    /// The patch documents that it applies.
    fn patches(&self) -> Vec<String> {
        if !self.raw.contains(patch::BEGIN) {
            return Vec::new();
        }
        let applies_patch = match self.kind() {
            ToolKind::Script => {
                let mut literals = string_literals(self.raw);
                literals.retain(|literal| literal.starts_with(patch::BEGIN));
                return literals;
            }
            ToolKind::Patch | ToolKind::EditOrPatch => true,
            _ => self
                .command()
                .is_some_and(|command| command.contains("apply_patch")),
        };
        if !applies_patch {
            Vec::new()
        } else if self.arguments.is_null() {
            vec![self.raw.into()]
        } else {
            vec![values_of(&self.arguments)]
        }
    }

    /// The arguments for an API that takes only objects.
    pub fn into_object(self) -> Value {
        if self.arguments.is_object() {
            self.arguments
        } else {
            serde_json::json!({ "input": self.raw })
        }
    }

    /// The argument that says best what the call is about.
    pub fn subject(&self) -> Option<Cow<'_, str>> {
        let named = field(&self.arguments, &["description", "pattern", "query", "url"]);
        named.or_else(|| self.path()).map(Cow::Borrowed)
    }
}

fn field<'a>(value: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| value[name].as_str())
}

fn replacement(edit: &Value) -> Action {
    let all = ["replace_all", "replaceAll", "allow_multiple"]
        .iter()
        .any(|name| edit[name] == true)
        || edit["expected_replacements"].as_u64() > Some(1);
    let old = Argument::Old.value_in(edit);
    let new = Argument::New.value_in(edit);
    match (old, new) {
        (Some(""), Some(new)) => Action::Write(new.into()),
        (Some(old), Some(new)) => Action::Replace {
            old: old.into(),
            new: new.into(),
            all,
        },
        _ => Action::Opaque,
    }
}

/// The double-quoted and template strings in a piece of JavaScript.
fn string_literals(script: &str) -> Vec<String> {
    let mut literals = Vec::new();
    let mut rest = script;
    while let Some(start) = rest.find(['"', '`']) {
        rest = &rest[start..];
        if let Some(template) = rest.strip_prefix('`') {
            let Some((literal, after)) = template.split_once('`') else {
                break;
            };
            literals.push(literal.into());
            rest = after;
            continue;
        }
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        if let Some(Ok(literal)) = strings.next() {
            literals.push(literal);
            rest = &rest[strings.byte_offset()..];
        } else {
            rest = &rest[1..];
        }
    }
    literals
}

/// The first command that a script hands to a shell tool.
fn command_in_script(script: &str) -> Option<String> {
    let (_, after) = script
        .split_once("\"cmd\":")
        .or_else(|| script.split_once("cmd:"))?;
    string_literals(after).into_iter().next()
}
