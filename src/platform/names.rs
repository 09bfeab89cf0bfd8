//! Which names a file may have, and what a path says about where it lies.

use super::Platform;

const FORBIDDEN_ON_WINDOWS: [char; 9] = ['<', '>', ':', '"', '/', '\\', '|', '?', '*'];
const DEVICES: [&str; 6] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"];
/// These are devices when one digit follows.
const PORTS: [&str; 2] = ["COM", "LPT"];

impl Platform {
    /// Whether one component of a path names an ordinary file, and the very one that it seems to.
    /// Windows takes `a:b` for a hidden stream of `a`, drops a closing dot or space, and finds a
    /// device in every folder.
    pub fn allows_name(self, name: &str) -> bool {
        let is_forbidden = |c: char| c < ' ' || FORBIDDEN_ON_WINDOWS.contains(&c);
        self != Self::Windows
            || !(name.contains(is_forbidden) || name.ends_with(['.', ' ']) || is_device(name))
    }

    /// Whether a name may lead to git's own folder. Any disk may ignore case, and Windows also
    /// gives the folder a short name.
    pub fn may_be_git_folder(self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        name == ".git" || (self == Self::Windows && name.starts_with("git~"))
    }

    /// True for `\\host\share`. With `\\?\` or `\\.\` before it, a path is local unless `UNC` follows.
    pub fn is_on_network_share(self, path: &str) -> bool {
        let path = path.replace('/', "\\").to_ascii_uppercase();
        let Some(rest) = path.strip_prefix(r"\\") else {
            return false;
        };
        let is_local = rest.starts_with(['?', '.']) && !rest[1..].starts_with(r"\UNC\");
        self == Self::Windows && !is_local
    }
}

/// An extension makes no difference: `aux.md` is a device too.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_suffix(|c: char| c.is_ascii_digit() || "¹²³".contains(c));
    DEVICES.contains(&stem.as_str()) || port.is_some_and(|port| PORTS.contains(&port))
}

#[cfg(test)]
mod tests {
    use super::Platform::{Linux, MacOs, Windows};

    #[test]
    fn windows_refuses_streams_devices_and_names_that_it_would_change() {
        for name in [
            "notes.md:hidden",
            "why?",
            "tab\there",
            ".git.",
            ".git ",
            "nul",
            "Aux.tar.gz",
            "con .md",
            "COM1.md",
            "lpt²",
        ] {
            assert!(!Windows.allows_name(name), "{name}");
            assert!(Linux.allows_name(name) && MacOs.allows_name(name), "{name}");
        }
        for name in [".claude", "console.md", "com10", "com", "a1@v3", "café 2"] {
            assert!(Windows.allows_name(name), "{name}");
        }
    }

    #[test]
    fn gits_folder_is_known_by_each_of_its_names() {
        assert!(MacOs.may_be_git_folder(".GIT"));
        assert!(Windows.may_be_git_folder("GIT~1"));
        assert!(!Linux.may_be_git_folder("GIT~1"));
        assert!(!Windows.may_be_git_folder(".github"));
    }

    #[test]
    fn a_long_local_path_is_no_network_share() {
        for path in [r"\\nas\jo", "//nas/jo", r"\\?\UNC\nas\jo"] {
            assert!(Windows.is_on_network_share(path), "{path}");
            assert!(!Linux.is_on_network_share(path), "{path}");
        }
        for path in [r"C:\Users\jo", r"\\?\C:\Users\jo", r"\\.\C:\Users\jo"] {
            assert!(!Windows.is_on_network_share(path), "{path}");
        }
    }
}
