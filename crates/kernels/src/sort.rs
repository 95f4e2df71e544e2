//! Stable sorting and top-k along an axis.
//!
//! Each element becomes an unsigned key in the same order. A sort packs 32 bits of the key above the element's
//! position, so that one sort of plain words serves every dtype and is stable by construction.

mod middle;
mod search;
mod words;

pub use middle::middle;
pub use search::search;

use std::ops::{BitXor, Not};
use std::sync::{Mutex, PoisonError};

use crate::simd::dispatch;
use crate::threads::{Shared, for_each, for_ranges, part, task_count};
use crate::{Array, DType, Element, Result, Shape, bf16, f16};

/// An element with an unsigned key in the same order. All NaNs share the greatest key, and both zeros share one.
pub(crate) trait Keyed: Element {
    type Key: Copy + Ord + Default + Send + Sync + Into<u64> + Not<Output = Self::Key> + BitXor<Output = Self::Key>;
    fn key(self) -> Self::Key;
}

macro_rules! keyed {
    ($($type:ty => $key:ty, |$x:ident| $body:expr;)*) => {$(
        impl Keyed for $type {
            type Key = $key;
            #[inline(always)]
            fn key(self) -> $key {
                let $x = self;
                $body
            }
        }
    )*};
}

/// Sign and magnitude as an offset from the middle of the unsigned range.
macro_rules! float_key {
    ($x:ident, $bits:ty, $infinity:expr) => {{
        const SIGN: $bits = 1 << (<$bits>::BITS - 1);
        let magnitude = $x.to_bits() & !SIGN;
        let key = if $x.to_bits() & SIGN == 0 { SIGN + magnitude } else { SIGN - magnitude };
        if magnitude > $infinity.to_bits() { <$bits>::MAX } else { key }
    }};
}

keyed! {
    bool => u32, |x| x.into();
    u8 => u32, |x| x.into();
    u16 => u32, |x| x.into();
    u32 => u32, |x| x;
    u64 => u64, |x| x;
    i8 => u32, |x| x.abs_diff(i8::MIN).into();
    i16 => u32, |x| x.abs_diff(i16::MIN).into();
    i32 => u32, |x| x.abs_diff(i32::MIN);
    i64 => u64, |x| x.abs_diff(i64::MIN);
    f16 => u32, |x| float_key!(x, u16, f16::INFINITY).into();
    bf16 => u32, |x| float_key!(x, u16, bf16::INFINITY).into();
    f32 => u32, |x| float_key!(x, u32, f32::INFINITY);
    f64 => u64, |x| float_key!(x, u64, f64::INFINITY);
}

/// Like [`with_element`](crate::with_element), for the types that are [`Keyed`].
macro_rules! with_keyed {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!($dtype, $T => $body; Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16,
            U32 u32, U64 u64, F16 $crate::f16, BF16 $crate::bf16, F32 f32, F64 f64)
    };
}
pub(crate) use with_keyed;

/// The longest axis that can be sorted, since positions are `i32`.
pub const MAX_LEN: usize = i32::MAX as usize;

/// The first `keep` elements of a stable sort along `axis`, and their `I32` positions. NaN is the greatest value.
pub fn sort(x: Array, axis: usize, keep: usize, descending: bool) -> Result<[Array; 2]> {
    let (rank, len) = (x.shape().len(), x.shape()[axis]);
    assert!(keep <= len && len <= MAX_LEN);
    let is_last = axis + 1 == rank;
    let swap = |x: Array| {
        let mut order: Shape = (0..rank).collect();
        order.swap(axis, rank - 1);
        if is_last { x } else { x.permute(&order) }
    };
    let rows = swap(x).contiguous()?;
    let mut shape = Shape::from_slice(rows.shape());
    shape[rank - 1] = keep;
    let (values, positions) = (Array::empty(rows.dtype(), &shape)?, Array::empty(DType::I32, &shape)?);
    if values.size() > 0 {
        with_keyed!(rows.dtype(), T => {
            let zero = <T as Keyed>::Key::default();
            let flip = if descending { !zero } else { zero };
            Rows::<T> { x: rows.as_slice(), len, keep, flip, values: Shared::of(&values), positions: Shared::of(&positions) }.run()?
        });
    }
    Ok([swap(values), swap(positions)])
}

