//! Rules that divide by a sum or a running mean of squared gradients: Adagrad, FTRL, Adadelta and RMSProp.

use super::descent::shrunk;
use super::step::Step;
use crate::{Result, Tensor};

/// The least divisor. It keeps a weight that has only had zero gradients from becoming 0 / 0.
const TINY: f64 = 1e-30;

impl Step<'_> {
    /// Adds the squared gradient to a slot.
    fn sum_of_squares(&self, slot: usize) -> Result<Tensor> {
        self.stored(slot, self.gradient.mul_add(&self.gradient, self.slots[slot])?)
    }

    pub(super) fn adagrad_direction(&self, epsilon: f64, accumulates: bool) -> Result<Tensor> {
        let squares = if accumulates { self.sum_of_squares(0)? } else { self.slots[0].clone() };
        self.over_root(&self.gradient, &squares, epsilon.max(TINY))
    }

    pub(super) fn proximal_adagrad(&self, l1: f64, l2: f64) -> Result<Tensor> {
        self.proximal(&self.over_root(&self.number(self.rate), &self.sum_of_squares(0)?, TINY)?, l1, l2)
    }

    pub(super) fn dual_averaging(&self, l1: f64, l2: f64) -> Result<Tensor> {
        let (number, sum) = (self.progress.number, self.accelerated(0, 1.0, &self.gradient)?);
        let pull = self.times(&shrunk(&sum, &self.number(l1 * number))?, -self.rate)?;
        self.over_root(&pull, &self.sum_of_squares(1)?, (l2 * number * self.rate).max(TINY))
    }

    pub(super) fn ftrl(&self, l1: f64, l2: f64, power: f64, shrinkage: f64) -> Result<Tensor> {
        let stiffness = |squares: &Tensor| self.times(&squares.pow(-power)?, self.rate.recip());
        let before = stiffness(&self.slots[0].copy()?)?;
        let after = stiffness(&self.sum_of_squares(0)?)?;
        let pull = before.sub(&after)?.add(self.number(2.0 * shrinkage))?.mul_add(&self.weight, &self.gradient)?;
        let linear = self.accelerated(1, 1.0, &pull)?;
        shrunk(&linear, &self.number(l1))?.neg()?.div(after.add(self.number((2.0 * l2).max(TINY)))?)
    }

    pub(super) fn adadelta(&self, rho: f64, epsilon: f64) -> Result<Tensor> {
        let epsilon = self.number(epsilon.max(TINY));
        let ratio = self.slots[1].add(&epsilon)?.div(self.mean_square(0, rho, &self.gradient)?.add(&epsilon)?)?;
        let direction = ratio.sqrt()?.mul(&self.gradient)?;
        self.mean_square(1, rho, &direction)?;
        self.against(&direction, 1.0)
    }

    /// The gradient's mean square or, if there is a third slot for its mean, its variance.
    fn spread(&self, decay: f64) -> Result<Tensor> {
        let squares = self.mean_square(0, decay, &self.gradient)?;
        if self.slots.len() < 3 {
            return Ok(squares);
        }
        // Rounding can take the variance of a steady gradient below zero.
        squares.sub(self.mean(2, decay, &self.gradient)?.square()?)?.maximum(self.number(0.0))
    }

    pub(super) fn rms_prop(&self, decay: f64, momentum: f64, epsilon: f64) -> Result<Tensor> {
        let size = self.spread(decay)?.add(self.number(epsilon))?.sqrt()?;
        self.weight.sub(self.accelerated(1, momentum, &self.times(&self.gradient, self.rate)?.div(size)?)?)
    }

    pub(super) fn mint_rms_prop(&self, decay: f64, momentum: f64, epsilon: f64) -> Result<Tensor> {
        let direction = self.over_root(&self.gradient, &self.spread(decay)?, epsilon)?;
        self.against(&if momentum > 0.0 { self.accelerated(1, momentum, &direction)? } else { direction }, 1.0)
    }
}
