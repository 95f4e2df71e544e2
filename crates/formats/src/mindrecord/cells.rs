//! The two payloads of a row.

use rmpv::ValueRef;
use rustspore_core::{Array, DType, Error};

use super::header::{Field, Header, Kind};
use crate::files::{Fault, require};

/// What a row holds in one field.
pub enum Cell {
    Integer(i64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    /// Row-major, and of the field's dtype.
    Array(Array),
}

fn corrupt(field: &Field) -> Fault {
    Fault::Corrupt(format!("a row has no valid field '{}'", field.name))
}

/// A count, two bits for each number that tell its width, and the numbers.
fn narrowed(numbers: impl ExactSizeIterator<Item = i64>, out: &mut Vec<u8>) {
    out.extend((numbers.len() as u32).to_be_bytes());
    let widths = out.len();
    out.resize(widths + numbers.len().div_ceil(4), 0);
    for (at, number) in numbers.enumerate() {
        let code = [8, 16, 32].into_iter().filter(|bits| !matches!(number >> (bits - 1), 0 | -1)).count();
        out[widths + at / 4] |= (code as u8) << (6 - at % 4 * 2);
        out.extend_from_slice(&number.to_le_bytes()[..1 << code]);
    }
}

fn widened(bytes: &[u8], dtype: DType) -> Option<Vec<u8>> {
    let Some((count, rest)) = bytes.split_first_chunk() else { return bytes.is_empty().then(Vec::new) };
    let count = u32::from_be_bytes(*count) as usize;
    let (widths, mut rest) = rest.split_at_checked(count.div_ceil(4))?;
    let mut out = Vec::with_capacity(count.min(rest.len()) * dtype.size());
    for at in 0..count {
        let number = rest.split_off(..1usize << (widths[at / 4] >> (6 - at % 4 * 2) & 3))?;
        let mut wide = [(number[number.len() - 1] as i8 >> 7) as u8; 8];
        wide[..number.len()].copy_from_slice(number);
        out.extend_from_slice(&wide[..dtype.size()]);
    }
    Some(out)
}

impl Header {
    /// The raw and the blob payload of `cells`, of which there is one for each field.
    pub(super) fn encode(&self, cells: &[Cell]) -> Result<[Vec<u8>; 2], Fault> {
        let (mut entries, mut blobs) = (Vec::new(), Vec::new());
        for (field, cell) in self.fields.iter().zip(cells) {
            let value = match (field.blob, cell) {
                (None, Cell::Integer(number)) => ValueRef::from(*number),
                (None, Cell::Float(number)) => ValueRef::F64(*number),
                (None, Cell::Text(text)) => ValueRef::from(text.as_str()),
                (Some(place), _) => {
                    blobs.push((place, field, cell));
                    continue;
                }
                _ => return Err(corrupt(field)),
            };
            entries.push((ValueRef::from(field.name.as_str()), value));
        }
        // MindSpore expects something in both payloads.
        if entries.is_empty() {
            entries.push((ValueRef::from("id"), ValueRef::from(0)));
        }
        let (mut raw, mut blob) = (Vec::new(), vec![0; if blobs.is_empty() { 4 } else { 0 }]);
        rmpv::encode::write_value_ref(&mut raw, &ValueRef::Map(entries)).map_err(std::io::Error::other)?;
        blobs.sort_by_key(|&(place, ..)| place);
        let length_bytes = if self.blobs > 1 { 8 } else { 0 };
        for (_, field, cell) in blobs {
            let start = blob.len() + length_bytes;
            blob.resize(start, 0);
            match cell {
                Cell::Bytes(bytes) => blob.extend_from_slice(bytes),
                Cell::Array(array) => match array.dtype() {
                    DType::I32 if self.narrows => {
                        narrowed(array.as_slice::<i32>().iter().map(|&x| x.into()), &mut blob)
                    }
                    DType::I64 if self.narrows => narrowed(array.as_slice::<i64>().iter().copied(), &mut blob),
                    _ => blob.extend_from_slice(array.as_bytes()),
                },
                _ => return Err(corrupt(field)),
            }
            let len = (blob.len() - start) as u64;
            blob[start - length_bytes..start].copy_from_slice(&len.to_be_bytes()[..length_bytes]);
        }
        Ok([raw, blob])
    }

    /// The cells of the `wanted` fields. A payload that none of them lies in may be empty.
    pub(super) fn decode(&self, mut raw: &[u8], mut blob: &[u8], wanted: &[usize]) -> Result<Vec<Cell>, Fault> {
        let entries = match rmpv::decode::read_value_ref_with_max_depth(&mut raw, 8) {
            Ok(ValueRef::Map(entries)) => entries,
            _ => Vec::new(),
        };
        let mut blobs = if self.blobs == 1 { vec![std::mem::take(&mut blob)] } else { Vec::new() };
        while let Some((len, rest)) = blob.split_first_chunk().filter(|_| blobs.len() < self.blobs) {
            let len = u64::from_be_bytes(*len);
            require!(len <= rest.len() as u64, "a row's field of {len} bytes reaches past its end");
            blobs.push(&rest[..len as usize]);
            blob = &rest[len as usize..];
        }
        let cell = |&at: &usize| {
            let field = &self.fields[at];
            let is_named =
                |key: &ValueRef<'_>| matches!(key, ValueRef::String(key) if key.as_str() == Some(&field.name));
            let cell = match field.blob {
                Some(place) => blobs.get(place).map(|bytes| self.blob_cell(field, bytes)).transpose()?.flatten(),
                None => entries.iter().find(|(key, _)| is_named(key)).and_then(|(_, value)| raw_cell(field, value)),
            };
            cell.ok_or_else(|| corrupt(field))
        };
        wanted.iter().map(cell).collect()
    }

    fn blob_cell(&self, field: &Field, bytes: &[u8]) -> Result<Option<Cell>, Error> {
        let Kind::Numbers(dtype) = field.kind else { return Ok(Some(Cell::Bytes(bytes.to_vec()))) };
        let wide = (self.narrows && !dtype.is_float()).then(|| widened(bytes, dtype));
        let bytes = wide.as_ref().map_or(Some(bytes), Option::as_deref).filter(|bytes| bytes.len() % dtype.size() == 0);
        let Some((bytes, shape)) = bytes.and_then(|bytes| Some((bytes, field.shape_for(bytes.len() / dtype.size())?)))
        else {
            return Ok(None);
        };
        let array = Array::from_bytes_with(dtype, &shape, |out| {
            out.copy_from_slice(bytes);
            Ok::<_, Error>(())
        })?;
        Ok(Some(Cell::Array(array)))
    }
}

fn raw_cell(field: &Field, value: &ValueRef<'_>) -> Option<Cell> {
    Some(match (field.kind, value) {
        (Kind::Text, ValueRef::String(text)) => Cell::Text(text.as_str()?.into()),
        (Kind::Numbers(dtype), ValueRef::Integer(number)) if !dtype.is_float() => Cell::Integer(number.as_i64()?),
        (Kind::Numbers(_), ValueRef::Integer(number)) => Cell::Float(number.as_f64()?),
        (Kind::Numbers(_), ValueRef::F32(number)) => Cell::Float((*number).into()),
        (Kind::Numbers(_), ValueRef::F64(number)) => Cell::Float(*number),
        _ => return None,
    })
}
