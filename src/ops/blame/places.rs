//! Whether a session worked on this repository, and whether its path is one of our files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use crate::error::Result;
use crate::home::Environment;
use crate::home::project::{Project, plain_remote};
use crate::model::tool::file_name;
use crate::model::{Session, folder};
use crate::ops::git::Repository;
use crate::store::{Db, SessionRow};

/// Where a session ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In this checkout, or in a worktree or a clone of it.
    ThisProject,
    /// In a folder that is gone, or on another machine. Only what it did can tell.
    Unknown,
    OtherProject,
}

/// Remembers what it has found out about each session and folder.
pub struct Places<'a> {
    db: &'a Db,
    /// `None` for a folder that is in no repository.
    repository: Option<&'a Repository<'a>>,
    pub top: PathBuf,
    project: Project,
    sessions: HashMap<SessionRow, Rc<Session>>,
    folders: HashMap<String, Place>,
}

impl<'a> Places<'a> {
    pub fn new(
        db: &'a Db,
        environment: &Environment,
        repository: Option<&'a Repository<'a>>,
        top: &Path,
    ) -> Self {
        Self {
            db,
            repository,
            top: top.into(),
            project: Project::of(top, environment.user_home().as_deref()),
            sessions: HashMap::default(),
            folders: HashMap::default(),
        }
    }

    pub fn session(&mut self, row: SessionRow) -> Result<Rc<Session>> {
        if let Some(session) = self.sessions.get(&row) {
            return Ok(session.clone());
        }
        let session = Rc::new(self.db.session_at(row)?);
        self.sessions.insert(row, session.clone());
        Ok(session)
    }

    pub fn of_session(&mut self, session: &Session) -> Result<Place> {
        let Some(folder) = session.project() else {
            return Ok(Place::Unknown);
        };
        let ours = self.project.remote.as_deref();
        let theirs = session.header.remote.as_deref();
        let is_same_remote = ours.is_some() && ours == theirs;
        let is_cloned_from_there = ours == Some(&plain_remote(folder));
        if Path::new(folder) == self.project.root || is_same_remote || is_cloned_from_there {
            return Ok(Place::ThisProject);
        }
        // A fork has another remote, but mostly the same name.
        let has_other_name = ours
            .zip(theirs)
            .is_some_and(|(a, b)| file_name(a) != file_name(b));
        Ok(match self.of_folder(folder)? {
            Place::Unknown if has_other_name => Place::OtherProject,
            place => place,
        })
    }

    fn of_folder(&mut self, folder: &str) -> Result<Place> {
        if let Some(place) = self.folders.get(folder) {
            return Ok(*place);
        }
        let path = Path::new(folder);
        let place = match self.repository {
            _ if !path.is_absolute() || !path.is_dir() => Place::Unknown,
            Some(repository) if repository.shares_history_with(path)? => Place::ThisProject,
            _ => Place::OtherProject,
        };
        self.folders.insert(folder.into(), place);
        Ok(place)
    }

    /// Where a session's `path` lies, if it is taken for the file that has `name` here.
    pub fn of_file(&mut self, session: &Session, path: &str, name: &str) -> Result<Place> {
        if Path::new(path) == self.top.join(name) {
            return Ok(Place::ThisProject);
        }
        let path_with_slashes = path.replace('\\', "/");
        let Some(top) = above(&path_with_slashes, name) else {
            return Ok(Place::OtherProject);
        };
        // `docs/README.md` is not `README.md`. But the session's own name for the file may be the
        // shorter one, since a folder that is gone need not have been the top of its checkout.
        let known = session.header.names_in_repository(path);
        let fits = known.is_empty()
            || known.iter().any(|known| above(name, known).is_some())
            || folder::repository_of_worktree(top).is_some();
        if fits {
            self.of_session(session)
        } else {
            Ok(Place::OtherProject)
        }
    }
}

/// What comes before `end` in a path that ends with those whole components.
fn above<'p>(path: &'p str, end: &str) -> Option<&'p str> {
    match path.strip_suffix(end)? {
        "" => Some(""),
        start => start.strip_suffix('/'),
    }
}
