//! Transforms of images and labels. They work on many rows at once, in the engine's ops.

mod resize;

use rustspore_core::check::Tuple;
use rustspore_core::{DType, Result, Tensor, ensure, fail, ops};

pub use resize::{Interpolation, Size};

use crate::{Chunk, Column, Rng, Row, Stage, Step, Value};

/// Steps that give the same results as `steps`, in fewer passes over the data.
pub fn fuse(steps: Vec<Step>) -> Vec<Step> {
    steps
}

impl From<Transform> for Step {
    fn from(transform: Transform) -> Step {
        std::sync::Arc::new(transform)
    }
}

impl Stage for Transform {
    fn apply(&self, mut row: Row, _: &mut Rng) -> Result<Row> {
        ensure!(row.len() == 1, Runtime, "{}: it takes one column, got {}", self.name(), row.len());
        let input = row.swap_remove(0).into_array().map_err(|error| error.in_call(self.name()))?;
        Ok(vec![Value::from_tensor(&Transform::apply(self, &Tensor::from_array(input)?)?)?])
    }

    fn apply_to_chunk(&self, chunk: Chunk, rngs: &mut [Rng]) -> Result<Chunk> {
        match &chunk.columns[..] {
            [Column::Stacked(Value::Array(stack))] => {
                Ok(Chunk { columns: vec![self.apply_to_rows(&Tensor::from_array(stack.clone())?)?.array()?.into()] })
            }
            _ => chunk.map_rows(|index, row| Stage::apply(self, row, &mut rngs[index])),
        }
    }
}

/// A function from one value to another. An image is height × width, or height × width × channels.
#[derive(Clone, Debug)]
pub struct Transform(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Rescale { factor: f64, shift: f64 },
    Normalize { mean: Tensor, std: Tensor, channels_last: bool },
    HwcToChw,
    ToTensor(DType),
    Resize(Size, Interpolation),
    Cast(DType),
    OneHot { classes: usize, smoothing: f64 },
}

impl Transform {
    /// `image * factor + shift`, as `F32`.
    pub fn rescale(factor: f64, shift: f64) -> Transform {
        Transform(Kind::Rescale { factor, shift })
    }

    /// `(image - mean) / std` as `F32`, with one mean and deviation for each channel or one for all.
    pub fn normalize(mean: &[f64], std: &[f64], channels_last: bool) -> Result<Transform> {
        let (means, stds) = (Tuple(mean), Tuple(std));
        ensure!(
            mean.len() == std.len() && !mean.is_empty(),
            Value,
            "'mean' and 'std' must have one number for each channel, got {means} and {stds}"
        );
        ensure!(mean.iter().all(|x| (0.0..=255.0).contains(x)), Value, "'mean' must be in [0, 255], got {means}");
        ensure!(std.iter().all(|&x| x > 0.0 && x <= 255.0), Value, "'std' must be in (0, 255], got {stds}");
        let shape: &[usize] = match (mean.len(), channels_last) {
            (1, _) => &[],
            (channels, true) => &[channels],
            (channels, false) => &[channels, 1, 1],
        };
        let tensor = |values| Tensor::from_slice(values, shape)?.cast(DType::F32);
        Ok(Transform(Kind::Normalize { mean: tensor(mean)?, std: tensor(std)?, channels_last }))
    }

    /// Moves the channels to the front. An image without that axis stays as it is.
    pub fn hwc_to_chw() -> Transform {
        Transform(Kind::HwcToChw)
    }

    /// Scales pixels from [0, 255] to [0, 1], and puts the channels in front.
    pub fn to_tensor(dtype: DType) -> Transform {
        Transform(Kind::ToTensor(dtype))
    }

    /// Resamples as OpenCV does, to within one level for integer pixels.
    pub fn resize(size: Size, interpolation: Interpolation) -> Result<Transform> {
        size.check()?;
        Ok(Transform(Kind::Resize(size, interpolation)))
    }

    pub fn cast(dtype: DType) -> Transform {
        Transform(Kind::Cast(dtype))
    }

    /// Replaces each label with a vector of `classes` numbers, and drops the labels' axes of length one. The
    /// result has the labels' dtype, or `F64` with `smoothing`.
    pub fn one_hot(classes: usize, smoothing: f64) -> Result<Transform> {
        ensure!((1..1 << 31).contains(&classes), Value, "'num_classes' must be in [1, 2**31), got {classes}");
        ensure!((0.0..=1.0).contains(&smoothing), Value, "'smoothing_rate' must be in [0, 1], got {smoothing}");
        Ok(Transform(Kind::OneHot { classes, smoothing }))
    }

