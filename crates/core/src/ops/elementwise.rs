//! The element-wise primitive, and the derivative of each of its operations.

mod special;

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use rustspore_cuda::Chain;
use rustspore_kernels::elementwise::Op;

use super::select;
use crate::autodiff::{Grad, Grads, Saved};
use crate::batching::{Batch, Batched};
use crate::device::Gpu;
use crate::primitive::{Inputs, Keeps, Metas, Outputs, Primitive, apply, one};
use crate::value::Meta;
use crate::{DType, Result, Shape, Tensor, fail};

/// One operation on inputs that broadcast together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Elementwise(pub(crate) Op);

impl std::fmt::Debug for Elementwise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Applies `op` to inputs that already have the dtype it works in and shapes that broadcast.
#[inline]
pub(crate) fn map(op: Op, inputs: &[&Tensor]) -> Result<Tensor> {
    let dtype = inputs[inputs.len() - 1].dtype();
    if op.output(dtype).is_none() {
        fail!(Type, "the operation is not defined for dtype {dtype}");
    }
    apply(&Elementwise(op), inputs)
}

impl Primitive for Elementwise {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        let longest = inputs.iter().max_by_key(|input| input.shape.len()).unwrap_or(&inputs[0]);
        let mut shape = Shape::from_slice(&longest.shape);
        for input in inputs {
            for (size, &own) in shape.iter_mut().rev().zip(input.shape.iter().rev()) {
                *size = if own == 1 { *size } else { own };
            }
        }
        let dtype = inputs[inputs.len() - 1].dtype;
        [Meta { shape, dtype: self.0.output(dtype).unwrap_or(dtype) }].into()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        one(self.0.run(&outputs[0].shape, &inputs)?)
    }

    fn launch(&self, gpu: &Gpu, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        match Chain::of(self.0, &inputs) {
            Some(chain) => Ok(gpu.run(&chain, &outputs[0].shape, &inputs)?),
            None => self.eval_through_host(inputs, outputs),
        }
    }

    fn keeps(&self) -> Keeps {
        use Op::*;
        match self.0 {
            Cast(_) | Neg | Add | Sub | Conj | Imag | Complex | Floor | Ceil | Round | Trunc | FloorDiv => {
                Keeps::NOTHING
            }
            Sqrt | Rsqrt | Exp | Expm1 | Tan | Tanh | Sigmoid | Relu | Relu6 => Keeps::OUTPUTS,
            Select => Keeps::input(0),
            Div => Keeps { inputs: 0b10, outputs: 1 },
            Pow | Special(_) => Keeps::ALL,
            _ => Keeps::INPUTS,
        }
    }

    fn vjp(&self, saved: &Saved, dy: &Tensor) -> Result<Grads> {
        let gradient = |input: usize| -> Result<Option<Tensor>> {
            let partial = match self.0 {
                Op::Cast(_) => Some(dy.cast(saved.meta(0).dtype)?),
                Op::Conj => Some(dy.conj()?),
                Op::Abs => Some(dy.mul(saved.input(0).sign()?)?),
                Op::Imag => Some(super::complex(&Tensor::scalar(0, dy.dtype()), dy)?),
                Op::Complex => Some(if input == 0 { dy.real()? } else { dy.imag()? }),
                Op::Sign if dy.dtype().is_complex() => {
                    // Only a change across the direction turns it.
                    let (sign, modulus) = (saved.input(0).sign()?, saved.input(0).abs()?);
                    let across = dy.sub(sign.mul(sign.conj()?.mul(dy)?.real()?)?)?;
                    Some(across.div(super::select(&modulus.eq(0)?, f64::INFINITY, modulus)?)?)
                }
                // A complex gradient takes the conjugate of the derivative.
                op if dy.dtype().is_complex() => {
                    times_derivative(op, input, saved, &dy.conj()?)?.map(|g| g.conj()).transpose()?
                }
                op => times_derivative(op, input, saved, dy)?,
            };
            partial.map(|partial| partial.cast(saved.meta(input).dtype)?.sum_to(&saved.meta(input).shape)).transpose()
        };
        let needed = |input| if saved.needs(input) { Ok(gradient(input)?.map(Grad::Whole)) } else { Ok(None) };
        (0..saved.input_count()).map(needed).collect()
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.broadcast(self)
    }
}

