//! Takes home folders and user names out of text.
//!
//! A home folder is known by its shape, so anybody's becomes `~`. A user name is known only from a
//! home folder, so [`People`] first reads all that is to be written, and then gives the
//! [`Anonymizer`]. A name that is also an ordinary word, or that is only mentioned in a short path,
//! is replaced just where a user name is expected.

mod homes;
mod names;
mod ordinary;
mod spans;

use std::collections::BTreeSet;

use crate::error::Result;
use crate::model::Header;
use homes::{HomeFinder, Homes};
use names::Names;
use ordinary::is_generic_account;

/// What is known of the people in some sessions.
pub struct People {
    finder: HomeFinder,
    /// Every name that a home folder has.
    mentioned: BTreeSet<String>,
    /// Those of them that are surely somebody's.
    certain: BTreeSet<String>,
    /// Home folders of any shape, such as `/root`.
    folders: BTreeSet<String>,
    branches: BTreeSet<String>,
}

impl People {
    pub fn new() -> Result<Self> {
        Ok(Self {
            finder: HomeFinder::new()?,
            mentioned: BTreeSet::new(),
            certain: BTreeSet::new(),
            folders: BTreeSet::new(),
            branches: BTreeSet::new(),
        })
    }

    pub fn add_user(&mut self, name: &str) {
        self.mentioned.insert(name.into());
        self.certain.insert(name.into());
    }

    pub fn add_home(&mut self, folder: &str) {
        let folder = folder.trim_end_matches(['/', '\\']);
        let Some((above, name)) = folder.rsplit_once(['/', '\\']) else {
            return;
        };
        // A home such as `/app` is not named after anybody.
        if !above.is_empty() {
            self.add_user(name);
        }
        self.folders.insert(folder.into());
    }

    /// Learns who ran a session, from its folders.
    pub(crate) fn add_authors(&mut self, header: &Header) {
        let folders = [&header.cwd, &header.project, &header.root];
        for folder in folders.into_iter().flatten().chain(&header.folders) {
            if folder == "/root" || folder.starts_with("/root/") {
                self.add_home("/root");
            }
            // The separator ends a name that has a space in it.
            let folder = format!("{folder}/");
            for name in self.finder.owners(&folder) {
                self.add_user(name.text);
            }
        }
        // An agent keeps its files in a hidden folder of the home, wherever that is.
        if let Some((home, _)) = header.root.as_ref().and_then(|root| root.rsplit_once("/.")) {
            self.add_home(home);
        }
        self.branches.extend(header.branch.clone());
    }

    /// Learns the names in the home folders that a text mentions.
    pub fn read(&mut self, text: &str) {
        for name in self.finder.owners(text) {
            // `/home/test` in a fixture is no reason to change `test@example.com`.
            if is_generic_account(name.text) {
                continue;
            }
            if name.is_certain {
                self.add_user(name.text);
            } else {
                self.mentioned.insert(name.text.into());
            }
        }
    }

    pub fn into_anonymizer(self) -> Result<Anonymizer> {
        Ok(Anonymizer {
            homes: Homes::new(self.finder, &self.folders, &self.mentioned)?,
            names: Names::new(&self.mentioned, &self.certain, &self.branches)?,
        })
    }
}

pub struct Anonymizer {
    homes: Homes,
    names: Names,
}

impl Anonymizer {
    pub fn apply(&self, text: &str) -> String {
        self.names.replace(&self.homes.replace(text))
    }
}
