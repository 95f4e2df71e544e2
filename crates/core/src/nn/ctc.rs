//! Connectionist temporal classification (Graves et al., 2006).

use super::Reduction;
use super::sequences::{check_lengths, counts, sparse_rows};
use crate::autodiff::{self, Grads, Saved, grads};
use crate::ops::{composite, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply_many, unpack};
use crate::value::Meta;
use crate::{Array, DType, Error, ErrorKind, Result, Tensor, check, ensure};

pub(super) const NEVER: f64 = f64::NEG_INFINITY;

pub(super) fn log_sum(terms: [f64; 3]) -> f64 {
    let greatest = terms.into_iter().fold(NEVER, f64::max);
    let shift = if greatest == NEVER { 0.0 } else { greatest };
    shift + terms.into_iter().map(|term| (term - shift).exp()).sum::<f64>().ln()
}

/// For each step and each of `states`, the log-probability of the paths that reach it, before it emits.
fn arrivals(states: &[usize], steps: usize, merges_repeats: bool, emitted: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let count = states.len();
    let mut table = vec![NEVER; steps * count];
    table.iter_mut().take(count.min(2)).for_each(|start| *start = 0.0);
    for step in 1..steps {
        for state in 0..count {
            let is_label = state % 2 == 1;
            // Where repeats merge, a label may last several steps, and so equal labels need the blank between them.
            let leads_here = |before: usize| match state - before {
                0 => merges_repeats || !is_label,
                1 => true,
                _ => is_label && !(merges_repeats && states[before] == states[state]),
            };
            let from = |back: usize| match state.checked_sub(back).filter(|&before| leads_here(before)) {
                Some(before) => table[(step - 1) * count + before] + emitted(step - 1, states[before]),
                None => NEVER,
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
    merges_repeats: bool,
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
            let forward = arrivals(&states, steps, self.merges_repeats, |step, class| scores[at(step, class)]);
            let reversed: Vec<_> = states.iter().rev().copied().collect();
            let backward =
                arrivals(&reversed, steps, self.merges_repeats, |step, class| scores[at(steps - 1 - step, class)]);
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
        check_lengths("input_lengths", lengths[0], shape[1], shape[0])?;
        check_lengths("target_lengths", lengths[1], shape[1], width)?;
        let lengths = counts(&lengths.concat(), &[2, shape[1]])?;
        let inputs = [&log_probabilities.cast(DType::F64)?, &targets.cast(DType::I64)?, &lengths];
        let [mut losses, _, alphas] = apply_many(&Ctc { blank, merges_repeats: true }, &inputs)?;
        if zero_infinity {
            losses = select(&losses.eq(f64::INFINITY)?, 0, &losses)?;
        }
        if reduction == Reduction::Mean {
            losses = losses.div(lengths.at(0, 1)?.maximum(1)?)?;
        }
        Ok((reduction.apply(&losses)?.cast(dtype)?, alphas.detach()?.cast(dtype)?))
    })
}

/// The gradient of logits, given their [`Tensor::log_softmax`] along the last axis and its gradient.
pub(super) fn logit_gradient(logs: &Tensor, gradient: &Tensor) -> Result<Tensor> {
    let total = gradient.sum(&[-1], true)?;
    // Padding has no gradient, whatever it holds.
    select(&total.eq(0)?, 0, gradient.sub(logs.detach()?.exp()?.mul(&total)?)?)
}

/// The options of [`sparse_ctc_loss`].
#[derive(Clone, Copy, Debug)]
pub struct SparseCtc {
    /// Whether a run of equal labels is first cut to one.
    pub collapses_labels: bool,
    /// Whether a run of equal classes in a path stands for one label.
    pub merges_repeats: bool,
    /// Whether a sample with more labels than steps has no loss, rather than being an error.
    pub skips_longer: bool,
}

/// Like [`ctc_loss`] for `logits` whose last class is the blank, and labels that are given as a sparse (batch, labels)
/// tensor. A sample's labels end at the first blank. Gives the losses, and the gradient of their sum.
pub fn sparse_ctc_loss(
    logits: &Tensor,
    indices: &Tensor,
    labels: &Tensor,
    lengths: &[usize],
    options: SparseCtc,
) -> Result<(Tensor, Tensor)> {
    composite("ctc_loss", || {
        check::floating("x", logits)?;
        check::rank("x", logits, 3)?;
        check::integer("labels_values", labels)?;
        check::rank("labels_values", labels, 1)?;
        let (batch, classes) = (logits.shape()[1], logits.shape()[2]);
        ensure!(classes > 0, Value, "'x' must have at least the blank class, got none");
        check_lengths("sequence_length", lengths, batch, logits.shape()[0])?;
        let mut rows = sparse_rows("labels_indices", indices, &labels.to_vec()?, &[batch])?;
        let mut lengths = [lengths, &vec![0; batch]].concat();
        for (&sample, row) in &mut rows {
            row.truncate(row.iter().position(|&label| label == classes as i64 - 1).unwrap_or(row.len()));
            if options.collapses_labels {
                row.dedup();
            }
            if row.len() > lengths[sample] {
                let (count, steps) = (row.len(), std::mem::take(&mut lengths[sample]));
                ensure!(
                    options.skips_longer,
                    Mismatch,
                    "sample {sample} must have at most {steps} labels, one for each step, got {count}"
                );
                row.clear();
            }
            lengths[batch + sample] = row.len();
        }
        let width = rows.values().map(Vec::len).max().unwrap_or(0);
        let label = |i: usize| rows.get(&(i / width)).and_then(|row| row.get(i % width)).copied().unwrap_or(0);
        let targets = Tensor::from_array(Array::from_fn(&[batch, width], label)?)?;
        let logs = logits.cast(DType::F64)?.log_softmax(2)?;
        let ctc = Ctc { blank: classes - 1, merges_repeats: options.merges_repeats };
        let [losses, gradients, _] = apply_many(&ctc, &[&logs, &targets, &counts(&lengths, &[2, batch])?])?;
        Ok((losses.cast(logits.dtype())?, logit_gradient(&logs, &gradients.detach()?)?.cast(logits.dtype())?))
    })
}
