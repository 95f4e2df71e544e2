//! Quasi-Newton minimisation and its line search, after Nocedal and Wright's "Numerical Optimization".

use std::collections::VecDeque;

use super::matrices::epsilon;
use crate::ops::named;
use crate::{DType, Result, Tensor, check, ensure};

/// Gives the value of a function at a position, and its gradient there.
type Objective<'a> = &'a mut dyn FnMut(&Tensor) -> Result<(Tensor, Tensor)>;

/// A position, with the value and the gradient there.
#[derive(Clone, Debug)]
pub struct Point {
    pub position: Tensor,
    pub value: f64,
    pub gradient: Tensor,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    OutOfIterations,
    OutOfEvaluations,
    /// An interval that had to hold an acceptable step shrank to nothing.
    NoAcceptableStep,
    /// The line search took all its steps.
    OutOfSteps,
    /// The value or the gradient is not finite, or the direction does not lead down.
    NoDescent,
}

/// The strong Wolfe conditions on a step.
#[derive(Clone, Copy, Debug)]
pub struct Wolfe {
    /// The least part of the fall that the first slope promises.
    pub decrease: f64,
    /// The greatest part of the first slope that may remain.
    pub curvature: f64,
    /// How many times the step may be lengthened.
    pub most_steps: usize,
}

/// The result of [`line_search`]. After a failure, it holds the best step that was tried.
#[derive(Clone, Debug)]
pub struct LineSearch {
    pub point: Point,
    pub step: f64,
    pub stop: Stop,
    pub iterations: usize,
    pub evaluations: usize,
}

/// How the inverse Hessian is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Bfgs,
    /// As this many of the latest steps.
    LimitedBfgs(usize),
}

/// When [`minimize`] stops.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// It has converged once the norm of the gradient is at most this.
    pub gradient: f64,
    /// The order of that norm.
    pub order: f64,
    /// It has also converged once a step lowers the value by less than this part of it, or of one if that is more.
    pub fall: f64,
    pub iterations: usize,
    pub evaluations: usize,
    pub search_steps: usize,
}

/// The result of [`minimize`].
#[derive(Clone, Debug)]
pub struct Minimum {
    pub point: Point,
    pub stop: Stop,
    /// The last estimate of [`Method::Bfgs`].
    pub inverse_hessian: Option<Tensor>,
    pub iterations: usize,
    pub evaluations: usize,
}

/// The objective over `F64` vectors. It sees them in the dtype of the starting point.
struct Function<'a> {
    objective: Objective<'a>,
    dtype: DType,
    evaluations: usize,
}

fn vector(name: &str, x: &Tensor, like: &Tensor) -> Result<Tensor> {
    check::has_shape(name, x, like.shape())?;
    check::ordered(name, x)?;
    x.detach()?.cast(DType::F64)
}

fn dot(a: &Tensor, b: &Tensor) -> Result<f64> {
    Ok(a.matmul(b)?.item()?.to_f64())
}

/// `a + factor * b`.
fn moved(a: &Tensor, factor: f64, b: &Tensor) -> Result<Tensor> {
    b.mul_add(factor, a)
}

