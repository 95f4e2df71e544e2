//! Recording what was computed from what.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Recording, Rule};
use crate::primitive::{Keeps, Primitive, Values};
use crate::value::{Meta, Value};
use crate::{DType, Result, Tensor, ensure};

/// A value's identity on one tape. Once that tape has ended, the value is a constant again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var {
    pub(super) tape: u32,
    pub(super) index: u32,
}

impl Var {
    pub(crate) const NONE: Var = Var { tape: 0, index: 0 };

    #[inline]
    fn is_traced(self) -> bool {
        self.tape != 0 && self.tape == ACTIVE.get()
    }
}

/// An input or output of a taped step.
pub(super) struct Kept {
    pub(super) var: Var,
    pub(super) meta: Meta,
    pub(super) value: Option<Value>,
}

impl Kept {
    fn new(value: &Value, keep: bool) -> Kept {
        Kept { var: value.var, meta: value.meta().clone(), value: keep.then(|| value.clone()) }
    }
}

pub(super) enum Derivative {
    Identity,
    Primitive(Arc<dyn Primitive>),
    Custom(Rule),
}

pub(super) struct Entry {
    pub(super) derivative: Derivative,
    pub(super) inputs: SmallVec<[Kept; 2]>,
    pub(super) outputs: SmallVec<[Kept; 1]>,
}

#[derive(Default)]
struct Tape {
    vars: u32,
    entries: Vec<Arc<Entry>>,
    /// The weights being followed, by tensor. They are looked up here, not marked, so threads can share them.
    watched: FxHashMap<usize, Var>,
}

impl Tape {
    fn fresh_var(&mut self) -> Var {
        self.vars += 1;
        Var { tape: ACTIVE.get(), index: self.vars - 1 }
    }
}

static NEXT_TAPE: AtomicU32 = AtomicU32::new(1);

thread_local! {
    /// The number of the tape that is recording, or zero.
    static ACTIVE: Cell<u32> = const { Cell::new(0) };
    static TAPE: RefCell<Tape> = RefCell::default();
}

/// Whether a gradient is being traced on this thread.
#[inline]
pub fn is_tracing() -> bool {
    ACTIVE.get() != 0
}

#[inline]
pub(crate) fn traces_any(values: &[Value]) -> bool {
    is_tracing() && values.iter().any(|value| value.var.is_traced())
}

/// Whether a result of `dtype` that is computed from `inputs` is taped. As in MindSpore, integers have gradients,
/// but only if they come from integers that are traced.
#[inline]
pub(crate) fn traces_into(inputs: &[Value], dtype: DType) -> bool {
    let reaches = |input: &Value| dtype.is_inexact() || (dtype.is_integer() && input.meta().dtype.is_integer());
    is_tracing() && inputs.iter().any(|input| input.var.is_traced() && reaches(input))
}

pub(crate) fn watched_var(tensor: &Tensor) -> Option<Var> {
    is_tracing().then(|| TAPE.with_borrow(|tape| tape.watched.get(&tensor.id()).copied()))?
}

/// Whether a view's `var` can have been derived from its base's. If not, the view must be derived again.
pub(crate) fn may_follow(var: Var, base: Var) -> bool {
    !base.is_traced() || (var.is_traced() && var.index > base.index)
}

fn push(derivative: Derivative, keeps: Keeps, inputs: &[Value], outputs: &mut [Value], differentiable: usize) {
    TAPE.with_borrow_mut(|tape| {
        for output in outputs.iter_mut().take(differentiable).filter(|output| output.meta().dtype != DType::Bool) {
            output.var = tape.fresh_var();
        }
        let inputs = inputs.iter().enumerate().map(|(i, input)| Kept::new(input, keeps.inputs >> i.min(7) & 1 == 1));
        let outputs =
            outputs.iter().enumerate().map(|(i, output)| Kept::new(output, keeps.outputs >> i.min(7) & 1 == 1));
        tape.entries.push(Arc::new(Entry { derivative, inputs: inputs.collect(), outputs: outputs.collect() }));
    });
}

pub(crate) fn record(primitive: Arc<dyn Primitive>, inputs: Values, outputs: &mut [Value]) {
    let keeps = primitive.keeps();
    push(Derivative::Primitive(primitive), keeps, &inputs, outputs, 1);
}

pub(super) fn record_rule(rule: Rule, inputs: Values, outputs: &mut [Value]) {
    push(Derivative::Custom(rule), Keeps::NOTHING, &inputs, outputs, usize::MAX);
}

