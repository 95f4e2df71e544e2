//! Eigenvalues and eigenvectors.

use rustspore_linalg::Routine;

use super::batch::each_matrix;
use super::lu::Factored;
use super::matrices::{
    Factor, adjoint_times, diagonal_mask, mirrored, over_gaps, packed, split, squares, times_adjoint, unpacked,
};
use super::triangular::{LOWER, adjoint, divide_left, divide_right};
use super::values::Values;
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::ops::{composite, promote, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{DType, Result, Tensor, check};

/// Gives the values and any vectors, packed. Of a Hermitian matrix it reads the lower triangle. Without vectors it has
/// no gradient: see [`Values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Eigen {
    pub(super) hermitian: bool,
    pub(super) vectors: bool,
}

impl Eigen {
    fn factors(self, shape: &[usize]) -> [Factor; 2] {
        let [n, _] = split(shape).1;
        [Factor::Vector(n), Factor::Matrix(n, if self.vectors { n } else { 0 })]
    }

    pub(super) fn of(self, a: &Tensor) -> Result<[Tensor; 2]> {
        unpacked(&apply(&self, &[a])?, self.factors(a.shape()))
    }

    fn wanted(self, a: &Tensor) -> Result<(Tensor, Option<Tensor>)> {
        let kind = Values::Eigen { hermitian: self.hermitian };
        if !self.vectors {
            return Ok((kind.of(a)?, None));
        }
        let [values, v] = self.of(a)?;
        Ok((kind.attached(a, values, &v, &v)?, Some(v)))
    }
}

/// The gradient of the matrices that have the eigenvectors `v`. `right` is that in their basis, times `vᴴ`.
pub(super) fn from_eigenbasis(v: &Tensor, right: &Tensor, hermitian: bool) -> Result<Tensor> {
    if !hermitian {
        return Factored::new(v)?.solve(right, true, None);
    }
    let whole = v.matmul(right)?;
    select(&diagonal_mask(v)?, whole.real()?, whole.add(whole.adjoint()?)?.tril(-1)?)
}

impl Primitive for Eigen {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let dtype = if self.hermitian { inputs[0].dtype } else { DType::C128 };
        [Meta { dtype, ..packed(inputs[0], &self.factors(&inputs[0].shape)) }].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let vectors = self.vectors;
        match self.hermitian {
            true => each_matrix("eigh", Routine::Eigh { vectors }, inputs, outputs),
            false => each_matrix("eig", Routine::Eig { vectors }, inputs, outputs),
        }
    }

    fn keeps(&self) -> Keeps {
        Keeps::OUTPUTS
    }

    /// It holds for functions that do not depend on the vectors' phases, which are arbitrary.
    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let factors = self.factors(&saved.meta(0).shape);
        let ([values, v], [dvalues, dv]) = (unpacked(&saved.output(0), factors)?, unpacked(dy, factors)?);
        let overlaps = adjoint_times(&v, &dv)?;
        let (overlaps, dvalues) = if self.hermitian {
            (overlaps.sub(overlaps.adjoint()?)?.mul(0.5)?, dvalues.real()?)
        } else {
            // The vectors keep their length.
            let stretch = overlaps.diagonal(0, -2, -1)?.real()?.unsqueeze(-2)?;
            (overlaps.sub(adjoint_times(&v, &v)?.mul(stretch)?)?, dvalues)
        };
        let right = times_adjoint(&over_gaps(&overlaps, &values.conj()?, &dvalues)?, &v)?;
        grads([Some(from_eigenbasis(&v, &right, self.hermitian)?.cast(saved.meta(0).dtype)?)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

/// How a positive definite `b` enters an eigenproblem for `a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pencil {
    /// `a v = w b v`.
    Quotient,
    /// `a b v = w v`.
    AThenB,
    /// `b a v = w v`.
    BThenA,
}

fn lower_triangle(x: &Tensor, lower: bool) -> Result<Tensor> {
    if lower { Ok(x.clone()) } else { x.adjoint() }
}

impl Tensor {
    /// The complex eigenvalues, by rising modulus, and perhaps their unit vectors, as columns.
    pub fn eig(&self, vectors: bool) -> Result<(Tensor, Option<Tensor>)> {
        composite("eig", || {
            let (a, dtype) = (squares("A", self)?, promote(self.dtype(), DType::C64)?);
            let (values, v) = Eigen { hermitian: false, vectors }.wanted(&a.cast(promote(a.dtype(), DType::F64)?)?)?;
            Ok((values.cast(dtype)?, v.map(|v| v.cast(dtype)).transpose()?))
        })
    }

    /// The rising real eigenvalues, and perhaps their vectors, of the Hermitian matrices that have these lower or
    /// upper triangles.
    pub fn eigh(&self, lower: bool, vectors: bool) -> Result<(Tensor, Option<Tensor>)> {
        composite("eigh", || {
            let (values, v) =
                Eigen { hermitian: true, vectors }.wanted(&lower_triangle(&squares("a", self)?, lower)?)?;
            Ok((values.cast(self.dtype().real())?, v.map(|v| v.cast(self.dtype())).transpose()?))
        })
    }

    /// Like [`Tensor::eigh`], for a generalised problem. The vectors are scaled as in LAPACK.
    pub fn eigh_with(
        &self,
        b: &Tensor,
        pencil: Pencil,
        lower: bool,
        vectors: bool,
    ) -> Result<(Tensor, Option<Tensor>)> {
        composite("eigh", || {
            check::has_shape("b", b, self.shape())?;
            check::has_dtype("b", b, self.dtype())?;
            let whole = |name, x| mirrored(&lower_triangle(&squares(name, x)?, lower)?);
            let (a, l) = (whole("a", self)?, whole("b", b)?.cholesky(false)?);
            let standard = match pencil {
                Pencil::Quotient => divide_right(&divide_left(&l, LOWER, &a)?, &l, adjoint(LOWER))?,
                Pencil::AThenB | Pencil::BThenA => adjoint_times(&l, &a.matmul(&l)?)?,
            };
            let (values, v) = standard.eigh(true, vectors)?;
            let restore = |v| if pencil == Pencil::BThenA { l.matmul(&v) } else { divide_left(&l, adjoint(LOWER), &v) };
            Ok((values.cast(self.dtype().real())?, v.map(|v| restore(v)?.cast(self.dtype())).transpose()?))
        })
    }
}
