//! Recognising attention that is written as two products around a softmax, and running it as one kernel.
//!
//! Only the planner makes these nodes, and only where nothing else reads what lies between the products. So they
//! have no gradient rules: the gradients of the separate ops are recognised too.

use std::sync::Arc;

use rustspore_kernels::attention::{Attention as Kernel, Step};
use rustspore_kernels::elementwise::{Op, cast};

use super::elementwise::Elementwise;
use super::matmul::{MatMul, transposed};
use super::softmax::{Softmax, SoftmaxGrad};
use crate::capture::{Graph, Node, Slot};
use crate::primitive::{Inputs, Metas, Outputs, Primitive};
use crate::value::Meta;
use crate::{Array, DType, Result, Shape};

/// Inputs: the queries, keys and values; for the gradients, that of the result; then the steps' operands.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attention {
    scores: Shape,
    /// Whether the keys are the rows of their matrix, and not its columns.
    keys_are_rows: bool,
    /// Two lists give the result, and four its three gradients.
    steps: Vec<Vec<Step>>,
    outputs: Metas,
}

impl std::fmt::Debug for Attention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", if self.outputs.len() == 1 { "Attention" } else { "AttentionGrad" }, self.steps)
    }
}

impl Primitive for Attention {
    fn infer(&self, _inputs: &[&Meta]) -> Metas {
        self.outputs.clone()
    }

    fn eval(&self, inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let widened = |x: Array| if x.dtype().is_float() { cast(x, DType::F32) } else { Ok(x) };
        let oriented = |k: Array| if self.keys_are_rows { transposed(&k) } else { k };
        let mut inputs = inputs.into_iter().map(widened).collect::<Result<Inputs, _>>()?.into_iter();
        let [q, k, v] = [(); 3].map(|()| inputs.next().expect("three operands"));
        let dy = if outputs.len() > 1 { inputs.next() } else { None };
        let kernel = Kernel::new(&self.scores, [q, oriented(k), v], &self.steps, inputs)?;
        let results = match dy {
            None => vec![kernel.forward()?],
            Some(dy) => kernel.gradients(dy).map(|[dq, dk, dv]| vec![dq, oriented(dk), dv])?,
        };
        results.into_iter().zip(outputs).map(|(result, meta)| Ok(cast(result, meta.dtype)?)).collect()
    }
}

/// What has been recognised so far.
struct Found<'a> {
    graph: &'a Graph,
    keys_are_rows: bool,
    nodes: Vec<usize>,
    /// The slots shaped like the scores, which the kernel will not produce.
    inner: Vec<Slot>,
    steps: Vec<Vec<Step>>,
    operands: Vec<Slot>,
}

impl<'a> Found<'a> {
    fn scores(&self) -> &'a Meta {
        self.graph.meta(self.inner[0])
    }

    /// Takes a reader of `slot` whose primitive is `wanted`, and whose inputs are those that are given.
    fn take<P: Primitive + Eq>(&mut self, slot: Slot, wanted: P, inputs: &[Option<Slot>]) -> Option<&'a Node> {
        let fits = |&&at: &&usize| {
            self.graph.matching::<P>(at).is_some_and(|(primitive, node)| {
                *primitive == wanted && node.inputs.iter().zip(inputs).all(|(&a, b)| b.is_none_or(|b| a == b))
            })
        };
        let at = *self.graph.readers(slot).iter().find(fits)?;
        self.nodes.push(at);
        Some(self.graph.node(at))
    }

    fn product(&mut self, inputs: [Option<Slot>; 2], transposed: [bool; 2]) -> Option<&'a Node> {
        self.take(inputs[0].or(inputs[1])?, MatMul::plain(transposed), &inputs)
    }

    /// The step that the node at `at` applies to `slot`, with its operands. A cast needs none, as the kernel works in
    /// `f32` throughout.
    fn step(&self, at: usize, slot: Slot) -> Option<(Option<Step>, Vec<Slot>)> {
        let (&Elementwise(op), node) = self.graph.matching(at)?;
        let is_number = |slot: Slot| self.graph.meta(slot).size() == 1;
        let is_mask = |slot: Slot| self.graph.meta(slot).shape.last() == self.scores().shape.last();
        let others: Vec<Slot> = node.inputs.iter().copied().filter(|&input| input != slot).collect();
        let step = match (op, &others[..]) {
            (Op::Cast(to), []) if [DType::F32, self.scores().dtype].contains(&to) => return Some((None, others)),
            (Op::Mul, &[factor]) if is_number(factor) => Step::Multiply,
            (Op::Div, &[divisor]) if node.inputs[0] == slot && is_number(divisor) => Step::Divide,
            (Op::Add, &[mask]) if is_mask(mask) => Step::Add,
            (Op::Select, &[mask, number]) if is_mask(mask) && is_number(number) => {
                Step::ReplaceWhere(node.inputs[1] == number)
            }
            _ => return None,
        };
        (self.graph.meta(node.outputs[0]).shape == self.scores().shape).then_some((Some(step), others))
    }

    /// Takes the steps that follow `slot`, and gives their result.
    fn steps_from(&mut self, mut slot: Slot) -> Slot {
        let (graph, mut steps) = (self.graph, Vec::new());
        self.inner.push(slot);
        while let Some((at, (step, operands))) =
            graph.readers(slot).iter().find_map(|&at| Some((at, self.step(at, slot)?)))
        {
            slot = graph.node(at).outputs[0];
            steps.extend(step);
            self.operands.extend(operands);
            self.nodes.push(at);
            self.inner.push(slot);
        }
        self.steps.push(steps);
        slot
    }

    /// Whether only the nodes that were taken read the inner slots, and not as any of `inputs`.
    fn is_closed(&self, inputs: &[Slot]) -> bool {
        self.inner.iter().all(|slot| {
            !self.graph.is_result(*slot)
                && self.graph.meta(*slot).shape == self.scores().shape
                && self.graph.readers(*slot).iter().all(|reader| self.nodes.contains(reader))
                && !inputs.contains(slot)
        })
    }

    fn node(&self, leading: &[Slot], outputs: &[Slot]) -> Node {
        let metas = outputs.iter().map(|&slot| self.graph.meta(slot).clone()).collect();
        Node {
            primitive: Arc::new(Attention {
                scores: self.scores().shape.clone(),
                keys_are_rows: self.keys_are_rows,
                steps: self.steps.clone(),
                outputs: metas,
            }),
            inputs: leading.iter().chain(&self.operands).copied().collect(),
            outputs: outputs.into(),
        }
    }
}

