//! Adam and its relatives, which keep a running mean of the gradient and a measure of its size.

use super::step::Step;
use crate::{Result, Tensor};

impl Step<'_> {
    /// Updates the two moments, and the greatest second moment so far if there is a third slot.
    pub(super) fn adam_direction(&self, [beta1, beta2]: [f64; 2], epsilon: f64, nesterov: bool) -> Result<Tensor> {
        let mut first = self.mean(0, beta1, &self.gradient)?;
        if nesterov {
            first = self.times_plus(&first, beta1, &self.times(&self.gradient, 1.0 - beta1)?)?;
        }
        let mut second = self.mean_square(1, beta2, &self.gradient)?;
        if let Some(greatest) = self.slots.get(2) {
            second = self.stored(2, second.maximum(*greatest)?)?;
        }
        self.over_root(&first, &second, epsilon)
    }

    pub(super) fn adam(&self, betas: [f64; 2], epsilon: f64, nesterov: bool) -> Result<Tensor> {
        self.against(&self.adam_direction(betas, epsilon, nesterov)?, self.progress.correction())
    }

    /// One epsilon is added before the maximum is taken, and the other after.
    pub(super) fn adamax(&self, [beta1, beta2]: [f64; 2], [inner, outer]: [f64; 2]) -> Result<Tensor> {
        let first = self.mean(0, beta1, &self.gradient)?;
        let size = self.gradient.abs()?.add(self.number(inner))?;
        let greatest = self.stored(1, self.times(self.slots[1], beta2)?.maximum(size)?)?;
        self.against(&first.div(greatest.add(self.number(outer))?)?, (1.0 - self.progress.powers[0]).recip())
    }

    pub(super) fn nadam(&self, [beta1, beta2]: [f64; 2], epsilon: f64, momentum_decay: f64) -> Result<Tensor> {
        let momentum = |number: f64| beta1 * (1.0 - 0.5 * 0.96_f64.powf(number * momentum_decay));
        let (now, next) = (momentum(self.progress.number), momentum(self.progress.number + 1.0));
        let product = self.slots[2].item()?.to_f64() * now;
        self.slots[2].assign(product)?;
        let ahead = self.times(&self.mean(0, beta1, &self.gradient)?, next / (1.0 - product * next))?;
        let first = self.times_plus(&self.gradient, (1.0 - now) / (1.0 - product), &ahead)?;
        let root = self.progress.root();
        self.against(&self.over_root(&first, &self.mean_square(1, beta2, &self.gradient)?, epsilon * root)?, root)
    }

    pub(super) fn radam(&self, [beta1, beta2]: [f64; 2], epsilon: f64) -> Result<Tensor> {
        let (first, second) = (self.mean(0, beta1, &self.gradient)?, self.mean_square(1, beta2, &self.gradient)?);
        let [power1, power2] = self.progress.powers;
        // How many gradients the second moment amounts to: in the limit, and now.
        let limit = 2.0 / (1.0 - beta2) - 1.0;
        let length = limit - 2.0 * self.progress.number * power2 / (1.0 - power2);
        if length <= 5.0 {
            return self.against(&first, (1.0 - power1).recip());
        }
        let precision = |length: f64| (length - 4.0) * (length - 2.0) / length;
        let rectification = (precision(length) / precision(limit)).sqrt();
        self.against(&self.over_root(&first, &second, epsilon)?, rectification * self.progress.correction())
    }
}
