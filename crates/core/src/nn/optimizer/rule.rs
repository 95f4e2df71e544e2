//! The update rules and their settings.

use super::AdaFactor;
use crate::ops::named;
use crate::{Result, ensure};

/// How gradients move weights. A rule whose name begins with `Mint` follows PyTorch where the two differ.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// `accum = momentum * accum + (1 - dampening) * gradient`, which starts as the first gradient.
    Sgd { momentum: f64, dampening: f64, nesterov: bool },
    /// [`Rule::Sgd`] with PyTorch's state.
    MintSgd { momentum: f64, dampening: f64, nesterov: bool },
    /// `moments = momentum * moments + gradient`.
    Momentum { momentum: f64, nesterov: bool },
    /// A plain step, after which the weight shrinks under both penalties.
    Proximal { l1: f64, l2: f64 },
    /// Plain steps at a falling rate, beside the mean of the weights since step `t0`.
    Asgd { lambd: f64, alpha: f64, t0: f64 },
    /// The gradient times `alpha + sign_decay * s`, where `s` is 1 if it has the sign of its running mean, or else -1.
    AddSign { beta: f64, alpha: f64, sign_decay: f64 },
    /// The gradient times `exp(logbase * sign_decay * s)`, with `s` as in [`Rule::AddSign`].
    PowerSign { beta: f64, logbase: f64, sign_decay: f64 },
    /// Steps of a size for each element, which shrinks or grows by `etas` as the gradient's sign flips or holds.
    Rprop { etas: [f64; 2], step_sizes: [f64; 2] },
    /// Adam, with `epsilon` added to the root of the second moment before its bias is corrected.
    Adam { betas: [f64; 2], epsilon: f64, nesterov: bool, amsgrad: bool },
    /// Adam without bias correction, whose weight decay bypasses the moments.
    AdamWeightDecay { betas: [f64; 2], epsilon: f64 },
    /// PyTorch's Adam, which adds `epsilon` after the bias is corrected. If `decoupled`, it is AdamW.
    MintAdam { betas: [f64; 2], epsilon: f64, amsgrad: bool, decoupled: bool },
    /// Adam with a fading maximum of the gradient's magnitude in place of the second moment's root.
    AdaMax { betas: [f64; 2], epsilon: f64 },
    /// [`Rule::AdaMax`] with `epsilon` inside the maximum.
    MintAdaMax { betas: [f64; 2], epsilon: f64 },
    /// Adam with Nesterov's momentum, which rises on a schedule.
    NAdam { betas: [f64; 2], epsilon: f64, momentum_decay: f64 },
    /// Adam whose rate is rectified for the variance of the second moment.
    RAdam { betas: [f64; 2], epsilon: f64 },
    /// AdamW whose step is scaled to the norm of each weight.
    Lamb { betas: [f64; 2], epsilon: f64 },
    /// Adam with a second moment for each row and column of a matrix, rather than for each element.
    AdaFactor(AdaFactor),
    /// Divides by the root of the sum of squared gradients, which starts at `initial` and grows if it `accumulates`.
    Adagrad { initial: f64, epsilon: f64, rate_decay: f64, accumulates: bool },
    /// [`Rule::Adagrad`], and then the shrinking of [`Rule::Proximal`] at each element's own rate.
    ProximalAdagrad { initial: f64, l1: f64, l2: f64 },
    /// Dual averaging: the weight follows from the sums of the gradients and of their squares.
    AdagradDa { l1: f64, l2: f64 },
    /// Follow the regularised leader. `shrinkage` is a penalty that bypasses the sum of squares.
    Ftrl { initial: f64, l1: f64, l2: f64, power: f64, shrinkage: f64 },
    /// Scales the gradient by the ratio of the root mean squares of past steps and past gradients.
    Adadelta { rho: f64, epsilon: f64 },
    /// Divides by the root of `epsilon` plus the gradient's mean square or, if `centered`, its variance.
    RmsProp { decay: f64, momentum: f64, epsilon: f64, centered: bool },
    /// [`Rule::RmsProp`] with `epsilon` outside the root, and the learning rate outside the momentum.
    MintRmsProp { decay: f64, momentum: f64, epsilon: f64, centered: bool },
}

pub(super) fn not_negative(settings: &[(&str, f64)]) -> Result<()> {
    for (name, value) in settings {
        ensure!(*value >= 0.0, Value, "'{name}' must not be negative, got {value}");
    }
    Ok(())
}

pub(super) fn positive(name: &str, value: f64) -> Result<()> {
    ensure!(value > 0.0, Value, "'{name}' must be positive, got {value}");
    Ok(())
}

pub(super) fn below_one(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..1.0).contains(&value), Value, "'{name}' must be in [0, 1), got {value}");
    Ok(())
}

fn at_most_one(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&value), Value, "'{name}' must be in [0, 1], got {value}");
    Ok(())
}

fn check_betas([beta1, beta2]: [f64; 2]) -> Result<()> {
    below_one("beta1", beta1).and(below_one("beta2", beta2))
}

