//! Tool payloads that are compressed together. A session reads the same files and runs the same
//! commands again and again, so a pack is little more than half the size of its texts' own frames.
//!
//! A pack holds only texts that came with one session and its sub-agents, from an agent's files. If
//! it is damaged, their originals give the texts again. It never changes: when one of its texts
//! goes, the others get frames of their own, and the pack goes too.

use std::collections::{BTreeSet, VecDeque};

use super::frames::decompress;
use super::{Db, TextId, Writer};
use crate::error::{Error, Result};
use crate::model::SessionId;

/// A pack is closed at this size, and a text of this size has a frame of its own. To read one text,
/// its whole pack is decompressed.
pub(super) const PACK_BYTES: usize = 256 << 10;
/// The texts of several sources arrive in turns, and are scanned in that order.
const MOST_OPEN_PACKS: usize = 8;
const MOST_CACHED_PACKS: usize = 16;

/// Where a text lies. As the `body` of its row, it is one integer: the pack's id, and then the
/// start and the length in [`Place::BITS`] each.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pack: i64,
    start: usize,
    length: usize,
}

impl Place {
    const BITS: u32 = 19;
    const MASK: i64 = (1 << Self::BITS) - 1;
    const LAST_PACK: i64 = i64::MAX >> (2 * Self::BITS);

    pub fn from_column(body: i64) -> Self {
        Self {
            pack: body >> (2 * Self::BITS),
            start: ((body >> Self::BITS) & Self::MASK) as usize,
            length: (body & Self::MASK) as usize,
        }
    }

    pub fn to_column(self) -> i64 {
        (self.pack << (2 * Self::BITS)) | ((self.start as i64) << Self::BITS) | self.length as i64
    }

    fn text_in(self, pack: &[u8]) -> Option<&[u8]> {
        pack.get(self.start..self.start + self.length)
    }
}

/// The SQL for the bytes that the text `t` takes. A packed one takes its share of the pack.
pub(super) const STORED_BYTES: &str = "iif(typeof(t.body) = 'integer',
    (SELECT (t.body & 524287) * length(data) / size FROM packs WHERE packs.id = t.body >> 38),
    octet_length(t.body))";

/// A pack that is still being filled. Its row is there, without the data.
struct OpenPack {
    id: i64,
    session: SessionId,
    bytes: Vec<u8>,
    first_text: TextId,
    last_text: TextId,
}

/// The packs that a connection has in memory.
#[derive(Default)]
pub(super) struct Packs {
    /// Oldest first.
    open: Vec<OpenPack>,
    /// The last one to be read comes first.
    cached: VecDeque<(i64, Vec<u8>)>,
    /// Those that this transaction has taken a text from.
    broken: BTreeSet<i64>,
}

impl Db {
    /// The bytes at a place, if `is_right` accepts them.
    pub(super) fn packed(&self, place: Place, is_right: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let take = |pack: &[u8]| Some(place.text_in(pack).filter(|text| is_right(text))?.to_vec());
        let damaged = || Error::Damaged("a text does not match its hash".into());
        let mut packs = self.1.borrow_mut();
        if let Some(open) = packs.open.iter().find(|open| open.id == place.pack) {
            return take(&open.bytes).ok_or_else(damaged);
        }
        let position = packs.cached.iter().position(|(id, _)| *id == place.pack);
        if let Some(cached) = position.and_then(|position| packs.cached.remove(position)) {
            // Otherwise another pack may have been given this id since.
            if let Some(text) = take(&cached.1) {
                packs.cached.push_front(cached);
                return Ok(text);
            }
        }
        let pack = self.load_pack(place.pack)?;
        let text = take(&pack);
        packs.cached.truncate(MOST_CACHED_PACKS - 1);
        packs.cached.push_front((place.pack, pack));
        text.ok_or_else(damaged)
    }

    fn load_pack(&self, id: i64) -> Result<Vec<u8>> {
        let pack = self.first("SELECT data FROM packs WHERE id = ?", [id], |row| {
            decompress(row.get_ref(0)?.as_blob().unwrap_or_default())
        })?;
        pack.ok_or_else(|| Error::Damaged("a message has lost its text".into()))
    }

    /// The texts that lie in a pack.
    fn members_of(&self, pack: i64) -> Result<Vec<(TextId, Place)>> {
        let sql = "SELECT texts.id, body FROM packs
            JOIN texts ON texts.id BETWEEN first_text AND last_text
            WHERE packs.id = ? AND typeof(body) = 'integer'";
        let mut members = self.all(sql, [pack], |row| {
            Ok((row.get(0)?, Place::from_column(row.get(1)?)))
        })?;
        members.retain(|(_, place)| place.pack == pack);
        Ok(members)
    }
}

