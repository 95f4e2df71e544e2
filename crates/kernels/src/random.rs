//! The counter-based generator.
