//! The coordinate format, and rearranging its entries.

use super::{checked, index_dtype};
use crate::check::Tuple;
use crate::ops::{Combine, composite, concat, stack};
use crate::{DType, Result, Shape, Tensor, check, ensure, fail};

/// A tensor that is zero but for `values[i]` at the coordinates `indices[i]`. Values at equal coordinates add up.
///
/// The coordinates cover the leading axes, and each value is a slice over the others. They are checked against the
/// shape by the ops that use them.
#[derive(Clone, Debug)]
pub struct Coo {
    pub(super) indices: Tensor,
    pub(super) values: Tensor,
    pub(super) shape: Shape,
}

impl Coo {
    pub fn new(indices: Tensor, values: Tensor, shape: &[usize]) -> Result<Coo> {
        check::integer("indices", &indices)?;
        check::rank("indices", &indices, 2)?;
        let (count, depth) = (indices.shape()[0], indices.shape()[1]);
        ensure!(
            (1..=shape.len()).contains(&depth),
            Value,
            "'indices' must have a column for each sparse axis of shape {}, got {depth}",
            Tuple(shape)
        );
        check::has_shape("values", &values, &[&[count], &shape[depth..]].concat())?;
        Ok(Coo { indices, values, shape: shape.into() })
    }

    /// The non-zero elements of `dense`, in row-major order. The indices are `I32` if they fit.
    pub fn from_dense(dense: &Tensor) -> Result<Coo> {
        composite("to_coo", || {
            let indices = dense.nonzero()?;
            let dtype = index_dtype(DType::I32, dense.shape().iter().copied().max().unwrap_or(0));
            Coo::new(indices.cast(dtype)?, dense.gather_nd(&indices)?, dense.shape())
        })
    }

    pub fn indices(&self) -> &Tensor {
        &self.indices
    }

