//! Distinct values, by hashing.
