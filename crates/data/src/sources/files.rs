//! Steps that turn a column of paths into what the files hold.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use fastrand::Rng;
use rustspore_core::{Array, DType, Result, Scalar, fail};

use super::unreadable;
use crate::stage::Stage;
use crate::transforms::decode_audio;
use crate::value::{Row, Value};

fn contents(path: &Value) -> Result<Array> {
    let strings = path.clone().into_strings()?;
    let Some(bytes) = strings.iter().next() else { fail!(Runtime, "a path is needed, got {path:?}") };
    #[cfg(unix)]
    let path = PathBuf::from(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes));
    #[cfg(not(unix))]
    let path = PathBuf::from(&*String::from_utf8_lossy(bytes));
    let failed = |error| unreadable(&path, error);
    let mut file = File::open(&path).map_err(failed)?;
    let len = file.metadata().map_err(failed)?.len() as usize;
    Array::from_bytes_with(DType::U8, &[len], |bytes| file.read_exact(bytes).map_err(failed))
}

/// Gives the bytes of each column's file, as a vector of `U8`.
pub struct ReadFile;

impl Stage for ReadFile {
    fn apply(&self, row: Row, _: &mut Rng) -> Result<Row> {
        row.iter().map(|path| contents(path).map(Value::Array)).collect()
    }
}

/// Gives the samples of the file in the first column, and their rate in this dtype.
pub struct ReadAudio(pub DType);

impl Stage for ReadAudio {
    fn apply(&self, row: Row, _: &mut Rng) -> Result<Row> {
        let (samples, rate) = decode_audio(contents(&row[0])?.as_bytes())?;
        Ok(vec![samples.into(), Array::scalar(self.0, Scalar::Int(rate.into())).into()])
    }
}
