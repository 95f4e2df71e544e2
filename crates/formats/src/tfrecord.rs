//! The framing of TFRecord files, which summary and TensorBoard files share.
//!
//! A record is its length, a checksum of that, the payload and a checksum of the payload.

use std::io::{self, ErrorKind, Read, Write};

/// CRC-32C, rotated and offset so that data with checksums inside still has a good one.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

pub fn write_record(out: &mut impl Write, payload: &[u8]) -> io::Result<()> {
    let len = (payload.len() as u64).to_le_bytes();
    [&len[..], &checksum(&len), payload, &checksum(payload)].into_iter().try_for_each(|part| out.write_all(part))
}

/// Reads the next record into `payload`. It returns false if the input ends before the record starts.
pub fn read_record(input: &mut impl Read, payload: &mut Vec<u8>) -> io::Result<bool> {
    let invalid = |why| Err(io::Error::new(ErrorKind::InvalidData, why));
    // The buffer grows with what is really there, whatever the length claims.
    let mut fill = |payload: &mut Vec<u8>, len: u64| {
        payload.clear();
        input.take(len.saturating_add(4)).read_to_end(payload)?;
        let is_whole = payload.len() as u64 == len.saturating_add(4);
        Ok::<_, io::Error>(is_whole.then(|| payload.split_off(len as usize) == checksum(payload)))
    };
    let len = match fill(payload, 8)? {
        None if payload.is_empty() => return Ok(false),
        None => return invalid("the file ends inside a record"),
        Some(false) => return invalid("the length of a record does not match its checksum"),
        Some(true) => u64::from_le_bytes(payload.as_chunks().0[0]),
    };
    match fill(payload, len)? {
        None => invalid("the file ends inside a record"),
        Some(false) => invalid("a record does not match its checksum"),
        Some(true) => Ok(true),
    }
}
