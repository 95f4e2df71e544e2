//! Batch normalisation of non-empty `f32` arrays by the statistics of the batch: two passes each way.
//!
//! The channels are made innermost, and a few pixels are taken as one line, so that narrow pixels fill the vectors.

use std::ops::Range;

use crate::memory::Scratch;
use crate::simd::{MAX_LANES, Place, Simd, Vector, dispatch, for_places, prefetch};
use crate::threads::{self, Shared, for_each, for_ranges};
use crate::{Array, DType, Result, Shape};

/// Limits on the result, as a ReLU sets them.
pub type Bounds = Option<(f32, f32)>;

/// How an array is cut into lines of whole pixels. The last line may be shorter.
#[derive(Clone, Copy)]
struct Lines {
    channels: usize,
    width: usize,
    size: usize,
}

/// Lines that are summed in `f32` before their sum joins the total in `f64`.
const BLOCK: usize = 64;
/// Lines that a sum takes at once, to save traffic to the running sums.
const TOGETHER: usize = 4;
/// How many elements ahead the sums fetch. The hardware does not follow their steps across lines.
const AHEAD: usize = 1024;

/// Sums a block of elements into two lines of zeros, and adds those to a line of totals.
type AddBlock<'a> = dyn Fn(Range<usize>, [*mut f32; 2], &mut [[f64; 2]]) + Sync + 'a;

impl Lines {
    fn of(x: &Array) -> Lines {
        let channels = x.shape()[1];
        let whole_vectors = channels * (MAX_LANES >> channels.trailing_zeros().min(MAX_LANES.ilog2()));
        let width = if whole_vectors <= 2048 { whole_vectors * 64usize.div_ceil(whole_vectors) } else { channels };
        Lines { channels, width: width.min(x.size()), size: x.size() }
    }

    fn pixels(&self) -> f64 {
        (self.size / self.channels) as f64
    }

    /// `rows` lines, each repeating `value(row, channel)` for every pixel.
    fn repeated(&self, rows: usize, value: impl Fn(usize, usize) -> f32) -> Result<Array> {
        let out = Array::empty(DType::F32, &[rows, self.width])?;
        // SAFETY: the array is new and has this size.
        let lines = unsafe { Shared::<f32>::of(&out).slice_mut(0, out.size()) };
        for (row, line) in lines.chunks_mut(self.width).enumerate() {
            (0..self.channels).for_each(|channel| line[channel] = value(row, channel));
            (self.channels..self.width)
                .step_by(self.channels)
                .for_each(|start| line.copy_within(..self.channels, start));
        }
        Ok(out)
    }

    /// Calls `run` in parallel with ranges of elements that start at the start of a line.
    fn for_parts(&self, run: &(dyn Fn(Range<usize>) + Sync)) {
        for_ranges(self.size.div_ceil(self.width), 2 * self.width, &|lines| {
            run(lines.start * self.width..self.size.min(lines.end * self.width))
        });
    }

    /// Two totals for each channel.
    fn totals(&self, add: &AddBlock) -> Vec<[f64; 2]> {
        let lines = self.size.div_ceil(self.width);
        let tasks = threads::task_count(lines, 2 * self.width).min(lines.div_ceil(BLOCK).max(threads::count()));
        let mut totals = vec![[0.0; 2]; tasks * self.width];
        let shared = Shared(totals.as_mut_ptr());
        for_each(tasks, &|task| {
            let (own, stride) = (threads::part(lines, tasks, task), self.width.next_multiple_of(MAX_LANES));
            let sums = Scratch::of::<f32>(2 * stride);
            for first in own.clone().step_by(BLOCK) {
                let elements = first * self.width..self.size.min(own.end.min(first + BLOCK) * self.width);
                // SAFETY: the scratch holds two lines, and each task has its own line of totals.
                unsafe {
                    sums.ptr::<f32>().write_bytes(0, 2 * stride);
                    add(
                        elements,
                        [sums.ptr(), sums.ptr::<f32>().add(stride)],
                        shared.slice_mut(task * self.width, self.width),
                    );
                }
            }
        });
        let (first, rest) = totals.split_at_mut(self.channels);
        for pixel in rest.chunks(self.channels) {
            first.iter_mut().zip(pixel).for_each(|(total, part)| *total = [total[0] + part[0], total[1] + part[1]]);
        }
        totals.truncate(self.channels);
        totals
    }

