//! Which rows an epoch reads, and in which order.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use fastrand::Rng;
use rustspore_core::{Result, ensure, random};

static EAGER_CALLS: AtomicU64 = AtomicU64::new(0);
static SEED: Mutex<Option<u64>> = Mutex::new(None);

/// Fixes the order of all shuffling, without touching the seed of random tensors.
pub fn set_seed(seed: u64) {
    *SEED.lock().unwrap_or_else(PoisonError::into_inner) = Some(seed);
    EAGER_CALLS.store(0, Relaxed);
}

/// A generator for one direct call of a random transform. [`set_seed`] restarts their sequence.
pub fn eager_rng() -> Rng {
    Pass::new(u64::MAX).shuffler(EAGER_CALLS.fetch_add(1, Relaxed))
}

/// The seed that shuffling follows: that of [`set_seed`], or else that of random tensors.
pub fn seed() -> Option<u64> {
    SEED.lock().unwrap_or_else(PoisonError::into_inner).or_else(random::seed)
}

/// The randomness of one pass over a dataset. It is a function of the seed, the epoch and the place in the
/// pipeline, so no stream's order depends on when another one runs.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    /// Fresh for each pass, unless there is a seed.
    private: u64,
    /// The same in every process, so that shards divide one permutation between them even without a seed.
    shared: u64,
}

impl Pass {
    pub(crate) fn new(epoch: u64) -> Pass {
        let seed = seed();
        Pass { private: seed.unwrap_or_else(|| fastrand::u64(..)), shared: seed.unwrap_or(0) }.branch(epoch)
    }

    /// An independent pass for each `number`.
    pub(crate) fn branch(self, number: u64) -> Pass {
        let mix = |key| Rng::with_seed(Rng::with_seed(key).u64(..) ^ number).u64(..);
        Pass { private: mix(self.private), shared: mix(self.shared) }
    }

    /// The generator of a pipeline's `number`-th shuffle. It counts down, apart from the branches of repeats.
    pub(crate) fn shuffler(self, number: u64) -> Rng {
        Rng::with_seed(self.branch(!number).private)
    }
}

/// Row numbers of a source.
pub type Positions = Box<dyn Iterator<Item = Result<usize>> + Send>;

#[derive(Clone, Default)]
pub enum Order {
    Sequential,
    /// A new permutation for each epoch.
    #[default]
    Shuffled,
    /// The rows that the function names. It is called for each epoch.
    Given(Arc<dyn Fn() -> Result<Positions> + Send + Sync>),
}

/// How to read a source whose rows are numbered. The default is all of them, shuffled.
#[derive(Clone, Default)]
pub struct Sampling {
    order: Order,
    /// The shard's number, and how many there are.
    shard: Option<(usize, usize)>,
}

impl From<Order> for Sampling {
    fn from(order: Order) -> Self {
        Sampling { order, shard: None }
    }
}

impl Sampling {
    /// Every `count`-th row, starting at row `id`. All shards have one length: the short ones wrap around.
    pub fn shard(id: usize, count: usize, shuffle: bool) -> Result<Sampling> {
        ensure!(count > 0, Value, "'num_shards' must be positive, got 0");
        ensure!(id < count, Value, "'shard_id' must be in [0, {}], got {id}", count - 1);
        Ok(Sampling { order: if shuffle { Order::Shuffled } else { Order::Sequential }, shard: Some((id, count)) })
    }

    /// How many of `rows` an epoch reads, counting no further than `limit`.
    pub(crate) fn count(&self, rows: usize, limit: usize) -> Result<usize> {
        match &self.order {
            Order::Given(positions) => count(positions()?, limit),
            _ => Ok(rows.div_ceil(self.shard.map_or(1, |(_, count)| count)).min(limit)),
        }
    }

    pub(crate) fn positions(&self, rows: usize, pass: Pass) -> Result<Positions> {
        let (id, count) = self.shard.unwrap_or((0, 1));
        let places = (0..rows.div_ceil(count)).map(move |step| (id + step * count) % rows);
        Ok(match &self.order {
            Order::Sequential => Box::new(places.map(Ok)),
            Order::Shuffled => {
                let mut order = Vec::new();
                ensure!(order.try_reserve_exact(rows).is_ok(), Memory, "cannot hold the order of {rows} shuffled rows");
                order.extend(0..rows);
                Rng::with_seed(if self.shard.is_some() { pass.shared } else { pass.private }).shuffle(&mut order);
                Box::new(places.map(move |place| Ok(order[place])))
            }
            Order::Given(positions) => Box::new(positions()?.map(move |position| {
                let position = position?;
                ensure!(position < rows, Bounds, "the sampler must give rows below {rows}, got {position}");
                Ok(position)
            })),
        })
    }
}

/// The number of `items`, or `limit` if that is less.
pub(crate) fn count<T>(items: impl Iterator<Item = Result<T>>, limit: usize) -> Result<usize> {
    items.take(limit).try_fold(0, |count, item| item.map(|_| count + 1))
}

/// Draws each item at random from the next `size` of `items`.
pub(crate) fn shuffled<T>(
    items: impl Iterator<Item = Result<T>>,
    size: usize,
    mut rng: Rng,
) -> impl Iterator<Item = Result<T>> {
    let (mut items, mut buffer) = (items.fuse(), Vec::new());
    std::iter::from_fn(move || {
        for item in items.by_ref().take(size - buffer.len()) {
            match item {
                Ok(item) => buffer.push(item),
                error => return Some(error),
            }
        }
        (!buffer.is_empty()).then(|| Ok(buffer.swap_remove(rng.usize(..buffer.len()))))
    })
}
