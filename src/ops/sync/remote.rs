//! A folder, or S3-compatible storage.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::bucket::Bucket;
use crate::agents::{Links, Walk};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Environment;

pub enum Remote {
    Folder(PathBuf),
    Bucket(Box<Bucket>),
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Bucket(bucket) => bucket.address.fmt(f),
        }
    }
}

impl Remote {
    pub fn open(address: &str, environment: &Environment) -> Result<Self> {
        match address.split_once("://") {
            Some((scheme, place)) if scheme.eq_ignore_ascii_case("s3") => {
                let bucket = Bucket::open(place.trim_end_matches('/'), environment)?;
                Ok(Self::Bucket(Box::new(bucket)))
            }
            Some(_) => Err(Error::invalid(
                format!("{address} is no remote that we know"),
                "give a folder, or s3://bucket/prefix",
            )),
            None => {
                let folder = environment.resolve(Path::new(address));
                // A disk that is not mounted must not turn into a folder on this one.
                let parent = files::folder_of(&folder);
                if !parent.is_dir() {
                    let problem = format!("{} does not exist", parent.display());
                    return Err(Error::unavailable(problem, "mount or create it"));
                }
                Ok(Self::Folder(folder))
            }
        }
    }

    /// The names and sizes of the objects below `layout`, named from there.
    pub fn list(&self, layout: &str) -> Result<Vec<(String, u64)>> {
        match self {
            Self::Folder(folder) => {
                let mut walk = Walk::new(&folder.join(layout));
                let found = walk.files_below("", Links::Skip, 2);
                match walk.failures.pop() {
                    Some(failure) => Err(failure),
                    None => Ok(found
                        .into_iter()
                        .map(|file| (file.name, file.size))
                        .collect()),
                }
            }
            Self::Bucket(bucket) => bucket.list(layout),
        }
    }

    pub fn get(&self, name: &str, out: &mut File) -> Result<()> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                io::copy(&mut File::open(&path).at(&path)?, out).at(&path)?;
                Ok(())
            }
            Self::Bucket(bucket) => bucket.get(name, out),
        }
    }

    /// An object appears under its name only when it is whole.
    pub fn put(&self, name: &str, mut content: File, size: u64) -> Result<()> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                files::write_with(&path, |out| io::copy(&mut content, out).at(&path))?;
                Ok(())
            }
            Self::Bucket(bucket) => bucket.put(name, &content, size),
        }
    }

    /// It is no fault if the object has gone already.
    pub fn delete(&self, name: &str) -> Result<()> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                match std::fs::remove_file(&path) {
                    Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
                    outcome => outcome.at(&path),
                }
            }
            Self::Bucket(bucket) => bucket.delete(name),
        }
    }
}
