//! Cutting an `f32` product into cache blocks, tiles and tasks.

use std::ops::Range;

use smallvec::SmallVec;

use super::tile::{Finish, Strip, panel_width};
use crate::copy::transpose;
use crate::layout::Odometer;
use crate::memory::Scratch;
use crate::simd::{self, Lanes, Simd, Vector, dispatch, for_places, prefetch};
use crate::threads::{self, Shared, for_each, for_ranges, part};
use crate::{Array, DType, Result};

/// The deepest block. Deeper ones save little traffic to the result.
const MAX_DEPTH: usize = 512;
/// Elements in a block of the right matrix, which must stay in the L2 cache.
const BLOCK_ELEMENTS: usize = 96 * 1024;
/// Rows that go through one panel before the next is taken: a whole number of tiles of either height.
const STRIP: usize = 48;

pub(crate) type Axes = SmallVec<[(usize, isize); 3]>;

/// The left matrix. Its rows and columns may each be a grid, which is how a convolution reads its windows
/// without copying them out.
#[derive(Clone)]
pub(crate) struct Left {
    pub(crate) ptr: Shared<f32>,
    pub(crate) rows: Axes,
    /// Not empty. The innermost axis is the one that tiles run along.
    pub(crate) columns: Axes,
}

impl Left {
    pub(crate) fn matrix(ptr: *mut f32, rows: (usize, isize), columns: (usize, isize)) -> Left {
        Left { ptr: Shared(ptr), rows: Axes::from_slice(&[rows]), columns: Axes::from_slice(&[columns]) }
    }
}

/// The right matrix.
#[derive(Clone, Copy)]
pub(crate) enum Right {
    /// The first element, the row stride and the column stride.
    Strided(Shared<f32>, isize, isize),
    /// As [`pack`] leaves it: panel after panel, each holding all its rows, padded to whole vectors.
    Packed(Shared<f32>),
}

pub(crate) struct Product {
    pub(crate) left: Left,
    pub(crate) right: Right,
    pub(crate) columns: usize,
    pub(crate) out: Shared<f32>,
    pub(crate) out_stride: usize,
    /// Whether the product is added to what `out` holds.
    pub(crate) accumulate: bool,
    pub(crate) finish: Finish,
    /// See [`Strip::pairs`].
    pub(crate) pairs: bool,
}

/// How many elements a packed matrix of this size takes.
pub(crate) fn packed_len(depth: usize, columns: usize) -> usize {
    depth * columns.next_multiple_of(simd::lanes())
}

/// Copies a matrix into the panels that tiles read.
///
/// # Safety
/// The matrix must be readable, and `out` must have room for [`packed_len`] elements.
pub(crate) unsafe fn pack(from: *const f32, strides: (isize, isize), depth: usize, columns: usize, out: *mut f32) {
    #[inline(always)]
    unsafe fn rows<S: Simd>(simd: S, from: *const f32, stride: isize, depth: usize, columns: usize, out: *mut f32) {
        let (panel, padded) = (panel_width(), columns.next_multiple_of(S::F32_LANES));
        for row in 0..depth {
            for first in (0..columns).step_by(panel) {
                let width = panel.min(padded - first);
                for j in (0..width).step_by(S::F32_LANES) {
                    // SAFETY: the contract of `pack`; the lanes stop at the end of the row.
                    unsafe {
                        let from = from.offset(row as isize * stride).add(first + j);
                        let values = Vector::load_lanes(simd, from, Lanes::first(simd, columns - first - j));
                        values.store(out.add(first * depth + row * width + j));
                    }
                }
            }
        }
    }
    // SAFETY: the caller's contract.
    unsafe {
        if strides.1 == 1 || columns == 1 {
            return dispatch!(simd => rows(simd, from, strides.0, depth, columns, out));
        }
        for first in (0..columns).step_by(panel_width()) {
            let used = panel_width().min(columns - first);
            let width = used.next_multiple_of(simd::lanes());
            let (from, out) = (from.offset(first as isize * strides.1), out.add(first * depth));
            if used < width {
                out.write_bytes(0, depth * width);
            }
            if strides.0 == 1 {
                transpose(from, strides.1, (used, depth), out, width as isize);
            } else {
                for row in 0..depth {
                    crate::copy::move_run(
                        from.offset(row as isize * strides.0),
                        strides.1,
                        out.add(row * width),
                        1,
                        used,
                    );
                }
            }
        }
    }
}