impl<'a> Function<'a> {
    fn new(objective: Objective<'a>, name: &str, start: &Tensor) -> Result<Function<'a>> {
        check::floating(name, start)?;
        check::rank(name, start, 1)?;
        Ok(Function { objective, dtype: start.dtype(), evaluations: 0 })
    }

    fn at(&mut self, position: &Tensor) -> Result<Point> {
        let rounded = position.detach()?.cast(self.dtype)?;
        let (value, gradient) = (self.objective)(&rounded.copy()?)?;
        self.evaluations += 1;
        let is_number = value.size() == 1 && !value.dtype().is_complex();
        ensure!(is_number, Value, "the function must return one real number, got {value:?}");
        let (value, gradient) = (value.item()?.to_f64(), vector("jac", &gradient, position)?);
        Ok(Point { position: rounded.cast(DType::F64)?, value, gradient })
    }

    fn narrowed(&self, point: Point) -> Result<Point> {
        Ok(Point { position: point.position.cast(self.dtype)?, gradient: point.gradient.cast(self.dtype)?, ..point })
    }
}

/// A point on the line that is searched.
#[derive(Clone)]
struct Trial {
    step: f64,
    slope: f64,
    point: Point,
}

/// The minimum of the cubic through two trials, or their middle if that is not well inside.
fn between(a: &Trial, b: &Trial) -> f64 {
    let width = b.step - a.step;
    let bend = a.slope + b.slope - 3.0 * (b.point.value - a.point.value) / width;
    let root = (bend * bend - a.slope * b.slope).sqrt().copysign(width);
    let part = 1.0 - (b.slope + root - bend) / (b.slope - a.slope + 2.0 * root);
    a.step + width * if (0.0..=1.0).contains(&part) { part.clamp(0.05, 0.95) } else { 0.5 }
}

/// Lengthens the step until an acceptable one is enclosed, and then narrows in on it.
fn search(
    function: &mut Function,
    start: &Point,
    direction: &Tensor,
    first_step: f64,
    wolfe: Wolfe,
) -> Result<LineSearch> {
    const MOST_NARROWINGS: usize = 60;
    let slope = dot(&start.gradient, direction)?;
    // Near a minimum the values differ by rounding alone, and only the slopes tell which step is better.
    let noise = 4.0 * epsilon(function.dtype) * start.value.abs();
    let (mut best, mut far) = (Trial { step: 0.0, slope, point: start.clone() }, None::<Trial>);
    let (mut step, mut iterations, mut narrowings) = (first_step, 0, 0);
    let stop = loop {
        match &far {
            _ if !(slope < 0.0 && slope.is_finite() && start.value.is_finite()) => break Stop::NoDescent,
            Some(_) if narrowings == MOST_NARROWINGS => break Stop::NoAcceptableStep,
            None if iterations == wolfe.most_steps => break Stop::OutOfSteps,
            Some(far) => (step, narrowings) = (between(&best, far), narrowings + 1),
            None => (step, iterations) = (if iterations == 0 { step } else { 2.0 * step }, iterations + 1),
        }
        let point = function.at(&moved(&start.position, step, direction)?)?;
        let trial = Trial { step, slope: dot(&point.gradient, direction)?, point };
        let bound = best.point.value.min(start.value + wolfe.decrease * step * slope) + noise;
        if !(trial.point.value <= bound && trial.slope.is_finite()) {
            far = Some(trial);
            continue;
        }
        let previous = std::mem::replace(&mut best, trial);
        if best.slope.abs() <= -wolfe.curvature * slope {
            break Stop::Converged;
        }
        if best.slope * (step - previous.step) >= 0.0 {
            far = Some(previous);
        }
    };
    Ok(LineSearch { point: best.point, step: best.step, stop, iterations, evaluations: function.evaluations })
}

/// A first step that would lower the value about as much as the last one did.
fn first_step(start: &Point, direction: &Tensor, earlier_value: Option<f64>) -> Result<f64> {
    let slope = dot(&start.gradient, direction)?;
    Ok(earlier_value
        .map(|earlier| 2.02 * (start.value - earlier) / slope)
        .filter(|&step| step > 0.0)
        .map_or(1.0, |step| step.min(1.0)))
}

/// Finds a step from `start` along `direction` that meets the conditions. The value and gradient at `start` are
/// computed unless `known`, and the value before the last step, if given, sets the first step to try.
pub fn line_search(
    objective: Objective,
    start: &Tensor,
    direction: &Tensor,
    known: Option<(f64, Tensor)>,
    earlier_value: Option<f64>,
    wolfe: Wolfe,
) -> Result<LineSearch> {
    named("line_search", || {
        let Wolfe { decrease, curvature, .. } = wolfe;
        let is_ordered = 0.0 < decrease && decrease < curvature && curvature < 1.0;
        ensure!(is_ordered, Value, "'c1' and 'c2' must satisfy 0 < c1 < c2 < 1, got {decrease} and {curvature}");
        let (mut function, direction) = (Function::new(objective, "xk", start)?, vector("pk", direction, start)?);
        let start = match known {
            Some((value, gradient)) => {
                Point { position: vector("xk", start, start)?, value, gradient: vector("gfk", &gradient, start)? }
            }
            None => function.at(start)?,
        };
        let found = search(&mut function, &start, &direction, first_step(&start, &direction, earlier_value)?, wolfe)?;
        Ok(LineSearch { point: function.narrowed(found.point)?, ..found })
    })
}

/// A step, the change of the gradient over it, and their positive product.
struct Secant {
    step: Tensor,
    change: Tensor,
    product: f64,
}

enum InverseHessian {
    Matrix(Tensor),
    Latest(VecDeque<Secant>, usize),
}

impl InverseHessian {
    fn times(&self, gradient: &Tensor) -> Result<Tensor> {
        let secants = match self {
            InverseHessian::Matrix(matrix) => return matrix.matmul(gradient),
            InverseHessian::Latest(secants, _) => secants,
        };
        let (mut result, mut weights) = (gradient.clone(), Vec::new());
        for secant in secants.iter().rev() {
            let weight = dot(&secant.step, &result)? / secant.product;
            result = moved(&result, -weight, &secant.change)?;
            weights.push(weight);
        }
        if let Some(last) = secants.back() {
            result = result.mul(last.product / dot(&last.change, &last.change)?)?;
        }
        for (secant, weight) in secants.iter().zip(weights.into_iter().rev()) {
            result = moved(&result, weight - dot(&secant.change, &result)? / secant.product, &secant.step)?;
        }
        Ok(result)
    }

