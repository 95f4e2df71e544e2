//! Rotations, affine maps and perspective.

use rustspore_core::{DType, Result, ensure, fail};

use super::frames::{Fill, Image, Sample, Style, compute, unrolled};
use super::resample::{Interpolation, cubic};
use crate::transforms::Transform;
use crate::transforms::rules::{self, uniform};

/// Positions in the source have this many bits of fraction.
const FRACTION: u32 = 10;
const ONE: i64 = 1 << FRACTION;
/// Keeps rounding errors from darkening a flat area when its level is truncated.
const SLACK: f32 = 1e-4;

/// How a warp reads the image.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub interpolation: Interpolation,
    pub fill: Fill,
}

impl Sampler {
    pub(super) fn checked(self) -> Result<Sampler> {
        let resizes_only = matches!(self.interpolation, Interpolation::PillowCubic | Interpolation::Lanczos);
        ensure!(!resizes_only, Value, "the interpolations ANTIALIAS and PILCUBIC serve only for resizing");
        Ok(self)
    }
}

/// A projective map of (x, y, 1), where whole numbers are the centres of pixels.
#[derive(Clone, Copy)]
pub(super) struct Matrix([[f64; 3]; 3]);

impl Matrix {
    pub fn shift([x, y]: [f64; 2]) -> Matrix {
        Matrix([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])
    }

    fn linear([a, b, c, d]: [f64; 4]) -> Matrix {
        Matrix([[a, b, 0.0], [c, d, 0.0], [0.0, 0.0, 1.0]])
    }

    /// Shears along x and then y, turns clockwise, and scales. Angles are in degrees.
    pub fn affine(degrees: f64, scale: f64, shear: [f64; 2]) -> Matrix {
        let ((sin, cos), [x, y]) = (degrees.to_radians().sin_cos(), shear.map(|angle| -angle.to_radians().tan()));
        Matrix::linear([1.0, x, y, 1.0 + x * y]).then(Matrix::linear([cos, -sin, sin, cos].map(|x| x * scale)))
    }

    pub fn then(self, next: Matrix) -> Matrix {
        Matrix(next.0.map(|row| [0, 1, 2].map(|column| (0..3).map(|at| row[at] * self.0[at][column]).sum())))
    }

    pub fn around(self, centre: [f64; 2]) -> Matrix {
        Matrix::shift(centre.map(|at| -at)).then(self).then(Matrix::shift(centre))
    }

    fn inverse(self) -> Option<Matrix> {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor = |r: usize, c: usize| at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
        let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
        determinant.is_normal().then(|| Matrix([0, 1, 2].map(|r| [0, 1, 2].map(|c| cofactor(c, r) / determinant))))
    }

    /// The map that takes four points to four others, unless three of either lie on a line.
    fn between(from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Option<Matrix> {
        // Each takes the three unit vectors and their sum to the points.
        let basis = |[a, b, c, [x, y]]: [[f64; 2]; 4]| {
            let points = Matrix([[a[0], b[0], c[0]], [a[1], b[1], c[1]], [1.0; 3]]);
            let weights = points.inverse()?.0.map(|[p, q, r]| p * x + q * y + r);
            let basis = Matrix(points.0.map(|row| [0, 1, 2].map(|column| row[column] * weights[column])));
            weights.iter().all(|weight| weight.abs() > 1e-12).then_some(basis)
        };
        Some(basis(from)?.inverse()?.then(basis(to)?))
    }

    /// Calls `visit` with the fixed-point sources of each line. They are rounded as OpenCV's are.
    fn for_each_line(self, [height, width]: [usize; 2], mut visit: impl FnMut(usize, &[[i64; 2]])) {
        // Far enough to miss any image, and near enough for sums.
        let fixed = |at: f64| i64::from((at * ONE as f64).round_ties_even() as i32);
        let [across, down, depth] = self.0;
        let steps: Vec<_> = (0..width).map(|x| [across, down].map(|row| fixed(row[0] / depth[2] * x as f64))).collect();
        let mut line = steps.clone();
        for y in 0..height {
            let start = self.0.map(|row| row[1] * y as f64 + row[2]);
            if depth[..2] == [0.0; 2] {
                let [x, y] = [0, 1].map(|axis| fixed(start[axis] / depth[2]));
                line.iter_mut().zip(&steps).for_each(|(at, step)| *at = [x + step[0], y + step[1]]);
            } else {
                for (x, at) in line.iter_mut().enumerate() {
                    let point = [0, 1, 2].map(|axis| start[axis] + self.0[axis][0] * x as f64);
                    // The offset makes the cast round down.
                    const OFFSET: i64 = 1 << 32;
                    let scaled = [0, 1].map(|axis| point[axis] / point[2] * ONE as f64 + OFFSET as f64);
                    *at = scaled.map(|at| (at as i64).clamp(0, 2 * OFFSET) - OFFSET);
                }
            }
            visit(y, &line);
        }
    }
}

/// The weights of `N` neighbours, for each fraction of a pixel.
type Weights<const N: usize> = [[f32; N]];

impl Image {
    pub(super) fn centre(&self) -> [f64; 2] {
        let [height, width] = self.size();
        [width, height].map(|len| (len - 1) as f64 / 2.0)
    }

