//! Matrix factorisations and Fourier transforms over slices.
//!
//! Numbers cross the interface as aligned bytes, so that nothing in it is generic: faer and RustFFT are instantiated
//! here, once, and a change elsewhere never recompiles them. The caller has checked the sizes, and splits batches.

#![forbid(unsafe_code)]

pub mod fourier;
mod householder;
mod inverse_iteration;
mod lu;
mod matrix;
mod small;
mod spectral;
mod triangular;

use matrix::{Number, read, write};
use num_complex::Complex64;

/// The type of the elements. Single-precision complex numbers are left out, which saves a quarter of the code.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    F32,
    F64,
    C128,
}

/// Which part of a matrix counts, and whether it stands for its conjugate transpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Triangle {
    pub lower: bool,
    /// Whether the diagonal is taken to hold ones.
    pub unit: bool,
    pub adjoint: bool,
}

/// How many singular vectors to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vectors {
    None,
    Thin,
    Full,
}

/// What to compute from one matrix `a`. Matrices are row-major, except that a *packed* output holds several
/// results in turn, each column by column. Pivots are `i32`: row `i` was exchanged with row `pivots[i]`.
#[derive(Clone, Copy, Debug)]
pub enum Routine {
    /// `a` to the lower factor of its Hermitian part, packed.
    Cholesky,
    /// `a, b` to `x`.
    SolveTriangular(Triangle),
    /// The upper triangle of `a` to an estimate of its condition number.
    Condition,
    /// `diagonals, b` to `x`. The three rows are the diagonals, the highest first, each padded at its outer end.
    SolveTridiagonal,
    /// `a` to `lu, pivots`.
    Lu,
    /// `lu, pivots, b` to `x`. Only a `strict` call refuses a singular matrix.
    SolveLu { adjoint: bool, strict: bool },
    /// `lu, pivots` to the determinant, or else to its sign and the logarithm of its modulus.
    Determinant { log: bool },
    /// `a` to LAPACK's reflectors and their scales, packed.
    Householder,
    /// `reflectors, scales, b` to the product of the reflections and `b`, packed.
    Reflect { adjoint: bool },
    /// `a` to the reduced `q, r`, packed.
    Qr,
    /// `a` to `s, u, v`, packed.
    Svd(Vectors),
    /// The lower triangle of `a` to the rising eigenvalues and their vectors, packed.
    Eigh { vectors: bool },
    /// `a` to the eigenvalues, by rising modulus, and their vectors, packed. Always complex, and never from `F32`.
    Eig { vectors: bool },
}

/// A fork-join pool that the work on one large matrix may use.
#[derive(Clone, Copy)]
pub struct Threads {
    pub count: usize,
    pub for_each: fn(usize, &(dyn Fn(usize) + Sync)),
}

/// The sizes of the first input, and how to run.
#[derive(Clone, Copy)]
pub struct Job {
    pub kind: Kind,
    pub rows: usize,
    pub columns: usize,
    pub threads: Threads,
}

/// Why a matrix was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    NotHermitian,
    NotPositiveDefinite,
    Singular,
    NoConvergence,
    OutOfMemory,
}

type Outcome = Result<(), Failure>;

/// Runs `routine` on each of `count` matrices, and tells which one fails. The outputs hold zeros at first, and the
/// first is not empty.
pub fn run(
    routine: Routine,
    job: &Job,
    count: usize,
    inputs: &[&[u8]],
    outputs: &mut [&mut [u8]],
) -> Result<(), (usize, Failure)> {
    let inputs: [_; 3] = std::array::from_fn(|i| inputs.get(i).map_or((&[][..], 0), |all| (all, all.len() / count)));
    let sizes: [_; 2] = std::array::from_fn(|i| outputs.get(i).map_or(0, |all| all.len() / count));
    for item in 0..count {
        let given = inputs.map(|(all, size)| &all[item * size..][..size]);
        let mut results: [&mut [u8]; 2] = Default::default();
        for ((result, all), size) in results.iter_mut().zip(&mut *outputs).zip(sizes) {
            *result = &mut all[item * size..][..size];
        }
        run_one(routine, job, &given, &mut results).map_err(|failure| (item, failure))?;
    }
    Ok(())
}

fn run_one(routine: Routine, job: &Job, inputs: &[&[u8]], outputs: &mut [&mut [u8]]) -> Outcome {
    match job.kind {
        Kind::F32 => match run_as::<f32>(routine, job, inputs, outputs) {
            Err(Failure::NoConvergence) => run_widened(routine, job, read(inputs[0]), write(outputs[0])),
            outcome => outcome,
        },
        Kind::F64 => run_as::<f64>(routine, job, inputs, outputs),
        Kind::C128 => run_as::<Complex64>(routine, job, inputs, outputs),
    }
}

/// An iteration can stall where single precision underflows.
fn run_widened(routine: Routine, job: &Job, a: &[f32], out: &mut [f32]) -> Outcome {
    let (a, mut wide) = (Vec::from_iter(a.iter().map(|&x| f64::from(x))), vec![0f64; out.len()]);
    run_as::<f64>(routine, job, &[bytemuck::cast_slice(&a)], &mut [bytemuck::cast_slice_mut(&mut wide)])?;
    out.iter_mut().zip(wide).for_each(|(out, x)| *out = x as f32);
    Ok(())
}

fn run_as<T: Number>(routine: Routine, job: &Job, inputs: &[&[u8]], outputs: &mut [&mut [u8]]) -> Outcome {
    let (out, further) = outputs.split_first_mut().expect("every routine has an output");
    let a = read::<T>(inputs[0]);
    match routine {
        Routine::Cholesky => return triangular::cholesky(job, a, write(out)),
        Routine::SolveTriangular(triangle) => triangular::solve(job, triangle, a, read(inputs[1]), write(out)),
        Routine::Condition => write(out)[0] = T::from_real(triangular::condition(job, a)),
        Routine::SolveTridiagonal => return lu::solve_tridiagonal(job, a, read(inputs[1]), write(out)),
        Routine::Lu => lu::factor(job, a, write(out), write(further[0])),
        Routine::SolveLu { strict: true, .. } if lu::is_singular(job, a) => return Err(Failure::Singular),
        Routine::SolveLu { adjoint, .. } => lu::solve(job, adjoint, a, read(inputs[1]), read(inputs[2]), write(out)),
        Routine::Determinant { log } => lu::determinant(log, a, read(inputs[1]), write(out)),
        Routine::Householder => householder::reflectors(job, a, write(out)),
        Routine::Reflect { adjoint } => {
            householder::reflect(job, adjoint, a, read(inputs[1]), read(inputs[2]), write(out))
        }
        Routine::Qr => householder::qr(job, a, write(out)),
        Routine::Svd(vectors) => return spectral::svd(job, vectors, a, write(out)),
        Routine::Eigh { vectors } => return spectral::eigh(job, vectors, a, write(out)),
        Routine::Eig { vectors } => return spectral::eig(job, vectors, inputs[0], write(out)),
    }
    Ok(())
}
