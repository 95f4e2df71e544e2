//! Checkpoints: named tensors and strings, in MindSpore's `.ckpt` format or as safetensors.

mod ckpt;
mod restore;
mod safetensors;

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use rustspore_core::{Array, DType, Error, Result, Tensor, ensure};

pub use restore::{Unmatched, restore};

use crate::files::{self, Fault};

/// The longest name, in bytes.
const MAX_NAME: usize = 1 << 16;

/// What a checkpoint holds under one name.
#[derive(Clone, Debug)]
pub enum Item {
    Tensor(Tensor),
    Text(String),
}

impl From<Tensor> for Item {
    fn from(tensor: Tensor) -> Self {
        Item::Tensor(tensor)
    }
}

pub type Entry = (String, Item);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Ckpt,
    Safetensors,
}

impl Format {
    /// Safetensors for a name with that extension, and otherwise `.ckpt`.
    pub fn of(path: &Path) -> Format {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("safetensors") => Format::Safetensors,
            _ => Format::Ckpt,
        }
    }
}

/// What a file held.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub entries: Vec<Entry>,
    /// Whether the file has a CRC-32. If so, it has been verified.
    pub has_checksum: bool,
}

/// Decides by its name whether an entry is loaded.
pub type Filter<'a> = &'a mut dyn FnMut(&str) -> Result<bool>;

/// Writes `entries` to `path`, with a CRC-32 if `checksum` is set. A failure leaves an earlier file as it was.
pub fn save(path: impl AsRef<Path>, entries: &[Entry], format: Format, checksum: bool) -> Result<()> {
    let mut names = HashSet::new();
    for (name, _) in entries {
        ensure!(name.len() <= MAX_NAME, Value, "a name can have at most {MAX_NAME} bytes, got {}", name.len());
        ensure!(names.insert(name), Value, "each name must be saved once, got '{name}' for two different values");
    }
    files::replace(path.as_ref(), |draft| match format {
        Format::Ckpt => ckpt::write(draft, entries, checksum),
        Format::Safetensors => safetensors::write(draft, entries, checksum),
    })
}

/// Reads the entries of the file at `path` that `wanted` accepts.
pub fn load(path: impl AsRef<Path>, format: Format, wanted: Filter) -> Result<Checkpoint> {
    let path = path.as_ref();
    read(File::open(path).map_err(|error| Fault::from(error).in_file("read", path))?, path, format, wanted)
}

/// Like [`load`], from any stream. Errors call it `name`.
pub fn read(stream: impl Read + Seek, name: &Path, format: Format, wanted: Filter) -> Result<Checkpoint> {
    match format {
        Format::Ckpt => ckpt::read(stream, wanted),
        Format::Safetensors => safetensors::read(stream, wanted),
    }
    .map_err(|fault| fault.in_file("read", name))
}

fn row_major(tensor: &Tensor) -> Result<Array> {
    Ok(tensor.array()?.contiguous()?)
}

/// A tensor whose bytes `fill` reads. The caller has checked that the file holds that many.
fn read_tensor(
    dtype: DType,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<(), Fault>,
) -> Result<Tensor, Fault> {
    rustspore_core::check::shape(shape).map_err(|error| Fault::Corrupt(error.to_string()))?;
    let mut filled = Ok(());
    let array = Array::from_bytes_with(dtype, shape, |bytes| {
        filled = fill(bytes);
        Ok::<_, Error>(())
    })?;
    filled?;
    Ok(Tensor::from_array(array)?)
}
