//! The few forms that primitives' batching rules take.

use super::Mapped;
use crate::primitive::{Primitive, Values, apply_values};
use crate::{Result, Shape, Tensor};

/// The outputs at all positions, in any shape that holds them in order; or `None` where a rule does not apply.
pub(crate) type Batched = Result<Option<Values>>;

/// The inputs of a primitive at `size` positions. At least one depends on the position.
pub(crate) struct Batch {
    pub(super) inputs: Vec<Mapped>,
    pub(crate) size: usize,
    /// The rank of the first output at one position.
    pub(super) rank: usize,
}

pub(super) fn with_leading(size: usize, shape: &[usize]) -> Shape {
    [size].iter().chain(shape).copied().collect()
}

impl Batch {
    /// `shape` after an axis for the positions.
    pub(crate) fn shape(&self, shape: &[usize]) -> Shape {
        with_leading(self.size, shape)
    }

    pub(crate) fn is_shared(&self, input: usize) -> bool {
        matches!(self.inputs[input], Mapped::Shared(_))
    }

    /// The number of elements of an input at one position.
    pub(crate) fn elements(&self, input: usize) -> usize {
        match &self.inputs[input] {
            Mapped::Stacked(tensor) => tensor.size() / self.size,
            Mapped::Shared(tensor) => tensor.size(),
        }
    }

    fn apply(
        &self,
        primitive: &dyn Primitive,
        shared: &[usize],
        arrange: &dyn Fn(Tensor) -> Result<Tensor>,
    ) -> Batched {
        if !shared.iter().all(|&input| self.is_shared(input)) {
            return Ok(None);
        }
        let inputs = self.inputs.iter().enumerate().map(|(index, input)| match input {
            Mapped::Shared(tensor) if shared.contains(&index) => tensor.value(),
            _ => arrange(input.stacked(self.size)?)?.value(),
        });
        apply_values(primitive, inputs.collect::<Result<_>>()?).map(Some)
    }

    /// Applies `primitive` with the positions as a new first axis of all inputs but the `shared` ones, which must
    /// not depend on the position.
    pub(crate) fn leading(&self, primitive: &dyn Primitive, shared: &[usize]) -> Batched {
        self.apply(primitive, shared, &Ok)
    }

    /// Like [`Batch::leading`], with the positions merged into the first axis.
    pub(crate) fn merged(&self, primitive: &dyn Primitive, shared: &[usize]) -> Batched {
        self.apply(primitive, shared, &|x| x.reshaped(&with_leading(self.size * x.shape()[1], &x.shape()[2..])))
    }

    /// Applies a `primitive` that solves for each column of its last input. If it is the only one to depend on the
    /// position, the positions become more columns, so that the other inputs are not copied.
    pub(crate) fn as_columns(&self, primitive: &dyn Primitive) -> Batched {
        let shared: Shape = (0..self.inputs.len() - 1).collect();
        let sides = self.inputs[shared.len()].stacked(self.size)?.movedim(&[0], &[-2])?;
        let merge =
            |_| sides.reshaped(&[&sides.shape()[..self.rank - 1], &[self.size * sides.shape()[self.rank]]].concat());
        let Some(mut outputs) = self.apply(primitive, &shared, &merge)? else { return self.leading(primitive, &[]) };
        outputs[0] = Tensor::from_value(outputs[0].clone()).reshaped(sides.shape())?.movedim(&[-2], &[0])?.value()?;
        Ok(Some(outputs))
    }

    /// Applies a `primitive` whose inputs broadcast against one another.
    pub(crate) fn broadcast(&self, primitive: &dyn Primitive) -> Batched {
        let shared: Shape = (0..self.inputs.len()).filter(|&input| self.is_shared(input)).collect();
        self.apply(primitive, &shared, &|x| {
            let units = std::iter::repeat_n(&1, self.rank + 1 - x.rank());
            x.reshaped(&[self.size].iter().chain(units).chain(&x.shape()[1..]).copied().collect::<Shape>())
        })
    }
}
