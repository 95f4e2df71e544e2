//! Convolution as matrix products that read their windows in place.

use std::ops::Range;

use super::{Convolution, TAPS_FIRST, taps_first};
use crate::gemm::{self, Axes, Finish, Left, Product, Right};
use crate::memory::Scratch;
use crate::simd::{Simd, dispatch, for_places};
use crate::threads::{self, Shared, for_each, for_ranges};
use crate::window::{CHANNELS_LAST, Images, Window};
use crate::{Array, DType, Layout, Result, copy};

/// `x` with the zeros around it that the windows reach. Images with only a few planes, as networks are given
/// them, stay in planes, because interleaving those would take as long as the products.
fn padded(x: Array, window: &Window) -> Result<Array> {
    assert_eq!(x.dtype(), DType::F32);
    let is_planar = x.shape()[1] <= 4 && x.strides()[3] == 1;
    let order = if is_planar { [0, 1, 2, 3] } else { CHANNELS_LAST };
    if window.iter().all(|slide| slide.before == 0 && slide.reach() <= slide.input) {
        return x.ordered(&order);
    }
    let ([height, width], [down, across]) = (window.map(|slide| slide.reach().max(slide.before + slide.input)), window);
    let out = Array::uninit(DType::F32, Layout::ordered(&[x.shape()[0], x.shape()[1], height, width], &order))?;
    let (pixel, after) = (if is_planar { 1 } else { x.shape()[1] }, across.before + across.input);
    for_ranges(out.size() / (width * pixel), 4 * pixel + 16, &|lines| {
        for line in lines {
            let is_inside = (down.before..down.before + down.input).contains(&(line % height));
            for margin in if is_inside { [0..across.before, after..width] } else { [0..width, 0..0] } {
                // SAFETY: the margin is inside this task's own line of the new images.
                unsafe {
                    out.ptr::<f32>().add((line * width + margin.start) * pixel).write_bytes(0, margin.len() * pixel)
                };
            }
        }
    });
    // SAFETY: the images are new.
    unsafe { copy::assign(&out.narrow(2, down.before, down.input).narrow(3, across.before, across.input), &x) };
    Ok(out)
}

/// The grid of window positions in padded images, and the grid of one group's taps and channels in a window.
fn unfolded(conv: &Convolution, x: &Array) -> (Axes, Axes) {
    let ([down, across], strides) = (conv.window, x.strides());
    let grid = |axes: [(usize, usize, usize); 3]| {
        let (shape, strides) = axes.into_iter().map(|(size, step, axis)| (size, step as isize * strides[axis])).unzip();
        let runs = Layout { shape, strides, offset: 0 }.runs();
        Axes::from_slice(if runs.is_empty() { &[(1, 1)] } else { &runs })
    };
    (
        grid([(conv.batch, 1, 0), (down.output, down.stride, 2), (across.output, across.stride, 3)]),
        grid([(down.kernel, down.dilation, 2), (across.kernel, across.dilation, 3), (conv.inputs / conv.groups, 1, 1)]),
    )
}

/// Runs one product for each group.
///
/// # Safety
/// As for [`Product::run`], for all the products at once.
unsafe fn run_groups(groups: usize, product: &(dyn Fn(usize) -> Product + Sync)) -> Result<()> {
    // SAFETY: the caller's contract.
    unsafe {
        if groups < 4 * threads::count() {
            return (0..groups).try_for_each(|group| product(group).run());
        }
        for_each(groups, &|group| product(group).run_serially());
    }
    Ok(())
}

