//! `sessions setup AGENT`.

use super::wiring::Wiring;
use crate::archive::Archive;
use crate::archive::setup::SetupPlan;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::error::Result;
use crate::model::Agent;
use crate::render::human::count;

pub fn change(wiring: &Wiring, agent: Agent, consent: Consent) -> Result<()> {
    let plan = wiring.plan(agent)?;
    let diffs = plan.diffs();
    if diffs.is_empty() {
        let state = wiring.unchanged_state();
        note(format!(
            "{} is {state}; nothing to change.",
            agent.product()
        ));
        return Ok(());
    }
    for diff in &diffs {
        wiring.app.console.line(diff)?;
    }
    let question = format!("Change {}?", count(diffs.len(), "file"));
    if consent.is_given(wiring.app, &question, Unattended::GoAhead)? {
        apply(agent, &plan)?;
    }
    Ok(())
}

pub fn apply(agent: Agent, plan: &SetupPlan) -> Result<()> {
    Archive::apply_setup(plan)?;
    note(format!(
        "Done. It takes effect when {} next starts.",
        agent.product()
    ));
    if let Some(step) = plan.next_step {
        note(step);
    }
    Ok(())
}