/// `dy` times the partial derivative of `op` in `input`, or `None` where that is zero.
fn times_derivative(op: Op, input: usize, saved: &Saved, dy: &Tensor) -> Result<Option<Tensor>> {
    let (x, other, y) = (|| saved.input(input), || saved.input(1 - input), || saved.output(0));
    let one_minus_square = |x: Tensor| super::sub(1, &x)?.mul(x.add(1)?);
    let gradient = match (op, input) {
        (Op::Sign | Op::Floor | Op::Ceil | Op::Round | Op::Trunc | Op::FloorDiv, _) => return Ok(None),
        (Op::Not | Op::And | Op::Or | Op::Xor, _) | (Op::ReluGrad | Op::Relu6Grad, 1) => return Ok(None),
        (Op::Special(function), _) => {
            return special::derivative(function, input, saved)?.map(|slope| dy.mul(slope)).transpose();
        }
        (Op::Add, _) | (Op::Sub | Op::Mod, 0) | (Op::MulAdd, 2) => Ok(dy.clone()),
        (Op::Neg | Op::Sub, _) => dy.neg(),
        (Op::MulOrZero, 0) => map(op, &[dy, &other()]),
        (Op::Mul | Op::MulOrZero | Op::MulAdd, _) => dy.mul(other()),
        (Op::Div, 0) => dy.div(other()),
        (Op::Div, _) => dy.div(x())?.mul(y())?.neg(),
        (Op::Mod, _) => dy.mul(other().floor_div(x())?)?.neg(),
        // The guards keep 0 * inf from becoming NaN where the power is constant.
        (Op::Pow, 0) => dy.mul(other())?.mul(x().pow(select(&other().eq(0)?, 1, other().sub(1)?)?)?),
        (Op::Pow, _) => dy.mul(y())?.mul(select(&other().eq(0)?, 1, other())?.log()?),
        (Op::Atan2, _) => {
            let gradient = dy.mul(other())?.div(x().square()?.add(other().square()?)?)?;
            if input == 0 { Ok(gradient) } else { gradient.neg() }
        }
        (Op::Huber, 0) => dy.mul(x().maximum(other().neg()?)?.minimum(other())?),
        // As in MindSpore, a tie shares the gradient evenly.
        (Op::Max | Op::Min, _) => {
            let loses = if op == Op::Max { x().lt(other())? } else { other().lt(x())? };
            select(&loses, 0, select(&x().eq(other())?, dy.mul(0.5)?, dy)?)
        }
        (Op::Select, 1) => select(&saved.input(0), dy, 0),
        (Op::Select, _) => select(&saved.input(0), 0, dy),
        (Op::Sqrt, _) => dy.mul(0.5)?.div(y()),
        (Op::Rsqrt, _) => dy.mul(-0.5)?.mul(y().square()?.mul(y())?),
        (Op::Exp, _) => dy.mul(y()),
        (Op::Expm1, _) => dy.mul(y().add(1)?),
        (Op::Log, _) => dy.div(x()),
        (Op::Log1p, _) => dy.div(x().add(1)?),
        (Op::Sin, _) => dy.mul(x().cos()?),
        (Op::Cos, _) => dy.mul(x().sin()?)?.neg(),
        (Op::Tan, _) => dy.mul(y().square()?.add(1)?),
        (Op::Asin, _) => dy.mul(one_minus_square(x())?.rsqrt()?),
        (Op::Acos, _) => dy.mul(one_minus_square(x())?.rsqrt()?)?.neg(),
        (Op::Atan, _) => dy.div(x().square()?.add(1)?),
        (Op::Sinh, _) => dy.mul(x().cosh()?),
        (Op::Cosh, _) => dy.mul(x().sinh()?),
        (Op::Asinh, _) => dy.mul(x().square()?.add(1)?.rsqrt()?),
        (Op::Acosh, _) => dy.mul(x().sub(1)?.rsqrt()?)?.mul(x().add(1)?.rsqrt()?),
        (Op::Atanh, _) => dy.div(one_minus_square(x())?),
        (Op::Tanh, _) => dy.mul(super::sub(1, y().square()?)?),
        (Op::Sigmoid, _) => dy.mul(y())?.mul(super::sub(1, y())?),
        (Op::Erf, _) => dy.mul(FRAC_2_SQRT_PI)?.mul(x().square()?.neg()?.exp()?),
        (Op::Erfc, _) => dy.mul(-FRAC_2_SQRT_PI)?.mul(x().square()?.neg()?.exp()?),
        (Op::Relu, _) if dy.dtype().is_integer() => select(&y().gt(0)?, dy, 0),
        (Op::Relu, _) => map(Op::ReluGrad, &[dy, &y()]),
        (Op::Relu6, _) => map(Op::Relu6Grad, &[dy, &y()]),
        (Op::Gelu, _) => map(Op::GeluGrad, &[dy, &x()]),
        (Op::GeluTanh, _) => map(Op::GeluTanhGrad, &[dy, &x()]),
        (Op::ReluGrad | Op::Relu6Grad | Op::GeluGrad | Op::GeluTanhGrad, 0) => map(op, &[dy, &other()]),
        (Op::GeluGrad, _) => dy.mul(other())?.mul(gelu_curvature(&x())?),
        (Op::GeluTanhGrad, _) => dy.mul(other())?.mul(tanh_gelu_curvature(&x())?),
        _ => fail!(Unsupported, "{op:?} has no gradient"),
    };
    gradient.map(Some)
}

/// The standard normal density at zero.
const DENSITY: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0;

fn gelu_curvature(x: &Tensor) -> Result<Tensor> {
    let square = x.square()?;
    square.mul(-0.5)?.exp()?.mul(DENSITY)?.mul(super::sub(2, square)?)
}

/// The second derivative of `x * sigmoid(u)`, where `u = LINEAR * x + CUBIC * x³`.
fn tanh_gelu_curvature(x: &Tensor) -> Result<Tensor> {
    const LINEAR: f64 = 4.0 * DENSITY;
    const CUBIC: f64 = 0.044715 * LINEAR;
    let square = x.square()?;
    let gate = square.mul(CUBIC)?.add(LINEAR)?.mul(x)?.sigmoid()?;
    let slope = square.mul(3.0 * CUBIC)?.add(LINEAR)?;
    let bend = super::sub(1, gate.mul(2)?)?.mul(slope.square()?)?.mul(x)?;
    gate.mul(super::sub(1, &gate)?)?.mul(slope.mul(2)?.add(bend)?.add(square.mul(6.0 * CUBIC)?)?)
}

impl Tensor {
    /// The elements converted to `dtype`; this same tensor if it has that dtype.
    pub fn cast(&self, dtype: DType) -> Result<Tensor> {
        if self.dtype() == dtype { Ok(self.clone()) } else { map(Op::Cast(dtype), &[self]) }
    }
}
