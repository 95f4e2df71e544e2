//! The families on whole numbers.
//!
//! Between whole numbers the masses follow MindSpore: Bernoulli's and Poisson's formulas carry on, which makes them
//! likelihoods of soft targets, and the others round the point down.

use super::numerics::{complement, log_complement, off_half_line, on_support, open_uniform};
use super::{Law, no_closed_form};
use crate::check::Tuple;
use crate::ops::{select, sub};
use crate::random::Draw;
use crate::{DType, Result, Tensor, check, fail};

/// `weight * log(1 - p)`, and zero where the weight is zero.
fn times_log_rest(weight: &Tensor, p: &Tensor) -> Result<Tensor> {
    weight.mul(select(&weight.eq(0)?.logical_and(p.eq(1)?)?, 0, p)?.neg()?.log1p()?)
}

/// The probability of one.
pub(super) struct Bernoulli(pub(super) Tensor);

impl Bernoulli {
    /// The mean logarithm of the mass, when one comes with the frequency `x`.
    fn log_likelihood(x: &Tensor, p: &Tensor) -> Result<Tensor> {
        x.xlogy(p)?.add(times_log_rest(&sub(1, x)?, p)?)
    }
}

impl Law for Bernoulli {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        on_support(x, &x.lt(0)?.logical_or(x.gt(1)?)?, |x| Bernoulli::log_likelihood(x, &self.0))
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        let between = if upper { self.0.clone() } else { sub(1, &self.0)? };
        select(&x.lt(0)?, upper, select(&x.lt(1)?, between, !upper)?)
    }

    fn mean(&self) -> Result<Tensor> {
        Ok(self.0.clone())
    }

    fn mode(&self) -> Result<Tensor> {
        self.0.gt(0.5)
    }

    fn variance(&self) -> Result<Tensor> {
        sub(1, &self.0)?.mul(&self.0)
    }

    fn entropy(&self) -> Result<Tensor> {
        Bernoulli::log_likelihood(&self.0, &self.0)?.neg()
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        Bernoulli::log_likelihood(&self.0, &self.0)?.sub(Bernoulli::log_likelihood(&self.0, &other[0])?)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        draw.rand(shape, self.0.dtype())?.lt(&self.0)
    }
}

/// The number of failures before the first success, which has this probability.
pub(super) struct Geometric(pub(super) Tensor);

impl Geometric {
    fn log_survival(&self, x: &Tensor) -> Result<Tensor> {
        times_log_rest(&x.floor()?.add(1)?.relu()?, &self.0)
    }
}

impl Law for Geometric {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        on_support(x, &x.lt(0)?, |x| times_log_rest(&x.floor()?, &self.0)?.add(self.0.log()?))
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        if upper { self.log_survival(x)?.exp() } else { complement(&self.log_survival(x)?) }
    }

    fn log_tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        if upper { self.log_survival(x) } else { log_complement(&self.log_survival(x)?) }
    }

    fn mean(&self) -> Result<Tensor> {
        sub(1, &self.0)?.div(&self.0)
    }

    fn mode(&self) -> Result<Tensor> {
        Ok(Tensor::scalar(0, self.0.dtype()))
    }

    fn variance(&self) -> Result<Tensor> {
        self.mean()?.div(&self.0)
    }

    // The draw is a run of `1 / p` trials on average.
    fn entropy(&self) -> Result<Tensor> {
        Bernoulli(self.0.clone()).entropy()?.div(&self.0)
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        Bernoulli(self.0.clone()).divergence(other)?.div(&self.0)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        open_uniform(shape, DType::F64, draw)?.log()?.div(self.0.cast(DType::F64)?.neg()?.log1p()?)?.floor()
    }
}

/// The rate.
pub(super) struct Poisson(pub(super) Tensor);

