//! Parsers for the values of flags.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;

use strum::VariantArray;

use crate::error::choose_from;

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
