//! Traced programs, for saving a model and running it again.
