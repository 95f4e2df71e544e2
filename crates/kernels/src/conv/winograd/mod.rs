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
use crate::gemm::{Finish, NEIGHBOURS, Strip, panel_width};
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
    // Multiply-adds for each pair of channels. A transform takes about as long as 250 of them.
    let direct = 9.0 * (conv.batch * conv.window[0].output * conv.window[1].output) as f64;
    let ours = POINTS as f64 * tiles + 250.0 * (1.0 + tiles / conv.inputs as f64 + tiles / conv.outputs as f64);
    applies && conv.groups == 1 && conv.inputs.min(conv.outputs) >= 16 && ours < 0.95 * direct && knob!("WINO", 1) == 1
}

pub(super) fn forward(conv: &Convolution, x: &Images, weight: &Array, y: &Images, finish: Finish) -> Result<bool> {
    let taps = |weight: &Array| Taps {
        ptr: Shared::of(weight),
        tap_stride: (conv.inputs * conv.outputs) as isize,
        strides: (conv.outputs, 1),
    };
    let before = conv.window.map(|slide| slide.before);
    let transform = || transformed(taps(&weight.clone().ordered(&TAPS_FIRST)?), conv.inputs, conv.outputs);
    if can_keep(conv.inputs, conv.outputs)
        && let Some(kept) = weight.form("winograd", [0, 0], &transform)?
    {
        return correlate(x, before, Weights::Transformed(kept), y, finish);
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
    /// The planes of each panel of outputs.
    Transformed(Array),
}

/// Whether transformed weights, four times the size of the plain ones, are small enough to stay in the caches.
fn can_keep(inputs: usize, outputs: usize) -> bool {
    inputs * outputs <= knob!("KEEP", 128 * 256)
}

fn panel(index: usize, channels: usize) -> Range<usize> {
    index * panel_width()..channels.min((index + 1) * panel_width())
}

/// The planes of the weights for one panel, within an array made by [`transformed`].
fn panel_planes(all: &Array, inputs: usize, columns: &Range<usize>) -> Planes {
    let first = Shared::of(all).at(columns.start / panel_width() * Planes::len(inputs, panel_width()));
    Planes::new(first, inputs, columns.len().next_multiple_of(simd::lanes()))
}

fn transformed(taps: Taps, inputs: usize, outputs: usize) -> Result<Array> {
    let (panels, blocks) = (outputs.div_ceil(panel_width()), inputs.div_ceil(MAX_LANES));
    let all = Array::empty(DType::F32, &[panels, Planes::len(inputs, panel_width())])?;
    for_ranges(panels * blocks, POINTS * MAX_LANES * panel_width(), &|items| {
        for item in items {
            let (columns, first) = (panel(item / blocks, outputs), item % blocks * MAX_LANES);
            let planes = panel_planes(&all, inputs, &columns).below(first);
            // SAFETY: the block is inside the weights, and each item has its own rows of one panel's planes.
            unsafe { taps.transform(first..inputs.min(first + MAX_LANES), columns, planes) };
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
    let (inputs, outputs, threads) = (x.channels, out.channels, threads::count());
    if let Weights::Plain(taps) = weights
        && tiling.count > knob!("FLYT", 64)
        && inputs * outputs <= knob!("GLOBAL", 256 * 256)
    {
        weights = Weights::Transformed(transformed(taps, inputs, outputs)?);
    }
    // Tiles in a block, and input channels in a block: their planes must stay in the L2 cache.
    let (most, depth) = match weights {
        Weights::Plain(_) => (knob!("FTB", 48), knob!("FCB", 32)),
        Weights::Transformed(_) => (knob!("TB", 48), inputs.next_multiple_of(MAX_LANES)),
    };
    // Threads divide the outputs only if there are too few tiles, since each then transforms the same inputs.
    let (panels, tile_blocks) = (outputs.div_ceil(panel_width()), tiling.count.div_ceil(most));
    let across = if tile_blocks >= 2 * threads { 1 } else { panels.min(threads) };
    let down = threads.div_ceil(across).min(tiling.count.div_ceil(2)) * (tile_blocks / threads / 4).clamp(1, 4);
    let (is_finite, most) = (AtomicBool::new(true), most.min(tiling.count.next_multiple_of(2)));
    let (depths, width) = (inputs.div_ceil(depth), panel_width());
    let rows: Vec<isize> = (0..most).map(|row| (row * depth) as isize).collect();
    let room = [
        depths * Planes::len(most, depth),
        Planes::len(most, width),
        if matches!(weights, Weights::Plain(_)) { Planes::len(depth, width) } else { 0 },
    ];
    let ahead = knob!("PF", 1) == 1;
    for_each(down * across, &|task| {
        let scratch = Scratch::of::<f32>(room.iter().sum());
        let [left, sums, right] = [0, room[0], room[0] + room[1]].map(|start| scratch.ptr::<f32>().wrapping_add(start));
        let (left, own_panels) = (Planes::new(left, most, depth), part(panels, across, task % across));
        for tiles in blocks(part(tiling.count, down, task / across), most) {
            // SAFETY: the scratch was sized for these planes, and this task has these results to itself.
            unsafe {
                source.inputs(tiles.clone(), 0..inputs, left);
                for index in own_panels.clone() {
                    let columns = panel(index, outputs);
                    let sums = Planes::new(sums, most, columns.len().next_multiple_of(simd::lanes()));
                    for block in 0..depths {
                        let channels = block * depth..inputs.min((block + 1) * depth);
                        let right = match &weights {
                            Weights::Transformed(all) => panel_planes(all, inputs, &columns),
                            Weights::Plain(taps) => {
                                let right = Planes::new(right, depth, sums.width);
                                taps.transform(channels.clone(), columns.clone(), right);
                                right
                            }
                        };
                        let mut strip = Strip::packed(&rows[..tiles.len()], (channels.len(), 1), columns.len());
                        strip.accumulate = block > 0;
                        for point in 0..POINTS {
                            match &weights {
                                _ if !ahead => {}
                                Weights::Plain(taps) if block + 1 < depths => {
                                    taps.prefetch(channels.end..channels.end + depth, columns.clone(), point)
                                }
                                Weights::Plain(taps) => {
                                    taps.prefetch(0..depth, columns.end..columns.end + width, point)
                                }
                                Weights::Transformed(_) => {
                                    let part = (index - own_panels.start) * POINTS + point;
                                    source.prefetch(tiles.end..tiles.end + most, part, own_panels.len() * POINTS);
                                }
                            }
                            (strip.left, strip.right, strip.out) =
                                (left.nth(block).at(point, 0), right.at(point, 0), sums.at(point, 0));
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
    let (most, height, width) =
        (knob!("WTB", 64).min(tiling.count.next_multiple_of(2)), knob!("WCB", 16), panel_width());
    // Threads that divide the tiles each need a copy of the result, and those that divide the channels repeat
    // each other's transforms. They divide whichever there is more of.
    let (row_blocks, panels) = (inputs.div_ceil(height), outputs.div_ceil(width));
    let layers = (knob!("WL", 2) * tiling.count / inputs.max(outputs)).clamp(1, threads);
    let layers = (1..=layers).rev().find(|&layers| threads.is_multiple_of(layers)).unwrap_or(1);
    let across = (1..=(threads / layers).isqrt().min(panels))
        .rev()
        .find(|&across| (threads / layers).is_multiple_of(across))
        .unwrap_or(1);
    let down = (threads / layers / across).min(row_blocks);
    let (out, is_finite) = (Array::empty(DType::F32, &[layers, 9 * inputs * outputs])?, AtomicBool::new(true));
    let room =
        [row_blocks.div_ceil(down) * Planes::len(most, height), Planes::len(most, width), Planes::len(height, width)];
    let ahead = knob!("PF", 1) == 1;
    for_each(layers * down * across, &|task| {
        let scratch = Scratch::of::<f32>(room.iter().sum());
        let [left, right, sums] = [0, room[0], room[0] + room[1]].map(|start| scratch.ptr::<f32>().wrapping_add(start));
        let (left, layer) = (Planes::new(left, most, height), task / across / down);
        let (own_blocks, own_panels) =
            (part(row_blocks, down, task / across % down), part(panels, across, task % across));
        let ptr = Shared(Shared::of(&out).at(layer * 9 * inputs * outputs));
        let taps = Taps { ptr, tap_stride: (inputs * outputs) as isize, strides: (outputs, 1) };
        let rows_of = |blocks: Range<usize>| blocks.start * height..inputs.min(blocks.end * height);
        for (round, tiles) in blocks(part(tiling.count, layers, layer), most).enumerate() {
            // SAFETY: the scratch was sized for these planes, and this task has this part of its layer to itself.
            unsafe {
                x.inputs(tiles.clone(), rows_of(own_blocks.clone()), left);
                let mut step = 0;
                for columns in own_panels.clone().map(|index| panel(index, outputs)) {
                    let right = Planes::new(right, most, columns.len().next_multiple_of(simd::lanes()));
                    let sums = Planes::new(sums, height, right.width);
                    dy.gradients(tiles.clone(), columns.clone(), right);
                    for block in own_blocks.clone() {
                        let (rows, left) = (rows_of(block..block + 1), left.nth(block - own_blocks.start));
                        let mut strip =
                            Strip::packed(&NEIGHBOURS[..rows.len()], (tiles.len(), height as isize), columns.len());
                        for point in 0..POINTS {
                            if ahead {
                                taps.prefetch(rows.clone(), columns.clone(), point);
                                if knob_free(inputs * outputs) {
                                    let steps = own_panels.len() * own_blocks.len() * POINTS / 2;
                                    [&x, &dy][step % 2].prefetch(tiles.end..tiles.end + most, step / 2, steps);
                                    step += 1;
                                }
                            }
                            (strip.left, strip.right, strip.out) =
                                (left.at(point, 0), right.at(point, 0), sums.at(point, 0));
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

fn knob_free(size: usize) -> bool {
    size <= 128 * 128
}
