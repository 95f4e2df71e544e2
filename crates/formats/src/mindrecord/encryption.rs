//! Encrypted data files and indexes.
//!
//! Each is a row of pieces, each with its length in front and encrypted as a checkpoint is, and then a fixed ending.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use rustspore_core::Result;

use crate::cipher::{Encrypting, Key};
use crate::files::{Fault, require};

const PIECE_BYTES: u64 = 64 << 20;
/// An empty piece, the mode and a mark.
const ENCRYPTED_ENDING: &[u8] = b"\0\0\0\0AES-GCMENCRYPT";

/// Writes `plain` to `target`, encrypted with a key for AES-GCM.
pub fn encrypt(plain: &Path, target: &Path, key: &Key) -> Result<()> {
    let attempt = || {
        let (mut input, mut out) = (File::open(plain)?, File::create(target)?);
        loop {
            let (mut piece, mut sealed) = (Vec::new(), Vec::new());
            if (&mut input).take(PIECE_BYTES).read_to_end(&mut piece)? == 0 {
                out.write_all(ENCRYPTED_ENDING)?;
                return out.sync_all();
            }
            let mut cipher = Encrypting::new(&mut sealed, Some(key));
            cipher.write_all(&piece)?;
            cipher.flush()?;
            out.write_all(&(sealed.len() as u32).to_be_bytes())?;
            out.write_all(&sealed)?;
        }
    };
    attempt().map_err(|error| Fault::Io(error).in_file("write", target))
}

/// The plain bytes of an encrypted file.
pub fn decrypt(path: &Path, key: &Key) -> Result<Vec<u8>> {
    let attempt = || {
        let (bytes, mut plain) = (fs::read(path)?, Vec::new());
        require!(bytes.ends_with(ENCRYPTED_ENDING), "it is not encrypted with AES-GCM");
        let mut rest = &bytes[..bytes.len() - ENCRYPTED_ENDING.len()];
        while !rest.is_empty() {
            let sized = rest.split_first_chunk().map(|(len, rest)| (u32::from_be_bytes(*len) as usize, rest));
            let Some((piece, later)) = sized.and_then(|(len, rest)| rest.split_at_checked(len)) else {
                return Err(Fault::Corrupt("it ends inside an encrypted piece".into()));
            };
            plain.extend_from_slice(&key.decrypt(piece.to_vec())?);
            rest = later;
        }
        Ok(plain)
    };
    attempt().map_err(|fault: Fault| fault.in_file("read", path))
}