/// A packed copy of a 2-d `f32` array.
pub(crate) fn packed(matrix: &Array) -> Result<Array> {
    let (depth, columns, strides) = (matrix.shape()[0], matrix.shape()[1], (matrix.strides()[0], matrix.strides()[1]));
    let out = Array::empty(DType::F32, &[packed_len(depth, columns)])?;
    let (from, to, panel) = (Shared::<f32>::of(matrix), Shared::<f32>::of(&out), panel_width());
    for_ranges(columns.div_ceil(panel), depth * panel, &|panels| {
        let (first, end) = (panels.start * panel, columns.min(panels.end * panel));
        // SAFETY: each task fills its own panels of the new array.
        unsafe { pack(from.offset(first as isize * strides.1), strides, depth, end - first, to.at(first * depth)) };
    });
    Ok(out)
}

/// A stretch of the shared dimension: some whole segments of the left rows, or part of one.
struct Block {
    segments: Range<usize>,
    run: Range<usize>,
}

fn count(axes: &[(usize, isize)]) -> usize {
    axes.iter().map(|axis| axis.0).product()
}

impl Product {
    /// A product that overwrites a gapless result.
    pub(crate) fn new(left: Left, right: Right, columns: usize, out: *mut f32) -> Product {
        Product {
            left,
            right,
            columns,
            out: Shared(out),
            out_stride: columns,
            accumulate: false,
            finish: Finish::NOTHING,
            pairs: false,
        }
    }

    fn rows(&self) -> usize {
        count(&self.left.rows)
    }

    fn depth(&self) -> usize {
        count(&self.left.columns)
    }

    /// The segments of a left row, and the length and step of the run in each.
    fn segments(&self) -> (&[(usize, isize)], usize, isize) {
        let (segments, innermost) = self.left.columns.split_at(self.left.columns.len() - 1);
        (segments, innermost[0].0, innermost[0].1)
    }

    fn block_count(&self) -> usize {
        let (segments, run, _) = self.segments();
        if run > MAX_DEPTH {
            count(segments) * run.div_ceil(MAX_DEPTH)
        } else {
            count(segments).div_ceil(MAX_DEPTH / run)
        }
    }

    fn block(&self, index: usize) -> Block {
        let (segments, run, _) = self.segments();
        let pieces = run.div_ceil(MAX_DEPTH);
        if pieces > 1 {
            Block { segments: index / pieces..index / pieces + 1, run: part(run, pieces, index % pieces) }
        } else {
            Block { segments: part(count(segments), self.block_count(), index), run: 0..run }
        }
    }

    /// Computes the product on this thread. No dimension may be zero.
    ///
    /// # Safety
    /// The fields must describe valid memory, and nothing else may access the result.
    pub(crate) unsafe fn run_serially(&self) {
        // SAFETY: the caller's contract.
        unsafe { self.run_part(0..self.rows(), 0..self.columns, 0..self.block_count()) }
    }