    /// Adds the two `terms` of each vector of `elements`, given its line's start and its place, to the `sums`.
    #[inline(always)]
    unsafe fn sum<S: Simd>(
        &self,
        simd: S,
        elements: Range<usize>,
        sums: [*mut f32; 2],
        terms: impl Fn(usize, Place<S>) -> [Vector<S>; 2],
    ) {
        let mut start = elements.start;
        macro_rules! add_lines {
            ($count:expr, $len:expr) => {{
                // SAFETY: the sums are as long as a line.
                unsafe {
                    for_places!(place in (simd, 0..$len) {
                        let (mut first, mut second) = (place.load(sums[0]), place.load(sums[1]));
                        for line in 0..$count {
                            let terms = terms(start + line * self.width, place);
                            (first, second) = (first + terms[0], second + terms[1]);
                        }
                        place.store(sums[0], first);
                        place.store(sums[1], second);
                    });
                }
                start += $count * self.width;
            }};
        }
        while start + TOGETHER * self.width <= elements.end {
            add_lines!(TOGETHER, self.width);
        }
        while start < elements.end {
            add_lines!(1, self.width.min(elements.end - start));
        }
    }
}

/// Arrays with their channels innermost.
fn channels_last(x: Array) -> Result<Array> {
    assert!(x.dtype() == DType::F32 && x.size() > 0, "{x:?} is not a batch of f32");
    let order: Shape = [0].into_iter().chain(2..x.shape().len()).chain([1]).collect();
    x.ordered(&order)
}

/// The lines that normalise: `(x - mean) * scale + beta`. Both directions compute that alike, to the bit.
#[derive(Clone, Copy)]
struct Affine {
    mean: Shared<f32>,
    scale: Shared<f32>,
    beta: Shared<f32>,
}

impl Affine {
    /// Also returns the array that holds the lines.
    fn new(lines: &Lines, channel_values: [&Array; 4], epsilon: f32) -> Result<(Array, Affine)> {
        let [gamma, beta, mean, variance] = channel_values.map(Array::as_slice::<f32>);
        let storage = lines.repeated(3, |row, c| match row {
            0 => mean[c],
            1 => gamma[c] / (variance[c] + epsilon).sqrt(),
            _ => beta[c],
        })?;
        let [mean, scale, beta] = [0, 1, 2].map(|row| Shared(Shared::of(&storage).at(row * lines.width)));
        Ok((storage, Affine { mean, scale, beta }))
    }

    #[inline(always)]
    unsafe fn apply<S: Simd>(&self, place: Place<S>, centred: Vector<S>) -> Vector<S> {
        // SAFETY: the caller passes a place in a line.
        unsafe { centred.mul_add(place.load(self.scale.0), place.load(self.beta.0)) }
    }
}

