//! The user's own prices, under `[prices]` in `config.toml`.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::model::{Price, Prices, Rates};

/// One model's table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Setting {
    input: Rate,
    output: Rate,
    cache_read: Option<Rate>,
    cache_write: Option<Rate>,
    cache_write_1h: Option<Rate>,
    /// Long-context rates, by the number of prompt tokens above which they hold.
    #[serde(default)]
    above: BTreeMap<String, Setting>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Rate(f64);

impl TryFrom<f64> for Rate {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        const DEAREST: f64 = 1e6;
        if (0.0..=DEAREST).contains(&dollars) {
            Ok(Self(dollars))
        } else {
            Err("expected US dollars for a million tokens, from 0 to 1000000")
        }
    }
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Prices, D::Error> {
    let mut prices = Prices::default();
    for (model, setting) in BTreeMap::<String, Setting>::deserialize(deserializer)? {
        prices.set(&model, setting.price(&model).map_err(D::Error::custom)?);
    }
    Ok(prices)
}

impl Setting {
    fn price(&self, model: &str) -> Result<Price, String> {
        let listed = Prices::listed(model).map(|price| price.base);
        let mut price = Price::flat(self.rates(listed));
        for (threshold, setting) in &self.above {
            let Ok(tokens) = threshold.parse() else {
                return Err(format!(
                    "above.{threshold} of {model} must be a number of tokens, as in above.200000"
                ));
            };
            if !setting.above.is_empty() {
                return Err(format!(
                    "above.{threshold} of {model} has an above of its own"
                ));
            }
            let rates = setting.rates(Some(price.base));
            price.long_context.insert(tokens, rates);
        }
        Ok(price)
    }

    /// A cache rate that is left out keeps the proportion to the input that it has in `usual`, so
    /// that a discount reaches it too. Without usual rates, cached tokens cost as much as input.
    fn rates(&self, usual: Option<Rates>) -> Rates {
        let input = self.input.0;
        let usual = usual.filter(|usual| usual.input > 0.0);
        let given_or_scaled = |given: Option<Rate>, kind: fn(Rates) -> f64| {
            let scaled = usual.map(|usual| input * kind(usual) / usual.input);
            given.map(|rate| rate.0).or(scaled)
        };
        let cache_read = given_or_scaled(self.cache_read, |usual| usual.cache_read);
        let short_write = given_or_scaled(self.cache_write, |usual| usual.cache_write);
        let long_write = given_or_scaled(self.cache_write_1h, |usual| usual.cache_write_long);
        Rates {
            input,
            output: self.output.0,
            cache_read: cache_read.unwrap_or(input),
            cache_write: short_write.unwrap_or(input),
            cache_write_long: long_write.or(short_write).unwrap_or(input),
        }
    }
}
