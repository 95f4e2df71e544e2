//! Folding the element-wise nodes that follow a product or a convolution into its kernel.

use std::sync::Arc;

use rustspore_kernels::elementwise::Op;
use rustspore_kernels::gemm;

use super::elementwise::Elementwise;
use crate::capture::{Graph, Node, Slot};
use crate::primitive::Primitive;
use crate::value::Meta;
use crate::{Array, DType};

/// An activation that only limits its input, and so can be applied by any kernel as it stores its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rectifier {
    Relu,
    Relu6,
}

impl Rectifier {
    pub(super) fn of(op: Op) -> Option<Rectifier> {
        match op {
            Op::Relu => Some(Rectifier::Relu),
            Op::Relu6 => Some(Rectifier::Relu6),
            _ => None,
        }
    }

    pub(super) fn gradient(self) -> Op {
        if self == Rectifier::Relu { Op::ReluGrad } else { Op::Relu6Grad }
    }

    pub(super) fn bounds(self) -> (f32, f32) {
        (0.0, if self == Rectifier::Relu { f32::INFINITY } else { 6.0 })
    }
}

/// Which steps of a [`gemm::Epilogue`] a node has. Their operands follow the node's own inputs, in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Epilogue {
    scale: bool,
    bias: bool,
    addend: bool,
    rectifier: Option<Rectifier>,
}

impl std::fmt::Debug for Epilogue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let steps = [(self.scale, "scale"), (self.bias, "bias"), (self.addend, "addend")];
        let mut list = f.debug_list();
        steps.iter().filter(|step| step.0).for_each(|step| _ = list.entry(&format_args!("{}", step.1)));
        list.entries(self.rectifier).finish()
    }
}

impl Epilogue {
    pub(super) fn has_addend(self) -> bool {
        self.addend
    }

    pub(super) fn with_operands(self, mut operands: impl Iterator<Item = Array>) -> gemm::Epilogue {
        let mut next = |present: bool| if present { operands.next() } else { None };
        let (scale, bias, addend) = (next(self.scale), next(self.bias), next(self.addend));
        gemm::Epilogue { scale, bias, addend, bounds: self.rectifier.map(Rectifier::bounds) }
    }

    /// Lets the node at `at`, whose columns or channels lie along `axis` of its result, take over what it can of
    /// the nodes that follow. `rebuild` makes its primitive with the epilogue.
    pub(super) fn absorb(
        graph: &mut Graph,
        at: usize,
        axis: usize,
        rebuild: impl FnOnce(Epilogue) -> Arc<dyn Primitive>,
    ) {
        let Node { mut inputs, outputs, .. } = graph.node(at).clone();
        let meta = graph.meta(outputs[0]).clone();
        if meta.dtype.computed_as() != DType::F32 || inputs.iter().any(|&slot| graph.meta(slot).size() == 0) {
            return;
        }
        let (mut epilogue, mut result, mut absorbed) = (Epilogue::default(), outputs[0], vec![at]);
        while let Some(reader) = graph.sole_reader(result).filter(|_| epilogue.rectifier.is_none()) {
            let Some((&Elementwise(op), node)) = graph.matching(reader) else { break };
            let others: Vec<Slot> = node.inputs.iter().copied().filter(|&slot| slot != result).collect();
            let per_channel = |slot: Slot| {
                let operand = graph.meta(slot);
                let along = operand.shape.len().checked_sub(meta.shape.len() - axis).map(|axis| operand.shape[axis]);
                along == Some(meta.shape[axis]) && operand.size() == meta.shape[axis]
            };
            let Epilogue { scale, bias, addend, .. } = epilogue;
            match (op, &others[..]) {
                _ if graph.meta(node.outputs[0]).shape != meta.shape => break,
                // A 16-bit product is summed in `f32`, so it need not be rounded on its way back there.
                (Op::Cast(DType::F32), _) => {}
                (Op::Mul, &[factor]) if !(scale || bias || addend) && per_channel(factor) => epilogue.scale = true,
                (Op::MulAdd, &[factor, term])
                    if !(scale || bias || addend)
                        && node.inputs[2] == term
                        && per_channel(factor)
                        && per_channel(term) =>
                {
                    (epilogue.scale, epilogue.bias) = (true, true);
                }
                (Op::Add, &[term]) if !(bias || addend) && per_channel(term) => epilogue.bias = true,
                (Op::Add, &[term]) if !addend && *graph.meta(term) == Meta::new(&meta.shape, DType::F32) => {
                    epilogue.addend = true
                }
                (Op::Relu | Op::Relu6, _) => epilogue.rectifier = Rectifier::of(op),
                _ => break,
            }
            inputs.extend(others);
            result = node.outputs[0];
            absorbed.push(reader);
        }
        if let [_, .., last] = absorbed[..] {
            absorbed.into_iter().for_each(|at| graph.remove(at));
            graph.replace(last, Node { primitive: rebuild(epilogue), inputs, outputs: [result].into_iter().collect() });
        }
    }
}
