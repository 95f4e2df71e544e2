//! Checks, and small pieces of matrix algebra, that the families share.

use crate::check::Tuple;
use crate::ops::select;
use crate::ops::view::inverse;
use crate::value::Meta;
use crate::{DType, Result, Shape, Tensor, check, ensure, fail};

/// The batch axes and the sizes of matrices whose rank has been checked.
pub(super) fn split(shape: &[usize]) -> (&[usize], [usize; 2]) {
    let (batch, &sizes) = shape.split_last_chunk().expect("the op checked the rank");
    (batch, sizes)
}

pub(super) fn joined(batch: &[usize], sizes: &[usize]) -> Shape {
    batch.iter().chain(sizes).copied().collect()
}

/// `x` in the dtype that it is computed in.
pub(super) fn widened(name: &str, x: &Tensor) -> Result<Tensor> {
    match x.dtype() {
        DType::C64 => x.cast(DType::C128),
        dtype if dtype.is_inexact() => x.cast(dtype.computed_as()),
        dtype => fail!(Type, "'{name}' must have a floating-point or complex dtype, got {dtype}"),
    }
}

pub(super) fn sizes(name: &str, x: &Tensor) -> Result<[usize; 2]> {
    ensure!(x.rank() >= 2, Value, "'{name}' must have at least 2 axes, got shape {}", Tuple(x.shape()));
    Ok(split(x.shape()).1)
}

pub(super) fn order(name: &str, x: &Tensor) -> Result<usize> {
    let [rows, columns] = sizes(name, x)?;
    ensure!(rows == columns, Value, "'{name}' must hold square matrices, got shape {}", Tuple(x.shape()));
    Ok(rows)
}

/// Checks that `x` holds matrices, and widens it.
pub(super) fn matrices(name: &str, x: &Tensor) -> Result<Tensor> {
    sizes(name, x)?;
    widened(name, x)
}

/// Like [`matrices`], for square ones.
pub(super) fn squares(name: &str, x: &Tensor) -> Result<Tensor> {
    order(name, x)?;
    widened(name, x)
}

/// Checks that `b` holds right-hand sides for the matrices `a`, and widens it.
pub(super) fn sides(name: &str, b: &Tensor, a: &Tensor) -> Result<Tensor> {
    check::has_dtype(name, b, a.dtype())?;
    let (rows, (batch, [wanted, _])) = (sizes(name, b)?[0], split(a.shape()));
    let fits = rows == wanted && check::broadcast(batch, split(b.shape()).0).is_ok();
    let (given, matrix) = (Tuple(b.shape()), Tuple(a.shape()));
    ensure!(fits, Mismatch, "'{name}' must have the rows and the batch of the matrices {matrix}, got shape {given}");
    widened(name, b)
}

/// Calls `solve` with `a` and `b` under equal batch axes. Sides that share a matrix become more of its columns,
/// so that no matrix is copied or factored twice.
pub(super) fn broadcasting(
    a: &Tensor,
    b: &Tensor,
    solve: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let ((own, matrix), (others, [rows, columns])) = (split(a.shape()), split(b.shape()));
    if own == others {
        return solve(a, b);
    }
    let batch = check::broadcast(own, others)?;
    let rank = batch.len();
    let (shared, distinct): (Vec<_>, Vec<_>) =
        (0..rank).partition(|axis| (axis + own.len()).checked_sub(rank).is_none_or(|axis| own[axis] == 1));
    let axes = [&distinct[..], &[rank], &shared, &[rank + 1]].concat();
    let b = b.expanded(&joined(&batch, &[rows, columns]))?.permuted(&axes)?;
    let (kept, rest) = b.shape().split_at(distinct.len());
    let folded = b.reshaped(&joined(kept, &[rows, rest[1..].iter().product()]))?;
    let x = solve(&a.reshaped(&joined(kept, &matrix))?, &folded)?;
    x.reshaped(&[kept, &[split(x.shape()).1[0]], &rest[1..]].concat())?.permuted(&inverse(&axes))?.copy()
}

