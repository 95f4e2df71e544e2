//! MindSpore's encrypted files: a series of blocks, each sealed on its own under a random IV.
//!
//! A block holds the mode's magic number, for GCM the tag, and then its length, the IV and the ciphertext. The last
//! two each follow a length of their own. All numbers are 32-bit and little-endian.

use std::io::{self, Write};
use std::str::FromStr;

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::U12;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::{AeadInOut, AesGcm, KeyInit};
use rustspore_core::{Error, Result, ensure, fail};
use sm4::Sm4;

use crate::files::{Fault, require};

const BLOCK_BYTES: usize = 64 << 20;
/// The size of an IV, a tag and a cipher's block alike.
const UNIT: usize = 16;

/// Only GCM detects tampering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    AesGcm,
    AesCbc,
    Sm4Cbc,
}

impl Mode {
    const ALL: [Mode; 3] = [Mode::AesGcm, Mode::AesCbc, Mode::Sm4Cbc];

    pub fn name(self) -> &'static str {
        ["AES-GCM", "AES-CBC", "SM4-CBC"][self as usize]
    }

    fn magic(self) -> [u8; 4] {
        (0x7F3A_5ED8 + self as u32).to_le_bytes()
    }

    /// The mode of a file that begins with `start`, if it is encrypted.
    pub(crate) fn of(start: &[u8]) -> Option<Mode> {
        Mode::ALL.into_iter().find(|mode| start.starts_with(&mode.magic()))
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Mode> {
        match Mode::ALL.into_iter().find(|mode| mode.name() == name) {
            Some(mode) => Ok(mode),
            None => fail!(Value, "the cipher must be 'AES-GCM', 'AES-CBC' or 'SM4-CBC', got '{name}'"),
        }
    }
}

/// GCM uses only the start of the stored IV.
fn nonce(iv: [u8; UNIT]) -> [u8; 12] {
    std::array::from_fn(|i| iv[i])
}

/// A secret, with the mode that it is used in.
#[derive(Clone)]
pub struct Key {
    secret: Vec<u8>,
    mode: Mode,
}

/// Evaluates an expression with `$Cipher` naming the block cipher of a key.
macro_rules! with_cipher {
    ($key:expr, $Cipher:ident => $body:expr) => {
        match ($key.mode, $key.secret.len()) {
            (Mode::Sm4Cbc, _) => with_cipher!(@as Sm4, $Cipher => $body),
            (_, 16) => with_cipher!(@as Aes128, $Cipher => $body),
            (_, 24) => with_cipher!(@as Aes192, $Cipher => $body),
            _ => with_cipher!(@as Aes256, $Cipher => $body),
        }
    };
    (@as $type:ty, $Cipher:ident => $body:expr) => {{
        type $Cipher = $type;
        $body
    }};
}

impl Key {
    /// The secret has 16 bytes, or for AES also 24 or 32.
    pub fn new(secret: &[u8], mode: Mode) -> Result<Key> {
        let (lengths, len) = (if mode == Mode::Sm4Cbc { &[16][..] } else { &[16, 24, 32] }, secret.len());
        ensure!(lengths.contains(&len), Value, "a key for {} must have {lengths:?} bytes, got {len}", mode.name());
        Ok(Key { secret: secret.to_vec(), mode })
    }

    /// Encrypts `text` in place, and gives the tag if the mode has one.
    fn seal(&self, iv: [u8; UNIT], text: &mut Vec<u8>) -> Option<Vec<u8>> {
        let len = text.len();
        if self.mode == Mode::AesGcm {
            return with_cipher!(self, C => {
                let cipher = AesGcm::<C, U12>::new_from_slice(&self.secret).ok()?;
                Some(cipher.encrypt_inout_detached(&nonce(iv).into(), &[], text.as_mut_slice().into()).ok()?.to_vec())
            });
        }
        text.resize((len / UNIT + 1) * UNIT, 0);
        with_cipher!(self, C => {
            let cipher = cbc::Encryptor::<C>::new_from_slices(&self.secret, &iv).ok()?;
            cipher.encrypt_padded::<Pkcs7>(text, len).ok().map(|_| Vec::new())
        })
    }

