//! Finding the keys that the masks hide from a whole block of queries.

use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::BLOCK;
use super::steps::{HeadSteps, Steps};
use crate::gemm::panel_width;
use crate::layout::position;
use crate::simd::{self, Simd, Vector, dispatch, for_places};
use crate::softmax::greatest;
use crate::threads::for_ranges;
use crate::{Layout, Shape};

/// The keys that a block may see.
#[derive(Clone)]
pub(super) struct Span {
    /// It starts at a panel.
    pub(super) keys: Range<usize>,
    /// The masks put every other key at least this far below each query's best.
    gap: f32,
}

impl Span {
    /// Whether the other keys get weights of exactly zero, if no unmasked score exceeds `size` in magnitude.
    pub(super) fn holds_for(&self, size: f32) -> bool {
        // Softmax gives zero from 88 below the best. Two scores, and the rounding of each, may narrow the gap.
        4.0 * size + 200.0 < self.gap.min(1e30)
    }
}

/// The span of each block. Heads that share their masks share their spans.
pub(super) struct Visible {
    /// Empty if no key may be left out.
    spans: Vec<OnceLock<Option<Span>>>,
    /// From a head to the first of its spans.
    axes: SmallVec<[(usize, isize); 5]>,
}

impl Visible {
    pub(super) fn new(steps: &[Steps], shape: &[usize]) -> Visible {
        let (rank, masks) = (shape.len(), &steps[0].masks);
        let varies = |axis: usize| masks.iter().any(|mask| mask.layout().broadcast(shape).strides[axis] != 0);
        let mut distinct: Shape = (0..rank - 2).map(|axis| if varies(axis) { shape[axis] } else { 1 }).collect();
        distinct.push(shape[rank - 2].div_ceil(BLOCK));
        let layout = Layout::contiguous(&distinct);
        let count = if !masks.is_empty() && steps[1..].iter().all(Steps::keeps_zero) { layout.size() } else { 0 };
        let (batch, blocks, queries, keys) = (&shape[..rank - 2], distinct[rank - 2], shape[rank - 2], shape[rank - 1]);
        let heads: Shape = batch.iter().copied().chain([1]).collect();
        let axes = layout.slice(rank - 2, 0, 1, 1).broadcast(&heads).runs();
        let first_heads = Layout { shape: distinct[..rank - 2].into(), ..Layout::contiguous(batch) }.runs();
        let spans = vec![OnceLock::new(); count];
        for_ranges(count, 2 * BLOCK * keys, &|indices| {
            for index in indices {
                let (score, first) =
                    (&steps[0].of_head(position(&first_heads, index / blocks) as usize), index % blocks * BLOCK);
                // SAFETY: the block is inside the head's scores.
                let gaps = unsafe { dispatch!(simd => gaps(simd, score, first..queries.min(first + BLOCK), keys)) };
                spans[index].get_or_init(|| span_of(&gaps));
            }
        });
        Visible { spans, axes }
    }

    /// The span of a block of `head`, if it leaves out any key.
    pub(super) fn span(&self, head: usize, block: &Range<usize>) -> Option<&Span> {
        self.spans.get(position(&self.axes, head) as usize + block.start / BLOCK)?.get()?.as_ref()
    }
}

/// For each key, the least distance over the block from what the masks make of a zero score to the query's best.
#[inline(always)]
unsafe fn gaps<S: Simd>(simd: S, score: &HeadSteps, block: Range<usize>, keys: usize) -> Vec<f32> {
    let (mut gaps, mut scores) = (vec![f32::INFINITY; keys], vec![0.0; keys]);
    let zero = Vector::splat(simd, 0.0);
    for row in block {
        scores.fill(0.0);
        let (gaps, scores) = (gaps.as_mut_ptr(), scores.as_mut_ptr());
        // SAFETY: the caller's block is inside the scores, and both vectors have a place for each key.
        unsafe {
            score.apply(simd, row, &(0..keys), scores);
            let best = Vector::splat(simd, greatest(simd, scores, keys));
            for_places!(place in (simd, 0..keys) {
                // A NaN counts as no gap.
                let (gap, least) = (best - place.load(scores), place.load(gaps));
                let gap = zero.if_less(gap, gap, zero);
                place.store(gaps, gap.if_less(least, gap, least));
            });
        }
    }
    gaps
}

fn span_of(gaps: &[f32]) -> Option<Span> {
    /// Masks that are meant to hide use -10,000 or less; position biases are far smaller.
    const HIDDEN: f32 = 1000.0;
    let is_seen = |&gap: &f32| gap < HIDDEN;
    let start = gaps.iter().position(is_seen).map_or(0, |first| first - first % panel_width());
    let end = gaps.iter().rposition(is_seen).map_or(gaps.len(), |last| last + 1);
    let end = end.next_multiple_of(simd::lanes()).min(gaps.len());
    let gap = gaps[..start].iter().chain(&gaps[end..]).copied().reduce(f32::min)?;
    Some(Span { keys: start..end, gap })
}
