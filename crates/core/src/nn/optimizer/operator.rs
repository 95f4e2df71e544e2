//! One rule applied to one weight whose state the caller holds, as the `Apply*` operators do.

use super::step::{Constants, Progress};
use super::{Rule, Update};
use crate::check::Tuple;
use crate::ops::Combine;
use crate::{DType, Result, Tensor, autodiff, capture, check, ensure};

/// The rows of a weight that a gradient is for. The gradients of a row that is listed twice are added.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    All,
    /// The other rows and their state stay as they are.
    Only(&'a Tensor),
    /// The other rows have a gradient of zero.
    Nonzero(&'a Tensor),
}

/// The arguments of one update.
#[derive(Clone, Copy, Debug)]
pub struct Application<'a> {
    /// The weight, and then one tensor for each of [`Rule::slots`].
    pub state: &'a [Tensor],
    pub gradient: &'a Tensor,
    pub rows: Rows<'a>,
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// The factor on the gradient.
    pub scale: f64,
    /// The betas to the power of the step, or zero for a moment whose bias is not corrected.
    pub powers: [f64; 2],
    /// The number of this step, from one.
    pub step: f64,
}

/// `len` rows, each the sum of those of `gradient` that `indices` sends to it.
fn summed(gradient: &Tensor, indices: &Tensor, len: usize) -> Result<Tensor> {
    Tensor::zeros(&[&[len], &gradient.shape()[1..]].concat(), gradient.dtype())?.index_add(0, indices, gradient)
}

impl Application<'_> {
    fn check(&self, rule: &Rule) -> Result<()> {
        let (slots, given) = (rule.slots(), self.state.len());
        ensure!(given == slots.len() + 1, Value, "there must be {} tensors to update, got {given}", slots.len() + 1);
        let weight = &self.state[0];
        for x in self.state.iter().chain([self.gradient]) {
            ensure!(x.dtype() != DType::Bool, Type, "the tensors must hold numbers, got dtype Bool");
            ensure!(weight.dtype().is_complex() || !x.dtype().is_complex(), Type, "a real 'var' cannot take {x:?}");
        }
        for (slot, x) in slots.iter().zip(&self.state[1..]) {
            check::has_shape(slot.name(), x, &slot.shape(weight.shape()))?;
        }
        rule.check_rate(self.learning_rate)?;
        let (Rows::Only(indices) | Rows::Nonzero(indices)) = self.rows else {
            return check::has_shape("grad", self.gradient, weight.shape());
        };
        check::integer("indices", indices)?;
        check::rank("indices", indices, 1)?;
        ensure!(weight.rank() > 0, Value, "'var' must have at least one axis, got shape {}", Tuple(weight.shape()));
        check::has_shape("grad", self.gradient, &[indices.shape(), &weight.shape()[1..]].concat())
    }

    fn run(&self, rule: &Rule) -> Result<Vec<Tensor>> {
        let dtype = self.state[0].dtype();
        let dtype = if dtype.is_inexact() { dtype.computed_as() } else { DType::F64 };
        let gradient = self.gradient.cast(dtype)?;
        let (gradient, rows) = match self.rows {
            Rows::All => (gradient, None),
            Rows::Nonzero(indices) => (summed(&gradient, indices, self.state[0].shape()[0])?, None),
            Rows::Only(indices) => {
                let (rows, places) = indices.unique(true, None, DType::I64)?;
                let least = rows.to_vec::<i64>()?.first().copied().unwrap_or_default();
                ensure!(least >= 0, Bounds, "'indices' must not be negative, got {least}");
                (summed(&gradient, &places, rows.size())?, Some(rows))
            }
        };
        // The rule works on wide copies, so that nothing is written unless all of it succeeds.
        let copy = |x: &Tensor| rows.as_ref().map_or_else(|| x.copy(), |rows| x.gather(rows, 0))?.cast(dtype);
        let copies = self.state.iter().map(copy).collect::<Result<Vec<_>>>()?;
        let Application { learning_rate, weight_decay, scale, powers, step, .. } = *self;
        let (weight, gradient, slots) = (&copies[0], &gradient, copies[1..].iter().collect::<Vec<_>>());
        let update = Update { weight, gradient, learning_rate, weight_decay, centralize: false, maximize: false };
        rule.update(&Constants::default(), &update, &slots, Progress { number: step, scale, powers })?;
        let store = |(x, updated): (&Tensor, &Tensor)| {
            let updated = updated.cast(x.dtype())?;
            x.assign(if let Some(rows) = &rows { x.scatter_slices(rows, &updated, Combine::Store)? } else { updated })?;
            x.copy()
        };
        self.state.iter().zip(&copies).map(store).collect()
    }
}

impl Rule {
    /// Updates a weight and its state in place, and gives their new values. Unlike a [step](Rule::step), it takes
    /// any settings and any dtype of numbers.
    pub fn apply(&self, application: &Application) -> Result<Vec<Tensor>> {
        application.check(self)?;
        capture::scope(|| autodiff::no_grad(|| application.run(self)))
    }
}
