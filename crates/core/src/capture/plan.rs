//! Turning a recorded graph into a list of steps, and remembering the answer.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Graph, Node, Slot, fusion, idioms};
use crate::primitive::{Metas, Primitive};
use crate::value::{Cell, Meta};

/// When the cache passes either bound, the half that was used least recently goes.
const MAX_PLANS: usize = 1024;
const MAX_CACHED_NODES: usize = 1 << 16;

pub(super) struct Step {
    pub(super) primitive: Arc<dyn Primitive>,
    /// Each input, and whether this is its last use.
    pub(super) inputs: SmallVec<[(Slot, bool); 4]>,
    /// Each output, and whether anything uses it.
    pub(super) outputs: SmallVec<[(Slot, bool); 2]>,
    pub(super) metas: Metas,
}

/// How to run one graph. It holds no tensors, and memory orders are settled only as it runs.
pub(super) struct Plan {
    /// The graph's inputs that some step reads.
    pub(super) inputs: Vec<Slot>,
    pub(super) steps: Vec<Step>,
    /// From this step on, nothing can reject the data.
    pub(super) checked: usize,
    /// Each wanted slot, with the slot that holds its value.
    pub(super) results: Vec<(Slot, Slot)>,
}

fn running_order(graph: &Graph) -> Vec<usize> {
    let mut latest = None;
    let mut place = |at: usize| {
        let node = graph.get(at)?;
        if !node.primitive.is_urgent() {
            return Some((Some(at), at));
        }
        latest = node.inputs.iter().map(|&slot| graph.producer(slot)).fold(latest, Ord::max);
        Some((latest, at))
    };
    let mut places: Vec<_> = (0..graph.end()).filter_map(&mut place).collect();
    places.sort_unstable();
    places.into_iter().map(|(_, at)| at).collect()
}

impl Plan {
    pub(super) fn new(recorded: &[Node], metas: Vec<Meta>, wanted: &[Slot]) -> Plan {
        let slots = metas.len();
        let mut graph = Graph::new(recorded, metas, wanted);
        for at in 0..graph.end() {
            if let Some(primitive) = graph.get(at).map(|node| node.primitive.clone()) {
                primitive.rewrite(&mut graph, at);
            }
        }
        graph.remove_unused();
        idioms::shorten(&mut graph);
        fusion::fuse(&mut graph);

        let mut needed_later: Vec<bool> = (0..slots).map(|slot| graph.is_result(slot)).collect();
        let mut steps = Vec::new();
        for node in running_order(&graph).into_iter().rev().map(|at| graph.node(at)) {
            let last_use = |&slot: &Slot| (slot, !std::mem::replace(&mut needed_later[slot], true));
            let mut inputs: SmallVec<_> = node.inputs.iter().rev().map(last_use).collect();
            inputs.reverse();
            steps.push(Step {
                primitive: node.primitive.clone(),
                inputs,
                outputs: node.outputs.iter().map(|&slot| (slot, graph.is_used(slot))).collect(),
                metas: node.outputs.iter().map(|&slot| graph.meta(slot).clone()).collect(),
            });
        }
        steps.reverse();
        Plan {
            inputs: (0..slots).filter(|&slot| graph.is_used(slot) && graph.producer(slot).is_none()).collect(),
            checked: steps.iter().rposition(|step| step.primitive.is_fallible()).map_or(0, |last| last + 1),
            steps,
            results: graph.results().to_vec(),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
        for step in &self.steps {
            let outputs =
                list(&mut step.outputs.iter().zip(&step.metas).map(|((slot, _), meta)| format!("%{slot}: {meta}")));
            let inputs = list(&mut step.inputs.iter().map(|(slot, _)| format!("%{slot}")));
            writeln!(f, "{outputs} = {:?} ({inputs})", step.primitive)?;
        }
        write!(f, "return {}", list(&mut self.results.iter().map(|(_, slot)| format!("%{slot}"))))
    }
}

/// A plan, with the graph that it was made for.
struct Entry {
    nodes: Vec<Node>,
    metas: Vec<Meta>,
    wanted: Vec<Slot>,
    plan: Plan,
    last_used: u64,
}

#[derive(Default)]
pub(super) struct Cache {
    entries: FxHashMap<u64, Entry>,
    nodes: usize,
    clock: u64,
}

impl Cache {
    /// The plan for a graph whose hash is `key`. The hash only finds a candidate; equality decides.
    pub(super) fn plan(&mut self, key: u64, nodes: Vec<Node>, cells: &[Arc<Cell>], wanted: Vec<Slot>) -> &Plan {
        let metas = || cells.iter().map(|cell| &cell.meta);
        let same = |entry: &Entry| entry.wanted == wanted && entry.nodes == nodes && entry.metas.iter().eq(metas());
        if !self.entries.get(&key).is_some_and(same) {
            if self.entries.len() >= MAX_PLANS || self.nodes >= MAX_CACHED_NODES {
                self.evict();
            }
            self.nodes += nodes.len();
            let plan = Plan::new(&nodes, metas().cloned().collect(), &wanted);
            self.entries.insert(key, Entry { nodes, metas: metas().cloned().collect(), wanted, plan, last_used: 0 });
        }
        let entry = self.entries.get_mut(&key).expect("the entry was found or just made");
        self.clock += 1;
        entry.last_used = self.clock;
        &entry.plan
    }

    fn evict(&mut self) {
        let mut times: Vec<u64> = self.entries.values().map(|entry| entry.last_used).collect();
        let middle = times.len() / 2;
        let median = *times.select_nth_unstable(middle).1;
        self.entries.retain(|_, entry| entry.last_used > median);
        self.nodes = self.entries.values().map(|entry| entry.nodes.len()).sum();
    }
}
