//! Verifies an archive, and tells damage from a failure to look.

use rusqlite::ErrorCode;

use crate::bundle::originals::digest_of;
use crate::error::{Error, Result};
use crate::model::Filter;
use crate::store::{Db, Depth, Original, Store};

/// Words by which SQLite's complaints about an index are told from those about a table.
const INDEX_WORDS: [&str; 4] = ["terms", "fts5", "text_facts", " index "];

/// SQLite has no error code for a schema that is not whole, and says so only in these words.
const BROKEN_SCHEMA_WORDS: [&str; 7] = [
    "no such table",
    "no such column",
    "no such index",
    "has no column named",
    "vtable constructor failed",
    "invalid fts5 file format",
    "unsupported file format",
];

/// How much of an archive a check reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckDepth {
    /// The file's structure, the index and the texts.
    Usual,
    /// Every original as well.
    Deep,
}

/// What a check found.
#[derive(Default)]
pub struct Health {
    /// Faults in what is derived, which a repair rebuilds.
    pub derived: Vec<String>,
    /// Faults in the file or its content.
    pub damage: Vec<String>,
    /// How many originals were read and compared with their hashes.
    pub originals: u64,
}

impl Health {
    pub fn is_sound(&self) -> bool {
        self.derived.is_empty() && self.damage.is_empty()
    }

    /// The graver ones first.
    pub fn faults(&self) -> impl Iterator<Item = &str> {
        self.damage.iter().chain(&self.derived).map(String::as_str)
    }

    /// The faults that one step found. A step that damage stopped has found that damage, and in a
    /// file that is known to be damaged, any failure is put down to it.
    fn faults_of(&self, step: Result<Vec<String>>) -> Result<Vec<String>> {
        match step {
            Err(error) if shows_damage(&error) || !self.damage.is_empty() => {
                Ok(vec![error.to_string()])
            }
            other => other,
        }
    }
}

/// True for an error that the database's own content caused. One that comes from a full disk, a
/// permission, another process or a later release says nothing against the archive.
pub fn shows_damage(error: &Error) -> bool {
    if error.is_damage() {
        return true;
    }
    let Error::Database(cause) = error else {
        return false;
    };
    let Some(cause) = cause.downcast_ref::<rusqlite::Error>() else {
        return false;
    };
    let is_unreadable_value = matches!(
        cause,
        rusqlite::Error::FromSqlConversionFailure(..)
            | rusqlite::Error::InvalidColumnType(..)
            | rusqlite::Error::IntegralValueOutOfRange(..)
            | rusqlite::Error::Utf8Error(..)
    );
    let is_impossible_row = matches!(
        cause.sqlite_error_code(),
        Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig)
    );
    let message = cause.to_string();
    let is_broken_schema = BROKEN_SCHEMA_WORDS
        .iter()
        .any(|words| message.contains(words));
    is_unreadable_value || is_impossible_row || is_broken_schema
}

/// Changes nothing. It fails where the archive could not be looked at, which is no fault of it.
pub fn examine(store: &Store, depth: CheckDepth) -> Result<Health> {
    let db = store.read()?;
    let mut health = Health::default();
    for fault in health.faults_of(db.structure_faults())? {
        if INDEX_WORDS.iter().any(|word| fault.contains(word)) {
            health.derived.push(fault);
        } else {
            health.damage.push(fault);
        }
    }
    let derived = health.faults_of(db.derived_faults())?;
    health.derived.extend(derived);

    let content = content_faults(&db, depth, &mut health.originals);
    let content = health.faults_of(content)?;
    health.damage.extend(content);
    Ok(health)
}

fn content_faults(db: &Db, depth: CheckDepth, originals_read: &mut u64) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    let broken = db.broken_references()?;
    if broken > 0 {
        faults.push(format!("{broken} rows refer to rows that are gone"));
    }
    let altered = db.altered_texts()?;
    if altered > 0 {
        faults.push(format!("{altered} texts do not match their hash"));
    }
    // Read at any depth, since that shows whether every session's row can be read.
    let sessions = db.sessions(&Filter::default(), Depth::Everything, None)?;
    if depth == CheckDepth::Usual {
        return Ok(faults);
    }
    for session in sessions {
        for original in db.originals(session.id())? {
            *originals_read += 1;
            if !matches_its_hash(db, &original)? {
                faults.push(format!(
                    "the original {} of session {} does not match its hash",
                    original.path,
                    session.id()
                ));
            }
        }
    }
    Ok(faults)
}

fn matches_its_hash(db: &Db, original: &Original) -> Result<bool> {
    let failure = match digest_of(db.open_original(original)) {
        Ok((size, hash)) => return Ok(size == original.size && hash == original.hash),
        Err(failure) => failure,
    };
    // The reader wraps the database's errors. Any other comes from a chunk that does not unpack.
    match failure.downcast::<Error>() {
        Ok(error @ Error::Database(_)) if !shows_damage(&error) => Err(error),
        _ => Ok(false),
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::ffi;

    use super::*;

    fn sqlite_error(code: i32) -> Error {
        rusqlite::Error::SqliteFailure(ffi::Error::new(code), None).into()
    }

    #[test]
    fn only_the_content_of_the_database_counts_as_damage() {
        for code in [ffi::SQLITE_CORRUPT, ffi::SQLITE_NOTADB] {
            assert!(shows_damage(&sqlite_error(code)), "{code}");
        }
        let circumstances = [
            ffi::SQLITE_BUSY,
            ffi::SQLITE_ERROR,
            ffi::SQLITE_FULL,
            ffi::SQLITE_IOERR,
            ffi::SQLITE_NOMEM,
            ffi::SQLITE_PERM,
            ffi::SQLITE_PROTOCOL,
        ];
        for code in circumstances {
            assert!(!shows_damage(&sqlite_error(code)), "{code}");
        }
    }

    #[test]
    fn a_step_that_could_not_look_is_no_fault() {
        let health = Health::default();
        let busy = health.faults_of(Err(sqlite_error(ffi::SQLITE_BUSY)));
        assert_eq!(busy.unwrap_err().kind(), crate::ErrorKind::Busy);
        let corrupt = health.faults_of(Err(sqlite_error(ffi::SQLITE_CORRUPT)));
        assert_eq!(corrupt.unwrap().len(), 1);
    }
}
