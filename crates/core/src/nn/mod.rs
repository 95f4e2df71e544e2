//! The arithmetic of neural networks: activations, layers, losses, initial values and optimizer steps.
//!
//! Nothing here owns a parameter. Convolution, pooling and normalisation in two dimensions are in [`crate::ops`].

mod activation;
mod attention;
mod clip;
mod ctc;
mod dropout;
mod embedding;
mod initializer;
mod layer;
mod loss;
mod margin;
mod normalization;
mod optimizer;
mod patches;
mod pooling;
mod resize;
mod schedule;
mod volume;
mod warp;

pub use activation::*;
pub use attention::*;
pub use clip::*;
pub use ctc::*;
pub use dropout::*;
pub use embedding::*;
pub use initializer::*;
pub use layer::*;
pub use loss::*;
pub use margin::*;
pub use normalization::*;
pub use optimizer::*;
pub use patches::*;
pub use pooling::*;
pub use resize::*;
pub use schedule::*;
pub use volume::*;
pub use warp::*;
