//! Cutting at positions, rotating, and moving blocks of space to the batch or the channels.

use crate::check::Tuple;
use crate::ops::{Index, composite, named};
use crate::{Result, Shape, Tensor, check, ensure, fail};

/// The most pieces that a tensor may be cut into beyond its own size.
const MAX_EMPTY_PIECES: usize = 1 << 20;

/// The subscript that applies `item` to `axis`.
fn at_axis(axis: usize, item: Index) -> Vec<Index> {
    std::iter::repeat_n(Index::from(..), axis).chain([item]).collect()
}

/// The first of the trailing axes that `blocks` divide, and the number of elements in a block.
fn spatial_axes(x: &Tensor, blocks: &[usize], widths: &[[usize; 2]]) -> Result<(usize, usize)> {
    let (count, shape) = (blocks.len(), Tuple(x.shape()));
    ensure!(count < x.rank(), Value, "'block_shape' must leave the batch axis of shape {shape}, got {}", Tuple(blocks));
    ensure!(!blocks.contains(&0), Value, "'block_shape' must be positive, got {}", Tuple(blocks));
    ensure!(widths.len() == count, Value, "there must be {count} pairs of widths, got {}", widths.len());
    check::shape(blocks)?;
    Ok((x.rank() - count, blocks.iter().product()))
}

/// Takes axes `[batch, channels.., (outer, block)..]` to `[block.., batch, channels.., outer..]`.
fn blocks_first(first: usize, count: usize) -> Shape {
    let outer = (0..count).map(|axis| first + 2 * axis);
    outer.clone().map(|axis| axis + 1).chain(0..first).chain(outer).collect()
}

impl Tensor {
    /// The tensor at `position` of `axis`, without that axis.
    pub fn select_at(&self, axis: isize, position: isize) -> Result<Tensor> {
        named("select", || self.get(&at_axis(check::real_axis("dim", axis, self.shape())?, Index::At(position))))
    }

    /// A copy with `source` in place of what `item` selects along `axis`, whose shape it must have.
    pub fn replaced_along(&self, axis: isize, item: Index, source: &Tensor) -> Result<Tensor> {
        let items = at_axis(check::real_axis("axis", axis, self.shape())?, item);
        check::has_shape("src", source, self.get(&items)?.shape())?;
        self.replaced(&items, source)
    }

    /// Cuts `axis` at `positions`, which are read as the bounds of Python slices.
    pub fn split_at(&self, positions: &[isize], axis: isize) -> Result<Vec<Tensor>> {
        named("tensor_split", || {
            let axis = check::real_axis("axis", axis, self.shape())?;
            let piece = |index: usize| {
                let (start, stop) = (index.checked_sub(1).map(|last| positions[last]), positions.get(index).copied());
                self.get(&at_axis(axis, Index::Slice { start, stop, step: 1 }))
            };
            (0..=positions.len()).map(piece).collect()
        })
    }

    /// Cuts `axis` into `count` pieces whose sizes differ by at most one, the larger first.
    pub fn split_into(&self, count: usize, axis: isize) -> Result<Vec<Tensor>> {
        named("tensor_split", || {
            let size = self.shape()[check::real_axis("axis", axis, self.shape())?];
            let most = size + MAX_EMPTY_PIECES;
            ensure!((1..=most).contains(&count), Value, "the number of sections must be in [1, {most}], got {count}");
            check::pieces(count)?;
            self.split(
                &(0..count).map(|piece| size / count + usize::from(piece < size % count)).collect::<Vec<_>>(),
                axis,
            )
        })
    }

    /// Rotates by `turns` right angles, from the first of `axes` towards the second.
    pub fn rot90(&self, turns: isize, axes: [isize; 2]) -> Result<Tensor> {
        named("rot90", || {
            ensure!(self.rank() >= 2, Value, "the input must have at least 2 axes, got shape {}", Tuple(self.shape()));
            check::axes("dims", &axes, self.shape())?;
            let turns = turns.rem_euclid(4) as usize;
            let flipped = self.flip([&[], &axes[1..], &axes[..], &axes[..1]][turns])?;
            if turns % 2 == 1 { flipped.swapaxes(axes[0], axes[1]) } else { Ok(flipped) }
        })
    }

    /// Pads the trailing axes with zeros, and moves the position within each of their `blocks` to the batch.
    pub fn space_to_batch(&self, blocks: &[usize], paddings: &[[usize; 2]]) -> Result<Tensor> {
        composite("space_to_batch_nd", || {
            let (first, volume) = spatial_axes(self, blocks, paddings)?;
            let x = self.pad(&paddings.iter().map(|pair| pair.map(|width| width as isize)).collect::<Vec<_>>(), 0)?;
            let (mut cut, mut shape) = (x.shape()[..first].to_vec(), x.shape()[..first].to_vec());
            for (&size, &block) in x.shape()[first..].iter().zip(blocks) {
                ensure!(size.is_multiple_of(block), Value, "a block must divide the padded size {size}, got {block}");
                cut.extend([size / block, block]);
                shape.push(size / block);
            }
            shape[0] = shape[0].saturating_mul(volume);
            x.reshaped(&cut)?.permuted(&blocks_first(first, blocks.len()))?.reshaped(&shape)
        })
    }

    /// The inverse of [`Tensor::space_to_batch`].
    pub fn batch_to_space(&self, blocks: &[usize], crops: &[[usize; 2]]) -> Result<Tensor> {
        composite("batch_to_space_nd", || {
            let (first, volume) = spatial_axes(self, blocks, crops)?;
            let mut shape = self.shape().to_vec();
            ensure!(shape[0].is_multiple_of(volume), Value, "{volume} must divide the batch size, got {}", shape[0]);
            shape[0] /= volume;
            let x = self.reshaped(&[blocks, &shape].concat())?;
            shape[first..].iter_mut().zip(blocks).for_each(|(size, block)| *size *= block);
            let x = x.permuted(&super::inverse(&blocks_first(first, blocks.len())))?.reshaped(&shape)?;
            x.pad(&crops.iter().map(|pair| pair.map(|width| -(width as isize))).collect::<Vec<_>>(), 0)
        })
    }

    /// Moves each square of `block` by `block` pixels of NCHW images to the channels, the old channel varying fastest.
    pub fn space_to_depth(&self, block: usize) -> Result<Tensor> {
        named("SpaceToDepth", || match *self.shape() {
            [batch, channels, height, width] if block > 0 && height % block == 0 && width % block == 0 => {
                let (height, width) = (height / block, width / block);
                let x =
                    self.reshaped(&[batch, channels, height, block, width, block])?.permuted(&[0, 3, 5, 1, 2, 4])?;
                x.reshaped(&[batch, channels * block * block, height, width])?.copy()
            }
            _ => fail!(Value, "{block} must divide the height and width of NCHW images, got {}", Tuple(self.shape())),
        })
    }

    /// The inverse of [`Tensor::space_to_depth`].
    pub fn depth_to_space(&self, block: usize) -> Result<Tensor> {
        let area = block.saturating_mul(block);
        named("DepthToSpace", || match *self.shape() {
            [batch, channels, height, width] if block > 0 && channels % area == 0 => {
                let x = self.reshaped(&[batch, block, block, channels / area, height, width])?;
                x.permuted(&[0, 3, 4, 1, 5, 2])?
                    .reshaped(&[batch, channels / area, height * block, width * block])?
                    .copy()
            }
            _ => fail!(Value, "{area} must divide the channels of NCHW images, got shape {}", Tuple(self.shape())),
        })
    }
}
