//! Mapping a function over an axis.
//!
//! The function is called for the first position, with its ops captured, and those are then applied to all the
//! positions at once. Where that could give another result, it is called for the other positions too: if it reads a
//! value, draws random numbers, or writes to a tensor that outlives the call.

mod replay;
mod rules;

pub(crate) use rules::{Batch, Batched};

use crate::capture::journal::Stretch;
use crate::check::Tuple;
use crate::primitive::apply;
use crate::{Error, Result, Tensor, capture, ensure, fail, ops};

/// A result at every position.
#[derive(Clone, Debug)]
pub enum Mapped {
    /// Along a new first axis.
    Stacked(Tensor),
    /// It does not depend on the position.
    Shared(Tensor),
}

impl Mapped {
    /// The results at `size` positions, along a new first axis.
    pub fn stacked(&self, size: usize) -> Result<Tensor> {
        match self {
            Mapped::Stacked(tensor) => Ok(tensor.clone()),
            Mapped::Shared(tensor) => tensor.expanded(&rules::with_leading(size, tensor.shape())),
        }
    }
}

/// The results of `function` at each position of the first axis of `inputs`. Its writes to them take effect.
/// It must do the same at each call, as it may be called only once.
pub fn vmap<E: From<Error>>(
    mut function: impl FnMut(Vec<Tensor>) -> Result<Vec<Tensor>, E>,
    inputs: &[Tensor],
) -> Result<Vec<Mapped>, E> {
    let size = common_size(inputs)?;
    capture::scope(|| {
        let firsts = inputs.iter().map(pending_first).collect::<Result<Vec<_>>>()?;
        let sources = firsts.iter().zip(inputs).map(|(first, input)| Ok((first.value()?, input.copy()?)));
        let (sources, stretch) = (sources.collect::<Result<Vec<_>>>()?, Stretch::begin());
        let mut results = copies(function(firsts.clone())?)?;
        let count = results.len();
        let written: Vec<usize> = (0..inputs.len()).filter(|&i| firsts[i].version() > 0).collect();
        results.extend(copies(written.iter().map(|&i| firsts[i].clone()).collect())?);
        drop(firsts);

        // A write to one input must be seen through another that shares its memory.
        let overlaps = |&i: &usize| inputs.iter().filter(|other| other.base().is(inputs[i].base())).count() > 1;
        if let Some(events) = stretch.and_then(Stretch::finish).filter(|_| !written.iter().any(overlaps))
            && let Some(mut mapped) = replay::replay(events, sources, size, &results)?
        {
            for (&i, value) in written.iter().zip(mapped.split_off(count)) {
                inputs[i].write(&value.stacked(size)?)?;
            }
            return Ok(mapped);
        }
        refuse_empty(size)?;
        for (&i, value) in written.iter().zip(results.split_off(count)) {
            inputs[i].at(0, 0)?.write(&value)?;
        }
        carry_on(|_, inputs| function(inputs), inputs, vec![results], size)
    })
}

/// Like [`vmap`], for a `function` that is called for each of `size` positions and is told which.
pub fn map_positions<E: From<Error>>(
    function: impl FnMut(usize, Vec<Tensor>) -> Result<Vec<Tensor>, E>,
    inputs: &[Tensor],
    size: usize,
) -> Result<Vec<Mapped>, E> {
    let check = || {
        let fits = inputs.is_empty() || common_size(inputs)? == size;
        ensure!(fits, Runtime, "vmap: the mapped axes must have size {size}, got shape {}", Tuple(inputs[0].shape()));
        refuse_empty(size)
    };
    check()?;
    capture::scope(|| carry_on(function, inputs, Vec::new(), size))
}

fn common_size(inputs: &[Tensor]) -> Result<usize> {
    let mut sizes = Vec::new();
    for input in inputs {
        ensure!(input.rank() > 0, Runtime, "vmap: a mapped input must have an axis, got shape ()");
        sizes.push(input.shape()[0]);
    }
    sizes.sort_unstable();
    sizes.dedup();
    let [size] = sizes[..] else { fail!(Runtime, "vmap: the mapped axes must all have one size, got {sizes:?}") };
    Ok(size)
}

fn refuse_empty(size: usize) -> Result<()> {
    ensure!(size > 0, Unsupported, "vmap: a function that must be called at each position cannot map an empty axis");
    Ok(())
}

/// The first position of `input`, or zeros if there is none, as a result that is still to be computed.
fn pending_first(input: &Tensor) -> Result<Tensor> {
    let (shape, is_empty) = (&input.shape()[1..], input.shape()[0] == 0);
    let first = if is_empty { Tensor::zeros(shape, input.dtype())? } else { input.sliced(0, 0, 1, 1)? };
    apply(&ops::view::Reshape(shape.into()), &[&first])
}

/// Tensors that later writes do not reach. The originals are dropped.
fn copies(tensors: Vec<Tensor>) -> Result<Vec<Tensor>> {
    tensors.into_iter().map(|tensor| tensor.copy()).collect()
}

/// Calls `function` at the positions that `results` still lacks, and stacks them all.
fn carry_on<E: From<Error>>(
    mut function: impl FnMut(usize, Vec<Tensor>) -> Result<Vec<Tensor>, E>,
    inputs: &[Tensor],
    mut results: Vec<Vec<Tensor>>,
    size: usize,
) -> Result<Vec<Mapped>, E> {
    for position in results.len()..size {
        let inputs = inputs.iter().map(|input| input.at(0, position)).collect::<Result<_>>()?;
        results.push(copies(function(position, inputs)?)?);
    }
    Ok(stacked(&results)?.into_iter().map(Mapped::Stacked).collect())
}

fn stacked(results: &[Vec<Tensor>]) -> Result<Vec<Tensor>> {
    let count = results[0].len();
    ensure!(results.iter().all(|each| each.len() == count), Runtime, "vmap: each position must give {count} results");
    (0..count).map(|i| ops::stack(&results.iter().map(|each| each[i].clone()).collect::<Vec<_>>(), 0)).collect()
}
