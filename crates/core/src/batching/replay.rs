//! Applying the ops of one position to all of them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::with_leading;
use super::{Batch, Mapped, stacked};
use crate::autodiff;
use crate::capture::journal::Event;
use crate::primitive::{Primitive, apply_values};
use crate::value::Value;
use crate::{Result, Tensor};

/// Identifies a result. The events hold on to all of them, so no address is reused.
fn address(value: &Value) -> usize {
    Arc::as_ptr(&value.cell).addr()
}

fn is_traced(value: &Value) -> bool {
    autodiff::traces_any(std::slice::from_ref(value))
}

/// The stacked counterpart of each value that depends on the position.
struct Counterparts(FxHashMap<usize, Tensor>);

impl Counterparts {
    fn of(&self, value: &Value) -> Result<Mapped> {
        Ok(match self.0.get(&address(value)) {
            Some(tensor) => Mapped::Stacked(if is_traced(value) { tensor.clone() } else { tensor.detach()? }),
            None => Mapped::Shared(Tensor::from_value(value.clone())),
        })
    }
}

/// `results` at every position, or `None` if the events do not tell. `sources` pairs the first position of each
/// input with the whole of it.
pub(super) fn replay(
    events: Vec<Event>,
    sources: Vec<(Value, Tensor)>,
    size: usize,
    results: &[Tensor],
) -> Result<Option<Vec<Mapped>>> {
    let results = results.iter().map(Tensor::value).collect::<Result<Vec<_>>>()?;
    let (mut needed, mut steps): (FxHashSet<usize>, _) = (results.iter().map(address).collect(), Vec::new());
    for event in events.iter().rev() {
        match event {
            Event::Applied { primitive, .. } if primitive.is_random() => return Ok(None),
            Event::Written(handle) if handle.strong_count() > 0 => return Ok(None),
            Event::Taped if autodiff::is_tracing() => return Ok(None),
            Event::Applied { outputs, .. } if !outputs.iter().any(|output| needed.contains(&address(output))) => {}
            Event::Applied { inputs, .. } => {
                needed.extend(inputs.iter().map(address));
                steps.push(event);
            }
            _ => {}
        }
    }
    let mut known = Counterparts(sources.iter().map(|(first, whole)| (address(first), whole.clone())).collect());
    for step in steps.into_iter().rev() {
        if let Event::Applied { primitive, inputs, outputs } = step
            && inputs.iter().any(|input| known.0.contains_key(&address(input)))
        {
            let inputs = inputs.iter().map(|input| known.of(input)).collect::<Result<_>>()?;
            let batch = Batch { inputs, size, rank: outputs[0].meta().shape.len() };
            for (output, whole) in outputs.iter().zip(applied(&**primitive, &batch, outputs)?) {
                known.0.insert(address(output), whole.reshaped(&with_leading(size, &output.meta().shape))?);
            }
        }
    }
    for event in &events {
        // An inner gradient hid that this value was detached, so the outer one would now reach its counterpart.
        if let Event::Renewed(value) = event
            && let Some(whole) = known.0.get(&address(value))
            && is_traced(&whole.value()?)
        {
            return Ok(None);
        }
    }
    results.iter().map(|result| known.of(result)).collect::<Result<_>>().map(Some)
}

/// Applies `primitive` by its rule, or else once for each position.
fn applied(primitive: &dyn Primitive, batch: &Batch, firsts: &[Value]) -> Result<Vec<Tensor>> {
    if batch.size == 0 {
        return firsts
            .iter()
            .map(|first| Tensor::zeros(&with_leading(0, &first.meta().shape), first.meta().dtype))
            .collect();
    }
    if let Some(outputs) = primitive.batched(batch)? {
        return Ok(outputs.into_iter().map(Tensor::from_value).collect());
    }
    let at = |position: usize| {
        let inputs = batch.inputs.iter().map(|input| match input {
            Mapped::Stacked(tensor) => tensor.at(0, position)?.value(),
            Mapped::Shared(tensor) => tensor.value(),
        });
        Ok(apply_values(primitive, inputs.collect::<Result<_>>()?)?.into_iter().map(Tensor::from_value).collect())
    };
    stacked(&(0..batch.size).map(at).collect::<Result<Vec<_>>>()?)
}