    /// The image after its pixels have moved by `map`, on a canvas of `size`.
    pub(super) fn warped(&self, map: Matrix, size: [usize; 2], sampler: Sampler) -> Result<Image> {
        let Some(back) = map.inverse() else { fail!(Runtime, "the map flattens the image into a line") };
        // OpenCV knows 32 fractions.
        let steps = if self.style == Style::Array { 32 } else { ONE };
        let fractions = (0..steps).map(|step| step as f64 / steps as f64);
        match sampler.interpolation {
            _ if self.style == Style::Palette => self.picked(back, size, sampler.fill),
            Interpolation::Nearest => self.picked(back, size, sampler.fill),
            Interpolation::Linear | Interpolation::Area => {
                let weights: Vec<_> = fractions.map(|part| [1.0 - part as f32, part as f32]).collect();
                compute!(self, size, |source, out| self.blend(source, out, (back, size), &weights, sampler.fill))
            }
            _ => {
                let a = if self.style == Style::Array { -0.75 } else { -1.0 };
                let weights: Vec<_> =
                    fractions.map(|part| [-1.0, 0.0, 1.0, 2.0].map(|at| cubic(at - part, a) as f32)).collect();
                compute!(self, size, |source, out| self.blend(source, out, (back, size), &weights, sampler.fill))
            }
        }
    }

    /// The index of the pixel that is nearest to a position, if that lies in the image.
    #[inline(always)]
    fn nearest_to(position: [i64; 2], [height, width]: [usize; 2]) -> Option<usize> {
        let [x, y] = position.map(|at| ((at + ONE / 2) >> FRACTION) as usize);
        (x < width && y < height).then(|| y * width + x)
    }

    fn picked(&self, back: Matrix, size: [usize; 2], fill: Fill) -> Result<Image> {
        let (blank, old) = (self.pixel(|channel| self.fill_level(fill, channel).into())?, self.size());
        let blank = blank.as_bytes();
        self.remade(size, |source, out| {
            back.for_each_line(size, |y, line| {
                unrolled(
                    blank.len(),
                    #[inline(always)]
                    |bytes| {
                        for (out, &at) in out[y * size[1] * bytes..].chunks_exact_mut(bytes).zip(line) {
                            let pixel = Image::nearest_to(at, old).map_or(blank, |at| &source[at * bytes..]);
                            out.copy_from_slice(&pixel[..bytes]);
                        }
                    },
                )
            })
        })
    }

