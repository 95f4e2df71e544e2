//! Subscripts, with NumPy's rules for basic and advanced indexing, and assignment.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::gather::{CheckIndices, Selection};
use super::operand::kind;
use super::view::inverse;
use super::{composite, named};
use crate::check::Tuple;
use crate::{DType, Error, ErrorKind, Operand, Result, Shape, Tensor, check, ensure};

/// One item of a subscript. Negative positions count from the end.
#[derive(Clone, Debug)]
pub enum Index {
    /// One position; the axis goes.
    At(isize),
    /// As a Python slice. Bounds beyond the axis are clipped.
    Slice {
        start: Option<isize>,
        stop: Option<isize>,
        step: isize,
    },
    NewAxis,
    /// As many whole axes as the other items leave.
    Ellipsis,
    /// Integer positions along one axis, or a boolean mask over as many axes as it has.
    Tensor(Tensor),
}

macro_rules! index_from {
    ($($type:ty, |$value:pat_param| $index:expr;)*) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Index {
                $index
            }
        }
    )*};
}
index_from! {
    isize, |position| Index::At(position);
    Range<isize>, |range| Index::Slice { start: Some(range.start), stop: Some(range.end), step: 1 };
    RangeFrom<isize>, |range| Index::Slice { start: Some(range.start), stop: None, step: 1 };
    RangeTo<isize>, |range| Index::Slice { start: None, stop: Some(range.end), step: 1 };
    RangeFull, |_| Index::Slice { start: None, stop: None, step: 1 };
    &Tensor, |tensor| Index::Tensor(tensor.clone());
}

impl Index {
    /// The subscript that `strided_slice` spells with bit masks: begin, end, ellipsis, new axis and shrink.
    pub fn masked(begin: &[isize], end: &[isize], strides: &[isize], masks: [u64; 5]) -> Result<Vec<Index>> {
        let lens = [begin.len(), end.len(), strides.len()];
        ensure!(lens == [lens[0]; 3], Value, "'begin', 'end' and 'strides' must be equally long, got lengths {lens:?}");
        let item = |at: usize| match masks.map(|mask| at < 64 && mask >> at & 1 == 1) {
            [_, _, true, _, _] => Index::Ellipsis,
            [_, _, _, true, _] => Index::NewAxis,
            [_, _, _, _, true] => Index::At(begin[at]),
            [from_first, to_last, ..] => Index::Slice {
                start: (!from_first).then_some(begin[at]),
                stop: (!to_last).then_some(end[at]),
                step: strides[at],
            },
        };
        Ok((0..begin.len()).map(item).collect())
    }

    /// How many axes of the tensor the item consumes.
    fn axes(&self) -> usize {
        match self {
            Index::NewAxis | Index::Ellipsis => 0,
            Index::Tensor(mask) if mask.dtype() == DType::Bool => mask.rank(),
            _ => 1,
        }
    }
}

/// The start and length of a slice of `size` positions.
fn clip(start: Option<isize>, stop: Option<isize>, step: isize, size: usize) -> (usize, usize) {
    let size = size as isize;
    let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
    let bound = |given: Option<isize>, default| {
        given.map_or(default, |at| (if at < 0 { at + size } else { at }).clamp(low, high))
    };
    let (start, stop) =
        if step > 0 { (bound(start, low), bound(stop, high)) } else { (bound(start, high), bound(stop, low)) };
    (start.max(0) as usize, (((stop - start) * step.signum()).max(0) as usize).div_ceil(step.unsigned_abs()))
}

/// A subscript resolved against a tensor.
struct Resolved {
    /// The tensor after the basic items.
    view: Tensor,
    /// The tensor items, each with the first axis of `view` that it covers.
    advanced: Vec<(usize, Tensor)>,
    /// Whether basic items stand between the advanced ones, which sends the advanced axes to the front.
    is_separated: bool,
}

/// The advanced items as one gather from the view, once its axes are in `order` and reshaped to `merged`.
struct Gather {
    order: Shape,
    merged: Shape,
    axis: usize,
    positions: Tensor,
}

