//! The distinct elements of an array, found with a hash table that all threads share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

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
        for position in part(len, tasks, task).filter(|&position| firsts[position] as usize != position) {
            // SAFETY: the pass above wrote the numbers of first appearances; this one reads those and writes the rest.
            unsafe { number_of.at(position).write(number_of.at(firsts[position] as usize).read()) };
        }
    });
    Ok([positions, numbers])
}

/// Writes the position of the first element equal to each, and counts the first appearances in each task's part.
fn find_firsts<T: Keyed>(x: &[T], firsts: Shared<u32>, counts: &[AtomicUsize]) -> Result<()> {
    /// How many elements ahead a slot is fetched into the cache.
    const AHEAD: usize = 16;
    /// Marks an element that equals nothing, not even itself.
    const NO_SLOT: u32 = u32::MAX;
    let (len, tasks) = (x.len(), counts.len());
    let possible = 1usize.checked_shl(8 * size_of::<T>() as u32).unwrap_or(usize::MAX);
    // At most half full, and never so large that a slot could be numbered `NO_SLOT`.
    let size = (2 * len.min(possible)).clamp(2, NO_SLOT as usize);
    let table = Array::zeros(DType::U32, &[size])?;
    // SAFETY: the memory is new, zeroed and aligned for `u32`, and is used only through these atomics. A slot holds
    // one more than the least position so far of its value, or zero.
    let table = unsafe { Shared::<AtomicU32>::of(&table).slice(0, size) };
    let home = |x: T| {
        let key: u64 = x.key().into();
        let product = u128::from(key ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (((mixed >> 32) * size as u64) >> 32) as usize
    };
    let insert = |position: usize| {
        let (value, mark) = (x[position], position as u32 + 1);
        let mut slot = home(value);
        loop {
            let held = match table[slot].load(Relaxed) {
                0 if tasks == 1 => break table[slot].store(mark, Relaxed),
                0 => match table[slot].compare_exchange(0, mark, Relaxed, Relaxed) {
                    Ok(_) => break,
                    Err(held) => held,
                },
                held => held,
            };
            if x[held as usize - 1].key() == value.key() {
                if mark < held {
                    table[slot].fetch_min(mark, Relaxed);
                }
                break;
            }
            slot = if slot + 1 < size { slot + 1 } else { 0 };
        }
        slot as u32
    };
    let own = |task: usize| {
        let range = part(len, tasks, task);
        // SAFETY: the tasks' parts are apart, `firsts` is as long as `x`, and the first pass writes before any read.
        range.clone().zip(unsafe { firsts.slice_mut(range.start, range.len()) })
    };
    for_each(tasks, &|task| {
        for (position, slot) in own(task) {
            if let Some(&coming) = x.get(position + AHEAD).filter(|_| tasks > 1) {
                prefetch(&table[home(coming)]);
            }
            #[allow(clippy::eq_op)]
            let is_nan = x[position] != x[position];
            *slot = if is_nan { NO_SLOT } else { insert(position) };
        }
    });
    for_each(tasks, &|task| {
        let mut count = 0;
        for (position, first) in own(task) {
            *first = table.get(*first as usize).map_or(position as u32, |slot| slot.load(Relaxed) - 1);
            count += usize::from(*first as usize == position);
        }
        counts[task].store(count, Relaxed);
    });
    Ok(())
}

#[inline(always)]
fn prefetch(_slot: &AtomicU32) {
    // SAFETY: every x86-64 CPU has the instruction, and it accesses nothing.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_slot.as_ptr().cast());
    }
}
