//! Optimizer steps, with MindSpore's formulas and state.
//!
//! Whatever is the same for all elements is worked out before any op is recorded, so that each weight's update
//! is one chain of element-wise ops, which the planner fuses into one pass.

use rustc_hash::FxHashMap;

use crate::check::Tuple;
use crate::ops::composite;
use crate::ops::update::{Coefficients, update_weight};
use crate::{DType, Result, Tensor, autodiff, check, ensure};

/// How gradients move weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// `accum = momentum * accum + (1 - dampening) * gradient`, which starts as the first gradient.
    Sgd { momentum: f64, dampening: f64, nesterov: bool },
    /// `moments = momentum * moments + gradient`.
    Momentum { momentum: f64, nesterov: bool },
    /// Adam, with `epsilon` added to the root of the second moment before its bias is corrected.
    Adam { betas: [f64; 2], epsilon: f64, nesterov: bool, amsgrad: bool },
    /// Adam without bias correction, whose weight decay bypasses the moments.
    AdamWeightDecay { betas: [f64; 2], epsilon: f64 },
    /// [`Rule::Sgd`] with PyTorch's state. With `maximize`, it climbs the gradient.
    MintSgd { momentum: f64, dampening: f64, nesterov: bool, maximize: bool },
    /// PyTorch's Adam, which adds `epsilon` after the bias is corrected. If `decoupled`, it is AdamW.
    MintAdam { betas: [f64; 2], epsilon: f64, amsgrad: bool, decoupled: bool, maximize: bool },
}

/// One weight's part in a step.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    pub weight: &'a Tensor,
    pub gradient: &'a Tensor,
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// Whether a convolution kernel's gradient has its mean for each output channel taken off.
    pub centralize: bool,
}

/// What an optimizer remembers between steps.
#[derive(Clone, Debug)]
pub struct OptimizerState {
    /// The number of steps taken, as `I32` of shape (1,).
    pub global_step: Tensor,
    /// One scalar for each of [`Rule::scalar_names`].
    pub scalars: Vec<Tensor>,
    /// For each of [`Rule::slot_names`], one tensor per weight.
    pub slots: Vec<Vec<Tensor>>,
}

/// Whether weight decay applies by default to the parameter called `name`: not to a normalisation's scale or shift.
pub fn decays_by_default(name: &str) -> bool {
    !name.contains("beta") && !name.contains("gamma")
}

/// Where a step stands in the training.
#[derive(Clone, Copy)]
struct Progress {
    /// The number of steps before this one.
    count: i64,
    loss_scale: f64,
    /// The share of each moment that is still its initial zero, where the rule corrects for that.
    powers: [f64; 2],
}

impl Progress {
    fn root(&self) -> f64 {
        (1.0 - self.powers[1]).sqrt()
    }

    /// The factor on the learning rate that undoes the bias of both moments.
    fn correction(&self) -> f64 {
        self.root() / (1.0 - self.powers[0])
    }
}

/// The scalars of a step, each made once however many weights use it.
#[derive(Default)]
struct Constants(FxHashMap<(u64, DType), Tensor>);

impl Constants {
    /// `value` in the dtype that `x` is computed in.
    fn like(&mut self, x: &Tensor, value: f64) -> &Tensor {
        let dtype = x.dtype().computed_as();
        self.0.entry((value.to_bits(), dtype)).or_insert_with(|| Tensor::scalar(value, dtype))
    }

    fn times(&mut self, x: &Tensor, factor: f64) -> Result<Tensor> {
        if factor == 1.0 { Ok(x.clone()) } else { x.mul(self.like(x, factor)) }
    }

    /// `x * factor + addend`.
    fn times_plus(&mut self, x: &Tensor, factor: f64, addend: &Tensor) -> Result<Tensor> {
        x.mul_add(self.like(x, factor), addend)
    }

    /// The gradient of the unscaled loss, with the weight's `decay` added and then centralised if asked.
    fn prepared(&mut self, update: &Update, decay: f64, loss_scale: f64) -> Result<Tensor> {
        let Update { weight, gradient, centralize, .. } = *update;
        let mut gradient = self.times(&gradient.cast(weight.dtype().computed_as())?, loss_scale.recip())?;
        if decay != 0.0 {
            gradient = self.times_plus(weight, decay, &gradient)?;
        }
        if centralize && gradient.rank() == 4 { gradient.sub(gradient.mean(&[1, 2, 3], true)?) } else { Ok(gradient) }
    }
}

fn check_gradient(position: usize, Update { weight, gradient, .. }: &Update) -> Result<()> {
    check::floating("params", weight)?;
    check::floating("gradients", gradient)?;
    ensure!(
        gradient.shape() == weight.shape(),
        Mismatch,
        "gradient {position} must have its parameter's shape {}, got {}",
        Tuple(weight.shape()),
        Tuple(gradient.shape())
    );
    Ok(())
}

