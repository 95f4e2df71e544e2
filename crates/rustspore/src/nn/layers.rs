//! Dense, convolution, pooling, embedding and dropout layers.

use rustspore_core::ensure;

use super::{Divisor, Initializer, Lookup, Members, Module, Padding, Sliding, TrainFlag};
use crate::random::Draw;
use crate::{DType, Result, Tensor, ops};

fn initial_weight(shape: &[usize]) -> Result<Tensor> {
    ensure!(!shape.contains(&0), Value, "each size must be positive, got a weight of shape {shape:?}");
    Initializer::WEIGHT.tensor(shape, DType::F32)
}

fn initial_bias(weight: &Tensor) -> Result<Tensor> {
    Initializer::bias(weight.shape())?.tensor(&weight.shape()[..1], DType::F32)
}

fn list_weight_and_bias(members: &mut Members, weight: &Tensor, bias: &Option<Tensor>) {
    members.weight("weight", weight);
    if let Some(bias) = bias {
        members.weight("bias", bias);
    }
}

/// `input @ weightᵀ + bias`, along the last axis.
#[derive(Debug)]
pub struct Dense {
    /// Outputs × inputs.
    pub weight: Tensor,
    /// One number for each output.
    pub bias: Option<Tensor>,
}

impl Dense {
    /// A layer with a bias.
    pub fn new(inputs: usize, outputs: usize) -> Result<Dense> {
        let Dense { weight, .. } = Dense::without_bias(inputs, outputs)?;
        Ok(Dense { bias: Some(initial_bias(&weight)?), weight })
    }

    /// A layer with only a weight.
    pub fn without_bias(inputs: usize, outputs: usize) -> Result<Dense> {
        ops::named("Dense", || Ok(Dense { weight: initial_weight(&[outputs, inputs])?, bias: None }))
    }
}

impl Module for Dense {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::named("Dense", || ops::linear(input, &self.weight, self.bias.as_ref()))
    }

    fn members(&self, members: &mut Members) {
        list_weight_and_bias(members, &self.weight, &self.bias);
    }
}

/// The settings of a [`Conv2d`]. As in MindSpore, the default pads to the same size and has no bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conv2dOptions {
    /// The step along the height and the width.
    pub stride: [usize; 2],
    /// The distance between the kernel's taps.
    pub dilation: [usize; 2],
    /// The zeros around the image.
    pub padding: Padding,
    /// Into how many independent runs the channels are cut.
    pub groups: usize,
    /// Whether each output channel has a bias.
    pub has_bias: bool,
}

impl Default for Conv2dOptions {
    fn default() -> Self {
        Conv2dOptions { stride: [1, 1], dilation: [1, 1], padding: Padding::Same, groups: 1, has_bias: false }
    }
}

/// A two-dimensional convolution.
#[derive(Debug)]
pub struct Conv2d {
    /// Outputs × inputs of a group × height × width.
    pub weight: Tensor,
    /// One number for each output channel.
    pub bias: Option<Tensor>,
    sliding: Sliding,
    groups: usize,
}

impl Conv2d {
    /// A layer from `inputs` channels to `outputs`, with a `kernel` of this height and width.
    pub fn new(inputs: usize, outputs: usize, kernel: [usize; 2], options: Conv2dOptions) -> Result<Conv2d> {
        let Conv2dOptions { stride, dilation, padding, groups, has_bias } = options;
        ops::named("Conv2d", || {
            ensure!(
                groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups),
                Value,
                "'groups' must divide the {inputs} input and {outputs} output channels, got {groups}"
            );
            let weight = initial_weight(&[outputs, inputs / groups, kernel[0], kernel[1]])?;
            let bias = has_bias.then(|| initial_bias(&weight)).transpose()?;
            Ok(Conv2d { weight, bias, sliding: Sliding { stride, dilation, padding, ..Sliding::default() }, groups })
        })
    }
}

impl Module for Conv2d {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::named("Conv2d", || ops::conv2d(input, &self.weight, self.bias.as_ref(), &self.sliding, self.groups))
    }

    fn members(&self, members: &mut Members) {
        list_weight_and_bias(members, &self.weight, &self.bias);
    }
}

/// The greatest value of each window.
#[derive(Clone, Copy, Debug)]
pub struct MaxPool2d {
    /// The window's height and width.
    pub kernel: [usize; 2],
    /// How the window moves.
    pub sliding: Sliding,
}

impl MaxPool2d {
    /// Square windows, without padding.
    pub fn new(kernel: usize, stride: usize) -> Self {
        MaxPool2d { kernel: [kernel; 2], sliding: Sliding { stride: [stride; 2], ..Sliding::default() } }
    }
}

impl Module for MaxPool2d {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::named("MaxPool2d", || super::max_pool(input, 2, self.kernel, &self.sliding))
    }

    fn members(&self, _: &mut Members) {}
}

/// The mean of each window.
#[derive(Clone, Copy, Debug)]
pub struct AvgPool2d {
    /// The window's height and width.
    pub kernel: [usize; 2],
    /// How the window moves.
    pub sliding: Sliding,
    /// Whether padding counts towards the mean.
    pub divisor: Divisor,
}

impl AvgPool2d {
    /// Square windows, without padding.
    pub fn new(kernel: usize, stride: usize) -> Self {
        let MaxPool2d { kernel, sliding } = MaxPool2d::new(kernel, stride);
        AvgPool2d { kernel, sliding, divisor: Divisor::Image }
    }
}

impl Module for AvgPool2d {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::named("AvgPool2d", || super::avg_pool(input, 2, self.kernel, &self.sliding, self.divisor))
    }

    fn members(&self, _: &mut Members) {}
}

/// Replaces each integer with its row of a table.
#[derive(Debug)]
pub struct Embedding {
    /// Rows × width. Its name in checkpoints is `embedding_table`.
    pub table: Tensor,
}

impl Embedding {
    /// A table of `rows` vectors with `width` elements.
    pub fn new(rows: usize, width: usize) -> Result<Embedding> {
        ops::named("Embedding", || Ok(Embedding { table: Initializer::EMBEDDING.tensor(&[rows, width], DType::F32)? }))
    }
}

impl Module for Embedding {
    fn forward(&self, ids: &Tensor) -> Result<Tensor> {
        ops::named("Embedding", || super::embedding(ids, &self.table, Lookup::default()))
    }

    fn members(&self, members: &mut Members) {
        members.weight("embedding_table", &self.table);
    }
}

/// In training, zeroes elements at random and scales the others up. In evaluation, it changes nothing.
#[derive(Debug)]
pub struct Dropout {
    p: f64,
    is_training: TrainFlag,
}

impl Dropout {
    /// `p` is the probability that an element is dropped.
    pub fn new(p: f64) -> Result<Dropout> {
        ensure!((0.0..1.0).contains(&p), Value, "Dropout: 'p' must be in [0, 1), got {p}");
        Ok(Dropout { p, is_training: TrainFlag::default() })
    }
}

impl Module for Dropout {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        if self.is_training.is_set() { super::dropout(input, self.p, Draw::fresh()) } else { input.copy() }
    }

    fn members<'a>(&'a self, members: &mut Members<'a>) {
        members.train_flag(&self.is_training);
    }
}

/// Joins all axes after the first into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flatten;

impl Module for Flatten {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::named("Flatten", || input.flatten(1, -1))
    }

    fn members(&self, _: &mut Members) {}
}
