//! Transforms of images.

use pyo3::prelude::*;
use rustspore_core::{Alias, DType, Result, ensure, fail, runtime};
use rustspore_data::transforms::{
    self, AffineRanges, Axis, Border, ColorConversion, CropShape, Interpolation, Padding, Policy, ReadMode, Sampler,
    Size, Style,
};
use rustspore_data::{Step, Transform, Value};

use super::{OneOrMore, Several, enums};
use crate::arrays::Borrowed;
use crate::bind::{bind, done};
use crate::convert::{FromPython, broken_rule, from_python};
use crate::errors::Outcome;

/// A pixel's value.
#[derive(Clone, Copy)]
struct Level(u8);

struct ChannelsLast(bool);
struct Pads(bool);
struct Margins(Padding);

type Sides = Several<usize, 2>;
type Range = Several<f64, 2>;
type Color = Several<Level, 3>;

const fn conversion(from: usize, to: usize, swaps: bool) -> ColorConversion {
    ColorConversion { from, to, swaps }
}

enums! {
    Interpolation, "Inter" {
        "NEAREST" => Interpolation::Nearest,
        "ANTIALIAS" => Interpolation::Lanczos,
        "BILINEAR" => Interpolation::Linear,
        "BICUBIC" => Interpolation::Cubic,
        "AREA" => Interpolation::Area,
        "PILCUBIC" => Interpolation::PillowCubic,
    }
    Border, "Border" {
        "CONSTANT" => Border::Constant([0; 3]),
        "EDGE" => Border::Edge,
        "REFLECT" => Border::Reflect,
        "SYMMETRIC" => Border::Symmetric,
    }
    Policy, "AutoAugmentPolicy" {
        "IMAGENET" => Policy::ImageNet,
        "CIFAR10" => Policy::Cifar10,
        "SVHN" => Policy::Svhn,
    }
    ReadMode, "ImageReadMode" {
        "UNCHANGED" => ReadMode::Unchanged,
        "GRAYSCALE" => ReadMode::Grayscale,
        "COLOR" => ReadMode::Color,
    }
    ChannelsLast, "ImageBatchFormat" {
        "NHWC" => ChannelsLast(true),
        "NCHW" => ChannelsLast(false),
    }
    Pads, "SliceMode" {
        "PAD" => Pads(true),
        "DROP" => Pads(false),
    }
    ColorConversion, "ConvertMode" {
        "COLOR_BGR2BGRA" => conversion(3, 4, false),
        "COLOR_BGRA2BGR" => conversion(4, 3, false),
        "COLOR_BGR2RGBA" => conversion(3, 4, true),
        "COLOR_RGBA2BGR" => conversion(4, 3, true),
        "COLOR_BGR2RGB" => conversion(3, 3, true),
        "COLOR_BGRA2RGBA" => conversion(4, 4, true),
        "COLOR_BGR2GRAY" => conversion(3, 1, true),
        "COLOR_RGB2GRAY" => conversion(3, 1, false),
        "COLOR_GRAY2BGR" => conversion(1, 3, false),
        "COLOR_GRAY2BGRA" => conversion(1, 4, false),
        "COLOR_BGRA2GRAY" => conversion(4, 1, true),
        "COLOR_RGBA2GRAY" => conversion(4, 1, false),
    }
}

fn level(object: &Bound<'_, PyAny>) -> Outcome<Option<Level>> {
    let narrow = |level: i64| level.try_into().map(Level).map_err(|_| broken_rule("must be in [0, 255]", object));
    i64::from_python(object)?.map(narrow).transpose()
}

fn size(object: &Bound<'_, PyAny>) -> Outcome<Option<Size>> {
    Ok(OneOrMore::from_python(object)?.and_then(|sides| match sides.0[..] {
        [side] => Some(Size::Shorter(side)),
        [height, width] => Some(Size::Exact(height, width)),
        _ => None,
    }))
}

fn margins(object: &Bound<'_, PyAny>) -> Outcome<Option<Margins>> {
    let all_four = |OneOrMore(widths): OneOrMore<usize>| match widths.len() {
        len @ (1 | 2 | 4) => Ok(Margins(std::array::from_fn(|side| widths[side % len]))),
        _ => Err(broken_rule("must have 2 or 4 numbers", object)),
    };
    OneOrMore::from_python(object)?.map(all_four).transpose()
}

