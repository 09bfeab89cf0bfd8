//! Putting original files back.