/// A factor within a packed result. Only a primitive's first output has a gradient, so factors travel as one.
#[derive(Clone, Copy)]
pub(super) enum Factor {
    Vector(usize),
    /// Stored column by column.
    Matrix(usize, usize),
}

impl Factor {
    fn size(self) -> usize {
        match self {
            Factor::Vector(len) => len,
            Factor::Matrix(rows, columns) => rows.saturating_mul(columns),
        }
    }
}

/// The packed result for the matrices of `input`.
pub(super) fn packed(input: &Meta, factors: &[Factor]) -> Meta {
    let size = factors.iter().fold(0usize, |size, factor| size.saturating_add(factor.size()));
    Meta { shape: joined(split(&input.shape).0, &[size]), dtype: input.dtype }
}

pub(super) fn unpacked<const N: usize>(packed: &Tensor, factors: [Factor; N]) -> Result<[Tensor; N]> {
    let (axis, mut start, mut tensors) = (packed.rank() - 1, 0, Vec::with_capacity(N));
    for factor in factors {
        let part = packed.sliced(axis, start, factor.size(), 1)?;
        start += factor.size();
        tensors.push(match factor {
            Factor::Vector(_) => part.copy()?,
            Factor::Matrix(rows, columns) => {
                transposed(&part.reshaped(&joined(&packed.shape()[..axis], &[columns, rows]))?)?.copy()?
            }
        });
    }
    Ok(tensors.try_into().expect("one tensor for each factor"))
}

pub(super) fn transposed(x: &Tensor) -> Result<Tensor> {
    x.swapaxes(-1, -2)
}

/// `aᴴ b`.
pub(super) fn adjoint_times(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.conj()?.bmm(b, [true, false])
}

/// `a bᴴ`.
pub(super) fn times_adjoint(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.bmm(&b.conj()?, [false, true])
}

pub(super) fn rows(x: &Tensor, range: std::ops::Range<usize>) -> Result<Tensor> {
    x.sliced(x.rank() - 2, range.start, range.len(), 1)
}

pub(super) fn columns(x: &Tensor, range: std::ops::Range<usize>) -> Result<Tensor> {
    x.sliced(x.rank() - 1, range.start, range.len(), 1)
}

/// Booleans that hold on the diagonal of the matrices of `x`.
pub(super) fn diagonal_mask(x: &Tensor) -> Result<Tensor> {
    let [rows, columns] = split(x.shape()).1;
    Tensor::eye(rows, columns, DType::Bool)
}

pub(super) fn identity_like(x: &Tensor) -> Result<Tensor> {
    let [rows, columns] = split(x.shape()).1;
    Tensor::eye(rows, columns, x.dtype())?.expanded(x.shape())
}

/// The Hermitian matrices that have the lower triangles of `x`.
pub(super) fn mirrored(x: &Tensor) -> Result<Tensor> {
    let below = x.tril(-1)?;
    select(&diagonal_mask(x)?, x.real()?, below.add(below.adjoint()?)?)
}

/// `numerator / denominator`, but zero for `0 / 0`: where a gradient does not depend on a degenerate vector.
pub(super) fn quotient(numerator: &Tensor, denominator: &Tensor) -> Result<Tensor> {
    numerator.div(select(&numerator.eq(0)?.logical_and(denominator.eq(0)?)?, 1, denominator)?)
}

/// Matrices with `diagonal`, whose element `[i, j]` elsewhere is that of `numerators` over `values[j] - values[i]`.
pub(super) fn over_gaps(numerators: &Tensor, values: &Tensor, diagonal: &Tensor) -> Result<Tensor> {
    let (mask, gaps) = (diagonal_mask(numerators)?, values.unsqueeze(-2)?.sub(values.unsqueeze(-1)?)?);
    select(&mask, diagonal.unsqueeze(-2)?, quotient(numerators, &select(&mask, 1, gaps)?)?)
}

/// The distance from one to the next number of `dtype`, which is one that matrices are computed in.
pub(super) fn epsilon(dtype: DType) -> f64 {
    if dtype.real() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() }
}
