//! Determinants.

use rustspore_linalg::Routine;

use super::batch::each_matrix;
use super::lu::Factored;
use super::matrices::{Factor, diagonal_mask, epsilon, packed, split, squares};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::ops::{complex, composite, select};
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply};
use crate::value::Meta;
use crate::{Result, Tensor};

/// Inputs: the three of [`Factored`]. With `log`, the last axis holds the sign and the logarithm of the modulus.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Determinant {
    log: bool,
}

fn determinant(factored: &Factored, log: bool) -> Result<Tensor> {
    apply(&Determinant { log }, &[&factored.a, &factored.lu, &factored.pivots])
}

fn sign_and_log(pair: &Tensor) -> Result<(Tensor, Tensor)> {
    Ok((pair.at(pair.rank() - 1, 0)?.copy()?, pair.at(pair.rank() - 1, 1)?.copy()?))
}

/// The factors with a rounding error in place of each zero pivot. The determinant times the inverse is then the
/// adjugate even of a singular matrix.
fn nudged(factored: Factored) -> Result<Factored> {
    let lu = &factored.lu;
    let (greatest, rounding) = (lu.triu(0)?.abs()?.amax(&[-2, -1], true)?, epsilon(lu.dtype()));
    let nudge = select(&greatest.eq(0)?, rounding, greatest)?.mul(rounding)?;
    Ok(Factored { lu: select(&diagonal_mask(lu)?.logical_and(lu.eq(0)?)?, nudge, lu)?, ..factored })
}

impl Primitive for Determinant {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let plain = || Meta::new(split(&inputs[0].shape).0, inputs[0].dtype);
        [if self.log { packed(inputs[0], &[Factor::Vector(2)]) } else { plain() }].into()
    }

    fn eval(&self, mut inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        inputs.remove(0);
        each_matrix("det", Routine::Determinant { log: self.log }, inputs, outputs)
    }

    fn keeps(&self) -> Keeps {
        Keeps::ALL
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let mut factored = Factored::saved(saved);
        if factored.a.size() == 0 {
            return Ok(Grads::new());
        }
        let weight = if self.log {
            let (dsign, dlog) = sign_and_log(dy)?;
            let turn = || dsign.mul(sign_and_log(&saved.output(0))?.0.conj()?)?.imag();
            if dy.dtype().is_complex() { complex(&dlog.real()?, &turn()?)? } else { dlog }
        } else {
            factored = nudged(factored)?;
            dy.mul(determinant(&factored, false)?.conj()?)?
        };
        grads([Some(factored.inverse(true, None)?.mul(weight.unsqueeze(-1)?.unsqueeze(-1)?)?)])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}

impl Tensor {
    /// The determinants.
    pub fn det(&self) -> Result<Tensor> {
        composite("det", || determinant(&Factored::new(&squares("input", self)?)?, false)?.cast(self.dtype()))
    }

    /// The signs of the determinants and the logarithms of their moduli, both in this dtype.
    pub fn slogdet(&self) -> Result<(Tensor, Tensor)> {
        composite("slogdet", || {
            sign_and_log(&determinant(&Factored::new(&squares("input", self)?)?, true)?.cast(self.dtype())?)
        })
    }

    /// The logarithms of the determinants: NaN for a negative real one.
    pub fn logdet(&self) -> Result<Tensor> {
        composite("logdet", || {
            let (sign, log) = sign_and_log(&determinant(&Factored::new(&squares("input", self)?)?, true)?)?;
            sign.log()?.add(log)?.cast(self.dtype())
        })
    }
}
