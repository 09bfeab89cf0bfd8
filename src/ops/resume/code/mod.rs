//! Plans putting a project's files back as they were before a prompt, from archived copies and
//! recorded edits.

mod history;
mod line_ends;
mod touches;

use std::path::{Path, PathBuf};

use super::bounds::is_in_bounds;
use super::journal::{self, FileChange};
use super::place;
use super::rewind::Point;
use crate::agents::Evidence;
use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::home::{Environment, Home, LockedHome};
use crate::model::{MessageKey, Relation, Session, SessionId};
use crate::ops::import::StoredFiles;
use crate::store::Db;
use history::History;
use touches::{Folders, TouchesByFile};

/// What a code rewind would do. Making one changes nothing.
pub struct Plan {
    session: SessionId,
    project: PathBuf,
    pub changes: Vec<FileChange>,
    pub obstacles: Vec<Obstacle>,
}

/// A file that stands in the way.
pub struct Obstacle {
    pub file: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Reason {
    /// The file is among the changes too, for when the user insists.
    #[strum(to_string = "was changed outside the session")]
    Changed,
    #[strum(to_string = "cannot be rebuilt exactly")]
    Unknown,
    #[strum(to_string = "is outside the project, inside .git, or behind a link")]
    OutOfBounds,
}

/// What to do about a plan's obstacles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnObstacle {
    /// Change nothing.
    Refuse,
    /// Overwrite the files that were changed outside the session, and leave the others alone.
    Force,
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.file, self.reason)
    }
}

pub fn plan(
    home: &Home,
    environment: &Environment,
    session: &Session,
    point: &Point,
    cwd: Option<&Path>,
) -> Result<Plan> {
    let db = home.store.read()?;
    must_have_own_folder(session)?;
    let folder = files::real_path(&place::folder(home, environment, session, cwd)?);
    let project = project_of(&folder, environment)?;
    let folders = Folders::of(session, &folder, &project);
    let mut earlier = touches::on(&point.branch[..point.index], &folders);
    let mut later = touches::on(&point.branch[point.index..], &folders);
    add_subagents(&db, session, point, &folders, &mut earlier, &mut later)?;
    let evidence = evidence(&db, session)?;

    let mut plan = Plan {
        session: session.id(),
        project,
        changes: Vec::new(),
        obstacles: Vec::new(),
    };
    for (file, touches) in &later {
        let history = History {
            earlier: earlier.get(file).map_or(&[], Vec::as_slice),
            later: touches,
            evidence: &evidence,
        };
        plan.add(file, &history, point.prompt().key)?;
    }
    Ok(plan)
}

fn must_have_own_folder(session: &Session) -> Result<()> {
    let reason = if session.is_foreign() {
        "it was imported from elsewhere"
    } else if session.header.cwd.is_none() {
        "it has no folder"
    } else {
        return Ok(());
    };
    let problem = format!("{} cannot rewind code: {reason}", session.id());
    Err(Error::conflict(problem, "use --scope conversation"))
}

/// The work tree that holds `folder`, unless that is the root or takes in the user's home.
fn project_of(folder: &Path, environment: &Environment) -> Result<PathBuf> {
    let user_home = environment.user_home();
    let project = Project::work_tree(folder, user_home.as_deref());
    let holds_user_home =
        user_home.is_some_and(|user_home| files::real_path(&user_home).starts_with(&project));
    if project.parent().is_none() || holds_user_home {
        let project = project.display();
        let problem = format!("{project} is too wide to be a project, so no file is rewound in it");
        return Err(Error::invalid(problem, ""));
    }
    Ok(project)
}

/// Adds the sub-agents' touches, each on its side of the prompt. A sub-agent that works in the
/// background may have some on both.
fn add_subagents(
    db: &Db,
    session: &Session,
    point: &Point,
    folders: &Folders,
    earlier: &mut TouchesByFile,
    later: &mut TouchesByFile,
) -> Result<()> {
    for subagent in db.family(session.id())?.iter().skip(1) {
        let transcript = db.transcript(subagent.id())?;
        let mut branch = transcript.branch();
        branch.retain(|message| !message.inherited);
        for (file, touches) in touches::on(&branch, folders) {
            let (before, after) = touches
                .into_iter()
                .partition(|touch| touch.time < point.prompt().time);
            touches::merge(earlier, &file, before);
            touches::merge(later, &file, after);
        }
    }
    Ok(())
}

/// The evidence of a session, and of those that it was forked from, where its inherited edits
/// left theirs.
fn evidence(db: &Db, session: &Session) -> Result<Evidence> {
    let mut all = Evidence::default();
    let mut seen = foldhash::HashSet::default();
    let mut next = Some(session.clone());
    while let Some(session) = next {
        if session.is_foreign() || !seen.insert(session.id()) {
            break;
        }
        for member in db.family(session.id())? {
            let found = StoredFiles::findings(db, &member)?.evidence;
            all.before_call.extend(found.before_call);
            all.before_prompt.extend(found.before_prompt);
        }
        next = match session.header.parent {
            Some(link) if link.relation == Relation::Fork => db.find_session(link.id)?,
            _ => None,
        };
    }
    Ok(all)
}

impl Plan {
    /// Adds what it takes to put back one file, whose path is given below the project.
    fn add(&mut self, file: &Path, history: &History, prompt: MessageKey) -> Result<()> {
        if !is_in_bounds(&self.project, file) {
            if let Some(touch) = history.later.first() {
                self.add_obstacle(&touch.path, Reason::OutOfBounds);
            }
            return Ok(());
        }
        let path = self.project.join(file);
        let now = files::read_bytes(&path)?;
        let Some(rebuilt) = history.rebuild(prompt, &now) else {
            self.add_obstacle(&file.to_string_lossy(), Reason::Unknown);
            return Ok(());
        };
        if rebuilt.before == now {
            return Ok(());
        }
        if !rebuilt.is_as_left {
            self.add_obstacle(&file.to_string_lossy(), Reason::Changed);
        }
        self.changes.push(FileChange {
            path,
            from: now,
            to: rebuilt.before,
        });
        Ok(())
    }

    fn add_obstacle(&mut self, file: &str, reason: Reason) {
        let file = file.to_owned();
        self.obstacles.push(Obstacle { file, reason });
    }

    /// Gives the refusal that applying the plan would meet, so that nobody is asked in vain.
    pub fn check(&self, on_obstacle: OnObstacle) -> Result<()> {
        if self.obstacles.is_empty() || on_obstacle == OnObstacle::Force {
            return Ok(());
        }
        let obstacles: Vec<_> = self.obstacles.iter().map(Obstacle::to_string).collect();
        Err(Error::conflict(
            format!("nothing was changed: {}", obstacles.join("; ")),
            "--force overwrites what was changed, and leaves the others alone",
        ))
    }

    /// Changes all files or none.
    pub fn apply(&self, home: &LockedHome, on_obstacle: OnObstacle) -> Result<()> {
        self.check(on_obstacle)?;
        journal::apply(home, self.session, &self.project, &self.changes)
    }
}
