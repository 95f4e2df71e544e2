//! Building and running pipelines, and sources written in Python.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::PyIterator;
use rustspore_core::{Result, Tensor, fail, runtime};
use rustspore_data::{
    Chunk, Dataset, Generator, Order, Positions, RandomAccess, Row, Rows, Sampling, Step, Table, Usage, read_mnist,
};

use super::Handle;
use super::values::{to_list, to_row, user_code};
use crate::bind::{bind, done};
use crate::convert::argument;
use crate::errors::Outcome;

const SOURCE: &str = "GeneratorDataset: the source";

type Source = Handle<Arc<dyn RandomAccess>>;
type Pipeline = Handle<Dataset>;
/// An epoch in progress, or the error that ended it.
type Epoch = Handle<Arc<Mutex<Result<Rows>>>>;

/// An object with `__getitem__`.
struct Indexed {
    object: Py<PyAny>,
    size: usize,
}

impl RandomAccess for Indexed {
    fn size(&self) -> usize {
        self.size
    }

    fn read(&self, positions: &[usize], names: &[String]) -> Result<Chunk> {
        let rows = user_code(SOURCE, |py| {
            positions.iter().map(|position| to_row(&self.object.bind(py).get_item(position)?, true)).collect()
        })?;
        Chunk::from_rows(rows, names)
    }
}

/// The items of the iterable that `start` returns, each converted by `convert`.
fn items<T>(
    what: &'static str,
    start: &Py<PyAny>,
    convert: fn(&Bound<'_, PyAny>) -> Outcome<T>,
) -> Result<impl Iterator<Item = Result<T>> + Send + use<T>> {
    let iterator: Py<PyIterator> = user_code(what, |py| Ok(start.bind(py).call0()?.try_iter()?.unbind()))?;
    Ok(std::iter::from_fn(move || {
        user_code(what, |py| iterator.bind(py).clone().next().map(|item| convert(&item?)).transpose()).transpose()
    }))
}

/// A function that returns an iterable for each epoch.
struct Iterated {
    start: Py<PyAny>,
    size: Option<usize>,
}

impl Generator for Iterated {
    fn rows(&self) -> Result<Box<dyn Iterator<Item = Result<Row>> + Send>> {
        Ok(Box::new(items(SOURCE, &self.start, |item| to_row(item, true))?))
    }

    fn size(&self) -> Option<usize> {
        self.size
    }
}

fn table_source(columns: &[Tensor]) -> Result<Source> {
    Ok(Handle(Arc::new(Table::new(columns)?)))
}

fn mnist_source(folder: &Path, usage: Option<String>) -> Result<Source> {
    let usage = match usage.as_deref() {
        Some("train") => Usage::Train,
        Some("test") => Usage::Test,
        Some("all") | None => Usage::All,
        Some(other) => fail!(Value, "'usage' must be 'train', 'test' or 'all', got '{other}'"),
    };
    table_source(&runtime::blocking(usize::MAX, || read_mnist(folder, usage))?)
}

fn sampling(shuffle: bool, shard: Option<[usize; 2]>, sampler: Option<Py<PyAny>>) -> Result<Sampling> {
    Ok(match (sampler, shard) {
        (Some(start), _) => Order::Given(Arc::new(move || {
            Ok(Box::new(items("the sampler", &start, |item| argument("sampler", "index", item))?) as Positions)
        }))
        .into(),
        (None, Some([id, count])) => Sampling::shard(id, count, shuffle)?,
        (None, None) => if shuffle { Order::Shuffled } else { Order::Sequential }.into(),
    })
}

/// The next row as a list, or `None` at the end of the epoch.
fn advance(epoch: &Mutex<Result<Rows>>, as_numpy: bool) -> Outcome<Option<Py<PyAny>>> {
    // Waiting could deadlock: the holder may need the interpreter, or be this very thread.
    let Ok(mut state) = epoch.try_lock() else { fail!(Runtime, "this dataset iterator is already running") };
    let row = match &mut *state {
        Ok(rows) => rows.next().transpose(),
        Err(error) => fail!(Runtime, "this dataset iterator cannot go on after its earlier error: {error}"),
    };
    // Only the text is kept, as an exception's traceback would hold on to the iterator.
    let row = row.inspect_err(|error| *state = Err(rustspore_core::Error::new(error.kind(), error.to_string())))?;
    Python::attach(|py| row.map(|row| Ok(to_list(py, row, as_numpy)?.into_any().unbind())).transpose())
}

bind! {
    mod data;
    set_seed(seed: u64) => done(rustspore_data::set_seed(seed));
    get_seed() => done(rustspore_data::seed());

    @inner table(columns: Vec<Tensor>) => table_source(&columns);
    @inner mnist(dataset_dir: PathBuf, usage: Option<String>) => mnist_source(&dataset_dir, usage);
    indexed(source: Py<PyAny>, size: usize) => done::<Source>(Handle(Arc::new(Indexed { object: source, size })));
    @inner sampled(source: Source, column_names: Vec<String>, shuffle: bool, shard: Option<[usize; 2]>, sampler: Option<Py<PyAny>>) =>
        Dataset::sampled(source.0, &column_names, sampling(shuffle, shard, sampler)?).map(Handle);
    @inner generated(start: Py<PyAny>, column_names: Vec<String>, size: Option<usize>) =>
        Dataset::generated(Arc::new(Iterated { start, size }), &column_names).map(Handle);

    map(dataset: Pipeline, operations: Vec<Step>, input_columns: Vec<String>, output_columns: Vec<String>) =>
        dataset.0.map_columns(&input_columns, &output_columns, operations.into_iter().collect()).map(Handle);
    project(dataset: Pipeline, columns: Vec<String>) => dataset.0.project(&columns).map(Handle);
    rename(dataset: Pipeline, input_columns: Vec<String>, output_columns: Vec<String>) =>
        dataset.0.rename(&input_columns, &output_columns).map(Handle);
    shuffle(dataset: Pipeline, buffer_size: usize) => dataset.0.shuffle(buffer_size).map(Handle);
    batch(dataset: Pipeline, batch_size: usize, drop_remainder: bool) => dataset.0.batch(batch_size, drop_remainder).map(Handle);
    repeat(dataset: Pipeline, count: Option<usize>) => dataset.0.repeat(count).map(Handle);
    take(dataset: Pipeline, count: usize) => dataset.0.take(count).map(Handle);
    skip(dataset: Pipeline, count: usize) => dataset.0.skip(count).map(Handle);

    column_names(dataset: Pipeline) => done(dataset.0.column_names().to_vec());
    @inner size(dataset: Pipeline) => dataset.0.size();
    @inner epoch(dataset: Pipeline, number: u64) => dataset.0.epoch(number).map(|rows| -> Epoch { Handle(Arc::new(Mutex::new(Ok(rows)))) });
    @inner next_row(epoch: Epoch, output_numpy: bool) => advance(&epoch.0, output_numpy);
}
