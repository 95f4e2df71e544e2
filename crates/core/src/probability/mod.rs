//! Probability distributions and bijections, composed of ops so that gradients reach their parameters.

mod bijection;
mod continuous;
mod discrete;
mod numerics;
mod standard;

pub use bijection::{Bijection, Direction, transformed_log_prob, transformed_tail};

use crate::ops::{composite, promote, select};
use crate::random::Draw;
use crate::{DType, Result, Shape, Tensor, check, ensure, fail};
use continuous::{LogNormal, Placed};
use discrete::{Bernoulli, Categorical, Geometric, Poisson};

/// What a parameter must be.
#[derive(Clone, Copy)]
enum Rule {
    Free,
    Positive,
    Probability,
    AboveTheFirst,
}

macro_rules! families {
    ($($family:ident($($parameter:ident: $rule:ident),*);)*) => {
        /// A kind of distribution.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Family {$(
            #[doc = concat!("Parameters:" $(, " `", stringify!($parameter), "`")*, ".")]
            $family,
        )*}

        impl Family {
            /// Each family with its name.
            pub const ALL: &[(&str, Family)] = &[$((stringify!($family), Family::$family)),*];

            fn rules(self) -> &'static [(&'static str, Rule)] {
                match self {
                    $(Family::$family => &[$((stringify!($parameter), Rule::$rule)),*],)*
                }
            }
        }
    };
}

families! {
    Bernoulli(probs: Probability);
    Beta(concentration1: Positive, concentration0: Positive);
    Categorical(probs: Probability);
    Cauchy(loc: Free, scale: Positive);
    Exponential(rate: Positive);
    Gamma(concentration: Positive, rate: Positive);
    Geometric(probs: Probability);
    Gumbel(loc: Free, scale: Positive);
    HalfNormal(mean: Free, sd: Positive);
    Laplace(mean: Free, sd: Positive);
    Logistic(loc: Free, scale: Positive);
    LogNormal(loc: Free, scale: Positive);
    Normal(mean: Free, sd: Positive);
    Poisson(rate: Positive);
    StudentT(df: Positive, mean: Free, sd: Positive);
    Uniform(low: Free, high: AboveTheFirst);
}

/// Fails, with the first offending element of `x`, unless `holds` is true throughout.
fn require(holds: &Tensor, name: &str, rule: &str, x: &Tensor) -> Result<()> {
    if holds.all(&[], false)?.item()?.to_f64() == 0.0 {
        let offenders = x.detach()?.expanded(holds.shape())?.masked_select(&holds.logical_not()?)?;
        fail!(Value, "'{name}' must {rule}, got {}", offenders.at(0, 0)?.item()?.to_f64());
    }
    Ok(())
}

impl Family {
    fn name(self) -> &'static str {
        Family::ALL[self as usize].0
    }

    /// Reads the parameters that are known, and fails unless they are in their ranges.
    pub fn validate(self, parameters: &[Option<Tensor>]) -> Result<()> {
        composite(self.name(), || {
            for (&(name, rule), x) in self.rules().iter().zip(parameters) {
                let Some(x) = x else { continue };
                match (rule, &parameters[0]) {
                    (Rule::Positive, _) => require(&x.gt(0)?, name, "be positive", x)?,
                    (Rule::Probability, _) => require(&x.gt(0)?.logical_and(x.lt(1)?)?, name, "be in (0, 1)", x)?,
                    (Rule::AboveTheFirst, Some(low)) => require(&x.gt(low)?, name, "be above 'low'", x)?,
                    _ => {}
                }
                if self == Family::Categorical {
                    Categorical::batch(x)?;
                    let totals = x.cast(DType::F64)?.sum(&[-1], false)?;
                    let tolerance = if x.dtype().is_half() { 1e-2 } else { 1e-4 };
                    require(&totals.sub(1)?.abs()?.le(tolerance)?, name, "sum to 1 along the last axis", &totals)?;
                }
            }
            Ok(())
        })
    }

    /// The logarithms of gamma functions are large and cancel, so formulas that have them need `F64`.
    fn computed_as(self, dtype: DType) -> DType {
        match self {
            Family::Beta | Family::Gamma | Family::Poisson | Family::StudentT => DType::F64,
            _ => dtype.computed_as(),
        }
    }
}

/// A function of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The density, or for a discrete distribution the mass.
    Prob,
    LogProb,
    /// The probability of at most the point.
    Cdf,
    LogCdf,
    /// The probability of more than the point.
    Survival,
    LogSurvival,
}

/// A number that describes a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Mean,
    Mode,
    Variance,
    StandardDeviation,
    Entropy,
}

/// The formulas of a family. Their results need only broadcast to the full shape.
trait Law {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor>;

    /// The probability of more than `x`, or else of at most `x`, accurate where it is small.
    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor>;

    fn log_tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        numerics::log_of_share(&self.tail(x, upper)?, &self.tail(x, !upper)?)
    }

    fn mean(&self) -> Result<Tensor>;
    fn mode(&self) -> Result<Tensor>;
    fn variance(&self) -> Result<Tensor>;

    fn standard_deviation(&self) -> Result<Tensor> {
        self.variance()?.sqrt()
    }

    fn entropy(&self) -> Result<Tensor>;

    /// The Kullback-Leibler divergence from the member of the same family that has the `other` parameters.
    fn divergence(&self, other: &[Tensor]) -> Result<Tensor>;

    /// `shape` ends with that of the batch.
    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor>;
}

