//! Paths that the user names: transcripts, folders, homes, exports and backups.

use std::path::PathBuf;

pub use super::copies::Ownership;
use super::copies::{import_backup, import_bundle};
use super::pipeline::{self, Job};
use super::reading::Rules;
use super::recognition::{self, Found};
use super::{Progress, Report, known_roots};
use crate::agents::{self, Files, Source};
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Environment, LockedHome};

/// A path that cannot be read is one of the report's failures, and does not stop the others.
pub fn import_paths(
    home: &LockedHome,
    environment: &Environment,
    paths: &[PathBuf],
    ownership: Ownership,
    progress: Progress,
) -> Result<Report> {
    let own_roots: Vec<_> = known_roots(home, environment)?
        .iter()
        .map(|(_, root)| files::real_path(root))
        .collect();
    let mut report = Report::default();
    let mut jobs = Vec::new();
    for path in paths {
        let search = recognition::search(&environment.resolve(path));
        report.failures.extend(search.failures);
        report.found += search.found.len();
        for found in search.found {
            let merged = match found {
                Found::Source(source) => {
                    let is_foreign = is_foreign(&source, ownership, &own_roots);
                    let is_export = agents::export_format(source.agent).is_some();
                    report.has_foreign_export |= is_foreign && is_export;
                    jobs.push(Job::named(source, is_foreign));
                    continue;
                }
                Found::Bundle(path) => import_bundle(home, &path, ownership, &mut report),
                Found::Backup(path) => import_backup(home, &path, ownership, progress, &mut report),
            };
            match merged {
                Ok(()) => {}
                // Damage is taken to be the backup's. Any other failure of a database, such as a
                // full disk, would stop the next path too.
                Err(error @ Error::Database(_)) if !error.is_damage() => return Err(error),
                Err(error) => report.failures.push(error),
            }
        }
    }
    let rules = Rules::named(home, environment);
    pipeline::run(home, &rules, jobs, progress, &mut report)?;
    Ok(report)
}

fn is_foreign(source: &Source, ownership: Ownership, own_roots: &[PathBuf]) -> bool {
    match ownership {
        Ownership::Mine => false,
        Ownership::Foreign => true,
        Ownership::Inferred => {
            let path = source.path(source.name());
            !own_roots.iter().any(|root| path.starts_with(root))
        }
    }
}
