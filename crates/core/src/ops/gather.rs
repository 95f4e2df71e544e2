//! Reading and writing at positions that are held in tensors.

mod combine;
pub(crate) mod lookup;

pub use combine::Combine;
use rustspore_cuda::IndexRange;
use rustspore_kernels::index;

use super::{composite, named};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::capture::Graph;
use crate::check::Tuple;
use crate::device::Gpu;
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply, one, unpack};
use crate::value::Meta;
use crate::{DType, Error, ErrorKind, Operand, Result, Shape, Tensor, check, ensure};

/// Turns the user's indices into `I64` positions that are known to be in range. With the check apart, the
/// primitives that write in place cannot fail halfway.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CheckIndices {
    /// The op and the argument to name in the error, which may surface long after the call.
    pub(crate) call: &'static str,
    pub(crate) argument: &'static str,
    pub(crate) size: usize,
    /// Whether -1 is the last position.
    pub(crate) from_end: bool,
    /// An index that is allowed although it is out of range, and becomes position zero.
    pub(crate) skipped: Option<i64>,
}

impl CheckIndices {
    pub(crate) fn new(call: &'static str, argument: &'static str, size: usize) -> CheckIndices {
        CheckIndices { call, argument, size, from_end: true, skipped: None }
    }

    pub(crate) fn positions(&self, indices: &Tensor) -> Result<Tensor> {
        check::integer(self.argument, indices)?;
        apply(self, &[indices])
    }
}

impl Primitive for CheckIndices {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [Meta::new(&inputs[0].shape, DType::I64)].into()
    }

    fn eval(&self, inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        let [indices] = unpack(inputs);
        one(index::check(indices, self.size, self.from_end, self.skipped)?.map_err(|index| {
            let lowest = if self.from_end { -(self.size as i64) } else { 0 };
            let message = format!("'{}' must be in [{lowest}, {}), got {index}", self.argument, self.size);
            Error::new(ErrorKind::Bounds, message).in_call(self.call)
        })?)
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let CheckIndices { size, from_end, skipped, .. } = *self;
        match gpu.positions(&inputs[0], IndexRange { size, from_end, skipped })? {
            Some(positions) => one(positions),
            // The CPU finds the index to name in the error.
            None => self.eval_through_host(inputs, outputs),
        }
    }

    fn is_fallible(&self) -> bool {
        true
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

/// How positions along an axis select elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selection {
    /// Each position selects a whole slice.
    Slices,
    /// Each position selects one element, in line with its own index along the other axes.
    Elements,
}

/// Inputs: the tensor and the positions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Take {
    pub(crate) axis: usize,
    pub(crate) selection: Selection,
}

fn slices_shape(shape: &[usize], axis: usize, positions: &[usize]) -> Shape {
    shape[..axis].iter().chain(positions).chain(&shape[axis + 1..]).copied().collect()
}

impl Primitive for Take {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let shape = match self.selection {
            Selection::Slices => slices_shape(&inputs[0].shape, self.axis, &inputs[1].shape),
            Selection::Elements => inputs[1].shape.clone(),
        };
        [Meta { shape, dtype: inputs[0].dtype }].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let [x, positions] = unpack(inputs);
        one(match self.selection {
            Selection::Slices => index::take(x, self.axis, positions, &outputs[0].shape)?,
            Selection::Elements => index::take_along(&x, self.axis, positions)?,
        })
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        one(match self.selection {
            Selection::Slices => gpu.take(&inputs[0], self.axis, &inputs[1], &outputs[0].shape)?,
            Selection::Elements => gpu.take_along(&inputs[0], self.axis, &inputs[1])?,
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::input(1)
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let zeros = Tensor::zeros(&saved.meta(0).shape, dy.dtype())?;
        grads([Some(zeros.put(self.axis, self.selection, &saved.input(1), dy, true)?)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        match self.selection {
            Selection::Slices if self.axis == 0 && batch.is_shared(0) => batch.leading(self, &[0]),
            Selection::Slices => batch.leading(&Take { axis: self.axis + 1, ..*self }, &[1]),
            Selection::Elements => batch.leading(&Take { axis: self.axis + 1, ..*self }, &[]),
        }
    }
}

/// [`CheckIndices`] and a [`Take`] of elements in one pass, since the indices are most of what is read.
/// It has no gradient, which would need the positions. Inputs: the tensor and the indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CheckAndTake {
    pub(crate) axis: usize,
    pub(crate) range: CheckIndices,
}

impl Primitive for CheckAndTake {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [Meta::new(&inputs[1].shape, inputs[0].dtype)].into()
    }

    fn eval(&self, inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        let [x, indices] = unpack(inputs);
        if let Some(taken) = index::try_take_along(&x, self.axis, indices.clone())? {
            return one(taken);
        }
        let positions = self.range.eval([indices].into_iter().collect(), &[])?.swap_remove(0);
        one(index::take_along(&x, self.axis, positions)?)
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        let [x, indices] = unpack(inputs);
        let positions = self.range.launch(gpu, [indices].into_iter().collect(), &[])?.swap_remove(0);
        one(gpu.take_along(&x, self.axis, &positions)?)
    }

    fn is_fallible(&self) -> bool {
        true
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(&CheckAndTake { axis: self.axis + 1, ..self.clone() }, &[])
    }
}

/// Stores or adds where [`Take`] would read. Inputs: the tensor, the positions and the updates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Put {
    pub(crate) place: Take,
    pub(crate) add: bool,
}