fn resolve(x: &Tensor, items: &[Index]) -> Result<Resolved> {
    let consumed: usize = items.iter().map(Index::axes).sum();
    ensure!(consumed <= x.rank(), Index, "too many indices for shape {}: got {consumed}", Tuple(x.shape()));
    let ellipses = items.iter().filter(|item| matches!(item, Index::Ellipsis)).count();
    ensure!(ellipses <= 1, Index, "a subscript can have only one ellipsis, got {ellipses}");
    let (mut view, mut advanced) = (x.clone(), Vec::new());
    // The next axis of the view, and of the original.
    let (mut axis, mut original) = (0, 0);
    for item in items {
        match item {
            &Index::At(position) => {
                let size = view.shape()[axis] as isize;
                ensure!(
                    (-size..size).contains(&position),
                    Index,
                    "index {position} is out of range for axis {original} of shape {}",
                    Tuple(x.shape())
                );
                view = view.at(axis, position.rem_euclid(size) as usize)?;
            }
            &Index::Slice { start, stop, step } => {
                ensure!(step != 0, Value, "the step of a slice must not be zero");
                let (start, len) = clip(start, stop, step, view.shape()[axis]);
                if len != view.shape()[axis] || step != 1 {
                    view = view.sliced(axis, start, len, step)?;
                }
                axis += 1;
            }
            Index::NewAxis => (view, axis) = (view.unsqueeze(axis as isize)?, axis + 1),
            Index::Ellipsis => (axis, original) = (axis + x.rank() - consumed, original + x.rank() - consumed),
            Index::Tensor(mask) if mask.dtype() == DType::Bool => {
                let covered = &view.shape()[axis..axis + mask.rank()];
                ensure!(
                    mask.shape() == covered,
                    Index,
                    "a mask must have the shape {} of the axes it covers, got {}",
                    Tuple(covered),
                    Tuple(mask.shape())
                );
                let mask = if mask.rank() > 0 { mask.clone() } else { mask.reshaped(&[1])? };
                view = if item.axes() > 0 { view } else { view.unsqueeze(axis as isize)? };
                advanced.push((axis, mask.clone()));
                axis += mask.rank();
            }
            Index::Tensor(indices) => {
                ensure!(
                    indices.dtype().is_integer(),
                    Index,
                    "a tensor in a subscript must hold integers or booleans, got {}",
                    indices.dtype()
                );
                advanced.push((axis, indices.clone()));
                axis += 1;
            }
        }
        original += item.axes();
    }
    let is_advanced = |item: &Index| matches!(item, Index::At(_) | Index::Tensor(_));
    let groups = items.chunk_by(|a, b| is_advanced(a) == is_advanced(b)).filter(|group| is_advanced(&group[0]));
    Ok(Resolved { view, advanced, is_separated: groups.count() > 1 })
}

impl Resolved {
    fn gather(&self) -> Result<Gather> {
        let shape = self.view.shape();
        let (mut covered, mut flat) = (Shape::new(), None::<Tensor>);
        for (axis, item) in &self.advanced {
            let (axes, positions) = match item.dtype() {
                DType::Bool => (*axis..axis + item.rank(), item.nonzero_positions()?),
                _ => (*axis..axis + 1, CheckIndices::new("index", "index", shape[*axis]).positions(item)?),
            };
            flat = Some(match flat {
                Some(outer) => {
                    let (a, b) = (outer.shape(), positions.shape());
                    ensure!(
                        check::broadcast(a, b).is_ok(),
                        Index,
                        "the indices must broadcast together, got shapes {} and {}",
                        Tuple(a),
                        Tuple(b)
                    );
                    outer.mul_add(shape[axes.clone()].iter().product::<usize>(), positions)?
                }
                None => positions,
            });
            covered.extend(axes);
        }
        let axis = if self.is_separated { 0 } else { covered[0] };
        let mut order: Shape = (0..shape.len()).filter(|axis| !covered.contains(axis)).collect();
        let mut merged: Shape = order.iter().map(|&axis| shape[axis]).collect();
        merged.insert(axis, covered.iter().map(|&axis| shape[axis]).product());
        order.insert_from_slice(axis, &covered);
        Ok(Gather { order, merged, axis, positions: flat.expect("there is an advanced item") })
    }

