//! Forward-mode derivatives and whole Jacobians, both derived from the backward sweep.

use super::{Recording, Trace};
use crate::batching::vmap;
use crate::{Result, Shape, Tensor, capture, ops};

/// The rows of a Jacobian that one sweep gives. Its memory grows with their number.
const ROWS_TOGETHER: usize = 64;

impl Recording {
    /// A recording whose gradients are Jacobian-vector products: it takes a seed for each target of this one, and
    /// gives a result for each output.
    pub fn transposed(self) -> Result<Recording> {
        // The backward sweep is linear in its seeds, so its own gradient is the same wherever it is taken.
        capture::scope(|| {
            let mut trace = Trace::begin();
            let mut seeds = Vec::new();
            for (_, meta) in &self.outputs {
                seeds.push(Some(trace.leaf(&Tensor::scalar(1, meta.dtype).expanded(&meta.shape)?)?));
            }
            let gradients = self.gradients(&seeds)?;
            trace.finish(&gradients)
        })
    }

    /// For each output, its Jacobian in each target, with the axes of the output and then those of the target.
    /// The work grows with the number of elements of the outputs.
    pub fn jacobians(&self) -> Result<Vec<Vec<Tensor>>> {
        capture::scope(|| (0..self.outputs.len()).map(|output| self.jacobians_of(output)).collect())
    }

    /// The same as [`Recording::jacobians`], for work that grows with the number of elements of the targets.
    pub fn forward_jacobians(self) -> Result<Vec<Vec<Tensor>>> {
        capture::scope(|| {
            let mut by_output = vec![Vec::new(); self.outputs.len()];
            let ranks: Vec<_> = self.targets.iter().map(|target| target.1.shape.len()).collect();
            for (blocks, rank) in self.transposed()?.jacobians()?.into_iter().zip(ranks) {
                for (row, block) in by_output.iter_mut().zip(blocks) {
                    let axes: Vec<_> = (rank..block.rank()).chain(0..rank).map(|axis| axis as isize).collect();
                    row.push(block.permute(&axes)?.copy()?);
                }
            }
            Ok(by_output)
        })
    }

    fn jacobians_of(&self, output: usize) -> Result<Vec<Tensor>> {
        let meta = &self.outputs[output].1;
        let mut recording = self.clone();
        recording.select_outputs(&[output]);
        let positions: Vec<i64> = (0..meta.size() as i64).collect();
        let numbered = Tensor::from_slice(&positions, &meta.shape)?;
        let sweep = |position: Vec<Tensor>| recording.clone().gradients(&[Some(numbered.eq(&position[0])?)]);
        let mut rows = vec![Vec::new(); self.targets.len()];
        for positions in positions.chunks(ROWS_TOGETHER) {
            let gradients = vmap(sweep, &[Tensor::from_slice(positions, &[positions.len()])?])?;
            for (rows, gradient) in rows.iter_mut().zip(gradients) {
                rows.push(gradient.stacked(positions.len())?);
            }
        }
        let block = |(rows, (_, target)): (Vec<Tensor>, &(_, crate::value::Meta))| {
            let shape: Shape = meta.shape.iter().chain(&target.shape).copied().collect();
            if rows.is_empty() { Tensor::zeros(&shape, target.dtype) } else { ops::concat(&rows, 0)?.reshaped(&shape) }
        };
        rows.into_iter().zip(&self.targets).map(block).collect()
    }
}
