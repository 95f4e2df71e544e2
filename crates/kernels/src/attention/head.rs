//! The work on one head.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::SmallVec;

use super::panels::{Matrix, Panels};
use super::steps::HeadSteps;
use super::{Attention, BLOCK};
use crate::gemm::packed_len;
use crate::memory::Scratch;
use crate::simd::{MAX_LANES, Simd, dispatch};
use crate::softmax::{row_gradient, rows_together, scaled_softmax};

/// Values and gradients up to this size cannot overflow a product, which a weight of zero would turn into NaN.
const MODERATE: f32 = 1e12;

pub(super) struct Head<'a> {
    all: &'a Attention,
    index: usize,
    operands: [Matrix; 3],
    steps: SmallVec<[HeadSteps; 4]>,
    /// A bound on the scaled scores, or NaN if the operands are not all moderate.
    score_size: OnceCell<f32>,
}

impl<'a> Head<'a> {
    pub(super) fn new(all: &'a Attention, index: usize, operands: [Matrix; 3]) -> Head<'a> {
        let steps = all.steps.iter().map(|steps| steps.of_head(index)).collect();
        Head { all, index, operands, steps, score_size: OnceCell::new() }
    }

    /// Rows of scores are an odd number of cache lines apart, so that a column does not fall into one cache set.
    fn stride(&self) -> usize {
        (self.all.keys.div_ceil(MAX_LANES) | 1) * MAX_LANES
    }

    /// Takes a block of scores from `room`.
    fn scores(&self, room: &mut *mut f32) -> Matrix {
        let ptr = std::mem::replace(room, room.wrapping_add(BLOCK * self.stride()));
        Matrix { ptr, strides: (self.stride() as isize, 1) }
    }

    /// The keys outside which all weights of `block` are zero, and multiply only finite numbers.
    unsafe fn keys_of(&self, block: &Range<usize>, dy: Option<Matrix>) -> Range<usize> {
        let (&Attention { queries, keys, widths, .. }, [q, k, v]) = (self.all, self.operands);
        // SAFETY: the matrices have these sizes.
        unsafe {
            let score_size = || {
                let sizes =
                    [q.magnitude(queries, widths[0]), k.magnitude(keys, widths[0]), v.magnitude(keys, widths[1])];
                let bound = self.all.steps[0].gain() * widths[0] as f32 * sizes[0] * sizes[1];
                if sizes.iter().all(|&size| size < MODERATE) { bound } else { f32::NAN }
            };
            let span = self.all.visible.span(self.index, block);
            span.filter(|span| span.holds_for(*self.score_size.get_or_init(score_size)))
                .filter(|_| dy.is_none_or(|dy| dy.magnitude(block.len(), widths[1]) < MODERATE))
                .map_or(0..keys, |span| span.keys.clone())
        }
    }

    /// Turns the products of `block` into probabilities, and writes the weights, which may be the same matrix.
    #[inline(always)]
    unsafe fn weigh<S: Simd>(
        &self,
        simd: S,
        block: &Range<usize>,
        keys: &Range<usize>,
        [scores, weights]: [Matrix; 2],
    ) {
        // SAFETY: the contract of `forward` or `backward`, whose scratch holds both matrices.
        unsafe {
            let together = rows_together(keys.len());
            for top in (0..block.len()).step_by(together) {
                let (rows, first) = (top..block.len().min(top + together), scores.row(top).add(keys.start));
                for i in rows.clone() {
                    self.steps[0].apply(simd, block.start + i, keys, scores.row(i));
                }
                scaled_softmax(simd, first, (rows.len(), self.stride()), keys.len(), 1.0, first);
                for i in rows {
                    if weights.ptr != scores.ptr {
                        weights
                            .row(i)
                            .add(keys.start)
                            .copy_from_nonoverlapping(scores.row(i).add(keys.start), keys.len());
                    }
                    self.steps[1].apply(simd, block.start + i, keys, weights.row(i));
                }
            }
        }
    }

    /// Turns the gradient of the weights of `block` into that of its products.
    #[inline(always)]
    unsafe fn unweigh<S: Simd>(
        &self,
        simd: S,
        block: &Range<usize>,
        keys: &Range<usize>,
        [scores, slopes]: [Matrix; 2],
    ) {
        // SAFETY: the contract of `backward`, whose scratch holds both matrices.
        unsafe {
            for (i, query) in block.clone().enumerate() {
                let first = slopes.row(i).add(keys.start);
                self.steps[2].apply(simd, query, keys, slopes.row(i));
                row_gradient(simd, first, scores.row(i).add(keys.start), keys.len(), false, first);
                self.steps[3].apply(simd, query, keys, slopes.row(i));
            }
        }
    }

    /// # Safety
    /// The blocks must be the head's, and nothing else may access their rows of `out`.
    pub(super) unsafe fn forward(&self, blocks: &mut dyn Iterator<Item = Range<usize>>, out: Matrix) {
        let (count, [width, value_width], [q, k, v]) = (self.all.keys, self.all.widths, self.operands);
        let len = BLOCK * self.stride() + packed_len(width, count) + packed_len(count, value_width);
        let scratch = Scratch::of::<f32>(len);
        let room = &mut scratch.ptr();
        let scores = self.scores(room);
        // SAFETY: the caller's contract, and the scratch was sized for what is taken from it.
        unsafe {
            let (k_across, v) =
                (Panels::new(k.transposed(), width, count, room), Panels::new(v, count, value_width, room));
            for block in blocks {
                let (rows, keys) = (0..block.len(), self.keys_of(&block, None));
                k_across.multiply(q.below(block.start), [rows.clone(), 0..width, keys.clone()], scores, false);
                let (block, seen) = (&block, &keys);
                dispatch!(simd => self.weigh(simd, block, seen, [scores; 2]));
                v.multiply(scores, [rows, keys, 0..value_width], out.below(block.start), false);
            }
        }
    }

    /// # Safety
    /// The blocks must be the head's, and nothing else may access their rows of `dq`, or `dk` or `dv`.
    pub(super) unsafe fn backward(
        &self,
        blocks: &mut dyn Iterator<Item = Range<usize>>,
        dy: Matrix,
        [dq, dk, dv]: [Matrix; 3],
    ) {
        let (count, [width, value_width], [q, k, v]) = (self.all.keys, self.all.widths, self.operands);
        let packed = [(width, count), (value_width, count), (count, width), (BLOCK, width), (BLOCK, value_width)];
        let len = 3 * BLOCK * self.stride() + packed.iter().map(|size| packed_len(size.0, size.1)).sum::<usize>();
        let scratch = Scratch::of::<f32>(len);
        let room = &mut scratch.ptr();
        let (scores, slopes) = (self.scores(room), self.scores(room));
        let weights = if self.all.steps[1].is_empty() { scores } else { self.scores(room) };
        // SAFETY: the caller's contract, and the scratch was sized for what is taken from it.
        unsafe {
            let k_across = Panels::new(k.transposed(), width, count, room);
            let v_across = Panels::new(v.transposed(), value_width, count, room);
            let k = Panels::new(k, count, width, room);
            for key in 0..count {
                dk.row(key).write_bytes(0, width);
                dv.row(key).write_bytes(0, value_width);
            }
            for block in blocks {
                let (q, dy, room) = (q.below(block.start), dy.below(block.start), &mut { *room });
                let (rows, keys) = (0..block.len(), self.keys_of(&block, Some(dy)));
                let (block, seen) = (&block, &keys);
                k_across.multiply(q, [rows.clone(), 0..width, keys.clone()], scores, false);
                dispatch!(simd => self.weigh(simd, block, seen, [scores, weights]));
                let sizes = [keys.clone(), rows.clone(), 0..value_width];
                Panels::new(dy, rows.len(), value_width, room).multiply(weights.transposed(), sizes, dv, true);
                v_across.multiply(dy, [rows.clone(), 0..value_width, keys.clone()], slopes, false);
                dispatch!(simd => self.unweigh(simd, block, seen, [scores, slopes]));
                k.multiply(slopes, [rows.clone(), keys.clone(), 0..width], dq.below(block.start), false);
                Panels::new(q, rows.len(), width, room).multiply(slopes.transposed(), [keys, rows, 0..width], dk, true);
            }
        }
    }
}
