//! One program from traces that differ only in sizes and constants.

use std::convert::Infallible;

use rustc_hash::FxHashSet;

use super::sizes::{self, Formulas, Samples, is_uniform};
use super::tracer::{Action, Trace};
use super::{Function, Id, Nested, Node, Op, Program, Size, Type, Weight};
use crate::check::Tuple;
use crate::{Array, DType, Error, ErrorKind, Result, Tensor, ensure};

/// A constant result with this few elements is stored, even if what it is computed from has fewer.
const SMALL_CONSTANT: usize = 64;

struct Fitter<'a> {
    traces: &'a [Trace],
    program: Program,
    formulas: Formulas,
    /// For a value that is the same in every call, how many stored elements it needs.
    costs: Vec<Option<usize>>,
    /// The value that stands for each one: itself, unless its step does nothing.
    aliases: Vec<Id>,
    /// Why a value cannot be exported. It matters only if the value is used.
    faults: Vec<(Id, Error)>,
}

fn identical(a: &Array, b: &Array) -> Result<bool> {
    let is_shared = a.ptr::<u8>() == b.ptr::<u8>() && a.layout() == b.layout();
    Ok(a.shape() == b.shape()
        && (is_shared || a.clone().contiguous()?.as_bytes() == b.clone().contiguous()?.as_bytes()))
}

fn irregular(what: &str) -> Error {
    Error::new(ErrorKind::Value, format!("an axis cannot be dynamic: no formula in its size gives {what}"))
}