    /// At the edges OpenCV blends with the fill, and Pillow repeats the last pixel.
    fn blend<T: Sample, const N: usize>(
        &self,
        source: &[T],
        out: &mut [T],
        (back, size): (Matrix, [usize; 2]),
        weights: &Weights<N>,
        fill: Fill,
    ) {
        let ([height, width], bias, is_array) = (self.size(), self.bias(), self.style == Style::Array);
        let dropped = FRACTION - weights.len().ilog2();
        let blank: Vec<f32> = (0..self.channels()).map(|channel| self.fill_level(fill, channel).into()).collect();
        back.for_each_line(size, |y, line| {
            unrolled(
                blank.len(),
                #[inline(always)]
                |channels| {
                    for (out, &at) in out[y * size[1] * channels..].chunks_exact_mut(channels).zip(line) {
                        let rounded = at.map(|at| at + (1 << dropped >> 1));
                        let [left, top] = rounded.map(|at| (at >> FRACTION) + 1 - N as i64 / 2);
                        let [across, down] = rounded.map(|at| weights[((at & (ONE - 1)) >> dropped) as usize]);
                        let sum = |sample: &dyn Fn(usize, usize) -> f32| -> f32 {
                            (0..N).map(|j| down[j] * (0..N).map(|i| across[i] * sample(j, i)).sum::<f32>()).sum()
                        };
                        let [right, bottom] = [width, height].map(|len| len as i64 - N as i64);
                        if (0..=right).contains(&left) && (0..=bottom).contains(&top) {
                            let first = (top as usize * width + left as usize) * channels;
                            let rows: [_; N] =
                                std::array::from_fn(|j| &source[first + j * width * channels..][..N * channels]);
                            for (channel, out) in out.iter_mut().enumerate() {
                                let mut total = 0.0;
                                for (row, down) in rows.iter().zip(down) {
                                    let part = |i: usize| across[i] * row[i * channels + channel].get();
                                    total += down * (1..N).fold(part(0), |sum, i| sum + part(i));
                                }
                                *out = T::put(total, bias + SLACK);
                            }
                            continue;
                        }
                        let touches = (1 - N as i64..width as i64).contains(&left)
                            && (1 - N as i64..height as i64).contains(&top);
                        let is_covered =
                            if is_array { touches } else { Image::nearest_to(at, [height, width]).is_some() };
                        for (channel, out) in out.iter_mut().enumerate() {
                            let sample = |j: usize, i: usize| {
                                let (y, x) = (top + j as i64, left + i as i64);
                                let (row, column) = (y.clamp(0, height as i64 - 1), x.clamp(0, width as i64 - 1));
                                let level = source[(row as usize * width + column as usize) * channels + channel];
                                if is_array && (row, column) != (y, x) { blank[channel] } else { level.get() }
                            };
                            *out = T::put(if is_covered { sum(&sample) } else { blank[channel] }, bias + SLACK);
                        }
                    }
                },
            )
        })
    }

    /// Turns anticlockwise around `centre`, or around the middle.
    pub(super) fn rotated(&self, degrees: f64, expand: bool, centre: Option<[f64; 2]>, how: Sampler) -> Result<Image> {
        let (turn, [height, width]) = (Matrix::affine(-degrees, 1.0, [0.0; 2]), self.size().map(|len| len as f64));
        // Pillow measures from the corner of the first pixel.
        let centre = centre.map(|at| at.map(|at| if self.style == Style::Array { at } else { at - 0.5 }));
        let turn_around = turn.around(centre.unwrap_or(self.centre()));
        if !expand {
            return self.warped(turn_around, self.size(), how);
        }
        let [(new_width, x), (new_height, y)] = [(turn.0[0], width), (turn.0[1], height)].map(|([a, b, _], old)| {
            let extent = a.abs() * width + b.abs() * height;
            let covered = ((old + extent) / 2.0 - 1e-9).ceil() - ((old - extent) / 2.0 + 1e-9).floor();
            let is_quarter_turn = (a * b).abs() < 1e-12;
            match self.style {
                _ if is_quarter_turn => (extent.round(), (extent.round() - old) / 2.0),
                Style::Array => (extent.round(), (extent - old) / 2.0),
                _ => (covered, (covered - old) / 2.0),
            }
        });
        self.warped(turn_around.then(Matrix::shift([x, y])), [new_height as usize, new_width as usize], how)
    }

    /// Maps the image around its centre, and then moves it by shares of its width and height.
    fn mapped(&self, map: Matrix, [x, y]: [f64; 2], sampler: Sampler) -> Result<Image> {
        let shift = [x * self.size()[1] as f64, y * self.size()[0] as f64];
        let shift = if self.style == Style::Array { shift } else { shift.map(f64::round_ties_even) };
        self.warped(map.around(self.centre()).then(Matrix::shift(shift)), self.size(), sampler)
    }

