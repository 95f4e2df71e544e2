//! Reading and writing elements at computed positions.
//!
//! Positions are `i64` arrays that [`check`] has produced. The kernels assert their range all the same.

mod fold;
mod masks;

pub use fold::{Fold, fold};
pub use masks::{compress, true_indices, true_positions};

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

use crate::dtype::{Ring, with_width};
use crate::elementwise::cast;
use crate::layout::{Odometer, around};
use crate::simd::{dispatch, prefetch};
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result, with_element};

/// Converts integer `indices` to positions in `0..size`, or gives the first index that is out of range.
/// With `from_end`, `-1` is the last position. The `skipped` index is allowed, and becomes position zero.
pub fn check(
    indices: Array,
    size: usize,
    from_end: bool,
    skipped: Option<i64>,
) -> Result<std::result::Result<Array, i64>> {
    let unsigned = indices.dtype() == DType::U64;
    let indices = cast(indices, DType::I64)?.contiguous()?;
    let (values, size) = (indices.as_slice::<i64>(), size as i64);
    let are_positions = AtomicBool::new(skipped.is_none_or(|skipped| !(0..size).contains(&skipped)));
    for_ranges(values.len(), 1, &|range| {
        if dispatch!(_ => values[range].iter().fold(0, |most, &index| most.max(index as u64))) >= size as u64 {
            are_positions.store(false, Relaxed);
        }
    });
    if are_positions.into_inner() {
        return Ok(Ok(indices));
    }
    let lowest = if from_end && !unsigned { -size } else { 0 };
    let valid = &AtomicBool::new(true);
    let positions = Array::tabulated(indices.shape(), 2, move |i| {
        let index = if Some(values[i]) == skipped { 0 } else { values[i] };
        if !(lowest..size).contains(&index) {
            valid.store(false, Relaxed);
        }
        if index < 0 { index.wrapping_add(size) } else { index }
    })?;
    let bad = |index: &i64| Some(*index) != skipped && !(lowest..size).contains(index);
    Ok(if valid.load(Relaxed) { Ok(positions) } else { Err(values.iter().copied().find(bad).unwrap_or(0)) })
}

#[inline(always)]
fn within(position: i64, size: usize) -> usize {
    assert!((position as u64) < size as u64, "a position was not checked");
    position as usize
}

/// The slices of `x` at `positions` along `axis`, which the axes of `positions` replace.
pub fn take(x: Array, axis: usize, positions: Array, shape: &[usize]) -> Result<Array> {
    let (outer, len, inner) = around(x.shape(), axis);
    let positions = positions.contiguous()?;
    let positions = positions.as_slice::<i64>();
    let out = Array::empty(x.dtype(), shape)?;
    assert_eq!(out.size(), outer * positions.len() * inner);
    if out.size() == 0 {
        return Ok(out);
    }
    let x = x.reshape(&[outer, len, inner])?;
    let [outer_stride, stride, step] = [0, 1, 2].map(|axis| x.strides()[axis]);
    let runs = || positions.chunk_by(|&a, &b| a.wrapping_add(1) == b);
    if inner == 1 && outer >= 8 && runs().count() * 8 <= positions.len() {
        // Padding by reflection and cutting windows read mostly neighbours.
        let runs: Vec<_> = runs().map(|run| (within(run[0], len), within(run[run.len() - 1], len) + 1)).collect();
        with_width!(x.dtype(), T => {
            let (from, to) = (Shared::<T>::of(&x), Shared::<T>::of(&out));
            for_ranges(outer, positions.len(), &|slabs| for slab in slabs {
                let mut to = to.at(slab * positions.len());
                for &(start, end) in &runs {
                    let from = from.offset(slab as isize * outer_stride + start as isize * stride);
                    // SAFETY: the runs are asserted to be inside `x`, and each slab of `out` is written by one task.
                    unsafe { if end == start + 1 { *to = *from } else { crate::copy::move_run(from, stride, to, 1, end - start) } };
                    to = to.wrapping_add(end - start);
                }
            })
        });
        return Ok(out);
    }
    with_width!(x.dtype(), T => {
        let (from, to) = (Shared::<T>::of(&x), Shared::<T>::of(&out));
        for_ranges(outer * positions.len(), inner + 2, &|rows| {
            // Copies, which the compiler need not read again after each store.
            let (to, len, stride, step, inner) = (to, len, stride, step, inner);
            let (mut row, mut first) = (rows.start, rows.start % positions.len());
            let mut slab = from.offset((row / positions.len()) as isize * outer_stride);
            while row < rows.end {
                let run = &positions[first..positions.len().min(first + rows.end - row)];
                let slice = |position: i64| slab.wrapping_offset(within(position, len) as isize * stride);
                // SAFETY: positions are asserted to be inside `x`, and each row of `out` is written by one task.
                unsafe {
                    if inner == 1 {
                        read_each(run, to.at(row), |position| *slice(position));
                    } else {
                        for (i, &position) in run.iter().enumerate() {
                            crate::copy::move_run(slice(position), step, to.at((row + i) * inner), 1, inner);
                        }
                    }
                }
                (row, first, slab) = (row + run.len(), 0, slab.wrapping_offset(outer_stride));
            }
        })
    });
    Ok(out)
}

