//! QR factors and Householder reflections, in LAPACK's form.

use rustspore_linalg::{Routine, Triangle};

use super::batch::each_matrix;
use super::matrices::{
    Factor, adjoint_times, columns, diagonal_mask, identity_like, joined, matrices, mirrored, packed, rows, sizes,
    split, times_adjoint, transposed, unpacked, widened,
};
use super::triangular::{UPPER, adjoint, divide_left, divide_right};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::check::Tuple;
use crate::ops::{composite, concat, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{Result, Tensor, check, ensure};

/// Gives the reduced factors, packed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Qr;

impl Qr {
    fn factors(shape: &[usize]) -> [Factor; 2] {
        let [m, n] = split(shape).1;
        [Factor::Matrix(m, m.min(n)), Factor::Matrix(m.min(n), n)]
    }
}

pub(super) fn reduced_qr(a: &Tensor) -> Result<[Tensor; 2]> {
    unpacked(&apply(&Qr, &[a])?, Qr::factors(a.shape()))
}

impl Primitive for Qr {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [packed(inputs[0], &Qr::factors(&inputs[0].shape))].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("qr", Routine::Qr, inputs, outputs)
    }

    fn keeps(&self) -> Keeps {
        Keeps::ALL
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let (factors, [m, n]) = (Qr::factors(&saved.meta(0).shape), split(&saved.meta(0).shape).1);
        let ([q, r], [dq, dr]) = (unpacked(&saved.output(0), factors)?, unpacked(dy, factors)?);
        let of_tall = |r: &Tensor, dq: &Tensor, dr: &Tensor| {
            let middle = mirrored(&times_adjoint(r, dr)?.sub(adjoint_times(dq, &q)?)?)?;
            divide_right(&q.matmul(&middle)?.add(dq)?, r, adjoint(UPPER))
        };
        if m >= n {
            return grads([Some(of_tall(&r, &dq, &dr)?)]);
        }
        // The first columns settle `q`, and the rest of `r` is `qᴴ` times the other columns.
        let beyond = columns(&dr, m..n)?;
        let dq = dq.add(times_adjoint(&columns(&saved.input(0), m..n)?, &beyond)?)?;
        grads([Some(concat(&[of_tall(&columns(&r, 0..m)?, &dq, &columns(&dr, 0..m)?)?, q.matmul(&beyond)?], -1)?)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

/// Gives the upper factor with the reflectors below it, and their scales, packed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Householder;

impl Householder {
    fn factors(shape: &[usize]) -> [Factor; 2] {
        let [m, n] = split(shape).1;
        [Factor::Matrix(m, n), Factor::Vector(m.min(n))]
    }

    /// The same from its QR factors. Each reflection takes a column of what is left of `q` to one of the identity,
    /// so the reflectors are the factors of an elimination of `identity - q`.
    fn decomposed(a: &Tensor) -> Result<Tensor> {
        let ([q, r], (batch, [m, n])) = (reduced_qr(a)?, split(a.shape()));
        let (mut rest, mut reflectors, mut scales) = (identity_like(&q)?.sub(&q)?, Vec::new(), Vec::new());
        for step in 0..m.min(n) {
            let (column, later) = (columns(&rest, 0..1)?, columns(&rest, 1..m.min(n) - step)?);
            let scale = rows(&column, step..step + 1)?;
            // A scale is zero, for no reflection, or else at least one in modulus.
            let reflector = column.div(select(&scale.abs()?.lt(0.5)?, 1, &scale)?)?;
            rest = later.sub(reflector.mul(rows(&later, step..step + 1)?)?)?;
            reflectors.push(reflector);
            scales.push(scale);
        }
        let below = concat(&reflectors, -1)?.tril(-1)?.pad(&[[0, n.saturating_sub(m) as isize]], 0)?;
        let factored = transposed(&below.add(r.triu(0)?.pad(&[[0, m.saturating_sub(n) as isize], [0, 0]], 0)?)?)?;
        concat(&[factored.reshaped(&joined(batch, &[m * n]))?, concat(&scales, -1)?.squeeze(&[-2])?], -1)
    }
}

pub(super) fn householder(a: &Tensor) -> Result<[Tensor; 2]> {
    unpacked(&apply(&Householder, &[a])?, Householder::factors(a.shape()))
}

impl Primitive for Householder {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [packed(inputs[0], &Householder::factors(&inputs[0].shape))].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("geqrf", Routine::Householder, inputs, outputs)
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        if dy.size() == 0 { Ok(Grads::new()) } else { saved.through(dy, |inputs| Householder::decomposed(&inputs[0])) }
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

/// Inputs: the reflectors, their scales, and the matrices to multiply. The result is packed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Reflect {
    adjoint: bool,
}

impl Reflect {
    fn factors(shape: &[usize]) -> [Factor; 1] {
        let [m, n] = split(shape).1;
        [Factor::Matrix(m, n)]
    }

    /// The product is `I - V (I + D S)⁻¹ D Vᴴ`, where `D` holds the scales and `S` is the strict upper triangle
    /// of `Vᴴ V`.
    fn decomposed(&self, reflectors: &Tensor, scales: &Tensor, b: &Tensor) -> Result<Tensor> {
        let used = columns(reflectors, 0..scales.shape()[scales.rank() - 1])?;
        let v = select(&diagonal_mask(&used)?, 1, used.tril(-1)?)?;
        let scales = if self.adjoint { scales.conj()? } else { scales.clone() }.unsqueeze(-1)?;
        let overlaps = |x: &Tensor| adjoint_times(&v, x)?.mul(&scales);
        let triangle = Triangle { lower: self.adjoint, unit: true, adjoint: false };
        let product = b.sub(v.matmul(&divide_left(&overlaps(&v)?, triangle, &overlaps(b)?)?)?)?;
        let (batch, [m, n]) = split(b.shape());
        transposed(&product)?.reshaped(&joined(batch, &[m * n]))
    }
}

/// `q b` or `qᴴ b`, for the product `q` of the reflections.
pub(super) fn reflected(reflectors: &Tensor, scales: &Tensor, b: &Tensor, adjoint: bool) -> Result<Tensor> {
    let [product] = unpacked(&apply(&Reflect { adjoint }, &[reflectors, scales, b])?, Reflect::factors(b.shape()))?;
    Ok(product)
}

impl Primitive for Reflect {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [packed(inputs[2], &Reflect::factors(&inputs[2].shape))].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        each_matrix("ormqr", Routine::Reflect { adjoint: self.adjoint }, inputs, outputs)
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        saved.through(dy, |inputs| self.decomposed(&inputs[0], &inputs[1], &inputs[2]))
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

/// Checks reflectors and their scales, and widens both.
fn reflections(reflectors: &Tensor, scales: &Tensor) -> Result<(Tensor, Tensor)> {
    let (wide, (batch, [m, n])) = (matrices("input", reflectors)?, split(reflectors.shape()));
    check::has_dtype("tau", scales, reflectors.dtype())?;
    let fits = scales.shape().split_last().is_some_and(|(&count, own)| own == batch && count <= m.min(n));
    let (batch, most, given) = (Tuple(batch), m.min(n), Tuple(scales.shape()));
    ensure!(fits, Value, "'tau' must have the batch {batch} and at most {most} scales each, got shape {given}");
    Ok((wide, widened("tau", scales)?))
}

impl Tensor {
    /// The orthonormal `q` and upper triangular `r` whose product is this. A `complete` `q` is square.
    pub fn qr(&self, complete: bool) -> Result<(Tensor, Tensor)> {
        composite("qr", || {
            let (a, (batch, [m, n])) = (matrices("input", self)?, split(self.shape()));
            let [q, r] = if complete && m > n {
                let ([factored, scales], identity) = (householder(&a)?, Tensor::eye(m, m, a.dtype())?);
                [reflected(&factored, &scales, &identity.expanded(&joined(batch, &[m, m]))?, false)?, factored.triu(0)?]
            } else {
                reduced_qr(&a)?
            };
            Ok((q.cast(self.dtype())?, r.cast(self.dtype())?))
        })
    }

    /// The `r` of [`Tensor::qr`] with Householder reflectors below it, and the scales of the reflections.
    pub fn geqrf(&self) -> Result<(Tensor, Tensor)> {
        composite("geqrf", || {
            let [factored, scales] = householder(&matrices("input", self)?)?;
            Ok((factored.cast(self.dtype())?, scales.cast(self.dtype())?))
        })
    }

    /// The leading columns, as many as this has, of the product of these reflections.
    pub fn orgqr(&self, scales: &Tensor) -> Result<Tensor> {
        composite("orgqr", || {
            let ((reflectors, scales), [m, n]) = (reflections(self, scales)?, split(self.shape()).1);
            ensure!(m >= n, Value, "'input' must not have more columns than rows, got shape {}", Tuple(self.shape()));
            reflected(&reflectors, &scales, &identity_like(&reflectors)?, false)?.cast(self.dtype())
        })
    }

    /// `q other` if `left`, or else `other q`, for the product `q` of these reflections or its adjoint.
    pub fn ormqr(&self, scales: &Tensor, other: &Tensor, left: bool, adjoint: bool) -> Result<Tensor> {
        composite("ormqr", || {
            let ((reflectors, scales), (batch, [m, _])) = (reflections(self, scales)?, split(self.shape()));
            let [rows, columns] = sizes("other", other)?;
            check::has_shape("other", other, &joined(batch, &if left { [m, columns] } else { [rows, m] }))?;
            check::has_dtype("other", other, self.dtype())?;
            let other = widened("other", other)?;
            match left {
                true => reflected(&reflectors, &scales, &other, adjoint)?,
                false => reflected(&reflectors, &scales, &other.adjoint()?, !adjoint)?.adjoint()?.copy()?,
            }
            .cast(self.dtype())
        })
    }
}
