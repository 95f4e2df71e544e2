//! Normalisation layers.

use super::{Members, Module, TrainFlag};
use crate::ops::{self, BatchNormState};
use crate::{DType, Result, Tensor};

/// Normalises each channel (axis 1): by the batch's statistics in training, and by their moving averages in
/// evaluation. It serves for MindSpore's `BatchNorm1d` and `BatchNorm2d`.
#[derive(Debug)]
pub struct BatchNorm {
    /// The scale of each channel.
    pub gamma: Tensor,
    /// The shift of each channel.
    pub beta: Tensor,
    /// The moving average of the batches' means.
    pub moving_mean: Tensor,
    /// The moving average of their unbiased variances.
    pub moving_variance: Tensor,
    /// The share of a moving average that each step keeps, as in MindSpore: 0.9 at first.
    pub momentum: f64,
    /// Added to the variance: 1e-5 at first.
    pub epsilon: f64,
    is_training: TrainFlag,
}

impl BatchNorm {
    /// A layer for inputs with this many channels.
    pub fn new(channels: usize) -> Result<BatchNorm> {
        let filled = |value: i32| Tensor::full(&[channels], value, DType::F32);
        Ok(BatchNorm {
            gamma: filled(1)?,
            beta: filled(0)?,
            moving_mean: filled(0)?,
            moving_variance: filled(1)?,
            momentum: 0.9,
            epsilon: 1e-5,
            is_training: TrainFlag::default(),
        })
    }
}

impl Module for BatchNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let BatchNorm { gamma, beta, moving_mean, moving_variance, .. } = self;
        let state = BatchNormState { gamma, beta, moving_mean, moving_variance };
        let update = self.is_training.is_set().then_some(1.0 - self.momentum);
        ops::named("BatchNorm", || ops::batch_norm(input, state, update, self.epsilon))
    }

    fn members<'a>(&'a self, members: &mut Members<'a>) {
        members.state("moving_mean", &self.moving_mean).state("moving_variance", &self.moving_variance);
        members.weight("gamma", &self.gamma).weight("beta", &self.beta).train_flag(&self.is_training);
    }
}

/// Normalises each sample over its last axes.
#[derive(Debug)]
pub struct LayerNorm {
    /// The scale, whose shape is that of the normalised axes.
    pub gamma: Tensor,
    /// The shift.
    pub beta: Tensor,
    /// Added to the variance: 1e-7 at first.
    pub epsilon: f64,
}

impl LayerNorm {
    /// A layer for inputs whose shape ends with `shape`.
    pub fn new(shape: &[usize]) -> Result<LayerNorm> {
        Ok(LayerNorm {
            gamma: Tensor::ones(shape, DType::F32)?,
            beta: Tensor::zeros(shape, DType::F32)?,
            epsilon: 1e-7,
        })
    }
}

impl Module for LayerNorm {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let LayerNorm { gamma, beta, epsilon } = self;
        ops::named("LayerNorm", || super::layer_norm(input, gamma.shape(), Some(gamma), Some(beta), *epsilon))
    }

    fn members(&self, members: &mut Members) {
        members.weight("gamma", &self.gamma).weight("beta", &self.beta);
    }
}
