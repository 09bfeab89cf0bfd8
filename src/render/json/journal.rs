//! One project's work on one day.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::archive::journal::Entry;
use crate::model::{SessionId, Timestamp};

#[derive(Serialize)]
pub struct EntryJson<'a> {
    day: String,
    project: Option<&'a str>,
    sessions: Vec<TitleJson>,
    prompts: Vec<PromptJson<'a>>,
    files: BTreeSet<&'a String>,
    commits: Vec<CommitJson<'a>>,
}

#[derive(Serialize)]
struct TitleJson {
    id: SessionId,
    title: Option<String>,
}

#[derive(Serialize)]
struct PromptJson<'a> {
    id: SessionId,
    message: u32,
    time: Timestamp,
    text: &'a str,
}

#[derive(Serialize)]
struct CommitJson<'a> {
    id: SessionId,
    time: Timestamp,
    hash: Option<&'a str>,
    subject: &'a str,
}

impl<'a> EntryJson<'a> {
    pub fn of(entry: &'a Entry) -> Self {
        let mut json = Self {
            day: entry.day.to_string(),
            project: entry.project.as_deref(),
            sessions: Vec::new(),
            prompts: Vec::new(),
            files: entry.files(),
            commits: Vec::new(),
        };
        for work in &entry.sessions {
            let id = work.session.id();
            let title = work.session.title();
            json.sessions.push(TitleJson { id, title });
            json.prompts
                .extend(work.prompts.iter().map(|prompt| PromptJson {
                    id,
                    message: prompt.number,
                    time: prompt.time,
                    text: &prompt.text,
                }));
            json.commits
                .extend(work.commits.iter().map(|commit| CommitJson {
                    id,
                    time: commit.time,
                    hash: commit.hash.as_deref(),
                    subject: &commit.subject,
                }));
        }
        json
    }
}
