//! What a tool call means, whichever agent made it: a command, edits to files, or neither.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::Value;

use crate::model::Message;
use crate::model::tool::values_of;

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
    Other,
}

impl ToolKind {
    /// The kind of the tool with this name in lower case, whichever agent has it.
    fn of(name: &str) -> Self {
        static KINDS: LazyLock<foldhash::HashMap<&str, ToolKind>> = LazyLock::new(|| {
            let tools = super::all().flat_map(|descriptor| descriptor.tools);
            tools.copied().collect()
        });
        KINDS.get(name).copied().unwrap_or(Self::Other)
    }
}

/// One thing that a call does to one file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// Creates a file that was not there.
    Create(String),
    /// Sets the content, whether or not the file was there.
    Write(String),
    /// Replaces text. A patch gives one of these for each hunk.
    Replace {
        old: String,
        new: String,
        all: bool,
    },
    Delete,
    /// Changes the file in a way that the arguments do not spell out.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edit {
    pub path: String,
    pub action: Action,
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

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.raw.contains(text)
    }

    pub fn path(&self) -> Option<&str> {
        field(
            &self.arguments,
            &[
                "file_path",
                "filePath",
                "path",
                "notebook_path",
                "absolute_path",
            ],
        )
    }

    /// The shell command that it runs.
    pub fn command(&self) -> Option<Cow<'_, str>> {
        if self.name == "exec" {
            let after = |marker: &str| Some(&self.raw[self.raw.find(marker)? + marker.len()..]);
            let commands = after("\"cmd\":")
                .or_else(|| after("cmd:"))
                .map(string_literals);
            return commands?.next().map(Cow::Owned);
        }
        if !self.is_one_of(&[
            "bash",
            "shell",
            "shell_command",
            "exec_command",
            "run_shell_command",
            "terminal",
        ]) {
            return None;
        }
        if let Some(command) = field(&self.arguments, &["command", "cmd"]) {
            return Some(command.into());
        }
        let words: Vec<_> = self.arguments["command"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .collect();
        Some(match words[..] {
            [_, "-lc" | "-c", script] => script.into(),
            _ => words.join(" ").into(),
        })
    }

    pub fn edits(&self) -> Vec<Edit> {
        let arguments = &self.arguments;
        let actions = if self.is_one_of(&["write", "write_file"]) {
            vec![
                field(arguments, &["content"])
                    .map_or(Action::Opaque, |content| Action::Write(content.into())),
            ]
        } else if self.is_one_of(&["edit", "multiedit", "replace", "patch", "notebookedit"]) {
            arguments["edits"]
                .as_array()
                .map_or(std::slice::from_ref(arguments), Vec::as_slice)
                .iter()
                .map(replacement)
                .collect()
        } else {
            Vec::new()
        };
        match self.path().filter(|_| !actions.is_empty()) {
            Some(path) => actions
                .into_iter()
                .map(|action| Edit {
                    path: path.into(),
                    action,
                })
                .collect(),
            None => self
                .patches()
                .iter()
                .flat_map(|patch| parse_patch(patch))
                .collect(),
        }
    }

    /// The `*** Begin Patch` documents that it applies.
    fn patches(&self) -> Vec<String> {
        const BEGIN: &str = "*** Begin Patch";
        if !self.raw.contains(BEGIN) {
            Vec::new()
        } else if self.name == "exec" {
            string_literals(self.raw)
                .filter(|literal| literal.starts_with(BEGIN))
                .collect()
        } else if self.is_one_of(&["apply_patch", "patch"])
            || self.command().is_some_and(|c| c.contains("apply_patch"))
        {
            vec![if self.arguments.is_null() {
                self.raw.into()
            } else {
                values_of(&self.arguments)
            }]
        } else {
            Vec::new()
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
    match (
        field(edit, &["old_string", "oldString"]),
        field(edit, &["new_string", "newString"]),
    ) {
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
fn string_literals(mut script: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        loop {
            script = &script[script.find(['"', '`'])?..];
            if let Some(template) = script.strip_prefix('`') {
                let (literal, rest) = template.split_once('`')?;
                script = rest;
                return Some(literal.into());
            }
            let mut strings = serde_json::Deserializer::from_str(script).into_iter::<String>();
            let literal = strings.next()?;
            script = &script[if literal.is_ok() {
                strings.byte_offset()
            } else {
                1
            }..];
            if let Ok(literal) = literal {
                return Some(literal);
            }
        }
    })
}

fn parse_patch(patch: &str) -> Vec<Edit> {
    let (mut edits, mut path) = (Vec::<Edit>::new(), "");
    let hunk = || Action::Replace {
        old: String::new(),
        new: String::new(),
        all: false,
    };
    for line in patch.lines().take_while(|line| *line != "*** End Patch") {
        let mut begin = |path: &str, action| {
            edits.push(Edit {
                path: path.trim().into(),
                action,
            })
        };
        match line
            .strip_prefix("*** ")
            .and_then(|directive| directive.split_once(": "))
        {
            Some(("Add File", name)) => begin(name, Action::Create(String::new())),
            Some(("Delete File", name)) => begin(name, Action::Delete),
            Some(("Update File", name)) => {
                path = name;
                begin(path, hunk());
            }
            Some(("Move to", name)) => {
                begin(path, Action::Delete);
                path = name;
                begin(path, Action::Opaque);
                begin(path, hunk());
            }
            _ if line.starts_with("@@") && !path.is_empty() => begin(path, hunk()),
            _ => {
                let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
                let sides = match (edits.last_mut().map(|edit| &mut edit.action), mark) {
                    (Some(Action::Create(new) | Action::Replace { new, .. }), "+") => vec![new],
                    (Some(Action::Replace { old, .. }), "-") => vec![old],
                    (Some(Action::Replace { old, new, .. }), " ") => vec![old, new],
                    _ => Vec::new(),
                };
                sides.into_iter().for_each(|side| side.extend([text, "\n"]));
            }
        }
    }
    edits.retain(|edit| edit.action != hunk());
    edits
}
