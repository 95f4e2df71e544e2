//! The seed, and the generators that follow from it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use fastrand::Rng;
use rustspore_core::random;

static SEED: Mutex<Option<u64>> = Mutex::new(None);
static EAGER_CALLS: AtomicU64 = AtomicU64::new(0);

/// Fixes all shuffling and all random transforms, without touching the seed of random tensors.
pub fn set_seed(seed: u64) {
    *SEED.lock().unwrap_or_else(PoisonError::into_inner) = Some(seed);
    EAGER_CALLS.store(0, Relaxed);
}

/// The seed that pipelines follow: that of [`set_seed`], or else that of random tensors.
pub fn seed() -> Option<u64> {
    SEED.lock().unwrap_or_else(PoisonError::into_inner).or_else(random::seed)
}

/// A generator for one direct call of a random transform. [`set_seed`] restarts their sequence.
pub fn eager_rng() -> Rng {
    Pass::new(u64::MAX).draws.branch(EAGER_CALLS.fetch_add(1, Relaxed)).rng()
}

/// The root of a tree of independent generators.
#[derive(Clone, Copy)]
pub(crate) struct Key(pub(crate) u64);

impl Key {
    pub(crate) fn branch(self, number: u64) -> Key {
        Key(Rng::with_seed(self.rng().u64(..) ^ number).u64(..))
    }

    pub(crate) fn rng(self) -> Rng {
        Rng::with_seed(self.0)
    }
}

/// One pass over a dataset. Its randomness is a function of the seed, the epoch and the place in the pipeline, so
/// nothing depends on when a stream runs.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub(crate) epoch: u64,
    /// For the order of rows. It is fresh for each pass, unless there is a seed.
    pub(crate) order: Key,
    /// The same in every process, so that shards divide one order between them even without a seed.
    pub(crate) shared: Key,
    /// For random transforms.
    pub(crate) draws: Key,
    /// Whether the rows are only counted, so that an endless repeat runs once.
    pub(crate) is_counting: bool,
}

impl Pass {
    pub(crate) fn new(epoch: u64) -> Pass {
        let seed = seed();
        // A forked process inherits the state of its parent's generator.
        let private = Key(seed.unwrap_or_else(|| Key(fastrand::u64(..)).branch(std::process::id().into()).0));
        let (order, shared, draws) = (private.branch(0), Key(seed.unwrap_or(0)).branch(0), private.branch(1));
        Pass { epoch, order, shared, draws, is_counting: false }.branch(epoch)
    }

    /// An independent pass for each `number`.
    pub(crate) fn branch(self, number: u64) -> Pass {
        let [order, shared, draws] = [self.order, self.shared, self.draws].map(|key| key.branch(number));
        Pass { order, shared, draws, ..self }
    }

    /// The pass for rows that are then divided into shards.
    pub(crate) fn sharded(self) -> Pass {
        Pass { order: self.shared, ..self }
    }

    /// The generator of a pipeline's `number`-th shuffle. It counts down, apart from the branches of repeats.
    pub(crate) fn shuffler(self, number: u64) -> Rng {
        self.order.branch(!number).rng()
    }
}