/// Writes `element` of each of the `positions`, four at a time so that they share a store.
#[inline(always)]
unsafe fn read_each<T>(positions: &[i64], out: *mut T, element: impl Fn(i64) -> T) {
    let (groups, rest) = positions.as_chunks::<4>();
    // SAFETY: the caller has room for an element for each position.
    unsafe {
        for (i, &[a, b, c, d]) in groups.iter().enumerate() {
            out.cast::<[T; 4]>().add(i).write([element(a), element(b), element(c), element(d)]);
        }
        rest.iter().enumerate().for_each(|(i, &position)| out.add(4 * groups.len() + i).write(element(position)));
    }
}

/// The array to write to, the positions and the updates, all row-major. If it `computes`, halves are widened.
fn for_writing(base: Array, positions: Array, updates: Array, computes: bool) -> Result<[Array; 3]> {
    let wide = if computes { base.dtype().computed_as() } else { base.dtype() };
    Ok([cast(base, wide)?.writable_rows()?, positions.contiguous()?, cast(updates, wide)?.contiguous()?])
}

/// The inverse of [`take`]: stores or adds `updates` into `base`. Of repeated stores, the last wins.
pub fn put(base: Array, axis: usize, positions: Array, updates: Array, add: bool) -> Result<Array> {
    let (dtype, [out, positions, updates]) = (base.dtype(), for_writing(base, positions, updates, add)?);
    let (outer, len, inner) = around(out.shape(), axis);
    let positions = positions.as_slice::<i64>();
    assert_eq!(updates.size(), outer * positions.len() * inner);
    // Tasks own ranges of the target, so that updates to one place keep their order.
    let parts =
        if outer == 1 && inner >= 16 { crate::threads::task_count(len, updates.size() / len.max(1)) } else { 1 };
    with_element!(out.dtype(), T => {
        let (from, to) = (updates.as_slice::<T>(), Shared::<T>::of(&out));
        for_ranges(outer * parts, positions.len() * (inner + 2), &|items| for item in items {
            if inner == 1 {
                // SAFETY: `out` is ours alone, and this task owns the slab.
                let slab = unsafe { to.slice_mut(item * len, len) };
                for (&position, &new) in positions.iter().zip(&from[item * positions.len()..]) {
                    let old = &mut slab[position as usize];
                    *old = if add { old.plus(new) } else { new };
                }
                continue;
            }
            let (slab, owned) = (item / parts, crate::threads::part(len, parts, item % parts));
            for (i, &position) in positions.iter().enumerate() {
                if owned.contains(&within(position, len)) {
                    // SAFETY: `out` is ours alone, and this task owns the position.
                    let target = unsafe { to.slice_mut((slab * len + position as usize) * inner, inner) };
                    let update = &from[(slab * positions.len() + i) * inner..][..inner];
                    target.iter_mut().zip(update).for_each(|(old, &new)| *old = if add { old.plus(new) } else { new });
                }
            }
        })
    });
    cast(out, dtype)
}