pub(super) fn forward(conv: &Convolution, x: Array, weight: &Array, y: &Images, finish: Finish) -> Result<()> {
    let x = padded(x, &conv.window)?;
    let ((positions, taps), depth) = (unfolded(conv, &x), weight.size() / conv.outputs);
    let (inputs, outputs) = (conv.inputs / conv.groups, conv.outputs / conv.groups);
    let pack = || gemm::packed(&weight.permute(&TAPS_FIRST).reshape(&[depth, outputs])?);
    let panels = if conv.groups == 1 { weight.form("window panels", [0, 0], &pack)? } else { None };
    let matrix = panels.clone().map_or_else(|| taps_first(weight), Ok)?;
    let product = |group: usize| {
        let left = Left {
            ptr: Shared::of(&x.narrow(1, group * inputs, inputs)),
            rows: positions.clone(),
            columns: taps.clone(),
        };
        let right = match panels {
            Some(_) => Right::Packed(Shared::of(&matrix)),
            None => Right::Strided(Shared(Shared::of(&matrix).at(group * outputs)), conv.outputs as isize, 1),
        };
        Product {
            out_stride: conv.outputs,
            finish: finish.at(group * outputs, group * outputs),
            ..Product::new(left, right, outputs, y.ptr.at(group * outputs))
        }
    };
    // SAFETY: the padded images hold every window, and each group has its own channels of the new `y`.
    unsafe { run_groups(conv.groups, &product) }
}

pub(super) fn weight_gradient(conv: &Convolution, x: Array, dy: &Images) -> Result<Array> {
    let (x, out) = (padded(x, &conv.window)?, Array::empty(DType::F32, &conv.weight_shape())?);
    let (positions, taps) = unfolded(conv, &x);
    let (inputs, outputs) = (conv.inputs / conv.groups, conv.outputs / conv.groups);
    let product = |group: usize| {
        let left = Left {
            ptr: Shared::of(&x.narrow(1, group * inputs, inputs)),
            rows: taps.clone(),
            columns: positions.clone(),
        };
        let right = Right::Strided(Shared(dy.ptr.at(group * outputs)), conv.outputs as isize, 1);
        Product { out_stride: conv.outputs, ..Product::new(left, right, outputs, Shared::of(&out).at(group * outputs)) }
    };
    // SAFETY: the padded images hold every window, and each group has its own columns of the new `out`.
    unsafe { run_groups(conv.groups, &product)? };
    Ok(out)
}

/// Multiplies each pixel of `dy` by the weights, and adds the resulting window into `dx`. Unlike a convolution
/// with mirrored weights, this wastes nothing on strides or padding.
pub(super) fn input_gradient(
    conv: &Convolution,
    dy: &Images,
    weight: &Array,
    dx: &Images,
    finish: Finish,
) -> Result<()> {
    let ([down, across], pixels) = (conv.window, dy.height * dy.width);
    let (inputs, outputs) = (conv.inputs / conv.groups, conv.outputs / conv.groups);
    let left = |first: usize, count: usize, group: usize| {
        Left::matrix(dy.ptr.at(first * dy.channels + group * outputs), (count, dy.channels as isize), (outputs, 1))
    };
    let weights = Shared::<f32>::of(weight);
    if conv.window.iter().all(|slide| (slide.kernel, slide.stride, slide.output) == (1, 1, slide.input)) {
        let product = |group: usize| {
            let right = Right::Strided(Shared(weights.at(group * outputs)), 1, conv.outputs as isize);
            Product {
                out_stride: conv.inputs,
                finish: finish.at(group * inputs, group * inputs),
                ..Product::new(left(0, dy.batch * pixels, group), right, inputs, dx.ptr.at(group * inputs))
            }
        };
        // SAFETY: the pixels correspond one to one, and each group has its own channels of the new `dx`.
        return unsafe { run_groups(conv.groups, &product) };
    }

    // A product covers as many rows of the window as keep it reasonably narrow.
    let line = across.kernel * inputs;
    let lines = if line * down.kernel <= 512 { down.kernel } else { 1 };
    let (columns, passes) = (lines * line, down.kernel / lines);
    let panel_len = gemm::packed_len(outputs, columns);
    let panels = Array::empty(DType::F32, &[conv.groups * passes, panel_len])?;
    let panels_of = |pass: usize| Shared::<f32>::of(&panels).at(pass * panel_len);
    let width = gemm::panel_width();
    let count = columns.div_ceil(width);
    for_ranges(conv.groups * passes * count, outputs * width, &|items| {
        for item in items {
            let (pass, first) = (item / count, item % count * width);
            let from = weights.at((pass % passes * columns + first) * conv.outputs + pass / passes * outputs);
            let (strides, to) = ((1, conv.outputs as isize), panels_of(pass).wrapping_add(first * outputs));
            // SAFETY: the block is inside the weights, and each item has its own panel.
            unsafe { gemm::pack(from, strides, outputs, width.min(columns - first), to) };
        }
    });

    /// Elements in the windows that wait to be added, which must stay in the L2 cache.
    const WINDOWS: usize = 48 * 1024;
    let (chunk, image_len) = ((WINDOWS / columns).max(96), dx.height * dx.width * dx.channels);
    let (together, stride) = (chunk.div_ceil(pixels), columns.next_multiple_of(crate::simd::lanes()));
    let tasks = threads::task_count(dx.batch, pixels * weight.size() / 16)
        .min(dx.batch.div_ceil(together).max(threads::count()));
    for_each(tasks, &|task| {
        let (images, windows) = (threads::part(dx.batch, tasks, task), Scratch::of::<f32>(chunk * stride));
        for image in images.clone().step_by(together) {
            let end = images.end.min(image + together);
            let (all, chunks) = ((end - image) * pixels, ((end - image) * pixels).div_ceil(chunk));
            // SAFETY: this task has these images of the new `dx` to itself, and the scratch holds a chunk.
            unsafe {
                dx.pixel(image, 0, 0).write_bytes(0, (end - image) * image_len);
                for (part, pass) in (0..chunks).flat_map(|part| (0..conv.groups * passes).map(move |pass| (part, pass)))
                {
                    let (part, group, first_line) =
                        (threads::part(all, chunks, part), pass / passes, pass % passes * lines);
                    let (first, right) = (image * pixels + part.start, Right::Packed(Shared(panels_of(pass))));
                    let product = Product::new(left(first, part.len(), group), right, columns, windows.ptr());
                    Product { out_stride: stride, ..product }.run_serially();
                    let (windows, pixels) = ((windows.ptr(), stride), first..first + part.len());
                    dispatch!(simd => add_windows(simd, conv, windows, pixels, first_line..first_line + lines, group, dx));
                }
                if !finish.is_nothing() {
                    dispatch!(simd => finish_pixels(simd, dx, image * image_len..end * image_len, finish));
                }
            }
        }
    });
    Ok(())
}

