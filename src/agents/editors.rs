//! The editors that are built on VS Code, in whose folders several agents keep their history.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub struct Editor {
    /// What its folder is called among the system's application settings.
    name: &'static str,
    /// Where else below the home folder its `User` folder lies: on a host that it connects to, or
    /// in a sandbox.
    elsewhere: &'static [&'static str],
}

pub const CODE: Editor = Editor {
    name: "Code",
    elsewhere: &[
        ".vscode-server/data/User",
        ".var/app/com.visualstudio.code/config/Code/User",
        ".local/share/code-server/User",
    ],
};
pub const CODE_INSIDERS: Editor = Editor {
    name: "Code - Insiders",
    elsewhere: &[".vscode-server-insiders/data/User"],
};
pub const CODE_OSS: Editor = Editor {
    name: "Code - OSS",
    elsewhere: &[],
};
pub const CODIUM: Editor = Editor {
    name: "VSCodium",
    elsewhere: &[".vscodium-server/data/User"],
};
pub const CURSOR: Editor = Editor {
    name: "Cursor",
    elsewhere: &[".cursor-server/data/User"],
};
pub const WINDSURF: Editor = Editor {
    name: "Windsurf",
    elsewhere: &[".windsurf-server/data/User"],
};

/// VS Code's own builds.
pub const BUILDS_OF_CODE: &[Editor] = &[CODE, CODE_INSIDERS, CODE_OSS, CODIUM];
/// Every editor that takes VS Code's extensions.
pub const ALL: &[Editor] = &[CODE, CODE_INSIDERS, CODE_OSS, CODIUM, CURSOR, WINDSURF];

/// Where one system keeps the settings of applications.
struct SettingsFolder {
    /// As in [`std::env::consts::OS`].
    system: &'static str,
    variable: Option<&'static str>,
    below_home: &'static str,
}

const SETTINGS_FOLDERS: [SettingsFolder; 3] = [
    SettingsFolder {
        system: "linux",
        variable: Some("XDG_CONFIG_HOME"),
        below_home: ".config",
    },
    SettingsFolder {
        system: "macos",
        variable: None,
        below_home: "Library/Application Support",
    },
    SettingsFolder {
        system: "windows",
        variable: Some("APPDATA"),
        below_home: "AppData/Roaming",
    },
];

impl Editor {
    /// Its `User` folders, of which it uses the first on `system`. Those of the other systems follow,
    /// since a home folder may be a copy from anywhere.
    pub fn user_folders(
        &self,
        system: &str,
        home: Option<&Path>,
        variable: &dyn Fn(&str) -> Option<OsString>,
    ) -> Vec<PathBuf> {
        let mut settings = Vec::from_iter(&SETTINGS_FOLDERS);
        settings.sort_by_key(|folder| folder.system != system);
        let mut folders = Vec::new();
        for folder in settings {
            let named = folder.variable.and_then(variable).map(PathBuf::from);
            let usual = home.map(|home| home.join(folder.below_home));
            let bases = named.into_iter().chain(usual);
            folders.extend(bases.map(|base| base.join(self.name).join("User")));
        }
        if let Some(home) = home {
            folders.extend(self.elsewhere.iter().map(|below| home.join(below)));
        }
        folders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_own_folder_first() {
        let first = |system, variables: &[(&str, &str)]| {
            let variable = |name: &str| {
                let found = variables.iter().find(|(known, _)| *known == name);
                found.map(|(_, value)| value.into())
            };
            CODE.user_folders(system, Some("/h".as_ref()), &variable)
                .remove(0)
        };
        let moved = [("XDG_CONFIG_HOME", "/xdg"), ("APPDATA", "/roaming")];
        let on_mac = Path::new("/h/Library/Application Support/Code/User");
        assert_eq!(first("linux", &[]), Path::new("/h/.config/Code/User"));
        assert_eq!(first("linux", &moved), Path::new("/xdg/Code/User"));
        assert_eq!(first("macos", &moved), on_mac);
        assert_eq!(first("windows", &moved), Path::new("/roaming/Code/User"));
    }
}
