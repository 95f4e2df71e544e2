//! The arithmetic of neural networks: activations, layers, losses, initial values and optimizer steps.
//!
//! Nothing here owns a parameter. Convolution, pooling and normalisation in two dimensions are in [`crate::ops`].

mod activation;
mod attention;
mod clip;
mod dropout;
mod embedding;
mod initializer;
mod layer;
mod loss;
mod optimizer;
mod schedule;

pub use activation::*;
pub use attention::*;
pub use clip::*;
pub use dropout::*;
pub use embedding::*;
pub use initializer::*;
pub use layer::*;
pub use loss::*;
pub use optimizer::*;
pub use schedule::*;
