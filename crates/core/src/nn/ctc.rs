//! Connectionist temporal classification (Graves et al., 2006).

use super::Reduction;
use crate::autodiff::{self, Grads, Saved, grads};
use crate::check::Tuple;
use crate::ops::{composite, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply_many, unpack};
use crate::value::Meta;
use crate::{Array, DType, Error, ErrorKind, Result, Tensor, check, ensure};

const NEVER: f64 = f64::NEG_INFINITY;

fn log_sum(terms: [f64; 3]) -> f64 {
    let greatest = terms.into_iter().fold(NEVER, f64::max);
    let shift = if greatest == NEVER { 0.0 } else { greatest };
    shift + terms.into_iter().map(|term| (term - shift).exp()).sum::<f64>().ln()
}

/// For each step and each of `states`, the log-probability of the paths that reach it, before it emits.
fn arrivals(states: &[usize], steps: usize, emitted: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let count = states.len();
    let mut table = vec![NEVER; steps * count];
    table.iter_mut().take(count.min(2)).for_each(|start| *start = 0.0);
    for step in 1..steps {
        for state in 0..count {
            let from = |back: usize| match state.checked_sub(back) {
                // A blank may be skipped only between different labels.
                Some(before) if back < 2 || states[before] != states[state] => {
                    table[(step - 1) * count + before] + emitted(step - 1, states[before])
                }
                _ => NEVER,
            };
            table[step * count + state] = log_sum([from(0), from(1), from(2)]);
        }
    }
    table
}

/// Inputs: `F64` log-probabilities, and `I64` labels and lengths (input and target, by sample). Outputs: the losses,
/// their gradients, and the forward variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Ctc {
    blank: usize,
}

impl Primitive for Ctc {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let (steps, batch, states) = (inputs[0].shape[0], inputs[0].shape[1], 2 * inputs[1].shape[1] + 1);
        [Meta::new(&[batch], DType::F64), inputs[0].clone(), Meta::new(&[batch, steps, states], DType::F64)]
            .into_iter()
            .collect()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let [scores, labels, lengths] = unpack(inputs);
        let (scores, labels, lengths) = (scores.contiguous()?, labels.contiguous()?, lengths.contiguous()?);
        let (longest, batch, classes, width) =
            (scores.shape()[0], scores.shape()[1], scores.shape()[2], labels.shape()[1]);
        let mut results = [vec![0.0; batch], vec![0.0; scores.size()], vec![NEVER; outputs[2].size()]];
        let ([losses, gradients, alphas], scores) = (&mut results, scores.as_slice::<f64>());
        for sample in 0..batch {
            let [steps, len] = [sample, batch + sample].map(|at| lengths.as_slice::<i64>()[at] as usize);
            let labels = &labels.as_slice::<i64>()[sample * width..][..len];
            if let Some(label) = labels.iter().find(|&&label| !(0..classes as i64).contains(&label)) {
                let message = format!("'targets' must be in [0, {classes}), got {label}");
                return Err(Error::new(ErrorKind::Bounds, message).in_call("ctc_loss"));
            }
            if steps == 0 {
                losses[sample] = if len == 0 { 0.0 } else { f64::INFINITY };
                continue;
            }
            let states: Vec<_> =
                labels.iter().flat_map(|&label| [self.blank, label as usize]).chain([self.blank]).collect();
            let (count, at) = (states.len(), |step: usize, class: usize| (step * batch + sample) * classes + class);
            let forward = arrivals(&states, steps, |step, class| scores[at(step, class)]);
            let reversed: Vec<_> = states.iter().rev().copied().collect();
            let backward = arrivals(&reversed, steps, |step, class| scores[at(steps - 1 - step, class)]);
            let alpha = |i: usize| forward[i] + scores[at(i / count, states[i % count])];
            let last = forward.len() - 1;
            losses[sample] = -log_sum([alpha(last), if count > 1 { alpha(last - 1) } else { NEVER }, NEVER]);
            for i in 0..=last {
                alphas[(sample * longest + i / count) * (2 * width + 1) + i % count] = alpha(i);
                if losses[sample] != f64::INFINITY {
                    gradients[at(i / count, states[i % count])] -=
                        (alpha(i) + backward[last - i] + losses[sample]).exp();
                }
            }
        }
        results.iter().zip(outputs).map(|(values, meta)| Ok(Array::from_fn(&meta.shape, |i| values[i])?)).collect()
    }

    fn keeps(&self) -> Keeps {
        Keeps { inputs: 0, outputs: 0b10 }
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        ensure!(!autodiff::is_tracing(), Unsupported, "ctc_loss has no second derivative");
        grads([Some(saved.output(1).mul(dy.unsqueeze(1)?)?)])
    }

    fn is_fallible(&self) -> bool {
        true
    }
}

/// The negative log-likelihood of each row of `targets` under `log_probabilities` (steps, batch, classes), and the
/// logarithms of the forward variables. `lengths` are those of the inputs and of the targets. A mean first divides
/// each loss by its target's length. An impossible target has no gradient, and with `zero_infinity` no loss.
pub fn ctc_loss(
    log_probabilities: &Tensor,
    targets: &Tensor,
    lengths: [&[usize]; 2],
    blank: usize,
    zero_infinity: bool,
    reduction: Reduction,
) -> Result<(Tensor, Tensor)> {
    composite("ctc_loss", || {
        check::floating("log_probs", log_probabilities)?;
        check::rank("log_probs", log_probabilities, 3)?;
        check::integer("targets", targets)?;
        check::rank("targets", targets, 2)?;
        let (shape, dtype, width) = (log_probabilities.shape(), log_probabilities.dtype(), targets.shape()[1]);
        check::has_shape("targets", targets, &[shape[1], width])?;
        ensure!(blank < shape[2], Value, "'blank' must be in [0, {}), got {blank}", shape[2]);
        for (name, given, most) in [("input_lengths", lengths[0], shape[0]), ("target_lengths", lengths[1], width)] {
            let fits = given.len() == shape[1] && given.iter().all(|&len| len <= most);
            ensure!(fits, Mismatch, "'{name}' must be {} lengths of at most {most}, got {}", shape[1], Tuple(given));
        }
        let lengths =
            Tensor::from_slice(&Vec::from_iter(lengths.concat().into_iter().map(|len| len as i64)), &[2, shape[1]])?;
        let inputs = [&log_probabilities.cast(DType::F64)?, &targets.cast(DType::I64)?, &lengths];
        let [mut losses, _, alphas] = apply_many(&Ctc { blank }, &inputs)?;
        if zero_infinity {
            losses = select(&losses.eq(f64::INFINITY)?, 0, &losses)?;
        }
        if reduction == Reduction::Mean {
            losses = losses.div(lengths.at(0, 1)?.maximum(1)?)?;
        }
        Ok((reduction.apply(&losses)?.cast(dtype)?, alphas.detach()?.cast(dtype)?))
    })
}
