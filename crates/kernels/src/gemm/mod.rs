//! Matrix products.

mod ahead;
mod blocking;
mod dot;
mod pack;
mod pairs;
mod product;
mod tile;
mod vector;

pub(crate) use ahead::{Ahead, Region};
pub(crate) use blocking::NEIGHBOURS;
pub(crate) use pack::{pack, packed, packed_len};
pub(crate) use product::{Axes, Left, Product, Right};
pub(crate) use tile::{Finish, Strip, panel_width};

use smallvec::SmallVec;

use crate::dtype::Ring;
use crate::elementwise::{Op, cast};
use crate::layout::position;
use crate::threads::{self, Shared, for_ranges};
use crate::{Array, DType, Layout, Result, Shape};

/// Element-wise steps that an `f32` product or convolution applies to its result before storing it:
/// `clamp(result * scale + bias + addend)`.
#[derive(Default)]
pub struct Epilogue {
    /// One value for each column, or each channel of a convolution, as is `bias`.
    pub scale: Option<Array>,
    pub bias: Option<Array>,
    /// Shaped like the result.
    pub addend: Option<Array>,
    pub bounds: Option<(f32, f32)>,
}

impl Epilogue {
    /// Lays the operands out like `out`, whose innermost axis has `columns`. They live as long as `self`.
    pub(crate) fn prepare(&mut self, out: &Array, order: &[usize], columns: usize) -> Result<Finish> {
        let lay_out = |operand: &mut Option<Array>, order: Option<&[usize]>, size: usize| {
            let Some(array) = operand.take() else { return Ok(std::ptr::null()) };
            assert!(array.size() == size, "{array:?} does not fit the result");
            let array = cast(array, DType::F32)?;
            let array = match order {
                Some(order) => array.reshape(out.shape())?.ordered(order)?,
                None => array.contiguous()?,
            };
            Ok(operand.insert(array).ptr::<f32>().cast_const())
        };
        Ok(Finish {
            scale: lay_out(&mut self.scale, None, columns)?,
            bias: lay_out(&mut self.bias, None, columns)?,
            addend: lay_out(&mut self.addend, Some(order), out.size())?,
            bounds: self.bounds,
        })
    }
}

/// The matrices in the last two axes of an array, and the batch axes before them.
pub(crate) struct Batch<T> {
    pub(crate) ptr: Shared<T>,
    axes: SmallVec<[(usize, isize); 5]>,
    pub(crate) strides: (isize, isize),
}

impl<T> Batch<T> {
    pub(crate) fn of(array: &Array, batch: &[usize]) -> Batch<T> {
        let (shape, strides, rank) = (array.shape(), array.strides(), array.shape().len() - 2);
        assert!(shape[..rank].iter().rev().zip(batch.iter().rev()).all(|(&own, &all)| own == all || own == 1));
        let leading = Layout { shape: shape[..rank].into(), strides: strides[..rank].into(), offset: 0 };
        Batch {
            ptr: Shared::of(array),
            axes: leading.broadcast(batch).runs(),
            strides: (strides[rank], strides[rank + 1]),
        }
    }

    /// How many elements lie between the first matrix and that at `index`.
    pub(crate) fn position(&self, index: usize) -> isize {
        position(&self.axes, index)
    }

    pub(crate) fn at(&self, index: usize) -> *mut T {
        self.ptr.offset(self.position(index))
    }
}

