//! What an export is made from: which sessions, their transcripts and images, and their bundle.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Archive;
use crate::error::{Error, Result};
use crate::home::{self, PAGES};
use crate::model::{Filter, Kind, MessageKey, Part, Session, SessionId, Transcript};
use crate::ops::import::StoredFiles;
use crate::store::{Db, Depth, Texts};
use crate::text::{Anonymizer, People};
use crate::{bundle, files};

/// Data URLs, by the key of the attachment that shows each.
pub(crate) type Images = HashMap<MessageKey, String>;

/// The archive as it was at one moment, so that an import cannot change it under an export.
pub(crate) struct ExportSource {
    db: Db,
}

impl ExportSource {
    pub fn transcript(&self, id: SessionId) -> Result<Transcript> {
        self.db.transcript(id)
    }

    /// The sessions of a session's sub-agents, and of theirs.
    pub fn subagents(&self, id: SessionId) -> Result<Vec<Session>> {
        Ok(self.db.family(id)?.into_iter().skip(1).collect())
    }

    /// Images are kept only in the originals, so this reads those again if there is an attachment.
    pub fn images(&self, transcript: &Transcript) -> Result<Images> {
        if transcript.of_kind(Kind::Attachment).next().is_none() {
            return Ok(Images::default());
        }
        Ok(StoredFiles::findings(&self.db, &transcript.session)?.attachments)
    }

    /// Writes sessions, with their sub-agents, as one bundle. `path` names the output in errors.
    pub fn write_bundle(&self, parts: &[Part], out: &mut dyn Write, path: &Path) -> Result<()> {
        bundle::write_to(out, path, |emit| {
            for part in parts {
                bundle::family(&self.db, part.session.id(), emit)?;
            }
            Ok(())
        })
    }
}

impl Archive {
    pub(crate) fn export_source(&self) -> Result<ExportSource> {
        let db = self.home.store.read()?;
        Ok(ExportSource { db })
    }

    /// Those of the named sessions or ranges that the filter allows. With no name, all sessions
    /// that it allows.
    pub(crate) fn select_for_export(&self, names: &[String], filter: &Filter) -> Result<Vec<Part>> {
        let parts = if names.is_empty() {
            let sessions = self.list_up_to(filter, Depth::TopLevel, None)?;
            sessions.into_iter().map(Part::whole).collect()
        } else {
            self.named_and_allowed(names, filter)?
        };
        if parts.is_empty() {
            return Err(Error::not_found(
                "there is no session to export",
                "`sessions list` takes the same filters",
            ));
        }
        Ok(parts)
    }

    fn named_and_allowed(&self, names: &[String], filter: &Filter) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for name in names {
            let part = self.find_part(name)?;
            // A wrong range is refused before anything is written.
            if let Some(range) = part.range {
                range.select(&self.home.store.read()?.outline(part.session.id())?)?;
            }
            parts.push(part);
        }
        if *filter != Filter::default() {
            let allowed = self.list_up_to(filter, Depth::WithSubagents, None)?;
            let allowed: HashSet<_> = allowed.iter().map(Session::id).collect();
            parts.retain(|part| allowed.contains(&part.session.id()));
        }
        Ok(parts)
    }

    /// Knows the user, and everybody whose home folder these sessions name. It reads each session
    /// whole, since a range may use a name without its folder.
    pub(crate) fn anonymizer_for(&self, parts: &[Part]) -> Result<Anonymizer> {
        let mut people = People::new()?;
        if let Some(home) = self.environment.user_home() {
            people.add_home(&home.to_string_lossy());
        }
        for variable in ["USER", "LOGNAME", "USERNAME"] {
            if let Some(name) = self.environment.text(variable) {
                people.add_user(&name);
            }
        }
        let db = self.home.store.read()?;
        for part in parts {
            for member in db.family(part.session.id())? {
                people.add_authors(&member.header);
                db.each_message(member.id(), Texts::Verified, |message| {
                    people.read(&message.text);
                    Ok(())
                })?;
            }
        }
        people.into_anonymizer()
    }

    /// The real path of a file that an export may replace. The database and the files that are
    /// named after it, such as its write-ahead log, are refused.
    pub(crate) fn export_destination(&self, typed: &Path) -> Result<PathBuf> {
        let path = files::real_path(&self.environment.cwd.join(typed));
        let database = files::real_path(self.database());
        if path
            .to_string_lossy()
            .starts_with(&*database.to_string_lossy())
        {
            return Err(Error::invalid(
                format!("{} is the archive itself", path.display()),
                "name another file",
            ));
        }
        Ok(path)
    }

    /// An empty folder for a page that must outlive this process. The page before it is removed,
    /// so that copies of conversations do not pile up.
    pub(crate) fn fresh_page_folder(&self) -> Result<PathBuf> {
        let folder = if self.is_throwaway() || self.home.store.is_read_only() {
            std::env::temp_dir().join(format!("sessions-page-{}", uuid::Uuid::new_v4()))
        } else {
            home::beside(self.database(), PAGES)
        };
        files::remove(&folder)?;
        files::create_dir(&folder)?;
        Ok(folder)
    }
}