/// The nodes that go, and those that take their places.
struct Rewrite {
    removed: Vec<usize>,
    added: Vec<(usize, Node)>,
}

fn recognise(graph: &Graph, at: usize, keys_are_rows: bool) -> Option<Rewrite> {
    let Node { inputs, outputs, .. } = graph.node(at);
    let (q, k, rank) = (inputs[0], inputs[1], graph.meta(outputs[0]).shape.len());
    if graph.meta(q).dtype.computed_as() != DType::F32
        || graph.meta(k).shape.len() < 3
        || graph.meta(outputs[0]).size() == 0
    {
        return None;
    }
    let mut found =
        Found { graph, keys_are_rows, nodes: vec![at], inner: Vec::new(), steps: Vec::new(), operands: Vec::new() };
    let scores = found.steps_from(outputs[0]);
    let probabilities = found.take(scores, Softmax { axis: rank - 1, log: false }, &[])?.outputs[0];
    let weights = found.steps_from(probabilities);
    let last = found.product([Some(weights), None], [false; 2])?;
    let (v, shape, result) = (last.inputs[1], &found.scores().shape, &graph.meta(last.outputs[0]).shape);
    let widths = [*graph.meta(q).shape.last()?, *result.last()?];
    if result[..result.len() - 1] != shape[..rank - 1] || !Kernel::suits(shape[rank - 2], shape[rank - 1], widths) {
        return None;
    }
    let forward_nodes = found.nodes.len();
    let mut added = vec![(found.nodes[forward_nodes - 1], found.node(&[q, k, v], &last.outputs))];

    if let Some(dv) = found.product([Some(weights), None], [true, false]) {
        let dy = dv.inputs[1];
        let slopes = found.product([Some(dy), Some(v)], [false, true])?.outputs[0];
        let slopes = found.steps_from(slopes);
        let slopes = found.take(slopes, SoftmaxGrad { log: false }, &[Some(slopes), Some(probabilities)])?.outputs[0];
        let slopes = found.steps_from(slopes);
        let dq = found.product([Some(slopes), Some(k)], [false, !keys_are_rows])?;
        let dk = found.product(if keys_are_rows { [slopes, q] } else { [q, slopes] }.map(Some), [true, false])?;
        let node = found.node(&[q, k, v, dy], &[dq, dk, dv].map(|node| node.outputs[0]));
        let first = *found.nodes[forward_nodes..].iter().min()?;
        if graph.meta(dy).shape != *result || node.inputs.iter().any(|&slot| graph.producer(slot) >= Some(first)) {
            return None;
        }
        added.push((first, node));
    }
    found.is_closed(&added.last()?.1.inputs).then_some(Rewrite { removed: found.nodes, added })
}

/// Fuses the attention whose first product stands at `at`. Says whether there is one.
pub(super) fn fuse(graph: &mut Graph, at: usize, keys_are_rows: bool) -> bool {
    let Some(Rewrite { removed, added }) = recognise(graph, at, keys_are_rows) else { return false };
    removed.into_iter().for_each(|at| graph.remove(at));
    added.into_iter().for_each(|(at, node)| graph.replace(at, node));
    true
}
