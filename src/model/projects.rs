//! One name for all the folders of a project, for counts and sums.

use foldhash::HashMap;

use super::{Session, folder};

/// Folders are one project if they are spellings of one path, or have one git remote.
#[derive(Default)]
pub(crate) struct ProjectNames {
    remote_by_folder: HashMap<String, String>,
    /// By remote, or where there is none, by the key of the folder.
    names: HashMap<String, String>,
}

impl ProjectNames {
    /// A project goes by the folder of the first of its sessions, so give the latest first.
    pub fn of<'a>(sessions: impl Iterator<Item = &'a Session> + Clone) -> Self {
        let mut projects = Self::default();
        for session in sessions.clone() {
            if let Some((folder, remote)) = session.project().zip(session.header.remote.as_ref()) {
                let known = projects.remote_by_folder.entry(folder::key(folder));
                known.or_insert_with(|| remote.clone());
            }
        }
        for folder in sessions.filter_map(Session::project) {
            let identity = projects.identity(folder);
            projects
                .names
                .entry(identity)
                .or_insert_with(|| folder.into());
        }
        projects
    }

    fn identity(&self, folder: &str) -> String {
        let key = folder::key(folder);
        self.remote_by_folder.get(&key).cloned().unwrap_or(key)
    }

    pub fn name_of(&self, session: &Session) -> Option<&str> {
        let name = self.names.get(&self.identity(session.project()?));
        name.map(String::as_str)
    }
}
