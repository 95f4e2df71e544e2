//! The threads that compute runs ahead of time, and how they share the cores with the engine.
//!
//! A kernel waits for its slowest thread, so a loader that took a core from one would idle all the others. Loaders
//! therefore keep to the cores that the engine is not using. Where there are too few, the engine's own workers load
//! between kernels, and leave their shares of those to the threads that remain.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{process, thread};

use rustspore_core::{Error, Result};
use rustspore_kernels::{memory, threads};

use crate::chunk::Chunk;
use crate::host::{self, INTERRUPT_DELAY};
use crate::run::Run;

/// Whether the pool may have work, for the engine's workers to poll.
static HAS_WORK: AtomicBool = AtomicBool::new(false);
static WORKERS: AtomicUsize = AtomicUsize::new(0);
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// How many threads load rows, the reading one included. By default there are as many as the engine has.
pub fn worker_count() -> usize {
    match WORKERS.load(Relaxed) {
        0 => threads::count(),
        count => count,
    }
}

pub fn set_worker_count(count: usize) {
    WORKERS.store(count, Relaxed);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on this thread alone. A panic becomes an error, so that nobody waits for its result in vain.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| threads::serially(|| memory::with_scratch(work))))
        .unwrap_or_else(|payload| Err(Error::internal("pipeline", &*payload)))
}

#[derive(Default)]
struct Progress {
    parts: Vec<(usize, Result<Chunk>)>,
    spent: Duration,
    result: Option<Result<Chunk>>,
}

/// A run that is being computed. Dropping it cancels the parts that have not begun.
pub(crate) struct Task {
    pub(crate) run: Run,
    parts: usize,
    claimed: AtomicUsize,
    progress: Mutex<Progress>,
    finished: Condvar,
    /// The pool that was offered the task.
    pool: Option<&'static Pool>,
}

impl Task {
    /// Cuts `run` into `parts`. Unless it `is_shared` with the loaders, it is computed when it is waited for.
    pub(crate) fn start(run: Run, parts: usize, is_shared: bool) -> Arc<Task> {
        let pool = (is_shared && worker_count() > 1).then(Pool::current);
        let (claimed, progress, finished) = Default::default();
        let task = Arc::new(Task { run, parts, claimed, progress, finished, pool });
        if let Some(pool) = pool {
            pool.offer(&task);
        }
        task
    }

    /// Computes one part, unless all have begun. The thread that ends the last one puts them together.
    pub(crate) fn advance(&self) -> bool {
        let Ok(part) = self.claimed.fetch_update(Relaxed, Relaxed, |part| (part < self.parts).then_some(part + 1))
        else {
            return false;
        };
        let (began, pieces) = (Instant::now(), self.run.pieces());
        let made = guarded(|| pieces.slice(threads::part(pieces.len(), self.parts, part)).compute());
        let mut progress = lock(&self.progress);
        progress.parts.push((part, made));
        progress.spent += began.elapsed();
        if progress.parts.len() == self.parts {
            let mut parts = std::mem::take(&mut progress.parts);
            drop(progress);
            parts.sort_unstable_by_key(|&(part, _)| part);
            let (began, parts) = (Instant::now(), parts.into_iter().map(|(_, made)| made));
            let result = guarded(|| self.run.assemble(Chunk::concat(parts.collect::<Result<_>>()?)?));
            let mut progress = lock(&self.progress);
            progress.spent += began.elapsed();
            progress.result = Some(result);
            if self.pool.is_some() {
                self.finished.notify_all();
            }
        }
        true
    }

    /// The rows, and the time that all threads spent on them. Meanwhile this thread works too: on this task, or
    /// else through `other_work`, which tells whether there was any.
    pub(crate) fn wait(&self, other_work: &dyn Fn() -> bool) -> Result<(Chunk, Duration)> {
        // After a fork, the threads that began some parts are gone.
        if self.pool.is_some_and(|pool| pool.process != process::id()) {
            return Task::start(self.run.clone(), self.parts, false).wait(&|| false);
        }
        let mut waiting = None;
        loop {
            let mut progress = lock(&self.progress);
            if let Some(result) = progress.result.take() {
                return Ok((result?, progress.spent));
            }
            drop(progress);
            waiting = waiting.or_else(|| self.pool.map(Waiting::new));
            if !self.advance() && !other_work() {
                drop(self.finished.wait_timeout_while(lock(&self.progress), INTERRUPT_DELAY, |it| it.result.is_none()));
            }
            host::check_interrupt()?;
        }
    }