/// The products of the matrices in the last two axes of `a` and `b`, whose other axes broadcast to those of
/// `shape`. The result has the dtype that the products are summed in. The epilogue is for `f32` sums, with a shared
/// dimension that is not empty.
pub fn matmul(a: Array, b: Array, shape: &[usize], mut epilogue: Epilogue) -> Result<Array> {
    let (dtype, rank, depth) = (a.dtype(), shape.len(), a.shape()[a.shape().len() - 1]);
    assert!(
        dtype == b.dtype()
            && a.shape().ends_with(&[shape[rank - 2], depth])
            && b.shape().ends_with(&[depth, shape[rank - 1]])
    );
    if depth == 0 || shape.contains(&0) {
        return Array::zeros(dtype, shape);
    }
    if depth == 1
        && dtype.is_inexact()
        && dtype == dtype.computed_as()
        && matches!(epilogue, Epilogue { scale: None, bias: None, addend: None, bounds: None })
    {
        return Op::Mul.run(shape, &[a, b]);
    }
    let wide = if dtype.is_inexact() { dtype.computed_as() } else { DType::I64 };
    let pairs = dtype == DType::BF16 && crate::simd::has_bf16();
    let (mut a, b, depth) = match pairs {
        true => (pairs::along(a, 1)?, pairs::along(b, 2)?, depth.div_ceil(2)),
        false => (cast(a, wide)?, cast(b, wide)?, depth),
    };
    let out = Array::empty(wide, shape)?;
    let (mut batch, mut rows, columns) = (&shape[..rank - 2], shape[rank - 2], shape[rank - 1]);
    if b.size() == depth * columns && rank > 2 {
        // One right matrix for the whole batch makes it one tall product.
        (batch, rows) = (&[], out.size() / columns);
        a = a.reshape(&[rows, depth])?;
    }
    let b = if batch.is_empty() { b.reshape(&[depth, columns])? } else { b };
    let sizes = (rows, depth, columns);
    match wide {
        DType::F32 => {
            let order: Shape = (0..rank).collect();
            single(&a, &b, batch, sizes, &out, epilogue.prepare(&out, &order, columns)?, pairs)?;
        }
        DType::I64 => by_rows(&a, &b, batch, sizes, &out, integer),
        DType::F64 => by_rows(&a, &b, batch, sizes, &out, double),
        DType::C64 => by_rows(&a, &b, batch, sizes, &out, complex_single),
        _ => by_rows(&a, &b, batch, sizes, &out, complex_double),
    }
    Ok(out)
}

type Sizes = (usize, usize, usize);

fn single(
    a: &Array,
    b: &Array,
    batch: &[usize],
    (rows, depth, columns): Sizes,
    out: &Array,
    finish: Finish,
    pairs: bool,
) -> Result<()> {
    let (left, right, to) = (Batch::<f32>::of(a, batch), Batch::<f32>::of(b, batch), Shared::<f32>::of(out));
    let count: usize = batch.iter().product();
    let product = |index: usize, right: Right| Product {
        finish: finish.at(index * rows * columns, 0),
        pairs,
        ..Product::new(
            Left::matrix(left.at(index), (rows, left.strides.0), (depth, left.strides.1)),
            right,
            columns,
            to.at(index * rows * columns),
        )
    };
    let strided = |index: usize| Right::Strided(Shared(right.at(index)), right.strides.0, right.strides.1);
    let thin: Option<unsafe fn(&Product)> = match (rows, depth, columns) {
        _ if pairs => None,
        sizes if dot::suits(sizes, left.strides, right.strides) => Some(dot::run),
        sizes if vector::suits(sizes, right.strides) => Some(vector::run),
        _ => None,
    };
    // SAFETY: the products describe the three arrays, and each has its own matrix of the new `out`.
    let run = |index: usize, parallel: bool| unsafe {
        let product = product(index, strided(index));
        match (thin, parallel) {
            (Some(run), _) => run(&product),
            (None, true) => product.run()?,
            (None, false) => product.run_serially(),
        }
        Ok(())
    };
    if rows.max(depth) <= 48 && columns <= panel_width() && right.strides.1 == 1 {
        // Each product is one strip, and planning it would take longer than running it.
        let starts: SmallVec<[isize; 48]> = (0..rows as isize).map(|row| row * left.strides.0).collect();
        for_ranges(count, rows * depth * columns.max(16) / 8 + 16, &|range| {
            let common = Strip {
                right_stride: right.strides.0,
                out_stride: columns,
                columns,
                pairs,
                ..Strip::packed(&starts, (depth, left.strides.1), 0)
            };
            for index in range {
                let (position, left, right) = (index * rows * columns, left.at(index), right.at(index));
                // SAFETY: the strip describes one matrix of each array, and that of `out` is this task's.
                unsafe {
                    Strip { left, right, out: to.at(position), finish: Some(finish.at(position, 0)), ..common }
                        .multiply()
                };
            }
        });
        return Ok(());
    }
    if count == 1
        && thin.is_none()
        && let Some(panels) = b.form("panels", [0, 0], &|| packed(b))?
    {
        // SAFETY: as above, and `panels` is the packed form of `b`.
        return unsafe { product(0, Right::Packed(Shared::of(&panels))).run() };
    }
    if count.is_multiple_of(threads::count()) || count >= 4 * threads::count() || rows * depth * columns < 1 << 17 {
        // A serial product allocates only scratch, so it cannot fail.
        for_ranges(count, rows * depth * columns.max(16) / 8 + 64, &|range| {
            range.for_each(|index| _ = run(index, false))
        });
        return Ok(());
    }
    (0..count).try_for_each(|index| run(index, true))
}