    fn in_perspective(&self, map: Matrix, sampler: Sampler) -> Result<Image> {
        self.warped(if self.style == Style::Array { map } else { map.around([-0.5; 2]) }, self.size(), sampler)
    }
}

/// The ranges from which the parts of an affine map are drawn. Pairs of ranges are horizontal first.
#[derive(Clone, Copy, Debug)]
pub struct AffineRanges {
    pub degrees: [f64; 2],
    pub translate: [[f64; 2]; 2],
    pub scale: [f64; 2],
    pub shear: [[f64; 2]; 2],
}

fn share(name: &str, value: f64) -> Result<f64> {
    rules::within(name, value, -1.0..=1.0)
}

impl Transform {
    /// Turns anticlockwise. With `expand`, the result grows to hold the whole image.
    pub fn rotate(degrees: f64, expand: bool, centre: Option<[f64; 2]>, sampler: Sampler) -> Result<Transform> {
        let (degrees, sampler) = (rules::number("degrees", degrees)?, sampler.checked()?);
        Ok(Transform::of_pixels("Rotate", move |image, _| image.rotated(degrees, expand, centre, sampler)))
    }

    pub fn random_rotation(
        degrees: [f64; 2],
        expand: bool,
        centre: Option<[f64; 2]>,
        how: Sampler,
    ) -> Result<Transform> {
        let (degrees, how) = (rules::bounds("degrees", degrees, rules::number)?, how.checked()?);
        Ok(Transform::of_image("RandomRotation", move |image, rng| {
            image.rotated(uniform(rng, degrees), expand, centre, how)
        }))
    }

    /// Shears, turns clockwise and scales around the centre, and then moves by shares of the width and height.
    pub fn affine(degrees: f64, translate: [f64; 2], scale: f64, shear: [f64; 2], how: Sampler) -> Result<Transform> {
        let angle = |name, value| rules::within(name, value, -180.0..=180.0);
        let shear = [angle("shear", shear[0])?, angle("shear", shear[1])?];
        let map = Matrix::affine(angle("degrees", degrees)?, rules::positive("scale", scale)?, shear);
        let (translate, how) = ([share("translate", translate[0])?, share("translate", translate[1])?], how.checked()?);
        Ok(Transform::of_pixels("Affine", move |image, _| image.mapped(map, translate, how)))
    }

    pub fn random_affine(ranges: AffineRanges, sampler: Sampler) -> Result<Transform> {
        let (AffineRanges { degrees, translate, scale, shear }, sampler) = (ranges, sampler.checked()?);
        rules::bounds("degrees", degrees, rules::number)?;
        rules::positive("scale", rules::bounds("scale", scale, rules::not_negative)?[1])?;
        for axis in 0..2 {
            rules::bounds("translate", translate[axis], share).and(rules::bounds(
                "shear",
                shear[axis],
                rules::number,
            ))?;
        }
        Ok(Transform::of_image("RandomAffine", move |image, rng| {
            let map =
                Matrix::affine(uniform(rng, degrees), uniform(rng, scale), shear.map(|range| uniform(rng, range)));
            image.mapped(map, translate.map(|range| uniform(rng, range)), sampler)
        }))
    }

    /// Moves four points, each x and y, to four others.
    pub fn perspective(start: [[f64; 2]; 4], end: [[f64; 2]; 4], interpolation: Interpolation) -> Result<Transform> {
        let sampler = Sampler { interpolation, fill: [0; 3] }.checked()?;
        let Some(map) = Matrix::between(start, end) else {
            fail!(Value, "no three points may lie on one line, got {start:?} and {end:?}");
        };
        Ok(Transform::of_image("Perspective", move |image, _| image.in_perspective(map, sampler)))
    }

    /// Moves each corner inwards, by up to `distortion` of the way to the centre along each axis.
    pub fn random_perspective(distortion: f64, prob: f64, interpolation: Interpolation) -> Result<Transform> {
        rules::probability("distortion_scale", distortion)?;
        let sampler = Sampler { interpolation, fill: [0; 3] }.checked()?;
        let always = Transform::of_image("", move |image, rng| {
            let ([height, width], sides) = (image.size(), [[0, 0], [1, 0], [1, 1], [0, 1]]);
            let mut corners = |distortion: f64| {
                sides.map(|far| {
                    [(far[0], width), (far[1], height)].map(|(far, len)| {
                        let inwards = rng.usize(..=(distortion * ((len - 1) / 2) as f64) as usize);
                        (if far == 1 { len - 1 - inwards } else { inwards }) as f64
                    })
                })
            };
            match Matrix::between(corners(0.0), corners(distortion)) {
                Some(map) => image.in_perspective(map, sampler),
                None => Ok(image),
            }
        });
        always.sometimes("RandomPerspective", prob, true)
    }
}
