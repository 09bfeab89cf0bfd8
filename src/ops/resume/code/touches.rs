//! What the tool calls on a branch did to each file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agents::tools::{Action, Call};
use crate::model::tool;
use crate::model::{ChangeKind, Kind, Message, MessageKey, Session, Timestamp};

/// Each file's touches in order, by the file's path below the project.
pub type TouchesByFile = BTreeMap<PathBuf, Vec<Touch>>;

/// One successful call's effect on one file.
pub struct Touch {
    /// The file as the call named it.
    pub path: String,
    pub call_id: String,
    /// The prompt that it followed.
    pub prompt: MessageKey,
    pub is_creation: bool,
    pub actions: Vec<Action>,
    pub time: Timestamp,
}

/// The folders that a session has run in. There are several if its project has moved.
pub struct Folders<'a> {
    all: Vec<&'a str>,
    /// How many levels each lies below the project as the session knew it then.
    depth: usize,
}

impl<'a> Folders<'a> {
    /// `folder` is where the session would run today, within `project`.
    pub fn of(session: &'a Session, folder: &Path, project: &Path) -> Self {
        let header = &session.header;
        let all = header.cwd.iter().chain(&header.folders);
        let below = folder.strip_prefix(project);
        Self {
            all: all.map(String::as_str).collect(),
            depth: below.map_or(0, |below| below.components().count()),
        }
    }

    /// A file's path below the project, wherever that was. One outside it keeps its whole path.
    fn below_project(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        self.all
            .iter()
            .filter_map(|folder| Path::new(folder).ancestors().nth(self.depth))
            .filter_map(|project| path.strip_prefix(project).ok())
            .min_by_key(|below| below.components().count())
            .unwrap_or(path)
            .into()
    }

    /// Whether a path in a call means the file at `absolute`, in any of the folders.
    fn resolves_to(&self, path: &str, absolute: &str) -> bool {
        self.all
            .iter()
            .any(|folder| tool::leads_to(path, Some(folder), absolute))
    }
}

pub fn on(branch: &[&Message], folders: &Folders) -> TouchesByFile {
    let mut files = TouchesByFile::new();
    let mut calls = foldhash::HashMap::default();
    let mut prompt = MessageKey::default();
    for &message in branch {
        if message.starts_turn() {
            prompt = message.key;
        } else if message.kind == Kind::ToolCall {
            calls.insert(&message.call_id, message);
        }
        for change in &message.changes {
            let call = calls.get(&message.call_id).copied();
            let touch = Touch {
                path: change.path.clone(),
                call_id: message.call_id.clone().unwrap_or_default(),
                prompt,
                is_creation: change.change == ChangeKind::Created,
                actions: actions(call, &change.path, folders),
                time: message.time,
            };
            let file = folders.below_project(&change.path);
            files.entry(file).or_default().push(touch);
        }
    }
    files
}

/// Puts another agent's touches among those that a file has, by their times.
pub fn merge(files: &mut TouchesByFile, file: &Path, touches: Vec<Touch>) {
    if touches.is_empty() {
        return;
    }
    let all = files.entry(file.into()).or_default();
    all.extend(touches);
    all.sort_by_key(|touch| touch.time);
}

/// What a call did to the file at `path`. That is opaque where the call does not say.
fn actions(call: Option<&Message>, path: &str, folders: &Folders) -> Vec<Action> {
    let edits = call.map(|call| Call::of(call).edits()).unwrap_or_default();
    let actions: Vec<_> = edits
        .into_iter()
        .filter(|edit| folders.resolves_to(&edit.path, path))
        .map(|edit| edit.action)
        .collect();
    if actions.is_empty() {
        vec![Action::Opaque]
    } else {
        actions
    }
}
