//! Softmax and its logarithm.

use super::composite;
use crate::{Result, Tensor, check};

fn decomposed(x: &Tensor, axis: isize, log: bool) -> Result<Tensor> {
    let shifted = x.sub(x.amax(&[axis], true)?.detach()?)?;
    let powers = shifted.exp()?;
    let total = powers.sum(&[axis], true)?;
    if log { shifted.sub(total.log()?) } else { powers.div(total) }
}

impl Tensor {
    fn normalised(&self, axis: isize, log: bool) -> Result<Tensor> {
        check::floating("input", self)?;
        check::axis("axis", axis, self.shape())?;
        if self.size() == 0 {
            return self.copy();
        }
        decomposed(&self.cast(self.dtype().computed_as())?, axis, log)?.cast(self.dtype())
    }

    /// `exp(x)`, scaled so that each slice along `axis` sums to one.
    pub fn softmax(&self, axis: isize) -> Result<Tensor> {
        composite("softmax", || self.normalised(axis, false))
    }

    /// The logarithm of [`Tensor::softmax`], without its underflow.
    pub fn log_softmax(&self, axis: isize) -> Result<Tensor> {
        composite("log_softmax", || self.normalised(axis, true))
    }
}