/// Visits the elements of row-major `positions` row by row, with the matching place in `target`.
/// `visit` receives the index in `positions` and the position in `target`. Says whether every position was in range;
/// if not, some were not visited.
#[inline(always)]
fn along(
    target: &Array,
    axis: usize,
    positions: &Array,
    parallel: bool,
    visit: impl Fn(usize, isize) + Sync + Copy,
) -> bool {
    const GROUP: usize = 8;
    let (shape, values) = (positions.shape(), positions.as_slice::<i64>());
    let (memory, width, target) = (Shared::<u8>::of(target), target.dtype().size() as isize, target.layout());
    assert!(shape.len() == target.shape.len() && (0..shape.len()).all(|i| i == axis || shape[i] <= target.shape[i]));
    let mut axes: SmallVec<[_; 5]> = shape.iter().copied().zip(target.strides.iter().copied()).collect();
    let (size, stride) = (target.shape[axis], std::mem::take(&mut axes[axis].1));
    // One position in each row, as for labels, is quicker as one run, until there are enough rows to share out.
    if axes.len() > 1 && shape[shape.len() - 1] == 1 && values.len() < 1 << 15 {
        axes.pop();
    }
    let Some((run, step)) = axes.pop().filter(|_| !values.is_empty()) else { return true };
    let in_range = AtomicBool::new(true);
    for_ranges(values.len() / run, if parallel { 2 * run } else { 0 }, &|rows| {
        // Copies, which the compiler need not read again after each store.
        let (mut starts, visit, run, step, size, stride) =
            (Odometer::new(&axes, rows.start), visit, run, step, size, stride);
        let mut next = starts.advance();
        for row in rows {
            let (start, first, values) =
                (std::mem::replace(&mut next, starts.advance()), row * run, &values[row * run..][..run]);
            let mut done = 0;
            if (step, stride) == (0, 1) {
                // The hardware cannot foresee the reads of a row, so the next one is fetched, unless few fall on it.
                let (ahead, line) =
                    (memory.offset(next * width), if size <= 2 * run { GROUP as isize * width } else { 0 });
                for (number, group) in values.as_chunks::<GROUP>().0.iter().enumerate() {
                    prefetch(ahead.wrapping_offset(number as isize * line).cast());
                    for (i, &position) in group.iter().enumerate() {
                        if position as u64 >= size as u64 {
                            return in_range.store(false, Relaxed);
                        }
                        visit(first + done + i, start + position as isize);
                    }
                    done += GROUP;
                }
            }
            for (i, &position) in values.iter().enumerate().skip(done) {
                if position as u64 >= size as u64 {
                    return in_range.store(false, Relaxed);
                }
                visit(first + i, start + i as isize * step + position as isize * stride);
            }
        }
    });
    in_range.into_inner()
}

/// For each element of `positions`, the element of `x` at the same index but for `axis`, where it is that position.
pub fn take_along(x: &Array, axis: usize, positions: Array) -> Result<Array> {
    Ok(try_take_along(x, axis, positions)?.expect("a position was not checked"))
}

/// Like [`take_along`], for `I64` indices that have not been checked. Gives `None` unless they are all positions.
pub fn try_take_along(x: &Array, axis: usize, indices: Array) -> Result<Option<Array>> {
    let indices = indices.contiguous()?;
    let out = Array::empty(x.dtype(), indices.shape())?;
    let in_range = with_width!(x.dtype(), T => {
        let (from, to) = (Shared::<T>::of(x), Shared::<T>::of(&out));
        // SAFETY: `along` yields places inside `x`, and each index of the new `out` once.
        along(x, axis, &indices, true, move |i, place| unsafe { *to.at(i) = *from.offset(place) })
    });
    Ok(in_range.then_some(out))
}

/// The inverse of [`take_along`]: stores or adds `updates`, shaped like `positions`, into `base`.
pub fn put_along(base: Array, axis: usize, positions: Array, updates: Array, add: bool) -> Result<Array> {
    let (dtype, [out, positions, updates]) = (base.dtype(), for_writing(base, positions, updates, add)?);
    // Rows reach different elements only when the positions run along them.
    let parallel = axis + 1 == out.shape().len();
    assert_eq!(updates.size(), positions.size());
    // SAFETY: `updates` is as large as `positions`, `out` is ours alone, the place is inside it, and no other task
    // reaches that place.
    let in_range = unsafe {
        match add {
            true => with_element!(out.dtype(), T => {
                let (from, to) = (Shared::<T>::of(&updates), Shared::<T>::of(&out));
                along(&out, axis, &positions, parallel, move |i, place| *to.offset(place) = (*to.offset(place)).plus(*from.at(i)))
            }),
            false => with_width!(out.dtype(), T => {
                let (from, to) = (Shared::<T>::of(&updates), Shared::<T>::of(&out));
                along(&out, axis, &positions, parallel, move |i, place| *to.offset(place) = *from.at(i))
            }),
        }
    };
    assert!(in_range, "a position was not checked");
    cast(out, dtype)
}

/// How often each of `0..len` occurs among `I64` values, as `I64`. Other values are left out.
pub fn tally(values: Array, len: usize) -> Result<Array> {
    let (values, out) = (values.contiguous()?, Array::zeros(DType::I64, &[len])?);
    let counts = Shared::<i64>::of(&out);
    // SAFETY: `out` is new, and has `len` counts.
    let counts = unsafe { counts.slice_mut(0, len) };
    for &value in values.as_slice::<i64>() {
        if let Some(count) = counts.get_mut(value as usize) {
            *count += 1;
        }
    }
    Ok(out)
}
