//! The program that the pipeline runs in, such as a Python interpreter.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustspore_core::{Error, ErrorKind, Result};

use crate::chunk::{Chunk, Column};
use crate::stage::Stage;
use crate::value::Row;

/// What a pipeline asks of the program around it, always on the thread that reads the rows.
pub struct Host {
    /// Runs work that calls the host many times, so that an interpreter's lock is taken only once.
    pub enter: fn(&mut dyn FnMut()),
    /// Fails with [`ErrorKind::Callback`] if the user has asked to stop.
    pub check_interrupt: fn() -> Result<()>,
    pub warn: fn(&str) -> Result<()>,
}

static HOST: OnceLock<Host> = OnceLock::new();

/// Only the first call has an effect.
pub fn set_host(host: Host) {
    let _ = HOST.set(host);
}

pub(crate) fn enter<T>(work: impl FnOnce() -> T) -> T {
    let Some(host) = HOST.get() else { return work() };
    let (mut work, mut result) = (Some(work), None);
    (host.enter)(&mut || result = work.take().map(|work| work()));
    result.expect("the host runs the work once")
}

pub(crate) fn warn(message: &str) -> Result<()> {
    let Some(host) = HOST.get() else {
        eprintln!("warning: {message}");
        return Ok(());
    };
    (host.warn)(message)
}

/// How long a request to stop may go unnoticed.
pub(crate) const INTERRUPT_DELAY: Duration = Duration::from_millis(100);

/// Cheap enough to call for each chunk.
pub(crate) fn check_interrupt() -> Result<()> {
    thread_local!(static CHECKED: Cell<Instant> = Cell::new(Instant::now()));
    match HOST.get() {
        Some(host) if CHECKED.get().elapsed() >= INTERRUPT_DELAY => {
            CHECKED.set(Instant::now());
            (host.check_interrupt)()
        }
        _ => Ok(()),
    }
}

/// An interrupt is no fault of a row's, so it is never delayed, retried or skipped.
pub(crate) fn is_interrupt(error: &Error) -> bool {
    error.kind() == ErrorKind::Callback
}

/// A function of the host's, from some columns of a row.
pub type RowFunction<T> = Arc<dyn Fn(Row) -> Result<T> + Send + Sync>;

/// Waits for the rows that were asked of a worker.
pub type Ticket = Box<dyn FnOnce() -> Result<Chunk> + Send>;

/// Processes or threads of the host's, which all run one function.
pub trait Workers: Send + Sync {
    fn count(&self) -> usize;

    /// Has one of them map each row of `input`, with its random generators set from `seed`.
    fn submit(&self, input: Chunk, seed: u32) -> Result<Ticket>;
}

/// The step of a map that [`Workers`] run.
pub struct Delegated(pub Arc<dyn Workers>);

impl Stage for Delegated {
    fn apply(&self, row: Row, rng: &mut Rng) -> Result<Row> {
        let input = Chunk { columns: row.into_iter().map(|value| Column::Separate(vec![value])).collect() };
        Ok(self.0.submit(input, rng.u32(..))?()?.into_rows().swap_remove(0))
    }

    fn calls_host(&self) -> bool {
        true
    }
}
