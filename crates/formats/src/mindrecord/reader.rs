//! Reading the rows of some files in any order.

use std::collections::HashMap;
use std::ops::Range;

use rustspore_core::{Error, ErrorKind, Result, ensure, fail};

use super::cells::Cell;
use super::header::{Field, Header, LENGTH_BYTES};
use crate::files::{Fault, require};
use crate::store::{Opened, Store};

/// The starts of a row's raw and blob payload, and their lengths.
type Payloads = ([u64; 2], [u32; 2]);

struct File {
    store: Store,
    header: Header,
    rows: Vec<Payloads>,
}

pub struct Reader {
    files: Vec<File>,
    /// How many rows there are up to the end of each file.
    ends: Vec<usize>,
}

/// As in MindSpore, a bad file is a `RuntimeError`.
fn unreadable(fault: Fault, store: &Store) -> Error {
    Error::new(ErrorKind::Runtime, fault.in_file("read", &store.path).to_string())
}

/// Steps through the rows of a page by their lengths.
struct Walk<'a> {
    store: &'a Store,
    opened: Opened<'a>,
    /// The bytes from `buffered` on.
    buffer: Vec<u8>,
    buffered: u64,
}

impl Walk<'_> {
    /// Takes a row from the front of `rest`, and gives the start and the length of its payload.
    fn next(&mut self, rest: &mut Range<u64>) -> Result<(u64, u32), Fault> {
        const BUFFER: u64 = 4096;
        let start = rest.start + LENGTH_BYTES;
        require!(start <= rest.end, "a page has fewer rows than the header says");
        if rest.start < self.buffered || start > self.buffered + self.buffer.len() as u64 {
            self.buffer.clear();
            self.buffered = rest.start;
            self.opened.append(self.store, rest.start..rest.end.min(rest.start + BUFFER), &mut self.buffer)?;
        }
        let len = u64::from_le_bytes(self.buffer[(rest.start - self.buffered) as usize..].as_chunks().0[0]);
        require!(len <= rest.end - start, "the row at byte {} reaches past its page", rest.start);
        rest.start = start + len;
        Ok((start, len as u32))
    }
}

fn locate_rows(store: &Store, header: &Header) -> Result<Vec<Payloads>, Fault> {
    let (size, mut raw_spans, mut blob_pages) = (store.len()?, HashMap::new(), Vec::new());
    for page in &header.pages {
        let (start, end) = (header.start_of(page), header.start_of(page) + page.len);
        require!(end <= size, "page {} should end at byte {end}, but the file has {size}", page.id);
        match page.is_blob {
            true => blob_pages.push((page, start..end)),
            false => raw_spans.extend(page.groups.iter().map(|&[group, offset]| (group, start + offset..end))),
        }
    }
    blob_pages.sort_by_key(|(page, _)| page.number);
    let walk = || Walk { store, opened: Opened::default(), buffer: Vec::new(), buffered: 0 };
    let (mut raw_walk, mut blob_walk, mut rows) = (walk(), walk(), Vec::new());
    for (page, mut blobs) in blob_pages {
        let mut raws = raw_spans.remove(&page.number).unwrap_or(0..0);
        for _ in page.rows[0]..page.rows[1] {
            let (raw, blob) = (raw_walk.next(&mut raws)?, blob_walk.next(&mut blobs)?);
            rows.push(([raw.0, blob.0], [raw.1, blob.1]));
        }
        require!(blobs.is_empty(), "page {} has more than the rows that the header says", page.id);
    }
    Ok(rows)
}

impl Reader {
    /// The header of one file, as JSON.
    pub fn header(store: &Store) -> Result<String> {
        Ok(Header::read(store).map_err(|fault| unreadable(fault, store))?.json.to_string())
    }

    /// The rows of all `stores`, which must have one schema.
    pub fn open(stores: Vec<Store>) -> Result<Reader> {
        ensure!(!stores.is_empty(), Value, "there must be at least one file");
        let (mut files, mut ends) = (Vec::<File>::new(), Vec::new());
        for store in stores {
            let header = Header::read(&store).map_err(|fault| unreadable(fault, &store))?;
            let is_alike = |other: &Header| {
                let outline = |field: &Field| (field.name.clone(), field.kind, field.shape.clone());
                other.fields.iter().map(outline).eq(header.fields.iter().map(outline))
            };
            if let Some(first) = files.first().filter(|first| !is_alike(&first.header)) {
                fail!(
                    Runtime,
                    "'{}' and '{}' have different schemas",
                    first.store.path.display(),
                    store.path.display()
                );
            }
            let rows = locate_rows(&store, &header).map_err(|fault| unreadable(fault, &store))?;
            ends.push(ends.last().unwrap_or(&0) + rows.len());
            files.push(File { store, header, rows });
        }
        Ok(Reader { files, ends })
    }

    /// Sorted by name.
    pub fn fields(&self) -> &[Field] {
        &self.files[0].header.fields
    }

    pub fn len(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of rows in each file.
    pub fn sizes(&self) -> Vec<usize> {
        self.files.iter().map(|file| file.rows.len()).collect()
    }

    fn locate(&self, position: usize) -> (&File, usize) {
        let at = self.ends.partition_point(|&end| end <= position);
        (&self.files[at], self.files[at].rows.len() - (self.ends[at] - position))
    }

    /// Where a row is, in words.
    pub fn place(&self, position: usize) -> String {
        let (file, row) = self.locate(position);
        format!("row {row} of '{}'", file.store.path.display())
    }

    /// The `wanted` fields of a row. Only the payloads that hold them are read.
    pub fn read<'a>(&'a self, position: usize, wanted: &[usize], opened: &mut Opened<'a>) -> Result<Vec<Cell>> {
        ensure!(position < self.len(), Index, "the row must be below {}, got {position}", self.len());
        let (File { store, header, rows }, row) = self.locate(position);
        let mut payload = |part: usize| {
            let (start, len, mut bytes) = (rows[row].0[part], rows[row].1[part], Vec::new());
            if wanted.iter().any(|&field| header.fields[field].blob.is_some() == (part == 1)) {
                opened.append(store, start..start + u64::from(len), &mut bytes)?;
            }
            Ok::<_, Fault>(bytes)
        };
        let mut cells = || header.decode(&payload(0)?, &payload(1)?, wanted);
        cells().map_err(|fault| unreadable(fault, store))
    }
}
