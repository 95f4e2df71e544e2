//! Values, rows, and the runs of rows that pass between streams.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use rustspore_core::check::{self, Tuple};
use rustspore_core::{Array, Error, Layout, Result, Shape, Tensor, ensure, fail};

/// A value of the host program's own, which the pipeline only carries.
pub trait Object: Any + Send + Sync {
    /// Makes one batch of `rows`, of which this is the first.
    fn batch(&self, rows: &[Value]) -> Result<Value>;
}

/// What a row holds in one column.
#[derive(Clone)]
pub enum Value {
    Array(Array),
    Object(Arc<dyn Object>),
}

pub type Row = Vec<Value>;

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Array(array) => write!(f, "{} of shape {}", array.dtype(), Tuple(array.shape())),
            Value::Object(_) => f.write_str("a value that is not numeric"),
        }
    }
}

impl Value {
    /// The elements that `tensor` has now.
    pub fn from_tensor(tensor: &Tensor) -> Result<Value> {
        Ok(Value::Array(tensor.detach()?.array()?))
    }

    /// A tensor of these elements. Writing to it leaves the dataset unchanged.
    pub fn into_tensor(self) -> Result<Tensor> {
        match self {
            Value::Array(array) => Tensor::from_array(array.contiguous()?),
            other => fail!(Type, "a tensor cannot be made of {other:?}"),
        }
    }

    /// The array, if it has the dtype and shape of `other`.
    fn like(&self, other: &Array) -> Option<&Array> {
        match self {
            Value::Array(array) if (array.dtype(), array.shape()) == (other.dtype(), other.shape()) => Some(array),
            _ => None,
        }
    }
}

/// One column of consecutive rows.
pub(crate) enum Column {
    /// The rows lie along the first axis.
    Stacked(Array),
    Separate(Vec<Value>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Column::Stacked(stack) => stack.shape()[0],
            Column::Separate(values) => values.len(),
        }
    }

    pub(crate) fn into_values(self) -> Vec<Value> {
        match self {
            Column::Separate(values) => values,
            Column::Stacked(stack) => (0..stack.shape()[0]).map(|index| Value::Array(row_of(&stack, index))).collect(),
        }
    }

    /// The same rows, stacked if they all have one dtype and shape.
    pub(crate) fn stacked(self) -> Result<Column> {
        let Column::Separate(values) = &self else { return Ok(self) };
        let Some(Value::Array(first)) = values.first() else { return Ok(self) };
        let Some(rows) = values.iter().map(|value| value.like(first)).collect::<Option<Vec<_>>>() else {
            return Ok(self);
        };
        let shape: Shape = [rows.len()].iter().chain(first.shape()).copied().collect();
        check::shape(&shape)?;
        if let [only] = rows[..] {
            return Ok(Column::Stacked(only.reshape(&shape)?));
        }
        let stack = Array::from_bytes_with(first.dtype(), &shape, |bytes| {
            let row_bytes = (bytes.len() / rows.len()).max(1);
            for (out, &row) in bytes.chunks_exact_mut(row_bytes).zip(&rows) {
                out.copy_from_slice(row.clone().contiguous()?.as_bytes());
            }
            Ok::<_, Error>(())
        })?;
        Ok(Column::Stacked(stack))
    }

    /// All rows as one value.
    pub(crate) fn into_batch(self, name: &str) -> Result<Value> {
        let values = match self.stacked()? {
            Column::Stacked(stack) => return Ok(Value::Array(stack)),
            Column::Separate(values) => values,
        };
        let odd = match &values[0] {
            Value::Array(first) => values.iter().find(|value| value.like(first).is_none()),
            Value::Object(first) => match values.iter().find(|value| matches!(value, Value::Array(_))) {
                None => return first.batch(&values),
                array => array,
            },
        };
        let (first, odd) = (&values[0], odd.expect("rows that are alike are stacked"));
        fail!(Runtime, "batch: the rows of column '{name}' must have one dtype and shape, got {first:?} and {odd:?}")
    }
}

fn row_of(stack: &Array, index: usize) -> Array {
    let Layout { shape, strides, offset } = stack.layout().slice(0, index, 1, 1);
    stack.view(Layout { shape: shape[1..].into(), strides: strides[1..].into(), offset })
}

/// One or more consecutive rows, held by column.
pub struct Chunk {
    /// Never empty, and all of one length.
    pub(crate) columns: Vec<Column>,
}

impl Chunk {
    /// A chunk of `rows`, each of which must have one value for each of `names`.
    pub fn from_rows(rows: Vec<Row>, names: &[String]) -> Result<Chunk> {
        let mut columns: Vec<_> = names.iter().map(|_| Vec::with_capacity(rows.len())).collect();
        for row in rows {
            ensure!(
                row.len() == names.len(),
                Runtime,
                "a row must have one value for each of the columns {names:?}, got {}",
                row.len()
            );
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
        Ok(Chunk { columns: columns.into_iter().map(Column::Separate).collect() })
    }

    pub(crate) fn len(&self) -> usize {
        self.columns[0].len()
    }

    pub(crate) fn into_rows(self) -> Vec<Row> {
        let mut rows: Vec<Row> = (0..self.len()).map(|_| Vec::with_capacity(self.columns.len())).collect();
        for column in self.columns {
            rows.iter_mut().zip(column.into_values()).for_each(|(row, value)| row.push(value));
        }
        rows
    }

    /// Adds the rows of `more`, which has the same columns.
    pub(crate) fn append(self, more: Chunk) -> Chunk {
        let join = |(column, more): (Column, Column)| {
            let mut values = column.into_values();
            values.extend(more.into_values());
            Column::Separate(values)
        };
        Chunk { columns: self.columns.into_iter().zip(more.columns).map(join).collect() }
    }

    /// The columns at `positions`, which are distinct.
    pub(crate) fn select(self, positions: &[usize]) -> Chunk {
        let mut columns: Vec<_> = self.columns.into_iter().map(Some).collect();
        Chunk { columns: positions.iter().map(|&at| columns[at].take().expect("positions are distinct")).collect() }
    }
}
