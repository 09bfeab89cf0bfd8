//! What `team push` and `team status` print.

use serde::Serialize;

use crate::archive::sharing::{Pushed, TeamStatus};

#[derive(Serialize)]
pub struct PushJson {
    sessions: usize,
    messages: usize,
    removed: usize,
    redacted: usize,
    failed: usize,
}

impl PushJson {
    pub fn of(pushed: &Pushed) -> Self {
        Self {
            sessions: pushed.sessions.len(),
            messages: pushed.messages,
            removed: pushed.removed,
            redacted: pushed.redacted,
            failed: pushed.failures.len(),
        }
    }
}

#[derive(Serialize)]
pub struct StatusJson<'a> {
    url: &'a str,
    member: &'a str,
    sessions: usize,
    own_sessions: usize,
    withdrawn: usize,
    projects: Vec<ProjectJson<'a>>,
}

#[derive(Serialize)]
struct ProjectJson<'a> {
    name: &'a str,
    shared: usize,
    waiting: usize,
    kept_back: usize,
}

impl<'a> StatusJson<'a> {
    pub fn of(status: &'a TeamStatus) -> Self {
        let projects = status.projects.iter().map(|project| ProjectJson {
            name: &project.name,
            shared: project.shared,
            waiting: project.waiting,
            kept_back: project.kept_back,
        });
        Self {
            url: &status.url,
            member: &status.member,
            sessions: status.team_sessions,
            own_sessions: status.own_sessions,
            withdrawn: status.withdrawn,
            projects: projects.collect(),
        }
    }
}