impl Primitive for Put {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [inputs[0].clone()].into()
    }

    fn eval(&self, inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        let [base, positions, updates] = unpack(inputs);
        let kernel = if self.place.selection == Selection::Slices { index::put } else { index::put_along };
        one(kernel(base, self.place.axis, positions, updates, self.add)?)
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        if self.add && inputs[0].dtype().is_complex() {
            return self.eval_through_host(inputs, outputs);
        }
        let [base, positions, updates] = unpack(inputs);
        let kernel = if self.place.selection == Selection::Slices { Gpu::put } else { Gpu::put_along };
        one(kernel(gpu, base, self.place.axis, &positions, &updates, self.add)?)
    }

    fn keeps(&self) -> Keeps {
        Keeps::input(1)
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let (positions, shape) = (saved.input(1), &saved.meta(2).shape);
        let updates = saved.if_needed(2, || {
            let taken = apply(&self.place, &[dy, &positions])?;
            if self.add { Ok(taken) } else { super::select(&self.survivors(dy.shape(), &positions)?, taken, 0) }
        })?;
        let base = saved.if_needed(0, || match self.add {
            true => Ok(dy.clone()),
            false => apply(self, &[dy, &positions, &Tensor::scalar(0, dy.dtype()).expanded(shape)?]),
        })?;
        grads([base, None, updates])
    }

    fn rewrite(&self, graph: &mut Graph, at: usize) {
        super::matmul::looked_up::fuse_put(graph, at);
    }

    fn batched(&self, batch: &Batch) -> Batched {
        let put = Put { place: Take { axis: self.place.axis + 1, ..self.place }, ..*self };
        batch.leading(&put, if self.place.selection == Selection::Slices { &[1] } else { &[] })
    }
}

impl Put {
    /// Which updates are not overwritten by a later one to the same place, in a shape that broadcasts to theirs.
    fn survivors(&self, shape: &[usize], positions: &Tensor) -> Result<Tensor> {
        let Take { axis, selection } = self.place;
        let mut places = Shape::from_slice(shape);
        if selection == Selection::Slices {
            (0..shape.len()).filter(|&other| other != axis).for_each(|other| places[other] = 1);
        }
        let (count, shape) = match selection {
            Selection::Slices => (positions.size(), slices_shape(&places, axis, positions.shape())),
            // Only elements in one line along the axis can meet.
            Selection::Elements => (positions.shape()[axis], positions.shape().into()),
        };
        let turns = Tensor::iota(count)?.cast(if count <= i32::MAX as usize { DType::I32 } else { DType::I64 })?;
        let turns = match selection {
            Selection::Slices => turns.reshaped(&shape)?,
            Selection::Elements => turns.laid_along(axis, shape.len())?.expanded(&shape)?,
        };
        let blank = Tensor::zeros(&places, turns.dtype())?;
        apply(&self.place, &[&apply(self, &[&blank, positions, &turns])?, positions])?.eq(turns)
    }
}

/// Gathers and scatters at positions that have been checked, for other ops to build on.
impl Tensor {
    pub(crate) fn taken(&self, axis: usize, positions: &Tensor) -> Result<Tensor> {
        apply(&Take { axis, selection: Selection::Slices }, &[self, positions])
    }

    pub(crate) fn taken_along(&self, axis: usize, positions: &Tensor) -> Result<Tensor> {
        apply(&Take { axis, selection: Selection::Elements }, &[self, positions])
    }

    pub(crate) fn put(
        &self,
        axis: usize,
        selection: Selection,
        positions: &Tensor,
        updates: &Tensor,
        add: bool,
    ) -> Result<Tensor> {
        apply(&Put { place: Take { axis, selection }, add }, &[self, positions, updates])
    }

