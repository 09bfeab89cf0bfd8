//! One name for all the folders of a project, for counts and sums.

use foldhash::HashMap;

use super::folder;

/// Folders are one project if they are spellings of one path, or have one git remote.
#[derive(Default)]
pub(crate) struct ProjectNames {
    remote_by_folder: HashMap<String, String>,
    /// By remote, or where there is none, by the key of the folder.
    names: HashMap<String, String>,
}

impl ProjectNames {
    /// Takes folders, each with its remote. A project goes by the first of its folders, so give the
    /// latest first.
    pub fn of<'a>(places: impl Iterator<Item = (&'a str, Option<&'a str>)> + Clone) -> Self {
        let mut projects = Self::default();
        for (folder, remote) in places.clone() {
            if let Some(remote) = remote {
                let known = projects.remote_by_folder.entry(folder::key(folder));
                known.or_insert_with(|| remote.into());
            }
        }
        for (folder, _) in places {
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

    pub fn name_of(&self, folder: &str) -> Option<&str> {
        let name = self.names.get(&self.identity(folder));
        name.map(String::as_str)
    }
}
