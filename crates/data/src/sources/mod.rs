//! Where rows come from.

mod mnist;

use rustspore_core::check::Tuple;
use rustspore_core::{Array, Result, Shape, Tensor, ensure};
use rustspore_kernels::index;

pub use mnist::{Usage, read_mnist};

use crate::chunk::{Chunk, Column};
use crate::value::Row;

/// A source whose rows are numbered, so that they can be shuffled and sharded before they are read.
pub trait RandomAccess: Send + Sync {
    /// The number of rows.
    fn size(&self) -> usize;

    /// The rows at `positions`, with one column for each of `names`.
    fn read(&self, positions: &[usize], names: &[String]) -> Result<Chunk>;
}

/// A source that gives its rows in its own order.
pub trait Generator: Send + Sync {
    /// Starts an epoch.
    fn rows(&self) -> Result<Box<dyn Iterator<Item = Result<Row>> + Send>>;

    /// The number of rows, if it is known without reading them.
    fn size(&self) -> Option<usize> {
        None
    }
}

/// Columns in memory, with their rows along the first axis.
pub struct Table(Vec<Array>);

impl Table {
    /// A table of the elements that `columns` have now.
    pub fn new(columns: &[Tensor]) -> Result<Table> {
        ensure!(!columns.is_empty(), Value, "the data must have at least one column");
        for column in columns {
            ensure!(column.rank() > 0, Value, "each column must have an axis to slice, got shape ()");
            ensure!(
                column.shape()[0] == columns[0].shape()[0],
                Value,
                "the columns must have equally many rows, got shapes {} and {}",
                Tuple(columns[0].shape()),
                Tuple(column.shape())
            );
        }
        columns.iter().map(|column| Ok(column.detach()?.array()?.contiguous()?)).collect::<Result<_>>().map(Table)
    }
}

impl RandomAccess for Table {
    fn size(&self) -> usize {
        self.0[0].shape()[0]
    }

    fn read(&self, positions: &[usize], names: &[String]) -> Result<Chunk> {
        ensure!(
            names.len() == self.0.len(),
            Mismatch,
            "the data has {} columns, got the names {names:?}",
            self.0.len()
        );
        let picks = Array::from_fn(&[positions.len()], |i| positions[i] as i64)?;
        let pick = |column: &Array| {
            let mut shape = Shape::from_slice(column.shape());
            shape[0] = positions.len();
            Ok(Column::from(index::take(column.clone(), 0, picks.clone(), &shape)?))
        };
        Ok(Chunk { columns: self.0.iter().map(pick).collect::<Result<_>>()? })
    }
}
