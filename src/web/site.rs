//! What all requests share.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::watcher::Watcher;
use crate::archive::Archive;
use crate::archive::sessions::Depth;
use crate::archive::thread::{Revision, Thread};
use crate::error::Result;
use crate::model::{Filter, SessionId};

/// A change among this many of the latest sessions has the list drawn again.
const WATCHED_SESSIONS: usize = 20;

pub struct Site {
    pub archive: Archive,
    /// How a command that is offered for copying begins.
    pub program: String,
    pub watcher: Watcher,
    /// A page asks for its parts one by one, and each needs the order of the same steps. They are
    /// also read under this lock, so that memory holds one long session at a time.
    latest_thread: Mutex<Option<Arc<Thread>>>,
    /// The teammate's session that was opened last, in an archive of its own.
    latest_borrowed: Mutex<Option<Arc<Site>>>,
    /// Finding one image means reading the session's originals, so its others are kept.
    latest_images: Mutex<Option<SessionImages>>,
}

struct SessionImages {
    of: (SessionId, Option<Revision>),
    by_number: HashMap<u32, String>,
}

impl Site {
    pub fn new(archive: Archive, program: String) -> Self {
        Self {
            archive,
            program,
            watcher: Watcher::default(),
            latest_thread: Mutex::default(),
            latest_borrowed: Mutex::default(),
            latest_images: Mutex::default(),
        }
    }

    /// Changes whenever a page of this session would. A page notes it before anything else is
    /// read, so that no change falls between the two.
    pub fn version_of(&self, id: SessionId) -> Result<String> {
        let Some(revision) = self.archive.revision(id)? else {
            return Ok("gone".into());
        };
        let is_live = self.archive.session_by_id(id)?.is_live();
        Ok(format!("{revision} {is_live}"))
    }

    /// Changes whenever the top of the list does.
    pub fn version_of_list(&self) -> Result<String> {
        let everything = Filter::default();
        let limit = Some(WATCHED_SESSIONS);
        let latest = self
            .archive
            .list_up_to(&everything, Depth::Conversations, limit)?;
        let states = latest
            .iter()
            .map(|one| (one.id(), one.messages, one.is_live()));
        let summary = (Vec::from_iter(states), self.watcher.is_importing());
        Ok(blake3::hash(format!("{summary:?}").as_bytes()).to_string())
    }

    /// What serves a teammate's session, and `None` for any other. A whole page fetches it afresh,
    /// and its parts come from that copy.
    pub fn borrowed(&self, name: &str, is_whole_page: bool) -> Result<Option<Arc<Self>>> {
        if self.archive.find_if_there(name)?.is_some() {
            return Ok(None);
        }
        let latest = self.latest_borrowed.lock();
        let mut latest = latest.unwrap_or_else(PoisonError::into_inner);
        let has_it = |site: &Arc<Self>| site.archive.find(name).is_ok();
        if is_whole_page || !latest.as_ref().is_some_and(has_it) {
            let holder = self.archive.holder_anywhere(name)?;
            *latest = holder
                .is_throwaway()
                .then(|| Arc::new(Self::new(holder, self.program.clone())));
        }
        Ok(latest.clone())
    }

    /// The active branch, or else the one that holds the message `through`.
    pub fn thread(&self, id: SessionId, through: Option<u32>) -> Result<Arc<Thread>> {
        let latest = self.latest_thread.lock();
        let mut latest = latest.unwrap_or_else(PoisonError::into_inner);
        let revision = self.archive.revision(id)?;
        let is_current =
            |thread: &Arc<Thread>| thread.session.id() == id && Some(thread.revision) == revision;
        let active = match latest.take().filter(is_current) {
            Some(thread) => thread,
            None => Arc::new(self.archive.thread(id, None)?),
        };
        *latest = Some(Arc::clone(&active));
        if through.is_none_or(|number| active.position_of(number).is_some()) {
            return Ok(active);
        }
        Ok(Arc::new(self.archive.thread(id, through)?))
    }

    /// A new fork does not change its parent's revision, so a whole page starts afresh.
    pub fn forget_thread(&self) {
        let latest = self.latest_thread.lock();
        *latest.unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// The data URL of the image that a message shows, if the originals have it.
    pub fn image(&self, session: SessionId, number: u32) -> Result<Option<String>> {
        let of = (session, self.archive.revision(session)?);
        let latest = self.latest_images.lock();
        let mut latest = latest.unwrap_or_else(PoisonError::into_inner);
        let images = match latest.take().filter(|images| images.of == of) {
            Some(images) => images,
            None => SessionImages {
                of,
                by_number: self.archive.images_of(session)?,
            },
        };
        Ok(latest.insert(images).by_number.get(&number).cloned())
    }
}
