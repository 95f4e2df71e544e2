//! Brightness, contrast, saturation, hue and sharpness.

use rustspore_core::random::Draw;
use rustspore_core::{DType, Result, ensure};

use super::frames::{Image, Sample, Style, compute};
use super::spaces::{hsv_to_rgb, rgb_to_hsv};
use crate::transforms::Transform;
use crate::transforms::rules::{self, uniform};

/// Moves `level` away from `base` by `factor`.
#[inline(always)]
fn stretched(level: f32, base: f32, factor: f32) -> f32 {
    base + factor * (level - base)
}

impl Image {
    /// The function from red, green and blue to grey. For 8 bits, it has OpenCV's or Pillow's integer weights.
    pub(super) fn luma(&self) -> impl Fn([f32; 3]) -> f32 + Copy + use<> {
        let is_whole = self.dtype() == DType::U8;
        let [red, green, blue] = match self.style {
            _ if !is_whole => [0.299, 0.587, 0.114],
            Style::Array => [9798.0, 19235.0, 3735.0].map(|weight: f32| weight / 32768.0),
            _ => [19595.0, 38470.0, 7471.0].map(|weight: f32| weight / 65536.0),
        };
        move |[r, g, b]| {
            let grey = red * r + green * g + blue * b;
            if is_whole { u8::put(grey, 0.5).get() } else { grey }
        }
    }

    /// Changes each pixel's colour. Alpha stays, and so does a grey picture.
    fn map_colors(self, bias: f32, change: impl Fn([f32; 3]) -> [f32; 3]) -> Result<Image> {
        let channels = self.channels();
        if channels < 3 && self.style != Style::Array {
            return Ok(self);
        }
        ensure!(matches!(channels, 3 | 4), Mismatch, "the image must have 3 channels, or 4 with alpha, got {channels}");
        #[inline(always)]
        fn each<T: Sample>(pixels: &mut [T], channels: usize, bias: f32, change: &impl Fn([f32; 3]) -> [f32; 3]) {
            for color in pixels.chunks_exact_mut(channels).filter_map(<[T]>::first_chunk_mut) {
                *color = change(color.map(T::get)).map(|level| T::put(level, bias));
            }
        }
        compute!(self, self.size(), |source, out| {
            out.copy_from_slice(source);
            if channels == 3 { each(out, 3, bias, &change) } else { each(out, 4, bias, &change) }
        })
    }

    pub(super) fn brightened(self, factor: f64) -> Result<Image> {
        self.map_levels(self.bias(), |level, _| level * factor as f32)
    }

    pub(super) fn contrasted(self, factor: f64) -> Result<Image> {
        let (channels, luma) = (self.channels(), self.luma());
        ensure!(channels <= 4, Mismatch, "the image must have at most 4 channels, got {channels}");
        fn total<T: Sample>(samples: &[T], channels: usize, luma: impl Fn([f32; 3]) -> f32) -> f64 {
            let grey = |pixel: &[T]| pixel.first_chunk().map_or(pixel[0].get(), |color| luma(color.map(T::get)));
            samples.chunks_exact(channels).map(|pixel| f64::from(grey(pixel))).sum()
        }
        let total = match self.dtype() {
            DType::U8 => total(self.pixels.as_bytes(), channels, luma),
            _ => total(self.cast(DType::F32)?.pixels.as_slice::<f32>(), channels, luma),
        };
        let mean = (total / (self.pixels.size() / channels) as f64) as f32;
        let mean = if self.style == Style::Array { mean } else { mean.round() };
        self.map_levels(self.bias(), |level, _| stretched(level, mean, factor as f32))
    }

    pub(super) fn saturated(self, factor: f64) -> Result<Image> {
        let (luma, bias) = (self.luma(), self.bias());
        self.map_colors(bias, |color| {
            let grey = luma(color);
            color.map(|level| stretched(level, grey, factor as f32))
        })
    }

    fn hue_shifted(self, turns: f64) -> Result<Image> {
        self.map_colors(0.5, |color| {
            let [hue, saturation, value] = rgb_to_hsv(color.map(f64::from));
            hsv_to_rgb([hue + turns, saturation, value]).map(|level| level as f32)
        })
    }

    /// Moves the image away from a smoothed one. The outermost pixels stay.
    pub(super) fn sharpened(self, factor: f64) -> Result<Image> {
        fn inner<T: Sample>(source: &[T], out: &mut [T], [line, step]: [usize; 2], factor: f32, bias: f32) {
            out.copy_from_slice(source);
            let mut columns = vec![0.0; line];
            for y in 1..source.len() / line - 1 {
                let [above, here, below] = [y - 1, y, y + 1].map(|y| &source[y * line..][..line]);
                for (((sum, a), b), c) in columns.iter_mut().zip(above).zip(here).zip(below) {
                    *sum = a.get() + b.get() + c.get();
                }
                let boxes = columns.iter().zip(&columns[step..]).zip(columns.get(2 * step..).unwrap_or_default());
                for ((out, level), ((a, b), c)) in out[y * line + step..].iter_mut().zip(&here[step..]).zip(boxes) {
                    let smooth = T::put((a + b + c + 4.0 * level.get()) / 13.0, 0.5);
                    *out = T::put(stretched(level.get(), smooth.get(), factor), bias);
                }
            }
        }
        let steps = [self.size()[1] * self.channels(), self.channels()];
        compute!(self, self.size(), |source, out| inner(source, out, steps, factor as f32, self.bias()))
    }
}

