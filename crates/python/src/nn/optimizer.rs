//! Optimizer steps, learning-rate schedules and gradient clipping.

use pyo3::prelude::*;
use rustspore_core::nn::{self, Curve, OptimizerState, Rule, Schedule, Update};
use rustspore_core::{DType, Result, Tensor, ensure};

use crate::bind::{bind, done};
use crate::convert::{FromPython, argument, from_python};
use crate::errors::Outcome;

/// A tuple of the name of a Python class and its settings.
struct Settings<'a, 'py>(&'a Bound<'py, PyAny>);

impl Settings<'_, '_> {
    fn get<T: FromPython>(&self, position: usize, name: &str) -> Outcome<T> {
        argument("", name, &self.0.get_item(position)?)
    }

    fn rule(&self) -> Outcome<Option<Rule>> {
        let betas = || Outcome::Ok([self.get(1, "beta1")?, self.get(2, "beta2")?]);
        Ok(Some(match &*self.get::<String>(0, "rule")? {
            "SGD" => Rule::Sgd {
                momentum: self.get(1, "momentum")?,
                dampening: self.get(2, "dampening")?,
                nesterov: self.get(3, "nesterov")?,
            },
            "Momentum" => Rule::Momentum { momentum: self.get(1, "momentum")?, nesterov: self.get(2, "use_nesterov")? },
            "Adam" => Rule::Adam {
                betas: betas()?,
                epsilon: self.get(3, "eps")?,
                nesterov: self.get(4, "use_nesterov")?,
                amsgrad: self.get(5, "use_amsgrad")?,
            },
            "AdamWeightDecay" => Rule::AdamWeightDecay { betas: betas()?, epsilon: self.get(3, "eps")? },
            "MintSGD" => Rule::MintSgd {
                momentum: self.get(1, "momentum")?,
                dampening: self.get(2, "dampening")?,
                nesterov: self.get(3, "nesterov")?,
                maximize: self.get(4, "maximize")?,
            },
            name @ ("MintAdam" | "MintAdamW") => Rule::MintAdam {
                betas: self.get(1, "betas")?,
                epsilon: self.get(2, "eps")?,
                amsgrad: self.get(3, "amsgrad")?,
                maximize: self.get(4, "maximize")?,
                decoupled: name == "MintAdamW",
            },
            _ => return Ok(None),
        }))
    }

    fn group(&self) -> Outcome<Group> {
        Ok(Group {
            rule: self.get(0, "rule")?,
            weights: self.get(1, "params")?,
            rate: self.get(2, "lr")?,
            decay: self.get(3, "weight_decay")?,
            slots: self.get(4, "state")?,
        })
    }

    fn schedule(&self) -> Outcome<Option<Schedule>> {
        let decay = || self.get(4, "decay_rate");
        let curve = match &*self.get::<String>(0, "curve")? {
            "exponential" => Curve::Exponential { decay: decay()? },
            "natural_exp" => Curve::NaturalExponential { decay: decay()? },
            "inverse" => Curve::Inverse { decay: decay()? },
            "cosine" => Curve::Cosine { end: self.get(4, "min_lr")? },
            "polynomial" => Curve::Polynomial {
                end: self.get(4, "end_learning_rate")?,
                power: self.get(5, "power")?,
                restart: self.get(6, "update_decay_steps")?,
            },
            "warmup" => Curve::WarmUp,
            _ => return Ok(None),
        };
        let (rate, period, stairs) =
            (self.get(1, "learning_rate")?, self.get(2, "decay_steps")?, self.get(3, "is_stair")?);
        Ok(Some(Schedule { rate, curve, period, stairs }))
    }
}

from_python! {
    Rule, "tuple[Any, ...]", |object| Settings(object).rule();
    Group, "tuple[Any, ...]", |object| Settings(object).group().map(Some);
    Schedule, "tuple[Any, ...]", |object| Settings(object).schedule();
}

/// The item for the weight at `position`, among one for each weight or one for all.
fn own<T: Copy + Default>(items: &[T], position: usize) -> T {
    items.get(position).or(items.first()).copied().unwrap_or_default()
}

