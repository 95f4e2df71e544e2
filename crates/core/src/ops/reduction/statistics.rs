//! Medians, quantiles, histograms, covariance, and reductions that pass over NaN.

use rustspore_kernels::{index, sort};

use crate::batching::{Batch, Batched};
use crate::check::Tuple;
use crate::ops::{composite, named, select};
use crate::primitive::{Inputs, Metas, Outputs, Primitive, apply, one, unpack};
use crate::value::Meta;
use crate::{DType, Operand, Result, Tensor, check, ensure, export, runtime};

/// The `I64` position of the median, with the axis kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Middle {
    axis: usize,
    skip_nan: bool,
}

impl Middle {
    /// The same by sorting, which exported programs can do.
    fn decomposed(&self, x: &Tensor) -> Result<Tensor> {
        // NaN is sorted last, so the count of the numbers is also the rank of the first NaN.
        let count = x.eq(x)?.sum(&[self.axis as isize], true)?;
        let middle = count.sub(1)?.maximum(0)?.floor_div(2)?;
        let rank = if self.skip_nan { middle } else { select(&count.lt(x.shape()[self.axis])?, &count, middle)? };
        x.argsort(self.axis as isize, false)?.taken_along(self.axis, &rank)?.cast(DType::I64)
    }
}

impl Primitive for Middle {
    fn infer(&self, inputs: &[&Meta]) -> Metas {
        [Meta { shape: super::reduced_shape(&inputs[0].shape, &[self.axis], true), dtype: DType::I64 }].into()
    }

    fn eval(&self, inputs: Inputs, _outputs: &[Meta]) -> Result<Outputs> {
        let [x] = unpack(inputs);
        one(sort::middle(x, self.axis, self.skip_nan)?)
    }

    fn batched(&self, batch: &Batch) -> Batched {
        batch.leading(&Middle { axis: self.axis + 1, ..*self }, &[])
    }
}

impl Tensor {
    /// The sum of the elements that are not NaN, cast to `dtype`. By default they keep theirs, but booleans give `I64`.
    pub fn nansum(&self, axes: &[isize], keepdims: bool, dtype: Option<DType>) -> Result<Tensor> {
        composite("nansum", || {
            let numbers = select(&self.isnan()?, 0, self)?;
            numbers.sum_as(axes, keepdims, dtype.unwrap_or(numbers.dtype()))
        })
    }

    /// The mean of the elements that are not NaN.
    pub fn nanmean(&self, axes: &[isize], keepdims: bool) -> Result<Tensor> {
        composite("nanmean", || {
            check::floating("input", self)?;
            self.in_full_precision(|x| x.nansum(axes, keepdims, None)?.div(x.eq(&x)?.sum(axes, keepdims)?))
        })
    }

    /// The greatest element minus the least.
    pub fn ptp(&self, axes: &[isize], keepdims: bool) -> Result<Tensor> {
        composite("ptp", || self.amax(axes, keepdims)?.sub(self.amin(axes, keepdims)?))
    }

    /// Undoes a broadcast from `shape` by summing.
    pub fn sum_to_size(&self, shape: &[usize]) -> Result<Tensor> {
        named("sum_to_size", || {
            let fits = check::broadcast(shape, self.shape()).is_ok_and(|common| &common[..] == self.shape());
            ensure!(fits, Value, "'size' must broadcast to shape {}, got {}", Tuple(self.shape()), Tuple(shape));
            self.widened()?.sum_to(shape)?.copy()
        })
    }

    /// The middle element along `axis`, or among all, and its `I64` position. Of two middle elements it is the
    /// lesser. Any NaN makes it NaN, unless those are to be skipped.
    pub fn median(&self, axis: Option<isize>, keepdims: bool, skip_nan: bool) -> Result<(Tensor, Tensor)> {
        composite("median", || {
            let (x, axis, shape) = self.to_rank(axis, keepdims)?;
            let middle = Middle { axis, skip_nan };
            let positions = if export::is_tracing() { middle.decomposed(&x)? } else { apply(&middle, &[&x])? };
            Ok((x.taken_along(axis, &positions)?.reshaped(&shape)?, positions.reshaped(&shape)?))
        })
    }

