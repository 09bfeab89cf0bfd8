//! Tokens and cost over time. Choosing a bar or a group narrows the page to it, down to the
//! sessions at its foot.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::chart::{SERIES, Stack, chart};
use super::filter_form::{choice, filter_form, team_fields};
use super::pieces::{self, line, masked, pager};
use crate::archive::Archive;
use crate::archive::usage::{Sum, UsageBy};
use crate::archive::usage_over_time::{GroupKey, UsageOverTime};
use crate::error::Result;
use crate::model::Cost;
use crate::render::{human, money};
use crate::web::address::{Address, Paging, TypedFilter, parse};

const SESSIONS_PER_PAGE: usize = 25;
/// Stands in an address for the group that has no model, project or branch.
const NO_KEY: &str = "-";

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct Query {
    /// By model, unless this says otherwise.
    by: Option<Grouping>,
    /// Cost, unless this says otherwise.
    measure: Option<Measure>,
    /// The key of the one group that is shown.
    only: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Grouping {
    Project,
    Agent,
    Branch,
    Author,
}

#[derive(Clone, Copy, Deserialize, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Measure {
    Tokens,
}

impl Query {
    fn usage_by(&self) -> UsageBy {
        match self.by {
            None => UsageBy::Model,
            Some(Grouping::Project) => UsageBy::Project,
            Some(Grouping::Agent) => UsageBy::Agent,
            Some(Grouping::Branch) => UsageBy::Branch,
            Some(Grouping::Author) => UsageBy::Author,
        }
    }

    fn amount_of(&self, sum: &Sum) -> f64 {
        match self.measure {
            None => sum.cost.dollars().unwrap_or_default(),
            Some(Measure::Tokens) => sum.tokens.total() as f64,
        }
    }

    fn describe(&self, amount: f64) -> String {
        if self.measure.is_some() {
            return format!("{} tokens", human::tokens(amount as u64));
        }
        let mut cost = Cost::default();
        cost.add_dollars(amount);
        money::rounded(&cost)
    }

    fn greatest_first<'a, K>(&self, sums: &'a BTreeMap<K, Sum>) -> Vec<(&'a K, &'a Sum)> {
        let mut sums: Vec<_> = sums.iter().collect();
        sums.sort_by(|(_, a), (_, b)| self.amount_of(b).total_cmp(&self.amount_of(a)));
        sums
    }

    fn address(&self, typed: &TypedFilter) -> Address {
        Address::of("/usage").with(self).with(typed)
    }

    fn narrowed_to(&self, only: Option<&str>) -> Self {
        Self {
            only: only.map(String::from),
            ..self.clone()
        }
    }
}

pub fn page(archive: &Archive, encoded: &str) -> Result<Markup> {
    let query: Query = parse(encoded)?;
    let typed: TypedFilter = parse(encoded)?;
    let archive = &typed.widen(archive)?;
    let content = figures(archive, &query, &typed, parse(encoded)?);
    let groupings = <Grouping as strum::VariantArray>::VARIANTS.iter();
    let is_in_team = archive.is_in_team()?;
    let groupings = groupings.filter(|by| is_in_team || !matches!(by, Grouping::Author));
    let groupings = groupings.map(|by| (by.to_string(), format!("By {by}")));
    let by = query.by.map(|by| by.to_string());
    let measure = query.measure.map(|measure| measure.to_string());
    let fields = html! {
        (choice("by", "By model", &by.unwrap_or_default(), groupings))
        (choice("measure", "Cost", &measure.unwrap_or_default(), [(Measure::Tokens.to_string(), "Tokens".into())]))
        (team_fields(archive, &typed)?)
    };
    Ok(html! {
        div.page data-title="Usage" {
            h1.unseen { "Usage" }
            (filter_form(archive, &typed, fields)?)
            (pieces::content(archive, content))
        }
    })
}