/// Normalises each channel (axis 1) of `x`, then adds `addend` and applies the bounds.
/// Returns the result, the mean and the biased variance.
pub fn forward(
    x: Array,
    [gamma, beta]: [Array; 2],
    addend: Option<Array>,
    epsilon: f32,
    bounds: Bounds,
) -> Result<[Array; 3]> {
    #[inline(always)]
    unsafe fn moments<S: Simd>(
        simd: S,
        lines: &Lines,
        x: Shared<f32>,
        elements: Range<usize>,
        sums: [*mut f32; 2],
        totals: &mut [[f64; 2]],
    ) {
        // In `f32`, squares are taken around the block's first line, which avoids cancellation.
        let (origin, len) = (x.at(elements.start), lines.width.min(elements.len()));
        let (whole, rest) = (elements.len() / lines.width, elements.len() % lines.width);
        // SAFETY: the elements are inside `x`, and the sums are as long as a line.
        unsafe {
            lines.sum(
                simd,
                elements,
                sums,
                #[inline(always)]
                |start, place| {
                    prefetch(x.at(start + place.index + AHEAD));
                    let offset = place.load(x.at(start)) - place.load(origin);
                    [offset, offset * offset]
                },
            );
            let [origin, offsets, squares] = [origin, sums[0], sums[1]].map(|line| Shared(line).slice(0, len));
            for (i, total) in totals[..len].iter_mut().enumerate() {
                let (count, origin) = (f64::from(whole as u32 + u32::from(i < rest)), f64::from(origin[i]));
                let (offsets, squares) = (f64::from(offsets[i]), f64::from(squares[i]));
                total[0] += offsets + count * origin;
                total[1] += squares + origin * (2.0 * offsets + count * origin);
            }
        }
    }

    #[inline(always)]
    unsafe fn apply<S: Simd>(
        simd: S,
        lines: Lines,
        elements: Range<usize>,
        [x, addend, y]: [Shared<f32>; 3],
        affine: Affine,
        bounds: Bounds,
    ) {
        for start in elements.clone().step_by(lines.width) {
            // SAFETY: the line is inside all three arrays, and the caller has it to itself in `y`.
            unsafe {
                for_places!(place in (simd, 0..lines.width.min(elements.end - start)) {
                    let mut value = affine.apply(place, place.load(x.at(start)) - place.load(affine.mean.0));
                    if !addend.0.is_null() {
                        value = value + place.load(addend.at(start));
                    }
                    if let Some((low, high)) = bounds {
                        value = value.clamp(Vector::splat(simd, low), Vector::splat(simd, high));
                    }
                    place.store(y.at(start), value);
                });
            }
        }
    }

    assert!(addend.as_ref().is_none_or(|addend| addend.shape() == x.shape()));
    let (x, addend, gamma, beta) =
        (channels_last(x)?, addend.map(channels_last).transpose()?, gamma.contiguous()?, beta.contiguous()?);
    let (lines, from) = (Lines::of(&x), Shared::of(&x));
    // SAFETY: the blocks are inside `x`.
    let totals = lines.totals(&|elements, sums, totals| unsafe {
        dispatch!(simd => moments(simd, &lines, from, elements, sums, totals))
    });
    let average = |channel: usize, which: usize| totals[channel][which] / lines.pixels();
    let mean = Array::from_fn(&[lines.channels], |c| average(c, 0) as f32)?;
    let variance = Array::from_fn(&[lines.channels], |c| {
        ((average(c, 1) - average(c, 0).powi(2)) as f32).clamp(0.0, f32::INFINITY)
    })?;
    let (_storage, affine) = Affine::new(&lines, [&gamma, &beta, &mean, &variance], epsilon)?;
    let y = x.successor()?;
    let arrays = [from, addend.as_ref().map_or(Shared(std::ptr::null_mut()), Shared::of), Shared::of(&y)];
    // SAFETY: the arrays are laid out alike, and each task has its own elements of `y`.
    lines.for_parts(&|elements| unsafe { dispatch!(simd => apply(simd, lines, elements, arrays, affine, bounds)) });
    Ok([y, mean, variance])
}

