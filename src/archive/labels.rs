//! Names and pins.
