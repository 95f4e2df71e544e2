//! Text files, with a row for each line.

use std::io;
use std::path::PathBuf;

use rustspore_core::{Result, fail};

use super::records::{Compression, Format, Input, Records, Scanner};
use crate::chunk::{Chunk, Column};
use crate::value::StringsBuilder;

pub struct Lines {
    pub keep_empty: bool,
}

impl Lines {
    /// The column `text` of the lines in `paths`.
    pub fn open(self, paths: Vec<PathBuf>) -> Records {
        Records::new(paths, Compression::None, Box::new(self), vec!["text".into()])
    }
}

pub(super) fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())]
}

pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text),
        Err(error) => fail!(Runtime, "the text is not UTF-8 ({error}); save the file as UTF-8"),
    }
}

impl Format for Lines {
    fn scanner(&self, input: &mut Input) -> io::Result<Scanner> {
        input.skip_byte_order_mark()?;
        let (mut line, keep_empty) = (Vec::new(), self.keep_empty);
        Ok(Box::new(move |input| {
            loop {
                let start = input.position;
                match input.line(&mut line)? {
                    true if line.is_empty() && !keep_empty => {}
                    is_found => return Ok(is_found.then_some(start)),
                }
            }
        }))
    }

    fn parse(&self, records: &[&[u8]]) -> Result<Chunk> {
        let lines = records.iter().map(|record| text(first_line(record))).collect::<Result<StringsBuilder>>()?;
        Ok(Chunk { columns: vec![Column::Stacked(lines.finish(true).into())] })
    }

    fn has_lines(&self) -> bool {
        true
    }
}
