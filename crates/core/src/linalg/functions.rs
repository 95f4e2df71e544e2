//! Powers, exponentials and logarithms of matrices. The last two read their input, to choose how many steps to take.

use super::lu::Factored;
use super::matrices::{identity_like, order, squares};
use crate::ops::{complex, composite, select};
use crate::{DType, Result, Tensor, ensure};

/// The greatest sum of a column's moduli, as a constant with the axes kept; zero if it is not finite.
fn sizes_of(a: &Tensor) -> Result<Tensor> {
    a.detach()?.abs()?.sum(&[-2], true)?.amax(&[-1], true)?.finite_or_zero()
}

fn greatest(x: &Tensor) -> Result<f64> {
    Ok(x.amax(&[], false)?.item()?.to_f64())
}

/// `Σ coefficient(k) xᵏ` up to the degree `4 * blocks`, in `blocks + 2` products (Paterson and Stockmeyer).
fn polynomial(x: &Tensor, blocks: usize, coefficient: impl Fn(usize) -> f64) -> Result<Tensor> {
    let square = x.matmul(x)?;
    let (powers, fourth) = ([identity_like(x)?, x.clone(), square.clone(), square.matmul(x)?], square.matmul(&square)?);
    let mut sum = fourth.mul(coefficient(4 * blocks))?;
    for block in (0..blocks).rev() {
        for (k, power) in powers.iter().enumerate() {
            sum = sum.add(power.mul(coefficient(4 * block + k))?)?;
        }
        sum = if block > 0 { sum.matmul(&fourth)? } else { sum };
    }
    Ok(sum)
}

/// The principal square root, by the iteration of Denman and Beavers.
fn square_root(a: &Tensor) -> Result<Tensor> {
    const MOST_STEPS: usize = 200;
    let inverse = |x: &Tensor| Factored::new(x)?.inverse(false, Some("matrix_logarithm"));
    let (mut root, mut reciprocal, mut was_close) = (a.clone(), identity_like(a)?, false);
    for _ in 0..MOST_STEPS {
        let next = root.add(inverse(&reciprocal)?)?.mul(0.5)?;
        reciprocal = reciprocal.add(inverse(&root)?)?.mul(0.5)?;
        root = next;
        // Each step squares the error, so one more after this leaves only rounding.
        if was_close {
            return Ok(root);
        }
        was_close = greatest(&sizes_of(&root.matmul(&reciprocal)?.sub(identity_like(a)?)?)?)? < 1e-7;
    }
    crate::fail!(Runtime, "the iteration did not converge; the matrix is too close to singular")
}

impl Tensor {
    /// These matrices multiplied by themselves; for a negative `power`, their inverses.
    pub fn matrix_power_signed(&self, power: i64) -> Result<Tensor> {
        composite("matrix_power", || {
            order("input", self)?;
            let dtype = self.dtype();
            ensure!(power >= 0 || dtype.is_inexact(), Value, "'n' must not be negative for dtype {dtype}, got {power}");
            let base =
                if power < 0 { squares("input", self)?.inverse(false)? } else { self.cast(dtype.computed_as())? };
            base.matrix_power(power.unsigned_abs() as usize)?.cast(dtype)
        })
    }

    /// The matrix exponentials, by scaling and squaring.
    pub fn matrix_exp(&self) -> Result<Tensor> {
        composite("matrix_exp", || {
            /// Up to this norm, Taylor's series is exact within rounding at degree 12 for `F32` and 20 for `F64`.
            const RADIUS: f64 = 1.4;
            order("input", self)?;
            let dtype = self.dtype();
            ensure!(dtype.is_inexact(), Type, "'input' must have a floating-point or complex dtype, got {dtype}");
            let a = self.cast(dtype.computed_as())?;
            if a.size() == 0 {
                return self.copy();
            }
            let halvings = sizes_of(&a)?.cast(DType::F64)?.div(RADIUS)?.maximum(1)?.log2()?.ceil()?;
            let scaled = a.mul(halvings.neg()?.exp2()?.cast(a.dtype())?)?;
            let blocks = if dtype.real() == DType::F64 { 5 } else { 3 };
            let mut power = polynomial(&scaled, blocks, |k| (1..=k).fold(1.0, |term, i| term / i as f64))?;
            let (least, most) = (-greatest(&halvings.neg()?)? as usize, greatest(&halvings)? as usize);
            for step in 0..most {
                let square = power.matmul(&power)?;
                power = if step < least { square } else { select(&halvings.gt(step)?, square, power)? };
            }
            power.cast(dtype)
        })
    }

    /// The principal logarithms of these complex matrices, by taking roots until a series converges.
    pub fn matrix_log(&self) -> Result<Tensor> {
        composite("matrix_logarithm", || {
            ensure!(self.dtype().is_complex(), Type, "'x' must have a complex dtype, got {}", self.dtype());
            let a = squares("x", self)?;
            if a.size() == 0 {
                return self.copy();
            }
            // Dividing by a number centres the eigenvalues on one, and turns them off the negative real axis,
            // where the roots would not converge. An eigenvalue within rounding of that axis counts as above it.
            let logs = a.detach()?.eig(false)?.0.log()?;
            let (moduli, angles) = (logs.real()?, logs.imag()?);
            let angles = select(&angles.lt(1e-12 - std::f64::consts::PI)?, angles.neg()?, angles)?;
            let middle = |x: &Tensor| x.amax(&[-1], true)?.add(x.amin(&[-1], true)?)?.mul(0.5)?.finite_or_zero();
            let shift = complex(&middle(&moduli)?, &middle(&angles)?)?.unsqueeze(-1)?;
            let (mut root, identity, mut factor) = (a.mul(shift.neg()?.exp()?)?, identity_like(&a)?, 1.0);
            while greatest(&sizes_of(&root.sub(&identity)?)?)? > 0.2 {
                (root, factor) = (square_root(&root)?, 2.0 * factor);
            }
            let term = |k: usize| if k == 0 { 0.0 } else { -factor / k as f64 };
            polynomial(&identity.sub(root)?, 6, term)?.add(identity.mul(shift)?)?.cast(self.dtype())
        })
    }
}
