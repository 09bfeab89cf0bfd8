//! Folders as transcripts name them. They may be gone, or belong to another kind of system, so all
//! of this is done on text.

use super::Header;

/// One spelling for a Windows folder: a capital drive letter, and backslashes. Others stay.
pub(crate) fn normal(folder: &str) -> String {
    let plain = folder.strip_prefix(r"\\?\").unwrap_or(folder);
    match plain.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            let below = plain[3..].replace('/', "\\");
            let drive = char::from(drive.to_ascii_uppercase());
            format!("{drive}:\\{}", below.trim_end_matches('\\'))
        }
        _ => folder.into(),
    }
}

/// The same for every spelling of a path: Windows ignores case, and WSL, Cygwin and Git Bash have
/// their own names for its drives. Its separators are slashes.
pub(crate) fn key(path: &str) -> String {
    let slashed = normal(path).replace('\\', "/");
    let mounted = ["/mnt/", "/cygdrive/", "/"]
        .iter()
        .find_map(|mount| slashed.strip_prefix(mount));
    match (
        slashed.as_bytes(),
        mounted.and_then(|rest| rest.split_at_checked(1)),
    ) {
        ([_, b':', b'/', ..], _) => slashed.to_lowercase(),
        (_, Some((drive, below))) if below.starts_with('/') && ("c"..="z").contains(&drive) => {
            format!("{drive}:{below}").to_lowercase()
        }
        _ => slashed,
    }
}

/// The rest of `path` below `folder`, with slashes. It is empty for the folder itself.
pub(crate) fn below(path: &str, folder: &str) -> Option<String> {
    let path_key = key(path);
    let folder_key = key(folder);
    let rest = path_key.strip_prefix(folder_key.trim_end_matches('/'))?;
    if !rest.is_empty() && !rest.starts_with('/') {
        return None;
    }
    // The key may have lost its capitals, so the parts are taken from the path itself.
    let depth = rest.split('/').filter(|part| !part.is_empty()).count();
    let parts: Vec<_> = path
        .split(['/', '\\'])
        .filter(|part| !part.is_empty())
        .collect();
    Some(parts[parts.len().saturating_sub(depth)..].join("/"))
}

/// The repository of a worktree, by the usual places of worktrees: `shop/.worktrees/fix`,
/// `shop/.agent/worktrees/fix`, `shop.worktrees/fix` and `shop-worktrees/fix`.
pub(crate) fn repository_of_worktree(folder: &str) -> Option<&str> {
    let is_separator = |c: char| c == '/' || c == '\\';
    let (at, _) = folder.match_indices("worktrees").find(|(at, word)| {
        let after = &folder[at + word.len()..];
        after.starts_with(is_separator) && after.len() > 1
    })?;
    let before = &folder[..at];
    let (above, name) = match before.strip_suffix(is_separator) {
        Some(holder) => holder
            .rsplit_once(is_separator)
            .filter(|(_, name)| name.starts_with('.'))?,
        None => before.rsplit_once(is_separator)?,
    };
    let repository = if name.starts_with('.') {
        above
    } else {
        before.strip_suffix(['.', '-'])?
    };
    // Agents keep worktrees of all projects in their own folders, and nothing there names one.
    (!is_users_home(repository)).then_some(repository)
}

fn is_users_home(folder: &str) -> bool {
    let key = key(folder).to_lowercase();
    let parts: Vec<_> = key.split('/').skip(1).collect();
    key.contains("/.") || matches!(parts[..], [] | ["root"] | ["home" | "users", _])
}

/// The project of a folder about which the disk tells nothing.
pub(crate) fn likely_project(folder: &str) -> String {
    normal(repository_of_worktree(folder).unwrap_or(folder))
}

impl Header {
    /// The names that a file may have inside the session's repository. There are several only for a
    /// session in a worktree, whose top is not recorded.
    pub(crate) fn names_in_repository(&self, path: &str) -> Vec<String> {
        let mut names = Vec::new();
        for folder in self.cwd.iter().chain(&self.folders) {
            let in_project = self.project.as_deref().filter(|project| {
                below(folder, project).is_some() && repository_of_worktree(folder).is_none()
            });
            match in_project {
                Some(project) => names.extend(below(path, project)),
                None => {
                    let above = folder
                        .rmatch_indices(['/', '\\'])
                        .map(|(at, _)| &folder[..at]);
                    let tops = std::iter::once(folder.as_str()).chain(above);
                    names.extend(tops.filter_map(|top| below(path, top)));
                }
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_worktree_belongs_to_its_repository() {
        for (folder, project) in [
            ("/src/shop/.worktrees/2", "/src/shop"),
            ("/src/shop/.worktrees/dev/fix/src", "/src/shop"),
            ("/src/shop/.claude/worktrees/fix", "/src/shop"),
            ("/src/shop.worktrees/fix", "/src/shop"),
            ("/src/shop-worktrees/fix", "/src/shop"),
            (r"c:\src\shop\.worktrees\2", r"C:\src\shop"),
        ] {
            assert_eq!(likely_project(folder), project);
        }
        for folder in [
            "/home/dev/.codex/worktrees/ab12/shop",
            "/Users/dev/.claude-worktrees/shop/fix",
            "/home/dev/code/worktrees/fix",
            "/src/git-worktrees",
            "/src/myworktrees/fix",
            "worktrees/",
        ] {
            assert_eq!(likely_project(folder), folder);
        }
    }

    #[test]
    fn spellings_of_a_windows_folder_agree() {
        for spelling in [
            r"c:\Dev\Shop\",
            "C:/dev/shop",
            r"\\?\C:\DEV\shop",
            "/mnt/c/Dev/Shop",
            "/c/dev/shop",
        ] {
            assert_eq!(key(spelling), "c:/dev/shop");
            assert_eq!(
                below(r"C:\dev\shop\src\Main.cs", spelling).unwrap(),
                "src/Main.cs"
            );
        }
        assert_ne!(key("/src/Shop"), key("/src/shop"));
        assert_eq!(below("/src/shop2/a", "/src/shop"), None);
    }
}
