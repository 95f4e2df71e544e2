//! Exchanging the borders of image tiles with their neighbours.

use super::Group;
use crate::ops::{concat, named};
use crate::{Result, Tensor, check, ensure};

/// The row and column of each neighbour in a grid of three by three, clockwise from the top.
const PLACES: [[usize; 2]; 8] = [[0, 1], [0, 2], [1, 2], [2, 2], [2, 1], [2, 0], [1, 0], [0, 0]];

impl Group {
    /// `x` (batch, channels, height, width) surrounded by what its neighbours send. Ranks are listed clockwise from
    /// the top, and widths as top, bottom, left and right. A side without a neighbour gets no border.
    pub fn with_halo(
        &self,
        x: &Tensor,
        (targets, sent): ([Option<usize>; 8], [usize; 4]),
        (sources, received): ([Option<usize>; 8], [usize; 4]),
    ) -> Result<Tensor> {
        named("NeighborExchangeV2", || {
            check::rank("input", x, 4)?;
            targets.iter().chain(&sources).flatten().try_for_each(|&rank| self.check_rank("rank_ids", rank))?;
            let sizes = [x.shape()[2], x.shape()[3]];
            ensure!(
                (0..4).all(|side| sent[side] <= sizes[side / 2]),
                Value,
                "'send_lens' must fit {sizes:?}, got {sent:?}"
            );
            let extent =
                |widths: [usize; 4], axis: usize, at| [widths[2 * axis], sizes[axis], widths[2 * axis + 1]][at];
            let shape = |widths, [row, column]: [usize; 2]| {
                [x.shape()[0], x.shape()[1], extent(widths, 0, row), extent(widths, 1, column)]
            };
            let cut = |x: Tensor, (axis, at): (usize, usize)| {
                let len = extent(sent, axis, at);
                x.sliced(2 + axis, if at == 2 { sizes[axis] - len } else { 0 }, len, 1)
            };
            let mut grid = [[0, 1, 2].map(|_| None), [None, Some(x.clone()), None], [0, 1, 2].map(|_| None)];
            // What goes one way arrives from the opposite one. Every rank takes part in each round.
            for (direction, place) in PLACES.into_iter().enumerate() {
                let (from, source) = (PLACES[(direction + 4) % 8], sources[(direction + 4) % 8]);
                let border = place.into_iter().enumerate().try_fold(x.clone(), cut)?;
                let part =
                    |rank| if targets[direction] == Some(rank) { Ok(border.clone()) } else { x.sliced(0, 0, 0, 1) };
                let expected = |rank| if source == Some(rank) { shape(received, from).to_vec() } else { vec![0] };
                let parts = (0..self.size).map(part).collect::<Result<Vec<_>>>()?;
                let arrived = self.exchange(&parts, &(0..self.size).map(expected).collect::<Vec<_>>())?;
                // An empty arrival is kept too, so that every rank takes part in each round of the gradient.
                let arrived = concat(&arrived.iter().map(|part| part.flatten(0, -1)).collect::<Result<Vec<_>>>()?, 0)?;
                let widths = std::array::from_fn(|side| sources[[0, 4, 6, 2][side]].map_or(0, |_| received[side]));
                let wanted = shape(widths, from);
                let missing = wanted.iter().product::<usize>() as isize - arrived.size() as isize;
                grid[from[0]][from[1]] = Some(arrived.pad(&[[0, missing]], 0)?.reshaped(&wanted)?);
            }
            let rows = grid.map(|row| concat(&row.into_iter().flatten().collect::<Vec<_>>(), 3));
            concat(&rows.into_iter().collect::<Result<Vec<_>>>()?, 2)
        })
    }
}