    /// The `k`th least, or greatest, element along `axis`, counting from one, and its `I64` position.
    pub fn kthvalue(&self, k: usize, axis: isize, keepdims: bool, greatest: bool) -> Result<(Tensor, Tensor)> {
        composite("kthvalue", || {
            let (x, axis, shape) = self.to_rank(Some(axis), keepdims)?;
            let len = x.shape()[axis];
            ensure!((1..=len).contains(&k), Value, "'k' must be in [1, {len}], got {k}");
            let positions = x.topk(k, axis as isize, greatest)?.1.sliced(axis, k - 1, 1, 1)?.cast(DType::I64)?;
            Ok((x.taken_along(axis, &positions)?.reshaped(&shape)?, positions.reshaped(&shape)?))
        })
    }

    /// The quantiles `q` along `axis`, or among all, by linear interpolation. A vector of them adds a first axis.
    pub fn quantile(&self, q: Operand, axis: Option<isize>, keepdims: bool, skip_nan: bool) -> Result<Tensor> {
        composite("quantile", || {
            check::floating("input", self)?;
            let q = q.into_dtype(DType::F64)?;
            ensure!(q.rank() <= 1, Value, "'q' must be a number or a vector, got shape {}", Tuple(q.shape()));
            for level in q.to_vec::<f64>()? {
                ensure!((0.0..=1.0).contains(&level), Value, "'q' must be in [0, 1], got {level}");
            }
            let (x, axis, shape) = self.to_rank(axis, keepdims)?;
            let sorted = x.movedim(&[axis as isize], &[-1])?.sort(-1, false)?.0;
            let count = sorted.eq(&sorted)?.sum(&[-1], true)?;
            let rank = count.sub(1)?.maximum(0)?.mul(&q)?;
            let at = |rank: Tensor| sorted.taken_along(x.rank() - 1, &rank.cast(DType::I64)?);
            let (low, high, weight) = (at(rank.floor()?)?, at(rank.ceil()?)?, rank.frac()?);
            let mut values = select(&weight.eq(0)?, &low, low.lerp(&high, &weight)?)?;
            if !skip_nan {
                values = select(&count.lt(x.shape()[axis])?, f64::NAN, values)?;
            }
            values.movedim(&[-1], &[0])?.reshaped(&[q.shape(), &shape].concat())
        })
    }

    /// For each of `0..len`, the sum of the `weights` of the elements that equal it, or else their `I64` count.
    /// Greater elements are left out.
    pub fn bincount_up_to(&self, weights: Option<&Tensor>, len: usize) -> Result<Tensor> {
        named("bincount", || {
            check::integer("input", self)?;
            check::shape(&[len])?;
            let bins = if self.rank() == 1 { self.clone() } else { self.reshaped(&[self.size()])? }.cast(DType::I64)?;
            let least = if self.size() == 0 { 0.0 } else { bins.amin(&[], false)?.item()?.to_f64() };
            ensure!(least >= 0.0, Mismatch, "'input' must not be negative, got {least}");
            let Some(weights) = weights else {
                let bins = bins.array()?;
                return Tensor::from_array(runtime::blocking(self.size(), || index::tally(bins, len))?);
            };
            let bins = bins.minimum(len)?;
            check::has_shape("weights", weights, self.shape())?;
            // A long run of single-precision sums would drift.
            let wide = if weights.dtype().is_float() { DType::F64 } else { weights.dtype() };
            let terms = weights.reshaped(bins.shape())?.cast(wide)?;
            Tensor::zeros(&[len + 1], wide)?.index_add(0, &bins, &terms)?.sliced(0, 0, len, 1)?.cast(weights.dtype())
        })
    }