/// Multiplies one pair of strided matrices into a gapless result.
type Multiply<T> = unsafe fn(Sizes, *const T, (isize, isize), *const T, (isize, isize), *mut T);

fn by_rows<T>(
    a: &Array,
    b: &Array,
    batch: &[usize],
    (rows, depth, columns): Sizes,
    out: &Array,
    multiply: Multiply<T>,
) {
    let (left, right, to) = (Batch::<T>::of(a, batch), Batch::<T>::of(b, batch), Shared::<T>::of(out));
    let count: usize = batch.iter().product();
    let parts = threads::count().div_ceil(count).min(rows);
    for_ranges(count * parts, rows / parts * depth * columns / 4, &|items| {
        for item in items {
            let (index, range) = (item / parts, threads::part(rows, parts, item % parts));
            let a = left.at(index).wrapping_offset(range.start as isize * left.strides.0);
            let out = to.at((index * rows + range.start) * columns);
            // SAFETY: the strides describe the operands, and each item has its own rows of the new `out`.
            unsafe { multiply((range.len(), depth, columns), a, left.strides, right.at(index), right.strides, out) };
        }
    });
}

macro_rules! library_product {
    ($name:ident, $T:ty, $function:ident($($option:expr),*), $one:expr, $zero:expr) => {
        unsafe fn $name((m, k, n): Sizes, a: *const $T, sa: (isize, isize), b: *const $T, sb: (isize, isize), c: *mut $T) {
            // SAFETY: the contract of `Multiply`. With a zero factor the library does not read `c`.
            unsafe { matrixmultiply::$function($($option,)* m, k, n, $one, a, sa.0, sa.1, b, sb.0, sb.1, $zero, c, n as isize, 1) }
        }
    };
}
const PLAIN: matrixmultiply::CGemmOption = matrixmultiply::CGemmOption::Standard;
library_product!(double, f64, dgemm(), 1.0, 0.0);
library_product!(complex_single, [f32; 2], cgemm(PLAIN, PLAIN), [1.0, 0.0], [0.0; 2]);
library_product!(complex_double, [f64; 2], zgemm(PLAIN, PLAIN), [1.0, 0.0], [0.0; 2]);

unsafe fn integer((m, k, n): Sizes, a: *const i64, sa: (isize, isize), b: *const i64, sb: (isize, isize), c: *mut i64) {
    // SAFETY: the contract of `Multiply`.
    unsafe {
        c.write_bytes(0, m * n);
        for (i, row) in std::slice::from_raw_parts_mut(c, m * n).chunks_mut(n).enumerate() {
            for p in 0..k as isize {
                let factor = *a.offset(i as isize * sa.0 + p * sa.1);
                for (j, sum) in row.iter_mut().enumerate() {
                    *sum = sum.plus(factor.times(*b.offset(p * sb.0 + j as isize * sb.1)));
                }
            }
        }
    }
}