impl Fitter<'_> {
    fn sizes_along(&self, id: Id, axis: usize) -> Samples {
        self.traces.iter().map(|trace| trace.slots[id].value.meta().shape[axis] as i64).collect()
    }

    fn note_axes(&mut self, id: Id) {
        for axis in 0..self.program.types[id].shape.len() {
            self.formulas.note(Size::Axis(id, axis), self.sizes_along(id, axis));
        }
    }

    fn fresh(&mut self, dtype: DType, shape: &[Option<usize>]) -> Id {
        self.program.types.push(Type { dtype, shape: shape.to_vec() });
        self.program.types.len() - 1
    }

    fn push(&mut self, op: Op, inputs: &[Id], sizes: Vec<Size>, output: Id) -> Id {
        self.program.nodes.push(Node { op, inputs: inputs.to_vec(), sizes, outputs: vec![output] });
        output
    }

    /// An `F64` scalar with these values.
    fn scalar(&mut self, values: &[f64]) -> Option<Id> {
        let id = self.fresh(DType::F64, &[]);
        if values.iter().all(|value| value.to_bits() == values[0].to_bits()) {
            self.program.constants.push((id, Tensor::scalar(values[0], DType::F64)));
            return Some(id);
        }
        let whole = values.iter().map(|&value| (value.fract() == 0.0).then_some(value as i64));
        let (size, integer) = (self.formulas.fit(&whole.collect::<Option<Samples>>()?)?, self.fresh(DType::I64, &[]));
        self.push(Op::Size, &[], vec![size], integer);
        Some(self.push(Op::Map(Function::Cast(DType::F64)), &[integer], vec![], id))
    }

    /// Builds a constant that varies with the sizes, if its elements are all equal or evenly spaced.
    fn varying_constant(&mut self, id: Id, elements: &[Vec<f64>]) -> Option<()> {
        let Type { dtype, shape } = self.program.types[id].clone();
        let firsts: Vec<f64> = elements.iter().map(|values| values.first().copied()).collect::<Option<_>>()?;
        let sizes = (0..shape.len()).map(|axis| self.formulas.fit(&self.sizes_along(id, axis)));
        let sizes: Vec<Size> = sizes.collect::<Option<_>>()?;
        let (first, cast) = (self.scalar(&firsts).filter(|_| !dtype.is_complex())?, Op::Map(Function::Cast(dtype)));
        if shape.is_empty() {
            self.push(cast, &[first], vec![], id);
        } else if elements.iter().all(|values| is_uniform(values)) {
            let scalar = self.fresh(dtype, &[]);
            self.push(cast, &[first], vec![], scalar);
            self.push(Op::Broadcast, &[scalar], sizes, id);
        } else {
            let step = elements.iter().find(|values| values.len() > 1).map(|values| values[1] - values[0])?;
            let is_even = |values: &Vec<f64>| (0..values.len()).all(|i| values[i] == values[0] + step * i as f64);
            let step = self.scalar(&[step]).filter(|_| elements.iter().all(is_even))?;
            let count = self.formulas.fit(&Vec::from_iter(elements.iter().map(|values| values.len() as i64)))?;
            let line = [count.fixed().map(|count| count as usize)];
            let [counts, wide, scaled, shifted, flat] =
                [DType::I64, DType::F64, DType::F64, DType::F64, dtype].map(|dtype| self.fresh(dtype, &line));
            self.push(Op::Range, &[], vec![count], counts);
            self.push(Op::Map(Function::Cast(DType::F64)), &[counts], vec![], wide);
            self.push(Op::Map(Function::Mul), &[wide, step], vec![], scaled);
            self.push(Op::Map(Function::Add), &[scaled, first], vec![], shifted);
            self.push(cast, &[shifted], vec![], flat);
            self.push(Op::Reshape, &[flat], sizes, id);
        }
        Some(())
    }

    fn constant(&mut self, id: Id) -> Result<()> {
        let arrays: Vec<&Array> = self.traces.iter().filter_map(|trace| trace.slots[id].data.as_ref()).collect();
        let described = format!("a {} constant of shape {}", arrays[0].dtype(), Tuple(arrays[0].shape()));
        let is_repeatable = identical(arrays[0], arrays[1])?;
        ensure!(is_repeatable, Runtime, "{described} has other values on each call, so it cannot be stored");
        if arrays[2..].iter().try_fold(true, |all, array| identical(arrays[0], array).map(|same| all && same))? {
            self.costs[id] = Some(arrays[0].size());
            self.program.constants.push((id, Tensor::from_array(arrays[0].clone())?));
            return Ok(());
        }
        let elements = arrays.iter().map(|&array| Tensor::from_array(array.clone())?.to_vec::<f64>());
        let hint = "compute it from tensors, such as a range, and call set_train(False) for batch normalisation";
        let built = self.varying_constant(id, &elements.collect::<Result<Vec<_>>>()?);
        built.ok_or_else(|| irregular(&format!("{described}; {hint}")))
    }

    /// Stores the results of a step that are the same in every call, unless computing them takes less space.
    fn fold(&mut self, at: usize, inputs: &[Id]) -> Result<bool> {
        let (trace, step) = (&self.traces[0], &self.traces[0].steps[at]);
        let cost = inputs.iter().try_fold(0usize, |sum, &id| Some(sum.saturating_add(self.costs[id]?)));
        let Some(cost) = cost.filter(|_| self.traces.iter().all(|other| other.steps[at].sizes == step.sizes)) else {
            return Ok(false);
        };
        let cost = if matches!(step.action, Action::Foreign(_)) { usize::MAX } else { cost };
        let stored = |&id: &Id| trace.slots[id].data.clone().filter(|data| data.size() <= cost.max(SMALL_CONSTANT));
        let Some(arrays) = step.outputs.iter().map(stored).collect::<Option<Vec<Array>>>() else {
            step.outputs.iter().for_each(|&id| self.costs[id] = Some(cost));
            return Ok(false);
        };
        for (&id, array) in step.outputs.iter().zip(arrays) {
            self.costs[id] = Some(array.size());
            self.program.constants.push((id, Tensor::from_array(array)?));
        }
        Ok(true)
    }

    fn step(&mut self, at: usize) -> Result<()> {
        let (traces, step) = (self.traces, &self.traces[0].steps[at]);
        let inputs: Vec<Id> = step.inputs.iter().map(|&id| self.aliases[id]).collect();
        let mut op = match &step.action {
            Action::Constant => return self.constant(step.outputs[0]),
            _ if self.fold(at, &inputs)? => return Ok(()),
            Action::Foreign(name) => {
                let hint = if name == "Random" { "; for dropout, call set_train(False) first" } else { "" };
                crate::fail!(Unsupported, "the op {name} cannot be exported{hint}")
            }
            Action::Op(op) => op.clone(),
        };
        let rows: Vec<&[i64]> = traces.iter().map(|trace| &trace.steps[at].sizes[..]).collect();
        let mut columns =
            Vec::from_iter((0..step.sizes.len()).map(|i| Samples::from_iter(rows.iter().map(|row| row[i]))));
        let keeps_shape =
            |trace: &Trace| trace.slots[inputs[0]].value.meta() == trace.slots[step.outputs[0]].value.meta();
        match &mut op {
            Op::Slice { .. } | Op::Pad if traces.iter().all(keeps_shape) => {
                self.aliases[step.outputs[0]] = inputs[0];
                return Ok(());
            }
            Op::Conv { window, .. } | Op::MaxPool { window } => {
                window.padding = sizes::padding(window, &rows).ok_or_else(|| irregular("a window's padding"))?;
                columns.clear();
            }
            _ => {}
        }
        let mut sizes: Vec<Option<Size>> = columns.iter().map(|samples| self.formulas.fit(samples)).collect();
        if op == Op::Reshape && rows.iter().all(|row| !row.contains(&0)) {
            // The runtime infers one size: the only one that varies, or else one that has no formula.
            let varying: Vec<usize> = (0..columns.len()).filter(|&i| !is_uniform(&columns[i])).collect();
            if let Some(&inferred) = varying.iter().find(|&&i| varying.len() == 1 || sizes[i].is_none()) {
                sizes[inferred] = Some(Size::Fixed(-1));
            }
        }
        let sizes =
            sizes.into_iter().collect::<Option<_>>().ok_or_else(|| irregular(&format!("the sizes of {op:?}")))?;
        self.program.nodes.push(Node { op, inputs, sizes, outputs: step.outputs.clone() });
        Ok(())
    }

    /// Drops what the results do not need, and fails if they need a value that has a fault.
    fn pruned(self) -> Result<Program> {
        let Fitter { mut program, faults, .. } = self;
        let mut is_used = vec![false; program.types.len()];
        let updated = program.updates.iter().flat_map(|(weight, value)| [weight, value]);
        program.output.leaves().into_iter().chain(updated).for_each(|&id| is_used[id] = true);
        program.nodes.reverse();
        program.nodes.retain(|node| {
            let is_needed = node.outputs.iter().any(|&id| is_used[id]);
            if is_needed {
                node.inputs.iter().for_each(|&id| is_used[id] = true);
                node.sizes.iter().for_each(|size| size.for_each_source(&mut |id| is_used[id] = true));
            }
            is_needed
        });
        program.nodes.reverse();
        program.constants.retain(|(id, _)| is_used[*id]);
        program.weights.retain(|weight| is_used[weight.id]);
        faults.into_iter().find(|(id, _)| is_used[*id]).map_or(Ok(program), |(_, fault)| Err(fault))
    }
}

