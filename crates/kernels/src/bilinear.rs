//! Reading `f32` images between their pixels. Beyond the edge are zeros.

use std::ops::Range;

use crate::simd::{Simd, Vector, dispatch, for_places};
use crate::threads::{Shared, for_ranges};
use crate::window::Images;
use crate::{Array, DType, Result};

/// The factor and the addend that turn a point's two coordinates into a column and a row.
pub type Placing = [[f32; 2]; 2];

/// One of the four pixels around a point.
#[derive(Clone, Copy)]
struct Corner {
    is_inside: bool,
    position: usize,
    /// The pixel's weight along the width and along the height.
    shares: [f32; 2],
}

/// The two pixels around `at` on an axis of `len`: whether each is on it, its position if so, and its weight.
#[inline(always)]
fn neighbours(at: f32, len: usize) -> [(bool, usize, f32); 2] {
    let whole = at.floor();
    // The cast saturates, and a negative position wraps to one past any length.
    let (first, is_number) = (whole as isize as usize, !at.is_nan());
    let second = first.wrapping_add(1);
    [(is_number & (first < len), first, 1.0 - (at - whole)), (is_number & (second < len), second, at - whole)]
}

/// In row-major order.
#[inline(always)]
fn corners(x: &Images, image: usize, point: &[f32], [across, down]: Placing) -> [Corner; 4] {
    #[inline(always)]
    fn corner(x: &Images, image: usize, row: (bool, usize, f32), column: (bool, usize, f32)) -> Corner {
        let is_inside = row.0 & column.0;
        let position = if is_inside { x.position(image, row.1, column.1) } else { 0 };
        Corner { is_inside, position, shares: [column.2, row.2] }
    }
    let [left, right] = neighbours(point[0].mul_add(across[0], across[1]), x.width);
    let [top, bottom] = neighbours(point[1].mul_add(down[0], down[1]), x.height);
    [
        corner(x, image, top, left),
        corner(x, image, top, right),
        corner(x, image, bottom, left),
        corner(x, image, bottom, right),
    ]
}

fn checked(x: Array, grid: Array) -> Result<(Images, Array, [usize; 2])> {
    let x = Images::of(x)?;
    let &[batch, rows, columns, 2] = grid.shape() else { panic!("{grid:?} is not a grid") };
    assert_eq!(batch, x.batch);
    Ok((x, grid.contiguous()?, [rows, columns]))
}

/// Reads `x` (batch, channels, height, width) at the points of `grid` (batch, rows, columns, 2).
pub fn sample(x: Array, grid: Array, placing: Placing) -> Result<Array> {
    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, x: &Images, grid: &[f32], placing: Placing, y: &Images, lines: Range<usize>) {
        for line in lines {
            let image = line / y.height;
            for point in line * y.width..(line + 1) * y.width {
                let corners = corners(x, image, &grid[2 * point..][..2], placing);
                for_places!(place in (simd, 0..x.channels) {
                    let mut sum = Vector::splat(simd, 0.0);
                    for Corner { is_inside, position, shares } in corners {
                        if is_inside {
                            // SAFETY: the pixel is on the image.
                            let pixel = unsafe { place.load(x.ptr.at(position)) };
                            sum = sum + pixel * Vector::splat(simd, shares[0] * shares[1]);
                        }
                    }
                    // SAFETY: the caller has these lines of `y` to itself.
                    unsafe { place.store(y.ptr.at(point * x.channels), sum) };
                });
            }
        }
    }
    let (x, grid, extent) = checked(x, grid)?;
    let y = Images::empty(x.batch, x.channels, extent)?;
    for_ranges(y.batch * y.height, 4 * y.width * y.channels.max(32), &|lines| {
        let (x, grid, y) = (&x, grid.as_slice::<f32>(), &y);
        // SAFETY: `y` is new, and each task has its own lines.
        unsafe { dispatch!(simd => run(simd, x, grid, placing, y, lines)) }
    });
    Ok(y.array)
}

/// The gradients of [`sample`] in `x` and in `grid`.
pub fn sample_gradients(dy: Array, x: Array, grid: Array, placing: Placing) -> Result<[Array; 2]> {
    /// How each corner's shares change as the point moves along the width and along the height.
    const SLOPES: [[f32; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
    #[inline(always)]
    unsafe fn run<S: Simd>(
        simd: S,
        [dy, x, dx]: [&Images; 3],
        (grid, moves): (&[f32], Shared<f32>),
        placing: Placing,
        image: usize,
    ) {
        let (zero, points) = (Vector::splat(simd, 0.0), dy.height * dy.width);
        // SAFETY: the corners that are used lie on the image, and the caller has its part of both results to itself.
        unsafe {
            dx.pixel(image, 0, 0).write_bytes(0, dx.position(1, 0, 0));
            for point in image * points..(image + 1) * points {
                let (corners, mut across, mut down) = (corners(x, image, &grid[2 * point..][..2], placing), zero, zero);
                for_places!(place in (simd, 0..x.channels) {
                    let gradient = place.load(dy.ptr.at(point * x.channels));
                    for i in 0..4 {
                        let Corner { is_inside, position, shares } = corners[i];
                        if is_inside {
                            let (to, pull) = (dx.ptr.at(position), place.or(gradient * place.load(x.ptr.at(position)), zero));
                            place.store(to, place.load(to) + gradient * Vector::splat(simd, shares[0] * shares[1]));
                            across = across + pull * Vector::splat(simd, SLOPES[i][0] * shares[1]);
                            down = down + pull * Vector::splat(simd, SLOPES[i][1] * shares[0]);
                        }
                    }
                });
                *moves.at(2 * point) = across.sum() * placing[0][0];
                *moves.at(2 * point + 1) = down.sum() * placing[1][0];
            }
        }
    }
    let ((x, grid, extent), dy) = (checked(x, grid)?, Images::of(dy)?);
    assert!((dy.batch, dy.channels, dy.extent()) == (x.batch, x.channels, extent));
    let (dx, moves) = (Images::empty(x.batch, x.channels, x.extent())?, Array::empty(DType::F32, grid.shape())?);
    for_ranges(x.batch, 8 * dy.height * dy.width * x.channels.max(32), &|images| {
        let (arrays, grids) = ([&dy, &x, &dx], (grid.as_slice::<f32>(), Shared::<f32>::of(&moves)));
        for image in images {
            // SAFETY: both results are new, and each task has its own images.
            unsafe { dispatch!(simd => run(simd, arrays, grids, placing, image)) }
        }
    });
    Ok([dx.array, moves])
}
