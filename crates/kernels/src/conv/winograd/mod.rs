//! Winograd's F(4 x 4, 3 x 3): 36 multiplications for each 4 x 4 results where the direct method takes 144.
//!
//! The transforms mix the values of a tile, so a result's error is bounded by the largest values in its 6 x 6
//! tile rather than in its 3 x 3 window. For the same reason an infinity or a NaN would spread, so each function
//! reports a result that is not finite, and the caller then uses the direct method.

mod matrices;
mod planes;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use planes::{POINTS, Planes, Source, Taps, Tiling};

use super::{Convolution, TAPS_FIRST, taps_first};
use crate::gemm::{Ahead, Finish, NEIGHBOURS, Strip, panel_width};
use crate::memory::Scratch;
use crate::reduce::{Reduction, reduce};
use crate::simd::{self, MAX_LANES};
use crate::threads::{self, Shared, for_each, for_ranges, part};
use crate::window::Images;
use crate::{Array, DType, Result};

/// Whether the method applies, and is clearly faster than the direct one.
pub(super) fn suits(conv: &Convolution) -> bool {
    let applies =
        conv.window.iter().all(|slide| (slide.kernel, slide.stride, slide.dilation) == (3, 1, 1) && slide.before <= 2);
    let tiles = Tiling::over(conv.batch, conv.window.map(|slide| slide.output)).count as f64;
    let [inputs, outputs] = [conv.inputs, conv.outputs].map(|channels| channels.next_multiple_of(simd::lanes()) as f64);
    // Multiply-adds for each pair of channels. A transform takes about as long as 250 of them.
    let direct = 9.0 * (conv.batch * conv.window[0].output * conv.window[1].output) as f64;
    let ours = POINTS as f64 * tiles + 250.0 * (1.0 + tiles * (inputs + outputs) / (conv.inputs as f64 * outputs));
    applies && conv.groups == 1 && conv.inputs.min(conv.outputs) >= 8 && ours < 0.95 * direct
}

pub(super) fn forward(conv: &Convolution, x: &Images, weight: &Array, y: &Images, finish: Finish) -> Result<bool> {
    let taps = |weight: &Array| Taps {
        ptr: Shared::of(weight),
        tap_stride: (conv.inputs * conv.outputs) as isize,
        strides: (conv.outputs, 1),
    };
    let before = conv.window.map(|slide| slide.before);
    let transform =
        || transformed(&Weights::Plain(taps(&weight.clone().ordered(&TAPS_FIRST)?)), conv.inputs, conv.outputs);
    if can_keep(conv.inputs, conv.outputs)
        && let Some(kept) = weight.form("winograd", [0, 0], &transform)?
    {
        return correlate(x, before, Weights::Transformed(kept), y, finish);
    }
    if !can_keep(conv.inputs, conv.outputs)
        && let Some(kept) = weight.form("winograd panels", [0, 0], &|| streams(weight))?
    {
        return correlate(x, before, Weights::Streams(kept), y, finish);
    }
    correlate(x, before, Weights::Plain(taps(&taps_first(weight)?)), y, finish)
}

/// A convolution of `dy` with the weights mirrored, and their inputs and outputs exchanged.
pub(super) fn input_gradient(
    conv: &Convolution,
    dy: &Images,
    weight: &Array,
    dx: &Images,
    finish: Finish,
) -> Result<bool> {
    let tap = conv.inputs * conv.outputs;
    let taps =
        Taps { ptr: Shared(Shared::of(weight).at(8 * tap)), tap_stride: -(tap as isize), strides: (1, conv.outputs) };
    correlate(dy, conv.window.map(|slide| 2 - slide.before), Weights::Plain(taps), dx, finish)
}

enum Weights {
    /// To be transformed block by block, as they are needed.
    Plain(Taps),
    /// The same, from an array made by [`streams`].
    Streams(Array),
    /// The planes of each panel of outputs.
    Transformed(Array),
}

impl Weights {
    fn is_plain(&self) -> bool {
        !matches!(self, Weights::Transformed(_))
    }

