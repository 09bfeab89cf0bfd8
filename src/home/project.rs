//! A project is a git repository, its worktrees and subfolders included, or else a folder.

use std::path::{Path, PathBuf};

use crate::files;
use crate::model::folder::repository_of_worktree;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: PathBuf,
    /// See [`plain_remote`].
    pub remote: Option<String>,
    pub branch: Option<String>,
}

impl Project {
    pub fn of(folder: &Path, user_home: Option<&Path>) -> Self {
        let top = Self::work_tree(folder, user_home);
        if top.join(".git").exists() {
            return Self::of_work_tree(&top);
        }
        match folder.to_str().and_then(repository_of_worktree) {
            Some(repository) => Self::of_work_tree(Path::new(repository)),
            None => Self::of_work_tree(&top),
        }
    }

    /// The top of the checkout that `folder` is in, else the folder. A repository of dotfiles in
    /// `user_home` is not the project of everything below it.
    pub fn work_tree(folder: &Path, user_home: Option<&Path>) -> PathBuf {
        let top = folder
            .ancestors()
            .take_while(|above| above.is_absolute() && Some(*above) != user_home)
            .find(|above| above.join(".git").exists());
        top.unwrap_or(folder).into()
    }

    fn of_work_tree(top: &Path) -> Self {
        let git_dir = git_dir_of(top);
        // A linked worktree has its own HEAD, and shares all else with the main checkout.
        let common_dir = read(&git_dir.join("commondir"))
            .map(|path| files::real_path(&git_dir.join(path.trim())));
        let main_checkout = match &common_dir {
            Some(common_dir) if common_dir.ends_with(".git") => common_dir.parent(),
            _ => None,
        };
        let config = read(&common_dir.as_ref().unwrap_or(&git_dir).join("config"));
        let head = read(&git_dir.join("HEAD")).unwrap_or_default();
        Self {
            root: main_checkout.unwrap_or(top).into(),
            remote: config.as_deref().and_then(remote_in),
            branch: head.trim().strip_prefix("ref: refs/heads/").map(Into::into),
        }
    }
}

/// The text of one of git's files, if it can be read. A relative path is not tried, since it would
/// be looked for in this process's current folder.
fn read(path: &Path) -> Option<String> {
    if !path.is_absolute() {
        return None;
    }
    files::read_text(path).ok().flatten()
}

/// A checkout's `.git` folder. In a linked worktree or a submodule, `.git` is a file that names it.
fn git_dir_of(top: &Path) -> PathBuf {
    let dot_git = top.join(".git");
    let link = read(&dot_git).unwrap_or_default();
    match link.strip_prefix("gitdir:") {
        Some(target) => top.join(target.trim()),
        None => dot_git,
    }
}

/// The URL of `origin`, else of the first remote.
fn remote_in(config: &str) -> Option<String> {
    let mut section = "";
    let mut first_url = None;
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line;
        } else if section.starts_with("[remote ")
            && let Some((key, url)) = line.split_once('=')
            && key.trim() == "url"
        {
            if section == "[remote \"origin\"]" {
                return Some(plain_remote(url.trim()));
            }
            first_url.get_or_insert(url.trim());
        }
    }
    first_url.map(plain_remote)
}

/// Host and path alone, so that SSH and HTTPS clones agree and no credential is stored.
pub fn plain_remote(url: &str) -> String {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let host_end = without_scheme.find('/').unwrap_or(without_scheme.len());
    let host_start = without_scheme[..host_end].rfind('@').map_or(0, |at| at + 1);
    // SSH's short form has a colon between host and path.
    let plain = without_scheme[host_start..].replacen(':', "/", 1);
    plain.trim_end_matches('/').trim_end_matches(".git").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_agree_on_their_remote() {
        for url in [
            "git@example.com:dev/shop.git",
            "https://dev:hunter2@example.com/dev/shop/",
            "example.com/dev/shop",
        ] {
            assert_eq!(plain_remote(url), "example.com/dev/shop");
        }
    }

    #[test]
    fn a_worktree_belongs_to_its_repository() {
        let scratch = tempfile::tempdir().unwrap();
        let top = files::real_path(scratch.path());
        files::write(
            &top.join("shop/.git/config"),
            "[remote \"fork\"]\n url = a:b\n[remote \"origin\"]\n url = h:shop",
        )
        .unwrap();
        files::write(&top.join("shop/.git/worktrees/fix/commondir"), "../..\n").unwrap();
        files::write(
            &top.join("shop/.git/worktrees/fix/HEAD"),
            "ref: refs/heads/fix\n",
        )
        .unwrap();
        files::write(
            &top.join("fix/.git"),
            "gitdir: ../shop/.git/worktrees/fix\n",
        )
        .unwrap();
        let expected = Project {
            root: top.join("shop"),
            remote: Some("h/shop".into()),
            branch: Some("fix".into()),
        };
        assert_eq!(Project::of(&top.join("fix/src"), None), expected);
    }
}