impl Rule {
    /// MindSpore's name for the optimizer.
    pub fn name(&self) -> &'static str {
        match self {
            Rule::Sgd { .. } | Rule::MintSgd { .. } => "SGD",
            Rule::Momentum { .. } => "Momentum",
            Rule::Proximal { .. } => "ProximalGradientDescent",
            Rule::Asgd { .. } => "ASGD",
            Rule::AddSign { .. } => "AddSign",
            Rule::PowerSign { .. } => "PowerSign",
            Rule::Rprop { .. } => "Rprop",
            Rule::Adam { .. } | Rule::MintAdam { decoupled: false, .. } => "Adam",
            Rule::MintAdam { .. } => "AdamW",
            Rule::AdamWeightDecay { .. } => "AdamWeightDecay",
            Rule::AdaMax { .. } => "AdaMax",
            Rule::MintAdaMax { .. } => "Adamax",
            Rule::NAdam { .. } => "NAdam",
            Rule::RAdam { .. } => "RAdam",
            Rule::Lamb { .. } => "Lamb",
            Rule::AdaFactor(_) => "AdaFactor",
            Rule::Adagrad { .. } => "Adagrad",
            Rule::ProximalAdagrad { .. } => "ProximalAdagrad",
            Rule::AdagradDa { .. } => "AdagradDA",
            Rule::Ftrl { .. } => "FTRL",
            Rule::Adadelta { .. } => "Adadelta",
            Rule::RmsProp { .. } => "RMSProp",
            Rule::MintRmsProp { .. } => "RMSprop",
        }
    }

    /// Checks the settings.
    pub fn check(&self) -> Result<()> {
        named(self.name(), || match *self {
            Rule::Sgd { momentum, dampening, nesterov } | Rule::MintSgd { momentum, dampening, nesterov } => {
                not_negative(&[("momentum", momentum), ("dampening", dampening)])?;
                ensure!(
                    !nesterov || (momentum > 0.0 && dampening == 0.0),
                    Value,
                    "'nesterov' needs a positive 'momentum' and no 'dampening', got {momentum} and {dampening}"
                );
                Ok(())
            }
            Rule::Momentum { momentum, .. } => not_negative(&[("momentum", momentum)]),
            Rule::Proximal { l1, l2 } | Rule::AdagradDa { l1, l2 } => not_negative(&[("l1", l1), ("l2", l2)]),
            Rule::Asgd { lambd, .. } => not_negative(&[("lambd", lambd)]),
            Rule::AddSign { beta, .. } | Rule::PowerSign { beta, .. } => at_most_one("beta", beta),
            Rule::Rprop { etas: [less, more], step_sizes: [least, most] } => {
                let are_apart = 0.0 < less && less < 1.0 && more > 1.0;
                ensure!(are_apart, Value, "'etas' must be one in (0, 1) and one above 1, got ({less}, {more})");
                ensure!(least <= most, Value, "'step_sizes' must be in increasing order, got ({least}, {most})");
                Ok(())
            }
            Rule::Adam { betas, epsilon, .. }
            | Rule::AdamWeightDecay { betas, epsilon }
            | Rule::AdaMax { betas, epsilon }
            | Rule::Lamb { betas, epsilon } => check_betas(betas).and(positive("eps", epsilon)),
            Rule::MintAdam { betas, epsilon, .. }
            | Rule::MintAdaMax { betas, epsilon }
            | Rule::RAdam { betas, epsilon } => check_betas(betas).and(not_negative(&[("eps", epsilon)])),
            Rule::NAdam { betas, epsilon, momentum_decay } => {
                check_betas(betas).and(not_negative(&[("eps", epsilon), ("momentum_decay", momentum_decay)]))
            }
            Rule::AdaFactor(settings) => settings.check(),
            Rule::Adagrad { initial, epsilon, rate_decay, .. } => {
                not_negative(&[("initial_accumulator_value", initial), ("eps", epsilon), ("lr_decay", rate_decay)])
            }
            Rule::ProximalAdagrad { initial, l1, l2 } => not_negative(&[("accum", initial), ("l1", l1), ("l2", l2)]),
            Rule::Ftrl { initial, l1, l2, power, shrinkage } => {
                ensure!(power <= 0.0, Value, "'lr_power' must not be positive, got {power}");
                not_negative(&[("initial_accum", initial), ("l1", l1), ("l2", l2), ("l2_shrinkage", shrinkage)])
            }
            Rule::Adadelta { rho, epsilon } => at_most_one("rho", rho).and(not_negative(&[("epsilon", epsilon)])),
            Rule::RmsProp { decay, momentum, epsilon, .. } => {
                not_negative(&[("decay", decay), ("momentum", momentum)]).and(positive("epsilon", epsilon))
            }
            Rule::MintRmsProp { decay, momentum, epsilon, .. } => {
                not_negative(&[("alpha", decay), ("momentum", momentum), ("eps", epsilon)])
            }
        })
    }

    /// Refuses a learning rate that the rule would divide by zero.
    pub(super) fn check_rate(&self, rate: f64) -> Result<()> {
        if matches!(self, Rule::Ftrl { .. }) { positive("learning_rate", rate) } else { Ok(()) }
    }

    /// The decay of each moment whose bias the rule corrects, and zero for any other.
    pub(super) fn corrected_betas(&self) -> [f64; 2] {
        match *self {
            Rule::Adam { betas, .. }
            | Rule::MintAdam { betas, .. }
            | Rule::NAdam { betas, .. }
            | Rule::RAdam { betas, .. }
            | Rule::Lamb { betas, .. } => betas,
            Rule::AdaMax { betas, .. } | Rule::MintAdaMax { betas, .. } => [betas[0], 0.0],
            _ => [0.0; 2],
        }
    }

    /// Whether weight decay acts on the weight itself, rather than through the gradient.
    pub(super) fn decouples_decay(&self) -> bool {
        matches!(
            self,
            Rule::AdamWeightDecay { .. }
                | Rule::MintAdam { decoupled: true, .. }
                | Rule::Lamb { .. }
                | Rule::AdaFactor(_)
        )
    }
}
