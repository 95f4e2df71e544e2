//! Changing the values of chosen columns.

use std::sync::Arc;

use rustspore_core::{Array, Error, ErrorKind, Result, Tensor, capture, ensure, fail};

use crate::chunk::{Chunk, Column, Row, Value};
use crate::transforms::Transform;

/// One step of [`Dataset::map`](crate::Dataset::map).
#[derive(Clone)]
pub enum Step {
    Transform(Transform),
    /// Gets the values of one row's input columns, and returns those of its output columns.
    Function(Arc<dyn Fn(Row) -> Result<Row> + Send + Sync>),
}

impl From<Transform> for Step {
    fn from(transform: Transform) -> Self {
        Step::Transform(transform)
    }
}

impl Step {
    pub fn function(function: impl Fn(Row) -> Result<Row> + Send + Sync + 'static) -> Step {
        Step::Function(Arc::new(function))
    }

    fn as_transform(&self) -> Option<&Transform> {
        if let Step::Transform(transform) = self { Some(transform) } else { None }
    }
}

/// Steps that run one after another.
#[derive(Clone)]
pub struct Operation(Vec<Step>);

impl<S: Into<Step>> FromIterator<S> for Operation {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Operation(steps.into_iter().map(Into::into).collect())
    }
}

impl Operation {
    /// Runs the steps on the values of one row.
    pub fn apply(&self, row: Row) -> Result<Row> {
        let columns = row.into_iter().map(|value| Column::Separate(vec![value])).collect::<Vec<_>>();
        ensure!(!columns.is_empty(), Value, "a transform needs an input");
        Ok(self.run(Chunk { columns })?.into_rows().swap_remove(0))
    }

    /// Whether the result for a row depends on nothing but that row.
    pub(crate) fn is_pure(&self) -> bool {
        self.0.iter().all(|step| step.as_transform().is_some())
    }

    /// Adds the steps of `next`.
    pub(crate) fn then(&self, next: &Operation) -> Operation {
        self.0.iter().chain(&next.0).cloned().collect()
    }

    pub(crate) fn run(&self, mut chunk: Chunk) -> Result<Chunk> {
        for steps in self.0.chunk_by(|a, b| a.as_transform().and(b.as_transform()).is_some()) {
            chunk = match &steps[0] {
                Step::Function(function) => {
                    let rows = chunk.into_rows().into_iter().map(&**function).collect::<Result<Vec<_>>>()?;
                    let (first, widths) = (rows[0].len(), || rows.iter().map(Vec::len));
                    if let Some(width) = widths().find(|&width| width != first || width == 0) {
                        fail!(
                            Runtime,
                            "map: the function must return the same columns for each row, got {width} values"
                        );
                    }
                    Chunk::from_rows(rows, &vec![String::new(); first])?
                }
                Step::Transform(first) => {
                    let width = chunk.columns.len();
                    ensure!(width == 1, Runtime, "{}: it takes one column, got {width}", first.name());
                    Chunk { columns: vec![transform_column(steps, chunk.columns.swap_remove(0))?] }
                }
            };
        }
        Ok(chunk)
    }
}

fn transform_column(steps: &[Step], column: Column) -> Result<Column> {
    let values = match column.stacked()? {
        Column::Stacked(stack) => return Ok(Column::Stacked(transform_stack(steps, stack)?)),
        Column::Separate(values) => values,
    };
    let alone = |value| match Column::Separate(vec![value]).stacked()? {
        Column::Stacked(stack) => Ok(Column::Stacked(transform_stack(steps, stack)?).into_values().swap_remove(0)),
        Column::Separate(_) => {
            let name = steps[0].as_transform().map_or("map", Transform::name);
            Err(Error::new(ErrorKind::Runtime, "the input must hold numbers").in_call(name))
        }
    };
    Ok(Column::Separate(values.into_iter().map(alone).collect::<Result<Vec<Value>>>()?))
}

/// The engine captures the transforms' ops together, and so fuses them into few passes over the data.
fn transform_stack(steps: &[Step], stack: Array) -> Result<Array> {
    let mut transforms = steps.iter().filter_map(Step::as_transform);
    capture::scope(|| {
        transforms.try_fold(Tensor::from_array(stack)?, |rows, transform| transform.apply_to_rows(&rows))
    })?
    .array()
}
