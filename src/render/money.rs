//! Costs, as people and as scripts read them.

use std::collections::BTreeSet;

use crate::archive::usage::UsageReport;
use crate::model::{Agent, Cost, PriceSource, Prices};

/// To the cent. A `+` follows a sum that lacks some models, and `?` stands for one that lacks all.
pub fn rounded(cost: &Cost) -> String {
    let is_whole = cost.unpriced.is_empty();
    match cost.dollars() {
        Some(dollars) if is_whole => to_the_cent(dollars),
        Some(dollars) => to_the_cent(dollars) + "+",
        None if is_whole => "-".into(),
        None => "?".into(),
    }
}

/// A bare number of dollars, or `-`.
pub fn plain(cost: &Cost) -> String {
    cost.dollars()
        .map_or("-".into(), |dollars| format!("{dollars:.6}"))
}

/// The amount with what it rests on and what it lacks. `None` where nothing was billed.
pub fn explained(cost: &Cost) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(dollars) = cost.dollars() {
        let amount = to_the_cent(dollars);
        parts.push(format!("{amount} at list prices, with any sub-agents"));
    }
    if !cost.unpriced.is_empty() {
        parts.push(format!("no price for {}", unpriced_models(cost, ", ")));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

pub fn unpriced_models(cost: &Cost, separator: &str) -> String {
    let models: Vec<_> = cost.unpriced.iter().map(String::as_str).collect();
    models.join(separator)
}

fn to_the_cent(dollars: f64) -> String {
    let cents = (dollars * 100.0).round() as u64;
    if cents == 0 && dollars > 0.0 {
        return "<$0.01".into();
    }
    format!("${}.{:02}", indicatif::HumanCount(cents / 100), cents % 100)
}

/// What the figures rest on, and what they lack.
pub fn usage_remarks(report: &UsageReport) -> Vec<String> {
    let mut remarks = Vec::new();
    if report.sources.contains(&PriceSource::List) {
        let source = Prices::list_source();
        remarks.push(format!("These are list prices ({source}), not your bill."));
    }
    if report.sources.contains(&PriceSource::Agent) {
        remarks.push("Where an agent recorded a request's cost, that is taken.".into());
    }
    if report.sources.contains(&PriceSource::Config) {
        remarks.push("Where config.toml has a model's price, that is taken.".into());
    }
    if !report.total.cost.unpriced.is_empty() {
        let models = unpriced_models(&report.total.cost, ", ");
        remarks.push(format!(
            "No price, so not in the cost: {models}. Set one under [prices] in config.toml."
        ));
    }
    if !report.with_totals_only.is_empty() {
        let agents = products(&report.with_totals_only);
        remarks.push(format!(
            "Only sessions' totals, counted at their last activity and model: {agents}."
        ));
    }
    if !report.without_tokens.is_empty() {
        let agents = products(&report.without_tokens);
        remarks.push(format!("No tokens recorded, so not counted: {agents}."));
    }
    remarks
}

fn products(agents: &BTreeSet<Agent>) -> String {
    let names: Vec<_> = agents.iter().map(|agent| agent.product()).collect();
    names.join(", ")
}
