//! Resizing and blurring: filters that run along one axis and then along the other.

use std::f64::consts::PI;
use std::ops::{AddAssign, Mul};

use bytemuck::{cast_slice, cast_slice_mut};
use rustspore_core::{DType, Result, ensure};

use super::frames::{Border, Image, Sample, Style, WHOLE, check_size, unrolled};
use crate::transforms::{Transform, rules};

/// The size of a resized image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The length of the shorter side. The other keeps its proportion, rounded down.
    Shorter(usize),
    /// The height and the width.
    Exact(usize, usize),
}

impl Size {
    pub(super) fn checked(self) -> Result<Size> {
        let (Size::Shorter(first @ second) | Size::Exact(first, second)) = self;
        rules::count("size", first).and(rules::count("size", second)).map(|_| self)
    }

    pub(super) fn for_image(self, [height, width]: [usize; 2]) -> [usize; 2] {
        match self {
            Size::Exact(height, width) => [height, width],
            Size::Shorter(side) => [height, width].map(|len| len.saturating_mul(side) / height.min(width)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Nearest,
    Linear,
    Cubic,
    /// The mean of the pixels that a new one covers.
    Area,
    /// Pillow's cubic filter, which widens as the image shrinks.
    PillowCubic,
    /// Pillow's Lanczos filter.
    Lanczos,
}

/// For each new position along an axis, `count` neighbouring old positions with their weights.
struct Taps<W> {
    count: usize,
    taps: Vec<(usize, W)>,
}

/// Keys' cubic kernel.
pub(super) fn cubic(distance: f64, a: f64) -> f64 {
    match distance.abs() {
        x @ ..=1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x @ ..2.0 => a * (((x - 5.0) * x + 8.0) * x - 4.0),
        _ => 0.0,
    }
}

impl Taps<f64> {
    fn new(old: usize, new: usize, count: usize, tap: impl Fn(f64, f64) -> (f64, f64)) -> Self {
        let mut taps = Vec::with_capacity(new * count);
        for position in 0..new {
            let each = (0..count).map(|index| tap(position as f64, index as f64));
            taps.extend(each.map(|(at, weight)| ((at as usize).min(old - 1), weight)));
        }
        Taps { count, taps }
    }

    fn normalized(mut self) -> Self {
        for taps in self.taps.chunks_exact_mut(self.count) {
            let total: f64 = taps.iter().map(|tap| tap.1).sum();
            taps.iter_mut().for_each(|tap| tap.1 /= total);
        }
        self
    }

    /// `shrinks` tells whether neither axis grows; otherwise the area mode blends only two pixels.
    fn opencv(old: usize, new: usize, interpolation: Interpolation, shrinks: bool) -> Self {
        let scale = 1.0 / (new as f64 / old as f64);
        // OpenCV rounds the position to `f32`, which decides how 8-bit weights round.
        let centre = |position: f64| f64::from(((position + 0.5) * scale - 0.5) as f32);
        match interpolation {
            Interpolation::Nearest => Taps::new(old, new, 1, |position, _| (position * scale, 1.0)),
            Interpolation::Linear => Taps::new(old, new, 2, |position, tap| {
                let at = centre(position).floor() + tap;
                (at, 1.0 - (at - centre(position)).abs())
            }),
            Interpolation::Area if shrinks => Taps::new(old, new, scale.ceil() as usize + 1, |position, tap| {
                let (start, at) = (position * scale, (position * scale).floor() + tap);
                (at, ((start + scale).min(at + 1.0) - start.max(at)).max(0.0) / scale)
            }),
            Interpolation::Area => Taps::new(old, new, 2, |position, tap| {
                let first = (position * scale).floor();
                let beyond = f64::from((position + 1.0 - (first + 1.0) * (new as f64 / old as f64)) as f32);
                (first + tap, if tap == 0.0 { 1.0 - beyond.max(0.0).fract() } else { beyond.max(0.0).fract() })
            }),
            _ => Taps::new(old, new, 4, |position, tap| {
                let at = centre(position).floor() + tap - 1.0;
                (at, cubic(at - centre(position), -0.75))
            }),
        }
    }

    fn pillow(old: usize, new: usize, interpolation: Interpolation) -> Self {
        fn sinc(x: f64) -> f64 {
            if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
        }
        let scale = old as f64 / new as f64;
        let (radius, kernel): (f64, fn(f64) -> f64) = match interpolation {
            Interpolation::Nearest => return Taps::new(old, new, 1, |position, _| ((position + 0.5) * scale, 1.0)),
            Interpolation::Area => (0.5, |x| f64::from(x > -0.5 && x <= 0.5)),
            Interpolation::Linear => (1.0, |x| (1.0 - x.abs()).max(0.0)),
            Interpolation::Cubic | Interpolation::PillowCubic => (2.0, |x| cubic(x, -0.5)),
            Interpolation::Lanczos => (3.0, |x| if x.abs() < 3.0 { sinc(x) * sinc(x / 3.0) } else { 0.0 }),
        };
        let (stretch, reach) = (scale.max(1.0), radius * scale.max(1.0));
        let taps = Taps::new(old, new, (2.0 * reach).ceil() as usize, |position, tap| {
            let centre = (position + 0.5) * scale;
            let at = (centre - reach + 0.5).floor().max(0.0) + tap;
            (at, if at < old as f64 { kernel((at + 0.5 - centre) / stretch) } else { 0.0 })
        });
        taps.normalized()
    }

    fn gaussian(len: usize, count: usize, sigma: f64) -> Self {
        let taps = Taps::new(len, len, count, |position, tap| {
            let distance = tap - (count / 2) as f64;
            let at = Border::Reflect.source((position + distance) as isize, len).unwrap_or(0);
            (at as f64, (-0.5 * (distance / sigma).powi(2)).exp())
        });
        taps.normalized()
    }

    fn converted<W>(&self, convert: impl Fn(f64) -> W) -> Taps<W> {
        Taps { count: self.count, taps: self.taps.iter().map(|&(at, weight)| (at, convert(weight))).collect() }
    }
}

/// Runs `across` on each old line that is needed, once, and `down` on those that make up each new line. The lines
/// in between have one spare element at their end.
fn in_two_passes<T, M: Copy + Default, W: Copy>(
    (source, old_line): (&[T], usize),
    (out, line): (&mut [T], usize),
    taps: &Taps<W>,
    mut across: impl FnMut(&[T], &mut [M]),
    mut down: impl FnMut(&[(&[M], W)], &mut [T]),
) {
    let slots = taps.count.min(source.len() / old_line);
    let (mut lines, mut held) = (vec![M::default(); slots * (line + 1)], vec![usize::MAX; slots]);
    for (out, taps) in out.chunks_exact_mut(line).zip(taps.taps.chunks_exact(taps.count)) {
        for &(at, _) in taps {
            if std::mem::replace(&mut held[at % slots], at) != at {
                across(&source[at * old_line..][..old_line], &mut lines[at % slots * (line + 1)..][..=line]);
            }
        }
        let weighted = |&(at, weight): &(usize, W)| (&lines[at % slots * (line + 1)..][..line], weight);
        match taps {
            [first, second] => down(&[weighted(first), weighted(second)], out),
            _ => down(&taps.iter().map(weighted).collect::<Vec<_>>(), out),
        }
    }
}

/// Copies the two source pixels of each new one into `sides`, which have three spare bytes.
fn line_up(old: &[u8], pairs: &[[(usize, u16); 2]], channels: usize, [left, right]: [&mut [u8]; 2]) {
    #[inline(always)]
    fn copy(source: &[u8], out: &mut [u8], channels: usize) {
        match source.first_chunk::<4>() {
            // The next pixel overwrites what is too much.
            Some(word) if channels <= 4 => out[..4].copy_from_slice(word),
            _ => out[..channels].copy_from_slice(&source[..channels]),
        }
    }
    unrolled(
        channels,
        #[inline(always)]
        |channels| {
            for (x, &[(a, _), (b, _)]) in pairs.iter().enumerate() {
                copy(&old[a * channels..], &mut left[x * channels..], channels);
                copy(&old[b * channels..], &mut right[x * channels..], channels);
            }
        },
    );
}

impl Image {
    fn nearest(&self, size: [usize; 2], [down, across]: &[Taps<f64>; 2]) -> Result<Image> {
        let old_line = self.size()[1] * self.pixel_bytes();
        self.remade(size, |source, out| {
            unrolled(
                self.pixel_bytes(),
                #[inline(always)]
                |bytes| {
                    for (out, &(y, _)) in out.chunks_exact_mut(size[1] * bytes).zip(&down.taps) {
                        for (out, &(x, _)) in out.chunks_exact_mut(bytes).zip(&across.taps) {
                            out.copy_from_slice(&source[y * old_line + x * bytes..][..bytes]);
                        }
                    }
                },
            )
        })
    }

    /// Blends pairs of 8-bit pixels with 11-bit weights, and rounds exactly as OpenCV does.
    fn blended_in_integers(&self, size: [usize; 2], taps: &[Taps<f64>; 2]) -> Result<Image> {
        let (channels, [old_line, line]) =
            (self.channels(), [self.size()[1], size[1]].map(|len| len * self.channels()));
        let [down, across] =
            taps.each_ref().map(|taps| taps.converted(|weight| (weight * 2048.0).round_ties_even() as u16));
        let pairs = across.taps.as_chunks::<2>().0;
        let weights: [Vec<u16>; 2] =
            [0, 1].map(|side| pairs.iter().flat_map(|pair| std::iter::repeat_n(pair[side].1, channels)).collect());
        let (mut left, mut right) = (vec![0; line + 3], vec![0; line + 3]);
        // Lining up each pixel's two sources first leaves a plain loop over vectors.
        let mut narrow = |old: &[u8], new: &mut [u16]| {
            line_up(old, pairs, channels, [&mut left, &mut right]);
            let (lefts, rights) = (left.iter().zip(&weights[0]), right.iter().zip(&weights[1]));
            for ((new, (&a, &p)), (&b, &q)) in new.iter_mut().zip(lefts).zip(rights) {
                *new =
                    (u32::from(a).wrapping_mul(p.into()).wrapping_add(u32::from(b).wrapping_mul(q.into())) >> 4) as u16;
            }
        };
        let blend = |lines: &[(&[u16], u16)], out: &mut [u8]| {
            let ((upper, p), (lower, q)) = (lines[0], lines[1]);
            let scaled = |x: u16, weight: u16| (u32::from(x).wrapping_mul(weight.into()) >> 16) as u16;
            for ((out, &a), &b) in out.iter_mut().zip(upper).zip(lower) {
                *out = (scaled(a, p).wrapping_add(scaled(b, q)).wrapping_add(2) >> 2) as u8;
            }
        };
        self.remade(size, |source, out| in_two_passes((source, old_line), (out, line), &down, &mut narrow, blend))
    }

    /// Filters in floats. `get` and `put` convert the elements, and `between` is applied after the first pass.
    fn filter<T: Copy, F: Copy + Default + AddAssign + Mul<Output = F>>(
        &self,
        (source, out): (&[T], &mut [T]),
        [down, across]: &[Taps<F>; 2],
        (get, between, put): (impl Fn(T) -> F, impl Fn(&mut [F]), impl Fn(F) -> T),
    ) {
        let channels = self.channels();
        let (old_line, line) = (self.size()[1] * channels, across.taps.len() / across.count * channels);
        let (mut floats, mut sums) = (vec![F::default(); old_line + 1], vec![F::default(); line]);
        let narrow = |old: &[T], new: &mut [F]| {
            floats.iter_mut().zip(old).for_each(|(float, &old)| *float = get(old));
            for (x, taps) in across.taps.chunks_exact(across.count).enumerate() {
                if let 3 | 4 = channels {
                    // Three channels go as a vector of four, whose last lane the next pixel overwrites.
                    let mut sum = [F::default(); 4];
                    for &(at, weight) in taps {
                        sum.iter_mut().zip(&floats[at * channels..][..4]).for_each(|(sum, &x)| *sum += x * weight);
                    }
                    new[x * channels..][..4].copy_from_slice(&sum);
                    continue;
                }
                for (channel, sum) in new[x * channels..][..channels].iter_mut().enumerate() {
                    *sum = F::default();
                    taps.iter().for_each(|&(at, weight)| *sum += floats[at * channels + channel] * weight);
                }
            }
            between(new);
        };
        let blend = |lines: &[(&[F], F)], out: &mut [T]| {
            sums.fill(F::default());
            for &(line, weight) in lines {
                sums.iter_mut().zip(line).for_each(|(sum, &x)| *sum += x * weight);
            }
            out.iter_mut().zip(&sums).for_each(|(out, &sum)| *out = put(sum));
        };
        in_two_passes((source, old_line), (out, line), down, narrow, blend);
    }

    /// Pillow also rounds 8-bit pixels between the passes, which `rounds_twice` asks for.
    fn filtered(&self, size: [usize; 2], taps: &[Taps<f64>; 2], rounds_twice: bool) -> Result<Image> {
        let narrow = taps.each_ref().map(|taps| taps.converted(|weight| weight as f32));
        match self.dtype() {
            DType::U8 => self.remade(size, |source, out| {
                let round = |line: &mut [f32]| {
                    if rounds_twice {
                        line.iter_mut().for_each(|x| *x = x.clamp(0.0, 255.0) + WHOLE - WHOLE);
                    }
                };
                self.filter((source, out), &narrow, (u8::get, round, |sum| u8::put(sum, 0.5)));
            }),
            DType::F32 => self.remade(size, |source, out| {
                self.filter(
                    (cast_slice(source), cast_slice_mut(out)),
                    &narrow,
                    (|x: f32| x, |_: &mut [f32]| {}, |x| x),
                );
            }),
            dtype => {
                let wide = self.cast(DType::F64)?.remade(size, |source, out| {
                    self.filter(
                        (cast_slice(source), cast_slice_mut(out)),
                        taps,
                        (|x: f64| x, |_: &mut [f64]| {}, |x| x),
                    );
                });
                wide?.cast(dtype)
            }
        }
    }

    pub(super) fn resized(self, size: [usize; 2], mut interpolation: Interpolation) -> Result<Image> {
        let old = self.size();
        check_size(size)?;
        if size == old {
            return Ok(self);
        }
        if self.style == Style::Palette {
            interpolation = Interpolation::Nearest;
        }
        let like_pillow =
            self.style != Style::Array || matches!(interpolation, Interpolation::PillowCubic | Interpolation::Lanczos);
        let shrinks = size[0] <= old[0] && size[1] <= old[1];
        let taps = [0, 1].map(|axis| match like_pillow {
            true => Taps::pillow(old[axis], size[axis], interpolation),
            false => Taps::opencv(old[axis], size[axis], interpolation, shrinks),
        });
        let blends_pairs = interpolation == Interpolation::Linear || (interpolation == Interpolation::Area && !shrinks);
        match interpolation {
            Interpolation::Nearest => self.nearest(size, &taps),
            _ if blends_pairs && !like_pillow && self.dtype() == DType::U8 => self.blended_in_integers(size, &taps),
            _ => self.filtered(size, &taps, like_pillow),
        }
    }
}

impl Transform {
    /// Blurs with a kernel of `size`, which like `sigma` is horizontal first. A sigma of 0 follows from the size.
    pub fn gaussian_blur(size: [usize; 2], sigma: [f64; 2]) -> Result<Transform> {
        const WIDEST: usize = 4095;
        for (len, sigma) in size.into_iter().zip(sigma) {
            ensure!(len % 2 == 1 && len <= WIDEST, Value, "'kernel_size' must be odd and at most {WIDEST}, got {len}");
            rules::not_negative("sigma", sigma)?;
        }
        let sigma = [0, 1].map(|at| if sigma[at] > 0.0 { sigma[at] } else { 0.15 * size[at] as f64 + 0.35 });
        Ok(Transform::of_pixels("GaussianBlur", move |image, _| {
            let taps = [0, 1].map(|axis| Taps::gaussian(image.size()[axis], size[1 - axis], sigma[1 - axis]));
            image.filtered(image.size(), &taps, false)
        }))
    }
}
