//! Convolution with the batch along the vectors, for layers with too few channels to fill them.
//!
//! The images are in [`BATCH_LAST`] order. Each pixel of the result is then a small product of the weights with
//! the rows of its window, and nothing is wasted on padding.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Convolution, TAPS_FIRST};
use crate::gemm::{Epilogue, Finish, Strip, panel_width};
use crate::reduce::{Reduction, reduce};
use crate::simd::{self, Place, Simd, Vector, dispatch};
use crate::threads::{self, Shared, for_each, for_ranges};
use crate::window::{BATCH_LAST, Slide, Window};
use crate::{Array, DType, Layout, Result, copy};

/// Whether the method applies, and fills the vectors clearly better than the channels of either side do.
pub(super) fn suits(conv: &Convolution) -> bool {
    let filled = |len: usize| len as f64 / len.next_multiple_of(simd::lanes()) as f64;
    let is_plain =
        |slide: &Slide| slide.stride == 1 && slide.dilation == 1 && slide.kernel > 1 && slide.before < slide.kernel;
    let is_narrow = filled(conv.outputs) < 0.7 * filled(conv.batch)
        || (conv.inputs > 3 && filled(conv.inputs) < 0.7 * filled(conv.batch));
    conv.groups == 1
        && conv.window.iter().all(is_plain)
        && conv.batch >= simd::lanes()
        && conv.inputs < 24
        && conv.outputs <= 64
        && is_narrow
}

/// Whether [`correlate`] can apply the epilogue.
pub(super) fn accepts(epilogue: &Epilogue) -> bool {
    epilogue.scale.is_none() && epilogue.addend.is_none()
}

pub(super) fn input_gradient(conv: &Convolution, dy: Array, weight: &Array, epilogue: Epilogue) -> Result<Array> {
    let mirror = |layout: Layout, axis: usize| layout.slice(axis, layout.shape[axis] - 1, layout.shape[axis], -1);
    let mirrored = weight.view(mirror(mirror(weight.layout().permute(&[1, 0, 2, 3]), 2), 3));
    let window = conv.window.map(|slide| Slide {
        input: slide.output,
        output: slide.input,
        before: slide.kernel - 1 - slide.before,
        ..slide
    });
    correlate(&window, dy, mirrored, epilogue)
}

pub(super) fn correlate(window: &Window, x: Array, weight: Array, epilogue: Epilogue) -> Result<Array> {
    let (x, weight, [down, across]) = (x.ordered(&BATCH_LAST)?, weight.ordered(&TAPS_FIRST)?, *window);
    let (batch, inputs, outputs) = (x.shape()[0], x.shape()[1], weight.shape()[0]);
    assert!(x.dtype() == DType::F32 && weight.dtype() == DType::F32);
    let y = Array::uninit(DType::F32, Layout::ordered(&[batch, outputs, down.output, across.output], &BATCH_LAST))?;
    // Here the channels are rows, so the bias becomes a matrix that is added to each pixel.
    let spread = |bias: Array| {
        bias.reshape(&[outputs, 1])
            .and_then(|column| column.view(column.layout().broadcast(&[outputs, batch])).copied())
    };
    let bias = epilogue.bias.map(spread).transpose()?;
    assert!(bias.as_ref().is_none_or(|bias| bias.dtype() == DType::F32));
    let finish = Finish {
        addend: bias.as_ref().map_or(std::ptr::null(), |bias| bias.ptr()),
        bounds: epilogue.bounds,
        ..Finish::NOTHING
    };
    let (rows, pixel): (Vec<isize>, _) = ((0..outputs as isize).collect(), inputs * batch);
    for_ranges(down.output, across.output * weight.size() * batch / 8, &|lines| {
        for line in lines {
            let valid = down.taps(line);
            let segments: SmallVec<[isize; 8]> =
                valid.clone().map(|tap| (tap * across.kernel * inputs * outputs) as isize).collect();
            for column in 0..across.output {
                let taps = across.taps(column);
                let corner = down
                    .source(line, valid.start)
                    .wrapping_mul(across.input)
                    .wrapping_add(across.source(column, taps.start));
                for first in (0..batch).step_by(panel_width()) {
                    let strip = Strip {
                        left: Shared::of(&weight).at(taps.start * inputs * outputs),
                        segments: &segments,
                        right: Shared::of(&x).at(corner * pixel + first),
                        right_stride: batch as isize,
                        right_gap: ((across.input - taps.len()) * pixel) as isize,
                        out: Shared::of(&y).at((line * across.output + column) * outputs * batch + first),
                        out_stride: batch,
                        columns: panel_width().min(batch - first),
                        finish: Some(finish.at(first, 0)),
                        ..Strip::packed(&rows, (taps.len() * inputs, outputs as isize), 0)
                    };
                    // SAFETY: only taps that fall on the images are read, and each task has its own lines of `y`.
                    unsafe { strip.multiply() };
                }
            }
        }
    });
    Ok(y)
}