    /// The plain weights of one of the panels of `width`, unless they have been transformed.
    fn taps(&self, panel: usize, width: usize) -> Option<Taps> {
        match self {
            Weights::Plain(taps) => Some(Taps { ptr: Shared(taps.ptr.at(panel * width * taps.strides.1)), ..*taps }),
            Weights::Streams(all) => {
                let ptr = Shared(Shared::of(all).offset(panel as isize * all.strides()[0]));
                Some(Taps { ptr, tap_stride: width as isize, strides: (9 * width, 1) })
            }
            Weights::Transformed(_) => None,
        }
    }
}

/// The weights in the order in which they are transformed: by panel, input, tap and output. Large weights come from
/// main memory, which is several times faster to read straight through.
fn streams(weight: &Array) -> Result<Array> {
    let (outputs, inputs) = (weight.shape()[0], weight.shape()[1]);
    let width = even_width(outputs);
    let all = Array::zeros(DType::F32, &[outputs.div_ceil(width), inputs, 3, 3, width])?;
    for index in 0..all.shape()[0] {
        let columns = panel(index, outputs);
        let source = weight.narrow(0, columns.start, columns.len()).reshape(&[1, columns.len(), inputs, 3, 3])?;
        // SAFETY: the array is new.
        unsafe {
            crate::copy::assign(&all.narrow(0, index, 1).narrow(4, 0, columns.len()), &source.permute(&[0, 2, 3, 4, 1]))
        };
    }
    Ok(all)
}

/// Whether transformed weights, four times the size of the plain ones, are small enough to stay in the caches.
fn can_keep(inputs: usize, outputs: usize) -> bool {
    inputs * outputs <= 128 * 256
}

/// The width that cuts `channels` into panels as alike, and as even in number, as can be. Threads share them out.
fn even_width(channels: usize) -> usize {
    let count = channels.div_ceil(panel_width());
    channels.div_ceil(if count > 1 { count.next_multiple_of(2) } else { 1 }).next_multiple_of(simd::lanes())
}

fn panel(index: usize, channels: usize) -> Range<usize> {
    let width = even_width(channels);
    index * width..channels.min((index + 1) * width)
}

/// The planes of the weights for one panel, within an array made by [`transformed`].
fn panel_planes(all: &Array, inputs: usize, index: usize, columns: &Range<usize>) -> Planes {
    let first = Shared::of(all).at(index * all.shape()[1]);
    Planes::new(first, inputs, columns.len().next_multiple_of(simd::lanes()))
}

fn transformed(weights: &Weights, inputs: usize, outputs: usize) -> Result<Array> {
    let width = even_width(outputs);
    let (panels, blocks) = (outputs.div_ceil(width), inputs.div_ceil(MAX_LANES));
    let all = Array::empty(DType::F32, &[panels, Planes::len(inputs, width)])?;
    for_ranges(panels * blocks, POINTS * MAX_LANES * width, &|items| {
        for item in items {
            let (columns, first) = (panel(item / blocks, outputs), item % blocks * MAX_LANES);
            let planes = panel_planes(&all, inputs, item / blocks, &columns).below(first);
            let Some(taps) = weights.taps(item / blocks, width) else { unreachable!("the weights are plain") };
            // SAFETY: the block is inside the weights, and each item has its own rows of one panel's planes.
            unsafe { taps.transform(first..inputs.min(first + MAX_LANES), 0..columns.len(), planes) };
        }
    });
    Ok(all)
}

/// Cuts `range` into nearly equal blocks of at most `most`, with even lengths where possible.
fn blocks(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let (count, pairs) = (range.len().div_ceil(most), range.len().div_ceil(2));
    (0..count)
        .map(move |index| part(pairs, count, index))
        .map(move |block| range.start + 2 * block.start..range.end.min(range.start + 2 * block.end))
}

