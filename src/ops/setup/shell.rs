//! Starts this program in the language of a shell, and knows such a line again.

use std::path::Path;

use crate::agents::installer::{HOME_VARIABLE, Invocation, Shell};
use crate::platform::{POWERSHELL_QUOTES, Syntax, powershell_string};

/// The start of a command, which its arguments may follow.
pub fn start(shell: Shell, invocation: &Invocation) -> String {
    let program = quoted(shell, &invocation.program);
    let home = invocation.home.as_ref().map(|home| quoted(shell, home));
    match (shell, home) {
        // Without `&`, PowerShell takes a quoted path for a text to print.
        (Shell::PowerShell, Some(home)) => format!("$env:{HOME_VARIABLE} = {home}; & {program}"),
        (Shell::PowerShell, None) => format!("& {program}"),
        (Shell::Posix | Shell::GitBash, Some(home)) => format!("{HOME_VARIABLE}={home} {program}"),
        (Shell::Posix | Shell::GitBash, None) => program,
    }
}

pub fn quoted(shell: Shell, path: &Path) -> String {
    let path = path.to_string_lossy();
    match shell {
        Shell::Posix => Syntax::Posix.word(&path),
        // Windows takes either slash, and most paths then need no quotes.
        Shell::GitBash => Syntax::Posix.word(&path.replace('\\', "/")),
        Shell::PowerShell => powershell_string(&path),
    }
}

/// The program in a line that [`start`] made, for whichever shell. `None` for any other line.
pub fn program_in(line: &str) -> Option<String> {
    program_in_powershell(line).or_else(|| program_in_posix(line))
}

fn program_in_posix(line: &str) -> Option<String> {
    match &shlex::split(line)?[..] {
        [program] => Some(program.clone()),
        [variable, program] if variable.starts_with(&format!("{HOME_VARIABLE}=")) => {
            Some(program.clone())
        }
        _ => None,
    }
}

fn program_in_powershell(line: &str) -> Option<String> {
    let call = match line.strip_prefix(&format!("$env:{HOME_VARIABLE} = ")) {
        Some(rest) => split_powershell_string(rest)?.1.strip_prefix("; ")?,
        None => line,
    };
    let (program, rest) = split_powershell_string(call.strip_prefix("& ")?)?;
    rest.is_empty().then_some(program)
}

/// The value of the quoted string that `text` begins with, and what follows it.
fn split_powershell_string(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = text.strip_prefix('\'')?.chars();
    loop {
        let character = characters.next()?;
        if POWERSHELL_QUOTES.contains(&character) {
            let rest = characters.as_str();
            if characters.next() != Some(character) {
                return Some((value, rest));
            }
        }
        value.push(character);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(program: &str, home: Option<&str>) -> Invocation {
        Invocation {
            program: program.into(),
            home: home.map(Into::into),
        }
    }

    #[test]
    fn a_windows_path_is_written_as_each_shell_reads_it() {
        let plain = invocation(r"C:\bin\sessions.exe", None);
        assert_eq!(start(Shell::GitBash, &plain), "C:/bin/sessions.exe");
        assert_eq!(start(Shell::PowerShell, &plain), r"& 'C:\bin\sessions.exe'");

        let awkward = invocation(r"C:\O'Neil’s $x\sessions.exe", Some(r"D:\my archive"));
        assert_eq!(
            start(Shell::PowerShell, &awkward),
            r"$env:SESSIONS_HOME = 'D:\my archive'; & 'C:\O''Neil’’s $x\sessions.exe'"
        );
        assert_eq!(
            shlex::split(&start(Shell::GitBash, &awkward)).unwrap(),
            ["SESSIONS_HOME=D:/my archive", "C:/O'Neil’s $x/sessions.exe"]
        );
    }

    #[test]
    fn our_lines_are_known_again_and_longer_ones_are_not() {
        let program = "/it's; & ‘$mine’/sessions";
        for shell in [Shell::Posix, Shell::GitBash, Shell::PowerShell] {
            for home in [None, Some("/a'; & 'b")] {
                let line = start(shell, &invocation(program, home));
                assert_eq!(program_in(&line).as_deref(), Some(program), "{line}");
                assert_eq!(program_in(&format!("notify; {line}")), None);
                assert_eq!(program_in(&format!("{line} --quiet")), None);
            }
        }
    }
}
