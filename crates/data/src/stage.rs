//! What `map` runs: a function from a row's cells to cells.

use std::any::Any;
use std::sync::Arc;

use fastrand::Rng;
use rustspore_core::Result;

use crate::chunk::Chunk;
use crate::value::Row;

/// A transform, or a function of the user's. Several threads call it at once, on different rows.
pub trait Stage: Any + Send + Sync {
    /// Transforms the input columns of one row. All randomness comes from `rng`, which is that row's own.
    fn apply(&self, row: Row, rng: &mut Rng) -> Result<Row>;

    /// Transforms consecutive rows, each with its generator. The result must be what [`Stage::apply`] gives for each.
    fn apply_to_chunk(&self, chunk: Chunk, rngs: &mut [Rng]) -> Result<Chunk> {
        chunk.map_rows(|index, row| self.apply(row, &mut rngs[index]))
    }

    /// Whether it calls the host program's code, which may keep state: it then gets each row once, and in order.
    fn calls_host(&self) -> bool {
        false
    }
}

pub type Step = Arc<dyn Stage>;

/// Runs `steps` in turn on one row.
pub fn apply_steps(steps: &[Step], row: Row, rng: &mut Rng) -> Result<Row> {
    steps.iter().try_fold(row, |row, step| step.apply(row, rng))
}
