//! New tensors of constants and ranges.

use rustspore_kernels::elementwise::Op;

use super::elementwise::map;
use super::{composite, named};
use crate::{Array, DType, Operand, Result, Scalar, Tensor, check, ensure};

impl Tensor {
    /// A tensor of `shape` with `value`, a number or a tensor that broadcasts, in every element.
    pub fn full(shape: &[usize], value: impl Into<Operand>, dtype: DType) -> Result<Tensor> {
        named("full", || {
            let value = value.into().into_dtype(dtype)?;
            check::broadcasts_to("fill_value", &value, shape)?;
            map(Op::Cast(dtype), &[&value.expanded(shape)?])
        })
    }

    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Tensor> {
        named("zeros", || Tensor::full(shape, 0, dtype))
    }

    pub fn ones(shape: &[usize], dtype: DType) -> Result<Tensor> {
        named("ones", || Tensor::full(shape, 1, dtype))
    }

    /// The numbers from `start` up to, but without, `end`. By default integers give `I64`, and floats `F32`.
    pub fn arange(start: Scalar, end: Scalar, step: Scalar, dtype: Option<DType>) -> Result<Tensor> {
        named("arange", || {
            let [from, to, by] = [start, end, step].map(Scalar::to_f64);
            let is_real = [start, end, step].iter().all(|bound| !matches!(bound, Scalar::Complex(_)));
            ensure!(
                is_real && (to - from + by).is_finite(),
                Value,
                "the range must be real and finite, got {start}, {end}, {step}"
            );
            ensure!(by != 0.0, Value, "'step' must not be zero");
            if let [Scalar::Int(start), Scalar::Int(end), Scalar::Int(step)] = [start, end, step] {
                let span = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
                let len = [(span.max(0) as u64).div_ceil(step.unsigned_abs()) as usize];
                check::shape(&len)?;
                let values = Array::from_fn(&len, |i| start.wrapping_add(step.wrapping_mul(i as i64)))?;
                return Tensor::from_array(values)?.cast(dtype.unwrap_or(DType::I64));
            }
            let len = [((to - from) / by).ceil() as usize];
            check::shape(&len)?;
            Tensor::from_array(Array::from_fn(&len, |i| from + by * i as f64)?)?.cast(dtype.unwrap_or(DType::F32))
        })
    }

    /// `0, 1, ..., len - 1` as `I64`.
    pub fn iota(len: usize) -> Result<Tensor> {
        check::shape(&[len])?;
        Tensor::from_array(Array::from_fn(&[len], |i| i as i64)?)
    }

    /// Ones on the diagonal and zeros elsewhere.
    pub fn eye(rows: usize, columns: usize, dtype: DType) -> Result<Tensor> {
        composite("eye", || {
            check::shape(&[rows, columns])?;
            Tensor::iota(rows)?.unsqueeze(1)?.eq(Tensor::iota(columns)?)?.cast(dtype)
        })
    }
}
