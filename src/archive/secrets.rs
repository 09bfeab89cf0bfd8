//! Where credentials appear.
