//! Recording what was computed from what.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use rustspore_kernels::elementwise::Op;
use smallvec::{SmallVec, smallvec};

use super::recompute::{Builder, Segment, Source};
use super::{Recording, Rule};
use crate::capture::journal::{self, Event};
use crate::ops::elementwise::Elementwise;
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
    pub(super) source: Option<Source>,
}

impl Kept {
    fn new(value: &Value, source: Option<Source>) -> Kept {
        Kept { var: value.var, meta: value.meta().clone(), source }
    }
}

pub(super) enum Derivative {
    Identity,
    Primitive(Arc<dyn Primitive>),
    Custom(Rule),
    /// Has no outputs, and applies to the whole gradient of its one input.
    Hook(Rule),
}

pub(super) struct Entry {
    pub(super) derivative: Derivative,
    pub(super) inputs: SmallVec<[Kept; 2]>,
    pub(super) outputs: SmallVec<[Kept; 1]>,
    pub(super) segment: Option<Arc<Segment>>,
}

impl Entry {
    pub(super) fn hook(hook: Rule, input: &Value) -> Entry {
        let inputs = smallvec![Kept::new(input, None)];
        Entry { derivative: Derivative::Hook(hook), inputs, outputs: SmallVec::new(), segment: None }
    }
}

#[derive(Default)]
struct Tape {
    vars: u32,
    entries: Vec<Arc<Entry>>,
    /// The weights being followed, by tensor. They are looked up here, not marked, so threads can share them.
    watched: FxHashMap<usize, Var>,
    builder: Option<Builder>,
}

impl Tape {
    fn fresh_var(&mut self) -> Var {
        self.vars += 1;
        Var { tape: ACTIVE.get(), index: self.vars - 1 }
    }

    fn segment(&self) -> Option<Arc<Segment>> {
        self.builder.as_ref().map(|builder| builder.segment.clone())
    }

    /// Bit `i` of `keeps` tells whether to hold on to value `i`.
    fn kept<'a>(&'a self, values: &'a [Value], keeps: u8) -> impl Iterator<Item = Kept> + 'a {
        let source = |value: &Value| match &self.builder {
            Some(builder) => builder.keep(value),
            None => Source::Given(value.clone()),
        };
        let is_kept = move |i: usize| keeps >> i.min(7) & 1 == 1;
        values.iter().enumerate().map(move |(i, value)| Kept::new(value, is_kept(i).then(|| source(value))))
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

/// Whether a result of `dtype` that is computed from `inputs` has a gradient. As in MindSpore, integers have
/// gradients, but only if they come from integers that are traced.
#[inline]
fn is_differentiable(inputs: &[Value], dtype: DType) -> bool {
    let reaches = |input: &Value| dtype.is_inexact() || (dtype.is_integer() && input.meta().dtype.is_integer());
    inputs.iter().any(|input| input.var.is_traced() && reaches(input))
}

/// Whether the tape must be told of a result of `dtype` that is computed from `inputs`.
#[inline]
pub(crate) fn traces_into(inputs: &[Value], dtype: DType) -> bool {
    is_tracing() && (is_differentiable(inputs, dtype) || TAPE.with_borrow(|tape| tape.builder.is_some()))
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
        let (inputs, outputs) =
            (tape.kept(inputs, keeps.inputs).collect(), tape.kept(outputs, keeps.outputs).collect());
        tape.entries.push(Arc::new(Entry { derivative, inputs, outputs, segment: tape.segment() }));
    });
}

/// What the primitive keeps, less what only the gradient of a constant input would read.
fn needed(primitive: &dyn Primitive, inputs: &[Value]) -> Keeps {
    let (keeps, traced) = (primitive.keeps(), |input: usize| u8::from(inputs[input].var.is_traced()));
    match primitive.downcast() {
        Some(Elementwise(Op::Mul | Op::MulOrZero | Op::MulAdd)) => {
            Keeps { inputs: traced(1) | traced(0) << 1, ..keeps }
        }
        Some(Elementwise(Op::Div | Op::Pow)) => Keeps { outputs: traced(1), ..keeps },
        _ => keeps,
    }
}

pub(crate) fn record(primitive: Arc<dyn Primitive>, inputs: Values, outputs: &mut [Value]) {
    let in_segment = TAPE.with_borrow_mut(|tape| {
        tape.builder.as_mut().map(|builder| builder.add(primitive.clone(), &inputs, outputs)).is_some()
    });
    if !in_segment || is_differentiable(&inputs, outputs[0].meta().dtype) {
        let keeps = needed(&*primitive, &inputs);
        push(Derivative::Primitive(primitive), keeps, &inputs, outputs, 1);
    }
}

pub(super) fn record_hook(hook: Rule, [input]: &[Value; 1]) {
    journal::note(|| Event::Taped);
    TAPE.with_borrow_mut(|tape| tape.entries.push(Arc::new(Entry::hook(hook, input))));
}

pub(super) fn record_rule(rule: Rule, inputs: Values, outputs: &mut [Value]) {
    journal::note(|| Event::Taped);
    push(Derivative::Custom(rule), Keeps::NOTHING, &inputs, outputs, usize::MAX);
}

/// Ends the segment of the tape with this number when it is dropped.
pub(super) struct OpenSegment(u32);

impl Drop for OpenSegment {
    fn drop(&mut self) {
        if self.0 == ACTIVE.get() {
            TAPE.with_borrow_mut(|tape| tape.builder.take());
        }
    }
}

/// Begins a segment, unless one is open or nothing is being traced.
pub(super) fn open_segment() -> Option<OpenSegment> {
    journal::note(|| Event::Taped);
    TAPE.with_borrow_mut(|tape| {
        (is_tracing() && tape.builder.is_none()).then(|| {
            tape.builder = Some(Builder::default());
            OpenSegment(ACTIVE.get())
        })
    })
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
        let before = Kept::new(value, None);
        if !before.var.is_traced() {
            journal::note(|| Event::Renewed(value.clone()));
        }
        TAPE.with_borrow_mut(|tape| {
            value.var = if before.meta.dtype == DType::Bool { Var::NONE } else { tape.fresh_var() };
            if before.var.is_traced() {
                let outputs = smallvec![Kept::new(value, None)];
                tape.entries.push(Arc::new(Entry {
                    derivative: Derivative::Identity,
                    inputs: smallvec![before],
                    outputs,
                    segment: tape.segment(),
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
