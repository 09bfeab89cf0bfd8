//! Follows an error through one session, from where it came up to where its command passed.

use super::retry::Goal;
use super::symptom::{Sighting, Symptom};
use super::{Deed, Fix, FixStep};
use crate::agents::never_ran;
use crate::agents::tools::Call;
use crate::error::Result;
use crate::model::{Kind, Period, Session, Timestamp, Transcript};
use crate::ops::shell::outcome::{has_failed, only_looks};
use crate::ops::shell::runs::{self, RunWithOutput};
use crate::store::Db;

/// A command that was written wrongly is put right within this many runs, or not at all.
const REWORDING_REACH: usize = 5;
/// How many steps are told of an error that nothing fixed.
const MOST_FRUITLESS_STEPS: usize = 10;

/// Positions among a session's runs.
pub struct Episode {
    pub sighting: Sighting,
    failure: usize,
    /// The first retry that no longer showed the error, though it may have failed at another.
    gone: Option<usize>,
    passed: Option<usize>,
}

/// A session's runs, among which the episodes lie.
pub struct Timeline {
    outline: Transcript,
    runs: Vec<RunWithOutput>,
}

impl Timeline {
    pub fn read(db: &Db, session: &Session) -> Result<Self> {
        let outline = db.outline(session.id())?;
        let runs = runs::with_outputs(db, &outline, |_| true)?;
        Ok(Self { outline, runs })
    }

    /// Each time that the error came up. `suspects` are the numbers of the results that may show
    /// it. Its repeats before the command passed belong to the same episode.
    pub fn episodes(&self, symptom: &Symptom, suspects: &[u32], period: Period) -> Vec<Episode> {
        let mut episodes: Vec<Episode> = Vec::new();
        for (index, each) in self.runs.iter().enumerate() {
            let is_suspect = each
                .run
                .result
                .is_some_and(|number| suspects.contains(&number));
            if !is_suspect || !period.contains(each.run.time) || has_failed(each) != Some(true) {
                continue;
            }
            let Some(sighting) = symptom.seen_in(&each.output) else {
                continue;
            };
            let is_open = |last: &&Episode| last.passed.is_none_or(|passed| index < passed);
            if let Some(open) = episodes.last().filter(is_open) {
                let is_closer = (sighting.lines, sighting.details)
                    > (open.sighting.lines, open.sighting.details);
                let episode = self.follow(index, sighting, symptom);
                if is_closer || (open.passed.is_none() && episode.passed.is_some()) {
                    episodes.pop();
                    episodes.push(episode);
                }
            } else {
                episodes.push(self.follow(index, sighting, symptom));
            }
        }
        episodes
    }

    fn follow(&self, failure: usize, sighting: Sighting, symptom: &Symptom) -> Episode {
        let failed = &self.runs[failure];
        let goal = Goal::of(&failed.run.command, &failed.output);
        let mut episode = Episode {
            sighting,
            failure,
            gone: None,
            passed: None,
        };
        for (index, later) in self.runs.iter().enumerate().skip(failure + 1) {
            let command = &later.run.command;
            let is_near = index - failure <= REWORDING_REACH;
            let is_retry = goal.is_tried_by(command) || (is_near && goal.is_reworded_by(command));
            if !is_retry || proves_nothing(command, &failed.run.command) {
                continue;
            }
            match has_failed(later) {
                None => {}
                Some(true) if symptom.seen_in(&later.output).is_some() => episode.gone = None,
                Some(true) if !goal.is_left_behind_by(command, &later.output) => {
                    episode.gone.get_or_insert(index);
                }
                Some(_) => {
                    episode.passed = Some(index);
                    break;
                }
            }
        }
        episode
    }

    /// Reads what was done in an episode.
    pub fn tell(&self, db: &Db, episode: Episode) -> Result<Fix> {
        let failed = &self.runs[episode.failure].run;
        let end = episode.passed.map_or(self.runs.len(), |passed| passed + 1);
        let mut steps = Vec::new();
        for (index, each) in self
            .runs
            .iter()
            .enumerate()
            .take(end)
            .skip(episode.failure + 1)
        {
            if Some(index) == episode.passed || !only_looks(&each.run.command) {
                steps.push(FixStep {
                    message: each.run.message,
                    time: each.run.time,
                    deed: Deed::Ran {
                        command: each.run.command.clone(),
                        failed: has_failed(each),
                    },
                });
            }
        }
        let place = |index: usize| (self.runs[index].run.time, self.runs[index].run.message);
        let is_between = |edit: (Timestamp, u32)| {
            edit > place(episode.failure) && episode.passed.is_none_or(|end| edit < place(end))
        };
        steps.extend(self.edits(db, is_between)?);
        steps.sort_by_key(|step| (step.time, step.message));
        if episode.passed.is_none() {
            // What follows the next prompt is mostly other work.
            let turn_end = self.outline.end_of_turn(failed.message).unwrap_or(u32::MAX);
            let gone = episode.gone.map(|index| self.runs[index].run.message);
            steps.retain(|step| step.message <= gone.unwrap_or(turn_end));
            steps.truncate(MOST_FRUITLESS_STEPS);
        }
        Ok(Fix {
            session: self.outline.session.clone(),
            message: failed.message,
            time: failed.time,
            command: failed.command.clone(),
            output: self.runs[episode.failure].output.clone(),
            error: episode.sighting.line,
            steps,
            gone_at: episode.gone.map(|index| self.runs[index].run.message),
            is_resolved: episode.passed.is_some(),
        })
    }

    /// The edits that were carried out, where their time and number are `wanted`.
    fn edits(&self, db: &Db, wanted: impl Fn((Timestamp, u32)) -> bool) -> Result<Vec<FixStep>> {
        let row = db.row_of(self.outline.session.id())?;
        let mut calls = foldhash::HashMap::default();
        let mut steps = Vec::new();
        for message in &self.outline.messages {
            if message.kind == Kind::ToolCall && !message.inherited {
                calls.insert(&message.call_id, message);
            } else if !message.changes.is_empty()
                && let Some(call) = calls.remove(&message.call_id)
                && wanted((call.time, call.number))
                && let Some(call) = db.with_sound_text(row, call)?
                && let Some(result) = db.with_sound_text(row, message)?
                && !never_ran(&result)
            {
                steps.push(FixStep {
                    message: call.number,
                    time: call.time,
                    deed: Deed::Edited {
                        paths: result
                            .changes
                            .into_iter()
                            .map(|change| change.path)
                            .collect(),
                        edits: Call::of(&call).edits(),
                    },
                });
            }
        }
        Ok(steps)
    }

    pub fn time_of(&self, episode: &Episode) -> Timestamp {
        self.runs[episode.failure].run.time
    }
}

impl Episode {
    pub fn is_resolved(&self) -> bool {
        self.passed.is_some()
    }
}

/// True for a check of the code with the changes put aside, and for a run that only looks.
fn proves_nothing(command: &str, failed_command: &str) -> bool {
    let is_of_old_code = command.contains("git stash") && !failed_command.starts_with("git ");
    is_of_old_code || (only_looks(command) && !only_looks(failed_command))
}
