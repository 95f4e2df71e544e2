//! The running form of each operation.

use std::sync::Arc;

use rustspore_core::Result;

use crate::chunk::{Chunk, Column};
use crate::sampling::Positions;
use crate::sources::RandomAccess;
use crate::value::Row;

/// Gives at least one row and at most as many as it is asked for, or `None` at its end. It is not called again
/// after that, or after an error.
pub(crate) type Stream = Box<dyn FnMut(usize) -> Result<Option<Chunk>> + Send>;

/// The most rows that are read at once only to be dropped or buffered.
const READ_AHEAD: usize = 64;

/// Up to `most` of `items`, or `None` if there are no more.
fn some_of<T>(items: &mut impl Iterator<Item = Result<T>>, most: usize) -> Result<Option<Vec<T>>> {
    let items = items.take(most).collect::<Result<Vec<T>>>()?;
    Ok((!items.is_empty()).then_some(items))
}

pub(crate) fn sampled(source: Arc<dyn RandomAccess>, positions: Positions, names: Arc<[String]>) -> Stream {
    let mut positions = positions.fuse();
    Box::new(move |most| some_of(&mut positions, most)?.map(|positions| source.read(&positions, &names)).transpose())
}

pub(crate) fn from_rows(rows: impl Iterator<Item = Result<Row>> + Send + 'static, names: Arc<[String]>) -> Stream {
    let mut rows = rows.fuse();
    Box::new(move |most| some_of(&mut rows, most)?.map(|rows| Chunk::from_rows(rows, &names)).transpose())
}

/// The rows of `input` one by one, read up to `ahead` at a time.
pub(crate) fn into_rows(input: Stream, ahead: usize) -> impl Iterator<Item = Result<Row>> + Send {
    let (mut input, mut ready) = (Some(input), Vec::new().into_iter());
    std::iter::from_fn(move || {
        if ready.len() == 0 {
            match input.as_mut()?(ahead.min(READ_AHEAD)) {
                Ok(Some(chunk)) => ready = chunk.into_rows().into_iter(),
                end => {
                    input = None;
                    return end.err().map(Err);
                }
            }
        }
        ready.next().map(Ok)
    })
}

pub(crate) fn each(mut input: Stream, change: impl Fn(Chunk) -> Result<Chunk> + Send + 'static) -> Stream {
    Box::new(move |most| input(most)?.map(&change).transpose())
}

pub(crate) fn batch(mut input: Stream, size: usize, drop_remainder: bool, names: Arc<[String]>) -> Stream {
    let mut ended = false;
    Box::new(move |_| {
        let Some(mut rows) = (if ended { None } else { input(size)? }) else { return Ok(None) };
        while !ended && rows.len() < size {
            match input(size - rows.len())? {
                Some(more) => rows = Chunk::concat(vec![rows, more])?,
                None => ended = true,
            }
        }
        if ended && drop_remainder {
            return Ok(None);
        }
        let batched = |(column, name): (Column, &String)| Ok(Column::Separate(vec![column.into_batch(name)?]));
        Ok(Some(Chunk { columns: rows.columns.into_iter().zip(&*names).map(batched).collect::<Result<_>>()? }))
    })
}

pub(crate) fn take(mut input: Stream, mut left: usize) -> Stream {
    Box::new(move |most| {
        let chunk = if left == 0 { None } else { input(most.min(left))? };
        Ok(chunk.inspect(|chunk| left -= chunk.len()))
    })
}

pub(crate) fn skip(mut input: Stream, mut left: usize) -> Stream {
    Box::new(move |most| {
        while left > 0 {
            let Some(dropped) = input(left.min(READ_AHEAD))? else { return Ok(None) };
            left -= dropped.len();
        }
        input(most)
    })
}

/// Chains the streams that `open` gives for 0, 1, 2 and so on. An empty one ends it, even without a `count`.
pub(crate) fn repeat(open: impl Fn(u64) -> Result<Stream> + Send + 'static, count: Option<usize>) -> Stream {
    let (mut current, mut opened): (Option<Stream>, usize) = (None, 0);
    Box::new(move |most| {
        if let Some(chunk) = current.as_mut().map_or(Ok(None), |stream| stream(most))? {
            return Ok(Some(chunk));
        }
        if count == Some(opened) {
            return Ok(None);
        }
        opened += 1;
        current.insert(open(opened as u64 - 1)?)(most)
    })
}
