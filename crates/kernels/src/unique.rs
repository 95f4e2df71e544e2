//! The distinct elements of an array, found with a hash table that all threads share.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use crate::sort::{Keyed, MAX_LEN, with_keyed};
use crate::threads::{Shared, for_each, part, task_count};
use crate::{Array, DType, Result};

/// The `I64` row-major position of each distinct element's first appearance, in rising order; and for each element,
/// the `I32` number of its value in that order. Every NaN is distinct.
pub fn unique(x: Array) -> Result<[Array; 2]> {
    let (x, len) = (x.clone().contiguous()?, x.size());
    assert!(len <= MAX_LEN);
    let tasks = task_count(len, 4);
    let firsts = Array::empty(DType::U32, &[len])?;
    let counts: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
    with_keyed!(x.dtype(), T => find_firsts(x.as_slice::<T>(), Shared::of(&firsts), &counts)?);
    let firsts = firsts.as_slice::<u32>();

    let mut starts = vec![0];
    counts.iter().for_each(|count| starts.push(starts[starts.len() - 1] + count.load(Relaxed)));
    let (positions, numbers) = (Array::empty(DType::I64, &[starts[tasks]])?, Array::empty(DType::I32, x.shape())?);
    let (position_of, number_of) = (Shared::<i64>::of(&positions), Shared::<i32>::of(&numbers));
    for_each(tasks, &|task| {
        let is_first = |&position: &usize| firsts[position] as usize == position;
        for (number, position) in (starts[task]..starts[task + 1]).zip(part(len, tasks, task).filter(is_first)) {
            // SAFETY: the task writes only its own numbers and its own positions.
            unsafe {
                position_of.at(number).write(position as i64);
                number_of.at(position).write(number as i32);
            }
        }
    });
    for_each(tasks, &|task| {
        let (range, number_of) = (part(len, tasks, task), number_of);
        for (position, &first) in range.clone().zip(&firsts[range]).filter(|&(at, &first)| first as usize != at) {
            // SAFETY: the pass above wrote the numbers of first appearances; this one reads those and writes the rest.
            unsafe { number_of.at(position).write(number_of.at(first as usize).read()) };
        }
    });
    Ok([positions, numbers])
}

/// Marks an element that equals nothing, not even itself.
const NO_SLOT: u32 = u32::MAX;

/// An open-addressed set of the elements of `x`. A slot holds zero, or one more than the least position so far of
/// its value.
#[derive(Clone, Copy)]
struct Table<'a, T> {
    x: &'a [T],
    slots: &'a [AtomicU32],
    is_shared: bool,
    /// How many slots an insertion may try before the table counts as too small.
    patience: usize,
}

impl<T: Keyed> Table<'_, T> {
    #[inline(always)]
    fn home(self, value: T) -> usize {
        let key: u64 = value.key().into();
        let product = u128::from(key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (((mixed >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    /// The slot of the element at `position`.
    #[inline(always)]
    #[allow(clippy::eq_op)]
    fn insert(self, position: usize) -> Option<u32> {
        let (value, mark) = (self.x[position], position as u32 + 1);
        if value != value {
            return Some(NO_SLOT);
        }
        let mut at = self.home(value);
        for _ in 0..self.patience {
            let slot = &self.slots[at];
            let held = match slot.load(Relaxed) {
                0 if self.is_shared => slot.compare_exchange(0, mark, Relaxed, Relaxed).err().unwrap_or(mark),
                0 => {
                    slot.store(mark, Relaxed);
                    mark
                }
                held => held,
            };
            if held == mark || self.x[held as usize - 1] == value {
                if mark < held {
                    slot.fetch_min(mark, Relaxed);
                }
                return Some(at as u32);
            }
            at = if at + 1 < self.slots.len() { at + 1 } else { 0 };
        }
        None
    }

    /// Inserts the elements from `start` on, and writes their slots.
    fn insert_all(self, start: usize, slots: &mut [u32]) -> Option<()> {
        /// How many elements ahead a slot is fetched into the cache.
        const AHEAD: usize = 16;
        for (position, slot) in (start..).zip(slots) {
            if let Some(&coming) = self.x.get(position + AHEAD).filter(|_| self.slots.len() > CACHED_SLOTS) {
                prefetch(&self.slots[self.home(coming)]);
            }
            *slot = self.insert(position)?;
        }
        Some(())
    }
}

/// A table of this size stays in a core's own cache. It is tried first, as most data has few distinct values.
const CACHED_SLOTS: usize = 1 << 15;

/// Writes the position of the first element equal to each, and counts the first appearances in each task's part.
fn find_firsts<T: Keyed>(x: &[T], firsts: Shared<u32>, counts: &[AtomicUsize]) -> Result<()> {
    let (len, tasks) = (x.len(), counts.len());
    // SAFETY: the tasks' parts are apart, `firsts` is as long as `x`, and the first pass writes before any read.
    let own = |range: Range<usize>| (range.start, unsafe { firsts.slice_mut(range.start, range.len()) });
    // At most half full, and never so large that a slot could be numbered `NO_SLOT`.
    let ample = (2 * len).clamp(2, NO_SLOT as usize);
    for (size, patience) in [((4 * ample).min(CACHED_SLOTS), 8), (ample, ample)] {
        let memory = Array::zeros(DType::U32, &[size])?;
        // SAFETY: the memory is new, zeroed and aligned for `u32`, and is used only through these atomics.
        let slots = unsafe { Shared::<AtomicU32>::of(&memory).slice(0, size) };
        let (table, fits) = (Table { x, slots, is_shared: tasks > 1, patience }, AtomicBool::new(true));
        for_each(tasks, &|task| {
            let (start, found) = own(part(len, tasks, task));
            if fits.load(Relaxed) && table.insert_all(start, found).is_none() {
                fits.store(false, Relaxed);
            }
        });
        if fits.into_inner() {
            for_each(tasks, &|task| {
                let ((start, found), mut count) = (own(part(len, tasks, task)), 0);
                for (position, first) in (start as u32..).zip(found) {
                    *first = slots.get(*first as usize).map_or(position, |slot| slot.load(Relaxed) - 1);
                    count += usize::from(*first == position);
                }
                counts[task].store(count, Relaxed);
            });
            return Ok(());
        }
    }
    unreachable!("a table that is at most half full has room")
}

#[inline(always)]
fn prefetch(_slot: &AtomicU32) {
    // SAFETY: every x86-64 CPU has the instruction, and it accesses nothing.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_slot.as_ptr().cast());
    }
}
