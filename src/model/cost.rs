//! A sum of money that may be incomplete.

use std::collections::BTreeSet;

/// What some requests cost. A request without a price is never taken to be free: its model is named.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    priced: Option<f64>,
    pub unpriced: BTreeSet<String>,
}

impl Cost {
    /// Stands for the model of a request that names none.
    const NO_MODEL: &str = "(unknown)";

    /// The US dollars of the requests that have a price, or `None` if none has.
    pub fn dollars(&self) -> Option<f64> {
        // Billionths keep the cheapest token, and drop the noise of adding floats.
        self.priced.map(|dollars| (dollars * 1e9).round() / 1e9)
    }

    pub fn add_dollars(&mut self, dollars: f64) {
        *self.priced.get_or_insert(0.0) += dollars;
    }

    pub fn add_unpriced(&mut self, model: Option<&str>) {
        self.unpriced.insert(model.unwrap_or(Self::NO_MODEL).into());
    }

    pub fn add(&mut self, other: &Self) {
        if let Some(dollars) = other.priced {
            self.add_dollars(dollars);
        }
        self.unpriced.extend(other.unpriced.iter().cloned());
    }

    /// Orders by dollars, with what has no price below what is free.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        let rank = |cost: &Self| cost.dollars().unwrap_or(f64::NEG_INFINITY);
        rank(self).total_cmp(&rank(other))
    }
}
