//! Triangular systems.

use rustspore_linalg::{Routine, Triangle};

use super::batch::each_matrix;
use super::matrices::{broadcasting, sides, squares, times_adjoint};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::ops::composite;
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{Result, Tensor};

pub(super) const LOWER: Triangle = Triangle { lower: true, unit: false, adjoint: false };
pub(super) const UNIT_LOWER: Triangle = Triangle { unit: true, ..LOWER };
pub(super) const UPPER: Triangle = Triangle { lower: false, ..LOWER };

pub(super) fn adjoint(triangle: Triangle) -> Triangle {
    Triangle { adjoint: !triangle.adjoint, ..triangle }
}

/// Inputs: the matrices and the right-hand sides, with equal batch axes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct SolveTriangular(Triangle);

/// `a⁻¹ b`, for a triangle of `a`.
pub(super) fn divide_left(a: &Tensor, triangle: Triangle, b: &Tensor) -> Result<Tensor> {
    apply(&SolveTriangular(triangle), &[a, b])
}

/// `b a⁻¹`, for a triangle of `a`.
pub(super) fn divide_right(b: &Tensor, a: &Tensor, triangle: Triangle) -> Result<Tensor> {
    divide_left(a, adjoint(triangle), &b.adjoint()?)?.adjoint()
}

/// The gradient of the matrix in `a x = b`, or in `aᴴ x = b`, from that of `b`.
pub(super) fn matrix_gradient(db: &Tensor, x: &Tensor, adjoint: bool) -> Result<Tensor> {
    if adjoint { times_adjoint(x, db) } else { times_adjoint(db, x) }?.neg()
}

impl Primitive for SolveTriangular {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [inputs[1].clone()].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("solve_triangular", Routine::SolveTriangular(self.0), inputs, outputs)
    }

    fn keeps(&self) -> Keeps {
        Keeps { inputs: 1, outputs: 1 }
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let db = divide_left(&saved.input(0), adjoint(self.0), dy)?;
        let da = saved.if_needed(0, || {
            let (whole, margin) = (matrix_gradient(&db, &saved.output(0), self.0.adjoint)?, isize::from(self.0.unit));
            if self.0.lower { whole.tril(-margin) } else { whole.triu(margin) }
        })?;
        grads([da, Some(db)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.as_columns(self)
    }
}

impl Tensor {
    /// Solves `self x = b` for a triangle of these matrices. A zero on the diagonal gives infinities or NaN.
    pub fn solve_triangular(&self, b: &Tensor, triangle: Triangle) -> Result<Tensor> {
        composite("solve_triangular", || {
            let a = squares("a", self)?;
            broadcasting(&a, &sides("b", b, self)?, |a, b| divide_left(a, triangle, b))?.cast(self.dtype())
        })
    }
}
