//! Networks: the [`Module`] trait and its layers, and losses, activations and initializers as functions.
//!
//! Parameters are `F32`. Images are batch × channels × height × width.

mod activation;
mod layers;
mod module;
mod normalization;
mod sequential;

pub use activation::Activation;
pub use layers::{AvgPool2d, Conv2d, Conv2dOptions, Dense, Dropout, Embedding, Flatten, MaxPool2d};
pub use module::{Members, Module, Parameter, TrainFlag, load_parameters, save_parameters};
pub use normalization::{BatchNorm, LayerNorm};
pub use rustspore_core::nn::*;
pub use rustspore_core::ops::{Divisor, Padding, Sliding};
pub use sequential::Sequential;