    /// [`Tensor::bincount_up_to`] the greatest element of this vector, with at least `min_len` bins.
    pub fn bincount(&self, weights: Option<&Tensor>, min_len: usize) -> Result<Tensor> {
        named("bincount", || {
            check::integer("input", self)?;
            check::rank("input", self, 1)?;
            let needed = if self.size() == 0 { 0.0 } else { self.amax(&[], false)?.item()?.to_f64() + 1.0 };
            self.bincount_up_to(weights, min_len.max(needed as usize))
        })
    }

    /// The `I64` counts of the elements in `bins` equal parts of `[low, high]`. The elements outside it count
    /// towards the nearest bin if `clamps`, and NaN never counts.
    pub fn histogram(&self, bins: usize, [low, high]: [f64; 2], clamps: bool) -> Result<Tensor> {
        composite("histogram", || {
            check::ordered("input", self)?;
            check::shape(&[bins])?;
            ensure!(bins > 0, Value, "'bins' must be positive, got 0");
            ensure!(
                low < high && (high - low).is_finite(),
                Mismatch,
                "the range must be finite and rising, got [{low}, {high}]"
            );
            let x = self.detach()?.reshaped(&[self.size()])?.cast(DType::F64)?;
            let counts = if clamps { x.eq(&x)? } else { x.ge(low)?.logical_and(x.le(high)?)? };
            let bin = x.sub(low)?.mul(bins)?.div(high - low)?.maximum(0)?.minimum(bins - 1)?;
            select(&counts, bin.cast(DType::I64)?, bins)?.occurrences(bins + 1)?.sliced(0, 0, bins, 1)
        })
    }

    /// [`Tensor::histogram`] without the elements outside the range, which is that of the data if its ends are
    /// equal. The counts have the tensor's dtype, widened to 32 bits if it has fewer.
    pub fn histc(&self, bins: usize, low: f64, high: f64) -> Result<Tensor> {
        named("histc", || {
            let mut range = [low, high];
            if low == high && self.size() > 0 {
                range = [self.amin(&[], false)?.item()?.to_f64(), self.amax(&[], false)?.item()?.to_f64()];
            }
            if range[0] == range[1] {
                range = [range[0] - 1.0, range[1] + 1.0];
            }
            let dtype = self.dtype().computed_as();
            self.histogram(bins, range, false)?.cast(if dtype.size() < 4 { DType::I32 } else { dtype })
        })
    }

    /// The covariance matrix of the rows, whose columns are observations; of one row, its variance. Observations may
    /// be weighted by `frequencies` and by `importances`, as in NumPy.
    pub fn cov(&self, correction: isize, frequencies: Option<&Tensor>, importances: Option<&Tensor>) -> Result<Tensor> {
        composite("cov", || {
            ensure!(self.rank() <= 2, Value, "'input' must have at most 2 axes, got shape {}", Tuple(self.shape()));
            let (rows, len) = if let [rows, len] = *self.shape() { (rows, len) } else { (1, self.size()) };
            frequencies.map(|given| check::integer("fweights", given)).transpose()?;
            importances.map(|given| check::floating("aweights", given)).transpose()?;
            self.reshaped(&[rows, len])?.in_full_precision(|x| {
                let weights_of = |name, given: Option<&Tensor>| match given {
                    Some(given) => check::has_shape(name, given, &[len]).and_then(|()| given.cast(x.dtype().real())),
                    None => Tensor::ones(&[len], x.dtype().real()),
                };
                let importances = weights_of("aweights", importances)?;
                let weights = weights_of("fweights", frequencies)?.mul(&importances)?;
                let total = weights.sum(&[], false)?;
                let lost = weights.mul(importances)?.sum(&[], false)?.div(&total)?.mul(correction as i64)?;
                let centred = x.sub(x.mul(&weights)?.sum(&[1], true)?.div(&total)?)?;
                let scatter = centred.mul(weights)?.mm(&centred.conj()?, [false, true])?;
                scatter.div(total.sub(lost)?.maximum(0)?)?.squeeze(&[])
            })
        })
    }
}
