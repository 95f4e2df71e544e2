//! The data files of MindRecord.
//!
//! A JSON header is followed by pages of two kinds. A row has its scalars and texts as a MessagePack map in a raw
//! page, and its arrays and bytes in a blob page. The rows of one blob page form a group, which lies in one raw page.
//! The SQLite index beside each file repeats where the rows are, so reading does without it.

mod cells;
mod encryption;
mod header;
mod reader;
mod writer;

pub use cells::Cell;
pub use encryption::{decrypt, encrypt};
pub use header::{Field, Kind};
pub use reader::Reader;
pub use writer::{Location, Writer};
