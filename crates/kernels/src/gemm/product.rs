//! Cutting an `f32` product into cache blocks, tiles and tasks.

use std::ops::Range;

use smallvec::SmallVec;

use super::ahead::{Ahead, Region};
use super::pack::pack;
use super::tile::{Finish, Strip, panel_width};
use crate::layout::Odometer;
use crate::memory::Scratch;
use crate::simd::{self, Lanes, Simd, Vector, dispatch, for_places};
use crate::threads::{self, Shared, for_each, for_ranges, part};
use crate::{Array, DType, Result};

/// The deepest block. Deeper ones save little traffic to the result.
const MAX_DEPTH: usize = 512;
/// Elements in a block of the right matrix, which must stay in the L2 cache.
const BLOCK_ELEMENTS: usize = 96 * 1024;
/// A left matrix up to this size stays in the L2 cache while the right one passes through.
const RESIDENT_ELEMENTS: usize = 128 * 1024;
/// An operand up to this size is likely to be in a near cache already, and is not fetched ahead.
const CACHED_ELEMENTS: usize = 32 * 1024;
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
    /// Whether this thread has just used the right matrix, so that fetching it ahead would gain nothing.
    pub(crate) is_right_cached: bool,
}

/// A stretch of the shared dimension: some whole segments of the left rows, or part of one.
struct Block {
    segments: Range<usize>,
    run: Range<usize>,
    depth: Range<usize>,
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
            is_right_cached: false,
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
        let (segments, part) = match pieces {
            1 => (part(count(segments), self.block_count(), index), 0..run),
            _ => (index / pieces..index / pieces + 1, part(run, pieces, index % pieces)),
        };
        let first = segments.start * run + part.start;
        Block { depth: first..first + segments.len() * part.len(), segments, run: part }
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

    /// Where a block of the right matrix lies.
    fn right_region(&self, depth: Range<usize>, columns: Range<usize>) -> Region {
        match self.right {
            Right::Strided(right, down, along) => {
                let first = right.offset(depth.start as isize * down + columns.start as isize * along);
                Region::new(first, (depth.len(), down), (columns.len(), along))
            }
            Right::Packed(right) => {
                let (width, total) = (panel_width().min(columns.len().next_multiple_of(simd::lanes())), self.depth());
                let panels = (columns.len().div_ceil(width), (width * total) as isize);
                Region::new(right.at(columns.start * total + depth.start * width), panels, (depth.len() * width, 1))
            }
        }
    }

    /// Where a block of the left matrix lies. The windows of a convolution overlap, so they need no fetching ahead.
    fn left_region(&self, rows: Range<usize>, depth: Range<usize>) -> Region {
        let (&[(_, down)], &[(_, along)]) = (&self.left.rows[..], &self.left.columns[..]) else { return Region::EMPTY };
        let first = self.left.ptr.offset(rows.start as isize * down + depth.start as isize * along);
        Region::new(first, (rows.len(), down), (depth.len(), along))
    }

