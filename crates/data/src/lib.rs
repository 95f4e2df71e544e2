//! The data pipeline of rustspore.
//!
//! A [`Dataset`] is an immutable description: a source, and the operations on it. Each [epoch](Dataset::epoch)
//! turns it into a chain of streams that pull from each other. A stream is asked for as many rows as its consumer
//! needs and hands them over column by column, stacked where they can be, so a [`Transform`] runs once for a
//! whole batch and not once for each row.

#![forbid(unsafe_code)]

mod chunk;
mod dataset;
mod map;
mod sampling;
mod sources;
mod streams;
mod transforms;

pub use chunk::{Chunk, Object, Row, Value};
pub use dataset::{Dataset, Rows};
pub use map::{Operation, Step};
pub use sampling::{Order, Positions, Sampling, seed, set_seed};
pub use sources::{Generator, RandomAccess, Table, Usage, read_mnist};
pub use transforms::{Interpolation, Size, Transform};
