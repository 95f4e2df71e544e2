//! Sparse tensors, composed from gathers and scatters so that gradients flow to the stored values.
//!
//! Only [`Coo::to_dense`], [`Coo::from_dense`] and the products with dense matrices touch anything of a dense size.

mod arithmetic;
mod coo;
mod csr;

pub use coo::Coo;
pub use csr::Csr;

use crate::ops::gather::CheckIndices;
use crate::{DType, Result, Tensor};

/// `indices` as `I64`, with an error that names `call` if one is not in `0..size`.
fn checked(call: &'static str, indices: &Tensor, size: usize) -> Result<Tensor> {
    CheckIndices { from_end: false, ..CheckIndices::new(call, "indices", size) }.positions(&indices.detach()?)
}

/// `preferred`, unless that cannot hold `greatest`.
fn index_dtype(preferred: DType, greatest: usize) -> DType {
    let bits = 8 * preferred.size() as u32 - u32::from(preferred.is_signed());
    if greatest.checked_shr(bits).unwrap_or(0) == 0 { preferred } else { DType::I64 }
}
