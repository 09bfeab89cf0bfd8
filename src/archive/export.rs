//! Sessions as documents and bundles.
