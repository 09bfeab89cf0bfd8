//! What the first run says.

use std::time::Duration;

use crate::archive::Environment;
use crate::archive::findings::{Fate, Findings};
use crate::render::human::{self, count};

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

pub const NEXT_STEPS: &str = "\
Next: `sessions setup` keeps archiving, and lets your agents search their past.
      `sessions serve` shows it all in the browser.";

/// `None` if nothing was found.
pub fn describe(findings: &Findings, environment: &Environment) -> Option<String> {
    let agents = &findings.agents;
    let name_width = agents.iter().map(|each| each.agent.product().len()).max()?;
    let total: usize = agents.iter().map(|each| each.sessions).sum();
    let number_width = total.to_string().len();
    let mut lines = vec![format!(
        "Archived {} in {}:",
        count(total, "session"),
        human::path(&findings.database, environment)
    )];
    for each in agents {
        lines.push(format!(
            "  {:name_width$}  {:number_width$}  {}",
            each.agent.product(),
            each.sessions,
            fate(&each.fate)
        ));
    }
    Some(lines.join("\n"))
}

fn fate(fate: &Fate) -> String {
    match fate {
        Fate::Kept => "keeps them until you delete them".into(),
        Fate::Uncertain(rule) => rule.clone(),
        Fate::Deleted { after, oldest_in } => {
            let oldest = if oldest_in.is_zero() {
                "is overdue".into()
            } else {
                format!("had {} left", span(*oldest_in))
            };
            format!("deletes them after {}; the oldest {oldest}", span(*after))
        }
    }
}

fn span(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..DAY => count(seconds.div_ceil(HOUR), "hour"),
        seconds => count(seconds.saturating_add(DAY / 2) / DAY, "day"),
    }
}
