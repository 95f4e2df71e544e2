//! Merging connected element-wise nodes into one pass over memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rustspore_kernels::elementwise::{Builder, Op, Program};
use smallvec::SmallVec;

use super::{Graph, Node, Slot};
use crate::ops::elementwise::Elementwise;
use crate::ops::reduction::Reduce;
use crate::primitive::{Inputs, Metas, Outputs, Primitive, one};
use crate::value::Meta;
use crate::{Result, Shape};

/// Longer programs gain nothing more, and their tiles would no longer fit the L1 cache.
const MAX_STEPS: usize = 48;

#[derive(Clone)]
struct Fused {
    steps: Vec<Op>,
    outputs: Metas,
    program: Arc<Program>,
    /// What is done to the one result of the steps, and the shape of that.
    reduced: Option<(Reduce, Shape)>,
}

impl PartialEq for Fused {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.program, &other.program)
    }
}

impl Eq for Fused {}

impl std::hash::Hash for Fused {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.steps.hash(hasher);
    }
}

impl std::fmt::Debug for Fused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Fused{:?}", self.steps)?;
        self.reduced.iter().try_for_each(|(reduce, _)| write!(f, " then {}", reduce.name()))
    }
}

impl Primitive for Fused {
    fn infer(&self, _inputs: &[&Meta]) -> Metas {
        self.outputs.clone()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        if let Some((Reduce { reduction, axes, .. }, shape)) = &self.reduced {
            return one(self.program.run_reducing(shape, &inputs, *reduction, axes)?.reshape(&outputs[0].shape)?);
        }
        Ok(self.program.run(&outputs[0].shape, &inputs)?.into_iter().collect())
    }

    fn name(&self) -> String {
        format!("{self:?}")
    }
}

/// Replaces each group of connected element-wise nodes of one shape with a single node.
///
/// A group runs where its last member stood. So it stops growing once a node outside it reads one of its results.
pub(super) fn fuse(graph: &mut Graph) {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut is_open: Vec<bool> = Vec::new();
    let mut group_of: Vec<Option<usize>> = vec![None; graph.end()];
    for at in 0..graph.end() {
        let Some(node) = graph.get(at) else { continue };
        let is_elementwise = graph.matching::<Elementwise>(at).is_some();
        let mut members = vec![at];
        for &slot in &node.inputs {
            let Some(group) = graph.producer(slot).and_then(|producer| group_of[producer]) else { continue };
            let joins = is_elementwise && graph.meta(slot).shape == graph.meta(node.outputs[0]).shape;
            if std::mem::take(&mut is_open[group]) && joins && members.len() + groups[group].len() <= MAX_STEPS {
                members.append(&mut groups[group]);
            }
        }
        if is_elementwise {
            members.iter().for_each(|&member| group_of[member] = Some(groups.len()));
            groups.push(members);
            is_open.push(true);
        }
    }
    for mut members in groups {
        members.sort_unstable();
        if members.len() > 1 || members.iter().any(|&at| reducer(graph, graph.node(at).outputs[0]).is_some()) {
            merge(graph, &members);
        }
    }
}

/// The reduction that alone reads `slot`, if that is too large to stay in the cache in between.
fn reducer(graph: &Graph, slot: Slot) -> Option<(usize, &Reduce)> {
    let at = graph.sole_reader(slot).filter(|_| graph.meta(slot).size() >= 1 << 18)?;
    Some((at, graph.matching(at)?.0))
}

fn merge(graph: &mut Graph, members: &[usize]) {
    let mut builder = Builder::default();
    let mut registers = FxHashMap::default();
    let (mut steps, mut inputs, mut outputs) = (Vec::new(), SmallVec::new(), SmallVec::<[Slot; 2]>::new());
    for (Elementwise(op), node) in members.iter().filter_map(|&at| graph.matching(at)) {
        let mut operands = SmallVec::<[_; 3]>::new();
        for &slot in &node.inputs {
            operands.push(*registers.entry(slot).or_insert_with(|| {
                inputs.push(slot);
                builder.input(graph.meta(slot).dtype)
            }));
        }
        let result = node.outputs[0];
        registers.insert(result, builder.apply(*op, &operands));
        steps.push(*op);
        if graph.is_result(result) || graph.readers(result).iter().any(|reader| members.binary_search(reader).is_err())
        {
            outputs.push(result);
        }
    }
    let program = Arc::new(builder.finish(&outputs.iter().map(|slot| registers[slot]).collect::<Vec<_>>()));
    let mut reduced = None;
    if let [result] = outputs[..]
        && let Some((at, reduce)) = reducer(graph, result)
    {
        (reduced, outputs) = (Some((reduce.clone(), graph.meta(result).shape.clone())), graph.node(at).outputs.clone());
        graph.remove(at);
    }
    let fused =
        Fused { steps, outputs: outputs.iter().map(|&slot| graph.meta(slot).clone()).collect(), program, reduced };
    members.iter().for_each(|&at| graph.remove(at));
    graph.replace(members[members.len() - 1], Node { primitive: Arc::new(fused), inputs, outputs });
}