    fn index_along(&self, call: &'static str, axis: isize, index: &Tensor) -> Result<(usize, CheckIndices)> {
        let axis = check::real_axis("dim", axis, self.shape())?;
        let (outer, inner) = (self.shape(), index.shape());
        let fits = inner.len() == outer.len() && (0..outer.len()).all(|i| i == axis || inner[i] <= outer[i]);
        ensure!(
            fits,
            Value,
            "'index' must fit within shape {} except along axis {axis}, got {}",
            Tuple(outer),
            Tuple(inner)
        );
        Ok((axis, CheckIndices::new(call, "index", outer[axis])))
    }

    fn positions_along(&self, call: &'static str, axis: isize, index: &Tensor) -> Result<(usize, Tensor)> {
        let (axis, range) = self.index_along(call, axis, index)?;
        Ok((axis, range.positions(index)?))
    }

    fn scattered(&self, call: &'static str, axis: isize, index: &Tensor, src: Operand, how: Combine) -> Result<Tensor> {
        named(call, || {
            let (axis, positions) = self.positions_along(call, axis, index)?;
            let mut src = src.into_dtype(self.dtype())?;
            if src.rank() > 0 {
                let covers = src.rank() == index.rank()
                    && src.shape().iter().zip(index.shape()).all(|(have, need)| have >= need);
                ensure!(
                    covers,
                    Value,
                    "'src' must cover the shape {} of 'index', got {}",
                    Tuple(index.shape()),
                    Tuple(src.shape())
                );
                for (axis, &len) in index.shape().iter().enumerate() {
                    src = if len < src.shape()[axis] { src.sliced(axis, 0, len, 1)? } else { src };
                }
            }
            let src = if src.shape() == index.shape() { src } else { src.expanded(index.shape())? };
            if let Combine::Store | Combine::Add = how {
                return self.put(axis, Selection::Elements, &positions, &src, how == Combine::Add);
            }
            let places = Tensor::iota(self.size())?.reshaped(self.shape())?.taken_along(axis, &positions)?;
            self.reshaped(&[self.size()])?.combined(&places, &src, how)?.reshaped(self.shape())
        })
    }
}

impl Tensor {
    /// The slices at `indices` along `axis`, which the axes of `indices` replace. -1 is the last slice.
    pub fn gather(&self, indices: &Tensor, axis: isize) -> Result<Tensor> {
        named("gather", || {
            let axis = check::real_axis("axis", axis, self.shape())?;
            self.taken(axis, &CheckIndices::new("gather", "indices", self.shape()[axis]).positions(indices)?)
        })
    }

    /// Like [`Tensor::gather`], with separate indices for each position in the first `batch_axes` axes.
    pub fn gather_batched(&self, indices: &Tensor, axis: isize, batch_axes: isize) -> Result<Tensor> {
        composite("gather", || {
            let (shape, given) = (self.shape(), indices.shape());
            let axis = check::real_axis("axis", axis, shape)?;
            let count =
                if batch_axes < 0 { given.len().checked_add_signed(batch_axes) } else { Some(batch_axes as usize) };
            let Some(count) = count.filter(|&count| count <= axis && given.starts_with(&shape[..count])) else {
                crate::fail!(
                    Value,
                    "'batch_dims' must count axes before axis {axis} that shapes {} and {} share, got {batch_axes}",
                    Tuple(shape),
                    Tuple(given)
                );
            };
            // The positions among the slices of all batches, which are laid end to end.
            let lines = shape[..axis].iter().product();
            let starts = Tensor::iota(lines)?.mul(shape[axis])?;
            let starts = starts.reshaped(&[&shape[..axis], &vec![1; given.len() - count]].concat())?;
            let positions = CheckIndices::new("gather", "indices", shape[axis]).positions(indices)?;
            let positions = positions.reshaped(&[&given[..count], &vec![1; axis - count], &given[count..]].concat())?;
            self.reshaped(&[&[lines * shape[axis]], &shape[axis + 1..]].concat())?.taken(0, &positions.add(starts)?)
        })
    }

    /// This tensor with the axes that `indices` holds coordinates for merged, and the positions along that axis.
    fn by_coordinates(&self, call: &'static str, indices: &Tensor) -> Result<(Tensor, Tensor)> {
        let Some(&depth) = indices.shape().last().filter(|depth| (1..=self.rank()).contains(depth)) else {
            let (rank, given) = (self.rank(), Tuple(indices.shape()));
            crate::fail!(Value, "the last axis of 'indices' must have a size in [1, {rank}], got shape {given}");
        };
        let (merged, rest) = self.shape().split_at(depth);
        let coordinate =
            |axis| CheckIndices::new(call, "indices", merged[axis]).positions(&indices.at(indices.rank() - 1, axis)?);
        let positions =
            (1..depth).try_fold(coordinate(0)?, |outer, axis| outer.mul_add(merged[axis], coordinate(axis)?))?;
        Ok((self.reshaped(&[&[merged.iter().product()], rest].concat())?, positions))
    }