fn named_weights(weights: &[(String, Tensor)], first_id: Id) -> Result<Vec<Weight>> {
    let mut taken = FxHashSet::default();
    let named = |(id, (given, tensor)): (Id, &(String, Tensor))| {
        let mut name = given.clone();
        while !taken.insert(name.clone()) {
            name = format!("{name}_{id}");
        }
        Ok(Weight { id, name, tensor: tensor.detach()? })
    };
    (first_id..).zip(weights).map(named).collect()
}

/// The first two `traces` were made at the same sizes.
pub(super) fn program(traces: &[Trace], weights: &[(String, Tensor)]) -> Result<Program> {
    let (first, count) = (&traces[0], traces[0].slots.len());
    let program = Program {
        types: Vec::new(),
        inputs: (0..first.input_count).collect(),
        axis_names: Vec::new(),
        weights: named_weights(weights, first.input_count)?,
        constants: Vec::new(),
        nodes: Vec::new(),
        output: Nested::Tuple(Vec::new()),
        updates: Vec::new(),
    };
    let (formulas, costs, aliases) = (Formulas::default(), vec![None; count], (0..count).collect());
    let mut fitter = Fitter { traces, program, formulas, costs, aliases, faults: Vec::new() };
    for (id, slot) in first.slots.iter().enumerate() {
        let meta = slot.value.meta();
        let size = |axis: usize| is_uniform(&fitter.sizes_along(id, axis)).then_some(meta.shape[axis]);
        let shape = Vec::from_iter((0..meta.shape.len()).map(size));
        fitter.fresh(meta.dtype, &shape);
    }
    (0..first.input_count).for_each(|id| fitter.note_axes(id));
    for (at, step) in first.steps.iter().enumerate() {
        match fitter.step(at) {
            // An alias has the sizes of its source, which are noted already.
            Ok(()) => step.outputs.iter().for_each(|&id| fitter.note_axes(id)),
            Err(fault) => fitter.faults.extend(step.outputs.iter().map(|&id| (id, fault.clone()))),
        }
    }
    let Ok(output) = first.output.try_map(&mut |&id| Ok::<_, Infallible>(fitter.aliases[id]));
    fitter.program.output = output;
    fitter.program.updates = first.updates.iter().map(|&(weight, value)| (weight, fitter.aliases[value])).collect();
    let program = fitter.pruned()?;
    ensure!(
        !first.has_hidden_state,
        Unsupported,
        "the network writes a result into a tensor that outlives the call; make that tensor one of its parameters"
    );
    Ok(program)
}
