//! Discrete Fourier transforms of rows.

use std::cell::RefCell;
use std::sync::Arc;

use bytemuck::Pod;
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_traits::Zero;
use rustfft::{Fft, FftNum, FftPlanner};

use crate::matrix::{read, write};

/// Which sum to compute. None of them divides by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    Forward,
    Inverse,
    /// From `len` real numbers to the first `len / 2 + 1` terms of their spectrum.
    FromReal,
    /// `Forward` or `Inverse`, of real numbers.
    WholeOfReal {
        inverse: bool,
    },
    /// The way back from `FromReal`. It ignores the imaginary parts that such a spectrum cannot have.
    ToReal,
}

/// A transform of one length and precision.
pub trait Plan: Send + Sync {
    /// Transforms each row of `input`, and multiplies by `scale`.
    fn run(&self, input: &[u8], output: &mut [u8], scale: f64);
}

enum Planned<T> {
    Complex(Arc<dyn Fft<T>>),
    /// With the number of terms to give, and whether to conjugate them.
    FromReal(Arc<dyn RealToComplex<T>>, usize, bool),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

fn planned<T: FftNum + Pod>(transform: Transform, len: usize) -> Arc<dyn Plan> {
    Arc::new(match transform {
        Transform::Forward => Planned::<T>::Complex(FftPlanner::new().plan_fft_forward(len)),
        Transform::Inverse => Planned::Complex(FftPlanner::new().plan_fft_inverse(len)),
        Transform::FromReal => Planned::FromReal(RealFftPlanner::new().plan_fft_forward(len), len / 2 + 1, false),
        Transform::WholeOfReal { inverse } => {
            Planned::FromReal(RealFftPlanner::new().plan_fft_forward(len), len, inverse)
        }
        Transform::ToReal => Planned::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
    })
}

/// The plan for rows of `len`, which is not zero, in `f64` if `double` and otherwise in `f32`.
pub fn plan(transform: Transform, len: usize, double: bool) -> Arc<dyn Plan> {
    /// Each thread keeps its latest plans, whose tables are about as large as a row.
    const KEPT: usize = 16;
    type Key = (Transform, usize, bool);
    thread_local! {
        static PLANS: RefCell<Vec<(Key, Arc<dyn Plan>)>> = const { RefCell::new(Vec::new()) };
    }
    let key = (transform, len, double);
    PLANS.with_borrow_mut(|plans| {
        let plan = match plans.iter().position(|kept| kept.0 == key) {
            Some(place) => plans.remove(place).1,
            None if double => planned::<f64>(transform, len),
            None => planned::<f32>(transform, len),
        };
        plans.truncate(KEPT - 1);
        plans.insert(0, (key, plan.clone()));
        plan
    })
}

impl<T: FftNum + Pod> Plan for Planned<T> {
    fn run(&self, input: &[u8], output: &mut [u8], scale: f64) {
        const FITS: &str = "the buffers have the plan's lengths";
        let factor = T::from_f64(scale).expect("a float");
        let finish = |row: &mut [T]| {
            if scale != 1.0 {
                row.iter_mut().for_each(|value| *value = *value * factor);
            }
        };
        match self {
            Planned::Complex(fft) => {
                // Short rows go several at a time.
                let step = fft.len() * (1024 / fft.len()).max(1);
                let mut scratch = vec![Complex::zero(); fft.get_immutable_scratch_len()];
                for (from, to) in read(input).chunks(step).zip(write(output).chunks_mut(step)) {
                    fft.process_immutable_with_scratch(from, to, &mut scratch);
                    finish(bytemuck::cast_slice_mut(to));
                }
            }
            Planned::FromReal(fft, terms, conjugates) => {
                let (mut row, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
                for (from, to) in read(input).chunks(fft.len()).zip(write::<Complex<T>>(output).chunks_mut(*terms)) {
                    let (half, mirrored) = to.split_at_mut(fft.complex_len());
                    row.copy_from_slice(from);
                    fft.process_with_scratch(&mut row, half, &mut scratch).expect(FITS);
                    finish(bytemuck::cast_slice_mut(half));
                    if *conjugates {
                        half.iter_mut().for_each(|term| *term = term.conj());
                    }
                    mirrored.iter_mut().rev().zip(&half[1..]).for_each(|(term, twin)| *term = twin.conj());
                }
            }
            Planned::ToReal(fft) => {
                let (mut row, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
                for (from, to) in read(input).chunks(row.len()).zip(write(output).chunks_mut(fft.len())) {
                    row.copy_from_slice(from);
                    row[0].im = T::zero();
                    if fft.len().is_multiple_of(2) {
                        row[fft.len() / 2].im = T::zero();
                    }
                    fft.process_with_scratch(&mut row, to, &mut scratch).expect(FITS);
                    finish(to);
                }
            }
        }
    }
}
