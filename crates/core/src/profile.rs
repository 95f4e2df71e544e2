//! Timing of each kernel that runs, and the plans behind them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use crate::{Array, DType, Shape};

/// Later kernels are only counted, so that a forgotten profiler cannot use up the memory.
pub const MAX_EVENTS: usize = 2_000_000;

/// One run of a primitive, fused or not.
#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub inputs: Vec<(DType, Shape)>,
    /// Since profiling began.
    pub start: Duration,
    pub duration: Duration,
    pub thread: ThreadId,
}

/// What ran between [`start`] and [`stop`].
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub events: Vec<Event>,
    /// The listing of each distinct plan, in the order of first use.
    pub plans: Vec<String>,
    /// How many events came after the first [`MAX_EVENTS`].
    pub dropped: usize,
}

struct Session {
    origin: Instant,
    profile: Profile,
    seen_plans: rustc_hash::FxHashSet<u64>,
}

static ACTIVE: AtomicBool = AtomicBool::new(false);
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

fn session() -> MutexGuard<'static, Option<Session>> {
    SESSION.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Begins recording on all threads, and discards any recording in progress.
pub fn start() {
    *session() = Some(Session { origin: Instant::now(), profile: Profile::default(), seen_plans: Default::default() });
    ACTIVE.store(true, Relaxed);
}

/// Ends the recording and returns it.
pub fn stop() -> Profile {
    ACTIVE.store(false, Relaxed);
    session().take().map(|session| session.profile).unwrap_or_default()
}

#[inline]
pub fn is_active() -> bool {
    ACTIVE.load(Relaxed)
}

pub(crate) fn describe(inputs: &[Array]) -> Vec<(DType, Shape)> {
    inputs.iter().map(|input| (input.dtype(), input.shape().into())).collect()
}

pub(crate) fn note_event(name: String, inputs: Vec<(DType, Shape)>, began: Instant, duration: Duration) {
    let Some(Session { origin, profile, .. }) = &mut *session() else { return };
    if profile.events.len() < MAX_EVENTS {
        let (start, thread) = (began.saturating_duration_since(*origin), std::thread::current().id());
        profile.events.push(Event { name, inputs, start, duration, thread });
    } else {
        profile.dropped += 1;
    }
}

pub(crate) fn note_plan(key: u64, listing: impl FnOnce() -> String) {
    if let Some(session) = &mut *session()
        && session.profile.dropped == 0
        && session.seen_plans.insert(key)
    {
        session.profile.plans.push(listing());
    }
}
