//! Scaling the loss, which keeps small gradients from vanishing in 16 bits.

use crate::ops::{composite, stack};
use crate::{DType, Result, Tensor, ensure};

/// Whether no element of `tensors` is infinite or NaN, as a `Bool` scalar.
pub fn all_finite(tensors: &[Tensor]) -> Result<Tensor> {
    composite("all_finite", || {
        let each = tensors.iter().map(|x| x.isfinite()?.all(&[], false));
        let flags = each.chain([Ok(Tensor::scalar(true, DType::Bool))]).collect::<Result<Vec<_>>>()?;
        stack(&flags, 0)?.all(&[], false)
    })
}

/// `tensors` times the one element of `scale` or, if `divides`, over it. Each keeps its dtype, but the scale is not
/// rounded to 16 bits, in which it might overflow.
pub fn rescaled(tensors: &[Tensor], scale: &Tensor, divides: bool) -> Result<Vec<Tensor>> {
    composite("scale", || {
        ensure!(scale.size() == 1, Value, "the scale must have one element, got {scale:?}");
        let scale = scale.reshaped(&[])?;
        tensors.iter().map(|x| if divides { x.div(&scale) } else { x.mul(&scale) }?.cast(x.dtype())).collect()
    })
}

/// A loss scale that falls on overflow, and rises after `window` steps without.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DynamicScale {
    pub scale: f64,
    pub factor: f64,
    pub window: i64,
    /// The number of steps since the scale was last due to change.
    pub calm: i64,
}

impl DynamicScale {
    /// The state after a step. The scale stays at least 1, and finite in single precision.
    pub fn after(self, is_finite: bool) -> DynamicScale {
        let DynamicScale { scale, factor, window, calm } = self;
        let (scale, calm) = match is_finite {
            false => ((scale / factor).max(1.0), 0),
            true if calm < window.saturating_sub(1) => (scale, calm + 1),
            true => (if ((scale * factor) as f32).is_finite() { scale * factor } else { scale }, 0),
        };
        DynamicScale { scale, calm, ..self }
    }
}