    fn learn(&mut self, secant: Secant) -> Result<()> {
        match self {
            InverseHessian::Matrix(matrix) => {
                let image = matrix.matmul(&secant.change)?;
                let along_step = (1.0 + dot(&secant.change, &image)? / secant.product) / 2.0;
                let other = moved(&image, -along_step, &secant.step)?.div(secant.product)?;
                *matrix = matrix.sub(other.outer(&secant.step)?.add(secant.step.outer(&other)?)?)?;
            }
            InverseHessian::Latest(secants, most) => {
                secants.push_back(secant);
                secants.drain(..secants.len().saturating_sub(*most));
            }
        }
        Ok(())
    }
}

/// Searches for a local minimum from `start`. `on_step` is told each new position.
pub fn minimize(
    objective: Objective,
    start: &Tensor,
    method: Method,
    limits: Limits,
    on_step: &mut dyn FnMut(&Tensor) -> Result<()>,
) -> Result<Minimum> {
    named("minimize", || {
        let mut function = Function::new(objective, "x0", start)?;
        ensure!(start.size() > 0, Value, "'x0' must not be empty");
        let mut estimate = match method {
            Method::Bfgs => InverseHessian::Matrix(Tensor::eye(start.size(), start.size(), DType::F64)?),
            Method::LimitedBfgs(0) => crate::fail!(Value, "'history_size' must be at least 1, got 0"),
            Method::LimitedBfgs(most) => InverseHessian::Latest(VecDeque::new(), most),
        };
        let wolfe = Wolfe { decrease: 1e-4, curvature: 0.9, most_steps: limits.search_steps };
        let (mut point, mut iterations, mut has_settled) = (function.at(start)?, 0, false);
        // This makes the first step about one long.
        let mut earlier_value = Some(point.value + dot(&point.gradient, &point.gradient)?.sqrt() / 2.0);
        let stop = loop {
            let steepness = point.gradient.vector_norm(limits.order, &[], false)?.item()?.to_f64();
            match () {
                () if !point.value.is_finite() => break Stop::NoDescent,
                () if has_settled || steepness <= limits.gradient => break Stop::Converged,
                () if iterations >= limits.iterations => break Stop::OutOfIterations,
                () if function.evaluations >= limits.evaluations => break Stop::OutOfEvaluations,
                () => {}
            }
            let direction = estimate.times(&point.gradient)?.neg()?;
            let found =
                search(&mut function, &point, &direction, first_step(&point, &direction, earlier_value)?, wolfe)?;
            let previous = std::mem::replace(&mut point, found.point);
            if found.stop != Stop::Converged {
                break found.stop;
            }
            iterations += 1;
            on_step(&point.position.cast(function.dtype)?.copy()?)?;
            let (step, change) = (point.position.sub(&previous.position)?, point.gradient.sub(&previous.gradient)?);
            let product = dot(&step, &change)?;
            if product > 0.0 {
                estimate.learn(Secant { step, change, product })?;
            }
            has_settled = (previous.value - point.value).abs() < limits.fall * previous.value.abs().max(1.0);
            // The limited estimate is scaled so that a whole step usually fits.
            earlier_value = (method == Method::Bfgs).then_some(previous.value);
        };
        let inverse_hessian = match estimate {
            InverseHessian::Matrix(matrix) => Some(matrix.cast(function.dtype)?),
            InverseHessian::Latest(..) => None,
        };
        Ok(Minimum {
            point: function.narrowed(point)?,
            stop,
            inverse_hessian,
            iterations,
            evaluations: function.evaluations,
        })
    })
}