/// The gradients of `x`, `gamma` and `beta`, given those two, the mean and the variance. With bounds,
/// `dy` is the gradient of the bounded result, to which
/// nothing was added.
pub fn backward(dy: Array, x: Array, channel_values: [Array; 4], epsilon: f32, bounds: Bounds) -> Result<[Array; 3]> {
    /// What both passes read.
    #[derive(Clone, Copy)]
    struct Reader {
        dy: Shared<f32>,
        x: Shared<f32>,
        affine: Affine,
        bounds: Bounds,
    }

    impl Reader {
        /// The gradient that passes the bounds, and the centred input.
        #[inline(always)]
        unsafe fn read<S: Simd>(&self, start: usize, place: Place<S>) -> [Vector<S>; 2] {
            // SAFETY: the caller passes a line of the arrays.
            unsafe {
                prefetch(self.dy.at(start + place.index + AHEAD));
                prefetch(self.x.at(start + place.index + AHEAD));
                let (dy, centred) =
                    (place.load(self.dy.at(start)), place.load(self.x.at(start)) - place.load(self.affine.mean.0));
                let Some((low, high)) = self.bounds else { return [dy, centred] };
                let (simd, y) = (dy.1, self.affine.apply(place, centred));
                let (zero, low, high) = (Vector::splat(simd, 0.0), Vector::splat(simd, low), Vector::splat(simd, high));
                [low.if_less(y, y.if_less(high, dy, zero), zero), centred]
            }
        }
    }

    #[inline(always)]
    unsafe fn sum<S: Simd>(
        simd: S,
        lines: &Lines,
        reader: Reader,
        elements: Range<usize>,
        sums: [*mut f32; 2],
        totals: &mut [[f64; 2]],
    ) {
        // SAFETY: the elements are inside the arrays, and the sums are as long as a line.
        unsafe {
            lines.sum(
                simd,
                elements,
                sums,
                #[inline(always)]
                |start, place| {
                    let [dy, centred] = reader.read(start, place);
                    [dy, dy * centred]
                },
            );
            let [plain, weighted] = sums.map(|line| Shared(line).slice(0, totals.len()));
            for (i, total) in totals.iter_mut().enumerate() {
                *total = [total[0] + f64::from(plain[i]), total[1] + f64::from(weighted[i])];
            }
        }
    }

    #[inline(always)]
    unsafe fn apply<S: Simd>(
        simd: S,
        lines: Lines,
        elements: Range<usize>,
        reader: Reader,
        fit: Shared<f32>,
        dx: Shared<f32>,
    ) {
        for start in elements.clone().step_by(lines.width) {
            // SAFETY: the line is inside the arrays, and the caller has it to itself in `dx`.
            unsafe {
                for_places!(place in (simd, 0..lines.width.min(elements.end - start)) {
                    let [dy, centred] = reader.read(start, place);
                    let explained = centred.mul_add(place.load(fit.at(lines.width)), place.load(fit.0));
                    place.store(dx.at(start), (dy - explained) * place.load(reader.affine.scale.0));
                });
            }
        }
    }

    assert_eq!(dy.shape(), x.shape());
    let (dy, x, [gamma, beta, mean, variance]) =
        (channels_last(dy)?, channels_last(x)?, channel_values.map(Array::contiguous));
    let (lines, variance) = (Lines::of(&x), variance?);
    let (_storage, affine) = Affine::new(&lines, [&gamma?, &beta?, &mean?, &variance], epsilon)?;
    let reader = Reader { dy: Shared::of(&dy), x: Shared::of(&x), affine, bounds };
    // SAFETY: the blocks are inside the arrays.
    let totals = lines.totals(&|elements, sums, totals| unsafe {
        dispatch!(simd => sum(simd, &lines, reader, elements, sums, totals))
    });
    let spread = |channel: usize| f64::from(variance.as_slice::<f32>()[channel] + epsilon);
    // The intercept and slope of `dy` against the centred input: the part that normalising takes out.
    let fit = lines
        .repeated(2, |row, c| (totals[c][row] / lines.pixels() / if row == 0 { 1.0 } else { spread(c) }) as f32)?;
    let dx = dy.successor()?;
    let (fit_lines, to) = (Shared::of(&fit), Shared::of(&dx));
    // SAFETY: the arrays are laid out alike, and each task has its own elements of `dx`.
    lines.for_parts(&|elements| unsafe { dispatch!(simd => apply(simd, lines, elements, reader, fit_lines, to)) });
    let dgamma = Array::from_fn(&[lines.channels], |c| (totals[c][1] / spread(c).sqrt()) as f32)?;
    Ok([dx, dgamma, Array::from_fn(&[lines.channels], |c| totals[c][0] as f32)?])
}
