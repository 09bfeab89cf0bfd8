//! The makers' list prices, which ship in the binary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::rates::{Price, Rates};

const LIST: &str = include_str!("list.txt");

static PRICES: LazyLock<BTreeMap<&str, Price>> = LazyLock::new(|| {
    let mut prices = BTreeMap::new();
    for (model, above, rates) in LIST.lines().filter_map(parse) {
        let price = prices.entry(model).or_insert(Price::flat(rates));
        if above > 0 {
            price.long_context.insert(above, rates);
        }
    }
    prices
});

/// Where the figures come from, and their date.
pub(super) fn source() -> &'static str {
    let first_line = LIST.lines().next().unwrap_or_default();
    first_line.trim_start_matches("# ")
}

pub(super) fn find(name: &str) -> Option<&'static Price> {
    PRICES.get(name)
}

/// `None` for a comment.
fn parse(line: &str) -> Option<(&str, u64, Rates)> {
    let mut fields = line.split_ascii_whitespace();
    let model = fields.next()?;
    let above = fields.next()?.parse().ok()?;
    let mut rate = || fields.next()?.parse().ok();
    let rates = Rates {
        input: rate()?,
        output: rate()?,
        cache_read: rate()?,
        cache_write: rate()?,
        cache_write_long: rate()?,
    };
    Some((model, above, rates))
}
