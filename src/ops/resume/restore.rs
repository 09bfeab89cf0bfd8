//! Puts originals back where an agent looks for them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::place;
use crate::agents::{self, Files, Rows};
use crate::bundle::originals::{damage, digest_of, holds, longest_prefix};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Environment, Home};
use crate::model::Session;
use crate::model::tool::file_name;
use crate::ops::import::StoredFiles;
use crate::store::{Db, Original};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Fullest,
    /// The latest that reaches the session's head.
    Current,
    Number(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Create,
    /// What is there is in the archive too.
    Replace,
    /// It is there already, perhaps with more.
    Present,
    /// What is there holds something that we lack.
    Blocked,
}

pub struct Entry {
    pub path: PathBuf,
    pub step: Step,
    original: Original,
    /// Follows the original's bytes, so that the agent's clean-up spares it.
    pub renewal: Option<String>,
}

/// What a restore would do. Making one changes nothing.
pub struct Plan {
    pub entries: Vec<Entry>,
    /// Small files by which the agent finds a transcript.
    companions: BTreeMap<PathBuf, String>,
    /// The sessions that are rows in an agent's database.
    pub in_database: Vec<Session>,
    root: PathBuf,
    cwd: Option<String>,
    generation: Generation,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// A folder to treat as the user's home, in place of the agent's real root.
    pub into: Option<&'a Path>,
    /// The folder that the agent will run in.
    pub cwd: Option<&'a str>,
    pub generation: Generation,
}

fn stored<'a>(db: &'a Db, session: &'a Session, generation: Generation) -> Result<StoredFiles<'a>> {
    match generation {
        Generation::Fullest => StoredFiles::fullest(db, session),
        Generation::Current => StoredFiles::current(db, session),
        Generation::Number(number) => StoredFiles::history(db, session)?
            .take(number as usize)
            .last()
            .map_or_else(|| StoredFiles::fullest(db, session), Ok),
    }
}

pub fn plan(
    home: &Home,
    environment: &Environment,
    session: &Session,
    target: Target,
) -> Result<Plan> {
    let (db, agent, format) = (
        home.store.read()?,
        session.agent(),
        agents::restorer(session.agent()),
    );
    let Some(last) = db
        .originals(session.id())?
        .iter()
        .map(|original| original.generation)
        .max()
    else {
        return Err(Error::not_found(
            format!("{} has no original files of its own", session.id()),
            "export it instead",
        ));
    };
    if matches!(target.generation, Generation::Number(number) if !(1..=last).contains(&number)) {
        return Err(Error::not_found(
            format!("{} has generations 1 to {last}", session.id()),
            "",
        ));
    }
    let root = match target.into {
        Some(folder) => folder.join(agents::place(agent).map_or("", |place| place.default)),
        None if session.is_foreign() => {
            let problem = format!(
                "{} was imported from elsewhere, so its files do not go into your agent's folder",
                session.id()
            );
            return Err(Error::conflict(
                problem,
                "use --into DIR, or import it with --mine if it is yours",
            ));
        }
        None => place::root(home, environment, agent, session)?.path,
    };
    let (entries, companions, in_database) = Default::default();
    let mut plan = Plan {
        entries,
        companions,
        in_database,
        root,
        cwd: target.cwd.map(Into::into),
        generation: target.generation,
    };
    for member in db.family(session.id())? {
        let (held, mut chosen) = (
            db.originals(member.id())?,
            BTreeMap::<String, Original>::new(),
        );
        let mut originals: Vec<_> = stored(&db, &member, target.generation)?
            .files
            .into_values()
            .collect();
        originals.sort_by_key(|original| original.size);
        for original in originals {
            let in_place = |cwd| format.destination(&plan.root, &original.path, cwd);
            match in_place(target.cwd)
                .or_else(|| in_place(member.header.cwd.as_deref()).filter(|_| target.cwd.is_none()))
            {
                Some(name) => drop(chosen.insert(name, original)),
                None if format.has_database() && target.into.is_none() => {
                    plan.in_database.push(member.clone())
                }
                // A side file without a place is one session's lines of a file that the agent shares among all.
                None if target.into.is_some()
                    && (original.is_transcript || format.has_database()) =>
                {
                    drop(chosen.insert(original.path.clone(), original))
                }
                None => {}
            }
        }
        for (name, original) in chosen {
            if !files::stays_inside(&name) {
                return Err(Error::invalid(
                    format!(
                        "the original {name} would lie outside {}",
                        plan.root.display()
                    ),
                    "",
                ));
            }
            let cwd = target.cwd.or(member.header.cwd.as_deref());
            plan.companions.extend(
                cwd.and_then(|cwd| format.companion(&name, cwd))
                    .map(|(name, text)| (plan.root.join(name), text)),
            );
            let renewal = format
                .renewal(&name, &member)
                .filter(|_| target.into.is_none());
            let path = plan.root.join(&name);
            plan.entries.push(Entry {
                step: step(&db, &path, &original, &held)?,
                path,
                original,
                renewal,
            });
        }
    }
    plan.in_database.dedup();
    Ok(plan)
}

fn step(db: &Db, path: &Path, original: &Original, held: &[Original]) -> Result<Step> {
    if path.symlink_metadata().is_err() {
        // Codex unpacks a rollout when it goes on with it.
        let has_twin = path.extension().is_some_and(|found| found == "zst")
            && path.with_extension("").is_file();
        return Ok(if has_twin {
            Step::Present
        } else {
            Step::Create
        });
    }
    let open = || File::open(path).at(path);
    if longest_prefix(open()?, &[(original.size, original.hash)])
        .at(path)?
        .is_some()
    {
        return Ok(Step::Present);
    }
    let (size, hash) = digest_of(open()?).at(path)?;
    let same_name: Vec<_> = held
        .iter()
        .filter(|other| file_name(&other.path) == file_name(&original.path))
        .cloned()
        .collect();
    Ok(if holds(db, &same_name, size, hash)? {
        Step::Replace
    } else {
        Step::Blocked
    })
}

impl Plan {
    /// Writes the files, whose time on disk is then now. Returns what became of each session that is rows.
    pub fn carry_out(&self, home: &Home) -> Result<Vec<Rows>> {
        let db = home.store.read()?;
        for entry in self
            .entries
            .iter()
            .filter(|entry| matches!(entry.step, Step::Create | Step::Replace))
        {
            let mut content = db
                .open_original(&entry.original)
                .chain(entry.renewal.as_deref().unwrap_or_default().as_bytes());
            files::write_with(&entry.path, |out| match std::io::copy(&mut content, out) {
                Err(error) if error.kind() == std::io::ErrorKind::Other => Err(damage(error)),
                other => other.at(&entry.path),
            })?;
        }
        for (path, text) in self.companions.iter().filter(|(path, _)| !path.exists()) {
            files::write(path, text)?;
        }
        let mut outcomes = Vec::new();
        for session in &self.in_database {
            // The fullest rows are those from before a compaction, and lack all that came after.
            let generation = if self.generation == Generation::Fullest {
                Generation::Current
            } else {
                self.generation
            };
            outcomes.extend(agents::restorer(session.agent()).restore_rows(
                &self.root,
                &stored(&db, session, generation)? as &dyn Files,
                self.cwd.as_deref(),
            )?);
        }
        Ok(outcomes)
    }
}
