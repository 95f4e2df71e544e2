//! Einstein's summation, as a chain of batched matrix products.

use crate::check::{MAX_RANK, Tuple};
use crate::ops::matmul::product;
use crate::ops::{composite, promote};
use crate::{Result, Shape, Tensor, check, ensure, fail};

/// A letter, or below [`MAX_RANK`] an axis under the ellipsis, numbered so that the last ones line up.
type Label = u8;

fn ellipsis(axes: usize) -> impl Iterator<Item = Label> {
    (MAX_RANK - axes..MAX_RANK).map(|label| label as Label)
}

/// The labels of a term, whose ellipsis stands for `hidden(letters)` axes.
fn labels(term: &str, hidden: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    let is_valid = before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_alphabetic());
    ensure!(is_valid, Value, "a term of 'equation' may hold letters and one '...', got '{term}'");
    let hidden = if before.len() < term.len() { hidden(before.len() + after.len()) } else { 0 };
    Ok(before.bytes().chain(ellipsis(hidden)).chain(after.bytes()).collect())
}

/// A tensor with a different label on each axis.
struct Term {
    tensor: Tensor,
    labels: Vec<Label>,
}

impl Term {
    /// A repeated label takes the diagonal of its axes.
    fn new(mut tensor: Tensor, mut labels: Vec<Label>) -> Result<Term> {
        let earlier = |labels: &[Label], axis: usize| labels[..axis].iter().position(|&label| label == labels[axis]);
        while let Some((first, second)) = (0..labels.len()).find_map(|axis| Some((earlier(&labels, axis)?, axis))) {
            let (a, b) = (tensor.shape()[first], tensor.shape()[second]);
            ensure!(a == b, Mismatch, "the axes labelled '{}' must be equal, got {a} and {b}", labels[first] as char);
            tensor = tensor.diagonal(0, first as isize, second as isize)?;
            let label = labels.remove(second);
            labels.remove(first);
            labels.push(label);
        }
        Ok(Term { tensor, labels })
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn sizes(&self, labels: &[Label]) -> Shape {
        labels.iter().map(|&label| self.axis(label).map_or(1, |axis| self.tensor.shape()[axis])).collect()
    }

    /// Sums over the axes whose labels are not `kept`.
    fn keep(self, kept: impl Fn(Label) -> bool) -> Result<Term> {
        let axes: Shape = (0..self.labels.len()).filter(|&axis| !kept(self.labels[axis])).collect();
        if axes.is_empty() {
            return Ok(self);
        }
        let labels: Vec<_> = self.labels.iter().copied().filter(|&label| kept(label)).collect();
        Ok(Term { tensor: self.tensor.summed(&axes)?.reshaped(&self.sizes(&labels))?, labels })
    }

    fn arranged(&self, labels: &[Label]) -> Result<Tensor> {
        self.tensor.permuted(&labels.iter().filter_map(|&label| self.axis(label)).collect::<Shape>())
    }

    /// The product of two terms, summed over the labels that are not `needed` afterwards.
    fn times(self, other: Term, needed: &dyn Fn(Label) -> bool) -> Result<Term> {
        let is_shared = |label: Label| self.axis(label).is_some() && other.axis(label).is_some();
        let shared: Vec<_> = self.labels.iter().copied().filter(|&label| is_shared(label)).collect();
        let (batch, inner): (Vec<_>, Vec<_>) = shared.iter().partition(|&&label| needed(label));
        let kept = |label| needed(label) || shared.contains(&label);
        let (a, b) = (self.keep(kept)?, other.keep(kept)?);
        let own = |term: &Term| term.labels.iter().copied().filter(|label| !shared.contains(label)).collect::<Vec<_>>();
        let (rows, columns) = (own(&a), own(&b));
        let (left, right) = (a.sizes(&shared), b.sizes(&shared));
        ensure!(
            check::broadcast(&left, &right).is_ok(),
            Mismatch,
            "the axes that operands share must broadcast, got sizes {} and {}",
            Tuple(&left),
            Tuple(&right)
        );
        let depth = check::broadcast(&a.sizes(&inner), &b.sizes(&inner))?;
        let matrices = |term: &Term, outer: &[Label]| {
            let (batch_sizes, outer_sizes) = (term.sizes(&batch), term.sizes(outer));
            let full = term.arranged(&[&batch, outer, &inner].concat())?;
            let full = full.expanded(&[&batch_sizes[..], &outer_sizes, &depth].concat())?;
            full.reshaped(&[&batch_sizes[..], &[outer_sizes.iter().product(), depth.iter().product()]].concat())
        };
        let (x, y) = (matrices(&a, &rows)?, matrices(&b, &columns)?);
        let result = if inner.is_empty() { x.mul(y.swapaxes(-2, -1)?)? } else { product(&x, &y, [false, true])? };
        let shape = [&result.shape()[..batch.len()], &a.sizes(&rows), &b.sizes(&columns)].concat();
        Ok(Term { tensor: result.reshaped(&shape)?, labels: [batch, rows, columns].concat() })
    }
}

impl Tensor {
    /// Sums products of elements as an equation such as `"ij,jk->ik"` says, with NumPy's rules. The operands are
    /// contracted from left to right.
    pub fn einsum(equation: &str, operands: &[Tensor]) -> Result<Tensor> {
        composite("einsum", || {
            let equation = equation.replace(' ', "");
            let (inputs, output) = equation.split_once("->").map_or((&*equation, None), |(a, b)| (a, Some(b)));
            let (wanted, given) = (inputs.split(',').count(), operands.len());
            ensure!(wanted == given, Value, "'equation' has {wanted} terms, got {given} operands");
            let dtype = operands.iter().try_fold(operands[0].dtype(), |dtype, x| promote(dtype, x.dtype()))?;
            let (mut terms, mut uses) = (Vec::new(), [0usize; 128]);
            for (term, x) in inputs.split(',').zip(operands) {
                let labels = labels(term, |letters| x.rank().saturating_sub(letters))?;
                ensure!(labels.len() == x.rank(), Value, "term '{term}' does not fit shape {}", Tuple(x.shape()));
                labels.iter().for_each(|&label| uses[label as usize] += 1);
                terms.push(Term::new(x.cast(dtype)?, labels)?);
            }
            let hidden = uses[..MAX_RANK].iter().filter(|&&count| count > 0).count();
            let output = match output {
                Some(term) => labels(term, |_| hidden)?,
                None => ellipsis(hidden).chain((b'A'..=b'z').filter(|&label| uses[label as usize] == 1)).collect(),
            };
            let is_bad = |&at: &usize| uses[output[at] as usize] == 0 || output[..at].contains(&output[at]);
            if let Some(at) = (0..output.len()).find(is_bad) {
                fail!(Value, "the output must use labels of the inputs, each once, got '{}'", output[at] as char);
            }
            let mut last_use = [0; 128];
            for (index, term) in terms.iter().enumerate() {
                term.labels.iter().for_each(|&label| last_use[label as usize] = index);
            }
            let mut terms = terms.into_iter().enumerate();
            let (_, first) = terms.next().expect("an equation has a term");
            let result = terms.try_fold(first, |result, (index, term)| {
                result.times(term, &|label| last_use[label as usize] > index || output.contains(&label))
            })?;
            result.keep(|label| output.contains(&label))?.arranged(&output)?.copy()
        })
    }
}