    /// The slices at the coordinates in the last axis of `indices`.
    pub fn gather_nd(&self, indices: &Tensor) -> Result<Tensor> {
        composite("gather_nd", || {
            let (slices, positions) = self.by_coordinates("gather_nd", indices)?;
            slices.taken(0, &positions)
        })
    }

    /// A copy with `updates` merged in where [`Tensor::gather_nd`] would read.
    pub fn scatter_nd(&self, indices: &Tensor, updates: &Tensor, how: Combine) -> Result<Tensor> {
        composite("scatter_nd", || {
            let (slices, positions) = self.by_coordinates("scatter_nd", indices)?;
            slices.combined(&positions, updates, how)?.reshaped(self.shape())
        })
    }

    /// The elements where the boolean `mask` holds, in row-major order. The two broadcast together.
    pub fn masked_select(&self, mask: &Tensor) -> Result<Tensor> {
        named("masked_select", || {
            check::has_dtype("mask", mask, DType::Bool)?;
            let shape = check::broadcast(self.shape(), mask.shape())?;
            self.expanded(&shape)?.compressed(&mask.expanded(&shape)?)
        })
    }

    /// For each element of `index`, the element that has the same index except along `axis`, where it has that value.
    pub fn gather_elements(&self, axis: isize, index: &Tensor) -> Result<Tensor> {
        named("gather_elements", || {
            let (axis, range) = self.index_along("gather_elements", axis, index)?;
            if index.dtype() == DType::I64 && !crate::autodiff::is_tracing() {
                return apply(&CheckAndTake { axis, range }, &[self, index]);
            }
            self.taken_along(axis, &range.positions(index)?)
        })
    }

    /// A copy with `src` stored where [`Tensor::gather_elements`] would read. Of repeated stores, the last wins.
    pub fn scatter(&self, axis: isize, index: &Tensor, src: impl Into<Operand>) -> Result<Tensor> {
        self.scattered("scatter", axis, index, src.into(), Combine::Store)
    }

    /// Like [`Tensor::scatter`], but adds `src`.
    pub fn scatter_add(&self, axis: isize, index: &Tensor, src: impl Into<Operand>) -> Result<Tensor> {
        self.scattered("scatter_add", axis, index, src.into(), Combine::Add)
    }

    /// Like [`Tensor::scatter`], but merges `src` with what is there.
    pub fn scatter_reduce(&self, axis: isize, index: &Tensor, src: impl Into<Operand>, how: Combine) -> Result<Tensor> {
        self.scattered("scatter", axis, index, src.into(), how)
    }

    /// A copy with `source` added where [`Tensor::gather`] would read.
    pub fn index_add(&self, axis: isize, indices: &Tensor, source: &Tensor) -> Result<Tensor> {
        named("index_add", || {
            let axis = check::real_axis("axis", axis, self.shape())?;
            check::has_shape("source", source, &slices_shape(self.shape(), axis, indices.shape()))?;
            let positions = CheckIndices::new("index_add", "indices", self.shape()[axis]).positions(indices)?;
            self.put(axis, Selection::Slices, &positions, &source.cast(self.dtype())?, true)
        })
    }

    /// The row-major positions of the non-zero elements. Their number depends on the data, so pending ops run.
    pub(crate) fn nonzero_positions(&self) -> Result<Tensor> {
        Tensor::from_array(index::true_positions(self.cast(DType::Bool)?.array()?)?)
    }

    /// The elements where `mask`, which is as large, holds.
    pub(crate) fn compressed(&self, mask: &Tensor) -> Result<Tensor> {
        if crate::autodiff::needs_plain_ops() || crate::device::gpu().is_some() {
            return self.reshaped(&[self.size()])?.taken(0, &mask.nonzero_positions()?);
        }
        let (x, mask) = (self.array()?, mask.array()?);
        Tensor::from_array(crate::runtime::blocking(x.size(), || index::compress(x, mask))?)
    }

    /// The `I64` index of each non-zero element, one per row, in row-major order.
    pub fn nonzero(&self) -> Result<Tensor> {
        named("nonzero", || Tensor::from_array(index::true_indices(self.cast(DType::Bool)?.array()?)?))
    }
}
