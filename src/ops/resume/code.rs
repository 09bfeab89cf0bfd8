//! Plans putting a project's files back as they were before a prompt, from archived copies and recorded edits.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::journal::{self, FileState};
use super::place;
use super::rewind::Point;
use crate::agents::Evidence;
use crate::agents::tools::{Action, Call};
use crate::error::{Error, Result};
use crate::files;
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::tool;
use crate::model::{ChangeKind, Kind, Message, MessageKey, Relation, Session, Transcript};
use crate::ops::import::StoredFiles;
use crate::ops::retention::trash::Operation;
use crate::store::Db;

/// A file's bytes. `None` is no file.
type Content = Option<Vec<u8>>;

pub struct Plan {
    pub project: PathBuf,
    pub changes: Vec<FileState>,
    /// Files that stand in the way, each with why.
    pub obstacles: Vec<(String, Obstacle)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Obstacle {
    /// It is among the changes too, for when the user insists.
    #[strum(to_string = "was changed outside the session")]
    Changed,
    #[strum(to_string = "cannot be rebuilt exactly")]
    Unknown,
    #[strum(to_string = "is outside the project, inside .git, or behind a link")]
    OutOfBounds,
}

/// One successful call's effect on one file.
struct Touch {
    /// The file as the call named it.
    path: String,
    call_id: String,
    /// The prompt that it followed.
    prompt: MessageKey,
    is_creation: bool,
    actions: Vec<Action>,
    time: crate::Timestamp,
}

/// The folders that a session has run in, which are `depth` below the project as it knew it then.
struct Folders<'a> {
    all: Vec<&'a str>,
    depth: usize,
}

impl Folders<'_> {
    /// A file's path below the project, wherever that was. One outside it keeps its whole path.
    fn shorten(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        let projects = self
            .all
            .iter()
            .filter_map(|folder| Path::new(folder).ancestors().nth(self.depth));
        let below = projects.filter_map(|project| path.strip_prefix(project).ok());
        below
            .min_by_key(|below| below.components().count())
            .unwrap_or(path)
            .into()
    }
}

/// The touches of each file on a branch, in order.
fn touches(branch: &[&Message], folders: &Folders) -> BTreeMap<PathBuf, Vec<Touch>> {
    let (mut files, mut calls, mut prompt) = (
        BTreeMap::<PathBuf, Vec<Touch>>::new(),
        foldhash::HashMap::default(),
        MessageKey::default(),
    );
    for message in branch {
        match message.kind {
            Kind::Prompt => prompt = message.key,
            Kind::ToolCall => drop(calls.insert(&message.call_id, *message)),
            _ => {}
        }
        for change in &message.changes {
            let edits = calls
                .get(&message.call_id)
                .map(|call| Call::of(call).edits())
                .unwrap_or_default();
            let is_own = |path: &str| {
                folders
                    .all
                    .iter()
                    .any(|cwd| tool::absolute(path, Some(cwd)) == change.path)
            };
            let own = edits.into_iter().filter(|edit| is_own(&edit.path));
            let actions = Some(own.map(|edit| edit.action).collect::<Vec<_>>())
                .filter(|actions| !actions.is_empty());
            let (call_id, is_creation) = (
                message.call_id.clone().unwrap_or_default(),
                change.change == ChangeKind::Created,
            );
            let touch = Touch {
                path: change.path.clone(),
                call_id,
                prompt,
                is_creation,
                actions: actions.unwrap_or(vec![Action::Opaque]),
                time: message.time,
            };
            files
                .entry(folders.shorten(&change.path))
                .or_default()
                .push(touch);
        }
    }
    files
}

/// A fork's inherited edits left their evidence in its ancestors.
fn evidence(db: &Db, session: &Session) -> Result<Evidence> {
    let (mut all, mut next, mut seen) = (
        Evidence::default(),
        Some(session.clone()),
        foldhash::HashSet::default(),
    );
    while let Some(session) =
        next.filter(|session| seen.insert(session.id()) && !session.is_foreign())
    {
        for member in db.family(session.id())? {
            let found = StoredFiles::findings(db, &member)?.evidence;
            all.before_call.extend(found.before_call);
            all.before_prompt.extend(found.before_prompt);
        }
        next = session
            .header
            .parent
            .filter(|link| link.relation == Relation::Fork)
            .map(|link| db.find_session(link.id))
            .transpose()?
            .flatten();
    }
    Ok(all)
}