struct Rows<'a, T: Keyed> {
    x: &'a [T],
    len: usize,
    keep: usize,
    /// All ones to reverse the order of the keys, and otherwise zero.
    flip: T::Key,
    values: Shared<T>,
    positions: Shared<i32>,
}

/// An element that may be among the first, with its position.
type Candidate<T> = (<T as Keyed>::Key, u32);

impl<T: Keyed> Rows<'_, T> {
    fn run(&self) -> Result<()> {
        /// Selecting beats sorting when it keeps no more than this share of a row.
        const SELECTIVE: usize = 8;
        /// Sorting an element costs about as much as touching this many.
        const SORT_COST: usize = 16;
        let count = self.x.len() / self.len;
        let selects = self.len >= 4 * SELECTIVE && self.keep * SELECTIVE <= self.len;
        let cost = if selects { 1 } else { SORT_COST };
        // Threads take whole rows, unless there are too few and each is long enough to share.
        let within = task_count(self.len, 1).min(if selects { self.len / (self.keep * SELECTIVE) } else { usize::MAX });
        let (tasks, within) = if count < crate::threads::count() && within > 1 {
            (1, within)
        } else {
            (task_count(count, self.len * cost), 1)
        };
        if selects {
            for_each(tasks, &|task| {
                let (mut least, mut found) = (Vec::new(), Vec::new());
                part(count, tasks, task).for_each(|row| self.select(row, within, &mut least, &mut found));
            });
            return Ok(());
        }
        if self.keep == 1 {
            for_each(tasks, &|task| {
                for row in part(count, tasks, task) {
                    let keyed = self.row(row).iter().map(|x| x.key() ^ self.flip).zip(0u32..);
                    self.emit(row, 0, keyed.min_by_key(|&(key, _)| key).map(|(_, position)| position).into_iter());
                }
            });
            return Ok(());
        }
        let scratch = Array::empty(DType::U64, &[tasks, 2, self.len])?;
        let scratch = Shared::<u64>::of(&scratch);
        for_each(tasks, &|task| {
            // SAFETY: each task has its own two rows of the scratch array, and writes each word before reading it.
            let (words, spare) = unsafe { scratch.slice_mut(task * 2 * self.len, 2 * self.len) }.split_at_mut(self.len);
            part(count, tasks, task).for_each(|row| self.sort(row, within, words, spare));
        });
        Ok(())
    }

    fn row(&self, row: usize) -> &[T] {
        &self.x[row * self.len..][..self.len]
    }

    /// Writes the results of `row` from place `first` on.
    #[inline]
    fn emit(&self, row: usize, first: usize, positions: impl Iterator<Item = u32>) {
        let x = self.row(row);
        for (place, position) in (row * self.keep + first..(row + 1) * self.keep).zip(positions) {
            // SAFETY: the place is inside the row's results, and only one task is given it.
            unsafe {
                self.values.at(place).write(x[position as usize]);
                self.positions.at(place).write(position as i32);
            }
        }
    }

    fn sort(&self, row: usize, tasks: usize, words: &mut [u64], spare: &mut [u64]) {
        let (x, flip) = (self.row(row), self.flip);
        let key = move |x: T| -> u64 { (x.key() ^ flip).into() };
        // A wide key is cut to the 32 leading bits of its distance from the least.
        let (least, dropped) = if size_of::<T::Key>() == 8 {
            let (least, most) =
                dispatch!(_ => x.iter().fold((u64::MAX, 0), |(least, most), &x| (least.min(key(x)), most.max(key(x)))));
            (least, 32u32.saturating_sub((most - least).leading_zeros()))
        } else {
            (0, 0)
        };
        let out = Shared(words.as_mut_ptr());
        for_each(tasks, &|task| {
            let range = part(x.len(), tasks, task);
            // SAFETY: the tasks' ranges are apart, and within `words`.
            let words = unsafe { out.slice_mut(range.start, range.len()) };
            dispatch!(_ => for ((word, &x), position) in words.iter_mut().zip(&x[range.clone()]).zip(range.start as u64..) {
                *word = (key(x) - least) >> dropped << 32 | position;
            });
        });
        let sorted = words::sort(words, spare, tasks);
        if dropped > 0 {
            for run in sorted.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1) {
                run.sort_unstable_by_key(|&word| (key(x[word as u32 as usize]), word));
            }
        }
        let emit = |places: std::ops::Range<usize>| {
            self.emit(row, places.start, sorted[places].iter().map(|&word| word as u32))
        };
        if tasks > 1 { for_ranges(self.keep, 2, &emit) } else { emit(0..self.keep) }
    }

    fn select(&self, row: usize, tasks: usize, least: &mut Vec<T::Key>, found: &mut Vec<Candidate<T>>) {
        let x = self.row(row);
        found.clear();
        if tasks == 1 {
            self.find(x, 0, least, found);
        } else {
            let all = Mutex::new(&mut *found);
            for_each(tasks, &|task| {
                let (range, mut own) = (part(x.len(), tasks, task), Vec::new());
                self.find(&x[range.clone()], range.start, &mut Vec::new(), &mut own);
                all.lock().unwrap_or_else(PoisonError::into_inner).append(&mut own);
            });
        }
        if found.len() > 2 * self.keep {
            found.select_nth_unstable(self.keep);
            found.truncate(self.keep);
        }
        found.sort_unstable();
        self.emit(row, 0, found.iter().map(|&(_, position)| position));
    }

    /// Adds a few elements of `x` that include its first `keep` in order.
    ///
    /// With `x` laid out in at least `keep` columns, the `keep`-th least of the columns' minima bounds those
    /// elements, and seldom many more. Both passes are SIMD loops.
    fn find(&self, x: &[T], start: usize, least: &mut Vec<T::Key>, found: &mut Vec<Candidate<T>>) {
        const BLOCK: usize = 32;
        let (flip, keep) = (self.flip, self.keep);
        // Long lines suit the unrolled SIMD loop, but a short row would spend its time on the minima.
        let unit = if x.len() < 16 * BLOCK { BLOCK / 2 } else { 2 * BLOCK };
        let columns = (3 * keep).max(x.len().isqrt()).next_multiple_of(unit).min(x.len());
        least.clear();
        least.resize(columns, !T::Key::default());
        let minima = &mut least[..];
        dispatch!(_ => for line in x.chunks(columns) {
            for (least, x) in minima.iter_mut().zip(line) {
                *least = (*least).min(x.key() ^ flip);
            }
        });
        let bound = *least.select_nth_unstable(keep - 1).1;
        let mut ties = 0;
        let mut consider = |position: usize| {
            let key = x[position].key() ^ flip;
            ties += usize::from(key == bound);
            if key < bound || (key == bound && ties <= keep) {
                found.push((key, (start + position) as u32));
            }
        };
        let (blocks, rest) = x.as_chunks::<BLOCK>();
        dispatch!(_ => {
            for (index, block) in blocks.iter().enumerate() {
                let mut hits = 0u32;
                for lane in 0..BLOCK {
                    hits |= u32::from(block[lane].key() ^ flip <= bound) << lane;
                }
                while hits != 0 {
                    consider(index * BLOCK + hits.trailing_zeros() as usize);
                    hits &= hits - 1;
                }
            }
            (x.len() - rest.len()..x.len()).for_each(consider);
        });
    }
}
