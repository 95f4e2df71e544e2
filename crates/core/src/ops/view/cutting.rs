//! Views that are composed of slices and permutations.

use crate::check::Tuple;
use crate::ops::named;
use crate::{Result, Shape, Tensor, check, ensure};

impl Tensor {
    /// Moves the axes `sources` to the positions `destinations`; the others keep their order.
    pub fn movedim(&self, sources: &[isize], destinations: &[isize]) -> Result<Tensor> {
        named("movedim", || {
            ensure!(
                sources.len() == destinations.len(),
                Value,
                "'source' and 'destination' must be equally long, got {} and {}",
                Tuple(sources),
                Tuple(destinations)
            );
            let from = check::axes("source", sources, self.shape())?;
            let mut moves: Vec<_> =
                check::axes("destination", destinations, self.shape())?.into_iter().zip(&from).collect();
            moves.sort_unstable();
            let mut order: Shape = (0..self.rank()).filter(|axis| !from.contains(axis)).collect();
            moves.into_iter().for_each(|(to, &axis)| order.insert(to, axis));
            self.permuted(&order)
        })
    }

    /// The block of shape `sizes` at `begin`. A size of -1 reaches the end of its axis.
    pub fn slice(&self, begin: &[usize], sizes: &[isize]) -> Result<Tensor> {
        named("slice", || {
            let len = |axis: usize| {
                let rest = self.shape()[axis].checked_sub(begin[axis])?;
                if sizes[axis] == -1 {
                    Some(rest)
                } else {
                    usize::try_from(sizes[axis]).ok().filter(|&len| len <= rest)
                }
            };
            let is_complete = begin.len() == self.rank() && sizes.len() == self.rank();
            let Some(lens) = is_complete.then(|| (0..self.rank()).map(len).collect::<Option<Shape>>()).flatten() else {
                crate::fail!(
                    Value,
                    "'begin' and 'size' must give a block within shape {}, got {} and {}",
                    Tuple(self.shape()),
                    Tuple(begin),
                    Tuple(sizes)
                );
            };
            (0..self.rank()).try_fold(self.clone(), |x, axis| x.sliced(axis, begin[axis], lens[axis], 1))
        })
    }

    /// Cuts `axis` into pieces of `len` positions; the last may have fewer.
    pub fn split_every(&self, len: usize, axis: isize) -> Result<Vec<Tensor>> {
        named("split", || {
            ensure!(len > 0, Value, "the size of a piece must be positive, got 0");
            let axis = check::real_axis("axis", axis, self.shape())?;
            let size = self.shape()[axis];
            check::pieces(size.div_ceil(len))?;
            (0..size.max(1)).step_by(len).map(|start| self.sliced(axis, start, len.min(size - start), 1)).collect()
        })
    }

    /// Cuts `axis` into at most `count` pieces of one size; the last may be smaller.
    pub fn chunk(&self, count: usize, axis: isize) -> Result<Vec<Tensor>> {
        named("chunk", || {
            ensure!(count > 0, Value, "'chunks' must be positive, got 0");
            let size = self.shape()[check::real_axis("axis", axis, self.shape())?];
            self.split_every(size.div_ceil(count).max(1), axis)
        })
    }

    /// Cuts `axis` into exactly `count` equal pieces.
    pub fn split_evenly(&self, count: usize, axis: isize) -> Result<Vec<Tensor>> {
        named("split", || {
            let size = self.shape()[check::real_axis("axis", axis, self.shape())?];
            let divides = (1..=size).contains(&count) && size.is_multiple_of(count);
            ensure!(divides, Value, "'output_num' must divide {size}, the size of axis {axis}, got {count}");
            self.split_every(size / count, axis)
        })
    }

    /// A diagonal of two axes, which becomes the last axis. A positive `offset` lies towards the second one.
    pub fn diagonal(&self, offset: isize, first: isize, second: isize) -> Result<Tensor> {
        named("diagonal", || {
            let shape = self.shape();
            let (rows, columns) = (check::real_axis("dim1", first, shape)?, check::real_axis("dim2", second, shape)?);
            ensure!(rows != columns, Value, "'dim1' and 'dim2' must be different axes, got {first} and {second}");
            let [row, column] = [offset.min(0), offset.max(0)].map(isize::unsigned_abs);
            let len = shape[rows].saturating_sub(row).min(shape[columns].saturating_sub(column));
            let (row, column) = if len > 0 { (row, column) } else { (0, 0) };
            let order: Shape =
                (0..self.rank()).filter(|axis| ![rows, columns].contains(axis)).chain([rows, columns]).collect();
            let within = |layout: crate::Layout| {
                let mut layout = layout.slice(rows, row, len, 1).slice(columns, column, len, 1).permute(&order);
                layout.shape.pop();
                let step = layout.strides.pop().unwrap_or(0);
                layout.strides[order.len() - 2] += step;
                layout
            };
            let window = within(crate::Layout::contiguous(shape));
            self.view_with(within(self.layout()), |value| super::read_window(value, &window))
        })
    }
}
