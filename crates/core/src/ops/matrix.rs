//! Products with fixed ranks, and triangles.

mod einsum;
mod products;

use super::arithmetic::scaled;
use super::matmul::product;
use super::{composite, named, select};
use crate::check::Tuple;
use crate::{DType, Operand, Result, Tensor, check, ensure};

impl Tensor {
    /// The product of two matrices, each first transposed if so marked.
    pub fn mm(&self, other: &Tensor, transposed: [bool; 2]) -> Result<Tensor> {
        named("mm", || {
            let (a, b) = (Tuple(self.shape()), Tuple(other.shape()));
            ensure!(
                self.rank() == 2 && other.rank() == 2,
                Mismatch,
                "both operands need 2 axes, got shapes {a} and {b}"
            );
            self.bmm(other, transposed)
        })
    }

    /// Like [`Tensor::mm`], for the matrices in the last two axes. The other axes broadcast.
    pub fn bmm(&self, other: &Tensor, transposed: [bool; 2]) -> Result<Tensor> {
        named("bmm", || {
            let (a, b) = (self.shape(), other.shape());
            let fits = a.len() >= 2
                && b.len() >= 2
                && a[a.len() - 1 - usize::from(transposed[0])] == b[b.len() - 2 + usize::from(transposed[1])]
                && check::broadcast(&a[..a.len() - 2], &b[..b.len() - 2]).is_ok();
            let note = transposed.map(|transposed| if transposed { " transposed" } else { "" });
            ensure!(fits, Mismatch, "cannot multiply shape {}{} by shape {}{}", Tuple(a), note[0], Tuple(b), note[1]);
            let (first, second) = (self.dtype(), other.dtype());
            ensure!(first == second, Type, "the dtypes must be equal, got {first} and {second}");
            product(self, other, transposed)
        })
    }

    /// `beta * self + alpha * product`. A `beta` of zero leaves this tensor out, even if it holds NaN.
    fn plus_product(&self, product: Tensor, beta: Operand, alpha: Operand) -> Result<Tensor> {
        check::broadcasts_to("input", self, product.shape())?;
        let product = scaled(product.into(), alpha)?.into_tensor()?;
        let is_ignored = beta.scalar().is_some_and(|beta| !<bool as crate::Element>::from_scalar(beta));
        if is_ignored { Ok(product) } else { super::add_scaled(product, self, beta) }
    }

    /// `beta * self + alpha * a.mm(b)`.
    pub fn addmm(&self, a: &Tensor, b: &Tensor, beta: impl Into<Operand>, alpha: impl Into<Operand>) -> Result<Tensor> {
        composite("addmm", || self.plus_product(a.mm(b, [false; 2])?, beta.into(), alpha.into()))
    }

    /// `beta * self + alpha * a.bmm(b)`.
    pub fn baddbmm(
        &self,
        a: &Tensor,
        b: &Tensor,
        beta: impl Into<Operand>,
        alpha: impl Into<Operand>,
    ) -> Result<Tensor> {
        composite("baddbmm", || self.plus_product(a.bmm(b, [false; 2])?, beta.into(), alpha.into()))
    }

    /// The outer product of two vectors.
    pub fn outer(&self, other: &Tensor) -> Result<Tensor> {
        named("outer", || {
            check::rank("input", self, 1)?;
            check::rank("vec2", other, 1)?;
            self.unsqueeze(1)?.mul(other)
        })
    }

    fn triangle(&self, diagonal: isize, is_upper: bool) -> Result<Tensor> {
        let [.., rows, columns] = *self.shape() else {
            crate::fail!(Value, "'input' must have at least 2 axes, got shape {}", Tuple(self.shape()));
        };
        if self.size() == 0 {
            return self.copy();
        }
        let diagonal = diagonal.clamp(-(rows as isize), columns as isize) as i64;
        // Floats have the fastest comparison, and hold positions this small exactly.
        let dtype = if rows + columns < 1 << f32::MANTISSA_DIGITS { DType::F32 } else { DType::I64 };
        let edge = Tensor::iota(rows)?.add(diagonal)?.cast(dtype)?.unsqueeze(1)?;
        let columns = Tensor::iota(columns)?.cast(dtype)?;
        select(&if is_upper { edge.le(columns)? } else { edge.ge(columns)? }, self, false)
    }

    /// The elements at which both halves of the index agree: the inverse of [`Tensor::diag_doubled`].
    pub fn diag_part(&self) -> Result<Tensor> {
        composite("diag_part", || {
            let (half, rest) = self.shape().split_at(self.rank() / 2);
            ensure!(
                half == rest && !half.is_empty(),
                Value,
                "the shape must have two equal halves, got {}",
                Tuple(self.shape())
            );
            self.reshaped(&[half.iter().product(); 2])?.diagonal(0, 0, 1)?.reshaped(half)?.copy()
        })
    }

    /// The matrices in the last two axes, with zeros above the given diagonal.
    pub fn tril(&self, diagonal: isize) -> Result<Tensor> {
        composite("tril", || self.triangle(diagonal, false))
    }

    /// The matrices in the last two axes, with zeros below the given diagonal.
    pub fn triu(&self, diagonal: isize) -> Result<Tensor> {
        composite("triu", || self.triangle(diagonal, true))
    }
}
