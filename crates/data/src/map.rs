//! Changing the values of chosen columns.

use rustspore_core::Result;

use crate::chunk::Chunk;
use crate::sampling::eager_rng;
use crate::stage::Step;
use crate::transforms::fuse;

/// Steps that run one after another.
#[derive(Clone)]
pub struct Operation {
    steps: Vec<Step>,
    fused: Vec<Step>,
}

impl<S: Into<Step>> FromIterator<S> for Operation {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        let steps: Vec<Step> = steps.into_iter().map(Into::into).collect();
        Operation { fused: fuse(steps.clone()), steps }
    }
}

impl Operation {
    /// Whether the result for a row depends on nothing but that row.
    pub(crate) fn is_pure(&self) -> bool {
        !self.steps.iter().any(|step| step.calls_host())
    }

    /// Adds the steps of `next`.
    pub(crate) fn then(&self, next: &Operation) -> Operation {
        self.steps.iter().chain(&next.steps).cloned().collect()
    }

    pub(crate) fn run(&self, chunk: Chunk) -> Result<Chunk> {
        let mut rngs: Vec<_> = (0..chunk.len()).map(|_| eager_rng()).collect();
        self.fused.iter().try_fold(chunk, |chunk, step| step.apply_to_chunk(chunk, &mut rngs))
    }
}
