//! Puts originals back where an agent looks for them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::place;
use crate::agents::{self, Rows};
use crate::bundle::originals::{damage, digest_of, holds, longest_prefix};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Environment, Home};
use crate::model::Session;
use crate::model::tool::file_name;
use crate::ops::import::StoredFiles;
use crate::store::{Db, Original};

/// Which version to take of a file that the agent rewrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Fullest,
    /// The latest that reaches the session's head.
    Current,
    Number(u32),
}

/// What a restore does about one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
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
    renewal: Option<String>,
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

impl<'a> Target<'a> {
    /// What an agent needs in order to go on with the session in `cwd`.
    pub fn for_running_in(cwd: Option<&'a str>) -> Self {
        Self {
            into: None,
            cwd,
            generation: Generation::Current,
        }
    }
}

pub fn plan(
    home: &Home,
    environment: &Environment,
    session: &Session,
    target: Target,
) -> Result<Plan> {
    let db = home.store.read()?;
    must_have_generation(&db, session, target.generation)?;
    let mut plan = Plan {
        entries: Vec::new(),
        companions: BTreeMap::new(),
        in_database: Vec::new(),
        root: root(home, environment, session, target.into)?,
        cwd: target.cwd.map(Into::into),
        generation: target.generation,
    };
    for member in db.family(session.id())? {
        let placed = plan.place_originals(&db, &member, target)?;
        plan.add_entries(&db, &member, placed, target)?;
    }
    plan.in_database.dedup();
    Ok(plan)
}

fn must_have_generation(db: &Db, session: &Session, wanted: Generation) -> Result<()> {
    let id = session.id();
    let originals = db.originals(id)?;
    let Some(last) = originals.iter().map(|original| original.generation).max() else {
        let problem = format!("{id} has no original files of its own");
        return Err(Error::not_found(problem, "export it instead"));
    };
    if let Generation::Number(number) = wanted
        && !(1..=last).contains(&number)
    {
        let problem = format!("{id} has generations 1 to {last}");
        return Err(Error::not_found(problem, ""));
    }
    Ok(())
}

fn root(
    home: &Home,
    environment: &Environment,
    session: &Session,
    into: Option<&Path>,
) -> Result<PathBuf> {
    let agent = session.agent();
    if let Some(folder) = into {
        return Ok(folder.join(agents::place(agent).map_or("", |place| place.default)));
    }
    if session.is_foreign() {
        let problem = format!(
            "{} was imported from elsewhere, so its files do not go into your agent's folder",
            session.id()
        );
        let hint = "use --into DIR, or import it with --mine if it is yours";
        return Err(Error::conflict(problem, hint));
    }
    Ok(place::root(home, environment, agent, session)?.path)
}

fn stored<'a>(db: &'a Db, session: &'a Session, generation: Generation) -> Result<StoredFiles<'a>> {
    match generation {
        Generation::Fullest => StoredFiles::fullest(db, session),
        Generation::Current => StoredFiles::current(db, session),
        Generation::Number(number) => {
            // A sub-agent may have fewer generations than the session that started it.
            let up_to_number = StoredFiles::history(db, session)?.take(number as usize);
            match up_to_number.last() {
                Some(files) => Ok(files),
                None => StoredFiles::fullest(db, session),
            }
        }
    }
}

impl Plan {
    /// Gives a session's originals their names below the root, and notes it if it is rows.
    fn place_originals(
        &mut self,
        db: &Db,
        session: &Session,
        target: Target,
    ) -> Result<BTreeMap<String, Original>> {
        let restorer = agents::restorer(session.agent());
        let files = stored(db, session, target.generation)?.files;
        let mut originals: Vec<_> = files.into_values().collect();
        // Of several that want the same place, the largest comes last and so wins.
        originals.sort_by_key(|original| original.size);

        let mut placed = BTreeMap::new();
        for original in originals {
            let mut name = restorer.destination(&self.root, &original.path, target.cwd);
            if name.is_none() && target.cwd.is_none() {
                let own_folder = session.header.cwd.as_deref();
                name = restorer.destination(&self.root, &original.path, own_folder);
            }
            if let Some(name) = name {
                placed.insert(name, original);
            } else if target.into.is_none() {
                if restorer.has_database() {
                    self.in_database.push(session.clone());
                }
            } else if original.is_transcript || restorer.has_database() {
                // Other side files without a place are left out: each is one session's lines of a
                // file that the agent shares among all.
                placed.insert(original.path.clone(), original);
            }
        }
        Ok(placed)
    }

