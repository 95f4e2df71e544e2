//! Groups that are too narrow to fill a vector, joined into wider ones with block-diagonal weights.

use super::{Convolution, TAPS_FIRST};
use crate::reduce::{Reduction, reduce};
use crate::{Array, DType, Layout, Result, copy, simd};

/// The convolution with wider groups, if that is faster.
pub(super) fn joined(conv: &Convolution) -> Option<Convolution> {
    let most = simd::lanes() / (conv.outputs / conv.groups);
    let together = (2..=most).rev().find(|&count| conv.groups.is_multiple_of(count))?;
    (!conv.is_depthwise()).then_some(Convolution { groups: conv.groups / together, ..*conv })
}

/// The zeros of the joined weights would spread anything else into the neighbouring groups.
pub(super) fn is_finite(x: &Array) -> Result<bool> {
    Ok(reduce(Reduction::Sum, x.clone(), &[0, 1, 2, 3])?.contiguous()?.as_slice::<f32>()[0].is_finite())
}

/// The blocks on the diagonal of `weight`, which belongs to `wide`: (wide groups, groups, outputs, inputs, taps...).
fn blocks(conv: &Convolution, wide: &Convolution, weight: &Array) -> Array {
    let ([_, inputs, height, width], outputs) = (conv.weight_shape(), conv.outputs / conv.groups);
    let (together, own) = (conv.groups / wide.groups, weight.strides());
    let group = outputs as isize * own[0];
    weight.view(Layout {
        shape: [wide.groups, together, outputs, inputs, height, width][..].into(),
        strides: [together as isize * group, group + inputs as isize * own[1], own[0], own[1], own[2], own[3]][..]
            .into(),
        offset: weight.layout().offset,
    })
}

pub(super) fn spread(conv: &Convolution, wide: &Convolution, weight: &Array) -> Result<Array> {
    let make = || {
        let out =
            Array::zeros(DType::F32, &wide.weight_shape())?.view(Layout::ordered(&wide.weight_shape(), &TAPS_FIRST));
        let target = blocks(conv, wide, &out);
        // SAFETY: `out` is new.
        unsafe { copy::assign(&target, &weight.clone().reshape(target.shape())?) };
        Ok(out)
    };
    weight.form("joined groups", [conv.groups, 0], &make)?.map_or_else(make, Ok)
}

/// The gradient of the weight, from that of the joined one.
pub(super) fn gathered(conv: &Convolution, wide: &Convolution, gradient: &Array) -> Result<Array> {
    blocks(conv, wide, gradient).reshape(&conv.weight_shape())?.ordered(&TAPS_FIRST)
}
