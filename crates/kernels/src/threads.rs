//! A fork-join pool for kernels that last microseconds.
//!
//! Workers spin briefly between jobs and then park. The caller works too, and waits only for tasks that a
//! worker has already begun, so a worker that the system has not scheduled delays nobody.

mod cores;

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub const MAX_THREADS: usize = 256;
/// Long enough to bridge the Python code between two steps of a small model.
const SPIN: Duration = Duration::from_micros(500);
/// A worker that is awake and has missed this many jobs is probably waiting for the caller's core.
const MISSED_JOBS: u64 = 2;
/// After this many polls a waiting thread offers its core to others between polls.
const POLLS_BEFORE_YIELD: u32 = 256;

// `Pool::state` holds the job's number, whether workers may still join it, and how many are inside.
const OPEN: u64 = 1 << 16;
const INSIDE: u64 = OPEN - 1;
const NEXT_JOB: u64 = OPEN << 1;

#[repr(align(128))]
#[derive(Default)]
struct Padded<T>(T);

#[derive(Default)]
struct Seat {
    /// The next task in this thread's share of the job.
    next: AtomicUsize,
    /// The number of the last job that the worker saw.
    served: AtomicU64,
    parked: AtomicBool,
    thread: OnceLock<JoinHandle<()>>,
    /// When the worker was last moved. The lock keeps two moves from mixing up its affinity.
    moved: Mutex<Option<Instant>>,
}

impl Seat {
    /// Moves the worker off the `taken` cores, at most once in [`SPIN`]: the system may keep putting it back.
    fn leave(&self, taken: impl Iterator<Item = usize>) {
        if let (Some(thread), Ok(mut moved)) = (self.thread.get(), self.moved.try_lock())
            && moved.is_none_or(|moved| moved.elapsed() >= SPIN)
        {
            cores::leave(thread, taken);
            *moved = Some(Instant::now());
        }
    }
}

#[derive(Clone, Copy)]
struct Job {
    run: *const (dyn Fn(usize) + Sync),
    tasks: usize,
    threads: usize,
    /// Every other job takes each share from its end, where the job before it left the most in the caches.
    is_backwards: bool,
}

struct Pool {
    state: Padded<AtomicU64>,
    job: UnsafeCell<Option<Job>>,
    /// Held by the one caller whose job is running.
    busy: Padded<AtomicBool>,
    was_forwards: AtomicBool,
    seats: Vec<Padded<Seat>>,
    /// Where the thread of each seat last ran. They seldom change, so they share cache lines.
    cores: Vec<AtomicUsize>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: `job` is written only by the holder of `busy` while no worker is inside, and read only from inside.
unsafe impl Sync for Pool {}

static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());
static THREADS: AtomicUsize = AtomicUsize::new(0);
static SEATS: AtomicUsize = AtomicUsize::new(1);

fn allowed_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// For how many threads kernels cut their work: `RUSTSPORE_NUM_THREADS`, or else the cores that affinity and quotas
/// allow.
#[inline]
pub fn count() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let asked = std::env::var("RUSTSPORE_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        set_count(asked.unwrap_or_else(allowed_cores));
    }
    THREADS.load(Relaxed)
}

/// Sets [`count`], between 1 and [`MAX_THREADS`]. No more threads run than there are cores, since each would wait
/// for the others' turns.
pub fn set_count(threads: usize) {
    let threads = threads.clamp(1, MAX_THREADS);
    SEATS.store(threads.min(allowed_cores()), Relaxed);
    THREADS.store(threads, Relaxed);
}

/// How many threads run a job at most, the caller included.
fn seats() -> usize {
    count().min(SEATS.load(Relaxed))
}

thread_local! {
    static IS_SERIAL: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with its kernels on this thread alone, for a caller that is itself one of many.
pub fn serially<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_SERIAL.set(self.0);
        }
    }
    let _restore = Restore(IS_SERIAL.replace(true));
    work()
}

/// How many threads a kernel that this thread starts can have.
pub fn available() -> usize {
    if IS_SERIAL.get() { 1 } else { count() }
}

static SIDE_WORK: OnceLock<fn(usize) -> bool> = OnceLock::new();

/// Has each worker that is awake call `work` with its number between jobs, until that returns false. The others
/// take over its share meanwhile, so no core is wasted and no thread competes for one. `work` must not panic, and
/// must be quick when it has nothing to do. Only the first call has an effect.
pub fn set_side_work(work: fn(usize) -> bool) {
    let _ = SIDE_WORK.set(work);
}

/// How many of the pool's threads are working or spinning, and so hold a core.
pub fn awake_workers() -> usize {
    let is_awake = |Padded(seat): &&Padded<Seat>| seat.thread.get().is_some() && !seat.parked.load(Relaxed);
    pool().seats[1..seats()].iter().filter(is_awake).count()
}