    fn add_entries(
        &mut self,
        db: &Db,
        session: &Session,
        placed: BTreeMap<String, Original>,
        target: Target,
    ) -> Result<()> {
        let restorer = agents::restorer(session.agent());
        let archived = db.originals(session.id())?;
        for (name, original) in placed {
            if !files::stays_inside(&name) {
                let root = self.root.display();
                let problem = format!("the original {name} would lie outside {root}");
                return Err(Error::invalid(problem, ""));
            }
            if let Some(cwd) = target.cwd.or(session.header.cwd.as_deref())
                && let Some((companion, text)) = restorer.companion(&name, cwd)
            {
                self.companions.insert(self.root.join(companion), text);
            }
            let renewal = match target.into {
                Some(_) => None,
                None => restorer.renewal(&name, session),
            };
            let path = self.root.join(&name);
            self.entries.push(Entry {
                step: step(db, &path, &original, &archived)?,
                path,
                original,
                renewal,
            });
        }
        Ok(())
    }

    /// The entries whose files will be written.
    pub fn to_write(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| matches!(entry.step, Step::Create | Step::Replace))
    }

    /// Writes the files, whose time on disk is then now. Returns what became of each session that
    /// is rows.
    pub fn apply(&self, home: &Home) -> Result<Vec<Rows>> {
        let db = home.store.read()?;
        for entry in self.to_write() {
            entry.write(&db)?;
        }
        for (path, text) in &self.companions {
            if !path.exists() {
                files::write(path, text)?;
            }
        }
        // The fullest rows are those from before a compaction, and lack all that came after.
        let generation = match self.generation {
            Generation::Fullest => Generation::Current,
            other => other,
        };
        let mut outcomes = Vec::new();
        for session in &self.in_database {
            let files = stored(&db, session, generation)?;
            let restorer = agents::restorer(session.agent());
            outcomes.extend(restorer.restore_rows(&self.root, &files, self.cwd.as_deref())?);
        }
        Ok(outcomes)
    }
}

impl Entry {
    fn write(&self, db: &Db) -> Result<()> {
        let renewal = self.renewal.as_deref().unwrap_or_default();
        let mut content = db.open_original(&self.original).chain(renewal.as_bytes());
        files::write_with(&self.path, |out| match io::copy(&mut content, out) {
            // The system never gives this kind, so it comes from reading the archive.
            Err(error) if error.kind() == io::ErrorKind::Other => Err(damage(error)),
            other => other.at(&self.path),
        })?;
        Ok(())
    }
}

/// Compares what is at `path` with the original, and with the session's other `archived` files.
fn step(db: &Db, path: &Path, original: &Original, archived: &[Original]) -> Result<Step> {
    if path.symlink_metadata().is_err() {
        // An agent that compresses old transcripts unpacks one when it goes on with it.
        let is_compressed = path.extension().is_some_and(|found| found == "zst");
        if is_compressed && path.with_extension("").is_file() {
            return Ok(Step::Present);
        }
        return Ok(Step::Create);
    }
    let open = || File::open(path).at(path);
    let prefix = longest_prefix(open()?, &[(original.size, original.hash)]).at(path)?;
    if prefix.is_some() {
        return Ok(Step::Present);
    }
    let (size, hash) = digest_of(open()?).at(path)?;
    let same_name: Vec<_> = archived
        .iter()
        .filter(|other| file_name(&other.path) == file_name(&original.path))
        .cloned()
        .collect();
    if holds(db, &same_name, size, hash)? {
        Ok(Step::Replace)
    } else {
        Ok(Step::Blocked)
    }
}
