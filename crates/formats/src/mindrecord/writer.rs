//! Adding rows to one file.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use rustspore_core::{Result, ensure};

use super::cells::Cell;
use super::header::{Field, Header, LENGTH_BYTES, Page};
use crate::files::Fault;
use crate::store::Store;

/// A row's number; its raw page, start and end there; its group; and its blob page, start and end there. These are
/// the first columns of the index.
pub type Location = [u64; 8];

/// Rows go only into pages of its own, and the header is written last. So until [`Writer::commit`], a file that is
/// appended to reads as it did.
pub struct Writer {
    path: PathBuf,
    header: Header,
    /// Where in `header.pages` the raw and the blob page are that are being filled.
    open: Option<[usize; 2]>,
    rows: u64,
}

impl Writer {
    /// Starts a file with this header, in JSON.
    pub fn create(path: PathBuf, header: &str) -> Result<Writer> {
        let header = Header::parse(header.as_bytes()).map_err(|fault| fault.in_file("write", &path))?;
        File::create(&path).map_err(|error| Fault::Io(error).in_file("write", &path))?;
        Ok(Writer { path, header, open: None, rows: 0 })
    }

    pub fn append(path: PathBuf) -> Result<Writer> {
        let store = Store { path, contents: None };
        let header = Header::read(&store).map_err(|fault| fault.in_file("read", &store.path))?;
        let rows = header.pages.iter().map(|page| page.rows[1]).max().unwrap_or(0);
        Ok(Writer { path: store.path, header, open: None, rows })
    }

    /// Sorted by name.
    pub fn fields(&self) -> &[Field] {
        &self.header.fields
    }

    /// Adds `rows`, each with a cell for each field. If it fails, it has added none.
    pub fn write(&mut self, rows: &[Vec<Cell>]) -> Result<Vec<Location>> {
        let before = (self.header.pages.clone(), self.open, self.rows);
        self.try_write(rows).map_err(|fault| {
            (self.header.pages, self.open, self.rows) = before;
            fault.in_file("write", &self.path)
        })
    }

    fn try_write(&mut self, rows: &[Vec<Cell>]) -> Result<Vec<Location>, Fault> {
        const BUFFER: usize = 1 << 20;
        let mut file = File::options().write(true).open(&self.path)?;
        let mut flush = |(start, bytes): &mut (u64, Vec<u8>)| {
            file.seek(SeekFrom::Start(*start))?;
            file.write_all(bytes).map(|()| bytes.clear())
        };
        let (mut pending, mut locations) = ([(0, Vec::new()), (0, Vec::new())], Vec::new());
        for cells in rows {
            let payloads = self.header.encode(cells)?;
            let lengths = payloads.each_ref().map(|payload| LENGTH_BYTES + payload.len() as u64);
            let open = self.pages_with_room(lengths)?;
            let [raw, blob] = open.map(|at| &self.header.pages[at]);
            let (raw_end, blob_end) = (raw.len + lengths[0], blob.len + lengths[1]);
            locations.push([self.rows, raw.id, raw.len, raw_end, blob.number, blob.id, blob.len, blob_end]);
            for ((at, payload), pending) in open.into_iter().zip(payloads).zip(&mut pending) {
                let start = self.header.start_of(&self.header.pages[at]) + self.header.pages[at].len;
                if pending.0 + pending.1.len() as u64 != start || pending.1.len() >= BUFFER {
                    flush(pending)?;
                    pending.0 = start;
                }
                pending.1.extend((payload.len() as u64).to_le_bytes());
                pending.1.extend_from_slice(&payload);
                self.header.pages[at].len += LENGTH_BYTES + payload.len() as u64;
            }
            self.rows += 1;
            self.header.pages[open[1]].rows[1] = self.rows;
        }
        pending.iter_mut().try_for_each(flush)?;
        Ok(locations)
    }

    fn pages_with_room(&mut self, lengths: [u64; 2]) -> Result<[usize; 2]> {
        let (size, longest) = (self.header.page_size, lengths[0].max(lengths[1]));
        ensure!(
            longest <= size,
            Runtime,
            "a row needs a page of {longest} bytes, but they have {size}; see 'set_page_size'"
        );
        let roomy = |part: usize| {
            self.open.map(|open| open[part]).filter(|&at| self.header.pages[at].len + lengths[part] <= size)
        };
        let raw = match (roomy(0), roomy(1)) {
            (Some(raw), Some(blob)) => return Ok([raw, blob]),
            (raw, _) => raw,
        };
        let blob = self.add_page(true);
        let raw = raw.unwrap_or_else(|| self.add_page(false));
        let group = [self.header.pages[blob].number, self.header.pages[raw].len];
        self.header.pages[raw].groups.push(group);
        Ok(*self.open.insert([raw, blob]))
    }

    fn add_page(&mut self, is_blob: bool) -> usize {
        let pages = &mut self.header.pages;
        let id = pages.iter().map(|page| page.id + 1).max().unwrap_or(0);
        let number = pages.iter().filter(|page| page.is_blob == is_blob).map(|page| page.number + 1).max().unwrap_or(0);
        let (rows, groups) = if is_blob { ([self.rows; 2], vec![[0, 0]]) } else { ([0; 2], Vec::new()) };
        pages.push(Page { id, is_blob, number, len: 0, rows, groups });
        pages.len() - 1
    }

    /// Makes the rows so far part of the file, on disk.
    pub fn commit(&mut self) -> Result<()> {
        let (bytes, room) = (self.header.to_bytes(), self.header.header_size);
        let len = bytes.len() as u64;
        ensure!(len <= room, Runtime, "the header needs {len} bytes, but it has {room}; see 'set_header_size'");
        let store = || {
            let mut file = File::options().write(true).open(&self.path)?;
            file.sync_data()?;
            file.write_all(&bytes)?;
            file.sync_all()
        };
        store().map_err(|error| Fault::Io(error).in_file("write", &self.path))
    }
}
