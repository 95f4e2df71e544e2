//! Sorting, selection and distinct values.
