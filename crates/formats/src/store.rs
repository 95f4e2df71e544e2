//! Reading stretches of many files from many threads.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

/// A file, and its contents if they are in memory.
pub struct Store {
    pub path: PathBuf,
    pub contents: Option<Vec<u8>>,
}

impl Store {
    pub(crate) fn len(&self) -> io::Result<u64> {
        self.contents.as_ref().map_or_else(|| Ok(self.path.metadata()?.len()), |contents| Ok(contents.len() as u64))
    }
}

/// The file that one reader used last. Keeping no others open lets a data set have any number of files.
#[derive(Default)]
pub struct Opened<'a>(Option<(&'a Store, File)>);

impl<'a> Opened<'a> {
    /// Appends the bytes of `span` to `out`.
    pub fn append(&mut self, store: &'a Store, span: Range<u64>, out: &mut Vec<u8>) -> io::Result<()> {
        if let Some(contents) = &store.contents {
            let bytes = contents.get(span.start as usize..span.end as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
            out.extend_from_slice(bytes);
            return Ok(());
        }
        let known = self.0.take().filter(|(known, _)| std::ptr::eq(*known, store));
        let (_, file) = self.0.insert(known.map_or_else(|| File::open(&store.path).map(|file| (store, file)), Ok)?);
        let filled = out.len();
        out.resize(filled + (span.end - span.start) as usize, 0);
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_exact_at(file, &mut out[filled..], span.start);
        #[cfg(not(unix))]
        io::Seek::seek(file, io::SeekFrom::Start(span.start))
            .and_then(|_| io::Read::read_exact(file, &mut out[filled..]))
    }
}
