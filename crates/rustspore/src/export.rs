//! Exporting a network as ONNX or MindIR. [`Model`] loads and runs a MindIR file, whether it was written here, by
//! the Python package or by MindSpore.
//!
//! ```
//! use rustspore::export::{self, Input, Model};
//! use rustspore::nn::{Dense, Module};
//! use rustspore::{DType, Tensor};
//!
//! let (net, folder) = (Dense::new(3, 2)?, tempfile::tempdir().unwrap());
//! let input = Input::like(&Tensor::zeros(&[1, 3], DType::F32)?).with_free_axis(0, "batch")?;
//! let path = export::to_mindir(&net, input, folder.path().join("net.mindir"))?;
//!
//! let outputs = Model::load(path, None)?.run(&[Tensor::ones(&[5, 3], DType::F32)?])?;
//! assert_eq!(outputs[0].shape(), [5, 2]);
//! # Ok::<(), rustspore::Error>(())
//! ```

use std::path::{Path, PathBuf};

pub use rustspore_core::export::{Axis, Input, Nested, Program, trace};
pub use rustspore_formats::mindir::Model;
pub use rustspore_formats::model_files::ModelFiles;
pub use rustspore_formats::{mindir, onnx};

use crate::nn::Module;
use crate::ops::Recurrence;
use crate::{Result, Tensor};

fn program(net: &impl Module, input: Input, fused: &[Recurrence]) -> Result<Program> {
    let weights = Vec::from_iter(net.parameters().into_iter().map(|parameter| (parameter.name, parameter.tensor)));
    trace(&mut |inputs: &[Tensor]| net.forward(&inputs[0]).map(Nested::One), &[input], &weights, fused)
}

/// Writes `net` as ONNX. For several inputs or outputs, or to name them, use [`trace`] and [`onnx::encode`].
pub fn to_onnx(net: &impl Module, input: Input, path: impl AsRef<Path>) -> Result<PathBuf> {
    onnx::encode(&program(net, input, onnx::FUSED)?, path, &onnx::Options::default())?.write(None)
}

/// Writes `net` as MindIR, and gives the path to load, which differs from `path` past 1 GiB of weights.
pub fn to_mindir(net: &impl Module, input: Input, path: impl AsRef<Path>) -> Result<PathBuf> {
    mindir::encode(&program(net, input, mindir::FUSED)?, path)?.write(None)
}
