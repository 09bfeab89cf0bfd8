//! Puts originals back where an agent looks for them.

mod entry;
mod redacted;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::place;
use crate::agents::{self, Rows};
use crate::error::{Error, Result};
use crate::files;
use crate::home::{Environment, Home};
use crate::model::Session;
use crate::ops::import::StoredFiles;
use crate::store::{Db, Original};
pub use entry::{Entry, Step};

/// Which version to take of a file that the agent rewrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Fullest,
    /// The latest that reaches the session's head.
    Current,
    Number(u32),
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

/// What a restore did.
#[derive(Default)]
pub struct Applied {
    /// For each entry of the plan. It differs from the planned step where the file has changed.
    pub steps: Vec<Step>,
    /// What became of each session that is rows.
    pub rows: Vec<Rows>,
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
        let default = agents::place(agent).and_then(|place| place.default);
        return Ok(folder.join(default.unwrap_or_default()));
    }
    if session.is_foreign() {
        let problem = format!(
            "{} was imported from elsewhere, so its files do not go into your agent's folder",
            session.id()
        );
        let hint = "use --into DIR, or import it with --mine if it is yours";
        return Err(Error::conflict(problem, hint));
    }
    let root = place::root(home, environment, agent, session)?;
    if agents::descriptor(agent).is_some_and(|known| known.restorer.is_none()) {
        let problem = format!("sessions of {} cannot be put back", agent.product());
        let hint = "use --into DIR for its originals, or `sessions resume --to AGENT`";
        return Err(Error::invalid(problem, hint));
    }
    Ok(root.path)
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
        let files = stored(db, session, target.generation)?;
        let mut originals: Vec<_> = files.files.values().cloned().collect();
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
                // Copies from two folders may have gone separate ways. The agent must go on from
                // the head, even if the other branch is longer.
                if target.generation == Generation::Current
                    && let Some(smaller) = placed.get(&name)
                    && files.holds_head(smaller)
                    && !files.holds_head(&original)
                {
                    continue;
                }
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
            let entry = Entry::plan(db, path, original, &archived, renewal)?;
            self.entries.push(entry);
        }
        Ok(())
    }

    /// Writes the files, whose time on disk is then now.
    pub fn apply(&self, home: &Home) -> Result<Applied> {
        let db = home.store.read()?;
        let mut applied = Applied::default();
        for entry in &self.entries {
            applied.steps.push(entry.apply(&db)?);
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
        for session in &self.in_database {
            let files = stored(&db, session, generation)?;
            let restorer = agents::restorer(session.agent());
            let rows = restorer.restore_rows(&self.root, &files, self.cwd.as_deref())?;
            applied.rows.extend(rows);
        }
        Ok(applied)
    }
}
