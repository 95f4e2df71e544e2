//! Eigenvalues and eigenvectors.

use rustspore_linalg::Routine;

use super::batch::each_matrix;
use super::lu::Factored;
use super::matrices::{
    Factor, adjoint_times, diagonal_mask, mirrored, over_gaps, packed, split, squares, times_adjoint, unpacked,
};
use super::triangular::{LOWER, adjoint, divide_left, divide_right};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::ops::{composite, promote, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{DType, Result, Tensor, check};

/// Gives the values and any vectors, packed. Of a Hermitian matrix it reads the lower triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Eigen {
    hermitian: bool,
    vectors: bool,
}

impl Eigen {
    fn factors(self, shape: &[usize]) -> [Factor; 2] {
        let [n, _] = split(shape).1;
        [Factor::Vector(n), Factor::Matrix(n, if self.vectors { n } else { 0 })]
    }

    fn of(self, a: &Tensor) -> Result<[Tensor; 2]> {
        unpacked(&apply(&self, &[a])?, self.factors(a.shape()))
    }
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
        if self.vectors { Keeps::OUTPUTS } else { Keeps::INPUTS }
    }

    /// It holds for functions that do not depend on the vectors' phases, which are arbitrary.
    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        // The gradient in the basis of the eigenvectors.
        let (v, middle) = if self.vectors {
            let factors = self.factors(&saved.meta(0).shape);
            let ([values, v], [dvalues, dv]) = (unpacked(&saved.output(0), factors)?, unpacked(dy, factors)?);
            let mut overlaps = adjoint_times(&v, &dv)?;
            if !self.hermitian {
                // The vectors keep their length.
                let stretch = overlaps.diagonal(0, -2, -1)?.real()?.unsqueeze(-2)?;
                overlaps = overlaps.sub(adjoint_times(&v, &v)?.mul(stretch)?)?;
            } else {
                overlaps = overlaps.sub(overlaps.adjoint()?)?.mul(0.5)?;
            }
            (v, over_gaps(&overlaps, &values.conj()?, &dvalues)?)
        } else {
            let [_, v] = Eigen { vectors: true, ..*self }.of(&saved.input(0))?;
            let middle = select(&diagonal_mask(&v)?, dy.unsqueeze(-2)?, 0)?;
            (v, middle)
        };
        let right = times_adjoint(&middle, &v)?;
        if !self.hermitian {
            return grads([Some(Factored::new(&v)?.solve(&right, true, None)?.cast(saved.meta(0).dtype)?)]);
        }
        let whole = v.matmul(&right)?;
        grads([Some(select(&diagonal_mask(&v)?, whole.real()?, whole.add(whole.adjoint()?)?.tril(-1)?)?)])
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
            let [values, v] = Eigen { hermitian: false, vectors }.of(&a.cast(promote(a.dtype(), DType::F64)?)?)?;
            Ok((values.cast(dtype)?, vectors.then(|| v.cast(dtype)).transpose()?))
        })
    }

    /// The rising real eigenvalues, and perhaps their vectors, of the Hermitian matrices that have these lower or
    /// upper triangles.
    pub fn eigh(&self, lower: bool, vectors: bool) -> Result<(Tensor, Option<Tensor>)> {
        composite("eigh", || {
            let [values, v] = Eigen { hermitian: true, vectors }.of(&lower_triangle(&squares("a", self)?, lower)?)?;
            Ok((values.cast(self.dtype().real())?, vectors.then(|| v.cast(self.dtype())).transpose()?))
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
