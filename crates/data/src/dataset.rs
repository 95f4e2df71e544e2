//! The description of a pipeline: how it is built, measured and started.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rustspore_core::{Result, Tensor, ensure, fail};

use crate::chunk::Chunk;
use crate::map::Operation;
use crate::sampling::{self, Pass, Sampling};
use crate::sources::{Generator, RandomAccess, Table, Usage, read_mnist};
use crate::stage::Step;
use crate::streams::{self, Stream};
use crate::value::{Row, Value};

/// The most operations in one pipeline. Streams call each other, so this bounds the stack.
const MAX_DEPTH: usize = 256;

/// Rows with named columns. Each method returns a new dataset; cloning is cheap.
#[derive(Clone)]
pub struct Dataset {
    node: Arc<Node>,
    names: Arc<[String]>,
    depth: usize,
}

enum Node {
    /// The row numbers pass through a shuffle buffer of each of the sizes in `buffers`.
    Sampled {
        source: Arc<dyn RandomAccess>,
        sampling: Sampling,
        buffers: Vec<usize>,
    },
    Generated(Arc<dyn Generator>),
    Derived(Dataset, Stage),
}

#[derive(Clone)]
enum Stage {
    /// `operation` turns the columns at `inputs` into those named `outputs`. With the remaining columns after
    /// them, `order` then arranges all.
    Map {
        operation: Operation,
        inputs: Vec<usize>,
        outputs: Vec<String>,
        order: Vec<usize>,
    },
    /// Picks columns, which may get new names.
    Select(Vec<usize>),
    Shuffle(usize),
    Batch {
        size: usize,
        drop_remainder: bool,
    },
    Repeat(Option<usize>),
    Take(usize),
    Skip(usize),
}

fn owned(names: &[impl AsRef<str>]) -> Vec<String> {
    names.iter().map(|name| name.as_ref().to_owned()).collect()
}

fn check_names(names: &[String]) -> Result<()> {
    ensure!(!names.is_empty(), Value, "at least one column must be named");
    let mut seen = HashSet::new();
    ensure!(
        names.iter().all(|name| seen.insert(name)),
        Mismatch,
        "the columns must have distinct names, got {names:?}"
    );
    ensure!(!names.iter().any(String::is_empty), Value, "a column's name must not be empty, got {names:?}");
    Ok(())
}

impl Dataset {
    fn new(node: Node, names: Vec<String>) -> Result<Dataset> {
        check_names(&names)?;
        let depth = match &node {
            Node::Derived(input, _) => input.depth + 1,
            Node::Sampled { buffers, .. } => buffers.len(),
            Node::Generated(_) => 0,
        };
        ensure!(depth <= MAX_DEPTH, Value, "a pipeline can have at most {MAX_DEPTH} operations");
        Ok(Dataset { node: Arc::new(node), names: names.into(), depth })
    }

    fn then(&self, stage: Stage) -> Result<Dataset> {
        Dataset::new(Node::Derived(self.clone(), stage), self.names.to_vec())
    }

    pub fn sampled(
        source: Arc<dyn RandomAccess>,
        names: &[impl AsRef<str>],
        sampling: impl Into<Sampling>,
    ) -> Result<Dataset> {
        Dataset::new(Node::Sampled { source, sampling: sampling.into(), buffers: Vec::new() }, owned(names))
    }

    pub fn generated(source: Arc<dyn Generator>, names: &[impl AsRef<str>]) -> Result<Dataset> {
        Dataset::new(Node::Generated(source), owned(names))
    }

    /// The slices of named tensors along their first axis.
    pub fn from_tensors(columns: &[(&str, &Tensor)], sampling: impl Into<Sampling>) -> Result<Dataset> {
        let (names, tensors): (Vec<_>, Vec<_>) = columns.iter().map(|&(name, tensor)| (name, tensor.clone())).unzip();
        Dataset::sampled(Arc::new(Table::new(&tensors)?), &names, sampling)
    }

    /// The columns `image` and `label` of the files that [`read_mnist`] finds in `folder`.
    pub fn mnist(folder: impl AsRef<Path>, usage: Usage, sampling: impl Into<Sampling>) -> Result<Dataset> {
        let [images, labels] = read_mnist(folder.as_ref(), usage)?;
        Dataset::from_tensors(&[("image", &images), ("label", &labels)], sampling)
    }

    pub fn column_names(&self) -> &[String] {
        &self.names
    }

    fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        check_names(names)?;
        let position = |name| match self.names.iter().position(|known| known == name) {
            Some(position) => Ok(position),
            None => fail!(Mismatch, "there is no column {name:?}; the columns are {:?}", self.names),
        };
        names.iter().map(position).collect()
    }

    /// Runs `steps` on each value of one column.
    pub fn map(&self, column: &str, steps: impl IntoIterator<Item = impl Into<Step>>) -> Result<Dataset> {
        self.map_columns(&[column], &[column], steps.into_iter().collect())
    }

    /// Replaces the columns `inputs` with `outputs`: one for one if they are equally many, and otherwise with the
    /// outputs before all remaining columns.
    pub fn map_columns(
        &self,
        inputs: &[impl AsRef<str>],
        outputs: &[impl AsRef<str>],
        operation: Operation,
    ) -> Result<Dataset> {
        let (inputs, outputs) = (self.positions(&owned(inputs))?, owned(outputs));
        check_names(&outputs)?;
        // Maps of one column that follow each other become one, so that their transforms fuse.
        if let Node::Derived(earlier, Stage::Map { operation: first, inputs: taken, outputs: made, .. }) = &*self.node
            && (taken.len(), made.len(), outputs.len()) == (1, 1, 1)
            && *taken == inputs
            && first.is_pure()
        {
            return earlier.map_columns(&[&earlier.names[taken[0]]], &outputs, first.then(&operation));
        }
        let kept: Vec<usize> = (0..self.names.len()).filter(|at| !inputs.contains(at)).collect();
        let mut order: Vec<usize> = (0..outputs.len() + kept.len()).collect();
        if inputs.len() == outputs.len() {
            inputs.iter().chain(&kept).enumerate().for_each(|(from, &to)| order[to] = from);
        }
        let unordered: Vec<&String> = outputs.iter().chain(kept.iter().map(|&at| &self.names[at])).collect();
        let names = order.iter().map(|&at| unordered[at].clone()).collect();
        Dataset::new(Node::Derived(self.clone(), Stage::Map { operation, inputs, outputs, order }), names)
    }

    /// Keeps only `columns`, in that order.
    pub fn project(&self, columns: &[impl AsRef<str>]) -> Result<Dataset> {
        let names = owned(columns);
        Dataset::new(Node::Derived(self.clone(), Stage::Select(self.positions(&names)?)), names)
    }

    pub fn rename(&self, old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> Result<Dataset> {
        let (old, new, mut names) = (owned(old), owned(new), self.names.to_vec());
        ensure!(old.len() == new.len(), Value, "each column needs one new name, got {new:?} for {old:?}");
        self.positions(&old)?.into_iter().zip(new).for_each(|(at, name)| names[at] = name);
        Dataset::new(Node::Derived(self.clone(), Stage::Select((0..names.len()).collect())), names)
    }

    /// Draws each row at random from the next `buffer_size`.
    pub fn shuffle(&self, buffer_size: usize) -> Result<Dataset> {
        ensure!(buffer_size > 1, Value, "'buffer_size' must be at least 2, got {buffer_size}");
        // As early as possible: at the source, the buffer holds row numbers and no data.
        let node = match &*self.node {
            Node::Sampled { source, sampling, buffers } => {
                let buffers = [buffers, &[buffer_size][..]].concat();
                Node::Sampled { source: source.clone(), sampling: sampling.clone(), buffers }
            }
            Node::Derived(input, stage) if stage.commutes_with_shuffle() => {
                Node::Derived(input.shuffle(buffer_size)?, stage.clone())
            }
            _ => Node::Derived(self.clone(), Stage::Shuffle(buffer_size)),
        };
        Dataset::new(node, self.names.to_vec())
    }

    /// Stacks each `batch_size` rows into one. `drop_remainder` leaves out a last batch that is short.
    pub fn batch(&self, batch_size: usize, drop_remainder: bool) -> Result<Dataset> {
        ensure!(batch_size > 0, Value, "'batch_size' must be positive, got 0");
        self.then(Stage::Batch { size: batch_size, drop_remainder })
    }

    /// All rows `count` times, or without end. Shuffling is new each time.
    pub fn repeat(&self, count: Option<usize>) -> Result<Dataset> {
        ensure!(count != Some(0), Value, "'count' must be positive, got 0");
        self.then(Stage::Repeat(count))
    }

    pub fn take(&self, count: usize) -> Result<Dataset> {
        ensure!(count > 0, Value, "'count' must be positive, got 0");
        self.then(Stage::Take(count))
    }

    pub fn skip(&self, count: usize) -> Result<Dataset> {
        self.then(Stage::Skip(count))
    }

    /// The number of rows in an epoch. A generator of unknown length is run to count them, and an endless repeat
    /// that nothing cuts short counts once.
    pub fn size(&self) -> Result<usize> {
        self.count(usize::MAX)
    }

    /// The size, or `limit` if that is less.
    fn count(&self, limit: usize) -> Result<usize> {
        let (input, stage) = match &*self.node {
            Node::Sampled { source, sampling, .. } => return sampling.count(source.size(), limit),
            Node::Generated(source) => {
                return source
                    .size()
                    .map_or_else(|| sampling::count(source.rows()?, limit), |size| Ok(size.min(limit)));
            }
            Node::Derived(input, stage) => (input, stage),
        };
        let size = match *stage {
            Stage::Map { .. } | Stage::Select(_) | Stage::Shuffle(_) => input.count(limit)?,
            Stage::Batch { size, drop_remainder: true } => input.count(limit.saturating_mul(size))? / size,
            Stage::Batch { size, .. } => input.count(limit.saturating_mul(size))?.div_ceil(size),
            Stage::Repeat(None) if limit == usize::MAX => input.count(limit)?,
            Stage::Repeat(count) => input.count(limit)?.saturating_mul(count.unwrap_or(limit)),
            Stage::Take(count) => input.count(count.min(limit))?,
            Stage::Skip(count) => input.count(limit.saturating_add(count))?.saturating_sub(count),
        };
        Ok(size.min(limit))
    }

    /// One pass over the rows. With a [seed](crate::seed), their order depends only on that and on `number`.
    pub fn epoch(&self, number: u64) -> Result<Rows> {
        Ok(Rows(Box::new(streams::into_rows(self.open(Pass::new(number))?, 1))))
    }

    fn open(&self, pass: Pass) -> Result<Stream> {
        let names = self.names.clone();
        let (input, stage) = match &*self.node {
            Node::Sampled { source, sampling, buffers } => {
                let mut positions = sampling.positions(source.size(), pass)?;
                for (&size, number) in buffers.iter().zip(0..) {
                    positions = Box::new(sampling::shuffled(positions, size, pass.shuffler(number)));
                }
                return Ok(streams::sampled(source.clone(), positions, names));
            }
            Node::Generated(source) => return Ok(streams::from_rows(source.rows()?, names)),
            Node::Derived(input, stage) => (input.clone(), stage.clone()),
        };
        Ok(match stage {
            Stage::Map { operation, inputs, outputs, order } => {
                let kept = (0..input.names.len()).filter(|at| !inputs.contains(at));
                let inputs_first: Vec<usize> = inputs.iter().copied().chain(kept).collect();
                streams::each(input.open(pass)?, move |chunk| {
                    let mut columns = chunk.select(&inputs_first).columns;
                    let kept = columns.split_off(inputs.len());
                    let mut made = operation.run(Chunk { columns })?;
                    let width = made.columns.len();
                    ensure!(
                        width == outputs.len(),
                        Runtime,
                        "map: the operations must return one value for each of the output columns {outputs:?}, got {width}"
                    );
                    made.columns.extend(kept);
                    Ok(made.select(&order))
                })
            }
            Stage::Select(positions) => streams::each(input.open(pass)?, move |chunk| Ok(chunk.select(&positions))),
            Stage::Shuffle(size) => {
                let rows = streams::into_rows(input.open(pass)?, size);
                streams::from_rows(sampling::shuffled(rows, size, pass.shuffler(input.shuffles())), names)
            }
            Stage::Batch { size, drop_remainder } => streams::batch(input.open(pass)?, size, drop_remainder, names),
            Stage::Repeat(count) => streams::repeat(move |number| input.open(pass.branch(number)), count),
            Stage::Take(count) => streams::take(input.open(pass)?, count),
            Stage::Skip(count) => streams::skip(input.open(pass)?, count),
        })
    }

    /// How many shuffle stages there are. It tells them apart without letting other stages affect the order.
    fn shuffles(&self) -> u64 {
        match &*self.node {
            Node::Derived(input, stage) => input.shuffles() + u64::from(matches!(stage, Stage::Shuffle(_))),
            Node::Sampled { buffers, .. } => buffers.len() as u64,
            Node::Generated(_) => 0,
        }
    }
}

impl Stage {
    fn commutes_with_shuffle(&self) -> bool {
        match self {
            Stage::Map { operation, .. } => operation.is_pure(),
            other => matches!(other, Stage::Select(_)),
        }
    }
}

/// The rows of one epoch. An error ends it.
pub struct Rows(Box<dyn Iterator<Item = Result<Row>> + Send>);

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        self.0.next()
    }
}

impl Rows {
    /// Each row as one tensor for each of its `N` columns.
    pub fn tensors<const N: usize>(self) -> impl Iterator<Item = Result<[Tensor; N]>> + Send {
        self.map(|row| match row?.into_iter().map(Value::into_tensor).collect::<Result<Vec<_>>>()?.try_into() {
            Ok(tensors) => Ok(tensors),
            Err(tensors) => fail!(Value, "{N} columns were asked for, but the dataset has {}", Vec::len(&tensors)),
        })
    }
}