/// The gradient in [`TAPS_FIRST`] order.
pub(super) fn weight_gradient(conv: &Convolution, mut x: Array, dy: Array) -> Result<Array> {
    let [down, across] = conv.window;
    let [height, width] = conv.window.map(|slide| slide.reach().max(slide.before + slide.input));
    if [height, width] != [down.input, across.input] {
        let shape = [conv.batch, conv.inputs, height, width];
        let padded = Array::zeros(DType::F32, &shape)?.view(Layout::ordered(&shape, &BATCH_LAST));
        // SAFETY: the array is new.
        unsafe { copy::assign(&padded.narrow(2, down.before, down.input).narrow(3, across.before, across.input), &x) };
        x = padded;
    }
    let (x, dy, line) = (x.ordered(&BATCH_LAST)?, dy.ordered(&BATCH_LAST)?, across.kernel * conv.inputs);
    assert!(x.dtype() == DType::F32 && dy.dtype() == DType::F32);
    let taps: Vec<usize> =
        (0..down.kernel * line).map(|tap| (tap / line * width * conv.inputs + tap % line) * conv.batch).collect();
    // A task's lines of both arrays stay in the L2 cache while it goes over them for each block of weights.
    let tasks = ((x.size() + dy.size()) >> 16).max(1).next_multiple_of(threads::count()).min(down.output);
    let partials = Array::empty(DType::F32, &[tasks, taps.len() * conv.outputs])?;
    for_each(tasks, &|task| {
        let out = Shared::of(&partials).at(task * partials.shape()[1]);
        let dots = Dots {
            conv,
            x: x.ptr(),
            width,
            dy: dy.ptr(),
            taps: &taps,
            lines: threads::part(down.output, tasks, task),
            out,
        };
        // SAFETY: the padded images hold every window, and each task has its own row of the partial sums.
        unsafe {
            dispatch!(simd => if simd::registers() < 32 { dots.run::<_, 3, 3>(simd) } else { dots.run::<_, 6, 4>(simd) })
        }
    });
    reduce(Reduction::Sum, partials, &[0])
}

/// The dot products, over some lines of the result, of what each tap sees with each channel of `dy`.
struct Dots<'a> {
    conv: &'a Convolution,
    x: *const f32,
    width: usize,
    dy: *const f32,
    /// For each row of the weights, its offset in a window.
    taps: &'a [usize],
    lines: Range<usize>,
    out: *mut f32,
}

impl Dots<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, const OUTPUTS: usize, const TAPS: usize>(&self, simd: S) {
        let (&Convolution { batch, inputs, outputs, window: [_, across], .. }, zero) =
            (self.conv, Vector::splat(simd, 0.0));
        for first_output in (0..outputs).step_by(OUTPUTS) {
            for first_tap in (0..self.taps.len()).step_by(TAPS) {
                // Surplus rows and columns of a block repeat the last.
                let seen: [_; TAPS] =
                    std::array::from_fn(|i| self.x.wrapping_add(self.taps[(first_tap + i).min(self.taps.len() - 1)]));
                let channels: [_; OUTPUTS] =
                    std::array::from_fn(|j| self.dy.wrapping_add((first_output + j).min(outputs - 1) * batch));
                let mut sums = [[zero; OUTPUTS]; TAPS];
                for line in self.lines.clone() {
                    for sample in (0..batch).step_by(S::F32_LANES) {
                        let lanes = Place::new(simd, sample, batch).lanes;
                        let (mut from, mut to) = (
                            line * self.width * inputs * batch + sample,
                            line * across.output * outputs * batch + sample,
                        );
                        for _ in 0..across.output {
                            let mut values = [zero; TAPS];
                            // SAFETY: the caller vouches for the windows, and the lanes are inside the batch.
                            unsafe {
                                for i in 0..TAPS {
                                    values[i] = Vector::load_lanes(simd, seen[i].add(from), lanes);
                                }
                                for j in 0..OUTPUTS {
                                    let dy = Vector::load_lanes(simd, channels[j].add(to), lanes);
                                    for i in 0..TAPS {
                                        sums[i][j] = values[i].mul_add(dy, sums[i][j]);
                                    }
                                }
                            }
                            (from, to) = (from + inputs * batch, to + outputs * batch);
                        }
                    }
                }
                for i in 0..TAPS {
                    for j in 0..OUTPUTS {
                        if first_tap + i < self.taps.len() && first_output + j < outputs {
                            // SAFETY: the caller has room for all the weights.
                            unsafe { *self.out.add((first_tap + i) * outputs + first_output + j) = sums[i][j].sum() };
                        }
                    }
                }
            }
        }
    }
}
