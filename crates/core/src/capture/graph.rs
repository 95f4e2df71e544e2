//! The graph that the planner edits.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::primitive::Primitive;
use crate::value::Meta;

/// Names one value of a graph: an input, or an output of a node.
pub(crate) type Slot = usize;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) primitive: Arc<dyn Primitive>,
    pub(crate) inputs: SmallVec<[Slot; 4]>,
    pub(crate) outputs: SmallVec<[Slot; 2]>,
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.inputs == other.inputs && self.outputs == other.outputs && *self.primitive == *other.primitive
    }
}

/// Nodes in an order in which they can run. Removed ones leave gaps, so positions are stable.
pub(crate) struct Graph {
    nodes: Vec<Option<Node>>,
    metas: Vec<Meta>,
    /// The slots that are wanted after the graph has run, each with the slot that now holds its value.
    results: Vec<(Slot, Slot)>,
    is_result: Vec<bool>,
    producers: Vec<Option<usize>>,
    /// A node appears once for each time that it reads the slot.
    readers: Vec<SmallVec<[usize; 2]>>,
}

impl Graph {
    /// The graph of the nodes that the `wanted` slots need, with repeated nodes merged.
    pub(super) fn new(recorded: &[Node], metas: Vec<Meta>, wanted: &[Slot]) -> Graph {
        let slots = metas.len();
        let mut graph = Graph {
            nodes: vec![None; recorded.len()],
            metas,
            results: Vec::new(),
            is_result: vec![false; slots],
            producers: vec![None; slots],
            readers: vec![SmallVec::new(); slots],
        };
        let mut canonical: Vec<Slot> = (0..slots).collect();
        let mut first_of = FxHashMap::default();
        for (at, node) in recorded.iter().enumerate() {
            let inputs: SmallVec<_> = node.inputs.iter().map(|&slot| canonical[slot]).collect();
            let first = &recorded[*first_of.entry((node.primitive.fingerprint(), inputs.clone())).or_insert(at)];
            if first.outputs != node.outputs && *first.primitive == *node.primitive {
                node.outputs.iter().zip(&first.outputs).for_each(|(&slot, &same)| canonical[slot] = same);
            } else {
                graph.replace(at, Node { inputs, ..node.clone() });
            }
        }
        graph.results = wanted.iter().map(|&slot| (slot, canonical[slot])).collect();
        wanted.iter().for_each(|&slot| graph.is_result[canonical[slot]] = true);
        graph.remove_unused();
        graph
    }

    pub(super) fn remove_unused(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            let unused =
                |node: &Node| !node.primitive.is_fallible() && !node.outputs.iter().any(|&slot| self.is_used(slot));
            if self.nodes[at].as_ref().is_some_and(unused) {
                self.remove(at);
            }
        }
    }

    /// One past the last position.
    pub(super) fn end(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn get(&self, at: usize) -> Option<&Node> {
        self.nodes[at].as_ref()
    }

    pub(super) fn results(&self) -> &[(Slot, Slot)] {
        &self.results
    }

    pub(crate) fn node(&self, at: usize) -> &Node {
        self.get(at).expect("the node has not been removed")
    }

    pub(crate) fn meta(&self, slot: Slot) -> &Meta {
        &self.metas[slot]
    }

    /// Whether the slot's value is wanted after the graph has run.
    pub(crate) fn is_result(&self, slot: Slot) -> bool {
        self.is_result[slot]
    }

    pub(crate) fn is_used(&self, slot: Slot) -> bool {
        self.is_result[slot] || !self.readers[slot].is_empty()
    }

    pub(crate) fn readers(&self, slot: Slot) -> &[usize] {
        &self.readers[slot]
    }

    /// The node that reads the slot, if that is its only use.
    pub(crate) fn sole_reader(&self, slot: Slot) -> Option<usize> {
        match self.readers[slot][..] {
            [reader] if !self.is_result[slot] => Some(reader),
            _ => None,
        }
    }

    pub(crate) fn producer(&self, slot: Slot) -> Option<usize> {
        self.producers[slot]
    }

    /// The node at `at`, if its primitive is a `P`.
    pub(crate) fn matching<P: Primitive>(&self, at: usize) -> Option<(&P, &Node)> {
        let node = self.get(at)?;
        Some((node.primitive.downcast()?, node))
    }

    pub(crate) fn remove(&mut self, at: usize) {
        let Some(node) = self.nodes[at].take() else { return };
        for &slot in &node.inputs {
            if let Some(found) = self.readers[slot].iter().rposition(|&reader| reader == at) {
                self.readers[slot].swap_remove(found);
            }
        }
        for &slot in &node.outputs {
            self.producers[slot].take_if(|producer| *producer == at);
        }
    }

    /// Puts `node` at `at`, which must come after its inputs' producers and before its outputs' readers.
    pub(crate) fn replace(&mut self, at: usize, node: Node) {
        self.remove(at);
        node.inputs.iter().for_each(|&slot| self.readers[slot].push(at));
        node.outputs.iter().for_each(|&slot| self.producers[slot] = Some(at));
        self.nodes[at] = Some(node);
    }
}
