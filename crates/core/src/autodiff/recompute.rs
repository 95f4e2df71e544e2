//! Trading time for memory: a stretch of the tape that keeps its inputs, and computes the rest again when it is swept.
//!
//! What is repeated is the primitives, not the code that called them. So the second run sees the same values and
//! random draws, has no side effects, and leaves each result the identity that it had on the tape.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Var, no_grad, tape};
use crate::primitive::{Primitive, apply_values};
use crate::value::Value;
use crate::{Error, Result, capture};

/// Runs `body` so that the tape keeps only the tensors that it reads from outside, however it gets at them.
/// A call within another is part of the outer one.
pub fn recompute<T, E: From<Error>>(body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let Some(open) = tape::open_segment() else { return body() };
    let result = body();
    drop(open);
    // In one graph with the first run, the planner would merge the second into it and keep the results after all.
    let flushed = capture::flush();
    let value = result?;
    flushed?;
    Ok(value)
}

/// How the tape holds a value.
#[derive(Clone)]
pub(super) enum Source {
    Given(Value),
    /// The number of a result of the segment.
    Result(usize),
}

#[derive(Clone)]
struct Step {
    primitive: Arc<dyn Primitive>,
    inputs: SmallVec<[Source; 2]>,
}

#[derive(Clone, Default)]
struct Program {
    steps: Vec<Step>,
    /// For each result of the steps in turn, whether a gradient reads it.
    is_read: Vec<bool>,
}

/// The primitives of one call of [`recompute`].
#[derive(Default)]
pub(super) struct Segment(Mutex<Program>);

impl Segment {
    fn program(&self) -> MutexGuard<'_, Program> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the steps again, and gives the results that gradients read.
    pub(super) fn replay(&self) -> Result<Vec<Option<Value>>> {
        // A copy, so that the lock is not held while a kernel waits for the interpreter.
        let Program { steps, is_read } = self.program().clone();
        let mut results: Vec<Value> = Vec::with_capacity(is_read.len());
        no_grad(|| {
            steps.into_iter().try_for_each(|Step { primitive, inputs }| {
                let value = |source| match source {
                    Source::Given(value) => value,
                    Source::Result(number) => results[number].clone(),
                };
                let outputs = apply_values(&*primitive, inputs.into_iter().map(value).collect())?;
                results.extend(outputs);
                Ok::<_, Error>(())
            })
        })?;
        Ok(results.into_iter().zip(is_read).map(|(value, is_read)| is_read.then_some(value)).collect())
    }
}

/// A segment that is being recorded.
#[derive(Default)]
pub(super) struct Builder {
    pub(super) segment: Arc<Segment>,
    /// The results by address. Holding them keeps an address from being reused, and its data from being changed.
    results: FxHashMap<usize, (usize, Value)>,
}

fn address(value: &Value) -> usize {
    Arc::as_ptr(&value.cell).addr()
}

impl Builder {
    fn source(&self, value: &Value) -> Source {
        match self.results.get(&address(value)) {
            Some(&(number, _)) => Source::Result(number),
            None => Source::Given(Value { var: Var::NONE, ..value.clone() }),
        }
    }

    pub(super) fn add(&mut self, primitive: Arc<dyn Primitive>, inputs: &[Value], outputs: &[Value]) {
        let inputs = inputs.iter().map(|input| self.source(input)).collect();
        let mut program = self.segment.program();
        program.steps.push(Step { primitive, inputs });
        for output in outputs {
            self.results.insert(address(output), (program.is_read.len(), output.clone()));
            program.is_read.push(false);
        }
    }

    /// Where a gradient will find `value`.
    pub(super) fn keep(&self, value: &Value) -> Source {
        let source = self.source(value);
        if let Source::Result(number) = source {
            self.segment.program().is_read[number] = true;
        }
        source
    }
}
