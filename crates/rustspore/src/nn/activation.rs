//! Activation functions as modules.

use super::{Members, Module};
use crate::{Result, Tensor};

/// An activation function, for use in a [`Sequential`](super::Sequential).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// `x` limited to [0, 6].
    Relu6,
    /// `x`, times this slope where it is negative.
    LeakyRelu(f64),
    /// `x`, or this factor times `exp(x) - 1` where it is negative.
    Elu(f64),
    /// `x` times the normal distribution function.
    Gelu,
    /// The approximation of `Gelu` through `tanh`, which MindSpore's `nn.GELU` defaults to.
    GeluTanh,
    /// `x * sigmoid(x)`.
    Silu,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
    /// Probabilities along this axis.
    Softmax(isize),
    /// Their logarithms.
    LogSoftmax(isize),
}

impl Module for Activation {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        match *self {
            Activation::Relu => input.relu(),
            Activation::Relu6 => input.relu6(),
            Activation::LeakyRelu(slope) => super::leaky_relu(input, slope),
            Activation::Elu(alpha) => super::elu(input, alpha),
            Activation::Gelu => input.gelu(),
            Activation::GeluTanh => input.gelu_tanh(),
            Activation::Silu => super::silu(input),
            Activation::Sigmoid => input.sigmoid(),
            Activation::Tanh => input.tanh(),
            Activation::Softmax(axis) => input.softmax(axis),
            Activation::LogSoftmax(axis) => input.log_softmax(axis),
        }
    }

    fn members(&self, _: &mut Members) {}
}
