//! Writes commands for a person to paste into a shell.

use super::Platform;

/// PowerShell takes each of these for a single quote.
pub const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// The language of the user's shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Posix,
    PowerShell,
}

impl Syntax {
    /// `is_set` says whether a variable is set. Git Bash sets `MSYSTEM`.
    pub fn of(platform: Platform, is_set: impl Fn(&str) -> bool) -> Self {
        if platform == Platform::Windows && !is_set("MSYSTEM") {
            Self::PowerShell
        } else {
            Self::Posix
        }
    }

    /// Text as one argument. A POSIX shell cannot be given a NUL, so text with one comes out empty.
    pub fn word(self, text: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        match self {
            Self::Posix => shlex::try_quote(text).map(String::from).unwrap_or_default(),
            Self::PowerShell if !text.is_empty() && text.chars().all(is_plain) => text.into(),
            Self::PowerShell => powershell_string(text),
        }
    }

    /// Runs `words` in `folder`, and not at all if that cannot be entered.
    pub fn run_in(self, folder: &str, variable: Option<(&str, &str)>, words: &[String]) -> String {
        let enter = match self {
            Self::Posix => format!("cd {} && ", self.word(folder)),
            Self::PowerShell => {
                let folder = powershell_string(folder);
                format!("Set-Location -LiteralPath {folder} -ErrorAction Stop; ")
            }
        };
        let setting = variable.map(|(name, value)| match self {
            Self::Posix => format!("{name}={} ", self.word(value)),
            Self::PowerShell => format!("$env:{name} = {}; ", powershell_string(value)),
        });
        let words: Vec<_> = words.iter().map(|word| self.word(word)).collect();
        format!("{enter}{}{}", setting.unwrap_or_default(), words.join(" "))
    }
}

/// Always quoted, as a value that is assigned or a program that is called must be.
pub fn powershell_string(text: &str) -> String {
    let mut string = String::from('\'');
    for character in text.chars() {
        if POWERSHELL_QUOTES.contains(&character) {
            string.push(character);
        }
        string.push(character);
    }
    string.push('\'');
    string
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_gets_powershell_except_in_git_bash() {
        let in_git_bash = |name: &str| name == "MSYSTEM";
        assert_eq!(Syntax::of(Platform::Windows, |_| false), Syntax::PowerShell);
        assert_eq!(Syntax::of(Platform::Windows, in_git_bash), Syntax::Posix);
        assert_eq!(Syntax::of(Platform::MacOs, |_| false), Syntax::Posix);
    }

    #[test]
    fn users_text_stays_text_in_each_shell() {
        let words = ["codex", "resume", "$(x); y", ""].map(String::from);
        let variable = Some(("CODEX_HOME", "work"));
        assert_eq!(
            Syntax::Posix.run_in("/my shop", variable, &words),
            "cd '/my shop' && CODEX_HOME=work codex resume '$(x); y' ''"
        );
        assert_eq!(
            Syntax::PowerShell.run_in(r"C:\O'Neil’s [2]", variable, &words),
            "Set-Location -LiteralPath 'C:\\O''Neil’’s [2]' -ErrorAction Stop; \
             $env:CODEX_HOME = 'work'; codex resume '$(x); y' ''"
        );
    }
}
