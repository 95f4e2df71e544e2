//! Rules that follow the gradient or its sign, without dividing by its size.

use super::step::Step;
use crate::ops::select;
use crate::{Result, Tensor};

/// `x` moved towards zero by `amount`, but not past it.
pub(super) fn shrunk(x: &Tensor, amount: &Tensor) -> Result<Tensor> {
    x.sub(x.maximum(amount.neg()?)?.minimum(amount)?)
}

impl Step<'_> {
    /// Adds `fresh` to the decayed velocity in a slot, and gives the new velocity.
    pub(super) fn accelerated(&self, slot: usize, momentum: f64, fresh: &Tensor) -> Result<Tensor> {
        self.stored(slot, self.times_plus(self.slots[slot], momentum, fresh)?)
    }

    fn coasted(&self, velocity: Tensor, momentum: f64, nesterov: bool) -> Result<Tensor> {
        self.against(&if nesterov { self.times_plus(&velocity, momentum, &self.gradient)? } else { velocity }, 1.0)
    }

    pub(super) fn momentum(&self, momentum: f64, dampening: f64, nesterov: bool) -> Result<Tensor> {
        self.coasted(self.accelerated(0, momentum, &self.times(&self.gradient, 1.0 - dampening)?)?, momentum, nesterov)
    }

    /// A positive element of the second slot marks the first step, in which the velocity becomes the gradient.
    pub(super) fn marked_sgd(&self, momentum: f64, dampening: f64, nesterov: bool) -> Result<Tensor> {
        let is_first = self.slots[1].gt(0)?;
        self.stored(1, select(&is_first, 0, self.slots[1])?)?;
        let later = self.times_plus(self.slots[0], momentum, &self.times(&self.gradient, 1.0 - dampening)?)?;
        self.coasted(self.stored(0, select(&is_first, &self.gradient, later)?)?, momentum, nesterov)
    }

    /// A plain step at the given `rates`, which also scale both penalties.
    pub(super) fn proximal(&self, rates: &Tensor, l1: f64, l2: f64) -> Result<Tensor> {
        let mut moved = self.weight.sub(self.gradient.mul(rates)?)?;
        if l1 > 0.0 {
            moved = shrunk(&moved, &self.times(rates, l1)?)?;
        }
        if l2 == 0.0 { Ok(moved) } else { moved.div(self.times_plus(rates, l2, &self.number(1.0))?) }
    }

    pub(super) fn asgd(&self, lambd: f64, alpha: f64, t0: f64) -> Result<Tensor> {
        let (number, mu) = (self.progress.number, self.slots[0].item()?.to_f64());
        let eta = if number == 1.0 { self.rate } else { self.slots[1].item()?.to_f64() };
        let weight = self.times_plus(&self.gradient, -eta, &self.times(&self.weight, 1.0 - lambd * eta)?)?;
        self.mean(2, 1.0 - mu, &weight)?;
        self.slots[0].assign((number - t0).max(1.0).recip())?;
        self.slots[1].assign(self.rate / (1.0 + lambd * self.rate * number).powf(alpha))?;
        Ok(weight)
    }

    /// 1 where the gradient has the sign of its updated running mean, and -1 where it has the other.
    fn agreement(&self, beta: f64) -> Result<Tensor> {
        self.mean(0, beta, &self.gradient)?.sign()?.mul(self.gradient.sign()?)
    }

    pub(super) fn add_sign(&self, beta: f64, alpha: f64, strength: f64) -> Result<Tensor> {
        let factors = self.times_plus(&self.agreement(beta)?, strength, &self.number(alpha))?;
        self.against(&factors.mul(&self.gradient)?, 1.0)
    }

    pub(super) fn power_sign(&self, beta: f64, strength: f64) -> Result<Tensor> {
        self.against(&self.times(&self.agreement(beta)?, strength)?.exp()?.mul(&self.gradient)?, 1.0)
    }

    pub(super) fn rprop(&self, [less, more]: [f64; 2], [least, most]: [f64; 2]) -> Result<Tensor> {
        let zero = self.number(0.0);
        // The product of the gradients themselves could underflow.
        let agreement = self.gradient.sign()?.mul(self.slots[0].sign()?)?;
        let flips = agreement.lt(&zero)?;
        let growth = select(&agreement.gt(&zero)?, self.number(more), self.number(1.0))?;
        // A size of zero has not been set yet.
        let sizes = select(&self.slots[1].eq(&zero)?, self.number(self.rate), self.slots[1])?;
        let sizes = sizes.mul(select(&flips, self.number(less), growth)?)?;
        let sizes = self.stored(1, sizes.maximum(self.number(least))?.minimum(self.number(most))?)?;
        self.weight.sub(self.stored(0, select(&flips, zero, &self.gradient)?)?.sign()?.mul(sizes)?)
    }
}