    /// The view's elements with `value` stored in, or added to, those that the advanced items select.
    fn updated(&self, value: Operand, add: bool) -> Result<Tensor> {
        let Gather { order, merged, axis, positions } = self.gather()?;
        let selected: Shape =
            merged[..axis].iter().chain(positions.shape()).chain(&merged[axis + 1..]).copied().collect();
        let updates = fitted(value, &selected, self.view.dtype())?;
        let arranged = self.view.permuted(&order)?;
        let updated = arranged.reshaped(&merged)?.put(axis, Selection::Slices, &positions, &updates, add)?;
        updated.reshaped(arranged.shape())?.permuted(&inverse(&order))
    }
}

/// `value` as `dtype`, repeated to `shape`. It may have surplus leading axes of size one.
fn fitted(value: Operand, shape: &[usize], dtype: DType) -> Result<Tensor> {
    let mut value = value.into_dtype(dtype)?;
    let surplus = value.rank().saturating_sub(shape.len());
    if surplus > 0 && value.shape()[..surplus].iter().all(|&size| size == 1) {
        value = value.reshaped(&value.shape()[surplus..])?;
    }
    check::broadcasts_to("value", &value, shape)?;
    value.expanded(shape)
}

impl Tensor {
    /// The elements that a subscript selects: a view, unless the subscript holds a tensor.
    pub fn get(&self, items: &[Index]) -> Result<Tensor> {
        named("index", || {
            let resolved = resolve(self, items)?;
            if resolved.advanced.is_empty() {
                return Ok(resolved.view);
            }
            let Gather { order, merged, axis, positions } = resolved.gather()?;
            let arranged = if order.is_sorted() { resolved.view } else { resolved.view.permuted(&order)? };
            arranged.reshaped(&merged)?.taken(axis, &positions)
        })
    }

    /// Writes `value`, cast and broadcast as needed, to the elements that a subscript selects.
    pub fn set(&self, items: &[Index], value: impl Into<Operand>) -> Result<()> {
        let value = value.into();
        composite("index", || {
            let resolved = resolve(self, items)?;
            let view = &resolved.view;
            match &resolved.advanced[..] {
                [] => return view.assign(value),
                // One value under a mask needs no positions, and so no flush.
                [(axis, mask)] if mask.dtype() == DType::Bool && value.shape().is_empty() => {
                    let mut shape = Shape::from_slice(mask.shape());
                    shape.resize(view.rank() - axis, 1);
                    return view.write(&view.masked_fill(&mask.reshaped(&shape)?, value)?);
                }
                _ => {}
            }
            view.write(&resolved.updated(value, false)?)
        })
    }

    /// A copy with `value` written to the elements that a subscript selects.
    pub fn replaced(&self, items: &[Index], value: impl Into<Operand>) -> Result<Tensor> {
        let result = self.copy()?;
        result.set(items, value).map(|()| result)
    }

    /// A copy with `values` stored in, or added to, the elements that a subscript of tensors selects.
    pub fn index_put(&self, indices: &[Tensor], values: impl Into<Operand>, add: bool) -> Result<Tensor> {
        composite("index_put", || {
            ensure!(!indices.is_empty(), Value, "'indices' must not be empty");
            let item = |index: &Tensor| match index.dtype() {
                DType::U8 => index.cast(DType::Bool).map(Index::Tensor),
                _ => Ok(index.into()),
            };
            let items = indices.iter().map(item).collect::<Result<Vec<_>>>()?;
            resolve(self, &items)?.updated(values.into(), add)?.reshaped(self.shape())
        })
    }

    /// Writes `value`, cast and broadcast as needed, to all the elements.
    pub fn assign(&self, value: impl Into<Operand>) -> Result<()> {
        named("assign", || self.write(&fitted(value.into(), self.shape(), self.dtype())?))
    }

    /// Whether `result` could be that of an op in place: it has this shape, and a dtype of no higher kind.
    pub fn can_update(&self, result: &Tensor) -> bool {
        self.shape() == result.shape() && kind(result.dtype()) <= kind(self.dtype())
    }

    /// Writes the result of an op on this tensor back to it, if it [can](Tensor::can_update).
    pub fn update(&self, result: &Tensor) -> Result<()> {
        if !self.can_update(result) {
            let kind = if self.shape() == result.shape() { ErrorKind::Type } else { ErrorKind::Mismatch };
            return Err(Error::new(kind, format!("an op in place cannot store its result {result:?} in {self:?}")));
        }
        self.write(&result.cast(self.dtype())?)
    }
}
