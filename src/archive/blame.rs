//! Which sessions changed a file.
