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
mod stage;
mod streams;
pub mod transforms;
mod value;

pub use chunk::{Chunk, Column};
pub use dataset::{Dataset, Rows};
pub use fastrand::Rng;
pub use map::Operation;
pub use sampling::{Order, Positions, Sampling, eager_rng, seed, set_seed};
pub use sources::{Generator, RandomAccess, Table, Usage, read_mnist};
pub use stage::{Stage, Step, apply_steps};
pub use transforms::{Interpolation, Size, Transform};
pub use value::{Object, Row, Strings, StringsBuilder, Value};