    /// Decrypts `text` in place, and gives the length of the result.
    fn unseal(&self, iv: [u8; UNIT], tag: [u8; UNIT], text: &mut [u8]) -> Option<usize> {
        let len = text.len();
        if self.mode == Mode::AesGcm {
            return with_cipher!(self, C => {
                let cipher = AesGcm::<C, U12>::new_from_slice(&self.secret).ok()?;
                cipher.decrypt_inout_detached(&nonce(iv).into(), &[], text.into(), &tag.into()).ok().map(|()| len)
            });
        }
        with_cipher!(self, C => {
            let cipher = cbc::Decryptor::<C>::new_from_slices(&self.secret, &iv).ok()?;
            cipher.decrypt_padded::<Pkcs7>(text).ok().map(<[u8]>::len)
        })
    }

    /// The plain bytes of a whole file, in the same memory.
    pub(crate) fn decrypt(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>, Fault> {
        match Mode::of(&bytes) {
            None => return Err(Fault::Refused("it is not encrypted, so it needs no 'dec_key'".into())),
            Some(mode) if mode != self.mode => {
                return Err(Fault::Refused(format!("it is encrypted with {}, not {}", mode.name(), self.mode.name())));
            }
            Some(_) => {}
        }
        let (mut read, mut written) = (0, 0);
        while read < bytes.len() {
            let Some((tag, iv, start, len)) = self.heading(&bytes[read..]) else {
                return Err(Fault::Corrupt(format!("no encrypted block starts at byte {read}")));
            };
            let start = read + start;
            require!(len <= bytes.len() - start, "the encrypted block at byte {read} is cut short");
            let Some(plain) = self.unseal(iv, tag, &mut bytes[start..start + len]) else {
                return Err(Fault::Refused("the key is wrong, or the file was changed".into()));
            };
            bytes.copy_within(start..start + plain, written);
            (read, written) = (start + len, written + plain);
        }
        bytes.truncate(written);
        Ok(bytes)
    }

    /// A block's tag and IV, and the start and length of its ciphertext.
    fn heading(&self, block: &[u8]) -> Option<([u8; UNIT], [u8; UNIT], usize, usize)> {
        fn number(bytes: &[u8]) -> Option<(usize, &[u8])> {
            bytes.split_first_chunk().map(|(number, rest)| (u32::from_le_bytes(*number) as usize, rest))
        }
        let rest = block.strip_prefix(&self.mode.magic())?;
        let (tag, rest) = if self.mode == Mode::AesGcm { rest.split_first_chunk()? } else { (&[0; UNIT], rest) };
        let (total, rest) = number(rest)?;
        let (iv_len, rest) = number(rest)?;
        let (iv, rest) = rest.split_first_chunk()?;
        let (len, rest) = number(rest)?;
        (iv_len == UNIT && total.checked_sub(UNIT + 8) == Some(len)).then_some((
            *tag,
            *iv,
            block.len() - rest.len(),
            len,
        ))
    }
}

/// Encrypts what is written to it if it has a key, and otherwise passes it on. A flush ends a block.
pub(crate) struct Encrypting<'a, W> {
    out: W,
    key: Option<&'a Key>,
    block: Vec<u8>,
}

impl<'a, W: Write> Encrypting<'a, W> {
    pub(crate) fn new(out: W, key: Option<&'a Key>) -> Self {
        Encrypting { out, key, block: Vec::new() }
    }
}

impl<W: Write> Write for Encrypting<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.key.is_none() {
            return self.out.write(bytes);
        }
        if self.block.len() == BLOCK_BYTES {
            self.flush()?;
        }
        let len = bytes.len().min(BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(key) = self.key.filter(|_| !self.block.is_empty()) {
            let mut iv = [0; UNIT];
            getrandom::fill(&mut iv).map_err(|error| io::Error::other(error.to_string()))?;
            let tag = key.seal(iv, &mut self.block).ok_or_else(|| io::Error::other("the cipher refused a block"))?;
            let [total, iv_len, len] =
                [self.block.len() + UNIT + 8, UNIT, self.block.len()].map(|number| (number as u32).to_le_bytes());
            self.out.write_all(&[&key.mode.magic()[..], &tag, &total, &iv_len, &iv, &len].concat())?;
            self.out.write_all(&self.block)?;
            self.block.clear();
        }
        self.out.flush()
    }
}