pub fn plan(
    home: &Home,
    environment: &Environment,
    transcript: &Transcript,
    point: &Point,
    cwd: Option<&Path>,
) -> Result<Plan> {
    let (session, db) = (&transcript.session, home.store.read()?);
    if session.is_foreign() || session.header.cwd.is_none() {
        let problem = if session.is_foreign() {
            "it was imported from elsewhere"
        } else {
            "it has no folder"
        };
        return Err(Error::conflict(
            format!("{} cannot rewind code: {problem}", session.id()),
            "use --scope conversation",
        ));
    }
    let folder = files::real_path(&place::folder(home, environment, session, cwd)?);
    let project = Project::work_tree(&folder, environment.user_home().as_deref());
    if project.parent().is_none()
        || environment
            .user_home()
            .is_some_and(|user_home| files::real_path(&user_home).starts_with(&project))
    {
        return Err(Error::invalid(
            format!(
                "{} is too wide to be a project, so no file is rewound in it",
                project.display()
            ),
            "",
        ));
    }
    let recorded = &Folders {
        all: session
            .header
            .cwd
            .iter()
            .chain(&session.header.folders)
            .map(String::as_str)
            .collect(),
        depth: folder
            .strip_prefix(&project)
            .map_or(0, |below| below.components().count()),
    };

    let (earlier, mut later) = (
        touches(&point.branch[..point.index], recorded),
        touches(&point.branch[point.index..], recorded),
    );
    for subagent in db
        .family(session.id())?
        .iter()
        .skip(1)
        .filter(|subagent| subagent.started() >= point.prompt().time)
    {
        for (path, more) in touches(&db.transcript(subagent.id())?.branch(), recorded) {
            let held = later.entry(path).or_default();
            held.extend(more);
            held.sort_by_key(|touch| touch.time);
        }
    }
    let evidence = evidence(&db, session)?;
    let mut plan = Plan {
        project,
        changes: Vec::new(),
        obstacles: Vec::new(),
    };
    for (file, touches) in &later {
        if !is_in_bounds(&plan.project, file) {
            plan.obstacles.extend(
                touches
                    .first()
                    .map(|touch| (touch.path.clone(), Obstacle::OutOfBounds)),
            );
            continue;
        }
        let (below, path) = (file.to_string_lossy().into_owned(), plan.project.join(file));
        let now = files::read_bytes(&path)?;
        let history = History {
            earlier: earlier.get(file).map_or(&[], Vec::as_slice),
            touches,
            evidence: &evidence,
        };
        match history.settle(point.prompt().key, &now) {
            None => plan.obstacles.push((below, Obstacle::Unknown)),
            Some((before, _)) if before == now => {}
            Some((before, is_as_left)) => {
                plan.obstacles
                    .extend((!is_as_left).then_some((below, Obstacle::Changed)));
                plan.changes.push(FileState {
                    path,
                    from: now,
                    to: before,
                });
            }
        }
    }
    Ok(plan)
}

impl Plan {
    /// Changes all files or none.
    pub fn carry_out(&self, home: &Home, session: &Session) -> Result<Operation> {
        journal::apply(home, session.id(), &self.project, &self.changes)
    }
}

/// True for a path of plain names below the project, with no link on it and nothing but a file at its end.
pub fn is_in_bounds(project: &Path, below: &Path) -> bool {
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let mut on_the_way = below
        .ancestors()
        .filter(|part| !part.as_os_str().is_empty());
    files::stays_inside(below)
        && below.components().all(is_plain)
        && on_the_way.all(|part| !project.join(part).is_symlink())
        && project
            .join(below)
            .symlink_metadata()
            .map_or(true, |metadata| metadata.is_file())
}

/// All that is known about one file.
struct History<'a> {
    /// Before the prompt, and from it on.
    earlier: &'a [Touch],
    touches: &'a [Touch],
    evidence: &'a Evidence,
}

impl History<'_> {
    /// The file before the prompt, and whether it is `now` as the session left it.
    fn settle(&self, prompt: MessageKey, now: &Content) -> Option<(Content, bool)> {
        let first = self.touches.first()?;
        let copy = |prompt| {
            self.evidence
                .before_prompt
                .get(&(prompt, first.path.clone()))
                .cloned()
        };
        let recorded = copy(prompt)
            .or_else(|| copy(first.prompt))
            .or_else(|| self.before(first));
        let before = recorded
            .or_else(|| self.replay(None, self.earlier))
            .or_else(|| self.backwards(now))?;
        let left = self.replay(Some(before.clone()), self.touches);
        // Agents edit a file with CRLF line ends as if it had LF, and record it so.
        let is_crlf = left
            .as_ref()
            .is_some_and(|left| left != now && with_crlf(left) == *now)
            || (before != *now && with_crlf(&before) == *now);
        Some(if is_crlf {
            (with_crlf(&before), true)
        } else {
            (before, left.as_ref() == Some(now))
        })
    }

    fn before(&self, touch: &Touch) -> Option<Content> {
        self.evidence
            .before_call
            .get(&touch.call_id)
            .cloned()
            .or(touch.is_creation.then_some(None))
    }

    /// The content after `touches`, or `None` where it cannot be known.
    fn replay(&self, mut content: Option<Content>, touches: &[Touch]) -> Option<Content> {
        for touch in touches {
            // What the call itself saw includes what a formatter did between calls.
            content = self.before(touch).or(content);
            for action in &touch.actions {
                content = match action {
                    Action::Create(text) | Action::Write(text) => Some(Some(text.clone().into())),
                    Action::Delete => Some(None),
                    Action::Replace { old, new, all } => {
                        content.and_then(|content| replace(&content?, old, new, *all).map(Some))
                    }
                    Action::Opaque => None,
                };
            }
        }
        content
    }

    /// Takes the edits back one by one, where each leaves no doubt.
    fn backwards(&self, now: &Content) -> Option<Content> {
        let mut actions = self.touches.iter().flat_map(|touch| &touch.actions).rev();
        let undo = |content: Vec<u8>, action: &Action| match action {
            Action::Replace {
                old,
                new,
                all: false,
            } => replace(&content, new, old, false),
            _ => None,
        };
        actions.try_fold(now.clone()?, undo).map(Some)
    }
}

fn replace(content: &[u8], old: &str, new: &str, all: bool) -> Option<Vec<u8>> {
    let text = str::from_utf8(content).ok().filter(|_| !old.is_empty())?;
    let is_crlf = !text.contains(old) && text.contains("\r\n");
    let (old, new) = if is_crlf {
        (old.replace('\n', "\r\n"), new.replace('\n', "\r\n"))
    } else {
        (old.into(), new.into())
    };
    let count = text.matches(&old).count();
    (count == 1 || (all && count > 1)).then(|| text.replace(&old, &new).into())
}

fn with_crlf(content: &Content) -> Content {
    let converted = |bytes: &Vec<u8>| {
        str::from_utf8(bytes).map_or_else(
            |_| bytes.clone(),
            |text| text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        )
    };
    content.as_ref().map(converted)
}
