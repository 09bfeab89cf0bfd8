//! What `usage` prints.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::archive::usage::Sum;
use crate::model::{Cost, Tokens};

#[derive(Serialize)]
pub struct UsageJson {
    key: Option<String>,
    #[serde(flatten)]
    tokens: Tokens,
    #[serde(flatten)]
    cost: CostJson,
}

impl UsageJson {
    pub fn new(key: Option<&str>, sum: &Sum) -> Self {
        Self {
            key: key.map(Into::into),
            tokens: sum.tokens,
            cost: CostJson::of(&sum.cost),
        }
    }
}

/// The two fields that a group and a session have in common.
#[derive(Default, Serialize)]
pub(super) struct CostJson {
    /// Null where nothing has a price.
    cost: Option<f64>,
    unpriced: BTreeSet<String>,
}

impl CostJson {
    pub fn of(cost: &Cost) -> Self {
        Self {
            cost: cost.dollars(),
            unpriced: cost.unpriced.clone(),
        }
    }
}
