//! Formulas for integers that vary from trace to trace.

use rustc_hash::FxHashMap;

use super::{Size, Window};
use crate::ops::Padding;

/// The greatest number that a size may be divided by.
const MAX_DIVISOR: i64 = 64;

/// One integer's value in each trace.
pub(super) type Samples = Vec<i64>;

pub(super) fn is_uniform<T: PartialEq>(values: &[T]) -> bool {
    values.iter().all(|value| *value == values[0])
}

/// A formula with its values.
#[derive(Clone)]
struct Term {
    size: Size,
    samples: Samples,
}

impl Term {
    fn with(&self, other: &Term, formula: fn(Box<[Size; 2]>) -> Size, rule: fn(i64, i64) -> i64) -> Term {
        let samples = self.samples.iter().zip(&other.samples).map(|(&a, &b)| rule(a, b)).collect();
        Term { size: formula(Box::new([self.size.clone(), other.size.clone()])), samples }
    }

    fn number(&self, number: i64) -> Term {
        Term { size: Size::Fixed(number), samples: vec![number; self.samples.len()] }
    }

    fn plus(&self, other: &Term) -> Term {
        if other.size == Size::Fixed(0) { self.clone() } else { self.with(other, Size::Sum, i64::wrapping_add) }
    }

    fn times(&self, other: &Term) -> Term {
        if other.size == Size::Fixed(1) { self.clone() } else { self.with(other, Size::Product, i64::wrapping_mul) }
    }

    /// `a * self + b`, if that gives `wanted` for some integers.
    fn scaled_to(&self, wanted: &[i64]) -> Option<Size> {
        let other = self.samples.iter().position(|&sample| sample != self.samples[0])?;
        let rise = wanted[other].checked_sub(wanted[0])?;
        let slope = rise.checked_div(self.samples[other].checked_sub(self.samples[0])?)?;
        let scaled = self.times(&self.number(slope));
        let line = scaled.plus(&self.number(wanted[0].checked_sub(scaled.samples[0])?));
        (line.samples == wanted).then_some(line.size)
    }
}

/// The sizes of the values so far that vary, each as the first axis that had it.
#[derive(Default)]
pub(super) struct Formulas {
    axes: Vec<Term>,
    found: FxHashMap<Samples, Size>,
}

impl Formulas {
    pub(super) fn note(&mut self, size: Size, samples: Samples) {
        if !is_uniform(&samples) && self.axes.iter().all(|known| known.samples != samples) {
            self.found.entry(samples.clone()).or_insert(size.clone());
            self.axes.push(Term { size, samples });
        }
    }

    /// The simplest formula that gives `wanted`.
    pub(super) fn fit(&mut self, wanted: &[i64]) -> Option<Size> {
        if is_uniform(wanted) {
            return Some(Size::Fixed(wanted[0]));
        }
        if let Some(size) = self.found.get(wanted) {
            return Some(size.clone());
        }
        let size = self.search(wanted)?;
        self.found.insert(wanted.to_vec(), size.clone());
        Some(size)
    }

    fn search(&self, wanted: &[i64]) -> Option<Size> {
        let axes = &self.axes;
        let pairs = || axes.iter().enumerate().flat_map(|(i, a)| axes[..=i].iter().map(move |b| (a, b)));
        let of_two = pairs().flat_map(|(a, b)| [a.times(b), a.plus(b), a.plus(&b.times(&b.number(-1)))]);
        let of_three = pairs().flat_map(|(a, b)| axes.iter().map(move |c| a.times(b).times(c)));
        // Rounded down, and rounded up.
        let quotients = (2..=MAX_DIVISOR).flat_map(|divisor| {
            let quotient = move |a: Term| a.with(&a.number(divisor), Size::Quotient, i64::wrapping_div);
            axes.iter().flat_map(move |a| [0, divisor - 1].map(|added| quotient(a.plus(&a.number(added)))))
        });
        axes.iter().cloned().chain(of_two).chain(quotients).chain(of_three).find_map(|term| term.scaled_to(wanted))
    }
}

/// The one padding that gives every trace's `geometry`: the input, output and leading padding of each axis.
pub(super) fn padding(window: &Window, geometries: &[&[i64]]) -> Option<Padding> {
    let lines = |axis: usize| {
        let (stride, span) =
            (window.stride[axis] as i64, ((window.kernel[axis] - 1) * window.dilation[axis] + 1) as i64);
        geometries.iter().map(move |geometry| {
            let [input, output, before] = [0, 1, 2].map(|i| geometry[3 * axis + i]);
            // The padding after the input that the last window needs; up to a stride more changes nothing.
            let needed = (output - 1) * stride + span - before - input;
            (before, needed..needed + stride, output == (input + stride - 1) / stride)
        })
    };
    let explicit = |axis: usize| {
        let (before, ..) = lines(axis).next()?;
        let least = lines(axis).map(|(_, after, _)| after.start).max()?.max(0);
        let fits = |after: &i64| lines(axis).all(|line| line.0 == before && line.1.contains(after));
        [before, least].into_iter().find(fits).map(|after| [before as usize, after as usize])
    };
    if let (Some(rows), Some(columns)) = (explicit(0), explicit(1)) {
        return Some(Padding::Explicit([rows, columns]));
    }
    let is_same =
        (0..2).flat_map(lines).all(|(before, after, covers)| covers && before == (before + after.start).max(0) / 2);
    (is_same && window.dilation == [1, 1]).then_some(Padding::Same)
}
