//! What each session is about, as its first prompts tell. It serves as the title of a session that
//! has no other.

use super::{SessionRow, Store, TextId, Writer};
use crate::error::Result;
use crate::model::Kind;
use crate::text::subject_of;

/// How far into a session its subject is looked for, so that a later append does not pay for it.
pub(super) const OPENING_WITHIN: u32 = 200;
const MOST_PROMPTS: u32 = 6;

/// The key in `meta` of the version of the rules that made the stored openings.
const RULES: &str = "opening rules";
/// Raise this when the same messages would give another opening.
const RULES_VERSION: u32 = 1;

impl Store {
    /// Makes the openings again if older rules made them.
    pub fn update_openings(&self) -> Result<()> {
        let stored = self.connection()?.meta(RULES)?;
        if stored.and_then(|version| version.parse().ok()) >= Some(RULES_VERSION) {
            return Ok(());
        }
        self.write(|writer| {
            for session in writer.values("SELECT row FROM sessions WHERE listed", [])? {
                writer.refresh_opening(session)?;
            }
            writer.set_meta(RULES, &RULES_VERSION.to_string())
        })
    }
}

impl Writer {
    pub(super) fn refresh_opening(&mut self, session: SessionRow) -> Result<()> {
        let prompts = self.first_texts(session, Kind::Prompt, MOST_PROMPTS)?;
        let reply = self.first_texts(session, Kind::Reply, 1)?.pop();
        let sql = "SELECT branch FROM sessions WHERE row = ?";
        let branch: Option<String> = self.value(sql, [session])?;
        let opening = subject_of(&prompts, reply.as_deref(), branch.as_deref());
        let sql = "UPDATE sessions SET opening = ?1 WHERE row = ?2 AND opening IS NOT ?1";
        self.execute(sql, (opening, session))?;
        Ok(())
    }

    /// It goes by time, because a prompt that a mended reader has split off has a high number.
    /// A decision answers the agent, and so names no subject.
    fn first_texts(&self, session: SessionRow, kind: Kind, most: u32) -> Result<Vec<String>> {
        let sql = "SELECT text FROM messages WHERE session = ?1 AND kind = ?2
            AND tool IS NOT 'decision' AND time <= (
                SELECT max(time) FROM messages WHERE session = ?1 AND number BETWEEN 1 AND ?3)
            ORDER BY time, number LIMIT ?4";
        let ids: Vec<TextId> = self.values(sql, (session, kind, OPENING_WITHIN, most))?;
        let mut texts = Vec::new();
        for id in ids {
            texts.extend(self.text_if_sound(id)?);
        }
        Ok(texts)
    }
}
