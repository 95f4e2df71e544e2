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

fn invalid<T>(why: &str) -> io::Result<T> {
    Err(io::Error::new(ErrorKind::InvalidData, why))
}

/// Reads the start of a record, and gives the number of bytes that follow in it.
pub fn read_length(input: &mut impl Read) -> io::Result<u64> {
    let (mut len, mut sum) = ([0; 8], [0; 4]);
    match input.read_exact(&mut len).and_then(|()| input.read_exact(&mut sum)) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => invalid("the file ends inside a record"),
        Ok(()) if sum != checksum(&len) => invalid("the length of a record does not match its checksum"),
        outcome => outcome.map(|()| u64::from_le_bytes(len).saturating_add(4)),
    }
}

/// Reads the next record into `payload`. It returns false if the input ends before the record starts.
pub fn read_record(input: &mut impl Read, payload: &mut Vec<u8>) -> io::Result<bool> {
    let mut first = [0];
    if input.read(&mut first)? == 0 {
        return Ok(false);
    }
    let rest = read_length(&mut first.as_slice().chain(&mut *input))?;
    payload.clear();
    // The buffer grows with what is really there, whatever the length claims.
    if input.take(rest).read_to_end(payload)? as u64 != rest {
        return invalid("the file ends inside a record");
    }
    if payload.split_off(payload.len() - 4) != checksum(payload) {
        return invalid("a record does not match its checksum");
    }
    Ok(true)
}