/// A batch of distributions of one family. The parameters broadcast together, and with the points.
///
/// Only [`Family::validate`] reads the parameters. A categorical's classes lie along the last axis of its one.
#[derive(Clone, Debug)]
pub struct Distribution {
    family: Family,
    parameters: Vec<Tensor>,
    batch: Shape,
    dtype: DType,
}

impl Distribution {
    pub fn new(family: Family, parameters: Vec<Tensor>) -> Result<Distribution> {
        crate::ops::named(family.name(), || {
            let (wanted, given) = (family.rules().len(), parameters.len());
            ensure!(given == wanted, Type, "there must be {wanted} parameters, got {given}");
            let (mut batch, mut dtype) = (Shape::new(), parameters[0].dtype());
            for ((name, _), x) in family.rules().iter().zip(&parameters) {
                check::floating(name, x)?;
                let own = if family == Family::Categorical { Categorical::batch(x)? } else { x.shape() };
                (batch, dtype) = (check::broadcast(&batch, own)?, promote(dtype, x.dtype())?);
            }
            Ok(Distribution { family, parameters, batch, dtype })
        })
    }

    fn widened(&self, parameters: &[Tensor]) -> Result<Vec<Tensor>> {
        parameters.iter().map(|x| x.cast(self.family.computed_as(self.dtype))).collect()
    }

    fn law(&self) -> Result<Box<dyn Law>> {
        let parameters = self.widened(&self.parameters)?;
        let first = parameters[0].clone();
        Ok(match self.family {
            Family::Bernoulli => Box::new(Bernoulli(first)),
            Family::Categorical => Box::new(Categorical(first)),
            Family::Geometric => Box::new(Geometric(first)),
            Family::Poisson => Box::new(Poisson(first)),
            Family::LogNormal => Box::new(LogNormal(Placed::new(Family::Normal, &parameters)?)),
            family => Box::new(Placed::new(family, &parameters)?),
        })
    }

    /// Rounds a formula's result once, and gives it the whole of `shape`.
    fn finished(&self, result: Tensor, shape: &[usize]) -> Result<Tensor> {
        result.cast(self.dtype)?.expanded(shape)?.copy()
    }

    /// `function` at each point of `value`.
    pub fn evaluate(&self, function: Function, value: &Tensor) -> Result<Tensor> {
        composite(self.family.name(), || {
            check::ordered("value", value)?;
            let shape = check::broadcast(value.shape(), &self.batch)?;
            let (law, x) = (self.law()?, value.cast(self.family.computed_as(self.dtype))?);
            let result = match function {
                Function::Prob => law.log_prob(&x)?.exp(),
                Function::LogProb => law.log_prob(&x),
                Function::Cdf | Function::Survival => law.tail(&x, function == Function::Survival),
                Function::LogCdf | Function::LogSurvival => law.log_tail(&x, function == Function::LogSurvival),
            }?;
            // The discrete formulas only compare the point, which would lose a NaN.
            let is_discrete = matches!(self.family, Family::Bernoulli | Family::Categorical);
            self.finished(if is_discrete { select(&x.isnan()?, f64::NAN, result)? } else { result }, &shape)
        })
    }

    /// As in MindSpore, the moments of a categorical distribution keep the axis of its classes, with size one.
    pub fn statistic(&self, statistic: Statistic) -> Result<Tensor> {
        composite(self.family.name(), || {
            let law = self.law()?;
            let (result, is_moment) = match statistic {
                Statistic::Mean => (law.mean()?, true),
                Statistic::Variance => (law.variance()?, true),
                Statistic::StandardDeviation => (law.standard_deviation()?, true),
                Statistic::Mode => (law.mode()?, false),
                Statistic::Entropy => (law.entropy()?, false),
            };
            match self.family {
                Family::Categorical if is_moment => self.finished(result, &self.batch)?.unsqueeze(-1),
                // A 16-bit float cannot count the classes.
                Family::Categorical if statistic == Statistic::Mode => Ok(result),
                _ => self.finished(result, &self.batch),
            }
        })
    }

    fn compared(&self, other: &Distribution, adds_entropy: bool) -> Result<Tensor> {
        composite(self.family.name(), || {
            ensure!(other.family == self.family, Value, "'dist' must be of this family, got {}", other.family.name());
            let (law, shape) = (self.law()?, check::broadcast(&self.batch, &other.batch)?);
            let divergence = law.divergence(&self.widened(&other.parameters)?)?;
            self.finished(if adds_entropy { divergence.add(law.entropy()?)? } else { divergence }, &shape)
        })
    }

    /// The mean, under this distribution, of the logarithm of its density over that of `other`.
    pub fn kl_divergence(&self, other: &Distribution) -> Result<Tensor> {
        self.compared(other, false)
    }

    /// The mean, under this distribution, of minus the logarithm of the density of `other`.
    pub fn cross_entropy(&self, other: &Distribution) -> Result<Tensor> {
        self.compared(other, true)
    }

    /// `shape` draws of the whole batch. Those of a continuous family carry gradients to the parameters.
    pub fn sample(&self, shape: &[usize], dtype: DType, draw: Draw) -> Result<Tensor> {
        composite(self.family.name(), || {
            let whole = [shape, &self.batch].concat();
            check::shape(&whole)?;
            self.law()?.sample(&whole, draw)?.cast(dtype)
        })
    }
}

/// The error of a formula that a family lacks.
fn no_closed_form<T>(what: &str) -> Result<T> {
    fail!(Unsupported, "the {what} of this distribution is not supported")
}