/// The gradients as every rule first prepares them: divided by `loss_scale`, with weight decay, and centralised.
pub fn prepared_gradients(updates: &[Update], loss_scale: f64) -> Result<Vec<Tensor>> {
    composite("optimizer", || {
        let mut constants = Constants::default();
        let prepare = |(position, update): (usize, &Update)| {
            check_gradient(position, update)?;
            constants.prepared(update, update.weight_decay, loss_scale)?.cast(update.gradient.dtype())
        };
        updates.iter().enumerate().map(prepare).collect()
    })
}

/// Adds `fresh` to the decayed `velocity`, and gives the direction to move against.
fn momentum_direction(
    constants: &mut Constants,
    velocity: &Tensor,
    [gradient, fresh]: [&Tensor; 2],
    momentum: f64,
    nesterov: bool,
) -> Result<Tensor> {
    let moved = constants.times_plus(velocity, momentum, fresh)?;
    velocity.assign(&moved)?;
    if nesterov { constants.times_plus(&moved, momentum, gradient) } else { Ok(moved) }
}

/// Updates the two moments, and the greatest second moment so far if there is a third slot. Gives the direction.
fn adam_direction(
    constants: &mut Constants,
    slots: &[&Tensor],
    gradient: &Tensor,
    [beta1, beta2]: [f64; 2],
    epsilon: f64,
    nesterov: bool,
) -> Result<Tensor> {
    let fresh = constants.times(gradient, 1.0 - beta1)?;
    let first = momentum_direction(constants, slots[0], [&fresh; 2], beta1, nesterov)?;
    let mut second = constants.times(gradient, 1.0 - beta2)?.mul_add(gradient, constants.times(slots[1], beta2)?)?;
    slots[1].assign(&second)?;
    if let Some(greatest) = slots.get(2) {
        second = second.maximum(*greatest)?;
        greatest.assign(&second)?;
    }
    first.div(second.sqrt()?.add(constants.like(gradient, epsilon))?)
}

