//! Joining tensors that first get further axes, or a common shape.

use super::concat;
use crate::check::Tuple;
use crate::ops::{composite, named, promote};
use crate::{Layout, Result, Shape, Tensor, check, ensure};

impl Tensor {
    /// A view with at least `rank` axes. New axes lead, except that the third one trails.
    pub fn at_least(&self, rank: usize) -> Result<Tensor> {
        match (self.shape(), rank) {
            (shape, _) if shape.len() >= rank => Ok(self.clone()),
            (_, 3) => self.at_least(2)?.unsqueeze(2),
            _ => self.with_leading_axes(rank),
        }
    }

    /// A view with leading axes of size one added, to reach at least `rank` axes.
    pub fn with_leading_axes(&self, rank: usize) -> Result<Tensor> {
        (self.rank()..rank).try_fold(self.clone(), |x, _| x.unsqueeze(0))
    }

    /// Joins along `axis` tensors that are given [at least](Tensor::at_least) `rank` axes. Vectors that stay vectors
    /// are laid end to end.
    pub fn concat_at_least(tensors: &[Tensor], rank: usize, axis: isize) -> Result<Tensor> {
        let parts = tensors.iter().map(|tensor| tensor.at_least(rank)).collect::<Result<Vec<_>>>()?;
        concat(&parts, if parts.first().is_some_and(|first| first.rank() == 1) { 0 } else { axis })
    }

    /// Joins along the second axis, with vectors and scalars as columns.
    pub fn column_stack(tensors: &[Tensor]) -> Result<Tensor> {
        let column = |x: &Tensor| if x.rank() < 2 { x.reshaped(&[x.size(), 1]) } else { Ok(x.clone()) };
        named("column_stack", || concat(&tensors.iter().map(column).collect::<Result<Vec<_>>>()?, 1))
    }

    /// Each tensor repeated to the shape that all broadcast to.
    pub fn broadcast_together(tensors: &[Tensor]) -> Result<Vec<Tensor>> {
        let shape = tensors.iter().try_fold(Shape::new(), |shape, tensor| check::broadcast(&shape, tensor.shape()))?;
        tensors.iter().map(|tensor| tensor.expanded(&shape)?.copy()).collect()
    }

    /// A matrix with the `blocks` along its diagonal, and zeros elsewhere.
    pub fn block_diag(blocks: &[Tensor]) -> Result<Tensor> {
        composite("block_diag", || {
            ensure!(!blocks.is_empty(), Value, "'inputs' must not be empty");
            let blocks = blocks.iter().map(|block| block.at_least(2)).collect::<Result<Vec<_>>>()?;
            let (mut shape, mut dtype, mut corners) = ([0, 0], blocks[0].dtype(), Vec::new());
            for block in &blocks {
                let size = block.shape();
                ensure!(size.len() == 2, Value, "a block must have at most 2 axes, got shape {}", Tuple(size));
                corners.push(shape);
                (shape, dtype) = ([shape[0] + size[0], shape[1] + size[1]], promote(dtype, block.dtype())?);
            }
            blocks.iter().zip(corners).try_fold(Tensor::zeros(&shape, dtype)?, |matrix, (block, [row, column])| {
                let size = block.shape();
                let window = Layout::contiguous(&shape).slice(0, row, size[0], 1).slice(1, column, size[1], 1);
                matrix.with_window(&window, &block.cast(dtype)?)
            })
        })
    }

    /// The elements in row-major order under `shape`, cut short or followed by zeros.
    pub fn resized(&self, shape: &[usize]) -> Result<Tensor> {
        named("resize", || {
            check::shape(shape)?;
            let growth = shape.iter().product::<usize>() as isize - self.size() as isize;
            self.reshaped(&[self.size()])?.pad(&[[0, growth]], 0)?.reshaped(shape)
        })
    }
}
