//! The element-wise steps around the softmax: scaling, masks and dropout.

use std::ops::Range;

use smallvec::SmallVec;

use crate::gemm::Batch;
use crate::simd::{Simd, Vector, for_places};
use crate::{Array, DType, Element, Result};

/// One step. A number is an `f32` array of one element. A mask broadcasts to the scores, and has their columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Takes a number, as does the next.
    Multiply,
    Divide,
    /// Takes an `f32` mask.
    Add,
    /// Takes a boolean mask, and the number for the places where it has this value.
    ReplaceWhere(bool),
}

/// A step with its operands, where `M` locates a mask.
enum Bound<M> {
    Scale(f32),
    Add(M),
    Replace(M, bool, f32),
}

pub(super) struct Steps {
    steps: Vec<Bound<Batch<f32>>>,
    /// Keeps the masks alive.
    pub(super) masks: Vec<Array>,
}

/// The steps for one head. A mask is its first row, and the bytes from one row to the next.
pub(super) struct HeadSteps(SmallVec<[Bound<(*const u8, isize)>; 4]>);

impl Steps {
    pub(super) fn new(steps: &[Step], operands: &mut dyn Iterator<Item = Array>, shape: &[usize]) -> Result<Steps> {
        let mut masks = Vec::new();
        let mut next = || operands.next().expect("each step has its operands");
        let number = |array: Array| f32::from_scalar(array.first());
        let mut mask = |array: Array, dtype: DType| {
            assert!(array.dtype() == dtype && array.shape().last() == shape.last());
            let array = if array.strides().last() == Some(&1) { array } else { array.copied()? };
            let batch = Batch::of(&array.view(array.layout().broadcast(shape)), &shape[..shape.len() - 2]);
            masks.push(array);
            Ok(batch)
        };
        let bound = |step: &Step| {
            Ok(match *step {
                Step::Multiply => Bound::Scale(number(next())),
                Step::Divide => Bound::Scale(number(next()).recip()),
                Step::Add => Bound::Add(mask(next(), DType::F32)?),
                Step::ReplaceWhere(value) => Bound::Replace(mask(next(), DType::Bool)?, value, number(next())),
            })
        };
        Ok(Steps { steps: steps.iter().map(bound).collect::<Result<_>>()?, masks })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The most by which the steps magnify a change in their input.
    pub(super) fn gain(&self) -> f32 {
        self.steps.iter().map(|step| if let Bound::Scale(factor) = step { factor.abs() } else { 1.0 }).product()
    }

    /// Whether zero stays zero, and moderate numbers stay finite.
    pub(super) fn keeps_zero(&self) -> bool {
        self.gain() < 1e6 && self.steps.iter().all(|step| matches!(step, Bound::Scale(_) | Bound::Replace(_, _, 0.0)))
    }

    pub(super) fn of_head(&self, head: usize) -> HeadSteps {
        let rows = |mask: &Batch<f32>, size: isize| {
            (mask.ptr.0.cast_const().cast::<u8>().wrapping_offset(mask.position(head) * size), mask.strides.0 * size)
        };
        let step = |step: &Bound<Batch<f32>>| match step {
            Bound::Scale(factor) => Bound::Scale(*factor),
            Bound::Add(mask) => Bound::Add(rows(mask, 4)),
            Bound::Replace(mask, value, number) => Bound::Replace(rows(mask, 1), *value, *number),
        };
        HeadSteps(self.steps.iter().map(step).collect())
    }
}

impl HeadSteps {
    /// Applies the steps to `columns` of `values`, which is row `row` of the head's scores.
    ///
    /// # Safety
    /// The row and columns must be inside the scores, and nothing else may access `values`.
    #[inline(always)]
    pub(super) unsafe fn apply<S: Simd>(&self, simd: S, row: usize, columns: &Range<usize>, values: *mut f32) {
        // SAFETY: the caller's contract, and the masks cover the scores.
        unsafe {
            for step in &self.0 {
                match *step {
                    Bound::Scale(factor) => for_places!(place in (simd, columns.clone()) {
                        place.store(values, place.load(values) * Vector::splat(simd, factor));
                    }),
                    Bound::Add((mask, stride)) => for_places!(place in (simd, columns.clone()) {
                        place.store(values, place.load(values) + place.load(mask.offset(row as isize * stride).cast()));
                    }),
                    Bound::Replace((mask, stride), value, number) => replace(
                        std::slice::from_raw_parts_mut(values.add(columns.start), columns.len()),
                        std::slice::from_raw_parts(
                            mask.offset(row as isize * stride).add(columns.start),
                            columns.len(),
                        ),
                        value,
                        number,
                    ),
                }
            }
        }
    }
}

#[inline(always)]
fn replace(values: &mut [f32], mask: &[u8], value: bool, number: f32) {
    for (x, &flag) in values.iter_mut().zip(mask) {
        *x = if (flag != 0) == value { number } else { *x };
    }
}