fn figures(
    archive: &Archive,
    query: &Query,
    typed: &TypedFilter,
    paging: Paging,
) -> Result<Markup> {
    let only = query.only.clone();
    let only: Option<GroupKey> = only.map(|key| Some(key).filter(|key| key != NO_KEY));
    let filter = typed.resolve(archive)?;
    let usage = archive.usage_over_time(&filter, query.usage_by(), only.as_ref())?;
    let total = &usage.report.total;
    let groups = query.greatest_first(&usage.report.groups);
    let of_days = |first, last| query.address(&typed.between(first, last));
    Ok(html! {
        @if let Some(only) = &query.only {
            p.remark { "Only " (only) ". " a href=(query.narrowed_to(None).address(typed)) { "Show all" } }
        }
        @if groups.is_empty() {
            p.empty role="status" { "No tokens are recorded here." }
        } @else {
            p.totals {
                span { b { (money::rounded(&total.cost)) } " at list prices" }
                span { b { (human::tokens(total.tokens.total())) } " tokens" }
                span { (human::count(usage.sessions.len(), "session")) }
            }
            (chart(&stacks(query, &usage, &groups), |amount| query.describe(amount), of_days))
            table.figures {
                (headings(&query.by.map_or("model".into(), |by| by.to_string())))
                @for (rank, (key, sum)) in groups.iter().enumerate() {
                    @let key = key.as_deref().unwrap_or(NO_KEY);
                    tr {
                        td {
                            i class={ "series" (rank.min(SERIES - 1)) } {}
                            a href=(query.narrowed_to(Some(&line(key, usize::MAX))).address(typed)) {
                                @if key == NO_KEY { "(not recorded)" } @else { (line(key, usize::MAX)) }
                            }
                        }
                        (cells(sum))
                    }
                }
            }
            (sessions(archive, query, &usage, paging)?)
            (pager(paging, usage.sessions.len() > paging.number() * SESSIONS_PER_PAGE, || query.address(typed)))
        }
        @for remark in money::usage_remarks(&usage.report) { p.remark { (line(&remark, usize::MAX)) } }
    })
}

/// Each day's amounts, with the groups in the order of `groups`.
fn stacks(
    query: &Query,
    usage: &UsageOverTime,
    groups: &[(&GroupKey, &Sum)],
) -> BTreeMap<chrono::NaiveDate, Stack> {
    let mut stacks = BTreeMap::<_, Stack>::new();
    for (day, of_day) in &usage.days {
        for (key, sum) in of_day {
            let mut coloured = groups.iter().take(SERIES);
            let series = coloured.position(|(other, _)| *other == key);
            stacks.entry(*day).or_default()[series.unwrap_or(SERIES - 1)] += query.amount_of(sum);
        }
    }
    stacks
}

fn sessions(
    archive: &Archive,
    query: &Query,
    usage: &UsageOverTime,
    paging: Paging,
) -> Result<Markup> {
    let ranked = query.greatest_first(&usage.sessions).into_iter();
    let shown = ranked.skip(paging.skipped(SESSIONS_PER_PAGE));
    Ok(html! {
        table.figures {
            (headings("session"))
            @for (id, sum) in shown.take(SESSIONS_PER_PAGE) {
                tr {
                    td { a href=(Address::of_session(*id)) { (masked(&archive.session_by_id(*id)?).caption()) } }
                    (cells(sum))
                }
            }
        }
    })
}

fn headings(first: &str) -> Markup {
    html! {
        tr {
            th { (first) }
            @for name in ["Input", "Output", "Cache read", "Cache write"] { th.detail { (name) } }
            th { "Tokens" }
            th { "Cost" }
        }
    }
}

fn cells(sum: &Sum) -> Markup {
    let tokens = sum.tokens;
    html! {
        @for part in [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write] {
            td.detail { (human::tokens(part)) }
        }
        td { (human::tokens(tokens.total())) }
        td { (money::rounded(&sum.cost)) }
    }
}
