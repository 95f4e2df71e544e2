//! Cholesky factors, and solving with them.

use rustspore_linalg::Routine;

use super::batch::each_matrix;
use super::matrices::{
    Factor, adjoint_times, broadcasting, identity_like, mirrored, packed, sides, split, squares, unpacked,
};
use super::triangular::{LOWER, UPPER, adjoint, divide_left, divide_right};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::ops::composite;
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{Result, Tensor};

/// Gives the lower factor of the Hermitian part, packed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Cholesky;

fn factors(shape: &[usize]) -> [Factor; 1] {
    let [rows, columns] = split(shape).1;
    [Factor::Matrix(rows, columns)]
}

impl Primitive for Cholesky {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [packed(inputs[0], &factors(&inputs[0].shape))].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("cholesky", Routine::Cholesky, inputs, outputs)
    }

    fn keeps(&self) -> Keeps {
        Keeps::OUTPUTS
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let factors = factors(&saved.meta(0).shape);
        let ([l], [dl]) = (unpacked(&saved.output(0), factors)?, unpacked(dy, factors)?);
        let middle = mirrored(&adjoint_times(&l, &dl)?)?.mul(0.5)?;
        grads([Some(divide_right(&divide_left(&l, adjoint(LOWER), &middle)?, &l, LOWER)?)])
    }

    fn is_fallible(&self) -> bool {
        true
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

fn solve_factored(factor: &Tensor, upper: bool, b: &Tensor) -> Result<Tensor> {
    let lower = if upper { adjoint(UPPER) } else { LOWER };
    divide_left(factor, adjoint(lower), &divide_left(factor, lower, b)?)
}

impl Tensor {
    /// The lower triangular `l` for which these positive definite matrices are `l lᴴ`, or else `lᴴ`.
    pub fn cholesky(&self, upper: bool) -> Result<Tensor> {
        composite("cholesky", || {
            let [l] = unpacked(&apply(&Cholesky, &[&squares("input", self)?])?, factors(self.shape()))?;
            if upper { l.adjoint()?.copy()? } else { l }.cast(self.dtype())
        })
    }

    /// Solves `a x = b`, for the matrices `a` that have these Cholesky factors. The other triangle is not read.
    pub fn cholesky_solve(&self, b: &Tensor, upper: bool) -> Result<Tensor> {
        composite("cholesky_solve", || {
            let (factor, b) = (squares("input2", self)?, sides("input", b, self)?);
            broadcasting(&factor, &b, |factor, b| solve_factored(factor, upper, b))?.cast(self.dtype())
        })
    }

    /// The inverses of the matrices that have these Cholesky factors.
    pub fn cholesky_inverse(&self, upper: bool) -> Result<Tensor> {
        composite("cholesky_inverse", || {
            let factor = squares("input", self)?;
            solve_factored(&factor, upper, &identity_like(&factor)?)?.cast(self.dtype())
        })
    }
}
