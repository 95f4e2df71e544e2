//! Eigenvalues and singular values, whose gradient is much cheaper than that of their vectors.

use rustspore_linalg::Vectors;

use super::eigen::{Eigen, from_eigenbasis};
use super::matrices::{columns, times_adjoint};
use super::svd::decompose;
use crate::autodiff::{Grads, Saved, grads, is_tracing, traces_any};
use crate::batching::{Batch, Batched};
use crate::primitive::{Inputs, Metas, Outputs, Primitive, apply, one};
use crate::value::Meta;
use crate::{Result, Tensor};

/// Which values. As a primitive, it takes matrices and the constants of [`Values::decomposition`], and passes the
/// values on. Their gradient needs the vectors, which are cheapest to find along with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Values {
    Singular,
    Eigen { hermitian: bool },
}

impl Values {
    /// The values, and the vectors on each side.
    fn decomposition(self, a: &Tensor, vectors: bool) -> Result<[Tensor; 3]> {
        match self {
            Values::Singular => decompose(a, if vectors { Vectors::Thin } else { Vectors::None }),
            Values::Eigen { hermitian } => Eigen { hermitian, vectors }.of(a).map(|[values, v]| [values, v.clone(), v]),
        }
    }

    pub(super) fn of(self, a: &Tensor) -> Result<Tensor> {
        let [values, u, v] = self.decomposition(&a.detach()?, traces_any(&[a.value()?]))?;
        self.attached(a, values, &u, &v)
    }

    /// The `values` of `a`, with a gradient that goes around the decomposition that found them.
    pub(super) fn attached(self, a: &Tensor, values: Tensor, u: &Tensor, v: &Tensor) -> Result<Tensor> {
        if !traces_any(&[a.value()?]) {
            return Ok(values);
        }
        let count = values.shape()[values.rank() - 1];
        apply(&self, &[a, &values.detach()?, &columns(&u.detach()?, 0..count)?, &columns(&v.detach()?, 0..count)?])
    }
}

impl Primitive for Values {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [inputs[1].clone()].into()
    }

    fn eval(&self, mut inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        one(inputs.swap_remove(1))
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        // A higher derivative must follow the vectors too.
        let [_, u, v] = match is_tracing() {
            true => self.decomposition(&saved.input(0), true)?,
            false => [1, 2, 3].map(|input| saved.input(input)),
        };
        grads([Some(match *self {
            Values::Singular => times_adjoint(&u.mul(dy.unsqueeze(-2)?)?, &v)?,
            Values::Eigen { hermitian } => {
                let dy = if hermitian { dy.real()? } else { dy.clone() };
                from_eigenbasis(&v, &v.adjoint()?.mul(dy.unsqueeze(-1)?)?, hermitian)?.cast(saved.meta(0).dtype)?
            }
        })])
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(self, &[])
    }
}
