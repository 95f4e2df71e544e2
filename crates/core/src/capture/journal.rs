//! A copy of the pending ops, with their values, from which `vmap` applies them to a whole batch.

use std::cell::Cell;
use std::sync::{Arc, Weak};

use super::{RECORDER, is_capturing};
use crate::autodiff::{self, Var};
use crate::primitive::{Primitive, Values};
use crate::tensor::Handle;
use crate::value::Value;

#[derive(Clone)]
pub(crate) enum Event {
    /// An input has an identity on the tape only if it was traced at the time.
    Applied {
        primitive: Arc<dyn Primitive>,
        inputs: Values,
        outputs: Values,
    },
    Written(Weak<Handle>),
    /// A value that no gradient reached was given an identity, so that it now looks traced.
    Renewed(Value),
    /// The tape was told of something other than a primitive.
    Taped,
}

impl Event {
    pub(super) fn applied(primitive: Arc<dyn Primitive>, inputs: &[Value], outputs: &[Value]) -> Event {
        let as_traced = |input: &Value| match autodiff::traces_any(std::slice::from_ref(input)) {
            true => input.clone(),
            false => Value { var: Var::NONE, ..input.clone() },
        };
        Event::Applied { primitive, inputs: inputs.iter().map(as_traced).collect(), outputs: outputs.into() }
    }
}

thread_local! {
    /// How many stretches of this thread's journal are open.
    static OPEN: Cell<usize> = const { Cell::new(0) };
}

#[inline]
pub(crate) fn note(event: impl FnOnce() -> Event) {
    if OPEN.get() > 0 {
        let event = event();
        RECORDER.with(|recorder| recorder.lock().pending.journal.as_mut().map(|journal| journal.push(event)));
    }
}

/// An open stretch of the journal. A flush ends the journal, since ops on computed values may pass it by.
pub(crate) struct Stretch {
    graph: u64,
    start: usize,
}

impl Stretch {
    /// Begins a stretch, if ops are pending and further ones will be captured.
    pub(crate) fn begin() -> Option<Stretch> {
        let graph = super::pending_graph().filter(|_| is_capturing() && !crate::export::is_tracing())?;
        OPEN.set(OPEN.get() + 1);
        let start = RECORDER.with(|recorder| recorder.lock().pending.journal.get_or_insert_default().len());
        Some(Stretch { graph, start })
    }

    /// What has happened since the beginning, unless that includes a flush.
    pub(crate) fn finish(self) -> Option<Vec<Event>> {
        super::pending_graph().filter(|&graph| graph == self.graph && is_capturing())?;
        RECORDER.with(|recorder| Some(recorder.lock().pending.journal.as_ref()?.get(self.start..)?.to_vec()))
    }
}

impl Drop for Stretch {
    fn drop(&mut self) {
        OPEN.set(OPEN.get() - 1);
        if OPEN.get() == 0 {
            RECORDER.with(|recorder| recorder.lock().pending.journal.take());
        }
    }
}