fn pool() -> &'static Pool {
    if POOL.load(Acquire).is_null() {
        // A forked child has none of the workers, so it starts a pool of its own.
        #[cfg(unix)]
        {
            extern "C" fn forget_pool() {
                POOL.store(ptr::null_mut(), Release);
            }
            // SAFETY: the handler only stores to an atomic, which is allowed after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(forget_pool)) };
        }
        let fresh = Box::leak(Box::new(Pool {
            state: Padded::default(),
            job: UnsafeCell::new(None),
            busy: Padded::default(),
            was_forwards: AtomicBool::new(false),
            seats: (0..MAX_THREADS).map(|_| Padded::default()).collect(),
            cores: (0..MAX_THREADS).map(|_| AtomicUsize::new(cores::UNKNOWN)).collect(),
            panic: Mutex::new(None),
        }));
        let _ = POOL.compare_exchange(ptr::null_mut(), fresh, AcqRel, Acquire);
    }
    // SAFETY: the pointer is not null, and pools are never freed.
    unsafe { &*POOL.load(Acquire) }
}

fn pause(polls: &mut u32) {
    *polls = polls.saturating_add(1);
    if *polls < POLLS_BEFORE_YIELD { std::hint::spin_loop() } else { thread::yield_now() }
}

impl Pool {
    fn share(job: &Job, seat: usize) -> Range<usize> {
        part(job.tasks, job.threads, seat)
    }

    /// Runs this seat's share and then helps with the others. Fixed shares keep data in the same core's cache
    /// from one kernel to the next.
    fn work(&self, job: &Job, seat: usize) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for owner in (seat..job.threads).chain(0..seat) {
                let (next, Range { start, end }) = (&self.seats[owner].0.next, Pool::share(job, owner));
                while next.load(Relaxed) < end {
                    let task = next.fetch_add(1, Relaxed);
                    if task < end {
                        // SAFETY: the caller keeps the closure alive until every thread has left the job.
                        unsafe { (*job.run)(if job.is_backwards { start + end - 1 - task } else { task }) };
                    }
                }
            }
        }));
        if let Err(payload) = outcome {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }

    fn note_core(&self, seat: usize) -> usize {
        let core = cores::current();
        if self.cores[seat].load(Relaxed) != core {
            self.cores[seat].store(core, Relaxed);
        }
        core
    }

    /// Moves a worker off the core of an earlier seat.
    fn keep_apart(&self, seat: usize) {
        let (core, taken) = (self.note_core(seat), self.cores.iter().map(|core| core.load(Relaxed)));
        if core != cores::UNKNOWN && taken.clone().take(seat).any(|other| other == core) {
            self.seats[seat].0.leave(taken.take(seats()));
            self.note_core(seat);
        }
    }

    fn serve(&self, seat: usize) {
        let (state, own) = (&self.state.0, &self.seats[seat].0);
        let (mut served, mut polls, mut idle_since) = (0, 0, Instant::now());
        loop {
            while seat < seats() && SIDE_WORK.get().is_some_and(|work| work(seat)) {
                (polls, idle_since) = (0, Instant::now());
            }
            let seen = state.load(SeqCst);
            if seen / NEXT_JOB != served && seat < seats() {
                own.served.store(seen / NEXT_JOB, Relaxed);
                self.keep_apart(seat);
                if seen & OPEN != 0 {
                    if state.compare_exchange_weak(seen, seen + 1, Acquire, Relaxed).is_err() {
                        continue;
                    }
                    // SAFETY: the job is not replaced while this worker is counted as inside.
                    if let Some(job) = unsafe { *self.job.get() }.filter(|job| seat < job.threads) {
                        self.work(&job, seat);
                    }
                    state.fetch_sub(1, Release);
                }
                (served, polls, idle_since) = (seen / NEXT_JOB, 0, Instant::now());
            } else if polls < POLLS_BEFORE_YIELD || idle_since.elapsed() < SPIN {
                pause(&mut polls);
            } else {
                self.cores[seat].store(cores::UNKNOWN, Relaxed);
                own.parked.store(true, SeqCst);
                if state.load(SeqCst) == seen {
                    thread::park();
                }
                own.parked.store(false, Relaxed);
            }
        }
    }

    fn run(&'static self, job: Job) {
        // SAFETY: we hold `busy`, and the previous job ended with no worker inside.
        unsafe { *self.job.get() = Some(job) };
        let core = self.note_core(0);
        for seat in 0..job.threads {
            self.seats[seat].0.next.store(Pool::share(&job, seat).start, Relaxed);
        }
        let previous = self.state.0.fetch_add(NEXT_JOB + OPEN, SeqCst) / NEXT_JOB;
        for (index, Padded(seat)) in self.seats.iter().enumerate().take(job.threads).skip(1) {
            match seat.thread.get() {
                Some(worker) if seat.parked.load(SeqCst) => worker.thread().unpark(),
                Some(_) if seat.served.load(Relaxed) + MISSED_JOBS > previous => continue,
                Some(_) => {}
                // If the system refuses another thread, the others take over its share.
                None => {
                    let builder = thread::Builder::new().name(format!("rustspore-{index}"));
                    if let Ok(worker) = builder.spawn(move || self.serve(index)) {
                        seat.thread.get_or_init(|| worker);
                    }
                }
            }
            // A worker that waits behind this thread cannot move itself.
            seat.leave(std::iter::once(core));
        }
        self.work(&job, 0);
        self.state.0.fetch_and(!OPEN, AcqRel);
        let mut polls = 0;
        while self.state.0.load(Acquire) & INSIDE != 0 {
            pause(&mut polls);
        }
    }
}

