//! Matrix products.

pub(super) mod looked_up;

use std::sync::Arc;

use rustspore_kernels::elementwise::cast;
use rustspore_kernels::gemm;

use super::epilogue::Epilogue;
use super::{composite, named};
use crate::autodiff::{Grads, Saved, grads};
use crate::batching::{Batch, Batched};
use crate::capture::Graph;
use crate::check::Tuple;
use crate::device::{self, Gpu};
use crate::primitive::{Inputs, Metas, Outputs, Primitive, apply, one};
use crate::value::Meta;
use crate::{Array, Result, Shape, Tensor, check, ensure};

/// Multiplies the matrices in the last two axes, each first transposed if so marked. The other axes broadcast.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MatMul {
    pub(crate) transposed: [bool; 2],
    epilogue: Epilogue,
}

impl MatMul {
    pub(super) fn plain(transposed: [bool; 2]) -> MatMul {
        MatMul { transposed, epilogue: Epilogue::default() }
    }
}

pub(super) fn product(a: &Tensor, b: &Tensor, transposed: [bool; 2]) -> Result<Tensor> {
    apply(&MatMul::plain(transposed), &[a, b])
}

pub(super) fn transposed(matrices: &Array) -> Array {
    let rank = matrices.shape().len();
    matrices.permute(&(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Shape>())
}

/// All the matrices of a batch as one tall matrix.
pub(super) fn stacked_rows(x: &Tensor) -> Result<Tensor> {
    let (rows, columns) = x.shape().split_at(x.rank() - 1);
    if x.rank() == 2 { Ok(x.clone()) } else { x.reshaped(&[rows.iter().product(), columns[0]]) }
}

impl Primitive for MatMul {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let [(a_batch, a), (b_batch, b)] = [0, 1].map(|i| inputs[i].shape.split_at(inputs[i].shape.len() - 2));
        let mut shape = check::broadcast(a_batch, b_batch).expect("the op checked the batch axes");
        shape.extend([a[usize::from(self.transposed[0])], b[usize::from(!self.transposed[1])]]);
        [Meta { shape, dtype: inputs[0].dtype }].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let oriented = |x: Array, is_transposed: bool| if is_transposed { transposed(&x) } else { x };
        let mut inputs = inputs.into_iter();
        let [a, b] = self.transposed.map(|is_transposed| oriented(inputs.next().expect("two operands"), is_transposed));
        one(cast(gemm::matmul(a, b, &outputs[0].shape, self.epilogue.with_operands(inputs))?, outputs[0].dtype)?)
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        if !inputs[0].dtype().is_inexact() || self.epilogue != Epilogue::default() {
            return self.eval_through_host(inputs, outputs);
        }
        let [a, b] = [0, 1].map(|i| if self.transposed[i] { transposed(&inputs[i]) } else { inputs[i].clone() });
        one(gpu.matmul(&a, &b, &outputs[0].shape)?)
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let conjugate = |x: Tensor| if x.dtype().is_complex() { x.conj() } else { Ok(x) };
        let (a, b, [a_transposed, b_transposed]) =
            (conjugate(saved.input(0))?, conjugate(saved.input(1))?, self.transposed);
        let da = saved.if_needed(0, || match a_transposed {
            false => product(dy, &b, [false, !b_transposed])?.sum_to(a.shape()),
            true => product(&b, dy, [b_transposed, true])?.sum_to(a.shape()),
        })?;
        let db = saved.if_needed(1, || {
            // A matrix that the whole batch shares gets one long product, not one per batch and a sum.
            let shared = b.rank() == 2 && !a_transposed;
            let (a, dy) = if shared { (stacked_rows(&a)?, stacked_rows(dy)?) } else { (a.clone(), dy.clone()) };
            match b_transposed {
                false => product(&a, &dy, [!a_transposed, false])?.sum_to(b.shape()),
                true => product(&dy, &a, [true, a_transposed])?.sum_to(b.shape()),
            }
        })?;
        grads([da, db])
    }

    fn rewrite(&self, graph: &mut Graph, at: usize) {
        // cuBLAS takes over nothing, and what follows it is fused as a chain.
        if device::gpu().is_some() {
            return;
        }
        if *self == MatMul::plain([false, self.transposed[1]]) && super::attention::fuse(graph, at, self.transposed[1])
        {
            return;
        }
        if self.epilogue == Epilogue::default() {
            let columns = graph.meta(graph.node(at).outputs[0]).shape.len() - 1;
            Epilogue::absorb(graph, at, columns, |epilogue| Arc::new(MatMul { epilogue, ..self.clone() }));
        }
        looked_up::fuse_take(graph, at);
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.broadcast(self)
    }
}

impl Tensor {
    /// The matrix product, with NumPy's rules: a vector counts as one row or one column, and leading axes broadcast.
    pub fn matmul(&self, other: &Tensor) -> Result<Tensor> {
        named("matmul", || {
            let (left, right) = (Tuple(self.shape()), Tuple(other.shape()));
            ensure!(
                self.dtype() == other.dtype(),
                Type,
                "the dtypes must be equal, got {} and {}",
                self.dtype(),
                other.dtype()
            );
            ensure!(
                self.rank() > 0 && other.rank() > 0,
                Mismatch,
                "both operands need an axis, got shapes {left} and {right}"
            );
            let a = if self.rank() == 1 { self.unsqueeze(0)? } else { self.clone() };
            let b = if other.rank() == 1 { other.unsqueeze(1)? } else { other.clone() };
            let ((a_batch, a_sizes), (b_batch, b_sizes)) =
                (a.shape().split_at(a.rank() - 2), b.shape().split_at(b.rank() - 2));
            ensure!(
                a_sizes[1] == b_sizes[0],
                Mismatch,
                "shapes {left} and {right} do not fit: {} columns against {} rows",
                a_sizes[1],
                b_sizes[0]
            );
            ensure!(
                check::broadcast(a_batch, b_batch).is_ok(),
                Mismatch,
                "the batch axes of shapes {left} and {right} do not broadcast"
            );
            let result = product(&a, &b, [false, false])?;
            match (self.rank(), other.rank()) {
                (1, 1) => result.squeeze(&[-2, -1]),
                (1, _) => result.squeeze(&[-2]),
                (_, 1) => result.squeeze(&[-1]),
                _ => Ok(result),
            }
        })
    }
}

/// `input @ weight.T + bias`, for a `weight` of shape (outputs, inputs), or a vector that gives one output.
pub fn linear(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    composite("linear", || {
        let (given, wanted) = (Tuple(input.shape()), Tuple(weight.shape()));
        ensure!(matches!(weight.rank(), 1 | 2), Value, "'weight' must have 1 or 2 axes, got shape {wanted}");
        let fits = input.shape().last() == weight.shape().last();
        ensure!(fits, Mismatch, "the last axes of 'input' and 'weight' must be equal, got shapes {given} and {wanted}");
        check::has_dtype("input", input, weight.dtype())?;
        let result = if input.rank() >= 2 && weight.rank() == 2 {
            product(input, weight, [false, true])?
        } else {
            input.matmul(&weight.t()?)?
        };
        let Some(bias) = bias else { return Ok(result) };
        check::has_dtype("bias", bias, weight.dtype())?;
        check::broadcasts_to("bias", bias, result.shape())?;
        result.add(bias)
    })
}
