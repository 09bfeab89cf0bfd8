//! The team that an archive has joined, and the projects that it shares.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::home::{Environment, Home};
use crate::model::Header;
use crate::team::{Address, Patience, Server};

const KEY: &str = "team";

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// It never has a password.
    pub url: String,
    pub shares: Vec<Share>,
}

/// One project, as it was known when it was shared. A later project that only has the same name is
/// not taken for it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub folders: BTreeSet<String>,
    pub remotes: BTreeSet<String>,
}

impl Share {
    pub fn covers(&self, header: &Header) -> bool {
        match &header.remote {
            Some(remote) if self.remotes.contains(remote) => true,
            // The folder has since been given to another repository.
            Some(_) => false,
            None => header
                .project
                .as_ref()
                .is_some_and(|folder| self.folders.contains(folder)),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.folders.is_disjoint(&other.folders) || !self.remotes.is_disjoint(&other.remotes)
    }

    /// The remote for a session whose folder was gone before one could be noted.
    pub fn only_remote(&self) -> Option<&String> {
        self.remotes.first().filter(|_| self.remotes.len() == 1)
    }

    pub fn name(&self) -> String {
        let names = if self.remotes.is_empty() {
            &self.folders
        } else {
            &self.remotes
        };
        Vec::from_iter(names.iter().map(String::as_str)).join(", ")
    }
}

impl Settings {
    pub fn load(home: &Home) -> Result<Option<Self>> {
        let stored = home.store.connection()?.meta(KEY)?;
        let settings = stored.map(|json| serde_json::from_str(&json)).transpose();
        settings.map_err(|_| Error::Damaged("the team's settings cannot be read".into()))
    }

    pub fn required(home: &Home) -> Result<Self> {
        Self::load(home)?.ok_or_else(|| {
            Error::invalid(
                "this archive is in no team",
                "join one with `sessions team join URL`",
            )
        })
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let json = serde_json::to_string(self).unwrap_or_default();
        home.store.write(|writer| writer.set_meta(KEY, &json))
    }

    pub fn address_of(url: &str, environment: &Environment) -> Result<Address> {
        Address::parse(url, &|name| environment.text(name), environment.user_home())
    }

    pub fn connect(&self, environment: &Environment, patience: Patience) -> Result<Server> {
        let server = Server::connect(&Self::address_of(&self.url, environment)?, patience)?;
        server.check_version()?;
        Ok(server)
    }
}
