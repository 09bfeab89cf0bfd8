//! The JSON of the commands that look after an archive: import, sync, backup, check, undo and
//! secrets.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::archive::backup::Backup;
use crate::archive::health::{Checkup, FoundAgent, FoundRoot};
use crate::archive::importing::Imported;
use crate::archive::meaning::ModelHealth;
use crate::archive::secrets::Finding;
use crate::archive::sync::Outcome;
use crate::archive::undo::UndoPlan;
use crate::model::{Agent, Kind, SessionId, Skipped, Timestamp};

#[derive(Serialize)]
pub struct ImportJson<'a> {
    sessions: usize,
    messages: u64,
    invalid: u64,
    unknown: &'a BTreeMap<String, u64>,
    failed: usize,
    total: usize,
}

impl<'a> ImportJson<'a> {
    pub fn of(imported: &'a Imported) -> Self {
        let report = &imported.report;
        Self {
            sessions: report.sessions.len(),
            messages: report.messages,
            invalid: report.skipped.invalid,
            unknown: &report.skipped.unknown,
            failed: report.failures.len(),
            total: imported.total,
        }
    }
}

#[derive(Serialize)]
pub struct SyncJson {
    received: usize,
    sent: usize,
    bytes_sent: u64,
    waiting: usize,
}

impl SyncJson {
    pub fn of(outcome: &Outcome) -> Self {
        Self {
            received: outcome.received,
            sent: outcome.sent,
            bytes_sent: outcome.bytes_sent,
            waiting: outcome.waiting,
        }
    }
}

#[derive(Serialize)]
pub struct BackupJson<'a> {
    path: Cow<'a, str>,
    bytes: u64,
    rotated: usize,
}

impl<'a> BackupJson<'a> {
    pub fn of(backup: &'a Backup) -> Self {
        Self {
            path: backup.path.to_string_lossy(),
            bytes: backup.bytes,
            rotated: backup.rotated,
        }
    }
}

#[derive(Serialize)]
pub struct CheckJson<'a> {
    database: Cow<'a, str>,
    bytes: u64,
    sound: bool,
    faults: Vec<&'a str>,
    /// What a repair could not bring back.
    lost: &'a [String],
    originals_verified: u64,
    last_backup: Option<Timestamp>,
    agents: Vec<AgentJson<'a>>,
    /// `null` unless a model was set up.
    meaning: Option<MeaningJson<'a>>,
}

impl<'a> CheckJson<'a> {
    pub fn of(checkup: &'a Checkup, lost: &'a [String]) -> Self {
        Self {
            database: checkup.database.to_string_lossy(),
            bytes: checkup.bytes,
            sound: checkup.health.is_sound(),
            faults: checkup.health.faults().collect(),
            lost,
            originals_verified: checkup.health.originals,
            last_backup: checkup.last_backup,
            agents: checkup.agents.iter().map(AgentJson::of).collect(),
            meaning: checkup.model.as_ref().map(MeaningJson::of),
        }
    }
}

#[derive(Serialize)]
struct MeaningJson<'a> {
    model: &'a str,
    /// Why the model cannot be used. The counts are then `null`.
    fault: Option<String>,
    texts: Option<u64>,
    embedded: Option<u64>,
}

impl<'a> MeaningJson<'a> {
    fn of(model: &'a ModelHealth) -> Self {
        let coverage = model.coverage.as_ref();
        Self {
            model: &model.name,
            fault: coverage.err().map(ToString::to_string),
            texts: coverage.ok().map(|coverage| coverage.texts),
            embedded: coverage.ok().map(|coverage| coverage.embedded),
        }
    }
}

#[derive(Serialize)]
struct AgentJson<'a> {
    agent: Agent,
    sessions: usize,
    roots: Vec<RootJson<'a>>,
    skipped: &'a Skipped,
}

impl<'a> AgentJson<'a> {
    pub fn of(found: &'a FoundAgent) -> Self {
        Self {
            agent: found.agent,
            sessions: found.sessions,
            roots: found.roots.iter().map(RootJson::of).collect(),
            skipped: &found.skipped,
        }
    }
}

#[derive(Serialize)]
struct RootJson<'a> {
    path: Cow<'a, str>,
    retention: &'a str,
}

impl<'a> RootJson<'a> {
    pub fn of(root: &'a FoundRoot) -> Self {
        Self {
            path: root.path.to_string_lossy(),
            retention: &root.retention,
        }
    }
}

/// An operation in the trash.
#[derive(Serialize)]
pub struct OperationJson<'a> {
    id: &'a str,
    kind: String,
    time: Timestamp,
    sessions: &'a [SessionId],
}

impl<'a> OperationJson<'a> {
    pub fn of(plan: &'a UndoPlan) -> Self {
        Self {
            id: plan.operation.id(),
            kind: plan.operation.kind.to_string(),
            time: plan.operation.time,
            sessions: &plan.sessions,
        }
    }
}

#[derive(Serialize)]
pub struct SecretJson<'a> {
    id: SessionId,
    title: String,
    message: u32,
    #[serde(rename = "in")]
    place: Kind,
    kind: &'a str,
    masked: &'a str,
}

impl<'a> SecretJson<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self {
            id: finding.session.id(),
            title: finding.masked_title(),
            message: finding.message,
            place: finding.place,
            kind: finding.kind,
            masked: &finding.masked,
        }
    }
}