impl Rule {
    /// MindSpore's name for the optimizer.
    pub fn name(&self) -> &'static str {
        match self {
            Rule::Sgd { .. } | Rule::MintSgd { .. } => "SGD",
            Rule::Momentum { .. } => "Momentum",
            Rule::Adam { .. } | Rule::MintAdam { decoupled: false, .. } => "Adam",
            Rule::MintAdam { .. } => "AdamW",
            Rule::AdamWeightDecay { .. } => "AdamWeightDecay",
        }
    }

    /// The prefixes under which a checkpoint holds the state of each weight, as `prefix.weight_name`.
    pub fn slot_names(&self) -> &'static [&'static str] {
        match self {
            Rule::Sgd { .. } => &["accum", "stat"],
            Rule::Momentum { .. } => &["moments"],
            Rule::Adam { amsgrad: false, .. } => &["moment1", "moment2"],
            Rule::Adam { amsgrad: true, .. } => &["moment1", "moment2", "vhat"],
            Rule::AdamWeightDecay { .. } => &["adam_m", "adam_v"],
            Rule::MintSgd { .. } => &["momentum_buf"],
            Rule::MintAdam { amsgrad: false, .. } => &["exp_avg", "exp_avg_sq"],
            Rule::MintAdam { amsgrad: true, .. } => &["exp_avg", "exp_avg_sq", "max_exp_avg_sq"],
        }
    }

    /// The names under which a checkpoint holds the state that all weights share.
    pub fn scalar_names(&self) -> &'static [&'static str] {
        if matches!(self, Rule::Adam { .. }) { &["beta1_power", "beta2_power"] } else { &[] }
    }

    /// Checks the settings.
    pub fn check(&self) -> Result<()> {
        crate::ops::named(self.name(), || {
            match *self {
                Rule::Sgd { momentum, .. } | Rule::MintSgd { momentum, .. } | Rule::Momentum { momentum, .. } => {
                    ensure!(momentum >= 0.0, Value, "'momentum' must not be negative, got {momentum}");
                }
                Rule::Adam { betas, epsilon, .. }
                | Rule::MintAdam { betas, epsilon, .. }
                | Rule::AdamWeightDecay { betas, epsilon } => {
                    for (name, beta) in ["beta1", "beta2"].into_iter().zip(betas) {
                        ensure!((0.0..1.0).contains(&beta), Value, "'{name}' must be in [0, 1), got {beta}");
                    }
                    let may_be_zero = matches!(self, Rule::MintAdam { .. });
                    ensure!(
                        epsilon > 0.0 || (may_be_zero && epsilon == 0.0),
                        Value,
                        "'eps' must be positive, got {epsilon}"
                    );
                }
            }
            if let Rule::Sgd { momentum, dampening, nesterov } | Rule::MintSgd { momentum, dampening, nesterov, .. } =
                *self
            {
                ensure!(dampening >= 0.0, Value, "'dampening' must not be negative, got {dampening}");
                ensure!(
                    !nesterov || (momentum > 0.0 && dampening == 0.0),
                    Value,
                    "'nesterov' needs a positive 'momentum' and no 'dampening', got {momentum} and {dampening}"
                );
            }
            Ok(())
        })
    }

    /// The state before the first step. That of a 16-bit weight is `F32`, as second moments would underflow.
    pub fn initial_state(&self, weights: &[Tensor]) -> Result<OptimizerState> {
        self.check()?;
        let slot = |name: &&str| {
            let initial = |x: &Tensor| Tensor::full(x.shape(), *name == "stat", x.dtype().computed_as());
            weights.iter().map(initial).collect()
        };
        Ok(OptimizerState {
            global_step: Tensor::zeros(&[1], DType::I32)?,
            scalars: self.scalar_names().iter().map(|_| Tensor::scalar(1, DType::F32)).collect(),
            slots: self.slot_names().iter().map(slot).collect::<Result<_>>()?,
        })
    }

    fn check_step(&self, updates: &[Update], loss_scale: f64, state: &OptimizerState) -> Result<()> {
        self.check()?;
        ensure!(loss_scale > 0.0, Value, "'loss_scale' must be positive, got {loss_scale}");
        let fits = state.scalars.len() == self.scalar_names().len()
            && state.slots.len() == self.slot_names().len()
            && state.slots.iter().all(|slot| slot.len() == updates.len());
        ensure!(fits, Value, "the state must have been made by this rule for {} weights", updates.len());
        for (position, update) in updates.iter().enumerate() {
            check_gradient(position, update)?;
            for (name, slot) in self.slot_names().iter().zip(&state.slots) {
                check::has_shape(name, &slot[position], update.weight.shape())?;
            }
        }
        Ok(())
    }

    /// Updates one weight's `slots`, and gives the direction to move the weight against.
    fn direction(
        &self,
        constants: &mut Constants,
        update: &Update,
        slots: &[&Tensor],
        progress: Progress,
    ) -> Result<Tensor> {
        let is_decoupled = matches!(self, Rule::AdamWeightDecay { .. } | Rule::MintAdam { decoupled: true, .. });
        let climbs = matches!(self, Rule::MintSgd { maximize: true, .. } | Rule::MintAdam { maximize: true, .. });
        let scale = if climbs { -progress.loss_scale } else { progress.loss_scale };
        let gradient = constants.prepared(update, if is_decoupled { 0.0 } else { update.weight_decay }, scale)?;
        match *self {
            Rule::Sgd { momentum: 0.0, .. } | Rule::MintSgd { momentum: 0.0, .. } => Ok(gradient),
            Rule::MintSgd { momentum, dampening, nesterov, .. } => {
                let fresh = constants.times(&gradient, if progress.count == 0 { 1.0 } else { 1.0 - dampening })?;
                momentum_direction(constants, slots[0], [&gradient, &fresh], momentum, nesterov)
            }
            Rule::MintAdam { betas, epsilon, decoupled, .. } => {
                let direction = adam_direction(constants, slots, &gradient, betas, epsilon * progress.root(), false)?;
                if !decoupled || update.weight_decay == 0.0 {
                    return Ok(direction);
                }
                constants.times_plus(update.weight, update.weight_decay / progress.correction(), &direction)
            }
            Rule::Sgd { momentum, dampening, nesterov } => {
                // MindSpore marks the first step with a whole tensor of ones, of which one element tells enough.
                let is_first = slots[1].size() > 0 && slots[1].array()?.first().to_f64() > 0.0;
                let fresh = constants.times(&gradient, if is_first { 1.0 } else { 1.0 - dampening })?;
                let direction = momentum_direction(constants, slots[0], [&gradient, &fresh], momentum, nesterov)?;
                if is_first {
                    slots[1].assign(0)?;
                }
                Ok(direction)
            }
            Rule::Momentum { momentum, nesterov } => {
                momentum_direction(constants, slots[0], [&gradient; 2], momentum, nesterov)
            }
            Rule::Adam { betas, epsilon, nesterov, .. } => {
                adam_direction(constants, slots, &gradient, betas, epsilon, nesterov)
            }
            Rule::AdamWeightDecay { betas, epsilon } => {
                let direction = adam_direction(constants, slots, &gradient, betas, epsilon, false)?;
                match update.weight_decay {
                    0.0 => Ok(direction),
                    decay => constants.times_plus(update.weight, decay, &direction),
                }
            }
        }
    }

    /// The same update as numbers for the fused kernel, if that can make it.
    fn fused(&self, update: &Update, slots: &[&Tensor], progress: Progress, rate: f64) -> Option<Coefficients> {
        let (keep, fresh, epsilon, decays) = match *self {
            Rule::Momentum { momentum, nesterov: false } => ([momentum; 2], [1.0; 2], 0.0, [update.weight_decay, 0.0]),
            Rule::Adam { betas, epsilon, nesterov: false, amsgrad: false } => {
                (betas, betas.map(|beta| 1.0 - beta), epsilon, [update.weight_decay, 0.0])
            }
            Rule::AdamWeightDecay { betas, epsilon } => {
                (betas, betas.map(|beta| 1.0 - beta), epsilon, [0.0, update.weight_decay])
            }
            Rule::MintAdam { betas, epsilon, amsgrad: false, decoupled, maximize: false } => {
                let decays = if decoupled {
                    [0.0, update.weight_decay / progress.correction()]
                } else {
                    [update.weight_decay, 0.0]
                };
                (betas, betas.map(|beta| 1.0 - beta), epsilon * progress.root(), decays)
            }
            Rule::MintSgd { momentum, dampening: 0.0, nesterov: false, maximize: false } if momentum > 0.0 => {
                ([momentum; 2], [1.0; 2], 0.0, [update.weight_decay, 0.0])
            }
            _ => return None,
        };
        let is_single = [update.weight, update.gradient].iter().chain(slots).all(|x| x.dtype() == DType::F32);
        let [scale, decay, decoupled_decay, epsilon, rate] =
            [progress.loss_scale.recip(), decays[0], decays[1], epsilon, rate].map(|x| x as f32);
        let [keep, fresh] = [keep, fresh].map(|pair| pair.map(|x| x as f32));
        (is_single && !update.centralize).then_some(Coefficients {
            scale,
            decay,
            keep,
            fresh,
            epsilon,
            decoupled_decay,
            rate,
        })
    }

    /// Moves each weight and its state, but leaves the count of steps alone.
    fn advance(&self, updates: &[Update], loss_scale: f64, state: &OptimizerState, count: i64) -> Result<()> {
        let power = |i: usize| -> Result<f64> {
            Ok(match self {
                Rule::Adam { betas, .. } => state.scalars[i].item()?.to_f64() * betas[i],
                Rule::MintAdam { betas, .. } => betas[i].powf((count + 1) as f64),
                _ => 0.0,
            })
        };
        let progress = Progress { count, loss_scale, powers: [power(0)?, power(1)?] };
        let (mut constants, mut slots, correction) = (Constants::default(), Vec::new(), progress.correction());
        for (position, update) in updates.iter().enumerate() {
            slots.clear();
            slots.extend(state.slots.iter().map(|slot| &slot[position]));
            let rate = update.learning_rate * correction;
            if let Some(coefficients) = self.fused(update, &slots, progress, rate) {
                update_weight(coefficients, update.gradient, update.weight, &slots)?;
                continue;
            }
            let direction = self.direction(&mut constants, update, &slots, progress)?;
            update.weight.assign(constants.times_plus(&direction, -rate, update.weight)?)?;
        }
        state.scalars.iter().zip(progress.powers).try_for_each(|(scalar, power)| scalar.assign(power))
    }

    /// Moves each weight, and advances `state`. The gradients are those of a loss times `loss_scale`.
    /// If an argument is rejected, nothing has changed.
    pub fn step(&self, updates: &[Update], loss_scale: f64, state: &OptimizerState) -> Result<()> {
        step_groups(&[(*self, updates, state)], loss_scale)
    }
}

/// [`Rule::step`] for groups of weights that each have their own settings. The first one's state counts the steps.
pub fn step_groups(groups: &[(Rule, &[Update], &OptimizerState)], loss_scale: f64) -> Result<()> {
    let Some((first, _, OptimizerState { global_step, .. })) = groups.first() else { return Ok(()) };
    let step = || {
        groups.iter().try_for_each(|(rule, updates, state)| rule.check_step(updates, loss_scale, state))?;
        let count = global_step.item()?.to_f64() as i64;
        groups.iter().try_for_each(|(rule, updates, state)| rule.advance(updates, loss_scale, state, count))?;
        global_step.assign(Tensor::from_slice(&[(count + 1) as i32], global_step.shape())?)
    };
    composite(first.name(), || autodiff::no_grad(step))
}
