//! Imports that the user asks for.
