//! Looking rows up in a table.

use crate::ops::gather::CheckIndices;
use crate::ops::{composite, div, select};
use crate::{DType, Result, Tensor, check, ensure};

/// The options of [`embedding`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Lookup {
    /// A row that gets no gradient. It may count from the end.
    pub padding_row: Option<isize>,
    /// A limit and the order of a norm. Rows that are looked up and exceed it are scaled down, within the table.
    pub max_norm: Option<(f64, f64)>,
    /// Whether a row's gradient is the mean, rather than the sum, over the places where it was looked up.
    pub average_gradients: bool,
}

/// The rows of `table` at `ids`, along a new last axis. -1 is the last row.
pub fn embedding(ids: &Tensor, table: &Tensor, lookup: Lookup) -> Result<Tensor> {
    composite("embedding", || {
        check::rank("weight", table, 2)?;
        let count = table.shape()[0] as isize;
        if let Some(row) = lookup.padding_row {
            ensure!((-count..count).contains(&row), Value, "'padding_idx' must be in [{}, {count}), got {row}", -count);
        }
        let positions = CheckIndices::new("embedding", "input", table.shape()[0]).positions(ids)?;
        let mut rows = table.taken(0, &positions)?;
        if let Some((limit, order)) = lookup.max_norm {
            ensure!(limit >= 0.0, Value, "'max_norm' must not be negative, got {limit}");
            let old = rows.detach()?;
            let norms = super::clip::norms(&old, order, &[-1])?;
            let new = select(&norms.gt(limit)?, old.mul(div(limit, norms.add(1e-7)?)?)?, &old)?.cast(table.dtype())?;
            let (listed, width) = (positions.reshaped(&[ids.size(), 1])?, table.shape()[1]);
            let places = listed.expanded(&[ids.size(), width])?;
            table.assign(table.detach()?.scatter(0, &places, new.reshaped(places.shape())?)?)?;
            rows = with_gradient_of(&new, &rows)?;
        }
        if lookup.average_gradients {
            let uses = Tensor::zeros(&table.shape()[..1], DType::I64)?;
            let uses = uses.scatter_add(0, &positions.reshaped(&[ids.size()])?, 1)?.taken(0, &positions)?;
            rows = with_gradient_of(&rows.detach()?, &rows.div(uses.unsqueeze(-1)?)?)?;
        }
        match lookup.padding_row {
            Some(row) => select(&positions.eq(row.rem_euclid(count) as i64)?.unsqueeze(-1)?, rows.detach()?, &rows),
            None => Ok(rows),
        }
    })
}

/// `values`, whose gradient goes to `source` instead.
fn with_gradient_of(values: &Tensor, source: &Tensor) -> Result<Tensor> {
    values.add(source.sub(source.detach()?)?)
}
