//! Usage over time, as stacked bars. Each bar is a link.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use maud::{Markup, html};

use crate::model::Interval;
use crate::web::address::Address;

const MOST_BARS: usize = 70;
/// The style has a colour for each of these series. The last stands for all further ones.
pub const SERIES: usize = 7;
/// The height of the tallest bar, in the units of its drawing.
const FULL_HEIGHT: f64 = 1000.0;

/// An amount for each series.
pub type Stack = [f64; SERIES];

/// `describe` words an amount, and `link` leads to the days from one to another.
pub fn chart(
    days: &BTreeMap<NaiveDate, Stack>,
    describe: impl Fn(f64) -> String,
    link: impl Fn(NaiveDate, NaiveDate) -> Address,
) -> Markup {
    let (interval, bars) = bars(days);
    let total = |stack: &Stack| stack.iter().sum::<f64>();
    let tallest = bars.values().map(total).fold(0.0, f64::max);
    let label_of = |start: Option<&NaiveDate>| start.map(|start| interval.label(*start));
    html! {
        @if tallest > 0.0 {
            figure.chart {
                figcaption { "By " (interval) ", up to " (describe(tallest)) }
                div.bars {
                    @for (start, stack) in &bars {
                        @let label = format!("{}: {}", interval.label(*start), describe(total(stack)));
                        @let last = interval.after(*start).and_then(|next| next.pred_opt());
                        @if total(stack) > 0.0 {
                            a href=(link(*start, last.unwrap_or(*start))) title=(label) aria-label=(label) {
                                (bar(stack, tallest))
                            }
                        } @else { span {} }
                    }
                }
                div.axis {
                    span { (label_of(bars.keys().next()).unwrap_or_default()) }
                    @if bars.len() > 1 { span { (label_of(bars.keys().next_back()).unwrap_or_default()) } }
                }
            }
        }
    }
}

/// The finest interval that fits, and its sums by their first days.
fn bars(days: &BTreeMap<NaiveDate, Stack>) -> (Interval, BTreeMap<NaiveDate, Stack>) {
    let fitting = [Interval::Day, Interval::Week, Interval::Month]
        .into_iter()
        .find_map(|interval| Some((interval, empty_bars(days, interval)?)));
    // A wrong clock can put years between two requests. Only months with a request then get a bar.
    let (interval, mut bars) = fitting.unwrap_or((Interval::Month, BTreeMap::new()));
    for (day, stack) in days {
        let sums = bars.entry(interval.start_of(*day)).or_default();
        for (sum, amount) in sums.iter_mut().zip(stack) {
            *sum += amount;
        }
    }
    (interval, bars)
}

/// A bar for each interval from the first day to the last, unless that would be too many.
fn empty_bars(
    days: &BTreeMap<NaiveDate, Stack>,
    interval: Interval,
) -> Option<BTreeMap<NaiveDate, Stack>> {
    let first = interval.start_of(*days.keys().next()?);
    let last = days.keys().next_back()?;
    let starts = std::iter::successors(Some(first), |start| interval.after(*start));
    let starts = starts.take_while(|start| start <= last).take(MOST_BARS + 1);
    let bars: BTreeMap<_, _> = starts.map(|start| (start, Stack::default())).collect();
    (bars.len() <= MOST_BARS).then_some(bars)
}

fn bar(stack: &Stack, tallest: f64) -> Markup {
    let mut top = FULL_HEIGHT;
    let mut parts = Vec::new();
    for (series, amount) in stack
        .iter()
        .enumerate()
        .filter(|(_, amount)| **amount > 0.0)
    {
        let height = amount / tallest * FULL_HEIGHT;
        top -= height;
        parts.push((series, top, height));
    }
    html! {
        svg viewBox={ "0 0 1 " (FULL_HEIGHT) } preserveAspectRatio="none" aria-hidden="true" {
            @for (series, top, height) in parts {
                rect class={ "series" (series) } width="1" y=(format!("{top:.1}")) height=(format!("{height:.1}")) {}
            }
        }
    }
}
