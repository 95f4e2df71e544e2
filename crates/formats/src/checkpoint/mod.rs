//! Checkpoints: named tensors and strings, in MindSpore's `.ckpt` format or as safetensors.

mod ckpt;
mod restore;
mod safetensors;

use std::collections::HashSet;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use rustspore_core::{Array, DType, Error, Result, Tensor, ensure};

pub use restore::{Unmatched, restore};

use crate::cipher::Key;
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

fn check_names(entries: &[Entry]) -> Result<()> {
    let mut names = HashSet::new();
    for (name, _) in entries {
        ensure!(name.len() <= MAX_NAME, Value, "a name can have at most {MAX_NAME} bytes, got {}", name.len());
        ensure!(names.insert(name), Value, "each name must be saved once, got '{name}' for two different values");
    }
    Ok(())
}

/// Writes `entries` to `path`, with a CRC-32 if `checksum` is set. A failure leaves an earlier file as it was.
pub fn save(path: impl AsRef<Path>, entries: &[Entry], format: Format, checksum: bool) -> Result<()> {
    check_names(entries)?;
    files::replace(path.as_ref(), |draft| match format {
        Format::Ckpt => ckpt::write(draft, entries, checksum, None),
        Format::Safetensors => safetensors::write(draft, entries, checksum),
    })
}

/// Like [`save`], as an encrypted `.ckpt`.
pub fn save_encrypted(path: impl AsRef<Path>, entries: &[Entry], key: &Key) -> Result<()> {
    check_names(entries)?;
    files::replace(path.as_ref(), |draft| ckpt::write(draft, entries, false, Some(key)))
}

/// Like [`load`], for an encrypted `.ckpt`. The whole file is decrypted in memory first.
pub fn load_encrypted(path: impl AsRef<Path>, key: &Key, wanted: Filter) -> Result<Checkpoint> {
    let mut attempt = || ckpt::read(Cursor::new(key.decrypt(std::fs::read(&path)?)?), wanted);
    attempt().map_err(|fault| fault.in_file("read", path.as_ref()))
}

/// Reads the entries of the file at `path` that `wanted` accepts.
pub fn load(path: impl AsRef<Path>, format: Format, wanted: Filter) -> Result<Checkpoint> {
    let path = path.as_ref();
    read(File::open(path).map_err(|error| Fault::from(error).in_file("read", path))?, path, format, wanted)
}

/// Like [`load`], from any stream. Errors call it `name`.
pub fn read(mut stream: impl Read + Seek, name: &Path, format: Format, wanted: Filter) -> Result<Checkpoint> {
    let mut attempt = || {
        let mut start = Vec::new();
        stream.rewind()?;
        stream.by_ref().take(16).read_to_end(&mut start)?;
        match format {
            Format::Ckpt => ckpt::read(&mut stream, wanted),
            Format::Safetensors => safetensors::read(&mut stream, wanted),
        }
        .map_err(|fault| fault.explained(&start))
    };
    attempt().map_err(|fault| fault.in_file("read", name))
}

fn row_major(tensor: &Tensor) -> Result<Array> {
    Ok(tensor.array()?.contiguous()?)
}

/// A tensor whose bytes `fill` reads. The caller has checked that the file holds that many.
pub(crate) fn read_tensor(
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