impl Law for Poisson {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        on_support(x, &off_half_line(x)?, |x| x.xlogy(&self.0)?.sub(&self.0)?.sub(x.add(1)?.lgamma()?))
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        let count = x.detach()?.relu()?.floor()?.add(1)?;
        select(&x.lt(0)?, upper, if upper { count.igamma(&self.0)? } else { count.igammac(&self.0)? })
    }

    fn mean(&self) -> Result<Tensor> {
        Ok(self.0.clone())
    }

    fn mode(&self) -> Result<Tensor> {
        self.0.floor()
    }

    fn variance(&self) -> Result<Tensor> {
        self.mean()
    }

    fn entropy(&self) -> Result<Tensor> {
        no_closed_form("entropy")
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        self.0.xlogy(self.0.div(&other[0])?)?.add(other[0].sub(&self.0)?)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        draw.poisson(shape, &self.0, DType::F64)
    }
}

/// The probabilities of the classes 0, 1, ..., along the last axis.
pub(super) struct Categorical(pub(super) Tensor);

impl Categorical {
    /// The shape of `probs` without its classes.
    pub(super) fn batch(probs: &Tensor) -> Result<&[usize]> {
        match probs.shape() {
            [batch @ .., classes] if *classes > 0 => Ok(batch),
            shape => fail!(Value, "'probs' must have classes along a last axis, got shape {}", Tuple(shape)),
        }
    }

    fn classes(&self) -> usize {
        self.0.shape()[self.0.rank() - 1]
    }

    fn labels(&self) -> Result<Tensor> {
        Tensor::iota(self.classes())?.cast(self.0.dtype())
    }

    /// For each point, the entry that `x` rounds down to in its row of `table`, or else the nearest one.
    ///
    /// Flat positions keep the cost, and that of the gradient, from growing with points times classes.
    fn look_up(table: &Tensor, x: &Tensor) -> Result<Tensor> {
        let (batch, len) = (Categorical::batch(table)?, table.shape()[table.rank() - 1]);
        let rows = Tensor::iota(table.size() / len)?.reshaped(batch)?;
        let columns = select(&x.gt(0)?, x.detach()?.minimum(len)?, 0)?.cast(DType::I64)?.minimum(len - 1)?;
        table.reshaped(&[table.size()])?.gather(&rows.mul_add(len, columns)?, 0)
    }
}

impl Law for Categorical {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        let outside = x.lt(0)?.logical_or(x.ge(self.classes())?)?;
        on_support(&Categorical::look_up(&self.0, x)?, &outside, Tensor::log)
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        let (totals, last) = if upper {
            (Categorical::look_up(&self.0.flip(&[-1])?.cumsum(-1)?.flip(&[-1])?, &x.floor()?.add(1)?)?, false)
        } else {
            (Categorical::look_up(&self.0.cumsum(-1)?, x)?, true)
        };
        select(&x.lt(0)?, upper, select(&x.ge(self.classes() - 1)?, last, totals)?)
    }

    fn mean(&self) -> Result<Tensor> {
        self.0.mul(self.labels()?)?.sum(&[-1], false)
    }

    fn mode(&self) -> Result<Tensor> {
        self.0.argmax(Some(-1), false)
    }

    fn variance(&self) -> Result<Tensor> {
        self.labels()?.sub(self.mean()?.unsqueeze(-1)?)?.square()?.mul(&self.0)?.sum(&[-1], false)
    }

    fn entropy(&self) -> Result<Tensor> {
        self.0.xlogy(&self.0)?.sum(&[-1], false)?.neg()
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        check::has_shape("probs_b", &other[0], &[Categorical::batch(&other[0])?, &[self.classes()]].concat())?;
        self.0.xlogy(&self.0)?.sub(self.0.xlogy(&other[0])?)?.sum(&[-1], false)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        let rows = self.0.size() / self.classes();
        let count = shape.iter().product::<usize>().checked_div(rows).unwrap_or(0);
        draw.multinomial(&self.0.reshaped(&[rows, self.classes()])?, count, true)?.t()?.reshaped(shape)
    }
}