type Adjustment = fn(Image, f64) -> Result<Image>;

fn hue(name: &str, turns: f64) -> Result<f64> {
    rules::within(name, turns, -0.5..=0.5)
}

impl Transform {
    pub fn adjust_brightness(factor: f64) -> Result<Transform> {
        rules::not_negative("brightness_factor", factor)?;
        Ok(Transform::of_image("AdjustBrightness", move |image, _| image.brightened(factor)))
    }

    pub fn adjust_contrast(factor: f64) -> Result<Transform> {
        rules::not_negative("contrast_factor", factor)?;
        Ok(Transform::of_image("AdjustContrast", move |image, _| image.contrasted(factor)))
    }

    pub fn adjust_saturation(factor: f64) -> Result<Transform> {
        rules::not_negative("saturation_factor", factor)?;
        Ok(Transform::of_image("AdjustSaturation", move |image, _| image.saturated(factor)))
    }

    /// Turns the colour wheel by a share of a full turn.
    pub fn adjust_hue(turns: f64) -> Result<Transform> {
        hue("hue_factor", turns)?;
        Ok(Transform::of_image("AdjustHue", move |image, _| image.hue_shifted(turns)))
    }

    pub fn adjust_sharpness(factor: f64) -> Result<Transform> {
        rules::not_negative("sharpness_factor", factor)?;
        Ok(Transform::of_pixels("AdjustSharpness", move |image, _| image.sharpened(factor)))
    }

    fn random_adjustment(name: &'static str, degrees: [f64; 2], adjust: Adjustment) -> Result<Transform> {
        rules::bounds("degrees", degrees, rules::not_negative)?;
        Ok(Transform::of_image(name, move |image, rng| adjust(image, uniform(rng, degrees))))
    }

    pub fn random_saturation(degrees: [f64; 2]) -> Result<Transform> {
        Transform::random_adjustment("RandomColor", degrees, Image::saturated)
    }

    pub fn random_sharpness(degrees: [f64; 2]) -> Result<Transform> {
        Transform::random_adjustment("RandomSharpness", degrees, Image::sharpened)
    }

    /// Draws brightness, contrast, saturation and hue from their ranges, and adjusts them in a random order.
    pub fn random_color_adjust([brightness, contrast, saturation, turns]: [[f64; 2]; 4]) -> Result<Transform> {
        let factors = |name, range| rules::bounds(name, range, rules::not_negative);
        let all: [(Adjustment, _, _); 4] = [
            (Image::brightened, factors("brightness", brightness)?, 1.0),
            (Image::contrasted, factors("contrast", contrast)?, 1.0),
            (Image::saturated, factors("saturation", saturation)?, 1.0),
            (Image::hue_shifted, rules::bounds("hue", turns, hue)?, 0.0),
        ];
        Ok(Transform::of_image("RandomColorAdjust", move |image, rng| {
            let mut order = all;
            rng.shuffle(&mut order);
            let mut changing = order.into_iter().filter(|&(_, range, neutral)| range != [neutral; 2]);
            changing.try_fold(image, |image, (adjust, range, _)| adjust(image, uniform(rng, range)))
        }))
    }

    /// Adds noise along the principal components of ImageNet's colours, with deviation `alpha`, as AlexNet does.
    pub fn random_lighting(alpha: f64) -> Result<Transform> {
        const VALUES: [f64; 3] = [55.46, 4.794, 1.148];
        const VECTORS: [[f64; 3]; 3] =
            [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.814], [-0.5836, -0.6948, 0.4203]];
        rules::not_negative("alpha", alpha)?;
        Ok(Transform::of_image("RandomLighting", move |image, rng| {
            let channels = image.channels();
            ensure!(
                matches!(channels, 3 | 4),
                Mismatch,
                "the image must have 3 channels, or 4 with alpha, got {channels}"
            );
            let noise = Draw::fixed(rng.u64(..), 0).randn(&[3], DType::F64)?.to_vec::<f64>()?;
            let shifts = VECTORS.map(|row| (0..3).map(|at| row[at] * VALUES[at] * alpha * noise[at]).sum::<f64>());
            image.map_levels(0.5, |level, channel| level + shifts.get(channel).map_or(0.0, |&shift| shift as f32))
        }))
    }
}
