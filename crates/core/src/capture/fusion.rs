//! Merging connected element-wise nodes into one pass over memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rustspore_kernels::elementwise::{Builder, Op, Program};
use smallvec::SmallVec;

use super::{Graph, Node, Slot};
use crate::Result;
use crate::ops::elementwise::Elementwise;
use crate::primitive::{Inputs, Metas, Outputs, Primitive};
use crate::value::Meta;

/// Longer programs gain nothing more, and their tiles would no longer fit the L1 cache.
const MAX_STEPS: usize = 48;

#[derive(Clone)]
struct Fused {
    steps: Vec<Op>,
    outputs: Metas,
    program: Arc<Program>,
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
        write!(f, "Fused{:?}", self.steps)
    }
}

impl Primitive for Fused {
    fn infer(&self, _inputs: &[&Meta]) -> Metas {
        self.outputs.clone()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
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
    for mut members in groups.into_iter().filter(|members| members.len() > 1) {
        members.sort_unstable();
        merge(graph, &members);
    }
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
    let fused = Fused { steps, outputs: outputs.iter().map(|&slot| graph.meta(slot).clone()).collect(), program };
    members.iter().for_each(|&at| graph.remove(at));
    graph.replace(members[members.len() - 1], Node { primitive: Arc::new(fused), inputs, outputs });
}
