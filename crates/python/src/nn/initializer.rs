//! Initial values of parameters.

use rustspore_core::DType;
use rustspore_core::nn::{self, Fan, Initializer, Spread};

use super::choice;
use crate::bind::bind;
use crate::convert::from_python;

from_python! {
    Fan, "str", |object| choice(object, &[("fan_in", Fan::In), ("fan_out", Fan::Out), ("fan_avg", Fan::Average)]);
    Spread, "str", |object| choice(object, &[
        ("uniform", Spread::Uniform),
        ("untruncated_normal", Spread::Normal),
        ("truncated_normal", Spread::TruncatedNormal),
    ]);
}

bind! {
    mod initializers;
    @inner fans(shape: Vec<usize>) => nn::fans(&shape);
    @inner gain(nonlinearity: String, negative_slope: f64) => nn::gain(&nonlinearity, negative_slope);
    @inner default_weight(shape: Vec<usize>, dtype: DType) => Initializer::WEIGHT.tensor(&shape, dtype);
    @inner default_bias(weight_shape: Vec<usize>, dtype: DType) =>
        Initializer::bias(&weight_shape).and_then(|bias| bias.tensor(&weight_shape[..1], dtype));
    uniform(shape: Vec<usize>, dtype: DType, scale: f64) => Initializer::Uniform { scale }.tensor(&shape, dtype);
    normal(shape: Vec<usize>, dtype: DType, sigma: f64, mean: f64) => Initializer::Normal { sigma, mean }.tensor(&shape, dtype);
    truncated_normal(shape: Vec<usize>, dtype: DType, sigma: f64, mean: f64, a: f64, b: f64) =>
        Initializer::TruncatedNormal { sigma, mean, bounds: [a, b] }.tensor(&shape, dtype);
    @inner he(shape: Vec<usize>, dtype: DType, gain: f64, mode: Fan, distribution: Spread) =>
        Initializer::he(gain, mode, distribution).tensor(&shape, dtype);
    @inner xavier(shape: Vec<usize>, dtype: DType, gain: f64, distribution: Spread) =>
        Initializer::xavier(gain, distribution).tensor(&shape, dtype);
    variance_scaling(shape: Vec<usize>, dtype: DType, scale: f64, mode: Fan, distribution: Spread) =>
        Initializer::VarianceScaling { scale, fan: mode, spread: distribution }.tensor(&shape, dtype);
    identity(shape: Vec<usize>, dtype: DType) => Initializer::Identity.tensor(&shape, dtype);
    dirac(shape: Vec<usize>, dtype: DType, groups: usize) => Initializer::Dirac { groups }.tensor(&shape, dtype);
    sparse(shape: Vec<usize>, dtype: DType, sparsity: f64, sigma: f64) => Initializer::Sparse { sparsity, sigma }.tensor(&shape, dtype);
    orthogonal(shape: Vec<usize>, dtype: DType, gain: f64) => Initializer::Orthogonal { gain }.tensor(&shape, dtype);
}
