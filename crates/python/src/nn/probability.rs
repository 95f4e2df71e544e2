//! Distributions and bijections.

use rustspore_core::probability::{self, Bijection, Direction, Distribution, Family, Function, Statistic};
use rustspore_core::random::Draw;
use rustspore_core::{DType, Result, Tensor, fail};

use super::choice;
use crate::bind::bind;
use crate::convert::{Ints, from_python};

from_python! {
    Family, "str", |object| choice(object, Family::ALL);
    Function, "str", |object| choice(object, &[
        ("prob", Function::Prob),
        ("log_prob", Function::LogProb),
        ("cdf", Function::Cdf),
        ("log_cdf", Function::LogCdf),
        ("survival_function", Function::Survival),
        ("log_survival", Function::LogSurvival),
    ]);
    Statistic, "str", |object| choice(object, &[
        ("mean", Statistic::Mean),
        ("mode", Statistic::Mode),
        ("var", Statistic::Variance),
        ("sd", Statistic::StandardDeviation),
        ("entropy", Statistic::Entropy),
    ]);
    Direction, "str", |object| choice(object, &[
        ("forward", Direction::Forward),
        ("inverse", Direction::Inverse),
        ("forward_log_jacobian", Direction::ForwardLogJacobian),
        ("inverse_log_jacobian", Direction::InverseLogJacobian),
    ]);
}

fn bijection(kind: &str, parameters: &[Tensor]) -> Result<Bijection> {
    Ok(match (kind, parameters) {
        ("Exp", _) => Bijection::Exp,
        ("PowerTransform", [power]) => Bijection::Power { power: power.clone() },
        ("ScalarAffine", [scale, shift]) => Bijection::Affine { scale: scale.clone(), shift: shift.clone() },
        ("Softplus", [sharpness]) => Bijection::Softplus { sharpness: sharpness.clone() },
        ("GumbelCDF", [loc, scale]) => Bijection::GumbelCdf { loc: loc.clone(), scale: scale.clone() },
        _ => fail!(Value, "there is no bijector '{kind}' of {} parameters", parameters.len()),
    })
}

bind! {
    mod probability;
    @inner validate(family: Family, parameters: Vec<Option<Tensor>>) => family.validate(&parameters);
    @inner evaluate(family: Family, parameters: Vec<Tensor>, function: Function, value: Tensor) =>
        Distribution::new(family, parameters)?.evaluate(function, &value);
    @inner statistic(family: Family, parameters: Vec<Tensor>, statistic: Statistic) =>
        Distribution::new(family, parameters)?.statistic(statistic);
    @inner kl_loss(family: Family, parameters: Vec<Tensor>, others: Vec<Tensor>) =>
        Distribution::new(family, parameters)?.kl_divergence(&Distribution::new(family, others)?);
    @inner cross_entropy(family: Family, parameters: Vec<Tensor>, others: Vec<Tensor>) =>
        Distribution::new(family, parameters)?.cross_entropy(&Distribution::new(family, others)?);
    @inner sample(family: Family, parameters: Vec<Tensor>, shape: Ints<usize>, dtype: DType, seed: Draw) =>
        Distribution::new(family, parameters)?.sample(&shape, dtype, seed);
    @inner validate_bijection(kind: String, parameters: Vec<Tensor>) => bijection(&kind, &parameters)?.validate();
    @inner transform(kind: String, parameters: Vec<Tensor>, direction: Direction, value: Tensor) =>
        bijection(&kind, &parameters)?.apply(direction, &value);
    @inner transformed_log_prob(value: Tensor, preimage: Tensor, base: Tensor, log_jacobian: Tensor) =>
        probability::transformed_log_prob(&value, &preimage, &base, &log_jacobian);
    @inner transformed_tail(points: [Tensor; 4], tails: [Tensor; 2], upper: bool, log: bool) =>
        probability::transformed_tail(&points, &tails, upper, log);
}
