//! The pull requests that a session opened with `gh`, `glab` or `hub`.

use super::step::{Step, option_value};
use super::{runs, script};
use crate::error::Result;
use crate::model::{SessionId, Timestamp};
use crate::store::Db;
use crate::text::{clean, one_line};

const OPENING: [&[&str]; 3] = [
    &["gh", "pr", "create"],
    &["glab", "mr", "create"],
    &["hub", "pull-request"],
];

#[derive(Clone, Debug)]
pub struct PullRequest {
    /// The number of the call that opened it.
    pub message: u32,
    pub time: Timestamp,
    pub url: String,
    /// `None` where the command does not spell it out.
    pub title: Option<String>,
}

/// Oldest first, without those of its sub-agents.
pub fn of_session(db: &Db, id: SessionId) -> Result<Vec<PullRequest>> {
    let may_open = |command: &str| command.contains("create") || command.contains("pull-request");
    let mut opened = Vec::new();
    for each in runs::with_outputs(db, &db.outline(id)?, may_open)? {
        let output = clean(&each.output);
        // The tools also print the address of a request that was open before.
        if output.contains("already exists") {
            continue;
        }
        let steps = script::steps(&each.run.command);
        let urls = output.lines().filter_map(url_in);
        for (step, url) in steps.iter().filter(|step| opens_one(step)).zip(urls) {
            opened.push(PullRequest {
                message: each.run.message,
                time: each.run.time,
                url: url.into(),
                title: option_value(step.arguments(), 't', "--title").map(one_line),
            });
        }
    }
    Ok(opened)
}

fn opens_one(step: &Step) -> bool {
    OPENING.iter().any(|words| {
        let arguments = step.arguments().iter().take(words.len() - 1);
        step.program() == words[0] && arguments.eq(&words[1..])
    })
}

/// The address of a pull request that ends this line.
fn url_in(line: &str) -> Option<&str> {
    let url = line.split_whitespace().next_back()?;
    let (before, number) = url.rsplit_once('/')?;
    let is_of_request = before.ends_with("/pull") || before.ends_with("/merge_requests");
    (url.starts_with("http") && is_of_request && number.parse::<u64>().is_ok()).then_some(url)
}