fn updates<'a>(
    (weights, gradients): (&'a [Tensor], &'a [Tensor]),
    rates: &[f64],
    decays: &[f64],
    centralized: &[bool],
) -> Result<Vec<Update<'a>>> {
    let (wanted, given) = (weights.len(), gradients.len());
    ensure!(wanted == given, Mismatch, "'gradients' must have one tensor for each of {wanted} parameters, got {given}");
    let update = |(i, (weight, gradient))| Update {
        weight,
        gradient,
        learning_rate: own(rates, i),
        weight_decay: own(decays, i),
        centralize: own(centralized, i),
    };
    Ok(weights.iter().zip(gradients).enumerate().map(update).collect())
}

/// One of the `param_groups` of an optimizer of `mint`.
struct Group {
    rule: Rule,
    weights: Vec<Tensor>,
    rate: f64,
    decay: f64,
    slots: Vec<Vec<Tensor>>,
}

fn step_all(mut groups: Vec<Group>, gradients: &[Tensor], step: &Tensor) -> Result<()> {
    let (wanted, given) = (groups.iter().map(|group| group.weights.len()).sum::<usize>(), gradients.len());
    ensure!(wanted == given, Mismatch, "'gradients' must have one tensor for each of {wanted} parameters, got {given}");
    let (mut rest, mut parts) = (gradients, Vec::new());
    for Group { rule, weights, rate, decay, slots } in &mut groups {
        let own;
        (own, rest) = rest.split_at(weights.len());
        let state = OptimizerState { global_step: step.clone(), scalars: Vec::new(), slots: std::mem::take(slots) };
        parts.push((*rule, updates((weights, own), &[*rate], &[*decay], &[])?, state));
    }
    nn::step_groups(&parts.iter().map(|(rule, updates, state)| (*rule, &updates[..], state)).collect::<Vec<_>>(), 1.0)
}

/// The named scalars and the named slots of a new state.
type NamedState = (Vec<(&'static str, Tensor)>, Vec<(&'static str, Vec<Tensor>)>);

fn named_state(rule: Rule, weights: &[Tensor]) -> Result<NamedState> {
    let OptimizerState { scalars, slots, .. } = rule.initial_state(weights)?;
    Ok((
        rule.scalar_names().iter().copied().zip(scalars).collect(),
        rule.slot_names().iter().copied().zip(slots).collect(),
    ))
}

bind! {
    mod optimizers;
    @inner initial_state(rule: Rule, params: Vec<Tensor>) => named_state(rule, &params);
    @inner optimizer_step(
        rule: Rule, params: Vec<Tensor>, gradients: Vec<Tensor>, learning_rate: Vec<f64>, weight_decay: Vec<f64>,
        centralized: Vec<bool>, loss_scale: f64, global_step: Tensor, scalars: Vec<Tensor>, slots: Vec<Vec<Tensor>>
    ) => updates((&params, &gradients), &learning_rate, &weight_decay, &centralized)
        .and_then(|updates| rule.step(&updates, loss_scale, &OptimizerState { global_step, scalars, slots }))
        .map_err(|error| error.in_call(rule.name()));
    prepared_gradients(params: Vec<Tensor>, gradients: Vec<Tensor>, weight_decay: Vec<f64>, centralized: Vec<bool>, loss_scale: f64) =>
        nn::prepared_gradients(&updates((&params, &gradients), &[], &weight_decay, &centralized)?, loss_scale);
    decays_by_default(name: String) => done(nn::decays_by_default(&name));
    learning_rate_schedule(schedule: Schedule) => schedule.check();
    @inner scheduled_rate(schedule: Schedule, global_step: f64) => done(Tensor::scalar(schedule.at(global_step), DType::F32));
    @inner scheduled_rates(schedule: Schedule, steps: Vec<f64>) => done(steps.into_iter().map(|step| schedule.at(step)).collect::<Vec<_>>());
    clip_by_global_norm(x: Vec<Tensor>, clip_norm: f64) => nn::clip_by_global_norm(&x, clip_norm);
    clip_by_norm(x: Vec<Tensor>, max_norm: f64, norm_type: f64, error_if_nonfinite: bool) =>
        nn::clip_by_norm(&x, max_norm, norm_type, error_if_nonfinite);
    @inner step_groups(groups: Vec<Group>, gradients: Vec<Tensor>, step: Tensor) => step_all(groups, &gradients, &step);
}
