//! Tridiagonal matrices. Each is given as three rows: its upper diagonal followed by an ignored element, its main
//! diagonal, and an ignored element followed by its lower diagonal.

use rustspore_linalg::Routine;

use super::batch::each_matrix;
use super::matrices::{columns, joined, rows, sizes, split, transposed, widened};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::check::Tuple;
use crate::ops::{composite, concat, stack};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{Result, Tensor, check, ensure};

/// Inputs: the diagonals and the right-hand sides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SolveTridiagonal;

/// Moves the last axis `by` places, and fills in zeros.
fn shifted(x: &Tensor, by: isize) -> Result<Tensor> {
    let len = x.shape()[x.rank() - 1];
    let start = (1 - by) as usize;
    columns(&x.pad(&[[1, 1]], 0)?, start..start + len)
}

/// For each row of `x`, the one that the upper, main and lower diagonal multiplies, transposed.
fn neighbours(x: &Tensor) -> Result<[Tensor; 3]> {
    let x = transposed(x)?;
    Ok([shifted(&x, -1)?, x.clone(), shifted(&x, 1)?])
}

impl Primitive for SolveTridiagonal {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [inputs[1].clone()].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("tridiagonal_solve", Routine::SolveTridiagonal, inputs, outputs)
    }

    fn keeps(&self) -> Keeps {
        Keeps { inputs: 1, outputs: 1 }
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let diagonal = |row: usize, by: isize| shifted(&rows(&saved.input(0), row..row + 1)?, by);
        let adjoint = concat(&[diagonal(2, -1)?, diagonal(1, 0)?, diagonal(0, 1)?], -2)?.conj()?;
        let db = apply(self, &[&adjoint, dy])?;
        let da = saved.if_needed(0, || {
            let products = stack(&neighbours(&saved.output(0))?, -3)?.conj()?.mul(transposed(&db)?.unsqueeze(-3)?)?;
            products.sum(&[-2], false)?.neg()
        })?;
        grads([da, Some(db)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.as_columns(self)
    }
}

fn check_operands(diagonals: &Tensor, rhs: &Tensor) -> Result<()> {
    let [len, _] = sizes("rhs", rhs)?;
    let wanted = joined(split(rhs.shape()).0, &[3, len]);
    let (given, sides) = (Tuple(diagonals.shape()), Tuple(rhs.shape()));
    let fits = diagonals.shape() == &wanted[..];
    ensure!(fits, Value, "the diagonals for an 'rhs' of shape {sides} must have shape {}, got {given}", Tuple(&wanted));
    check::has_dtype("rhs", rhs, diagonals.dtype())
}

impl Tensor {
    /// Solves the tridiagonal systems that have these diagonals, with row exchanges.
    pub fn solve_tridiagonal(&self, rhs: &Tensor) -> Result<Tensor> {
        composite("tridiagonal_solve", || {
            check_operands(self, rhs)?;
            apply(&SolveTridiagonal, &[&widened("diagonals", self)?, &widened("rhs", rhs)?])?.cast(self.dtype())
        })
    }

    /// The products of the tridiagonal matrices that have these diagonals, and `rhs`.
    pub fn tridiagonal_matmul(&self, rhs: &Tensor) -> Result<Tensor> {
        composite("tridiagonal_matmul", || {
            check_operands(self, rhs)?;
            let (diagonals, [next, own, previous]) = (widened("maindiag", self)?, neighbours(&widened("rhs", rhs)?)?);
            // Shifting out and back zeroes the ignored element, which may be NaN.
            let outer = |row: usize, by: isize| shifted(&shifted(&rows(&diagonals, row..row + 1)?, by)?, -by);
            let sum =
                next.mul(outer(0, 1)?)?.add(own.mul(rows(&diagonals, 1..2)?)?)?.add(previous.mul(outer(2, -1)?)?)?;
            transposed(&sum)?.cast(self.dtype())
        })
    }
}