from_python! {
    Level, "int", |object| level(object);
    Size, Sides::hint(), |object| size(object);
    Margins, "int | Sequence[int]", |object| margins(object);
}

fn border(mode: Border, fill: Color) -> Border {
    if let Border::Constant(_) = mode { Border::Constant(fill.values.map(|level| level.0)) } else { mode }
}

fn sampler(interpolation: Interpolation, fill: Color) -> Sampler {
    Sampler { interpolation, fill: fill.values.map(|level| level.0) }
}

/// One number is a distance from `centre`, which stops at `least`.
fn around(name: &str, range: Range, centre: f64, least: f64) -> Result<[f64; 2]> {
    let Several { values: [distance, _], is_one: true } = range else { return Ok(range.values) };
    ensure!(distance >= 0.0, Value, "'{name}' must not be negative, got {distance}");
    Ok([(centre - distance).max(least), centre + distance])
}

fn angles(name: &str, range: Range) -> Result<[f64; 2]> {
    around(name, range, 0.0, f64::NEG_INFINITY)
}

/// A horizontal range, and maybe a vertical one.
fn two_ranges(name: &str, numbers: &[f64]) -> Result<[[f64; 2]; 2]> {
    match *numbers {
        [a, b] => Ok([[a, b], [0.0; 2]]),
        [a, b, c, d] => Ok([[a, b], [c, d]]),
        _ => fail!(Type, "'{name}' must have 2 or 4 numbers, got {numbers:?}"),
    }
}

fn affine_ranges(
    degrees: Range,
    translate: Option<Vec<f64>>,
    scale: Option<[f64; 2]>,
    shear: Option<OneOrMore<f64>>,
) -> Result<AffineRanges> {
    let shear = match shear.map_or(vec![0.0], |shear| shear.0)[..] {
        [most] => [angles("shear", Several { values: [most; 2], is_one: true })?, [0.0; 2]],
        ref numbers => two_ranges("shear", numbers)?,
    };
    let translate = two_ranges("translate", &translate.unwrap_or(vec![0.0; 2]))?;
    Ok(AffineRanges { degrees: angles("degrees", degrees)?, translate, scale: scale.unwrap_or([1.0; 2]), shear })
}

fn shape(scale: [f64; 2], ratio: [f64; 2], attempts: usize) -> CropShape {
    CropShape { scale, ratio, attempts }
}

fn auto_contrasting(cutoff: f64, ignore: Option<OneOrMore<Level>>) -> Result<Transform> {
    Transform::auto_contrast(cutoff, ignore.iter().flat_map(|levels| &levels.0).map(|level| level.0).collect())
}

fn shared(value: Value) -> Result<Alias> {
    Ok(value.into_array()?.alias())
}

fn encoded(image: Value, level: isize, encode: fn(Value, isize) -> Result<Vec<u8>>) -> Result<Alias> {
    shared(Value::from_bytes(&runtime::blocking(image.shape().iter().product(), || encode(image, level))?)?)
}

fn decoded(bytes: Value, mode: ReadMode) -> Result<Alias> {
    let bytes = bytes.into_array()?;
    Ok(runtime::blocking(usize::MAX, || transforms::read_image(bytes.as_bytes(), mode))?.alias())
}