    pub fn values(&self) -> &Tensor {
        &self.values
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of entries.
    pub(super) fn count(&self) -> usize {
        self.indices.shape()[0]
    }

    /// The number of sparse axes.
    pub(super) fn depth(&self) -> usize {
        self.indices.shape()[1]
    }

    /// The checked `I64` coordinates along each sparse axis.
    pub(super) fn coordinates(&self, call: &'static str) -> Result<Vec<Tensor>> {
        (0..self.depth()).map(|axis| checked(call, &self.indices.at(1, axis)?, self.shape[axis])).collect()
    }

    /// Entries at `coordinates`, with this tensor's dtype of indices where that can hold them.
    pub(super) fn rebuilt(&self, coordinates: &[Tensor], values: Tensor, shape: &[usize]) -> Result<Coo> {
        let greatest = shape[..coordinates.len()].iter().max().map_or(0, |size| size.saturating_sub(1));
        Coo::new(stack(coordinates, 1)?.cast(index_dtype(self.indices.dtype(), greatest))?, values, shape)
    }

    /// The entries at checked `positions`.
    pub(super) fn entries(&self, positions: &Tensor) -> Result<Coo> {
        Coo::new(self.indices.taken(0, positions)?, self.values.taken(0, positions)?, &self.shape)
    }

    /// The dense tensor. Values at equal coordinates are merged into a zero as `how` says.
    pub fn to_dense(&self, how: Combine) -> Result<Tensor> {
        composite("to_dense", || {
            let indices = stack(&self.coordinates("to_dense")?, 1)?;
            Tensor::zeros(&self.shape, self.values.dtype())?.scatter_nd(&indices, &self.values, how)
        })
    }

    /// The entries in row-major order. Sorting by one axis at a time needs no flat position, which could overflow.
    pub(super) fn sorted(&self, call: &'static str) -> Result<Coo> {
        let mut order = Tensor::iota(self.count())?;
        for keys in self.coordinates(call)?.iter().rev() {
            order = order.taken(0, &keys.taken(0, &order)?.argsort(0, false)?.cast(DType::I64)?)?;
        }
        self.entries(&order)
    }

    /// The entries in row-major order, with those at equal coordinates added up.
    pub fn coalesce(&self) -> Result<Coo> {
        composite("coalesce", || {
            let sorted = self.sorted("coalesce")?;
            let [indices, runs, _] = sorted.indices.unique_consecutive(Some(0))?;
            let shape = [&indices.shape()[..1], &self.values.shape()[1..]].concat();
            let values = Tensor::zeros(&shape, self.values.dtype())?.index_add(0, &runs, &sorted.values)?;
            Coo::new(indices, values, &self.shape)
        })
    }

    /// Joins along a sparse axis. The entries of the result are in row-major order.
    pub fn concat(parts: &[Coo], axis: isize) -> Result<Coo> {
        composite("coo_concat", || {
            let [first, _, ..] = parts else {
                fail!(Value, "'sp_input' must have at least 2 tensors, got {}", parts.len());
            };
            let depth = first.depth() as isize;
            ensure!((-depth..depth).contains(&axis), Index, "'concat_dim' must be in [-{depth}, {depth}), got {axis}");
            let (axis, mut shape) = (axis.rem_euclid(depth) as usize, first.shape.clone());
            let (mut moved, mut values) = (Vec::new(), Vec::new());
            shape[axis] = 0;
            for part in parts {
                let (a, b) = (&first.shape, &part.shape);
                let is_alike = a.len() == b.len() && part.depth() == first.depth();
                ensure!(
                    is_alike && (0..a.len()).all(|other| other == axis || a[other] == b[other]),
                    Mismatch,
                    "the shapes must be equal except along axis {axis}, got {} and {}",
                    Tuple(a),
                    Tuple(b)
                );
                check::has_dtype("sp_input", &part.values, first.values.dtype())?;
                let mut coordinates = part.coordinates("coo_concat")?;
                coordinates[axis] = coordinates[axis].add(shape[axis])?;
                shape[axis] = shape[axis].saturating_add(b[axis]);
                ensure!(i64::try_from(shape[axis]).is_ok(), Value, "the joined axis must be shorter than 2**63");
                moved.push(stack(&coordinates, 1)?);
                values.push(part.values.clone());
            }
            first.rebuilt(&concat(&moved, 0)?.unstack(1)?, concat(&values, 0)?, &shape)?.sorted("coo_concat")
        })
    }

    /// The block of at most `sizes` positions from `start`, along each sparse axis.
    pub fn slice(&self, start: &[usize], sizes: &[usize]) -> Result<Coo> {
        composite("SparseSlice", || {
            let depth = self.depth();
            ensure!(
                start.len() == depth && sizes.len() == depth,
                Value,
                "'start' and 'size' must have {depth} items, got {} and {}",
                Tuple(start),
                Tuple(sizes)
            );
            let (mut shape, mut inside) = (self.shape.clone(), Tensor::scalar(true, DType::Bool));
            let mut coordinates = self.coordinates("SparseSlice")?;
            for (axis, along) in coordinates.iter_mut().enumerate() {
                shape[axis] = sizes[axis].min(shape[axis].saturating_sub(start[axis]));
                *along = along.sub(start[axis])?;
                inside = inside.logical_and(along.ge(0)?)?.logical_and(along.lt(shape[axis])?)?;
            }
            self.rebuilt(&coordinates, self.values.clone(), &shape)?.entries(&inside.nonzero_positions()?)
        })
    }

    /// Exchanges the axes of a matrix, and if asked conjugates it.
    pub fn transposed(&self, conjugate: bool) -> Result<Coo> {
        let [rows, columns] = self.matrix()?;
        let values =
            if conjugate && self.values.dtype().is_complex() { self.values.conj()? } else { self.values.clone() };
        Coo::new(self.indices.flip(&[1])?, values, &[columns, rows])
    }

    /// The shape of a matrix with two sparse axes.
    pub(super) fn matrix(&self) -> Result<[usize; 2]> {
        match self.shape[..] {
            [rows, columns] if self.depth() == 2 => Ok([rows, columns]),
            _ => fail!(Value, "the sparse tensor must be a matrix, got shape {}", Tuple(&self.shape)),
        }
    }
}
