//! What a salvage could not bring back.

use std::fmt;

use super::Rescue;
use super::schema::{ORIGINALS_BY_PATH, SESSIONS_BY_ID};
use crate::error::Result;
use crate::model::SessionId;

pub enum Loss {
    /// These messages keep their places, with a note for a text.
    Texts {
        session: SessionId,
        numbers: Vec<u32>,
    },
    /// These messages have lost their rows, for which guesses stand in.
    Details {
        session: SessionId,
        numbers: Vec<u32>,
    },
    /// The session's own row was rebuilt from its messages and originals.
    Labels { session: SessionId },
    /// Tags or notes of which only the words were left.
    Annotations { session: SessionId },
    Original {
        session: SessionId,
        path: String,
        bytes: u64,
    },
    /// Sessions of which not even the id is left.
    Sessions { count: usize },
    /// `restored` of them could be made again.
    Tombstones { restored: usize },
    /// Nothing tells what was on these pages.
    Pages { table: String, count: usize },
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Texts { session, numbers } => {
                write!(out, "the text of {session}:{}", ranges(numbers))
            }
            Self::Annotations { session } => write!(
                out,
                "tags or notes of {session}; their words are now in its note"
            ),
            Self::Details { session, numbers } => write!(
                out,
                "the time and other details of {session}:{}; kind and order are guessed",
                ranges(numbers)
            ),
            Self::Labels { session } => write!(
                out,
                "the pin of {session} if it had one, and what else no transcript says of it"
            ),
            Self::Original {
                session,
                path,
                bytes,
            } => write!(out, "the last {bytes} bytes of {session}'s original {path}"),
            Self::Sessions { count } => {
                write!(out, "sessions whose ids cannot be read: {count}")
            }
            Self::Tombstones { restored } => write!(
                out,
                "the record of deleted and pruned sessions, or part of it. {restored} that were \
                 once imported now count as deleted; others may return by sync or from a backup"
            ),
            Self::Pages { table, count } => {
                let content = match table.as_str() {
                    "meta" => " (the archive's identity, by which it knows its backups)",
                    "redactions" => " (redacted secrets may return, so redact them again)",
                    _ => "",
                };
                let pages = if *count == 1 { "page" } else { "pages" };
                write!(
                    out,
                    "whatever was on {count} {pages} of the table `{table}`{content}"
                )
            }
        }
    }
}

/// Ascending numbers in the form `1-3, 7`.
fn ranges(numbers: &[u32]) -> String {
    let mut ranges = Vec::new();
    for run in numbers.chunk_by(|before, after| before.checked_add(1) == Some(*after)) {
        match run {
            [first, .., last] => ranges.push(format!("{first}-{last}")),
            _ => ranges.extend(run.iter().map(u32::to_string)),
        }
    }
    ranges.join(", ")
}

impl Rescue {
    pub(super) fn report_damaged_tables(&mut self) -> Result<()> {
        for (table, count) in &self.damaged {
            if !self.is_accounted_for(table)? {
                self.losses.push(Loss::Pages {
                    table: table.clone(),
                    count: *count,
                });
            }
        }
        Ok(())
    }

    /// True if the damage cost nothing, or if what it cost is reported more exactly.
    fn is_accounted_for(&self, name: &str) -> Result<bool> {
        Ok(match name {
            // Imports and syncs fill these again.
            "checkpoints" | "roots" | "sources" | "sync_state" | "text_facts" | "title_hints"
            | "vectors" => true,
            "blobs" | "chunks" | "packs" | "texts" | "tombstones" => true,
            "messages" => !self.is_damaged("messages_by_key"),
            "originals" => !self.is_damaged(ORIGINALS_BY_PATH),
            "sessions" => {
                !self.is_damaged(SESSIONS_BY_ID) && !self.is_damaged("sessions_by_native_id")
            }
            "compactions" => {
                let uncovered = "messages m WHERE kind = 'summary' AND NOT EXISTS
                    (SELECT 1 FROM compactions c WHERE c.session = m.session AND summary = key)";
                self.writer.count_of(uncovered)? == 0
            }
            "file_changes" | "requests" => {
                let without_originals = "sessions WHERE listed AND owner IS NULL
                    AND row NOT IN (SELECT session FROM originals)";
                self.cut_originals.is_empty() && self.writer.count_of(without_originals)? == 0
            }
            _ => {
                let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'index' AND name = ?";
                self.writer.value::<bool>(sql, [name])?.is_some()
            }
        })
    }
}
