//! PostgreSQL's password file: lines of `host:port:database:user:password`.

use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::files;

pub fn usual(variable: &dyn Fn(&str) -> Option<String>, home: Option<&Path>) -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(Path::new(&variable("APPDATA")?).join("postgresql/pgpass.conf"));
    }
    Some(home?.join(".pgpass"))
}

/// `login` is host, port, database and user.
pub fn look_up(path: &Path, login: &[String; 4]) -> Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    if is_open_to_others(path)? {
        return Err(Error::invalid(
            format!("{} can be read by other accounts", path.display()),
            "give it the mode 600",
        ));
    }
    let text = files::text_of(std::fs::File::open(path).at(path)?).at(path)?;
    Ok(password_in(&text, login))
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> Result<bool> {
    use std::os::unix::fs::PermissionsExt;
    Ok(path.metadata().at(path)?.permissions().mode() & 0o077 != 0)
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> Result<bool> {
    Ok(false)
}

/// The first line that fits wins, and `*` fits anything.
fn password_in(text: &str, login: &[String; 4]) -> Option<String> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(fields_of).find_map(|fields| {
        let (patterns, password) = fields.split_at_checked(login.len())?;
        let fits = |(pattern, value): (&String, &String)| pattern == "*" || pattern == value;
        let is_for_login = patterns.iter().zip(login).all(fits);
        password.first().filter(|_| is_for_login).cloned()
    })
}

/// A backslash takes the next character as it stands.
fn fields_of(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut chars = line.chars();
    while let Some(next) = chars.next() {
        match next {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(chars.next()),
            plain => field.push(plain),
        }
    }
    fields.push(field);
    fields
}

#[test]
fn the_first_line_that_fits_gives_the_password() {
    let text =
        "# db:5432:team:jo:old\r\n\r\ndb:*:other:jo:no\r\n*:5432:team:jo:a\\:b\\\\\r\n*:*:*:*:any";
    let login = |user: &str| ["db", "5432", "team", user].map(String::from);
    assert_eq!(password_in(text, &login("jo")).unwrap(), "a:b\\");
    assert_eq!(password_in(text, &login("al")).unwrap(), "any");
    assert_eq!(password_in("db:5432:team:jo", &login("jo")), None);
}
