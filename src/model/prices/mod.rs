//! What requests cost: at the user's own prices, else as their agent reports, else at list prices.

mod list;
mod names;
mod rates;

use std::collections::BTreeMap;

pub(crate) use rates::{Price, Rates};

use super::Request;

/// The list prices, with the user's own in front of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prices {
    /// By the model's name in lower case.
    configured: BTreeMap<String, Price>,
}

/// Where the cost of a request comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PriceSource {
    Config,
    Agent,
    List,
}

/// How many requests to a model a [`Request`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    OneRequest,
    /// Some agents keep only running totals.
    Total,
}

/// The price of one model, looked up once for many requests.
#[derive(Clone, Copy)]
pub(crate) struct Tariff<'a> {
    configured: Option<&'a Price>,
    listed: Option<&'a Price>,
}

impl Prices {
    /// The origin and date of the list prices.
    pub fn list_source() -> &'static str {
        list::source()
    }

    pub fn listed(model: &str) -> Option<&'static Price> {
        names::spellings(model)
            .iter()
            .find_map(|name| list::find(name))
    }

    pub fn set(&mut self, model: &str, price: Price) {
        self.configured.insert(model.to_lowercase(), price);
    }

    pub fn tariff(&self, model: Option<&str>) -> Tariff<'_> {
        let spellings = model.map(names::spellings).unwrap_or_default();
        Tariff {
            configured: spellings.iter().find_map(|name| self.configured.get(name)),
            listed: spellings.iter().find_map(|name| list::find(name)),
        }
    }
}

impl Tariff<'_> {
    /// In US dollars, or `None` without a price. The request must be whole, and not one of the
    /// parts that it is stored in, since its length decides its rates.
    pub fn cost(&self, request: &Request, extent: Extent) -> Option<(f64, PriceSource)> {
        let at = |price: &Price| match extent {
            Extent::OneRequest => price.of_request(request),
            Extent::Total => price.of_total(request),
        };
        if let Some(price) = self.configured {
            return Some((at(price), PriceSource::Config));
        }
        // The agent knew the provider and the day's price, which the list does not.
        if let Some(millionths) = request.cost {
            return Some((millionths as f64 / 1e6, PriceSource::Agent));
        }
        Some((at(self.listed?), PriceSource::List))
    }
}