impl Writer {
    /// Adds a text of less than [`PACK_BYTES`] to the open pack of a session. `None` once the ids of
    /// packs have run out.
    pub(super) fn add_to_pack(
        &mut self,
        session: SessionId,
        id: TextId,
        text: &str,
    ) -> Result<Option<Place>> {
        let Some(index) = self.open_pack_of(session, id)? else {
            return Ok(None);
        };
        let pack = &mut self.db.1.get_mut().open[index];
        let place = Place {
            pack: pack.id,
            start: pack.bytes.len(),
            length: text.len(),
        };
        pack.bytes.extend_from_slice(text.as_bytes());
        pack.first_text = pack.first_text.min(id);
        pack.last_text = pack.last_text.max(id);
        if pack.bytes.len() >= PACK_BYTES {
            self.close_pack(index)?;
        }
        Ok(Some(place))
    }

    /// Returns its index among the open packs.
    fn open_pack_of(&mut self, session: SessionId, text: TextId) -> Result<Option<usize>> {
        let open = &self.db.1.get_mut().open;
        if let Some(index) = open.iter().position(|pack| pack.session == session) {
            return Ok(Some(index));
        }
        if open.len() == MOST_OPEN_PACKS {
            self.close_pack(0)?;
        }
        let last: Option<i64> = self.value("SELECT max(id) FROM packs", [])?;
        let id = last.unwrap_or(0).saturating_add(1);
        if !(1..=Place::LAST_PACK).contains(&id) {
            return Ok(None);
        }
        self.execute("INSERT INTO packs VALUES (?, 0, 0, 0, x'')", [id])?;
        let open = &mut self.db.1.get_mut().open;
        open.push(OpenPack {
            id,
            session,
            bytes: Vec::new(),
            first_text: text,
            last_text: text,
        });
        Ok(Some(open.len() - 1))
    }

    fn close_pack(&mut self, index: usize) -> Result<()> {
        let pack = self.db.1.get_mut().open.remove(index);
        let frame = self.encoder.compress(&pack.bytes)?;
        self.written += frame.len();
        let sql = "UPDATE packs SET first_text = ?, last_text = ?, size = ?, data = ? WHERE id = ?";
        let size = pack.bytes.len();
        self.execute(sql, (pack.first_text, pack.last_text, size, frame, pack.id))?;
        Ok(())
    }

    /// Comes before a text's row is removed or gets another body. Its bytes must not stay behind.
    pub(super) fn leave_pack(&mut self, id: TextId) -> Result<()> {
        let sql = "SELECT body FROM texts WHERE id = ? AND typeof(body) = 'integer'";
        if let Some(body) = self.value(sql, [id])? {
            let pack = Place::from_column(body).pack;
            self.db.1.get_mut().broken.insert(pack);
        }
        Ok(())
    }

    /// For a salvage, in which a pack may have outlived the rows of some of its texts.
    pub(super) fn note_packs_with_lost_texts(&mut self) -> Result<()> {
        let sql = "SELECT id, size FROM packs";
        let packs: Vec<(i64, rusqlite::types::Value)> =
            self.all(sql, [], |row| Ok(row.try_into()?))?;
        for (pack, size) in packs {
            let members = self.members_of(pack)?;
            let held: usize = members.iter().map(|(_, place)| place.length).sum();
            if size != (held as i64).into() {
                self.db.1.get_mut().broken.insert(pack);
            }
        }
        Ok(())
    }

    /// Writes the open packs, and takes apart those that have lost a text.
    pub(super) fn flush_packs(&mut self) -> Result<()> {
        while !self.db.1.get_mut().open.is_empty() {
            self.close_pack(0)?;
        }
        while let Some(pack) = self.db.1.get_mut().broken.pop_first() {
            for (id, _) in self.members_of(pack)? {
                if let Some(text) = self.text_if_sound(id)? {
                    let frame = self.encoder.compress(text.as_bytes())?;
                    self.execute("UPDATE texts SET body = ? WHERE id = ?", (frame, id))?;
                    self.outdate_sums_of_holders(id)?;
                }
            }
            self.execute("DELETE FROM packs WHERE id = ?", [pack])?;
        }
        Ok(())
    }
}
