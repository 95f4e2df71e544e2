//! `f32` attention and its gradients, a block of queries at a time, so that the scores never leave the cache.
//!
//! The gradients compute the weights again rather than keep them. Keys that a mask hides from a whole block are
//! left out, where that provably changes nothing.

mod head;
mod panels;
mod steps;
mod visible;

use std::ops::Range;

use head::Head;
use panels::Matrix;
pub use steps::Step;
use steps::Steps;
use visible::Visible;

use crate::gemm::{Batch, NEIGHBOURS};
use crate::reduce::{Reduction, reduce};
use crate::threads::{self, for_ranges};
use crate::{Array, DType, Layout, Result, Shape};

/// The queries in a block.
const BLOCK: usize = NEIGHBOURS.len();

/// `weigh(softmax(score(queries @ keys))) @ values`, in the last two axes of arrays whose other axes broadcast.
pub struct Attention {
    batch: Shape,
    queries: usize,
    keys: usize,
    /// The width of a query or key, and that of a value.
    widths: [usize; 2],
    /// The queries, keys and values, each with one to a row.
    operands: [Array; 3],
    /// `score` and `weigh`; then, for the gradients, the steps before and after that of the softmax.
    steps: Vec<Steps>,
    visible: Visible,
}

fn transposed(x: &Array) -> Array {
    let rank = x.shape().len();
    x.permute(&(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Shape>())
}

/// `x` over the whole batch, with rows that are gapless.
fn by_rows(x: Array, batch: &[usize]) -> Result<Array> {
    assert!(x.dtype() == DType::F32 && x.size() > 0);
    let x = if x.strides().last() == Some(&1) { x } else { x.copied()? };
    let shape: Shape = batch.iter().chain(&x.shape()[x.shape().len() - 2..]).copied().collect();
    Ok(x.view(x.layout().broadcast(&shape)))
}

impl Attention {
    /// Whether the kernel takes these sizes, and is then faster than separate products.
    pub fn suits(queries: usize, keys: usize, widths: [usize; 2]) -> bool {
        /// Each thread keeps rearranged copies of one head's keys and values.
        const MAX_HEAD: usize = 1 << 26;
        queries >= 16 && keys >= 16 && !widths.contains(&0) && keys * (widths[0] + widths[1] + BLOCK) <= MAX_HEAD
    }

    /// `shape` is that of the scores. `operands` holds those of each list of steps in turn.
    pub fn new(
        shape: &[usize],
        [queries, keys, values]: [Array; 3],
        steps: &[Vec<Step>],
        mut operands: impl Iterator<Item = Array>,
    ) -> Result<Attention> {
        let (batch, sizes) = shape.split_at(shape.len() - 2);
        let [q, k, v] = [by_rows(queries, batch)?, by_rows(transposed(&keys), batch)?, by_rows(values, batch)?];
        let widths = [&q, &v].map(|x| x.shape()[shape.len() - 1]);
        assert!(q.shape().ends_with(&[sizes[0], widths[0]]) && k.shape().ends_with(&[sizes[1], widths[0]]));
        assert!(v.shape().ends_with(&[sizes[1], widths[1]]));
        let steps = steps.iter().map(|steps| Steps::new(steps, &mut operands, shape)).collect::<Result<Vec<_>>>()?;
        let visible = Visible::new(&steps, shape);
        let (queries, keys) = (sizes[0], sizes[1]);
        Ok(Attention { batch: batch.into(), queries, keys, widths, operands: [q, k, v], steps, visible })
    }

    fn heads(&self) -> usize {
        self.batch.iter().product()
    }

    /// Into how many parts the blocks of each head are dealt, so that every thread has work.
    fn parts(&self) -> usize {
        let (heads, threads) = (self.heads(), threads::count());
        if heads.is_multiple_of(threads) { 1 } else { (2 * threads).div_ceil(heads).min(self.queries.div_ceil(BLOCK)) }
    }

    /// Room for `layers` arrays like `operand`, with rows of `width`. Keeping its order of axes makes it free to
    /// join the heads again.
    fn room(&self, layers: usize, operand: &Array, width: usize) -> Result<Array> {
        let mut shape: Shape = [layers].iter().chain(operand.shape()).copied().collect();
        shape[self.batch.len() + 2] = width;
        let order: Shape = [0].into_iter().chain(operand.layout().order().iter().map(|axis| axis + 1)).collect();
        let room = Array::uninit(DType::F32, Layout::ordered(&shape, &order))?;
        assert!(width == 1 || room.strides().last() == Some(&1));
        Ok(room)
    }

    /// Calls `run` for each part of each head, with its blocks of queries and its matrix in each of `arrays`. Those
    /// have a leading axis, of one layer or of one for each part.
    fn for_heads<const N: usize>(
        &self,
        arrays: [&Array; N],
        run: impl Fn(&Head, &mut dyn Iterator<Item = Range<usize>>, [Matrix; N]) + Sync,
    ) {
        let (heads, parts) = (self.heads(), self.parts());
        let items: Shape = [parts].iter().chain(&self.batch).copied().collect();
        let operands = self.operands.each_ref().map(|operand| Batch::of(operand, &self.batch));
        let arrays = arrays.map(|array| Batch::of(array, &items));
        let cost = self.queries * self.keys * (self.widths[0] + self.widths[1]) / (8 * parts);
        for_ranges(heads * parts, cost, &|items| {
            for item in items {
                let (head, firsts) = (item % heads, (item / heads * BLOCK..self.queries).step_by(parts * BLOCK));
                run(
                    &Head::new(self, head, operands.each_ref().map(|batch| Matrix::of(batch, head))),
                    &mut firsts.map(|first| first..self.queries.min(first + BLOCK)),
                    arrays.each_ref().map(|batch| Matrix::of(batch, item)),
                );
            }
        });
    }

    pub fn forward(&self) -> Result<Array> {
        let out = self.room(1, &self.operands[0], self.widths[1])?;
        // SAFETY: the matrices have the head's sizes, and each part has its own rows of the new `out`.
        self.for_heads([&out], |head, blocks, [out]| unsafe { head.forward(blocks, out) });
        summed(out)
    }

    /// The gradients of the queries, keys and values, each over the whole batch. It needs all four lists of steps.
    pub fn gradients(&self, dy: Array) -> Result<[Array; 3]> {
        let ([q, k, v], [width, value_width], parts) = (&self.operands, self.widths, self.parts());
        let dy = by_rows(dy, &self.batch)?;
        assert!(dy.shape().ends_with(&[self.queries, value_width]) && self.steps.len() == 4);
        let [dq, dk, dv] = [self.room(1, q, width)?, self.room(parts, k, width)?, self.room(parts, v, value_width)?];
        // SAFETY: as above, and each part has its own layer of the new `dk` and `dv`.
        self.for_heads([&dy, &dq, &dk, &dv], |head, blocks, [dy, gradients @ ..]| unsafe {
            head.backward(blocks, dy, gradients)
        });
        Ok([summed(dq)?, transposed(&summed(dk)?), summed(dv)?])
    }
}

/// The sum of the layers.
fn summed(layers: Array) -> Result<Array> {
    let shape = Shape::from_slice(&layers.shape()[1..]);
    if layers.shape()[0] > 1 { reduce(Reduction::Sum, layers, &[0])? } else { layers }.reshape(&shape)
}
