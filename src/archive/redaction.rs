//! Removing secrets from the archive. The agents' own files are never touched.

use super::Archive;
use crate::error::Result;
use crate::model::Session;
use crate::ops::redact;
pub(crate) use crate::ops::redact::{Plan as RedactionPlan, SecretValue};
use crate::ops::retention::secrets;
pub(crate) use crate::ops::retention::secrets::Finding;

/// One value that `secrets` lists, in however many places.
pub(crate) struct FoundSecret {
    /// The first place.
    pub finding: Finding,
    pub places: usize,
    /// An error says why it cannot be redacted.
    pub value: Result<SecretValue>,
}

impl Archive {
    /// The secrets of a known shape in one session with its sub-agents, or else in all.
    pub(crate) fn found_secrets(&self, session: Option<&Session>) -> Result<Vec<FoundSecret>> {
        let db = self.home.store.read()?;
        let findings = match session {
            Some(session) => secrets::find_in_sessions(&db, db.family(session.id())?)?,
            None => secrets::find(&db, &Default::default())?,
        };
        let mut found = Vec::new();
        for (finding, places) in secrets::distinct(findings) {
            found.push(FoundSecret {
                value: SecretValue::new(&finding.value, "it"),
                finding,
                places,
            });
        }
        Ok(found)
    }

    /// Searches all of the home for these secrets.
    pub(crate) fn plan_redaction(&self, secrets: &[SecretValue]) -> Result<RedactionPlan> {
        redact::plan(&self.home, secrets)
    }

    /// Replaces the plan's secrets for good, in all that is held and all that comes in later.
    /// Returns the copies that it could not reach, in words.
    pub(crate) fn redact(&self, plan: &RedactionPlan) -> Result<Vec<String>> {
        redact::apply(&self.home.lock()?, plan)
    }
}