    unsafe fn run_part(&self, rows: Range<usize>, columns: Range<usize>, blocks: Range<usize>) {
        let (segment_axes, _, step) = self.segments();
        let (panel, lanes, total_depth) = (panel_width(), simd::lanes(), self.depth());
        let max_depth = total_depth.min(MAX_DEPTH);
        // A transposed left matrix would put each step of a tile on a new page, and in the same cache set.
        let (line, line_step) = self.left.rows[self.left.rows.len() - 1];
        let strided = line_step == 1 && line >= lanes && step.unsigned_abs() > 128 && columns.len() > panel;
        let gathered = strided.then(|| Scratch::of::<f32>(max_depth * STRIP));
        // If all the rows stay in the cache, the right matrix streams past them in small blocks.
        let resident = rows.len() * total_depth <= RESIDENT_ELEMENTS && !strided;
        let widest = (if resident { BLOCK_ELEMENTS / 6 } else { BLOCK_ELEMENTS } / max_depth / panel).max(1) * panel;
        let span = columns.len().div_ceil(columns.len().div_ceil(widest)).next_multiple_of(panel);
        // Packing pays when the panels are used often and their rows would otherwise lie far apart.
        let in_place = match self.right {
            Right::Strided(_, stride, along) => along == 1 && (rows.len() <= 16 || stride.unsigned_abs() <= 2 * panel),
            Right::Packed(_) => true,
        };
        let panels = (!in_place).then(|| Scratch::of::<f32>(max_depth * span));
        let fetch_left = rows.len() * total_depth > CACHED_ELEMENTS && !resident && knob!("PA", 1) == 1;
        let fetch_right = self.columns * total_depth > CACHED_ELEMENTS && !self.is_right_cached && knob!("PB", 1) == 1;
        let fetch_out = rows.len() * columns.len() > CACHED_ELEMENTS && knob!("PC", 1) >= 1;
        let mut ahead = Ahead::default();

        let mut passes = columns
            .clone()
            .step_by(span)
            .flat_map(|first| blocks.clone().map(move |index| (first..columns.end.min(first + span), index)))
            .map(|(columns, index)| (columns, index, self.block(index)))
            .peekable();
        while let Some((columns, index, block)) = passes.next() {
            let (first, depth) = (block.depth.start, block.depth.len());
            let mut starts = Odometer::new(segment_axes, block.segments.start);
            let segments: SmallVec<[isize; 32]> =
                block.segments.map(|_| starts.advance() + block.run.start as isize * step).collect();
            if let (Some(panels), Right::Strided(right, down, along)) = (&panels, self.right) {
                let from = right.offset(first as isize * down + columns.start as isize * along);
                // SAFETY: the block is inside the right matrix, and no larger than the scratch.
                unsafe { pack(from, (down, along), depth, columns.len(), panels.ptr()) };
            }
            let next = passes.peek().map(|(columns, _, block)| (columns.clone(), block.depth.clone()));
            let mut next_right = match next.clone() {
                Some((columns, depth)) if fetch_right => self.right_region(depth, columns),
                _ => Region::EMPTY,
            };
            let mut row_starts = Odometer::new(&self.left.rows, rows.start);
            let mut first_row = rows.start;
            while first_row < rows.end {
                let height = STRIP.min(rows.end - first_row).min(if strided { line - first_row % line } else { STRIP });
                let end_row = first_row + height;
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
                let strip_at = |start: usize| start..rows.end.min(start + STRIP);
                let mut next_left = match &next {
                    _ if !fetch_left => Region::EMPTY,
                    _ if end_row < rows.end => self.left_region(strip_at(end_row), block.depth.clone()),
                    Some((_, depth)) => self.left_region(strip_at(rows.start), depth.clone()),
                    None => Region::EMPTY,
                };
                // The next block of the right matrix is fetched late, so that it is still there when it is needed.
                let later_strips = (rows.end - end_row).div_ceil(STRIP);
                let count = columns.len().div_ceil(panel);
                for (number, column) in columns.clone().step_by(panel).enumerate() {
                    strip.columns = panel.min(columns.end - column);
                    let width = strip.columns.next_multiple_of(lanes);
                    (strip.right, strip.right_stride) = match (&panels, self.right) {
                        (Some(panels), _) => {
                            (panels.ptr::<f32>().wrapping_add((column - columns.start) * depth), width as isize)
                        }
                        (_, Right::Packed(right)) => (right.at(column * total_depth + first * width), width as isize),
                        (_, Right::Strided(right, down, _)) => {
                            (right.offset(first as isize * down + column as isize), down)
                        }
                    };
                    let position = first_row * self.out_stride + column;
                    strip.out = self.out.at(position);
                    strip.finish = (index + 1 == blocks.end).then(|| self.finish.at(position, column));

                    ahead.clear();
                    if fetch_out {
                        let (row, column) =
                            if number + 1 < count { (first_row, column + panel) } else { (end_row, columns.start) };
                        let size =
                            ((strip_at(row).len(), self.out_stride as isize), (panel.min(columns.end - column), 1));
                        let addend = strip.finish.map_or(std::ptr::null(), |_| self.finish.addend);
                        for (base, wanted) in [
                            (self.out.0.cast_const(), strip.accumulate || knob!("PC", 1) == 2),
                            (addend, !addend.is_null()),
                        ] {
                            if wanted {
                                ahead.take(
                                    &mut Region::new(base.wrapping_add(row * self.out_stride + column), size.0, size.1),
                                    1,
                                );
                            }
                        }
                    }
                    ahead.take(&mut next_left, count - number);
                    if later_strips < 3 {
                        ahead.take(&mut next_right, (later_strips + 1) * count - number);
                    }
                    // SAFETY: the strip lies inside this task's part.
                    unsafe { Strip { ahead: ahead.lines(), ..strip }.multiply() };
                }
                first_row = end_row;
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
                    place.store(out, place.load(from));
                });
            }
            (from, out) = (from.wrapping_offset(strip.step), out.wrapping_add(STRIP));
        }
    }
}