/// Calls `run` with each of `0..tasks`, in parallel unless the pool is serving another call.
pub fn for_each(tasks: usize, run: &(dyn Fn(usize) + Sync)) {
    let threads = seats().min(tasks);
    if threads <= 1 || IS_SERIAL.get() {
        return (0..tasks).for_each(run);
    }
    let pool = pool();
    if pool.busy.0.load(Relaxed) || pool.busy.0.swap(true, Acquire) {
        return (0..tasks).for_each(run);
    }
    // SAFETY: only the lifetime changes, and `Pool::run` returns after the last use of the pointer.
    let run = unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), *const (dyn Fn(usize) + Sync)>(run) };
    let is_backwards = tasks > threads && pool.was_forwards.fetch_not(Relaxed);
    pool.run(Job { run, tasks, threads, is_backwards });
    let panic = pool.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    pool.busy.0.store(false, Release);
    if let Some(payload) = panic {
        resume_unwind(payload);
    }
}

/// The `index`-th of `parts` nearly equal pieces of `0..len`.
#[inline]
pub fn part(len: usize, parts: usize, index: usize) -> Range<usize> {
    let start = |index: usize| len / parts * index + (len % parts).min(index);
    start(index)..start(index + 1)
}

/// How many tasks to cut `len` items into, when each costs about as much as touching `cost` elements.
#[inline]
pub fn task_count(len: usize, cost: usize) -> usize {
    /// A smaller task would take about as long as handing it to another core.
    const MIN_COST: usize = 16 * 1024;
    /// A thread's share is cut further only into tasks this many times as large. Smaller work lives in that core's cache,
    /// and a task that another takes over drags its data along.
    const SPARE_TASK: usize = 8;
    const TASKS_PER_THREAD: usize = 4;
    let worthwhile = len.saturating_mul(cost) / MIN_COST;
    match (worthwhile.min(len), if worthwhile.min(len) > 1 { count() } else { 1 }) {
        (_, 1) => 1,
        (tasks, threads) if tasks <= threads => tasks,
        (tasks, threads) => (tasks.min(worthwhile / SPARE_TASK) / threads).clamp(1, TASKS_PER_THREAD) * threads,
    }
}

/// Calls `run` with pieces that cover `0..len`, in parallel when [`task_count`] finds that worthwhile.
#[inline]
pub fn for_ranges(len: usize, cost: usize, run: &(dyn Fn(Range<usize>) + Sync)) {
    match task_count(len, cost) {
        _ if len == 0 => {}
        1 => run(0..len),
        tasks => for_each(tasks, &|task| run(part(len, tasks, task))),
    }
}

/// A pointer that tasks share. Each kernel says why their accesses do not conflict.
pub(crate) struct Shared<T>(pub(crate) *mut T);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

// SAFETY: sharing an address is harmless; every access through it is in an `unsafe` block of its own.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub(crate) fn of(array: &crate::Array) -> Self {
        Shared(array.ptr())
    }

    #[inline(always)]
    pub(crate) fn at(self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }

    #[inline(always)]
    pub(crate) fn offset(self, position: isize) -> *mut T {
        self.0.wrapping_offset(position)
    }

    /// # Safety
    /// The range must be valid and initialised, and nothing may write to it during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn slice<'a>(self, start: usize, len: usize) -> &'a [T] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts(self.at(start), len) }
    }

    /// # Safety
    /// The range must be valid, and nothing else may access it during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn slice_mut<'a>(self, start: usize, len: usize) -> &'a mut [T] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts_mut(self.at(start), len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once_even_when_calls_nest_or_race() {
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for tasks in 0..200 {
                        let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
                        for_each(tasks, &|task| for_each(3, &|_| _ = runs[task].fetch_add(1, Relaxed)));
                        assert!(runs.iter().all(|count| count.load(Relaxed) == 3));
                    }
                });
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_lives_on() {
        assert!(catch_unwind(|| for_each(8, &|task| assert_ne!(task, 7))).is_err());
        let total = AtomicUsize::new(0);
        for_each(8, &|task| _ = total.fetch_add(task, Relaxed));
        assert_eq!(total.into_inner(), 28);
    }
}