/// Adds some lines of the windows of `pixels`, which are `stride` apart, to one group's channels of `dx`.
#[inline(always)]
unsafe fn add_windows<S: Simd>(
    simd: S,
    conv: &Convolution,
    (windows, stride): (*mut f32, usize),
    pixels: Range<usize>,
    lines: Range<usize>,
    group: usize,
    dx: &Images,
) {
    let ([down, across], channels) = (conv.window, conv.inputs / conv.groups);
    let mut first = pixels.start;
    while first < pixels.end {
        let (output_row, start) = (first / across.output, first % across.output);
        let (image, row, count) =
            (output_row / down.output, output_row % down.output, (across.output - start).min(pixels.end - first));
        let valid = down.taps(row);
        for column in start..start + count {
            let (window, taps) =
                (windows.wrapping_add((first + column - start - pixels.start) * stride), across.taps(column));
            // Neighbouring taps are neighbours in memory too, unless they are dilated or grouped.
            let joined = if across.dilation == 1 && conv.groups == 1 { taps.len().max(1) } else { 1 };
            for line in lines.start.max(valid.start)..lines.end.min(valid.end) {
                let mut tap = taps.start;
                while tap < taps.end {
                    // SAFETY: the taps fall on the image, and the caller has it to itself.
                    unsafe {
                        let from = window.add(((line - lines.start) * across.kernel + tap) * channels);
                        let to =
                            dx.pixel(image, down.source(row, line), across.source(column, tap)).add(group * channels);
                        for_places!(place in (simd, 0..joined * channels) {
                            place.store(to, place.load(to) + place.load(from));
                        });
                    }
                    tap += joined;
                }
            }
        }
        first += count;
    }
}

#[inline(always)]
unsafe fn finish_pixels<S: Simd>(simd: S, images: &Images, elements: Range<usize>, finish: Finish) {
    for position in elements.step_by(images.channels) {
        let pixel = images.ptr.at(position);
        // SAFETY: the caller has these pixels to itself, and `finish` was prepared for the images.
        unsafe {
            for_places!(place in (simd, 0..images.channels) {
                place.store(pixel, finish.apply(place.load(pixel), position + place.index, place.index, place.lanes));
            });
        }
    }
}
