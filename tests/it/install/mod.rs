//! The ways to get the product without a checkout.

mod from_source;
