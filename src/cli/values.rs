//! Parsers for the values of flags.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;

use strum::VariantArray;

use crate::agents;
use crate::error::choose_from;
use crate::model::Agent;

pub fn positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.trim().parse().or(Err("give a whole number from 1 up"))
}

/// Parses a name in any case and with either `-` or `_`. A wrong one gets the list.
pub fn variant<T: VariantArray + FromStr + Display>(text: &str) -> Result<T, String> {
    text.trim()
        .replace('-', "_")
        .parse()
        .map_err(|_| choose_from(T::VARIANTS))
}

/// Parses the name of an agent that this build knows. A wrong one gets the list.
pub fn agent(text: &str) -> Result<Agent, String> {
    text.trim().parse().map_err(|_| choose_from(&agent_names()))
}

/// The names of the agents that this build knows.
pub fn agent_names() -> Vec<&'static str> {
    agents::all().map(|known| known.agent.into()).collect()
}