    /// MindSpore's name for the transform.
    pub(crate) fn name(&self) -> &'static str {
        match self.0 {
            Kind::Rescale { .. } => "Rescale",
            Kind::Normalize { .. } => "Normalize",
            Kind::HwcToChw => "HWC2CHW",
            Kind::ToTensor(_) => "ToTensor",
            Kind::Resize(..) => "Resize",
            Kind::Cast(_) => "TypeCast",
            Kind::OneHot { .. } => "OneHot",
        }
    }

    /// Transforms one value.
    pub fn apply(&self, value: &Tensor) -> Result<Tensor> {
        self.apply_to_rows(&value.unsqueeze(0)?)?.squeeze(&[0])?.copy()
    }

    /// Transforms each slice of `rows` along its first axis.
    pub(crate) fn apply_to_rows(&self, rows: &Tensor) -> Result<Tensor> {
        ops::composite(self.name(), || match &self.0 {
            Kind::Rescale { factor, shift } => rows.cast(DType::F32)?.mul_add(*factor, *shift),
            Kind::Normalize { mean, std, channels_last } => normalize(rows, mean, std, *channels_last),
            Kind::HwcToChw => channels_first(rows),
            Kind::ToTensor(dtype) => {
                let scaled = rows.cast(if *dtype == DType::F64 { DType::F64 } else { DType::F32 })?.div(255.0)?;
                let images = channels_first(&scaled.cast(*dtype)?)?;
                if rows.rank() == 3 { images.unsqueeze(1) } else { Ok(images) }
            }
            Kind::Resize(size, interpolation) => resize::resize(rows, *size, *interpolation),
            Kind::Cast(dtype) => rows.cast(*dtype),
            Kind::OneHot { classes, smoothing } => one_hot(rows, *classes, *smoothing),
        })
    }
}

/// The shape of each row, which must be that of an image or of several.
fn image_shape(rows: &Tensor) -> Result<&[usize]> {
    let shape = &rows.shape()[1..];
    ensure!(shape.len() >= 2, Mismatch, "the image must have at least 2 axes, got shape {}", Tuple(shape));
    Ok(shape)
}

fn normalize(rows: &Tensor, mean: &Tensor, std: &Tensor, channels_last: bool) -> Result<Tensor> {
    let shape = image_shape(rows)?;
    let channels = if shape.len() == 2 { 1 } else { shape[shape.len() - if channels_last { 1 } else { 3 }] };
    ensure!(
        mean.size() == 1 || mean.size() == channels,
        Mismatch,
        "'mean' has {} numbers, but an image of shape {} in {} order has {channels} channels",
        mean.size(),
        Tuple(shape),
        if channels_last { "HWC" } else { "CHW" }
    );
    rows.cast(DType::F32)?.sub(mean)?.div(std)
}

fn channels_first(rows: &Tensor) -> Result<Tensor> {
    match image_shape(rows)? {
        [_, _] => Ok(rows.clone()),
        [_, _, _] => rows.permute(&[0, 3, 1, 2]),
        shape => fail!(Mismatch, "the image must have 2 or 3 axes, got shape {}", Tuple(shape)),
    }
}

fn one_hot(rows: &Tensor, classes: usize, smoothing: f64) -> Result<Tensor> {
    let dtype = rows.dtype();
    ensure!(dtype.is_integer(), Runtime, "the labels must have an integer dtype, got {dtype}");
    let labels = rows.to_vec::<i64>()?;
    if let Some(label) = labels.iter().find(|label| !(0..classes as i64).contains(label)) {
        fail!(Bounds, "the labels must be in [0, {}], got {label}", classes - 1);
    }
    let mut shape = vec![rows.shape()[0]];
    shape.extend(rows.shape()[1..].iter().filter(|&&len| len != 1).chain(&[1]));
    let is_class = Tensor::from_slice(&labels, &shape)?.eq(Tensor::iota(classes)?)?;
    if smoothing == 0.0 {
        return is_class.cast(dtype);
    }
    is_class.cast(DType::F64)?.mul_add(1.0 - smoothing, smoothing / classes as f64)
}