bind! {
    mod vision;
    read_image(contents: Value, mode: ReadMode) => decoded(contents, mode);
    encode_jpeg(image: Value, quality: isize) => encoded(image, quality, transforms::encode_jpeg);
    encode_png(image: Value, compression_level: isize) => encoded(image, compression_level, transforms::encode_png);

    decode as "Decode"(to_pil: bool) => done(Transform::decode(if to_pil { Style::Pillow } else { Style::Array }));
    to_picture() => done(Transform::to_picture());
    to_tensor(output_type: DType) => done(Transform::to_tensor(output_type));
    hwc_to_chw() => done(Transform::hwc_to_chw());
    rescale as "Rescale"(rescale: f64, shift: f64) => done(Transform::rescale(rescale, shift));
    normalize as "Normalize"(mean: Vec<f64>, std: Vec<f64>, is_hwc: bool) => Transform::normalize(&mean, &std, is_hwc);
    normalize_pad as "NormalizePad"(mean: Vec<f64>, std: Vec<f64>, dtype: String, is_hwc: bool) => match &*dtype {
        "float32" => Transform::normalize_pad(&mean, &std, DType::F32, is_hwc),
        "float16" => Transform::normalize_pad(&mean, &std, DType::F16, is_hwc),
        other => fail!(Value, "'dtype' must be 'float32' or 'float16', got '{other}'"),
    };
    convert_color as "ConvertColor"(convert_mode: ColorConversion) => done(Transform::convert_color(convert_mode));
    grayscale as "Grayscale"(num_output_channels: usize) => Transform::grayscale(num_output_channels);
    random_grayscale as "RandomGrayscale"(prob: f64) => Transform::random_grayscale(prob);
    rgb_to_hsv as "RgbToHsv"(is_hwc: bool) => done(Transform::rgb_to_hsv(is_hwc));
    hsv_to_rgb as "HsvToRgb"(is_hwc: bool) => done(Transform::hsv_to_rgb(is_hwc));
    linear_transformation as "LinearTransformation"(transformation_matrix: Borrowed, mean_vector: Borrowed) =>
        Transform::linear_transformation(transformation_matrix.copied()?, mean_vector.copied()?);

    resize as "Resize"(size: Size, interpolation: Interpolation) => Transform::resize(size, interpolation);
    random_resize as "RandomResize"(size: Size) => Transform::random_resize(size);
    crop as "Crop"(coordinates: [usize; 2], size: Sides) => Transform::crop(coordinates, size.values);
    center_crop as "CenterCrop"(size: Sides) => Transform::center_crop(size.values);
    resized_crop as "ResizedCrop"(
        top: usize, left: usize, height: usize, width: usize, size: Sides, interpolation: Interpolation
    ) => Transform::resized_crop([top, left], [height, width], size.values, interpolation);
    random_crop as "RandomCrop"(
        size: Sides, padding: Margins, pad_if_needed: bool, fill_value: Color, padding_mode: Border
    ) => Transform::random_crop(size.values, padding.0, pad_if_needed, border(padding_mode, fill_value));
    random_resized_crop as "RandomResizedCrop"(
        size: Sides, scale: [f64; 2], ratio: [f64; 2], interpolation: Interpolation, max_attempts: usize
    ) => Transform::random_resized_crop(size.values, shape(scale, ratio, max_attempts), interpolation);
    random_crop_decode_resize as "RandomCropDecodeResize"(
        size: Sides, scale: [f64; 2], ratio: [f64; 2], interpolation: Interpolation, max_attempts: usize
    ) => Transform::random_crop_decode_resize(size.values, shape(scale, ratio, max_attempts), interpolation);
    pad as "Pad"(padding: Margins, fill_value: Color, padding_mode: Border) =>
        Transform::pad(padding.0, border(padding_mode, fill_value));
    pad_to_size as "PadToSize"(size: Sides, offset: Option<Sides>, fill_value: Color, padding_mode: Border) =>
        Transform::pad_to_size(size.values, offset.map(|at| at.values), border(padding_mode, fill_value));
    five_crop as "FiveCrop"(size: Sides) => Transform::five_crop(size.values, None);
    ten_crop as "TenCrop"(size: Sides, use_vertical_flip: bool) =>
        Transform::five_crop(size.values, Some(if use_vertical_flip { Axis::Vertical } else { Axis::Horizontal }));
    slice_patches as "SlicePatches"(num_height: usize, num_width: usize, slice_mode: Pads, fill_value: Level) =>
        Transform::slice_patches([num_height, num_width], slice_mode.0.then_some(fill_value.0));

    horizontal_flip() => done(Transform::flip(Axis::Horizontal));
    vertical_flip() => done(Transform::flip(Axis::Vertical));
    random_horizontal_flip as "RandomHorizontalFlip"(prob: f64) => Transform::random_flip(Axis::Horizontal, prob);
    random_vertical_flip as "RandomVerticalFlip"(prob: f64) => Transform::random_flip(Axis::Vertical, prob);
    rotate as "Rotate"(
        degrees: f64, resample: Interpolation, expand: bool, center: Option<[f64; 2]>, fill_value: Color
    ) => Transform::rotate(degrees, expand, center, sampler(resample, fill_value));
    random_rotation as "RandomRotation"(
        degrees: Range, resample: Interpolation, expand: bool, center: Option<[f64; 2]>, fill_value: Color
    ) => Transform::random_rotation(angles("degrees", degrees)?, expand, center, sampler(resample, fill_value));
    affine as "Affine"(
        degrees: f64, translate: [f64; 2], scale: f64, shear: Range, resample: Interpolation, fill_value: Color
    ) => {
        let shear = if shear.is_one { [shear.values[0], 0.0] } else { shear.values };
        Transform::affine(degrees, translate, scale, shear, sampler(resample, fill_value))
    };
    random_affine as "RandomAffine"(
        degrees: Range, translate: Option<Vec<f64>>, scale: Option<[f64; 2]>, shear: Option<OneOrMore<f64>>,
        resample: Interpolation, fill_value: Color
    ) => Transform::random_affine(affine_ranges(degrees, translate, scale, shear)?, sampler(resample, fill_value));
    perspective as "Perspective"(
        start_points: [[f64; 2]; 4], end_points: [[f64; 2]; 4], interpolation: Interpolation
    ) => Transform::perspective(start_points, end_points, interpolation);
    random_perspective as "RandomPerspective"(distortion_scale: f64, prob: f64, interpolation: Interpolation) =>
        Transform::random_perspective(distortion_scale, prob, interpolation);

    adjust_brightness as "AdjustBrightness"(brightness_factor: f64) => Transform::adjust_brightness(brightness_factor);
    adjust_contrast as "AdjustContrast"(contrast_factor: f64) => Transform::adjust_contrast(contrast_factor);
    adjust_gamma as "AdjustGamma"(gamma: f64, gain: f64) => Transform::adjust_gamma(gamma, gain);
    adjust_hue as "AdjustHue"(hue_factor: f64) => Transform::adjust_hue(hue_factor);
    adjust_saturation as "AdjustSaturation"(saturation_factor: f64) => Transform::adjust_saturation(saturation_factor);
    adjust_sharpness as "AdjustSharpness"(sharpness_factor: f64) => Transform::adjust_sharpness(sharpness_factor);
    auto_contrast as "AutoContrast"(cutoff: f64, ignore: Option<OneOrMore<Level>>) => auto_contrasting(cutoff, ignore);
    equalize() => done(Transform::equalize());
    invert() => done(Transform::invert());
    posterize as "Posterize"(bits: usize) => Transform::posterize(bits);
    solarize as "Solarize"(threshold: Range) => Transform::solarize(threshold.values);
    gaussian_blur as "GaussianBlur"(kernel_size: Sides, sigma: Option<Range>) =>
        Transform::gaussian_blur(kernel_size.values, sigma.map_or([0.0; 2], |sigma| sigma.values));
    random_adjust_sharpness as "RandomAdjustSharpness"(degree: f64, prob: f64) =>
        Transform::adjust_sharpness(degree)?.sometimes("RandomAdjustSharpness", prob, false);
    random_auto_contrast as "RandomAutoContrast"(cutoff: f64, ignore: Option<OneOrMore<Level>>, prob: f64) =>
        auto_contrasting(cutoff, ignore)?.sometimes("RandomAutoContrast", prob, false);
    random_equalize as "RandomEqualize"(prob: f64) => Transform::equalize().sometimes("RandomEqualize", prob, false);
    random_invert as "RandomInvert"(prob: f64) => Transform::invert().sometimes("RandomInvert", prob, false);
    random_color as "RandomColor"(degrees: [f64; 2]) => Transform::random_saturation(degrees);
    random_sharpness as "RandomSharpness"(degrees: [f64; 2]) => Transform::random_sharpness(degrees);
    random_color_adjust as "RandomColorAdjust"(brightness: Range, contrast: Range, saturation: Range, hue: Range) =>
        Transform::random_color_adjust([
            around("brightness", brightness, 1.0, 0.0)?,
            around("contrast", contrast, 1.0, 0.0)?,
            around("saturation", saturation, 1.0, 0.0)?,
            angles("hue", hue)?,
        ]);
    random_lighting as "RandomLighting"(alpha: f64) => Transform::random_lighting(alpha);
    random_posterize as "RandomPosterize"(bits: Sides) => Transform::random_posterize(bits.values);
    random_solarize as "RandomSolarize"(threshold: [Level; 2]) => Transform::random_solarize(threshold.map(|at| at.0));

    erase as "Erase"(top: usize, left: usize, height: usize, width: usize, value: Several<f64, 3>) =>
        Transform::erase([top, left], [height, width], value.values);
    cut_out as "CutOut"(length: usize, num_patches: usize, is_hwc: bool) =>
        Transform::cut_out(length, num_patches, is_hwc);
    random_erasing as "RandomErasing"(
        prob: f64, scale: [f64; 2], ratio: [f64; 2], value: Option<Several<f64, 3>>, max_attempts: usize
    ) => Transform::random_erasing(prob, shape(scale, ratio, max_attempts), value.map(|value| value.values));
    auto_augment as "AutoAugment"(policy: Policy, interpolation: Interpolation, fill_value: Color) =>
        Transform::auto_augment(policy, sampler(interpolation, fill_value));
    rand_augment as "RandAugment"(
        num_ops: usize, magnitude: usize, num_magnitude_bins: usize, interpolation: Interpolation, fill_value: Color
    ) => Transform::rand_augment(num_ops, magnitude, num_magnitude_bins, sampler(interpolation, fill_value));
    trivial_augment_wide as "TrivialAugmentWide"(
        num_magnitude_bins: usize, interpolation: Interpolation, fill_value: Color
    ) => Transform::trivial_augment_wide(num_magnitude_bins, sampler(interpolation, fill_value));
    uniform_augment as "UniformAugment"(transforms: Vec<Step>, num_ops: usize) =>
        Transform::uniform_augment(transforms, num_ops);
    mix_up as "MixUp"(batch_size: usize, alpha: f64, is_single: bool) =>
        Transform::mix_up(batch_size, alpha, is_single);
    mix_up_batch as "MixUpBatch"(alpha: f64) => Transform::mix_up_batch(alpha);
    cut_mix_batch as "CutMixBatch"(image_batch_format: ChannelsLast, alpha: f64, prob: f64) =>
        Transform::cut_mix_batch(image_batch_format.0, alpha, prob);

    augment_boxes as "BoundingBoxAugment"(transform: Vec<Step>, ratio: f64) =>
        Transform::augment_boxes(Transform::compose(transform)?.into(), ratio);
    resize_with_boxes as "ResizeWithBBox"(size: Size, interpolation: Interpolation) =>
        Transform::resize(size, interpolation)?.with_boxes("ResizeWithBBox");
    random_resize_with_boxes as "RandomResizeWithBBox"(size: Size) =>
        Transform::random_resize(size)?.with_boxes("RandomResizeWithBBox");
    random_crop_with_boxes as "RandomCropWithBBox"(
        size: Sides, padding: Margins, pad_if_needed: bool, fill_value: Color, padding_mode: Border
    ) =>
        Transform::random_crop(size.values, padding.0, pad_if_needed, border(padding_mode, fill_value))?
            .with_boxes("RandomCropWithBBox");
    random_resized_crop_with_boxes as "RandomResizedCropWithBBox"(
        size: Sides, scale: [f64; 2], ratio: [f64; 2], interpolation: Interpolation, max_attempts: usize
    ) =>
        Transform::random_resized_crop(size.values, shape(scale, ratio, max_attempts), interpolation)?
            .with_boxes("RandomResizedCropWithBBox");
    random_horizontal_flip_with_boxes as "RandomHorizontalFlipWithBBox"(prob: f64) =>
        Transform::random_flip_with_boxes(Axis::Horizontal, prob);
    random_vertical_flip_with_boxes as "RandomVerticalFlipWithBBox"(prob: f64) =>
        Transform::random_flip_with_boxes(Axis::Vertical, prob);
}