    /// Like [`Product::run_serially`], on as many threads as pay.
    ///
    /// # Safety
    /// As for [`Product::run_serially`].
    pub(crate) unsafe fn run(&self) -> Result<()> {
        let (rows, blocks, (down, across, deep)) = (self.rows(), self.block_count(), self.grid());
        let unit = self.column_unit();
        let units = |len: usize, unit: usize, parts: usize, index: usize| {
            let range = part(len.div_ceil(unit), parts, index);
            range.start * unit..len.min(range.end * unit)
        };
        let size = rows * self.columns;
        let partials = if deep > 1 { Some(Array::empty(DType::F32, &[deep, size])?) } else { None };
        for_each(down * across * deep, &|task| {
            let (rows, columns) =
                (units(rows, 2, down, task / across % down), units(self.columns, unit, across, task % across));
            let layer = task / across / down;
            // SAFETY: each task has its own part of the result, or of one layer of the partial sums.
            unsafe {
                match &partials {
                    None => self.run_part(rows, columns, 0..blocks),
                    Some(partials) => {
                        let out = partials.ptr::<f32>().add(layer * size);
                        let plain = Product::new(self.left.clone(), self.right, self.columns, out);
                        let product = Product { pairs: self.pairs, ..plain };
                        product.run_part(rows, columns, part(blocks, deep, layer));
                    }
                }
            }
        });
        if let Some(partials) = &partials {
            let partials = Shared::<f32>::of(partials);
            for_ranges(rows, self.columns * deep, &|rows| {
                // SAFETY: the layers are complete, and each task has its own rows of the result.
                unsafe { dispatch!(simd => self.join(simd, partials, deep, rows)) }
            });
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn join<S: Simd>(&self, simd: S, partials: Shared<f32>, layers: usize, rows: Range<usize>) {
        let size = self.rows() * self.columns;
        for row in rows {
            for column in (0..self.columns).step_by(S::F32_LANES) {
                let (lanes, position) = (Lanes::first(simd, self.columns - column), row * self.out_stride + column);
                // SAFETY: the row and the lanes are inside the result and each layer.
                unsafe {
                    let mut sum = Vector::splat(simd, 0.0);
                    if self.accumulate {
                        sum = Vector::load_lanes(simd, self.out.at(position), lanes);
                    }
                    for layer in 0..layers {
                        sum = sum
                            + Vector::load_lanes(simd, partials.at(layer * size + row * self.columns + column), lanes);
                    }
                    self.finish.apply(sum, position, column, lanes).store_lanes(self.out.at(position), lanes);
                }
            }
        }
    }

    /// Tasks may divide the columns only at multiples of this.
    fn column_unit(&self) -> usize {
        if matches!(self.right, Right::Packed(_)) { panel_width() } else { simd::lanes() }
    }

    /// Into how many parts to cut the rows, the columns and the shared dimension.
    fn grid(&self) -> (usize, usize, usize) {
        /// Multiply-adds that take about as long as handing a task to another core.
        const MIN_WORK: usize = 1 << 16;
        /// Tasks this large are cut further, so that a core that is interrupted holds up less.
        const MAX_WORK: usize = 1 << 28;
        let (rows, depth, unit) = (self.rows(), self.depth(), self.column_unit());
        let (units, blocks) = (self.columns.div_ceil(unit), self.block_count());
        let work = rows.max(4).saturating_mul(depth).saturating_mul(units * unit);
        let threads = threads::count().min(work / MIN_WORK);
        if threads <= 1 {
            return (1, 1, 1);
        }
        let tasks = threads * (work / threads / MAX_WORK).clamp(1, 4);
        // The time of one task, in multiply-adds: its arithmetic, the elements it fetches, and the joining.
        let cost = |&(down, across, deep): &(usize, usize, usize)| {
            let (m, n) = (rows.div_ceil(down) as f64, (units.div_ceil(across) * unit) as f64);
            let k = (depth * blocks.div_ceil(deep)) as f64 / blocks as f64;
            let narrow = if n < 2.0 * simd::lanes() as f64 { 1.3 } else { 1.0 };
            let joining = if deep > 1 { 16.0 * m * n + 2.0 * MIN_WORK as f64 } else { 0.0 };
            (narrow * m * n * k + 8.0 * n * k + 4.0 * m * k + joining) * (down * across * deep).div_ceil(threads) as f64
        };
        let divisors = |n: usize| (1..=n).filter(move |d| n.is_multiple_of(*d));
        let grids = divisors(tasks)
            .flat_map(|down| divisors(tasks / down).map(move |across| (down, across, tasks / down / across)));
        grids
            .map(|(down, across, deep)| (down.min(rows.div_ceil(2)), across.min(units), deep.min(blocks)))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
            .unwrap_or((1, 1, 1))
    }

    unsafe fn run_part(&self, rows: Range<usize>, columns: Range<usize>, blocks: Range<usize>) {
        let (segment_axes, run, step) = self.segments();
        let (panel, lanes, total_depth) = (panel_width(), simd::lanes(), self.depth());
        let max_depth = total_depth.min(MAX_DEPTH);
        let spans = columns.len().div_ceil((BLOCK_ELEMENTS / max_depth / panel).max(1) * panel);
        let span = columns.len().div_ceil(spans).next_multiple_of(panel);
        // Packing pays when the panels are used often and their rows would otherwise lie far apart.
        let in_place = match self.right {
            Right::Strided(_, stride, 1) => {
                columns.len().is_multiple_of(lanes) && (rows.len() <= 16 || stride.unsigned_abs() <= 2 * panel)
            }
            Right::Strided(..) => false,
            Right::Packed(_) => true,
        };
        let panels = (!in_place).then(|| Scratch::of::<f32>(max_depth * span));
        // A transposed left matrix would put each step of a tile on a new page, and in the same cache set.
        let (line, line_step) = self.left.rows[self.left.rows.len() - 1];
        let strided = line_step == 1 && line >= lanes && step.unsigned_abs() > 128 && columns.len() > panel;
        let gathered = strided.then(|| Scratch::of::<f32>(max_depth * STRIP));

        for first_column in columns.clone().step_by(span) {
            let end_column = columns.end.min(first_column + span);
            for index in blocks.clone() {
                let block = self.block(index);
                let first = block.segments.start * run + block.run.start;
                let depth = block.segments.len() * block.run.len();
                let mut starts = Odometer::new(segment_axes, block.segments.start);
                let segments: SmallVec<[isize; 32]> =
                    block.segments.map(|_| starts.advance() + block.run.start as isize * step).collect();
                if let (Some(panels), Right::Strided(right, down, along)) = (&panels, self.right) {
                    let from = right.offset(first as isize * down + first_column as isize * along);
                    // SAFETY: the block is inside the right matrix, and no larger than the scratch.
                    unsafe { pack(from, (down, along), depth, end_column - first_column, panels.ptr()) };
                }
                let mut row_starts = Odometer::new(&self.left.rows, rows.start);
                let mut first_row = rows.start;
                while first_row < rows.end {
                    let height =
                        STRIP.min(rows.end - first_row).min(if strided { line - first_row % line } else { STRIP });
                    let mut starts = [0; STRIP];
                    starts[..height].fill_with(|| row_starts.advance());
                    let mut strip = Strip {
                        left: self.left.ptr.0,
                        segments: &segments,
                        out_stride: self.out_stride,
                        accumulate: self.accumulate || index > blocks.start,
                        pairs: self.pairs,
                        ..Strip::packed(&starts[..height], (block.run.len(), step), 0)
                    };
                    if let Some(gathered) = &gathered {
                        // SAFETY: the rows are neighbours inside the left matrix, and the scratch holds a block.
                        unsafe { dispatch!(simd => gather(simd, &strip, gathered.ptr())) };
                        (strip.left, strip.rows) = (gathered.ptr(), &NEIGHBOURS[..height]);
                        (strip.segments, strip.run, strip.step) = (&[0], depth, STRIP as isize);
                    }
                    for column in (first_column..end_column).step_by(panel) {
                        strip.columns = panel.min(end_column - column);
                        let width = strip.columns.next_multiple_of(lanes);
                        (strip.right, strip.right_stride) = match (&panels, self.right) {
                            (Some(panels), _) => {
                                (panels.ptr::<f32>().wrapping_add((column - first_column) * depth), width as isize)
                            }
                            (_, Right::Packed(right)) => {
                                (right.at(column * total_depth + first * width), width as isize)
                            }
                            (_, Right::Strided(right, down, _)) => {
                                (right.offset(first as isize * down + column as isize), down)
                            }
                        };
                        let position = first_row * self.out_stride + column;
                        strip.out = self.out.at(position);
                        strip.finish = (index + 1 == blocks.end).then(|| self.finish.at(position, column));
                        // SAFETY: the strip lies inside this task's part, and its panel has whole vectors.
                        unsafe { strip.multiply() };
                    }
                    first_row += height;
                }
            }
        }
    }
}

/// The starts of rows that lie next to each other.
pub(crate) const NEIGHBOURS: [isize; STRIP] = {
    let (mut starts, mut row) = ([0; STRIP], 0);
    while row < STRIP {
        starts[row] = row as isize;
        row += 1;
    }
    starts
};

/// Copies the left side of a strip whose rows are neighbours, with its steps [`STRIP`] apart.
#[inline(always)]
unsafe fn gather<S: Simd>(simd: S, strip: &Strip, mut out: *mut f32) {
    for &segment in strip.segments {
        let mut from = strip.left.wrapping_offset(strip.rows[0] + segment);
        for _ in 0..strip.run {
            // SAFETY: the strip describes valid memory, and the caller has room for it.
            unsafe {
                for_places!(place in (simd, 0..strip.rows.len()) {
                    prefetch(from.wrapping_add(place.index + STRIP));
                    place.store(out, place.load(from));
                });
            }
            (from, out) = (from.wrapping_offset(strip.step), out.wrapping_add(STRIP));
        }
    }
}