fn correlate(x: &Images, before: [usize; 2], mut weights: Weights, out: &Images, finish: Finish) -> Result<bool> {
    let (tiling, zeros) = (Tiling::over(out.batch, out.extent()), vec![0.0; x.channels]);
    let source = Source { images: x, tiling, before, zeros: &zeros };
    let (inputs, outputs, threads, width) = (x.channels, out.channels, threads::count(), even_width(out.channels));
    // With many tiles it pays to transform the weights once, if the last cache can hold them.
    if weights.is_plain() && tiling.count > 64 && inputs * outputs <= 256 * 256 {
        weights = Weights::Transformed(transformed(&weights, inputs, outputs)?);
    }
    // Tiles in a block, and input channels in a block: their planes must stay in the L2 cache.
    let (most, depth) = (48, if weights.is_plain() { 32 } else { inputs.next_multiple_of(MAX_LANES) });
    // Threads divide the outputs only if there are too few tiles, since each then transforms the same inputs.
    let (panels, tile_blocks) = (outputs.div_ceil(width), tiling.count.div_ceil(most));
    let across = if tile_blocks >= 2 * threads { 1 } else { panels.min(threads) };
    let down = threads.div_ceil(across).min(tiling.count.div_ceil(2)) * (tile_blocks / threads / 4).clamp(1, 4);
    let (is_finite, most) = (AtomicBool::new(true), most.min(tiling.count.next_multiple_of(2)));
    let depths = inputs.div_ceil(depth);
    let rows: Vec<isize> = (0..most).map(|row| (row * depth) as isize).collect();
    let room = [
        depths * Planes::len(most, depth),
        Planes::len(most, width),
        if weights.is_plain() { Planes::len(depth, width) } else { 0 },
    ];
    for_each(down * across, &|task| {
        let scratch = Scratch::of::<f32>(room.iter().sum());
        let [left, sums, right] = [0, room[0], room[0] + room[1]].map(|start| scratch.ptr::<f32>().wrapping_add(start));
        let (left, own_panels) = (Planes::new(left, most, depth), part(panels, across, task % across));
        let (own_tiles, mut ahead) = (part(tiling.count, down, task / across), Ahead::default());
        for tiles in blocks(own_tiles.clone(), most) {
            // SAFETY: the scratch was sized for these planes, and this task has these results to itself.
            unsafe {
                source.inputs(tiles.clone(), 0..inputs, left);
                for index in own_panels.clone() {
                    let columns = panel(index, outputs);
                    let sums = Planes::new(sums, most, columns.len().next_multiple_of(simd::lanes()));
                    for block in 0..depths {
                        let channels = block * depth..inputs.min((block + 1) * depth);
                        ahead.clear();
                        let right = match (&weights, weights.taps(index, width)) {
                            (Weights::Transformed(all), _) => panel_planes(all, inputs, index, &columns),
                            (_, taps) => {
                                let (taps, right) =
                                    (taps.expect("the weights are plain"), Planes::new(right, depth, sums.width));
                                taps.transform(channels.clone(), 0..columns.len(), right);
                                match (taps.is_stream(), block + 1 < depths) {
                                    (true, _) => {}
                                    (_, true) => taps.list(channels.end..channels.end + depth, 0..width, &mut ahead),
                                    (_, false) => taps.list(0..depth, width..2 * width, &mut ahead),
                                }
                                right
                            }
                        };
                        if block + 1 == depths {
                            for ptr in [finish.addend, out.ptr.0].into_iter().filter(|ptr| !ptr.is_null()) {
                                tiling.list(tiles.clone(), out, ptr, columns.clone(), 0, &mut ahead);
                            }
                            if index + 1 == own_panels.end {
                                source.list(tiles.end..own_tiles.end.min(tiles.end + most), &mut ahead);
                            }
                        }
                        let mut strip = Strip::packed(&rows[..tiles.len()], (channels.len(), 1), columns.len());
                        for point in 0..POINTS {
                            (strip.left, strip.right) = (left.nth(block).at(point, 0), right.at(point, 0));
                            (strip.out, strip.accumulate, strip.ahead) =
                                (sums.at(point, 0), block > 0, ahead.part(POINTS, point));
                            strip.multiply();
                        }
                    }
                    if !planes::results(sums, tiling, tiles.clone(), columns, out, finish) {
                        is_finite.store(false, Relaxed);
                    }
                }
            }
        }
    });
    Ok(is_finite.into_inner())
}