    /// Like [`Task::advance`], for a task that may stem from before a fork.
    pub(crate) fn help(&self) -> bool {
        self.pool.is_some_and(|pool| pool.process == process::id()) && self.advance()
    }
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Weak<Task>>,
    loaders: usize,
}

impl Queue {
    /// The oldest task with a part that has not begun.
    fn next(&mut self) -> Option<Arc<Task>> {
        while let Some(task) = self.tasks.front() {
            match task.upgrade().filter(|task| task.claimed.load(Relaxed) < task.parts) {
                Some(task) => return Some(task),
                None => self.tasks.pop_front(),
            };
        }
        HAS_WORK.store(false, Relaxed);
        None
    }
}

/// How many loaders have a core of their own, and how many of the engine's workers stand in for the others.
fn seats() -> (usize, usize) {
    let (wanted, awake) = (worker_count() - 1, threads::awake_workers());
    let own = wanted.min(CORES.saturating_sub(1 + awake));
    (own, (wanted - own).min(awake))
}

/// Has the engine's worker of this number, which starts at one, compute a part if it should.
fn stand_in(worker: usize) -> bool {
    if !HAS_WORK.load(Relaxed) || worker > seats().1 {
        return false;
    }
    let task = lock(&Pool::current().queue).next();
    task.map(|task| task.advance()).is_some()
}

#[derive(Default)]
struct Pool {
    process: u32,
    queue: Mutex<Queue>,
    wake: Condvar,
    /// How many threads are waiting for rows.
    waiting: AtomicUsize,
    /// The pool of a forked child, which has neither the threads of this one nor a sound state of its locks.
    successor: OnceLock<Box<Pool>>,
}

/// While a reader waits for rows, there may be more loaders at work than cores.
struct Waiting(&'static Pool);

impl Waiting {
    fn new(pool: &'static Pool) -> Waiting {
        let queue = lock(&pool.queue);
        pool.waiting.fetch_add(1, Relaxed);
        drop(queue);
        pool.wake_loaders();
        Waiting(pool)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.waiting.fetch_sub(1, Relaxed);
    }
}

impl Pool {
    fn current() -> &'static Pool {
        static FIRST: OnceLock<Box<Pool>> = OnceLock::new();
        let (mut place, process) = (&FIRST, process::id());
        loop {
            let pool = place.get_or_init(|| Box::new(Pool { process, ..Pool::default() }));
            if pool.process == process {
                return pool;
            }
            place = &pool.successor;
        }
    }

    fn offer(&'static self, task: &Arc<Task>) {
        let mut queue = lock(&self.queue);
        // More threads than cores help where rows wait for a disk or a network.
        while queue.loaders + 1 < worker_count().min(4 * *CORES) {
            let seat = queue.loaders;
            // If the system refuses a thread, the reader does its share.
            let _ = thread::Builder::new().name(format!("rustspore-data-{seat}")).spawn(move || self.serve(seat));
            queue.loaders += 1;
        }
        queue.tasks.retain(|task| task.strong_count() > 0);
        queue.tasks.push_back(Arc::downgrade(task));
        threads::set_side_work(stand_in);
        HAS_WORK.store(true, Relaxed);
        drop(queue);
        self.wake_loaders();
    }

    /// How many loaders may work now.
    fn free_seats(&self) -> usize {
        let (own, standing_in) = seats();
        if self.waiting.load(Relaxed) > 0 { (worker_count() - 1).saturating_sub(standing_in) } else { own }
    }

    fn wake_loaders(&self) {
        if self.free_seats() > 0 {
            self.wake.notify_all();
        }
    }

    fn serve(&self, seat: usize) {
        let mut queue = lock(&self.queue);
        loop {
            match (seat < self.free_seats()).then(|| queue.next()).flatten() {
                None => queue = self.wake.wait(queue).unwrap_or_else(PoisonError::into_inner),
                Some(task) => {
                    drop(queue);
                    task.advance();
                    drop(task);
                    queue = lock(&self.queue);
                }
            }
        }
    }
}