/// Taping stays off on its thread until this is dropped.
pub struct Paused(u32, Tape, PhantomData<*const ()>);

impl Drop for Paused {
    fn drop(&mut self) {
        ACTIVE.set(self.0);
        TAPE.replace(std::mem::take(&mut self.1));
    }
}

/// Stops taping, so that results are constants to the gradients being traced. Pauses and traces must nest.
pub fn pause() -> Paused {
    Paused(ACTIVE.replace(0), TAPE.take(), PhantomData)
}

/// Runs `body` during a [`pause`].
pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    let _paused = pause();
    body()
}

/// A stretch of computation that is being taped. Traces on a thread must end in the reverse of their order.
pub struct Trace {
    tape: u32,
    is_outermost: bool,
    first_entry: usize,
    first_var: u32,
    /// What the gradients are taken with respect to, in the order given.
    targets: Vec<(Var, Meta)>,
    /// The watched weights, each with the identity it had before.
    watched: Vec<(Tensor, Option<Var>)>,
    _belongs_to_thread: PhantomData<*const ()>,
}

impl Trace {
    pub fn begin() -> Trace {
        let is_outermost = !is_tracing();
        while !is_tracing() {
            ACTIVE.set(NEXT_TAPE.fetch_add(1, Relaxed));
        }
        let (first_entry, first_var) = TAPE.with_borrow(|tape| (tape.entries.len(), tape.vars));
        let (targets, watched) = (Vec::new(), Vec::new());
        Trace {
            tape: ACTIVE.get(),
            is_outermost,
            first_entry,
            first_var,
            targets,
            watched,
            _belongs_to_thread: PhantomData,
        }
    }

    /// Gives `value` an identity of its own, through which outer traces still reach the one it had.
    fn renew(&mut self, value: &mut Value) {
        let before = Kept::new(value, false);
        TAPE.with_borrow_mut(|tape| {
            value.var = if before.meta.dtype == DType::Bool { Var::NONE } else { tape.fresh_var() };
            if before.var.is_traced() {
                let outputs = smallvec![Kept::new(value, false)];
                tape.entries.push(Arc::new(Entry {
                    derivative: Derivative::Identity,
                    inputs: smallvec![before],
                    outputs,
                }));
            }
        });
        self.targets.push((value.var, value.meta().clone()));
    }

    /// Adds a target: the returned copy of `input`, which the traced code must use in its place.
    pub fn leaf(&mut self, input: &Tensor) -> Result<Tensor> {
        let mut value = input.value()?.frozen()?;
        self.renew(&mut value);
        Ok(Tensor::from_value(value))
    }

    /// Adds a target: `weight` itself, wherever the traced code uses it.
    pub fn watch(&mut self, weight: &Tensor) -> Result<()> {
        let mut value = weight.value()?;
        if watched_var(weight).is_some_and(|var| var.index >= self.first_var) {
            self.targets.push((value.var, value.meta().clone()));
            return Ok(());
        }
        self.renew(&mut value);
        if value.var != Var::NONE {
            weight.mark_watched();
            let before = TAPE.with_borrow_mut(|tape| tape.watched.insert(weight.id(), value.var));
            self.watched.push((weight.clone(), before));
        }
        Ok(())
    }

    /// Ends the trace. Gradients can then be taken of `outputs`, with respect to the targets.
    pub fn finish(mut self, outputs: &[Tensor]) -> Result<Recording> {
        ensure!(self.tape == ACTIVE.get(), Runtime, "a trace must finish before the one that was begun before it");
        let kept = |output: &Tensor| output.value().map(|value| (value.var, value.meta().clone()));
        let outputs = outputs.iter().map(kept).collect::<Result<_>>()?;
        let (entries, vars) = TAPE.with_borrow_mut(|tape| {
            let entries = if self.is_outermost {
                std::mem::take(&mut tape.entries)
            } else {
                tape.entries[self.first_entry..].to_vec()
            };
            (entries, self.first_var..tape.vars)
        });
        Ok(Recording { tape: self.tape, vars, entries, targets: std::mem::take(&mut self.targets), outputs })
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if self.tape != ACTIVE.get() {
            return;
        }
        if self.is_outermost {
            ACTIVE.set(0);
            TAPE.take();
            return;
        }
        TAPE.with_borrow_mut(|tape| {
            for (weight, before) in &self.watched {
                match before {
                    Some(var) => tape.watched.insert(weight.id(), *var),
                    None => tape.watched.remove(&weight.id()),
                };
            }
        });
    }
}