/// The gradient in [`TAPS_FIRST`] order, or `None` if it is not finite.
pub(super) fn weight_gradient(conv: &Convolution, x: &Images, dy: &Images) -> Result<Option<Array>> {
    let (inputs, outputs, threads) = (conv.inputs, conv.outputs, threads::count());
    let (tiling, zeros) = (Tiling::over(dy.batch, dy.extent()), vec![0.0; inputs.max(outputs)]);
    let x = Source { images: x, tiling, before: conv.window.map(|slide| slide.before), zeros: &zeros };
    let dy = Source { images: dy, before: [0, 0], ..x };
    // Tiles in a block, and the inputs and outputs in a block of the gradient.
    let (most, height, width) = (tiling.count.next_multiple_of(2).min(64), MAX_LANES, even_width(outputs));
    // Threads that divide the tiles each need a copy of the result, and those that divide the channels repeat
    // each other's transforms. They divide whichever there is more of.
    let (row_blocks, panels) = (inputs.div_ceil(height), outputs.div_ceil(width));
    let layers = (2 * tiling.count / inputs.max(outputs)).clamp(1, threads);
    let layers = (1..=layers).rev().find(|&layers| threads.is_multiple_of(layers)).unwrap_or(1);
    let across = (1..=(threads / layers).isqrt().min(panels))
        .rev()
        .find(|&across| (threads / layers).is_multiple_of(across))
        .unwrap_or(1);
    let down = (threads / layers / across).min(row_blocks);
    let (out, is_finite) = (Array::empty(DType::F32, &[layers, 9 * inputs * outputs])?, AtomicBool::new(true));
    let room =
        [row_blocks.div_ceil(down) * Planes::len(most, height), Planes::len(most, width), Planes::len(height, width)];
    for_each(layers * down * across, &|task| {
        let scratch = Scratch::of::<f32>(room.iter().sum());
        let [left, right, sums] = [0, room[0], room[0] + room[1]].map(|start| scratch.ptr::<f32>().wrapping_add(start));
        let (left, layer) = (Planes::new(left, most, height), task / across / down);
        let (own_blocks, own_panels) =
            (part(row_blocks, down, task / across % down), part(panels, across, task % across));
        let ptr = Shared(Shared::of(&out).at(layer * 9 * inputs * outputs));
        let taps = Taps { ptr, tap_stride: (inputs * outputs) as isize, strides: (outputs, 1) };
        let rows_of = |blocks: Range<usize>| blocks.start * height..inputs.min(blocks.end * height);
        let mut ahead = Ahead::default();
        for (round, tiles) in blocks(part(tiling.count, layers, layer), most).enumerate() {
            // SAFETY: the scratch was sized for these planes, and this task has this part of its layer to itself.
            unsafe {
                x.inputs(tiles.clone(), rows_of(own_blocks.clone()), left);
                for columns in own_panels.clone().map(|index| panel(index, outputs)) {
                    let right = Planes::new(right, most, columns.len().next_multiple_of(simd::lanes()));
                    let sums = Planes::new(sums, height, right.width);
                    dy.gradients(tiles.clone(), columns.clone(), right);
                    for block in own_blocks.clone() {
                        let (rows, left) = (rows_of(block..block + 1), left.nth(block - own_blocks.start));
                        let mut strip =
                            Strip::packed(&NEIGHBOURS[..rows.len()], (tiles.len(), height as isize), columns.len());
                        // The block's own result is fetched, and a share of the tiles that are transformed next.
                        ahead.clear();
                        taps.list(rows.clone(), columns.clone(), &mut ahead);
                        let share = |first: usize| {
                            let share = part(tiles.len(), own_blocks.len(), block - own_blocks.start);
                            first + share.start..first + share.end
                        };
                        if columns.end < outputs.min(own_panels.end * width) {
                            let next = panel(columns.end / width, outputs);
                            tiling.list(share(tiles.start), dy.images, dy.images.ptr.0, next, 0, &mut ahead);
                        } else {
                            tiling.list(
                                share(tiles.end),
                                dy.images,
                                dy.images.ptr.0,
                                panel(own_panels.start, outputs),
                                0,
                                &mut ahead,
                            );
                            x.list(share(tiles.end), &mut ahead);
                        }
                        for point in 0..POINTS {
                            (strip.left, strip.right) = (left.at(point, 0), right.at(point, 0));
                            (strip.out, strip.ahead) = (sums.at(point, 0), ahead.part(POINTS, point));
                            strip.multiply();
                        }
                        if !taps.collect(rows, columns.clone(), sums, round > 0) {
                            is_finite.store(false, Relaxed);
                        }
                    }
                }
            }
        }
    });
    is_finite.into_inner().then(|| reduce(Reduction::Sum, out, &[0])).transpose()
}
