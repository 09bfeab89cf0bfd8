//! A project is a git repository, its worktrees and subfolders included, or else a folder.

use std::path::{Path, PathBuf};

use crate::files;
use crate::model::Filter;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub root: PathBuf,
    /// See [`plain_remote`].
    pub remote: Option<String>,
    pub branch: Option<String>,
}

impl Project {
    pub fn of(folder: &Path, user_home: Option<&Path>) -> Self {
        Self::repository(&Self::work_tree(folder, user_home))
    }

    /// The top of the checkout that `folder` is in, else the folder. A repository of dotfiles in `user_home` is not the
    /// project of everything below it.
    pub fn work_tree(folder: &Path, user_home: Option<&Path>) -> PathBuf {
        let mut above = folder
            .ancestors()
            .take_while(|above| above.is_absolute() && Some(*above) != user_home);
        above
            .find(|above| above.join(".git").exists())
            .unwrap_or(folder)
            .into()
    }

    fn repository(top: &Path) -> Self {
        let read = |path: PathBuf| {
            path.is_absolute()
                .then(|| files::read_text(&path).ok())
                .flatten()
                .flatten()
        };
        let linked = read(top.join(".git"))
            .and_then(|text| Some(top.join(text.strip_prefix("gitdir:")?.trim())));
        let own = linked.unwrap_or_else(|| top.join(".git"));
        let common =
            read(own.join("commondir")).map(|path| files::real_path(&own.join(path.trim())));
        let main = common
            .as_ref()
            .filter(|common| common.ends_with(".git"))
            .and_then(|common| common.parent());
        let head = read(own.join("HEAD")).unwrap_or_default();
        Self {
            root: main.unwrap_or(top).into(),
            remote: read(common.as_ref().unwrap_or(&own).join("config"))
                .as_deref()
                .and_then(remote_in),
            branch: head.trim().strip_prefix("ref: refs/heads/").map(Into::into),
        }
    }

    /// Selects its sessions, those of its clones too.
    pub fn filter(&self) -> Filter {
        Filter {
            project: Some(self.root.clone()),
            remote: self.remote.clone(),
            ..Filter::default()
        }
    }
}

/// The URL of `origin`, else of the first remote.
fn remote_in(config: &str) -> Option<String> {
    let (mut section, mut urls) = ("", Vec::new());
    for line in config.lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((key, url)) if key.trim() == "url" && section.starts_with("[remote ") => {
                urls.push((section, url.trim()))
            }
            _ => {}
        }
    }
    urls.iter()
        .min_by_key(|(section, _)| *section != "[remote \"origin\"]")
        .map(|(_, url)| plain_remote(url))
}

/// Host and path alone, so that SSH and HTTPS clones agree and no credential is stored.
pub fn plain_remote(url: &str) -> String {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let host_end = url.find('/').unwrap_or(url.len());
    let url = &url[url[..host_end].rfind('@').map_or(0, |at| at + 1)..];
    url.replacen(':', "/", 1)
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .into()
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
